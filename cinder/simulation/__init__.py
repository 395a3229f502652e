"""A world, its schedule and its clock: everything of a running game that needs no display."""
