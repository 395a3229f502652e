"""Finds heaps of dynamic bodies at one spot. Each would touch every other, which no library survives for long."""

import numpy as np

from cinder.extend import Array, mix

MOST_TOGETHER = 200
"""Bodies in one place. So many take a step of about half a second."""
_APART = 0.1  # how much a body counts whose layer ignores itself, since only their bounds are compared


def largest_heap(positions: Array, widths: Array, collides: Array) -> Array:
    """The rows of the bodies in the fullest place, if all the heaps together are too much work. Otherwise none.

    A place is a cell two to four bodies wide, which holds at most 64 that do not overlap.
    """
    if len(positions) <= MOST_TOGETHER:
        return np.zeros(0, np.int64)
    levels = np.floor(np.log2(np.maximum(4 * widths, 1e-3)))
    for shift in (0.5, 0.17):  # a heap may lie across the borders of one grid
        keys = levels.astype(np.int64).astype(np.uint64)
        for cells in np.floor(positions / 2 ** levels[:, None] + shift).astype(np.int64).T:
            keys = mix(mix(keys) ^ cells.astype(np.uint64))
        which = np.unique(keys, return_inverse=True)[1]
        counts = np.bincount(which, np.where(collides, 1.0, _APART))
        if (counts[counts > 64] ** 2).sum() > MOST_TOGETHER**2:
            return np.flatnonzero(which == counts.argmax())
    return np.zeros(0, np.int64)
