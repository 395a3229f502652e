"""Collision shapes as plain data, and what they weigh."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from cinder.extend import Array, math3d

PRIMITIVES = ("box", "sphere", "capsule", "cylinder")
SKIN = 0.002
"""Metres. A character's capsule is this much thinner than asked, and keeps this far from things, so it never grips."""
THIN = 4.0
"""A body is thin if it reaches so many times further one way than another."""
_MOST_HULL_POINTS = 256
_SMALLEST = 1e-4
_ROUND = 0.005  # the share by which two widths may differ and still make a circle
_SEGMENTS = 32  # round a stretched shape, which is then within 0.5% of the true curve
_TRIPLES = 2000  # of a hull's points, among which its faces are looked for
_SAMPLES = 20  # along each side of a hull, to weigh it


@dataclass(frozen=True, eq=False)
class Surface:
    """Triangles, (n, 3, 3), a heightfield's samples, (rows along Z, columns along X) from 0 to 1, or points, (n, 3)."""

    values: Array
    is_wrapped: bool = False
    """Whether they are a hull's points already."""

    @cached_property
    def hull(self) -> Array:
        """Points to wrap. Of a detailed model, only the furthest in each of many directions."""
        points = np.unique(self.values.reshape(-1, 3), axis=0)
        if len(points) <= _MOST_HULL_POINTS or self.is_wrapped:
            return points
        rounded = points / np.maximum(np.ptp(points, axis=0), _SMALLEST)
        return np.asarray(points[np.unique([(rounded @ direction).argmax() for direction in _directions()])])

    @cached_property
    def moments(self) -> tuple[float, Array, Array]:
        """The hull's volume, centre, and mean squares about that, from the cells of a grid that are inside it."""
        low, size = self.hull.min(axis=0), np.maximum(np.ptp(self.hull, axis=0), _SMALLEST)
        steps = (np.arange(_SAMPLES) + 0.5) / _SAMPLES
        cells = np.stack(np.meshgrid(steps, steps, steps), axis=-1).reshape(-1, 3)
        points = (self.hull - low) / size
        triples = points[np.random.default_rng(0).integers(len(points), size=(_TRIPLES, 3))]
        if self.values.ndim == 3:
            triples = np.concatenate([triples, (self.values[:: len(self.values) // _TRIPLES + 1] - low) / size])
        normals = math3d.normalized(np.cross(triples[:, 1] - triples[:, 0], triples[:, 2] - triples[:, 0]))
        normals, corners = np.concatenate([normals, -normals]), np.tile(triples[:, 0], (2, 1))
        is_face = (points @ normals.T).max(axis=0) - (corners * normals).sum(axis=1) < 1e-6
        directions = np.concatenate([_directions(), np.unique(normals[is_face].round(3), axis=0)[:_MOST_HULL_POINTS]])
        limits = (points @ directions.T).max(axis=0)
        inside = cells[(cells @ directions.T <= limits + 1e-9).all(axis=1)]
        inside = inside if len(inside) else cells
        squares = (inside.var(axis=0) + 1 / (12 * _SAMPLES**2)) * size**2
        return float(size.prod() * len(inside) / len(cells)), low + inside.mean(axis=0) * size, squares


class Shape(NamedTuple):
    kind: str
    size: tuple[float, ...]
    """A primitive's whole width, height and depth, or the scale of the surface."""
    surface: Surface | None = None


class Part(NamedTuple):
    shape: Shape
    position: tuple[float, ...] = (0.0, 0.0, 0.0)
    rotation: tuple[float, ...] = (0.0, 0.0, 0.0, 1.0)


class Mass(NamedTuple):
    center: tuple[float, ...]
    inertia: tuple[float, ...]
    """For one kilogram, about the centre and along the body's axes."""
    core: float
    """The radius of a ball about the centre that stands for the body when it moves fast."""
    reach: float


def shape_of(kind: str, size: Sequence[float], scale: Sequence[float], surface: Surface | None = None) -> Shape:
    """The shape that is one metre across, like `Mesh`. `size` is the whole of its scaling, of which `scale` is the part
    that the transform makes. A round shape that is stretched becomes a hull."""
    x, y, z = sides = tuple(max(abs(length), _SMALLEST) for length in size)
    if surface is not None:
        return Shape(kind, tuple(map(math.copysign, sides, size)), surface)
    wide = max(x, z)
    if kind == "box":
        return Shape(kind, sides)
    if kind == "cylinder" and _alike(x, z):
        return Shape(kind, (wide, y, wide))
    if kind == "sphere" and _alike(x, y, z):
        return Shape(kind, (max(wide, y),) * 3)
    if kind != "capsule":
        return Shape("hull", sides, _lathed(kind, 0.0))
    if _alike(x, z) and _alike(*map(abs, scale)) and 2 * y > wide * (1 - _ROUND):
        return Shape(kind, (wide, max(2 * y, wide), wide))
    # `Collider.size` lengthens a capsule's middle, and the transform stretches its ends too.
    tall = max(2 * y / wide * max(abs(scale[0]), abs(scale[2])) / max(abs(scale[1]), _SMALLEST), 1.0)
    return Shape("hull", (x, 2 * y / tall, z), _lathed(kind, round(tall - 1, 3)))


def capsule_of(radius: float, height: float) -> Part:
    """A character's."""
    radius = max(radius, 0.01)
    height = max(height, 2 * radius)
    return Part(Shape("capsule", (2 * (radius - SKIN), height - 2 * SKIN, 2 * (radius - SKIN))), (0, height / 2, 0))


def _alike(*lengths: float) -> bool:
    return min(lengths) >= max(lengths) * (1 - _ROUND)


@lru_cache(64)
def _lathed(kind: str, middle: float) -> Surface:
    """A cylinder, or two half balls that are `middle` apart, one metre wide."""
    slopes, turns = np.linspace(0, math.pi / 2, _SEGMENTS // 4 + 1), np.arange(_SEGMENTS) * math.tau / _SEGMENTS
    radii, heights = (np.ones(1), np.ones(1)) if kind == "cylinder" else (np.sin(slopes), np.cos(slopes) + middle)
    top = np.stack(
        np.broadcast_arrays(np.outer(radii, np.cos(turns)), heights[:, None], np.outer(radii, np.sin(turns))), -1
    )
    return Surface(np.concatenate([top, top * (1, -1, 1)]).reshape(-1, 3).round(9) / 2 + 0.0, is_wrapped=True)


def _directions() -> Array:
    return np.concatenate([np.eye(3), -np.eye(3), spread_directions(_MOST_HULL_POINTS - 6)])


def spread_directions(count: int) -> Array:
    """Unit vectors on a Fibonacci spiral."""
    y = 1 - (2 * np.arange(count) + 1) / count
    turn = np.arange(count) * math.pi * (3 - math.sqrt(5))
    return np.stack([np.sqrt(1 - y * y) * np.cos(turn), y, np.sqrt(1 - y * y) * np.sin(turn)], axis=1)


def hull_points(shape: Shape) -> Array:
    """Points that a convex shape wraps: exactly for a box or a hull, and closely for a round one."""
    if shape.surface is not None:
        return np.asarray(shape.surface.hull * shape.size)
    half, directions = np.array(shape.size) / 2, spread_directions(96)
    if shape.kind == "box":
        return np.asarray(np.unique(np.sign(directions + 1e-9), axis=0) * half)
    ends = np.sign(directions) * (0, 1, 0)
    if shape.kind == "cylinder":
        return np.asarray((math3d.normalized(directions * (1, 0, 1)) + ends) * half)
    return np.asarray(directions * half[0] + ends * (half[1] - half[0]))


def mass_of(parts: Sequence[Part]) -> Mass:
    """For an even density, by the parallel axis theorem."""
    volumes, centers, inertias, halves = [], [], [], []
    for shape, position, rotation in parts or [Part(Shape("sphere", (1, 1, 1)))]:
        turn, size, middle = math3d.quat_to_matrix(np.array(rotation)), np.array(shape.size), np.zeros(3)
        if shape.surface is None:
            volume, inertia = _solid(shape.kind, *size.tolist())
        else:
            volume, middle, squares = shape.surface.moments
            volume, middle, squares = volume * abs(size.prod()), middle * size, squares * size**2
            size, inertia = np.maximum(np.ptp(hull_points(shape), axis=0), _SMALLEST), tuple(squares.sum() - squares)
        volumes.append(volume)
        centers.append(turn @ middle + position)
        inertias.append(turn**2 @ inertia)
        halves.append(size / 2)
    center = np.average(centers, axis=0, weights=volumes)
    squares = (np.array(centers) - center) ** 2
    total = np.average(inertias + squares.sum(axis=1, keepdims=True) - squares, axis=0, weights=volumes)
    reach = np.sqrt(squares.sum(axis=1)) + np.linalg.norm(halves, axis=1)
    return Mass(tuple(center.round(6).tolist()), tuple(total.tolist()), float(np.min(halves)), float(reach.max()))


def _solid(kind: str, x: float, y: float, z: float) -> tuple[float, tuple[float, float, float]]:
    """The volume, and the moments of inertia of one kilogram."""
    radius = x / 2
    if kind == "cylinder":
        across = radius**2 / 4 + y**2 / 12
        return math.pi * radius**2 * y, (across, radius**2 / 2, across)
    if kind in ("sphere", "capsule"):
        length = y - x
        tube, ball = math.pi * radius**2 * length, 4 / 3 * math.pi * radius**3
        along = tube * radius**2 / 2 + ball * 0.4 * radius**2
        across = tube * (radius**2 / 4 + length**2 / 12)
        across += ball * (0.4 * radius**2 + length**2 / 4 + 3 * length * radius / 8)
        return tube + ball, (across / (tube + ball), along / (tube + ball), across / (tube + ball))
    return x * y * z, ((y * y + z * z) / 12, (x * x + z * z) / 12, (x * x + y * y) / 12)
