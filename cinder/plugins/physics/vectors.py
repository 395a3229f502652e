"""Arithmetic on single vectors, which is several times faster with tuples than with numpy, and on quaternion arrays."""

import math
from collections.abc import Sequence

import numpy as np

from cinder.extend import Array

Vector = Sequence[float]
ZERO = (0.0, 0.0, 0.0)
UP = (0.0, 1.0, 0.0)
UPRIGHT = (0.0, 0.0, 0.0, 1.0)
TAME = 1e4


def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def cross(a: Vector, b: Vector) -> Vector:
    return (a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0])


def plus(a: Vector, b: Vector, times: float = 1.0) -> Vector:
    return (a[0] + b[0] * times, a[1] + b[1] * times, a[2] + b[2] * times)


def minus(a: Vector, b: Vector) -> Vector:
    return (a[0] - b[0], a[1] - b[1], a[2] - b[2])


def scaled(a: Vector, times: float) -> Vector:
    return (a[0] * times, a[1] * times, a[2] * times)


def length(a: Vector) -> float:
    return math.hypot(*a)


def flat(a: Vector) -> Vector:
    return (a[0], 0.0, a[2])


def turned(rotation: Vector, a: Vector) -> Vector:
    """`a` turned by a unit quaternion."""
    return plus(a, cross(rotation, plus(cross(rotation, a), a, rotation[3])), 2)


def unturned(rotation: Vector, a: Vector) -> Vector:
    return turned((-rotation[0], -rotation[1], -rotation[2], rotation[3]), a)


def composed(a: Vector, b: Vector) -> Vector:
    """`product` for two single quaternions."""
    x, y, z = plus(plus(cross(a, b), b, a[3]), a, b[3])
    return (x, y, z, a[3] * b[3] - dot(a, b))


def product(a: Array, b: Array) -> Array:
    """The Hamilton product of (..., 4) quaternions: b, and then a."""
    (ax, ay, az, aw), (bx, by, bz, bw) = np.asarray(a).T, np.asarray(b).T
    x, y = aw * bx + ax * bw + ay * bz - az * by, aw * by + ay * bw + az * bx - ax * bz
    z, w = aw * bz + az * bw + ax * by - ay * bx, aw * bw - ax * bx - ay * by - az * bz
    return np.array([x, y, z, w]).T


def inverse(rotations: Array) -> Array:
    return np.asarray(rotations * (-1, -1, -1, 1))


def rotated(rotations: Array, vectors: Array) -> Array:
    """`turned` for (n, 4) and (n, 3) arrays."""
    return np.array(turned(rotations.T, vectors.T)).T  # type: ignore[arg-type]


def to_turns(rotations: Array) -> Array:
    """(n, 4) quaternions as their axes times their angles in radians, the short way round."""
    sines = np.linalg.norm(rotations[:, :3], axis=1, keepdims=True)
    angles = np.copysign(2 * np.arctan2(sines, np.abs(rotations[:, 3:])), rotations[:, 3:])
    return np.asarray(rotations[:, :3] * angles / np.maximum(sines, 1e-30))


def from_turns(turns: Array) -> Array:
    angles = np.linalg.norm(turns, axis=1, keepdims=True)
    return np.concatenate([turns * np.sinc(angles / math.tau) / 2, np.cos(angles / 2)], axis=1)


def steady(values: Array, decimals: int = 9) -> Array:
    """Without the last digits, in which one build of LAPACK differs from another, so that replays hold on each."""
    return np.asarray(np.round(values, decimals) + 0.0)


def steady_axes(axes: Array) -> Array:
    """Rows that LAPACK has found, and whose signs are its own choice."""
    axes = steady(axes, 7)
    return np.asarray(axes * np.sign(np.take_along_axis(axes, np.abs(axes).argmax(axis=1)[:, None], axis=1)) + 0.0)


def undone(matrices: Array, vectors: Array) -> Array | None:
    """Solves (n, 3, 3) systems by Cramer's rule, which every machine works alike. None if any is flat."""
    columns = matrices.swapaxes(1, 2)
    normals = np.cross(columns[:, [1, 2, 0]], columns[:, [2, 0, 1]])
    volumes = (normals[:, 0] * columns[:, 0]).sum(axis=1, keepdims=True)
    if (np.abs(volumes[:, 0]) <= 1e-9 * np.abs(columns).max(axis=2).prod(axis=1)).any():
        return None
    return np.asarray((normals * vectors[:, None]).sum(axis=2) / volumes)


def tamed(values: Array, limit: float = TAME) -> Array:
    """Numbers from a game's columns, which nothing has checked, made safe for the library."""
    return np.asarray(np.minimum(np.maximum(np.where(np.isfinite(values), values, 0), -limit, dtype=np.float64), limit))
