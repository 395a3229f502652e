"""A part's points, in the space of its body."""

from typing import NamedTuple

import numpy as np

from cinder.extend import Array
from cinder.plugins.physics.geometry import Part, Shape
from cinder.plugins.physics.vectors import rotated


def placed(part: Part, points: Array) -> Array:
    return np.asarray(rotated(np.array([part.rotation]), points) + part.position)


class Grid(NamedTuple):
    """A heightfield that is not mirrored."""

    heights: Array
    """In metres, with rows towards +Z and columns towards +X."""
    sides: tuple[float, float]
    """Along X and Z."""
    turn: tuple[float, ...]
    """The rotation that puts it in its part's space."""


def grid_of(shape: Shape) -> Grid:
    """Mirroring swaps the diagonal that splits each square. The libraries cannot, so a quarter turn does."""
    assert shape.surface is not None
    x, y, z = shape.size
    heights = shape.surface.values[:: 1 if z > 0 else -1, :: 1 if x > 0 else -1] * y
    if (x > 0) == (z > 0):
        return Grid(heights, (abs(x), abs(z)), (0.0, 0.0, 0.0, 1.0))
    return Grid(heights[::-1].T, (abs(z), abs(x)), (0.0, 0.5**0.5, 0.0, 0.5**0.5))


def corners_of(part: Part) -> Array:
    """(3n, 3): the triangles of a mesh or a heightfield."""
    shape = part.shape
    assert shape.surface is not None
    if shape.kind == "mesh":
        return placed(part, shape.surface.values.reshape(-1, 3) * shape.size)
    heights, sides, turn = grid_of(shape)
    x, z = (np.linspace(-0.5, 0.5, count) * side for count, side in zip(heights.shape[::-1], sides, strict=True))
    grid = np.stack(np.broadcast_arrays(x, heights, z[:, None]), axis=-1)
    grid = placed(part, rotated(np.array([turn]), grid.reshape(-1, 3))).reshape(grid.shape).astype(np.float32)
    a, b, c, d = grid[:-1, :-1], grid[:-1, 1:], grid[1:, :-1], grid[1:, 1:]
    return np.stack([a, c, d, a, d, b], axis=2).reshape(-1, 3)  # both libraries split a square this way
