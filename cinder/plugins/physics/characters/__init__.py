"""The character controller. Its rules are written once, and run either as Python or inside a kernel."""
