"""Lets kernels use the arithmetic of `vectors`, and read vectors and poses from records."""

import math
from typing import Any

from cinder.extend import inline, numba, portable
from cinder.plugins.physics import vectors
from cinder.plugins.physics.record import DYNAMIC
from cinder.plugins.physics.vectors import Vector

cross, dot, flat = portable(vectors.cross), portable(vectors.dot), portable(vectors.flat)
minus, plus, scaled = portable(vectors.minus), portable(vectors.plus), portable(vectors.scaled)
turned, unturned, composed = portable(vectors.turned), portable(vectors.unturned), portable(vectors.composed)
length = vectors.length


@numba.extending.overload(length)
def _length(a):  # type: ignore[no-untyped-def]  # numba wants the same signature for both
    return lambda a: math.sqrt(a[0] * a[0] + a[1] * a[1] + a[2] * a[2])


@inline
def vec(numbers: Any) -> Vector:
    return float(numbers[0]), float(numbers[1]), float(numbers[2])


@inline
def quat(numbers: Any) -> Vector:
    return float(numbers[0]), float(numbers[1]), float(numbers[2]), float(numbers[3])


@inline
def put(numbers: Any, vector: Vector) -> None:
    for axis in range(len(vector)):
        numbers[axis] = vector[axis]


@inline
def center_of(row: Any) -> Vector:
    """Where the backend has the body of a row of the table."""
    if row.off_center:
        return plus(vec(row.position), turned(quat(row.rotation), vec(row.center)), 1.0)
    return vec(row.position)


@inline
def motion_of(row: Any, dt: float) -> tuple[Vector, Vector]:
    """The velocity of a body's centre, and its spin. For one that the game moves, they follow from its last pose."""
    if row.role == DYNAMIC:
        return vec(row.velocity), (row.velocity[3], row.velocity[4], row.velocity[5])
    if row.jumped:
        return vectors.ZERO, vectors.ZERO
    x, y, z, w = quat(row.last_rotation)
    x, y, z, w = composed(quat(row.rotation), (-x, -y, -z, w))
    sine = length((x, y, z))
    rate = math.copysign(2 * math.atan2(sine, abs(w)), w) / max(sine, 1e-30) / dt
    return scaled(minus(vec(row.position), vec(row.last_position)), 1 / dt), scaled((x, y, z), rate)


@inline
def spun(row: Any, impulse: Vector) -> Vector:
    """The spin that an angular impulse gives a dynamic body."""
    x, y, z = unturned(quat(row.rotation), impulse)
    inverse = row.inverse_inertia
    return turned(quat(row.rotation), (x * inverse[0], y * inverse[1], z * inverse[2]))
