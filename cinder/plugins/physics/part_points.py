"""A part's points, in the space of its body."""

import numpy as np

from cinder.extend import Array
from cinder.plugins.physics.geometry import Part, Shape
from cinder.plugins.physics.vectors import rotated


def placed(part: Part, points: Array) -> Array:
    return np.asarray(rotated(np.array([part.rotation]), points) + part.position)


def heights_of(shape: Shape) -> Array:
    """A heightfield's heights in metres, with rows towards +Z and columns towards +X however it is mirrored."""
    assert shape.surface is not None
    x, y, z = shape.size
    return np.asarray(shape.surface.values[:: 1 if z > 0 else -1, :: 1 if x > 0 else -1] * y)


def corners_of(part: Part) -> Array:
    """(3n, 3): the triangles of a mesh or a heightfield."""
    shape = part.shape
    assert shape.surface is not None
    if shape.kind == "mesh":
        return placed(part, shape.surface.values.reshape(-1, 3) * shape.size)
    heights = heights_of(shape)
    x, z = (
        np.linspace(-0.5, 0.5, count) * abs(side)
        for count, side in zip(heights.shape[::-1], shape.size[::2], strict=True)
    )
    grid = np.stack(np.broadcast_arrays(x, heights, z[:, None]), axis=-1)
    grid = placed(part, grid.reshape(-1, 3)).reshape(grid.shape).astype(np.float32)
    a, b, c, d = grid[:-1, :-1], grid[:-1, 1:], grid[1:, :-1], grid[1:, 1:]
    return np.stack([a, c, d, a, d, b], axis=2).reshape(-1, 3)  # both libraries split a square this way
