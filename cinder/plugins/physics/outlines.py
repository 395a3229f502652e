"""Draws colliders, joints, wheels and contacts as lines."""

import math
from functools import lru_cache

import numpy as np

from cinder.extend import INDEX, Array, DebugDraw, groups, math3d
from cinder.plugins.physics.geometry import Part, Shape, hull_points, spread_directions
from cinder.plugins.physics.record import DYNAMIC
from cinder.plugins.physics.stepper import Stepper
from cinder.plugins.physics.table import Table
from cinder.plugins.physics.vectors import UPRIGHT, product, rotated
from cinder.plugins.physics.vehicle_components import Wheel

_MOST_LINES = 20_000  # for one shape
_ASLEEP, _TRIGGER = 0, 5
_COLORS = np.array(
    [math3d.color_from_text(text) for text in ("#808080", "#40d040", "#4090ff", "#ff9020", "#ff40ff", "#ffff30")]
)
"""By role, between those two."""
_JOINT, _WHEEL, _CONTACT = (np.array([math3d.color_from_text(text)]) for text in ("#30ffff", "#ffffff", "#ff3030"))
_MARK = np.array([[(-0.25, 0, 0), (0.25, 0, 0)], [(0, -0.05, 0), (0, 0.05, 0)], [(0, 0, -0.05), (0, 0, 0.05)]])
_NORMAL = 0.2  # metres


def draw_physics(stepper: Stepper, draw: DebugDraw) -> None:
    _draw_colliders(stepper.table, draw)
    _draw_joints(stepper.table, stepper.joints.made, draw)
    _draw_wheels(stepper.table, draw)
    points, normals = stepper.solver.contact_points()
    _draw_lines(draw, points, points + _NORMAL * normals, _CONTACT)


def _draw_lines(draw: DebugDraw, starts: Array, ends: Array, color: Array) -> None:
    if len(starts):
        draw.segments(np.stack([starts, ends], axis=1), np.zeros((1, 3)), np.array([UPRIGHT]), np.ones((1, 3)), color)


def _draw_joints(table: Table, made: Array, draw: DebugDraw) -> None:
    """A cross whose long line is the axis, and lines from each body's centre to its end, and between the ends."""
    if not len(made):
        return
    indices, frames = made["ends"].ravel(), made["frames"].reshape(-1, 7)
    centers, turns = table.centers(indices), np.where(indices[:, None], table.rows["rotation"][indices], UPRIGHT)
    ends, count = centers + rotated(turns, frames[:, :3]), len(made)
    draw.segments(_MARK, ends[1::2], product(turns, frames[:, 3:])[1::2], np.ones((count, 3)), _JOINT.repeat(count, 0))
    held = indices != 0
    _draw_lines(draw, np.concatenate([centers[held], ends[::2]]), np.concatenate([ends[held], ends[1::2]]), _JOINT)


def _draw_wheels(table: Table, draw: DebugDraw) -> None:
    """A rim with one spoke. A wheel in the air is grey."""
    world = table.world
    if not len(ids := world.ids_with((Wheel,))):
        return
    wheels, cars = world.read_columns(Wheel, ids), world.hierarchy.parents[ids & INDEX]
    while (further := (cars != 0) & (table.rows["role"][cars] != DYNAMIC)).any():
        cars[further] = world.hierarchy.parents[cars[further]]
    turns = math3d.quat_from_euler(np.column_stack([-wheels["roll"], -wheels["steering"], np.zeros(len(ids))]))
    turns = product(np.where(cars[:, None], table.rows["rotation"][cars], UPRIGHT), turns)
    angles = np.linspace(0, math.tau, 25)
    rim = np.concatenate([np.zeros((1, 3)), np.column_stack([0 * angles, np.cos(angles), np.sin(angles)])])
    colors = np.where(wheels["grounded"][:, None], _WHEEL, _COLORS[_ASLEEP])
    centers = world.transforms.simulated.values[ids & INDEX, :, 3]
    draw.segments(_joined(rim[None]), centers, turns, wheels["radius"][:, None].repeat(3, 1), colors)


def _draw_colliders(table: Table, draw: DebugDraw) -> None:
    rows = table.rows
    solid, sensing = table.members[rows["solid"][table.members]], table.members[rows["sensor"][table.members] >= 0]
    indices = np.concatenate([solid, sensing])
    numbers = np.concatenate([rows["form"][solid], rows["sensor_form"][sensing]])
    bodies = np.concatenate([rows["body"][solid], rows["sensor"][sensing]])
    positions = np.concatenate([table.centers(solid), rows["position"][sensing]])
    colors = np.append(np.where(rows["asleep"][solid], _ASLEEP, rows["role"][solid]), np.full(len(sensing), _TRIGGER))
    for picked in groups(np.unique(numbers, return_inverse=True)[1]):
        lines, rotations = _lines(table.specs[bodies[picked[0]]].parts), rows["rotation"][indices[picked]]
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
