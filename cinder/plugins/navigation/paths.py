"""A path for a game's own use: one that also follows the ground up and down."""

from itertools import pairwise

import numpy as np

from cinder.extend import Array
from cinder.plugins.navigation import portals, search
from cinder.plugins.navigation.mesh import Mesh

_TOLERANCE = 0.6  # of the climb: how far a straight stretch may be above or below the ground
_SAME = 0.1  # cells between two corners that count as one


def find_path(mesh: Mesh, start: Array, end: Array) -> tuple[Array, Array] | None:
    """The corners in metres, and for each whether it is jumped to."""
    count = search.find_path(mesh.ground, mesh.graph, mesh.work, mesh.walker.to_cells(np.array([start, end])))
    if not count:
        return None
    route = mesh.work[5][:count].copy()
    is_kept = np.append(True, np.linalg.norm(np.diff(route[:, :3], axis=0), axis=1) > _SAME) | (route[:, 3] > 0)
    route = route[is_kept | (np.arange(count) == count - 1)]
    rows = [route[0]]
    for before, corner in pairwise(route):
        rows += [np.append(each, 0) for each in _bends(mesh, before[:3], corner[:3])] if not corner[3] else []
        rows.append(corner)
    return mesh.walker.to_metres(np.array(rows)[:, :3]), np.array(rows)[:, 3] > 0


def _bends(mesh: Mesh, start: Array, end: Array) -> list[Array]:
    """Where the ground between two corners changes its slope, by Douglas and Peucker's method."""
    points = np.linspace(start, end, int(np.linalg.norm(end - start)) + 2)
    portals.follow_floor(mesh.ground, points)
    found, spans = [], [(0, len(points) - 1)]
    while spans:
        first, last = spans.pop()
        gaps = np.abs(points[first : last + 1, 1] - np.linspace(points[first, 1], points[last, 1], last - first + 1))
        if gaps.max() > _TOLERANCE * mesh.walker.climb:
            found.append(middle := first + int(gaps.argmax()))
            spans += [(first, middle), (middle, last)]
    return list(points[sorted(found)])
