"""Rigid bodies, behind a narrow backend interface."""
