"""The debug overlay and the editor."""
