"""Splits a concave surface into convex pieces, so that it can be a dynamic body or a trigger."""

import io
import weakref
from importlib.util import find_spec

import numpy as np

from cinder import AssetError
from cinder.extend import Array, AssetServer
from cinder.plugins.physics.geometry import Surface

_CONVEX = 0.01  # of its size: a dent that is no deeper counts as none
_MOST_FACES = 4096  # that are tested for that
_METHOD = b"V-HACD of Rapier 0.36, 1"
_KNOWN: weakref.WeakKeyDictionary[Surface, tuple[Surface, ...] | None] = weakref.WeakKeyDictionary()


def convex_parts(assets: AssetServer, surface: Surface) -> tuple[Surface, ...]:
    """The surface itself if it is convex. The work is done once, and kept with the cooked assets."""
    if surface not in _KNOWN:
        if _is_convex(surface):
            _KNOWN[surface] = None
        else:
            triangles = np.ascontiguousarray(surface.values, np.float32)
            data = assets.derived(_METHOD + triangles.tobytes(), lambda: _decomposed(triangles))
            rows = np.load(io.BytesIO(data), allow_pickle=False)
            _KNOWN[surface] = tuple(Surface(rows[rows[:, 0] == piece, 1:]) for piece in np.unique(rows[:, 0]))
    return _KNOWN[surface] or (surface,)


def _is_convex(surface: Surface) -> bool:
    """Whether every face has all the points on one side, and they close it."""
    faces = surface.values[:: len(surface.values) // _MOST_FACES + 1]
    normals = np.cross(faces[:, 1] - faces[:, 0], faces[:, 2] - faces[:, 0])
    areas = np.linalg.norm(normals, axis=1)
    heights = (normals @ surface.hull.T - (normals * faces[:, 0]).sum(axis=1, keepdims=True)) / areas[:, None]
    slack = _CONVEX * np.ptp(surface.hull, axis=0).max()
    above, below = heights.max(axis=1), -heights.min(axis=1)
    if (np.minimum(above, below) > slack).any():
        return False
    # A bowl with no thickness has only such faces too, but their outward areas do not cancel.
    outwards = (normals * np.where(above > below, -1, 1)[:, None]).sum(axis=0)
    return bool(np.maximum(above, below).max() <= slack or np.linalg.norm(outwards) < 0.05 * areas.sum())


def _decomposed(triangles: Array) -> bytes:
    """A row for each point: the number of its piece, and x, y and z."""
    if not find_spec("rapier3d"):
        raise AssetError("splitting a concave mesh needs rapier3d, which is not installed; use a `hull`")
    import rapier3d

    corners = np.arange(3 * len(triangles), dtype=np.uint32).reshape(-1, 3)
    compound = rapier3d.SharedShape.convex_decomposition(triangles.reshape(-1, 3), corners).as_compound()
    hulls = [shape.as_convex_polyhedron() for _, shape in compound.shapes()] if compound else []
    rows = [np.insert(hull.points, 0, number, axis=1) for number, hull in enumerate(hulls) if hull]
    np.save(file := io.BytesIO(), np.concatenate(rows, dtype=np.float64))
    return file.getvalue()
