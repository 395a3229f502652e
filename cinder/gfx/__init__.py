"""The GPU device, its resources and shaders. Knows nothing of scenes."""
