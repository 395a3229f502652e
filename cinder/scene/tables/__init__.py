"""A game's own data, as rows of a class that it declares."""
