"""Draws the colliders as lines."""

import math
from functools import lru_cache

import numpy as np

from cinder.extend import Array, DebugDraw, groups, math3d
from cinder.plugins.physics.geometry import Part, Shape, hull_points, spread_directions
from cinder.plugins.physics.table import Table
from cinder.plugins.physics.vectors import rotated

_MOST_LINES = 20_000  # for one shape
_ASLEEP, _TRIGGER = 0, 5
_COLORS = np.array(
    [math3d.color_from_hex(text) for text in ("#808080", "#40d040", "#4090ff", "#ff9020", "#ff40ff", "#ffff30")]
)
"""By role, between those two."""


def draw_colliders(table: Table, draw: DebugDraw) -> None:
    rows, specs = table.rows, list(table.specs)
    solid, sensing = table.members[rows["solid"][table.members]], table.members[rows["sensor"][table.members] >= 0]
    indices = np.concatenate([solid, sensing])
    numbers = np.concatenate([rows["spec"][solid], rows["sensor_spec"][sensing]])
    positions = np.concatenate([table.centers(solid), rows["position"][sensing]])
    colors = np.append(np.where(rows["asleep"][solid], _ASLEEP, rows["role"][solid]), np.full(len(sensing), _TRIGGER))
    for picked in groups(numbers):
        lines, rotations = _lines(specs[numbers[picked[0]]].parts), rows["rotation"][indices[picked]]
        draw.segments(lines, positions[picked], rotations, np.ones((len(picked), 3)), _COLORS[colors[picked]])


@lru_cache(1024)
def _lines(parts: tuple[Part, ...]) -> Array:
    """(n, 2, 3)."""
    ends = [rotated(np.array([turn]), _outline(shape).reshape(-1, 3)) + position for shape, position, turn in parts]
    return np.concatenate(ends).reshape(-1, 2, 3)


def _outline(shape: Shape) -> Array:
    if shape.surface is None and shape.kind != "box":
        return _round(shape)
    if shape.surface is None or shape.kind == "hull":
        return _hull(hull_points(shape), shape.kind == "box")
    values = shape.surface.values
    if shape.kind == "mesh":
        triangles = values[:: math.ceil(3 * len(values) / _MOST_LINES)] * shape.size
        return np.asarray(triangles[:, [[0, 1], [1, 2], [2, 0]]])
    rows, columns = (np.unique(np.linspace(0, side - 1, 65).round().astype(int)) for side in values.shape)
    x, z = np.meshgrid(columns / columns[-1] - 0.5, rows / rows[-1] - 0.5)
    grid = np.stack([x, values[np.ix_(rows, columns)], z], axis=-1) * shape.size
    return np.concatenate([_joined(grid), _joined(grid.swapaxes(0, 1))])


def _joined(paths: Array) -> Array:
    return np.stack([paths[:, :-1], paths[:, 1:]], axis=2).reshape(-1, 2, 3)


def _round(shape: Shape) -> Array:
    """A ring at each end of the straight part, and the profile from two sides."""
    radius, half = shape.size[0] / 2, shape.size[1] / 2
    straight = half if shape.kind == "cylinder" else half - radius
    turns = np.linspace(0, math.tau, 33)
    rings = [
        np.stack([radius * np.cos(turns), y + 0 * turns, radius * np.sin(turns)], 1) for y in (-straight, straight)
    ]
    cap = np.stack([radius * np.cos(turns[:17]), straight + (half - straight) * np.sin(turns[:17]), np.zeros(17)], 1)
    profile = np.concatenate([cap, -cap, cap[:1]])
    return np.concatenate([_joined(np.array(rings)), _joined(np.array([profile, profile[:, ::-1]]))])


def _hull(points: Array, box: bool) -> Array:
    """Joins the points that are furthest in neighbouring directions, which are the ends of the hull's edges."""
    if box:
        return np.asarray(points[np.argwhere(np.triu((points[:, None] != points).sum(axis=2) == 1))])
    directions = spread_directions(600)
    furthest = (directions @ (points / np.maximum(np.ptp(points, axis=0), 1e-6)).T).argmax(axis=1)
    edges = np.unique(np.sort(furthest[np.argwhere(np.triu(directions @ directions.T > 0.985))]), axis=0)
    return np.asarray(points[edges[edges[:, 0] != edges[:, 1]]])
