"""Compiles a pipeline into a plan, with no GPU."""
