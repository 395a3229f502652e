"""The built-in shapes: one metre across, centred, with uv (0, 0) at the top left of each face."""

import math
from collections.abc import Callable
from functools import cache

import numpy as np

from cinder.assets.mesh import NORMAL, UV0, UV1, Lod, MeshData, blank_vertices, with_tangents
from cinder.core.arrays import Array

SHAPES = ("cube", "sphere", "cylinder", "capsule", "plane")
_SEGMENTS = (64, 32, 16, 8)  # round a curved shape, for each level of detail

Patch = tuple[Array, Array, Array]
"""Positions, normals and uvs on a grid of rows (downwards) and columns (rightwards), as seen from outside."""


@cache
def shape_mesh(name: str) -> MeshData:
    if name == "plane":
        return _assembled([([_square((0, 1, 0), 0)], 0.0)])
    if name == "cube":
        return _assembled([([_square(normal, 0.5) for normal in np.concatenate([np.eye(3), -np.eye(3)])], 0.0)])
    patches: Callable[[int], list[Patch]] = {"sphere": _sphere, "cylinder": _cylinder, "capsule": _capsule}[name]
    return _assembled([(patches(n), 0.0 if n == _SEGMENTS[0] else 1 - math.cos(math.pi / n)) for n in _SEGMENTS])


def _square(facing: Array | tuple[int, int, int], distance: float) -> Patch:
    normal = np.array(facing, float)
    up = np.array([0, 0, -normal[1]]) if normal[1] else np.array([0, 1.0, 0])
    uv = np.stack(np.meshgrid([0.0, 1.0], [0.0, 1.0]), axis=-1)
    positions = normal * distance + np.cross(up, normal) * (uv[..., :1] - 0.5) - up * (uv[..., 1:] - 0.5)
    return positions, np.broadcast_to(normal, positions.shape), uv


def _lathed(segments: int, radii: Array, heights: Array, slopes: Array, v: Array) -> Patch:
    """Turns a profile about Y. `slopes` are the normals' angles from +Y. The seam is at the back."""
    u = np.linspace(0, 1, segments + 1)
    around = np.stack([-np.sin(u * math.tau), 0 * u, -np.cos(u * math.tau)], axis=-1)
    positions = radii[:, None, None] * around + heights[:, None, None] * (0, 1, 0)
    normals = np.sin(slopes)[:, None, None] * around + np.cos(slopes)[:, None, None] * (0, 1, 0)
    return positions, normals, np.stack(np.meshgrid(u, v), axis=-1)


def _sphere(segments: int) -> list[Patch]:
    slopes = np.linspace(0, math.pi, segments // 2 + 1)
    return [_lathed(segments, np.sin(slopes) / 2, np.cos(slopes) / 2, slopes, slopes / math.pi)]


def _capsule(segments: int) -> list[Patch]:
    quarter = np.linspace(0, math.pi / 2, segments // 4 + 1)
    slopes = np.concatenate([quarter, quarter + math.pi / 2])
    heights = np.cos(slopes) / 2 + np.repeat([0.5, -0.5], len(quarter))
    return [_lathed(segments, np.sin(slopes) / 2, heights, slopes, (1 - heights) / 2)]


def _cylinder(segments: int) -> list[Patch]:
    patches = [_lathed(segments, np.full(2, 0.5), np.array([0.5, -0.5]), np.full(2, math.pi / 2), np.arange(2.0))]
    for side, radii in ((1, [0, 0.5]), (-1, [0.5, 0])):
        slopes = np.full(2, math.acos(side))
        positions, normals, _ = _lathed(segments, np.array(radii), np.full(2, side / 2), slopes, np.zeros(2))
        patches.append((positions, normals, positions[..., ::2] * (1, side) + 0.5))
    return patches


def _assembled(levels: list[tuple[list[Patch], float]]) -> MeshData:
    blocks: list[Array] = []
    lods = []
    for patches, error in levels:
        triangles = []
        for positions, normals, uv in patches:
            block = blank_vertices(positions.reshape(-1, 3).round(12))
            block[:, NORMAL] = normals.reshape(-1, 3).round(12)
            block[:, UV0] = block[:, UV1] = uv.reshape(-1, 2)
            grid = np.arange(len(block)).reshape(positions.shape[:2])
            a, b, c, d = grid[:-1, :-1], grid[:-1, 1:], grid[1:, :-1], grid[1:, 1:]
            found = np.stack([a, c, b, b, c, d], axis=-1).reshape(-1, 3)
            corners = block[found, :3]
            has_area = (corners != np.roll(corners, 1, axis=1)).any(axis=2).all(axis=1)  # none do at a pole
            triangles.append(found[has_area].ravel() + sum(map(len, blocks)))
            blocks.append(block)
        lods.append(Lod(np.concatenate(triangles).astype(np.uint32), error))
    return with_tangents(MeshData(np.concatenate(blocks), tuple(lods)))
