"""Makes a `tilemap` collider from the entity's `Tilemap`, and notices when its tiles change."""

from typing import Any, NamedTuple

import numpy as np

from cinder import CinderError, Component, World
from cinder.extend import Array, AssetServer, Watcher
from cinder.plugins.physics.geometry import Surface
from cinder.plugins.physics.results import PhysicsError
from cinder.plugins.physics.table import NO_INDICES

TILEMAP = "cinder:Tilemap"
NO_TILEMAP = "a tilemap collider needs a `Tilemap` on its entity"
_MOST_TILES = 250_000
_FIELDS = ("tiles", "legend", "source", "tile_size")
_CUBE = np.indices((2, 2, 2)).reshape(3, -1).T


class _Grid(NamedTuple):
    """Two of these are equal if they make the same collider."""

    shape: tuple[int, ...]
    filled: bytes
    tile_size: tuple[float, ...]


class TileShapes:
    def __init__(self, world: World, assets: AssetServer) -> None:
        self._world, self._assets = world, assets
        self._built: dict[int, _Grid | str] = {}  # by entity: what it was made from, or why it could not be
        self._watcher: Watcher | None = None
        self._arrivals = assets.arrivals

    def take_snapshot(self) -> dict[int, Any]:
        return self._built.copy()

    def restore_snapshot(self, saved: dict[int, Any]) -> None:
        self._built, self._arrivals = saved.copy(), -1

    def forget(self, ids: Array) -> None:
        """Before these are built again, or destroyed."""
        for id in self._built.keys() & ids.tolist() if self._built else ():
            del self._built[id]

    def changed(self) -> Array:
        """The ids of the colliders whose tiles are no longer those that they were made from."""
        if not self._built or (kind := self._kind()) is None:
            return NO_INDICES
        self._watcher = self._watcher or Watcher(self._world, kind, fields=_FIELDS)
        touched = self._watcher.poll()
        if self._arrivals != self._assets.arrivals:  # a file or an array may have been replaced
            self._arrivals, touched = self._assets.arrivals, np.array([*self._built])
        if not len(touched):
            return NO_INDICES
        suspects = self._built.keys() & touched[self._world.directory.alive(touched)].tolist()
        return np.array([id for id in sorted(suspects) if self._grid(id) != self._built[id]], np.int64)

    def surfaces_of(self, id: int, *, convex: bool) -> list[Surface]:
        """One skin round all its tiles, which has no seams to trip on, or else the corners of boxes that cover them."""
        grid = self._built[id] = self._grid(id)
        if isinstance(grid, str):
            raise PhysicsError(grid)
        filled = np.frombuffer(grid.filled, bool).reshape(grid.shape)
        if (count := np.count_nonzero(filled)) > _MOST_TILES:
            raise PhysicsError(f"its Tilemap has {count:,} tiles, and a collider takes at most {_MOST_TILES:,}")
        if not count or min(grid.tile_size) <= 0:
            return []
        cells, corner = filled[::-1].T[..., None], (0, len(filled), 0.5)  # cells go by x, y and z
        pieces = _boxes(cells) if convex else [_skin(cells)]
        return [Surface((piece - corner) * (*grid.tile_size, 1), is_wrapped=convex) for piece in pieces]

    def _kind(self) -> Any:
        """The class is another plug-in's, so it is there only if the game uses that."""
        kind = self._world.registry.held(TILEMAP)
        return kind if kind and issubclass(kind, Component) else None

    def _grid(self, id: int) -> _Grid | str:
        kind, own = self._kind(), np.array([id])
        if kind is None or not self._world.having(kind, own)[0]:
            return NO_TILEMAP
        values = self._world.read_columns(kind, own, _FIELDS)
        try:
            filled = kind.filled_cells(self._assets, *(str(values[name][0]) for name in _FIELDS[:3]))
        except CinderError as error:
            return f"its Tilemap cannot be read: {error}"
        return _Grid(filled.shape, filled.tobytes(), tuple(np.nan_to_num(values["tile_size"][0]).tolist()))


def _skin(cells: Array) -> Array:
    """(n, 3, 3): two triangles for each face between a filled cell and an empty one, anticlockwise from outside."""
    solid, squares = np.pad(cells, 1), []
    for axis in range(3):
        out, across, up = np.roll(np.eye(3), -axis, axis=0)
        for side in (1, -1):
            square = np.array([0 * out, across, across + up, up])[::side] + out * (side > 0)
            squares.append(np.argwhere(solid & ~np.roll(solid, -side, axis))[:, None] - 1 + square)
    return np.concatenate(squares)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3, 3)


def _boxes(cells: Array) -> Array:
    """(n, 8, 3): the corners of each unbroken run of cells along x."""
    steps = np.diff(np.pad(cells[..., 0].T, ((0, 0), (1, 1))).astype(np.int8))
    (y, first), (_, end) = np.nonzero(steps > 0), np.nonzero(steps < 0)
    lows, sizes = np.column_stack([first, y, 0 * y]), np.column_stack([end - first, 0 * y + 1, 0 * y + 1])
    return np.asarray(lows[:, None] + sizes[:, None] * _CUBE, np.float64)
