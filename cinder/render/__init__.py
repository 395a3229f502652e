"""The frame-graph compiler and the renderer that runs its plans."""
