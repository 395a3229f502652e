"""Painted triangles, and the handful of solids that every model is put together from."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from sample_game.art.palette import MOSS, SOOT, Array, Glow, mix

Random = np.random.RandomState  # unlike Generator, it promises the same numbers in every release of numpy


@dataclass(frozen=True)
class Shape:
    """Loose triangles. Points and colours are (triangles, 3 corners, 3), and each triangle names its `Glow`."""

    points: Array
    colors: Array
    glows: Array

    def __add__(self, other: Shape) -> Shape:
        return join([self, other])

    @property
    def normals(self) -> Array:
        areas = _areas(self.points)
        return np.asarray(areas / np.linalg.norm(areas, axis=1, keepdims=True))

    def at(self, x: float = 0, y: float = 0, z: float = 0) -> Shape:
        return replace(self, points=self.points + np.array([x, y, z]))

    def turned(self, x: float = 0, y: float = 0, z: float = 0) -> Shape:
        *axis, real = quaternion((x, y, z))
        twice = 2 * np.cross(axis, self.points)
        return replace(self, points=self.points + real * twice + np.cross(axis, twice))

    def scaled(self, *factors: float) -> Shape:
        """By one factor or three. A negative one mirrors."""
        corners = slice(None, None, 1 if np.prod(factors) > 0 else -1)
        return Shape((self.points * factors)[:, corners], self.colors[:, corners], self.glows)

    def mirrored(self) -> Shape:
        """With its twin on the other side of x = 0."""
        return self + self.scaled(-1, 1, 1)

    def around(self, count: int) -> Shape:
        """So many copies, in a circle about Y."""
        return join(self.turned(y=360 * index / count) for index in range(count))

    def glowing(self, glow: Glow, *, painted: bool = False) -> Shape:
        """Unless it stays painted, it shows nothing but its own light."""
        return Shape(
            self.points, self.colors if painted else self.tinted(SOOT, 1).colors, np.full(len(self.points), glow.name)
        )

    def tinted(self, color: Array, share: ArrayLike) -> Shape:
        """`share` is one number, or one for each corner."""
        return replace(self, colors=mix(self.colors, color, np.asarray(share)[..., None]))

    def graded(self, color: Array, none_at: float, all_at: float) -> Shape:
        """Fades to a colour from one height to another."""
        return self.tinted(color, (self.points[..., 1] - none_at) / (all_at - none_at))

    def speckled(self, random: Random, amount: float = 0.12) -> Shape:
        return replace(self, colors=self.colors * random.uniform(1 - amount, 1 + amount, (len(self.points), 1, 1)))

    def mossy(self, random: Random, cover: float = 0.0, patch: float = 1.0) -> Shape:
        """Moss grows in patches about so many metres wide, and best on what faces the sky."""
        waves = np.sin(self.points @ random.normal(0, 1.3 / patch, (3, 6)) + random.uniform(0, 7, 6)).mean(axis=-1)
        return self.tinted(MOSS, np.clip(3 * (waves + cover + 0.3 * self.normals[:, 1:2] - 0.42), 0, 0.85))


def quaternion(degrees: ArrayLike) -> Array:
    """(x, y, z, w) for turns about Z, then X, then Y."""
    halves = np.radians(degrees) / 2
    (sx, sy, sz), (cx, cy, cz) = np.sin(halves), np.cos(halves)
    x, y = cy * sx * cz + sy * cx * sz, sy * cx * cz - cy * sx * sz
    return np.array([x, y, cy * cx * sz - sy * sx * cz, cy * cx * cz + sy * sx * sz])


def _areas(points: Array) -> Array:
    return np.cross(points[:, 1] - points[:, 0], points[:, 2] - points[:, 0])


def join(shapes: Iterable[Shape]) -> Shape:
    columns = zip(*((shape.points, shape.colors, shape.glows) for shape in shapes), strict=True)
    return Shape(*map(np.concatenate, columns))


def faces(triangles: ArrayLike, color: ArrayLike) -> Shape:
    """Leaves out those with no area, such as meet at a cone's tip."""
    points = np.asarray(triangles, float).reshape(-1, 3, 3)
    points = points[np.linalg.norm(_areas(points), axis=1) > 1e-7]
    return Shape(points, np.broadcast_to(color, points.shape), np.full(len(points), Glow.MATTE.name))


def fan(outline: Array, color: ArrayLike) -> Shape:
    return faces([outline[[0, index, index + 1]] for index in range(1, len(outline) - 1)], color)


def loft(rings: ArrayLike, colors: ArrayLike, *, base: bool = True, top: bool = True) -> Shape:
    """A skin over rising rings, each anticlockwise from above, in one colour or one for each band between them."""
    here = np.asarray(rings, float)
    beside, paints = np.roll(here, -1, axis=1), np.broadcast_to(colors, (len(here) - 1, 3))
    quads = np.stack([here[:-1], beside[:-1], beside[1:], here[:-1], beside[1:], here[1:]], axis=2)
    parts = [faces(band, paint) for band, paint in zip(quads, paints, strict=True)]
    return join(parts + [fan(here[0, ::-1], paints[0])] * base + [fan(here[-1], paints[-1])] * top)


def circle(radius: ArrayLike, y: float, sides: int) -> Array:
    """With a flat side towards +X, if the radius is one number. It may be one for each corner."""
    angles = (np.arange(sides) + 0.5) * 2 * np.pi / sides
    return np.stack([np.cos(angles) * radius, np.full(sides, y), -np.sin(angles) * radius], axis=1)


def rectangle(width: float, y: float, depth: float) -> Array:
    return np.array([(x * width / 2, y, z * depth / 2) for x, z in [(1, -1), (-1, -1), (-1, 1), (1, 1)]])


def lathe(profile: Sequence[tuple[float, float]], sides: int, colors: ArrayLike) -> Shape:
    """Turns (radius, height) pairs about Y."""
    return loft([circle(radius, y, sides) for radius, y in profile], colors)


def box(width: float, height: float, depth: float, color: Array) -> Shape:
    """About its centre."""
    return loft([rectangle(width, y, depth) for y in (-height / 2, height / 2)], color)


def slab(random: Random, width: float, height: float, depth: float, color: Array, bevel: float = 0.05) -> Shape:
    """A hand-cut stone about its centre, with chamfers round its top and bottom that wear has made paler."""
    levels = [(2 * bevel, -height / 2), (0, bevel - height / 2), (0, height / 2 - bevel), (2 * bevel, height / 2)]
    rings = np.array([rectangle(width - inset, y, depth - inset) for inset, y in levels])
    rings[[0, 3]] += random.uniform(-0.6, 0.6, (2, 4, 3)) * (bevel, bevel / 4, bevel)
    color = color * random.uniform(0.82, 1.1)
    edges = loft(rings, [color * 1.12, color * 0.9, color * 1.12], base=False, top=False)
    return edges + fan(rings[0, ::-1], color) + fan(rings[3], color)


def lump(random: Random, radius: float, color: Array, sides: int = 6) -> Shape:
    """A rough ball about its centre: a boulder, a coal or a bough's leaves."""
    levels = [(0.5, -0.75), (0.98, -0.25), (0.9, 0.35), (0.42, 0.8)]
    rings = np.array([circle(width, y, sides) for width, y in levels])
    rings[1::2] = (rings[1::2] + np.roll(rings[1::2], 1, axis=1)) * (0.56, 0.5, 0.56)
    rings += random.uniform(-0.13, 0.13, rings.shape)
    return loft(rings * radius, color).turned(y=random.uniform(0, 360)).speckled(random, 0.08)


def tube(path: Sequence[tuple[float, float, float, float]], sides: int, colors: ArrayLike) -> Shape:
    """Through points given as (x, y, z, radius)."""
    centres, radii = np.array(path, float)[:, :3], np.array(path)[:, 3]
    rings, across = [], np.array([1.0, 0.002, 0.001])
    for centre, radius, along in zip(centres, radii, np.gradient(centres, axis=0), strict=True):
        along = along / np.linalg.norm(along)
        across = across - along * (across @ along)
        across /= np.linalg.norm(across)
        rings.append(centre + circle(radius, 0, sides) @ np.array([across, along, np.cross(across, along)]))
    return loft(rings, colors)


def gem(radius: float, height: float, color: Array, sides: int = 4) -> Shape:
    """Two pyramids, base to base, with their corners on the axes."""
    return lathe([(0, -height / 2), (radius, 0), (0, height / 2)], sides, color).turned(y=180 / sides)
