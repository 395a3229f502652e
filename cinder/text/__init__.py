"""Fonts, shaping and line breaks, for the UI and for text in the world."""
