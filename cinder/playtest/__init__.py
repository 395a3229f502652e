"""Playtests: compiled from manifests, and played through the real bindings."""
