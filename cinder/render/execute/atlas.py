"""Shares the tiles of a shadow atlas among spot and point lights, and tracks which need drawing again."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count, product

import numpy as np

from cinder.core.arrays import Array
from cinder.render.execute.inputs import Lighting
from cinder.render.execute.uniforms import MAX_TILES, TILE
from cinder.render.execute.views import CameraView, View, light_view

Place = tuple[float, float, float]
"""A tile's left, top and side, as shares of the atlas."""


def _grid(left: float, top: float, columns: int, rows: int, side: float) -> list[Place]:
    return [(left + column * side, top + row * side, side) for row, column in product(range(rows), range(columns))]


PLACES = [*_grid(0, 0, 4, 2, 1 / 4), *_grid(0, 0.5, 4, 4, 1 / 8), *_grid(0.5, 0.5, 8, 8, 1 / 16)]
assert len(PLACES) == MAX_TILES

_FACES = np.array([[1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0], [0, 0, 1], [0, 0, -1]], float)
_MARGIN = 1.04  # each view is this much wider than it need be, so that filtering stays inside its tile
_WIDEST = math.radians(80)
_LOYALTY = 1.5  # how much more important a light must be to take the tiles of another


@dataclass
class Tile:
    place: Place
    view: View
    spread: float
    revision: int
    """Changes whenever its picture would."""


@dataclass
class _Tenant:
    pose: bytes
    sphere: Array
    tiles: list[Tile]


class ShadowAtlas:
    def __init__(self) -> None:
        self._tenants: dict[int, _Tenant] = {}  # by the light's id, most important first
        self._revisions = count(1)
        self.records = np.zeros(MAX_TILES, TILE.dtype)
        self.unserved = 0
        """Lights in view that wanted shadows and got no tiles."""
        self.tiles: list[Tile] = []
        self.spheres = np.zeros((0, 4), np.float32)
        """Of the lights that have tiles."""

    def disturb(self, disturbed: Array) -> None:
        """Takes, for each of `spheres`, whether anything in it moved."""
        for tenant, moved in zip(self._tenants.values(), disturbed, strict=True):
            for tile in tenant.tiles if moved else ():
                tile.revision = next(self._revisions)

    def allot(self, lighting: Lighting, cameras: Sequence[CameraView], side: int) -> Array:
        """Gives the largest tiles to the lights that matter most. Returns each light's first tile, or -1."""
        lights, first_tiles = lighting.lights, np.full(len(lighting.lights), -1, np.int32)
        ranked = self._ranked(lighting, cameras) if side and len(lighting.shadowed) else np.zeros(0, np.int64)
        sides: dict[int, list[float]] = {}  # by row
        used = 0
        for row in ranked[:MAX_TILES].tolist():
            faces = 1 if lights["cone_scale"][row] else 6
            if used + faces <= MAX_TILES:
                sides[row], first_tiles[row] = [place[2] for place in PLACES[used : used + faces]], used
                used += faces
        self.unserved = len(ranked) - len(sides)
        held = {row: self._tenants.get(int(lighting.light_ids[row])) for row in sides}
        staying = {row: old for row, old in held.items() if old and [t.place[2] for t in old.tiles] == sides[row]}
        taken = {tile.place for tenant in staying.values() for tile in tenant.tiles}
        free = [place for place in PLACES if place not in taken]
        self._tenants = {}
        for row in sides:
            light, old = lights[row], staying.get(row)
            pose = b"".join(
                light[name].tobytes() for name in ("position", "range", "direction", "cone_scale", "cone_offset")
            )
            if old is None or old.pose != pose:
                places = [t.place for t in old.tiles] if old else [_take(free, wanted) for wanted in sides[row]]
                old = _Tenant(pose, np.append(light["position"], light["range"]), self._tiles(light, places, side))
            self._tenants[int(lighting.light_ids[row])] = old
        self.tiles = [tile for tenant in self._tenants.values() for tile in tenant.tiles]
        self.spheres = np.array([tenant.sphere for tenant in self._tenants.values()], np.float32).reshape(-1, 4)
        for number, tile in enumerate(self.tiles):
            self.records[number] = (tile.view.matrix.T, tile.place[:2], tile.place[2], tile.spread)
        return first_tiles

    def _ranked(self, lighting: Lighting, cameras: Sequence[CameraView]) -> Array:
        """The lights that any camera can see the effect of, by how bright they are where the nearest one stands."""
        lights = lighting.lights[lighting.shadowed]
        importance = np.zeros(len(lights))
        for camera in cameras:
            squared = ((lights["position"] - camera.position) ** 2).sum(axis=1)
            seen = camera.view.sees(lights["position"], lights["range"])
            importance = np.maximum(importance, seen * lights["color"].max(axis=1) / (1 + squared))
        ids = lighting.light_ids[lighting.shadowed]
        for id, tenant in self._tenants.items():  # more for a larger tile, so that near equals do not swap to and fro
            importance[ids == id] *= _LOYALTY ** math.log2(32 * np.mean([tile.place[2] for tile in tenant.tiles]))
        order = np.argsort(-importance, kind="stable")
        ranked: Array = lighting.shadowed[order[importance[order] > 0]]
        return ranked

    def _tiles(self, light: Array, places: list[Place], side: int) -> list[Tile]:
        directions, spread = _FACES, _MARGIN
        if light["cone_scale"]:
            outer = math.acos(min(-light["cone_offset"] / light["cone_scale"], 1))
            directions, spread = light["direction"][None], math.tan(min(max(outer, 1e-3), _WIDEST)) * _MARGIN
        position, reach = light["position"].astype(float), float(light["range"])
        return [
            Tile(place, light_view(position, direction, spread, reach, place[2] * side), spread, next(self._revisions))
            for place, direction in zip(places, directions, strict=True)
        ]


def _take(free: list[Place], side: float) -> Place:
    return free.pop(next(index for index, place in enumerate(free) if place[2] == side))
