"""Emberfall, the sample game, written against the public API only. content/schedule.toml says when each system runs."""
