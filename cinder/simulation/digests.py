"""A hash of each saved field over the whole world, cheap enough to take after every tick.

Recordings store these hashes, so the formula is part of their format and never changes.
"""

import math
import zlib
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from cinder.core.arrays import Array, distinct
from cinder.core.jit import Bits2, Ints, compiled
from cinder.ecs import fields
from cinder.ecs.archetype import Store
from cinder.ecs.component import Resource, fields_of, is_derived
from cinder.ecs.directory import INDEX
from cinder.ecs.world import World
from cinder.scene.content import Content

Hashes = dict[str, int]
"""By `Component.field`; by `Component`, for which entities have it; and by ENTITIES and PARENTS."""
ENTITIES, PARENTS = "entities", "parents"
_ONLY_ROW = np.zeros(1, np.int64)


@compiled
def _hash_rows(ids: Ints, words: Bits2) -> int:
    """The sum over (n, k) words of a scramble of id, place and word. Row order and words of 0 make no difference."""
    total = np.uint64(0)
    for row in range(len(ids)):
        owner = np.uint64(ids[row]) * np.uint64(0x9E3779B97F4A7C15)
        for place in range(words.shape[1]):
            if words[row, place]:
                bits = owner ^ (np.uint64(place) << np.uint64(32) | np.uint64(words[row, place]))
                bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
                bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
                total += bits ^ (bits >> np.uint64(31))
    return int(np.int64(total & np.uint64(0xFFFFFFFF)))


@dataclass
class _Known:
    ids: Array
    hashes: Hashes


class Digests:
    """Only the stores that have changed since the last time are hashed again."""

    def __init__(self, world: World, content: Content) -> None:
        self._world = world
        self._portable = lru_cache(maxsize=4096)(content.portable)
        self._known: dict[Store, _Known] = {}
        self._since = 0
        self._shape = (-1, -1)
        self._structure: Hashes = {}

    def take(self) -> Hashes:
        world = self._world
        world.flush()
        moved, shape = world.layout_revision != self._shape[0], (world.layout_revision, world.hierarchy.revision)
        if shape != self._shape:
            ids = world.ids_with(())
            parents = world.hierarchy.parents[ids & INDEX]
            self._shape, self._structure = shape, {ENTITIES: _presence(ids), PARENTS: _hash_rows(ids, _words(parents))}
        totals, known = Counter(self._structure), {}
        for store, ids in self._stores():
            store.settle()
            last = self._known.get(store)
            if last is None:
                world.watch(store.kind)  # every store of a kind, since rows move between them
                store.watch()  # a resource's is in no archetype
            if last is None or store.last_changed > self._since or (moved and not np.array_equal(last.ids, ids)):
                last = _Known(ids.copy(), self._hash(store, ids))
            known[store] = last
            totals.update(last.hashes)
        self._known, self._since = known, world.advance_change_tick()
        return {name: total & 0xFFFFFFFF for name, total in totals.items()}

    def _stores(self) -> list[tuple[Store, Array]]:
        world, found = self._world, []
        for kind in world.registry:
            if issubclass(kind, Resource):
                world.resource(kind)  # one that nothing has used yet counts with its defaults
                found.append((world.resource_stores[kind], _ONLY_ROW))
        for archetype in world.matching(()):
            saved = [store for kind, store in archetype.stores.items() if not is_derived(kind)]
            found += [(store, archetype.ids) for store in saved]
        return found

    def _hash(self, store: Store, ids: Array) -> Hashes:
        label = self._world.registry.name_of(store.kind)
        hashes = {} if issubclass(store.kind, Resource) else {label: _presence(ids)}
        for name, field in fields_of(store.kind).items():
            column = store.column(field)
            if column.dtype.kind == "O":
                (texts, numbers), item = distinct(column.ravel()), fields.item_of(field)
                texts = [self._portable(item, text) for text in texts] if isinstance(item, fields.Asset) else texts
                numbers = numbers.reshape(column.shape)
                column = np.array([zlib.crc32(str(text).encode(errors="surrogatepass")) for text in texts])[numbers]
            hashes[f"{label}.{name}"] = _hash_rows(ids, _words(column))
        return hashes


def _presence(ids: Array) -> int:
    return _hash_rows(ids, np.ones((len(ids), 1), np.uint32))


def _words(column: Array) -> Array:
    rows = column.reshape(len(column), math.prod(column.shape[1:]))
    return rows.astype(np.uint32) if rows.itemsize < 4 else np.ascontiguousarray(rows).view(np.uint32)
