"""How far apart two convex pieces are.

Rapier has no such query, and its shape casts work in single precision: on a floor of 400 m they are out by 5 cm, and
miss a third of the things that touch it.

A piece is a `PIECE`, in the world's space. `numbers` holds hulls' points. `work` is (4, 6), for a simplex.
`own` is a second piece, moved by `shift`.
"""

import math
from typing import Any

import numpy as np

from cinder.extend import Array, helper
from cinder.plugins.physics.kernel_vectors import cross, dot, length, minus, plus, quat, scaled, turned, unturned, vec
from cinder.plugins.physics.vectors import UP, ZERO, Vector

BOX, CYLINDER, HULL, TRIANGLE = range(4)
"""A rounded box with no width is a capsule or a ball."""

PIECE = np.dtype(
    [
        ("kind", np.int64),
        ("rounding", np.float64),
        ("size", np.float64, 3),  # half of it, or a hull's scale. For a triangle, this and the next two are corners
        ("position", np.float64, 3),
        ("rotation", np.float64, 4),
        ("first", np.int64),  # a hull's points in `numbers`
        ("count", np.int64),
        ("low", np.float64, 3),  # its bounds
        ("high", np.float64, 3),
        ("body", np.int64),
    ],
    align=True,
)

_FLUSH = 1e-7  # metres; what is nearer than this overlaps
_INSIDE = 1e-3  # a ray that starts deeper than this in a piece passes it
_MOST_ROUNDS = 64


@helper
def point_at(numbers: Array, at: int) -> Vector:
    return np.float64(numbers[at]), np.float64(numbers[at + 1]), np.float64(numbers[at + 2])


@helper
def stretched(a: Vector, scale: Vector) -> Vector:
    return a[0] * scale[0], a[1] * scale[1], a[2] * scale[2]


@helper
def _furthest(piece: Any, numbers: Array, way: Vector) -> Vector:
    """The support function: the piece's furthest point along `way`, without its rounding."""
    best, rotation = vec(piece.size), quat(piece.rotation)
    if piece.kind == TRIANGLE:
        for corner in (vec(piece.position), vec(piece.rotation)):
            best = corner if dot(corner, way) > dot(best, way) else best
        return best
    x, y, z = unturned(rotation, way)
    if piece.kind == HULL:
        scale, reach = best, -math.inf
        for number in range(piece.count):
            point = stretched(point_at(numbers, piece.first + 3 * number), scale)
            if dot(point, (x, y, z)) > reach:
                best, reach = point, dot(point, (x, y, z))
    elif piece.kind == CYLINDER:
        share = best[0] / max(math.sqrt(x * x + z * z), 1e-100)
        best = (x * share, math.copysign(best[1], y), z * share)
    else:
        best = (math.copysign(best[0], x), math.copysign(best[1], y), math.copysign(best[2], z))
    return plus(vec(piece.position), turned(rotation, best), 1.0)


@helper
def _corner(work: Array, row: int, at: int) -> Vector:
    return work[row, at], work[row, at + 1], work[row, at + 2]


@helper
def _shrink(work: Array, count: int, new: Vector, on: Vector) -> tuple[int, Vector, Vector]:
    """Adds a corner to the simplex, and keeps the face nearest to the origin, which includes that corner.

    A row of `work` is a corner, and the piece's point that made it. Returns the face's size, which is 4 around the
    origin, and both of those for its nearest point.
    """
    best, spot, kept, inside = new, on, 0, 0
    for one in range(count):
        a = minus(_corner(work, one, 0), new)
        share = -dot(new, a) / dot(a, a)
        near = plus(new, a, share)
        if 0 < share < 1 and dot(near, near) < dot(best, best):
            best, spot, kept = near, plus(on, minus(_corner(work, one, 3), on), share), 1 << one
        for two in range(one):
            b = minus(_corner(work, two, 0), new)
            normal = cross(a, b)
            area, height = dot(normal, normal), dot(normal, new)
            if count == 3:
                inside += height * dot(normal, minus(_corner(work, 3 - one - two, 0), new)) < -1e-12 * area
            s, t = dot(cross(b, new), normal) / area, dot(cross(new, a), normal) / area
            if s >= 0 and t >= 0 and s + t <= 1 and height * height / area < dot(best, best):
                best, kept = scaled(normal, height / area), 1 << one | 1 << two
                spot = plus(plus(plus(on, on, -s - t), _corner(work, one, 3), s), _corner(work, two, 3), t)
    if inside == 3:
        return 4, ZERO, spot
    size = 0
    for row in range(count):
        if kept >> row & 1:
            for column in range(6):
                work[size, column] = work[row, column]
            size += 1
    for axis in range(3):
        work[size, axis], work[size, 3 + axis] = new[axis], on[axis]
    return size + 1, best, spot


@helper
def _apart(piece: Any, numbers: Array, work: Array, own: Any, shift: Vector) -> tuple[float, Vector, Vector]:
    """By the method of Gilbert, Johnson and Keerthi and without rounding.

    Returns the distance, the way from the piece, and the piece's point.
    """
    gap, spot, square, count = (0.3, 0.8, 0.5), ZERO, math.inf, np.int64(0)
    for _ in range(_MOST_ROUNDS):
        on = _furthest(piece, numbers, gap)
        new = minus(plus(_furthest(own, numbers, scaled(gap, -1.0)), shift, 1.0), on)
        if count and square - dot(gap, new) <= 1e-9 * square:
            break
        count, nearer, on = _shrink(work, count, new, on)  # type: ignore[assignment, arg-type]
        if dot(nearer, nearer) >= square:
            break
        gap, spot, square = nearer, on, dot(nearer, nearer)  # type: ignore[assignment]
        if square < _FLUSH**2:
            return 0.0, ZERO, spot
    return math.sqrt(square), scaled(gap, 1 / math.sqrt(square)), spot


@helper
def _way_out(piece: Any, number: int) -> Vector:
    """One of 26 directions about the piece, among which are its faces' normals unless it is a hull."""
    code = number + (number >= 13)
    way: Vector = (code % 3 - 1.0, code // 3 % 3 - 1.0, code // 9 - 1.0)
    if piece.kind != TRIANGLE:
        way = turned(quat(piece.rotation), way)
    elif code % 26 == 0:
        corner = vec(piece.size)
        way = scaled(cross(minus(vec(piece.position), corner), minus(vec(piece.rotation), corner)), way[0])
    return scaled(way, 1 / length(way))


@helper
def distance_to(piece: Any, numbers: Array, work: Array, own: Any, shift: Vector) -> tuple[float, Vector, Vector]:
    """The distance, which is negative inside, the normal, and the point on the piece.

    Where the two overlap, it tries ways out. It then moves `own` just clear along the best, and measures from
    there, which can only find a shorter way.
    """
    distance, normal, spot = _apart(piece, numbers, work, own, shift)
    if distance == 0:
        distance, normal = -math.inf, UP
        for number in range(52):
            way = _way_out(piece if number < 26 else own, number % 26)
            back = plus(_furthest(own, numbers, scaled(way, -1.0)), shift, 1.0)
            gap = dot(minus(back, _furthest(piece, numbers, way)), way)
            if gap > distance:
                distance, normal = gap, way
        for _ in range(8):
            clear = _INSIDE - distance
            gap, way, spot = _apart(piece, numbers, work, own, plus(shift, normal, clear))
            gap -= clear * dot(way, normal)
            if gap < distance + _FLUSH or dot(way, way) == 0:
                break
            distance, normal = gap, way
    return distance - piece.rounding - own.rounding, normal, plus(spot, normal, piece.rounding)


@helper
def depth_below(
    piece: Any, numbers: Array, work: Array, point: Any, start: Vector, limit: float
) -> tuple[float, float]:
    """How far down a ray meets the piece, or infinity, and the y of the normal. `point` is a piece of no size."""
    if piece.kind == TRIANGLE:  # Möller and Trumbore's test, a little generous so that seams are shut
        corner = vec(piece.size)
        a, b = minus(vec(piece.position), corner), minus(vec(piece.rotation), corner)
        normal, offset = cross(a, b), minus(start, corner)
        side = cross(UP, offset)
        s, t, depth = dot(b, side) / normal[1], -dot(a, side) / normal[1], dot(offset, normal) / normal[1]
        if s >= -1e-9 and t >= -1e-9 and s + t <= 1 + 1e-9 and depth >= 0:
            return depth, abs(normal[1]) / length(normal)
        return math.inf, 0.0
    depth = 0.0
    for _ in range(_MOST_ROUNDS):  # the piece lies wholly behind the plane at its nearest point
        distance, normal, _spot = distance_to(piece, numbers, work, point, plus(start, UP, -depth))
        if normal[1] <= 0 or distance < -_INSIDE or depth > limit:
            break
        if distance < 100 * _FLUSH:
            return depth, normal[1]
        depth += (distance - 10 * _FLUSH) / normal[1]  # short of the surface, where measuring is quick
    return math.inf, 0.0
