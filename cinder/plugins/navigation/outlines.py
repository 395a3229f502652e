"""Draws the mesh, its links and the agents' paths."""

from functools import lru_cache

import numpy as np

from cinder import Transform, World
from cinder.extend import INDEX, Array, DebugDraw
from cinder.plugins.navigation import mesh as layout, portals
from cinder.plugins.navigation.components import CORNERS, NavAgent
from cinder.plugins.navigation.mesh import Mesh

_LIFT = (0, 0.05, 0)
_PIECE = 8  # cells in a line, so that it follows a hill
_MOST_RECTANGLES = 100_000


def draw_navigation(world: World, mesh: Mesh, draw: DebugDraw) -> None:
    for (starts, ends), color in zip(_lines(mesh), ("#20c0ff", "#ff60ff"), strict=True):
        if len(starts):
            draw.line(starts, ends, color)
    ids = world.ids_with((NavAgent, Transform))
    values = world.read_columns(NavAgent, ids, ["corners", "corner_count"])
    points = np.concatenate(
        [world.transforms.shown.values[ids & INDEX, None, :, 3], values["corners"][..., :3]], axis=1
    )
    if (is_used := np.arange(CORNERS) < values["corner_count"][:, None]).any():
        draw.line(np.add(points[:, :-1][is_used], _LIFT), np.add(points[:, 1:][is_used], _LIFT), "#ffd020")


@lru_cache(1)
def _lines(mesh: Mesh) -> list[tuple[Array, Array]]:
    """Those of the rectangles' edges, and of the links."""
    bounds = mesh.ground[0][:_MOST_RECTANGLES, :4].astype(np.float64)
    corners = bounds[:, [[0, 0, 1], [2, 0, 1], [2, 0, 3], [0, 0, 3]]]
    starts, runs = corners.reshape(-1, 3), (np.roll(corners, -1, axis=1) - corners).reshape(-1, 3) * (1, 0, 1)
    counts = np.ceil(np.abs(runs).max(axis=1, initial=0) / _PIECE).astype(np.int64)
    edges = np.arange(len(counts)).repeat(counts)
    pieces = np.arange(len(edges)) - (counts.cumsum() - counts)[edges]
    sides = [starts[edges] + runs[edges] * ((pieces + end) / counts[edges])[:, None] for end in (0, 1)]
    for points in sides:
        portals.set_heights(mesh.ground, edges // 4, points)
    places, sources = mesh.graph[0], mesh.graph[1][:, layout.JUMPED_FROM]
    links = [places[sources[sources >= 0]], places[sources >= 0]]
    return [
        (np.add(mesh.walker.to_metres(a), _LIFT), np.add(mesh.walker.to_metres(b), _LIFT)) for a, b in (sides, links)
    ]
