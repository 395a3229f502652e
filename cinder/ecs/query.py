"""A query bound to a world: the archetypes that it matches, and the rows that its filters pick."""

import weakref
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cinder.core.arrays import Array, read_only
from cinder.ecs.component import Record
from cinder.ecs.directory import INDEX
from cinder.ecs.terms import QuerySpec, Term
from cinder.ecs.transform import WorldTransform
from cinder.ecs.view import Columns

if TYPE_CHECKING:
    from cinder.ecs.archetype import Archetype
    from cinder.ecs.world import World


class Batch(NamedTuple):
    """The matching entities of one archetype, and a view for each term that carries data."""

    entities: Array
    views: tuple[Any, ...]


class Matches:
    """What a query found. Iterating gives a tuple of views for each archetype."""

    def __init__(self, batches: list[Batch]) -> None:
        self.batches = batches
        """For each archetype, `(entities, views)`."""

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        return (batch.views for batch in self.batches)

    def __bool__(self) -> bool:
        return bool(self.batches)

    @property
    def count(self) -> int:
        """The number of entities."""
        return sum(len(batch.entities) for batch in self.batches)

    @property
    def entities(self) -> Array:
        """Every id, in the order of iteration."""
        return np.concatenate([np.zeros(0, np.int64), *(batch.entities for batch in self.batches)])


class Query:
    """`changed` and `added` mean since this object's last `run`."""

    def __init__(self, world: "World", spec: QuerySpec) -> None:
        self._world = world
        self._required, self._excluded, self._data = spec.required, spec.excluded, spec.data
        self._filters = [term for term in spec.terms if term.filter in ("changed", "added")]
        self._reads_world_transform = any(term.kind is WorldTransform for term in self._data)
        self._since = 0
        for term in self._filters:
            if term.filter == "changed":
                world._watch(term.kind)

    def run(self) -> list[Batch]:
        world = self._world
        if self._reads_world_transform:
            world._transforms.update_shown()
        batches = []
        for archetype in world._matching(self._required, self._excluded):
            rows = self._pick(archetype) if self._filters else None
            if rows is None or len(rows):
                entities = archetype.ids if rows is None else archetype.ids[rows]
                batches.append(Batch(read_only(entities), tuple(self._view(archetype, t, rows) for t in self._data)))
        self._since = world._advance()
        return batches

    def ignore_changes_so_far(self) -> None:
        """Called after a system has run, so that its own writes do not wake it."""
        if self._filters:
            for archetype in self._world._matching(self._required, self._excluded):
                for term in self._filters:
                    archetype.stores[term.kind].settle()
            self._since = self._world._advance()

    def _view(self, archetype: "Archetype", term: Term, rows: Array | None) -> Record | None:
        if term.kind not in archetype.stores:
            return None
        return term.kind._over(Columns(self._world, archetype, term, rows))

    def _pick(self, archetype: "Archetype") -> Array | None:
        """The rows that pass the filters, or None if all do."""
        passing = None
        for term in self._filters:
            store, simulated = archetype.stores[term.kind], self._world._transforms.simulated
            derived = term.kind is WorldTransform and term.filter == "changed"
            store.settle()
            if (simulated if derived else store).last_changed <= self._since:
                return np.zeros(0, np.int64)
            if derived:
                ticks = simulated.stamps[archetype.ids & INDEX]
            else:
                ticks = (store.changed if term.filter == "changed" else store.added)[: store.count]
            passing = ticks > self._since if passing is None else passing & (ticks > self._since)
        assert passing is not None
        return None if passing.all() else np.flatnonzero(passing)


def _stop_logging(logs: dict[type[Record], list[list[Array]]], kind: type[Record], log: list[Array]) -> None:
    logs[kind] = [each for each in logs[kind] if each is not log]


class Watcher:
    """For subsystems that mirror components: which entities had any of them added, changed or removed."""

    def __init__(self, world: "World", *kinds: type[Record], removals: bool = True) -> None:
        self._world = world
        self._kinds = kinds
        self._since = 0
        self._removed: list[Array] = []
        for kind in kinds:
            world._watch(kind)
            if removals:
                world._removal_logs.setdefault(kind, []).append(self._removed)
                weakref.finalize(self, _stop_logging, world._removal_logs, kind, self._removed).atexit = False

    def poll(self) -> Array:
        """The distinct ids touched since the last poll, sorted. Some may have been despawned."""
        touched = self._removed.copy()
        self._removed.clear()
        for kind in self._kinds:
            for archetype in self._world._matching((kind,)):
                store = archetype.stores[kind]
                store.settle()
                if store.last_changed > self._since:
                    touched.append(archetype.ids[store.changed[: store.count] > self._since])
        self._since = self._world._advance()
        if len(touched) == 1 and len(touched[0]) == 1:
            return touched[0]
        return np.unique(np.concatenate(touched)) if touched else np.zeros(0, np.int64)
