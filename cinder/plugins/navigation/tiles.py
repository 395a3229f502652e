"""Builds the tiles that solids touch, and keeps them."""

import io
import math
import zlib
from collections.abc import Iterable, Sequence
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cinder import CinderError
from cinder.extend import Array, AssetServer, grown
from cinder.plugins.navigation import mesh, voxels
from cinder.plugins.navigation.mesh import SHIFT, TILE, Walker
from cinder.plugins.navigation.solids import Solid

MOST_TILES = 2**20
_COLUMNS = (TILE + 2 * voxels.BORDER) ** 2
_RULES = zlib.crc32(
    b"".join(Path(__file__).with_name(name).read_bytes() for name in ("voxels.py", "mesh.py", "tiles.py"))
)


class Tile(NamedTuple):
    rectangles: Array
    """(n, 6): the first columns of the mesh's, but within the tile."""
    heights: Array
    checksum: int

    @staticmethod
    def of(rectangles: Array, heights: Array) -> "Tile":
        return Tile(rectangles, heights, zlib.crc32(heights.tobytes(), zlib.crc32(rectangles.tobytes())))


class Tiles:
    def __init__(self, walker: Walker) -> None:
        self.walker = walker
        self.by_place: dict[tuple[int, int], Tile] = {}
        """By row along Z, and column."""
        self.built = 0
        """How many have been worked out from triangles."""
        self._room, self._counts = np.empty((_COLUMNS * voxels.MOST_STOREYS, 3)), np.zeros(_COLUMNS, np.int64)
        self._floors, self._links = np.empty((0, 2)), np.empty((0, 4), np.int64)

    def build_all(self, solids: Sequence[Solid], assets: AssetServer) -> None:
        """From the cache of cooked assets, if this level has been built before."""
        key = sha256(repr(("navigation", _RULES, self.walker, [each.is_convex for each in solids])).encode())
        for each in solids:
            key.update(len(each.triangles).to_bytes(8) + each.triangles.tobytes())

        def make() -> bytes:
            self.rebuild(solids, solids)
            return self._packed()

        data = assets.derived(key.digest(), make)
        if not self.by_place:
            self._unpack(data)

    def rebuild(self, solids: Sequence[Solid], changed: Sequence[Solid]) -> None:
        """Those that the changed solids touch, or did. Raises `CinderError` if the level is too large."""
        if not changed:
            return
        spans, touching = self._spans(solids), self._spans(changed)
        self._check_size(np.concatenate([spans, touching]))
        low, high = touching[:, 0].min(axis=0), touching[:, 1].max(axis=0)
        is_wanted = np.zeros((high - low)[::-1], bool)
        for (left, back), (right, front) in (touching - low).tolist():
            is_wanted[back:front, left:right] = True
        is_near = ((spans[:, 0] < high) & (spans[:, 1] > low)).all(axis=1)
        near = [solids[number] for number in np.flatnonzero(is_near).tolist()]
        places = map(tuple, (np.argwhere(is_wanted) + low[::-1]).tolist())
        slots = np.where(is_wanted, is_wanted.cumsum().reshape(is_wanted.shape) - 1, -1)
        self._build(near, slots, low.tolist(), places)

    def _spans(self, solids: Sequence[Solid]) -> Array:
        """For each, its first tile and the one past its last, along X and Z."""
        bounds = np.array([each.bounds for each in solids], np.float64).reshape(-1, 2, 2) / self.walker.cell + SHIFT
        return np.asarray((bounds + np.array([[-voxels.BORDER], [voxels.BORDER + TILE]])) // TILE, np.int64)

    def _check_size(self, spans: Array) -> None:
        width, depth = (spans[:, 1].max(axis=0) - spans[:, 0].min(axis=0)).tolist()
        if width * depth > MOST_TILES:
            metres = TILE * self.walker.cell
            size, most = (
                f"{width * metres:,.0f} by {depth * metres:,.0f} m",
                f"{MOST_TILES**0.5 * metres:,.0f} m square",
            )
            raise CinderError(f"the static colliders span {size}; with this `NavMesh.agent_radius` the limit is {most}")

    def _build(
        self, solids: Sequence[Solid], slots: Array, first: list[int], places: Iterable[tuple[int, ...]]
    ) -> None:
        triangles = np.concatenate([np.zeros((0, 9), np.float32), *(each.triangles for each in solids)])
        numbers = np.array([number if each.is_convex else -1 for number, each in enumerate(solids)], np.int64)
        numbers = numbers.repeat([len(each.triangles) for each in solids])
        counts, kinds = np.zeros(slots.max() + 1, np.int64), np.ones(slots.max() + 1, np.int64)
        given = (triangles, numbers, self.walker.cell, slots, first[0], first[1])
        voxels.list_triangles(*given, counts, counts[:0], kinds)
        listed, ends = np.empty(counts.sum(), np.int64), counts.cumsum() - counts
        voxels.list_triangles(*given, ends, listed, kinds)
        plain: dict[int, Tile] = {}
        for (z, x), count, end, kind in zip(places, counts.tolist(), ends.tolist(), kinds.tolist(), strict=True):
            tile = (
                (plain.get(kind) or self._tile(triangles, numbers, listed[end - count : end], x, z)) if count else None
            )
            if tile and kind:
                plain[kind] = tile
            if tile and len(tile.rectangles):
                self.by_place[z, x] = tile
            else:
                self.by_place.pop((z, x), None)

    def _tile(self, triangles: Array, solids: Array, listed: Array, x: int, z: int) -> Tile:
        walker, room, counts, self.built = self.walker, self._room, self._counts, self.built + 1
        height, least_up = walker.height / walker.cell, math.cos(math.radians(walker.slope + 0.01))
        measures = np.array([[walker.cell, walker.climb, height, least_up]])
        voxels.fill_spans(triangles, solids, listed, x, z, measures, room, counts)
        most, firsts = int(counts.sum()), np.empty(_COLUMNS + 1, np.int64)
        floors, links = self._floors, self._links = grown(self._floors, most), grown(self._links, most)
        count = voxels.link_floors(room, counts, walker.climb, height, firsts, floors, links)
        is_free, rectangles, heights = (
            np.empty(count, np.uint8),
            np.empty((count + 1, 6), np.int64),
            np.empty(count, "f4"),
        )
        voxels.keep_clear(links[:count], walker.clearance, is_free)
        count = voxels.join_rectangles(firsts, floors, links, is_free, rectangles, heights)
        return Tile.of(rectangles[:count].copy(), heights[: rectangles[count, mesh.HEIGHTS]].copy())

    def distinct(self) -> tuple[list[Tile], Array]:
        """The tiles that differ, and for each place in order its row, its column and its number among those."""
        numbers: dict[int, tuple[int, Tile]] = {}
        rows = [(*at, numbers.setdefault(id(tile), (len(numbers), tile))[0]) for at, tile in self.by_place.items()]
        return [tile for _, tile in numbers.values()], np.array(sorted(rows), np.int64).reshape(-1, 3)

    def _packed(self) -> bytes:
        (tiles, places), file = self.distinct(), io.BytesIO()
        np.savez(
            file,
            places=places,
            sizes=np.array([(len(each.rectangles), len(each.heights)) for each in tiles], np.int64).reshape(-1, 2),
            rectangles=np.concatenate([np.zeros((0, 6), np.int64), *(each.rectangles for each in tiles)]),
            heights=np.concatenate([np.zeros(0, np.float32), *(each.heights for each in tiles)]),
        )
        return zlib.compress(file.getvalue(), 1)

    def _unpack(self, data: bytes) -> None:
        with np.load(io.BytesIO(zlib.decompress(data))) as arrays:
            parts = (
                np.split(arrays[name], ends)
                for name, ends in zip(("rectangles", "heights"), arrays["sizes"].cumsum(axis=0).T, strict=True)
            )
            tiles = [Tile.of(*each) for each in zip(*parts, strict=True)]
            self.by_place = {(z, x): tiles[number] for z, x, number in arrays["places"].tolist()}
