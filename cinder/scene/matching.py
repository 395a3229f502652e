"""Finds which entities of a spawn table are those of another table, or of a world, by their names."""

from collections import defaultdict
from itertools import count
from typing import NamedTuple

import numpy as np

from cinder.core.arrays import Array
from cinder.ecs.directory import INDEX
from cinder.ecs.world import World
from cinder.scene.table import SpawnTable

_REPEAT_BITS = 24  # enough for `MAX_ENTITIES`


class _Pool(NamedTuple):
    """Named things, by a position that is 0 for none. `names` packs a stem's code with the repeat."""

    names: Array
    owners: Array


class Matcher:
    def __init__(self, table: SpawnTable) -> None:
        self._codes: dict[object, int] = defaultdict(count().__next__)
        self._own = self._pool_of(table)

    def in_table(self, other: SpawnTable) -> Array:
        """By number: the number there, or 0. Entities with no name pair up in order."""
        return self._match(self._pool_of(other), np.zeros(len(self._own.names), np.int64), 0)

    def in_world(self, world: World, known: Array, holder: int) -> Array:
        """By number: the living entity's id, or 0. Those of the `known` ids that are alive stand."""
        names, directory = world.names, world.directory
        stems = np.fromiter((self._codes.get(stem, -1) for stem in names.stems.tolist()), np.int64, len(names.stems))
        stems[(names.owners != 0) & ~directory.alive(names.owners)] = -1
        pool = _Pool(stems << _REPEAT_BITS | names.numbers, names.owners & INDEX)
        indices = self._match(pool, np.where(directory.alive(known), known & INDEX, 0), holder & INDEX)
        return np.where(indices, directory.ids[indices], 0)

    def _pool_of(self, table: SpawnTable) -> _Pool:
        rows = table.rows
        repeats, unnamed = rows["repeat"].astype(np.int64), rows["stem"] == 0
        repeats[unnamed] = np.arange(unnamed.sum())
        stems = np.array([self._codes[stem] for stem in table.stems], np.int64)[rows["stem"]]
        return _Pool(stems << _REPEAT_BITS | repeats, rows["owner"].astype(np.int64))

    def _match(self, pool: _Pool, found: Array, top: int) -> Array:
        """Owners are found before their parts."""
        names, owners = self._own
        if len(pool.names) < 2:
            return found
        distinct, ranks = np.unique(np.concatenate([pool.names, names]), return_inverse=True)
        keys = pool.owners * len(distinct) + ranks[: len(pool.names)]
        order = np.argsort(keys[1:]) + 1
        done = np.arange(len(names)) == 0
        while len(ready := np.flatnonzero(~done & done[owners])):
            done[ready] = True
            ready = ready[(found[ready] == 0) & ((owners[ready] == 0) | (found[owners[ready]] != 0))]
            above = np.where(owners[ready], found[owners[ready]], top)
            wanted = above * len(distinct) + ranks[len(pool.names) + ready]
            nearest = order[np.minimum(np.searchsorted(keys[order], wanted), len(order) - 1)]
            found[ready] = np.where(keys[nearest] == wanted, nearest, 0)
        return found
