"""Shares the tiles of a shadow atlas among spot and point lights, and tracks which need drawing again."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from cinder.core.arrays import Array
from cinder.render.execute.inputs import Lighting
from cinder.render.execute.uniforms import TILE
from cinder.render.execute.views import CameraView, View, light_view
from cinder.render.light_limits import CUBE_FACES, MAX_TILES

Place = tuple[float, float, float]
"""A tile's left, top and side, as shares of the atlas."""

_LAYOUTS = ({4: 8, 8: 16, 16: 64}, {8: 16, 16: 128, 32: 256}, {16: 64, 32: 512, 64: 1024})
"""Ways to fill the atlas, with ever more and smaller tiles: by how many would fit across it, how many there are."""
_CAPACITIES = [sum(layout.values()) for layout in _LAYOUTS]
assert _CAPACITIES[-1] == MAX_TILES
PLACE_COUNT = sum(_CAPACITIES)

_FACES = np.array([[1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0], [0, 0, 1], [0, 0, -1]], float)
_MARGIN = 1.04  # each view is this much wider than it need be, so that filtering stays inside its tile
_LOYALTY = 1.5  # how much more important a light must be to take the tiles of another
_ROOM_TO_RETURN = 0.8  # how full a layout of larger tiles may be for the lights to go back to it
_POSE = ("position", "range", "direction", "cone_scale", "cone_offset")


@cache
def _places(layout: int) -> Array:
    """(tiles, 3), largest first. Along a Z-order curve, each square starts where the one before it ends."""
    sides = 1 / np.repeat([*_LAYOUTS[layout]], [*_LAYOUTS[layout].values()])
    starts, bits = np.rint((np.cumsum(sides**2) - sides**2) * 4**6).astype(np.int64), np.arange(6)
    left, top = (((starts[:, None] >> 2 * bits + axis) & 1) @ 2**bits / 2**6 for axis in range(2))
    return np.column_stack([left, top, sides])


class ShadowAtlas:
    """Its tenants are the lights that have tiles, most important first. A tile is known by its row in the layout."""

    def __init__(self) -> None:
        self._layout = self._clock = 0
        self._ids = np.zeros(0, np.int64)
        self._poses = np.zeros((0, 9), np.float32)
        self._held = np.zeros((0, CUBE_FACES), np.int64)  # each tenant's tiles, and then -1
        self._owners = np.zeros(0, np.int64)  # of `tiles`
        self._views: dict[int, View] = {}
        self._described = np.zeros(MAX_TILES, TILE.dtype)
        self.tiles = np.zeros(0, np.int64)
        """Those in use, in the order that shaders have them."""
        self.revisions = np.zeros(MAX_TILES, np.int64)
        """A tile's changes whenever its picture would."""
        self.unserved = 0
        """Lights that want shadows, where the pipeline draws none."""
        self.spheres = np.zeros((0, 4), np.float32)
        """Of the tenants."""

    @property
    def records(self) -> Array:
        return np.asarray(self._described[self.tiles])

    def views_of(self, tiles: Array) -> dict[Place, View]:
        places = map(tuple, _places(self._layout)[tiles].tolist())
        return dict(zip(places, map(self._views.__getitem__, tiles.tolist()), strict=True))

    def disturb(self, disturbed: Array) -> None:
        """Takes, for each of `spheres`, whether anything in it moved."""
        self._clock += 1
        self.revisions[self.tiles[disturbed[self._owners]]] = self._clock

    def allot(self, lighting: Lighting, cameras: Sequence[CameraView], side: int) -> Array:
        """Gives the largest tiles to the lights that matter most. Returns each light's first tile, or -1."""
        rows = self._ranked(lighting, cameras) if side and len(lighting.shadowed) else np.zeros(0, np.int64)
        lights, ids = lighting.lights[rows], lighting.light_ids[rows]
        counts, poses = lights["tile_count"].astype(np.int64), np.column_stack([lights[name] for name in _POSE])
        firsts, owners = counts.cumsum() - counts, np.arange(len(rows)).repeat(counts)
        faces = np.arange(len(owners)) - firsts[owners]
        self._choose_layout(len(owners))
        is_unmoved = np.zeros(len(rows), bool)
        new, old = self._tenancies(ids)
        is_unmoved[new] = (poses[new] == self._poses[old]).all(axis=1)
        held = np.full((len(rows), CUBE_FACES), -1)
        held[new] = self._held[old]
        tiles = self._placed(held[owners, faces])
        changed = np.flatnonzero((tiles != held[owners, faces]) | ~is_unmoved[owners])
        self._clock += 1
        self.revisions[tiles[changed]] = self._clock
        for number in changed.tolist():  # each of these is about to be drawn
            self._aim(int(tiles[number]), lights[owners[number]], int(faces[number]), side)
        held[:], held[owners, faces] = -1, tiles
        self._ids, self._poses, self._held, self._owners, self.tiles = ids, poses, held, owners, tiles
        self.spheres, self.unserved = np.ascontiguousarray(poses[:, :4]), 0 if side else len(lighting.shadowed)
        first_tiles = np.full(len(lighting.lights), -1, np.int32)
        first_tiles[rows] = firsts
        return first_tiles

    def _tenancies(self, ids: Array) -> tuple[Array, Array]:
        """The rows of the lights that are tenants already, and their rows among those."""
        _, new, old = np.intersect1d(ids, self._ids, assume_unique=True, return_indices=True)
        return new, old

    def _choose_layout(self, count: int) -> None:
        room = [each * (_ROOM_TO_RETURN if number < self._layout else 1) for number, each in enumerate(_CAPACITIES)]
        if (layout := next(number for number, each in enumerate(room) if count <= each)) != self._layout:
            self._layout, self._held = layout, np.full_like(self._held, -1)

    def _placed(self, held: Array) -> Array:
        """A tile for each face, in order of importance. It keeps the one that it `held` if that is the right size."""
        sides = _places(self._layout)[:, 2]
        wanted, is_free = sides[: len(held)], np.ones(len(sides), bool)
        tiles = np.where((held >= 0) & (sides[held] == wanted), held, -1)
        is_free[tiles[tiles >= 0]] = False
        for side in np.unique(wanted[tiles < 0]):
            lacking = np.flatnonzero((tiles < 0) & (wanted == side))
            tiles[lacking] = np.flatnonzero(is_free & (sides == side))[: len(lacking)]
        return tiles

    def _ranked(self, lighting: Lighting, cameras: Sequence[CameraView]) -> Array:
        """The lights that any camera can see the effect of, by how bright they are where the nearest one stands."""
        lights = lighting.lights[lighting.shadowed]
        importance = np.zeros(len(lights))
        for camera in cameras:
            offsets = (lights["position"] - camera.position) @ camera.rotation[:, : 2 if camera.orthographic else 3]
            seen = camera.view.sees(lights["position"], lights["range"])
            importance = np.maximum(importance, seen * lights["color"].max(axis=1) / (1 + (offsets**2).sum(axis=1)))
        new, old = self._tenancies(lighting.light_ids[lighting.shadowed])
        sides = _places(self._layout)[:, 2]
        held = self._held[old]
        mean_sides = (sides[held] * (held >= 0)).sum(axis=1) / (held >= 0).sum(axis=1)
        importance[new] *= _LOYALTY ** np.log2(2 * mean_sides / sides[-1])  # so that near equals do not swap to and fro
        order = np.argsort(-importance, kind="stable")
        ranked: Array = lighting.shadowed[order[importance[order] > 0]]
        return ranked

    def _aim(self, tile: int, light: Array, face: int, side: int) -> None:
        direction, spread, place = _FACES[face], _MARGIN, _places(self._layout)[tile]
        if light["tile_count"] == 1:
            outer = math.acos(min(-light["cone_offset"] / light["cone_scale"], 1))
            direction, spread = light["direction"], math.tan(max(outer, 1e-3)) * _MARGIN
        view = light_view(light["position"].astype(float), direction, spread, float(light["range"]), place[2] * side)
        self._views[tile] = view
        self._described[tile] = (view.matrix[0, :3] * spread, spread, place[:2], place[2])
