"""Hot reload: takes up changes to a running game's manifests, shaders and Python."""
