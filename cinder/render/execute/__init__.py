"""Runs a pipeline's plan on the GPU."""
