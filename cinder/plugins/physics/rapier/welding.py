"""Hides the seams between static boxes that lie flush, such as a floor's tiles.

A body that slides over a seam meets the next box's edge, and trips. So each such box collides as a skin of those
parts of its faces that its neighbours leave bare. It stays a box for queries and characters.
"""

from functools import lru_cache
from itertools import product

import numpy as np
import rapier3d as rapier

from cinder.extend import Array, math3d
from cinder.plugins.physics.backend import SENSORS
from cinder.plugins.physics.rapier.numbers import box_of, states_of
from cinder.plugins.physics.rapier.shapes import CUSHION, skin_of
from cinder.plugins.physics.rapier.world import RapierBackend
from cinder.plugins.physics.vectors import Vector, dot, minus, plus, rotated

_FLUSH = 1e-3  # metres by which two faces may differ, and half the widest gap that is shut
_PARALLEL = 1 - 1e-6
_Polygon = list[Vector]
_Plane = tuple[Vector, float]


class Welder:
    def __init__(self, backend: RapierBackend) -> None:
        self._backend = backend
        self.neighbours: dict[int, tuple[int, ...]] = {}
        """For each box, those that were near it when it was last welded."""

    def weld(self) -> None:
        """Follows the boxes that have come, gone or moved."""
        backend, changed = self._backend, self._backend.changed_boxes
        backend.changed_boxes = set()
        affected = changed.union(*(self.neighbours.pop(box, ()) for box in changed))
        near = {box: self._near(box) for box in changed & backend.boxes}
        affected.update(*near.values())
        near |= {box: self._near(box) for box in (affected & backend.boxes) - near.keys()}
        near = {box: others for box, others in near.items() if others}
        self.neighbours |= near
        covers = self._covers(near) if near else {}
        for box in sorted(affected & backend.held.keys()):
            welded, skin = (
                _skin(backend.held[box].spec.parts[0].shape.size, covers[box]) if box in covers else (False, None)
            )
            backend.set_skin(box, skin, welded=welded)

    def _near(self, box: int) -> tuple[int, ...]:
        backend, (low, high) = self._backend, self._backend.bounds(box)
        found: list[rapier.ColliderHandle] = []
        around = box_of(np.subtract(low, 3 * _FLUSH), np.add(high, 3 * _FLUSH))
        backend.pipeline_of(box).intersect_aabb_conservative(around, found.append, backend.filter_of(box, SENSORS - 1))
        return tuple(sorted(backend.boxes.intersection(backend.bodies_found(found, box).tolist()) - {box}))

    def _covers(self, near: dict[int, tuple[int, ...]]) -> dict[int, tuple[tuple[float, ...], ...]]:
        """For each box, the planes of its flush neighbours in its own space: three normals, and six distances."""
        first = np.repeat(list(near), list(map(len, near.values())))
        boxes, (own, other) = np.unique([first, np.concatenate(list(near.values()))], return_inverse=True)
        centers, axes, halves, masks = self._boxes(boxes)
        normals = np.einsum("nij,nik->njk", axes[other], axes[own])
        middles = np.einsum("nij,ni->nj", axes[other], centers[other] - centers[own])
        lows, highs = middles - halves[other], middles + halves[other]
        reach = np.einsum("njk,nk->nj", np.abs(normals), halves[own])  # how far the box itself goes along each normal
        flush = (np.abs(normals).max(axis=2) > _PARALLEL) & (np.minimum(abs(highs - reach), abs(lows + reach)) < _FLUSH)
        touching = (lows < reach + 2 * _FLUSH).all(axis=1) & (highs > -reach - 2 * _FLUSH).all(axis=1)
        beyond = (highs > reach + _FLUSH).any(axis=1) | (lows < -reach - _FLUSH).any(axis=1)
        kept = flush.any(axis=1) & touching & beyond & (masks[own] & ~masks[other] == 0)
        ends = [np.maximum(lows, -reach - 1), np.minimum(highs, reach + 1)]  # so that like places have like numbers
        planes = np.concatenate([normals.reshape(-1, 9).round(6), np.concatenate(ends, axis=1).round(4)], axis=1) + 0.0
        covers: dict[int, list[tuple[float, ...]]] = {}
        for box, row in zip(first[kept].tolist(), planes[kept].tolist(), strict=True):
            covers.setdefault(box, []).append(tuple(row))
        return {box: tuple(sorted(rows)) for box, rows in covers.items()}

    def _boxes(self, boxes: Array) -> tuple[Array, Array, Array, Array]:
        """Their centres, their axes as columns, their half sizes and their masks."""
        specs = [self._backend.held[box].spec for box in boxes.tolist()]
        state = states_of([self._backend.views[box] for box in boxes.tolist()])
        centers = state[:, :3] + rotated(state[:, 3:7], np.array([spec.parts[0].position for spec in specs]))
        halves = np.array([spec.parts[0].shape.size for spec in specs]) / 2
        return centers, math3d.quat_to_matrix(state[:, 3:7]), halves, np.array([spec.mask for spec in specs])


@lru_cache(512)
def _skin(size: Vector, covers: tuple[tuple[float, ...], ...]) -> tuple[bool, rapier.SharedShape | None]:
    """Whether any of the box is hidden, and then the rest."""
    corners, hidden, limits = [], False, np.outer((-0.5, 0.5), size)
    for normal, face in _faces(size):
        bare = [face]
        for cover in covers:
            bare = [piece for polygon in bare for piece in _outside(polygon, _planes(cover, normal))]
        hidden |= bare != [face]
        if bare:  # it is drawn back by the cushion, so that things rest at the box's own size
            limits[int(sum(normal) > 0)] -= np.multiply(normal, min(CUSHION, min(size) / 4))
        corners += [polygon[at] for polygon in bare for next in range(2, len(polygon)) for at in (0, next - 1, next)]
    return hidden, skin_of(np.clip(corners, *limits)) if hidden and corners else None


def _faces(size: Vector) -> list[tuple[Vector, _Polygon]]:
    """Each anticlockwise from outside."""
    faces, halves = [], np.diag(size) / 2
    for axis, sign in product(range(3), (1, -1)):
        out, across, up = sign * halves[axis], sign * halves[(axis + 1) % 3], halves[(axis + 2) % 3]
        polygon = [tuple((out + a * across + b * up).tolist()) for a, b in ((-1, -1), (1, -1), (1, 1), (-1, 1))]
        faces.append((tuple(np.sign(out).tolist()), polygon))
    return faces  # type: ignore[return-value]


def _planes(cover: tuple[float, ...], facing: Vector) -> list[_Plane]:
    """A neighbour, as it hides a face: it does so where it holds the points a little in front of that."""
    planes: list[_Plane] = []
    for axis, sign in product(range(3), (1, -1)):
        normal = tuple(sign * each for each in cover[3 * axis : 3 * axis + 3])
        planes.append((normal, sign * cover[(12 if sign > 0 else 9) + axis] - 2 * _FLUSH * dot(normal, facing)))
    return planes


def _outside(polygon: _Polygon, planes: list[_Plane]) -> list[_Polygon]:
    """What is left of a convex polygon when a convex solid is taken from it."""
    pieces, inside = [], polygon
    for normal, limit in planes:
        heights = [dot(normal, point) - limit for point in inside]
        if max(heights) < _FLUSH / 2:
            continue
        if min(heights) > -_FLUSH / 2:
            return [polygon]
        pieces.append(_clipped(inside, [-height for height in heights]))
        inside = _clipped(inside, heights)
    return pieces


def _clipped(polygon: _Polygon, heights: list[float]) -> _Polygon:
    """The part whose heights are not positive, by Sutherland and Hodgman's method."""
    kept = []
    for at, (point, height) in enumerate(zip(polygon, heights, strict=True)):
        if height * heights[at - 1] < 0:
            kept.append(plus(point, minus(polygon[at - 1], point), height / (height - heights[at - 1])))
        if height <= 0:
            kept.append(point)
    return kept
