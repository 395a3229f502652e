"""Finds entities by where they are. Each query has an index, which is made again when it is asked after a move."""

from typing import TYPE_CHECKING, Any

import numpy as np

from cinder.core.arrays import Array
from cinder.core.errors import EcsError
from cinder.ecs import place_kernels
from cinder.ecs.directory import INDEX
from cinder.ecs.terms import QuerySpec
from cinder.ecs.transform import Transform
from cinder.ecs.values import as_ids

if TYPE_CHECKING:
    from cinder.ecs.world import World

MOST_PAIRS = 2**26
_LEAF = 10
_FEW_QUESTIONS = 24  # for which looking at every entity is quicker than sorting them


class PlaceIndex:
    def __init__(self, world: "World", query: QuerySpec) -> None:
        self._world, self._required, self._excluded = world, (*query.required, Transform), query.excluded
        self._members = self.indices = np.zeros(0, np.int64)
        self.points = np.zeros((0, 3), np.float32)
        self._axes = np.zeros(0, np.uint8)
        self._layout, self._since, self._leaf, self._asked = -1, 0, 0, 0

    def tree(self, questions: int) -> tuple[Array, Array, Array, int]:
        """As the kernels take it."""
        world, matrices = self._world, self._world.transforms.simulated
        world.flush()
        world.transforms.update()
        members = self._members
        if self._layout != world.layout_revision:
            self._layout, members = world.layout_revision, world.ids_with(self._required, self._excluded)
        is_same = members is self._members or np.array_equal(members, self._members)
        if not is_same or matrices.any_moved(members & INDEX, self._since):
            self._members, self._since, self._asked = members, matrices.last_changed, 0
            self.indices, self.points = members & INDEX, matrices.values[members & INDEX, :, 3]
            if not np.isfinite(self.points).all():
                is_finite = np.isfinite(self.points).all(axis=1)
                self.indices, self.points = self.indices[is_finite], self.points[is_finite]
            self.points, self._leaf = np.ascontiguousarray(self.points), len(self.points)
        self._asked += questions
        if self._asked > _FEW_QUESTIONS and self._leaf > _LEAF:
            self._axes, self._leaf = np.empty(len(self.points), np.uint8), _LEAF
            place_kernels.build(self.points, self.indices, self._axes, _LEAF)
        return self.points, self.indices, self._axes, self._leaf

    def nearest(self, points: Any, within: Any, exclude: Any) -> Any:
        given = _numbers("points", points, "a point of 3 numbers, or (n, 3)")
        given = given.reshape(0, 3) if given.shape == (0,) else given
        if given.ndim > 2 or given.shape[-1:] != (3,):
            raise EcsError(f"`points` must be a point of 3 numbers, or (n, 3), not of shape {given.shape}")
        places, directory = given.reshape(-1, 3), self._world.directory
        skipped = as_ids(0 if exclude is None else exclude)
        skipped = _for_each("exclude", np.where(directory.alive(skipped), skipped & INDEX, 0), len(places))
        limits, found = _for_each("within", _distances("within", within), len(places)), np.empty(len(places), np.int64)
        place_kernels.find_nearest(*self.tree(len(places)), places, skipped, found, limits[:, None].copy())
        ids = np.where(found != 0, directory.ids[found], 0)
        return ids if given.ndim == 2 else int(ids[0])

    def within(self, point: Any, distance: Any) -> Array:
        if (place := _numbers("point", point, "3 numbers")).shape != (3,):
            raise EcsError(f"`point` must be 3 numbers, not of shape {place.shape}; `pairs` is for many")
        found = self._pairs(place[None], distance)[:, 1]
        squares = ((self.points[found] - place) ** 2).sum(axis=1)
        return np.asarray(self._world.directory.ids[self.indices[found[np.lexsort((self.indices[found], squares))]]])

    def pairs(self, other: "PlaceIndex | None", distance: Any) -> tuple[Array, Array]:
        self.tree(_FEW_QUESTIONS + 1 if other in (None, self) else 0)
        found = (other or self)._pairs(self.points.astype(np.float64), distance)
        first, second = self.indices[found[:, 0]], (other or self).indices[found[:, 1]]
        keys, ids = (
            np.sort((first << 32 | second)[first != second if other else first < second]),
            self._world.directory.ids,
        )
        return ids[keys >> 32], ids[keys & INDEX]

    def _pairs(self, places: Array, distance: Any) -> Array:
        if (limit := _distances("distance", distance)).ndim:
            raise EcsError("`distance` must be one number")
        given, found = (*self.tree(len(places)), places, float(limit)), np.empty((8 * len(places) + 256, 2), np.int64)
        if (count := place_kernels.find_within(*given, found, MOST_PAIRS)) > MOST_PAIRS:
            raise EcsError(f"more than {MOST_PAIRS:,} pairs are within {float(limit):g} m, which is the limit")
        if count > len(found):
            place_kernels.find_within(*given, found := np.empty((count, 2), np.int64), MOST_PAIRS)
        return found[:count]


def _numbers(name: str, given: Any, expected: str) -> Array:
    try:
        return np.array(given, np.float64, order="C")
    except (TypeError, ValueError):
        raise EcsError(f"`{name}` must be {expected}, not {str(given)[:60]!r}") from None


def _distances(name: str, given: Any) -> Array:
    if not ((distances := _numbers(name, given, "metres")) >= 0).all():
        raise EcsError(f"`{name}` must be metres from 0 up, not {str(given)[:60]}")
    return distances


def _for_each(name: str, values: Array, count: int) -> Array:
    if values.shape not in ((), (1,), (count,)):
        raise EcsError(f"`{name}` has {len(values)} values for {count} points")
    return np.broadcast_to(values, count).copy()
