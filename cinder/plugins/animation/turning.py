"""Rotations of many directions at once."""

import numpy as np

from cinder.extend import Array, math3d


def swing(start: Array, end: Array) -> Array:
    """The least rotations that turn (..., 3) directions into others."""
    start, end = math3d.normalized(start), math3d.normalized(end)
    turn = np.concatenate([np.cross(start, end), 1 + (start * end).sum(axis=-1, keepdims=True)], axis=-1)
    across = np.cross(start, np.where(np.abs(start[..., :1]) < 0.9, (1.0, 0, 0), (0, 1.0, 0)))
    return math3d.normalized(np.where(turn[..., 3:] < 1e-9, np.concatenate([across, 0 * turn[..., 3:]], axis=-1), turn))


def turned(rotations: Array, vectors: Array) -> Array:
    return np.asarray((math3d.quat_to_matrix(rotations) @ vectors[..., None])[..., 0])
