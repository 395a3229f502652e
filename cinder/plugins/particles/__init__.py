"""Particle effects: their manifests, and when and where they release particles. The renderer does the rest."""
