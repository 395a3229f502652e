"""Draws randomised, labelled pictures from a `dataset` manifest."""
