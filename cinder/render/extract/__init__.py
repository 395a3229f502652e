"""Reads from the world what the renderer draws."""
