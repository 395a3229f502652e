"""Cuts polygons into triangles."""

import numpy as np

from cinder.core.arrays import Array

_MOST_CORNERS = 20_000  # of one that is not convex, whose time grows with the square


def triangulated(points: Array, starts: Array, counts: Array) -> tuple[Array, Array]:
    """`points` has a position for each corner, and a face has `counts` of those from `starts`. Returns (n, 3) corners
    and each triangle's face. A face of fewer than three corners gives none."""
    sizes = np.maximum(counts - 2, 0)
    faces, firsts = np.arange(len(counts)).repeat(sizes), sizes.cumsum() - sizes
    steps = np.arange(len(faces)) - firsts[faces]
    triangles = starts[faces, None] + np.column_stack([0 * steps, steps + 1, steps + 2])
    if len(rows := np.flatnonzero(counts[faces] > 3)):
        a, b, c = points[triangles[rows]].swapaxes(0, 1)
        normals = np.cross(b - a, c - a)
        whole = np.column_stack([np.bincount(faces[rows], part, len(counts)) for part in normals.T])
        is_turned = (normals * whole[faces[rows]]).sum(axis=1) < 0  # so a fan from its first corner leaves the face
        for face in np.unique(faces[rows][is_turned]).tolist():
            own = points[starts[face] : starts[face] + counts[face]]
            triangles[firsts[face] : firsts[face] + sizes[face]] = starts[face] + _ears(own, whole[face])
    return triangles, faces


def _ears(points: Array, normal: Array) -> Array:
    """Cuts off one corner after another whose triangle holds no other."""
    if len(points) > _MOST_CORNERS:
        raise ValueError(f"a face has {len(points):,} corners; the limit is {_MOST_CORNERS:,}, so triangulate it")
    axis = int(np.abs(normal).argmax())
    flat = points[:, (axis + 1) % 3] + 1j * points[:, (axis + 2) % 3] * np.sign(normal[axis])
    left, found, at, misses = list(range(len(points))), [], 0, 0
    is_reflex = (np.conj(flat - np.roll(flat, 1)) * (np.roll(flat, -1) - flat)).imag <= 0
    reflex = flat[is_reflex]
    while len(left) > 3:
        at %= len(left)
        corners = left[at - 1], left[at], left[(at + 1) % len(left)]
        a, b, c = (flat[each] for each in corners)
        is_ear = ((b - a).conjugate() * (c - b)).imag > 0
        if is_ear:
            sides = [
                ((end - start).conjugate() * (reflex - start)).imag >= 0 for start, end in ((a, b), (b, c), (c, a))
            ]
            is_ear = not (sides[0] & sides[1] & sides[2] & (reflex != a) & (reflex != b) & (reflex != c)).any()
        if is_ear or misses > len(left):  # a face that crosses itself has no ear
            found.append(corners)
            del left[at]
            misses *= not is_ear
        at, misses = at + 1, misses + (not is_ear)
    return np.array([*found, left])
