"""Collision shapes as plain data, what they weigh, and how they are made from models and images."""

import io
import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cinder import AssetError
from cinder.extend import POSITION, TRIANGLES, Array, AssetServer, display_path, math3d, read_bytes

PRIMITIVES = ("box", "sphere", "capsule", "cylinder")
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp")
MAX_HEIGHTFIELD_SIDE = 1025
_MOST_HULL_POINTS = 256
_SMALLEST = 1e-4


@dataclass(frozen=True, eq=False)
class Surface:
    """A model's triangles, (n, 3, 3), or a heightfield's samples, (rows along Z, columns along X) from 0 to 1."""

    values: Array

    @cached_property
    def hull(self) -> Array:
        """Points to wrap. Of a detailed model, only the furthest in each of many directions."""
        points = np.unique(self.values.reshape(-1, 3), axis=0)
        if len(points) <= _MOST_HULL_POINTS:
            return points
        rounded = points / np.maximum(np.ptp(points, axis=0), _SMALLEST)
        directions = np.concatenate([np.eye(3), -np.eye(3), spread_directions(_MOST_HULL_POINTS - 6)])
        return np.asarray(points[np.unique([(rounded @ direction).argmax() for direction in directions])])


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


def shape_of(kind: str, scale: Sequence[float], surface: Surface | None = None) -> Shape:
    """The shape that is one metre across, like `Mesh`, at this scale."""
    x, y, z = (max(abs(length), _SMALLEST) for length in scale)
    if surface is not None:
        return Shape(kind, tuple(map(math.copysign, (x, y, z), scale)), surface)
    wide = max(x, z)
    sizes = {"sphere": (max(wide, y),) * 3, "capsule": (wide, max(2 * y, wide), wide), "cylinder": (wide, y, wide)}
    return Shape(kind, sizes[kind]) if kind in sizes else Shape("box", (x, y, z))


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
    """For an even density, by the parallel axis theorem. A hull weighs like its bounding box."""
    volumes, centers, inertias, halves = [], [], [], []
    for shape, position, rotation in parts or [Part(shape_of("sphere", (1, 1, 1)))]:
        turn, size, middle = math3d.quat_to_matrix(np.array(rotation)), np.array(shape.size), np.zeros(3)
        if shape.surface is not None:
            points = hull_points(shape)
            size, middle = np.maximum(np.ptp(points, axis=0), _SMALLEST), (points.min(axis=0) + points.max(axis=0)) / 2
        volume, inertia = _solid(shape.kind, *size.tolist())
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


def read_surface(assets: AssetServer, path: Path) -> Surface:
    """An image's heights, or a model's triangles at rest."""
    if path.suffix.lower() in IMAGE_SUFFIXES:
        return assets.load("heights", path, _heights)
    return assets.load("triangles", path, lambda path: _triangles(assets, path))


def _triangles(assets: AssetServer, path: Path) -> Surface:
    model, found = assets.model(path), [np.zeros((0, 3, 3))]
    for node, matrix in zip(model.nodes, model.rest_matrices(), strict=True):
        for mesh in (primitive.mesh for primitive in node.primitives if primitive.mesh.topology == TRIANGLES):
            points = mesh.vertices[:, POSITION]
            if node.skin is None:  # glTF ignores the transform of a skinned node
                points = points @ matrix[:3, :3].T + matrix[:3, 3]
            found.append(points[mesh.lods[0].indices.reshape(-1, 3)])
    triangles = np.concatenate(found)
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    triangles = triangles[normals.any(axis=1) & np.isfinite(normals).all(axis=1)]
    if not len(triangles):
        raise AssetError(f"{display_path(path)} has no triangles to collide with")
    return Surface(triangles)


def _heights(path: Path) -> Surface:
    import PIL.Image  # slow to import

    name = display_path(path)
    try:
        with warnings.catch_warnings(action="ignore", category=PIL.Image.DecompressionBombWarning):
            picture = PIL.Image.open(io.BytesIO(read_bytes(path)), formats=["PNG", "JPEG", "WEBP"])
        if not 2 <= min(picture.size) <= max(picture.size) <= MAX_HEIGHTFIELD_SIDE:
            size = f"{picture.width} by {picture.height} pixels"
            raise AssetError(f"{name} is {size}; a heightfield has 2 to {MAX_HEIGHTFIELD_SIDE:,} a side")
        return Surface(
            np.asarray(picture) / 65535 if picture.mode == "I;16" else np.asarray(picture.convert("L")) / 255
        )
    except PIL.UnidentifiedImageError as error:
        raise AssetError(f"{name} is not a PNG, JPEG or WebP image") from error
    except (OSError, SyntaxError, ValueError, PIL.Image.DecompressionBombError) as error:
        raise AssetError(f"{name} cannot be decoded: {error}") from error
