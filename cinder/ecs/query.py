"""A query bound to a world: the archetypes that it matches, and the rows that its filters pick."""

import weakref
from collections.abc import Collection, Iterator
from itertools import repeat
from operator import attrgetter
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cinder.core.arrays import Array, read_only
from cinder.ecs.backlog import Backlog, Filter, Reader, Seen
from cinder.ecs.component import Record
from cinder.ecs.terms import QuerySpec, Term
from cinder.ecs.transform import WorldTransform
from cinder.ecs.values import sorted_set
from cinder.ecs.view import Columns

if TYPE_CHECKING:
    from cinder.ecs.archetype import Archetype, Changes
    from cinder.ecs.world import World

_NO_IDS = read_only(np.zeros(0, np.int64))
_LENT, _LAST = attrgetter("lent"), attrgetter("last")


class Batch(NamedTuple):
    """The matching entities of one archetype, and a view for each term that carries data."""

    entities: Array
    views: tuple[Any, ...]


class Matches:
    """What a query found. Iterating gives a tuple of views for each archetype."""

    def __init__(self, batches: list[Batch]) -> None:
        self.batches = batches.copy()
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

    def __init__(self, world: "World", spec: QuerySpec, reader: Reader) -> None:
        self.spec, self.reader = spec, reader
        self.filters = [Filter(term.kind, term.filter) for term in spec.terms if term.filter in ("changed", "added")]
        self._world = world
        self._required, self._excluded, self._data = spec.required, spec.excluded, spec.data
        self._reads_world_transform = any(term.kind is WorldTransform for term in self._data)
        self._seen = Seen()
        self._backlog: Backlog | None = None  # which `_seen` has taken up
        self._batches: list[Batch] = []
        self._layout = -1  # for which the batches hold, if they are the columns themselves
        for each in self.filters:
            if each.test == "changed":
                world.watch(each.kind)

    @property
    def seen(self) -> Seen:
        if self._backlog is not (backlog := self._world.backlog):
            self._backlog, self._seen = backlog, backlog.take(self.reader, self.filters) if backlog else Seen()
        return self._seen

    @seen.setter
    def seen(self, seen: Seen) -> None:
        self._backlog, self._seen = self._world.backlog, seen

    def rewind(self, seen: Seen) -> None:
        """To where it was in the snapshot that has just been restored."""
        if self._world.backlog:  # `seen` has what that owed it
            self._world.backlog.owed.pop(self.reader, None)
        self.seen = Seen(self._world.restored_tick(seen.since), seen.owed)

    def run(self) -> list[Batch]:
        """Gives the very same list for as long as that holds."""
        world = self._world
        if self._layout == world.layout_revision:
            return self._batches
        if self._reads_world_transform:
            world.transforms.update_shown()
        if self.filters:
            return self._filtered()
        batches = [self._batch(archetype, None) for archetype in world.matching(self._required, self._excluded)]
        if not self._reads_world_transform:
            self._batches, self._layout = batches, world.layout_revision
        return batches

    def ignore_changes_so_far(self) -> None:
        """Called after a system has run, so that its own writes do not wake it."""
        if self.filters and self._backlog is self._world.backlog:  # or else it has just loaded a save
            for each in self.filters:
                self._world._changes[each.kind].latest()
            self._seen = Seen(self._world.advance_change_tick())

    def _filtered(self) -> list[Batch]:
        world, seen, batches = self._world, self.seen, []
        if world.running_system:
            world._asked.setdefault(self, seen)
        if seen.owed or not any(map(self._is_quiet, self.filters)):
            for archetype in world.matching(self._required, self._excluded):
                if (rows := self._pick(archetype, seen)) is None or len(rows):
                    batches.append(self._batch(archetype, rows))
        self._seen = Seen(world.advance_change_tick())
        return batches

    def _is_quiet(self, filter: Filter) -> bool:
        if filter == (WorldTransform, "changed"):
            return self._world.transforms.simulated.last_changed <= self._seen.since
        return self._world._changes[filter.kind].latest() <= self._seen.since

    def _batch(self, archetype: "Archetype", rows: Array | None) -> Batch:
        entities = archetype.ids if rows is None else archetype.ids[rows]
        return Batch(read_only(entities), tuple(self._view(archetype, term, rows) for term in self._data))

    def _view(self, archetype: "Archetype", term: Term, rows: Array | None) -> Record | None:
        if term.kind not in archetype.stores:
            return None
        return term.kind._over(Columns(self._world, archetype, term, rows))

    def _pick(self, archetype: "Archetype", seen: Seen) -> Array | None:
        """The rows that pass the filters, or None if all do."""
        passing = None
        for each in self.filters:
            store = archetype.stores[each.kind]
            store.settle()
            stamped = self._world.transforms.simulated if each == (WorldTransform, "changed") else store
            if stamped.last_changed <= seen.since and each not in seen.owed:
                return _NO_IDS
            own = seen.passing(self._world, archetype, each)
            passing = own if passing is None else passing & own
        assert passing is not None
        return None if passing.all() else np.flatnonzero(passing)


def _stop_logging(logs: dict[type[Record], list[list[Array]]], kind: type[Record], log: list[Array]) -> None:
    logs[kind] = [each for each in logs[kind] if each is not log]


class Mark(NamedTuple):
    """How far a watcher has got."""

    since: int
    removed: tuple[Array, ...]


class Watcher:
    """Finds the entities that had one of some components added, changed or removed, for code that mirrors them.

    Make one with `Watcher(world, *classes)`, and call `poll` whenever you need the changes.
    """

    # With `fields`, it reports nothing while only other fields change, to finite values.

    def __init__(
        self, world: "World", *kinds: type[Record], removals: bool = True, fields: Collection[str] | None = None
    ) -> None:
        self._world = world
        self._kinds = kinds
        self._changes = [world._changes[kind] for kind in kinds]
        self._fields = fields
        self._since = 0
        self._removed: list[Array] = []
        for kind in kinds:
            world.watch(kind)
            if removals:
                world._removal_logs.setdefault(kind, []).append(self._removed)
                weakref.finalize(self, _stop_logging, world._removal_logs, kind, self._removed).atexit = False

    def poll(self) -> Array:
        """The distinct ids touched since the last poll, sorted. Some may have been despawned."""
        if not (self._removed or any(map(_LENT, self._changes)) or max(map(_LAST, self._changes)) > self._since):
            return _NO_IDS
        world, since, touched = self._world, self._since, self._removed.copy()
        for kind in self._kinds:
            changes = world._changes[kind]
            if changes.latest() <= since:
                continue
            self._since = world.advance_change_tick()
            if self._fields is None or self._concerns(changes, since):
                for archetype in world.matching((kind,)):
                    store = archetype.stores[kind]
                    if store.last_changed > since:
                        touched.append(archetype.ids[store.changed[: store.count] > since])
        if not touched:
            return _NO_IDS
        self._removed.clear()
        return touched[0] if len(touched) == 1 and len(touched[0]) == 1 else sorted_set(np.concatenate(touched))

    def skip(self) -> None:
        """Forgets the changes so far, though not the removals: for those that the watcher's owner has just made."""
        self._since = self._world.advance_change_tick()

    def mark(self) -> Mark:
        """For a subsystem's `take_snapshot`."""
        return Mark(self._since, tuple(self._removed))

    def rewind(self, mark: Mark) -> None:
        """For `restore_snapshot`. Without it, the next poll has every entity, and those that the restore removed."""
        self._since, self._removed[:] = self._world.restored_tick(mark.since), mark.removed

    def _concerns(self, changes: "Changes", since: int) -> bool:
        ticks = map(changes.last_by_field.get, self._fields or (), repeat(0))
        return max(changes.last_unchecked, *ticks, 0) > since
