"""The sample game: components and systems, written against the public API only."""
