"""The scene editor. An edit changes the manifest's data, which is compiled and patched into the world."""
