"""The built-in render graphs and schedule, with their WGSL."""
