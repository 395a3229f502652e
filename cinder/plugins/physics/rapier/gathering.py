"""Helpers that put the convex pieces in a box into a list, in the world's space.

Each takes the list's length so far and returns the new one, which may be past the room that the list has.
"""

from typing import Any

from cinder.extend import Array, helper
from cinder.plugins.physics.geometry import SKIN
from cinder.plugins.physics.kernel_vectors import (
    composed,
    minus,
    plus,
    put,
    quat,
    scaled,
    turned,
    unturned,
    vec,
)
from cinder.plugins.physics.rapier.distances import BOX, HULL, TRIANGLE, point_at, stretched
from cinder.plugins.physics.vectors import UP, UPRIGHT, Vector


@helper
def _half_of_turned(rotation: Vector, half: Vector) -> Vector:
    """Half the size of the box around a turned box."""
    a, b = turned(rotation, (half[0], 0.0, 0.0)), turned(rotation, (0.0, half[1], 0.0))
    c = turned(rotation, (0.0, 0.0, half[2]))
    return abs(a[0]) + abs(b[0]) + abs(c[0]), abs(a[1]) + abs(b[1]) + abs(c[1]), abs(a[2]) + abs(b[2]) + abs(c[2])


@helper
def _place(piece: Any, position: Vector, rotation: Vector, half: Vector) -> None:
    put(piece.position, position)
    put(piece.rotation, rotation)
    put(piece.low, minus(position, half))
    put(piece.high, plus(position, half, 1.0))


@helper
def add_character(pieces: Array, count: int, row: Any) -> int:
    if count < len(pieces):
        piece, radius, middle = pieces[count], row.radius, row.center[1]
        piece.kind, piece.rounding, piece.body = BOX, radius - SKIN, row.body
        put(piece.size, (0.0, middle - radius, 0.0))
        _place(piece, plus(vec(row.position), UP, middle), UPRIGHT, (radius, middle, radius))
    return count + 1


@helper
def add_prop(
    pieces: Array, count: int, prop: Any, pose: tuple[Vector, Vector], numbers: Array, middle: Vector, half: Vector
) -> int:
    """`pose` is its body's. Of a mesh, only the triangles that reach into the box with this middle and half size."""
    position = plus(pose[0], turned(pose[1], vec(prop.position)), 1.0)
    rotation, size = composed(pose[1], quat(prop.rotation)), vec(prop.size)
    if prop.kind == TRIANGLE:
        shrink = (1 / size[0], 1 / size[1], 1 / size[2])
        middle = stretched(unturned(rotation, minus(middle, position)), shrink)
        half = stretched(_half_of_turned((-rotation[0], -rotation[1], -rotation[2], rotation[3]), half), shrink)
        node = 1
        while node:
            low, high = point_at(numbers, prop.first + 6 * node), point_at(numbers, prop.first + 6 * node + 3)
            within = True
            for axis in range(3):
                within &= low[axis] <= middle[axis] + half[axis] and high[axis] >= middle[axis] - half[axis]
            if within and node < prop.count:
                node *= 2
                continue
            if within and count < len(pieces):
                _set_triangle(pieces[count], prop, numbers, node - prop.count, position, rotation)
            count += within
            while node & 1:  # on to the next node that is not below this one
                node >>= 1
            node += node > 0
        return count
    if count < len(pieces):
        piece, rounding = pieces[count], prop.radius if prop.kind == HULL else prop.rounding
        piece.kind, piece.rounding, piece.body = prop.kind, prop.rounding, prop.body
        piece.first, piece.count = prop.first, prop.count
        put(piece.size, size)
        half = _half_of_turned(rotation, scaled(size, 0.0 if prop.kind == HULL else 1.0))
        _place(piece, position, rotation, plus(half, (1.0, 1.0, 1.0), rounding))
    return count + 1


@helper
def _set_triangle(piece: Any, prop: Any, numbers: Array, number: int, position: Vector, rotation: Vector) -> None:
    at, size = prop.first + 12 * prop.count + 9 * number, vec(prop.size)
    a = plus(position, turned(rotation, stretched(point_at(numbers, at), size)), 1.0)
    b = plus(position, turned(rotation, stretched(point_at(numbers, at + 3), size)), 1.0)
    c = plus(position, turned(rotation, stretched(point_at(numbers, at + 6), size)), 1.0)
    piece.kind, piece.rounding, piece.body = TRIANGLE, 0.0, prop.body
    for axis in range(3):
        piece.size[axis], piece.position[axis], piece.rotation[axis] = a[axis], b[axis], c[axis]
        piece.low[axis], piece.high[axis] = min(a[axis], b[axis], c[axis]), max(a[axis], b[axis], c[axis])
