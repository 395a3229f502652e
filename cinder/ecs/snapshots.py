"""Copies a world in memory, and puts the copy back.

Change ticks never go back, since whatever follows changes has kept one. A restore moves the snapshot's stamps, and each
query's place among them, past every tick so far. So a query goes on as it would have, and to a cache all is new.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from cinder.core.arrays import Array
from cinder.core.errors import EcsError, SnapshotError
from cinder.ecs.archetype import Archetype, ChangesSnapshot, StoreSnapshot
from cinder.ecs.backlog import Backlog, Reader, Seen
from cinder.ecs.component import Record, Resource
from cinder.ecs.directory import DirectorySnapshot
from cinder.ecs.fields import Field
from cinder.ecs.names import NamesSnapshot
from cinder.ecs.propagation import PropagationSnapshot
from cinder.ecs.query import Query
from cinder.ecs.terms import QuerySpec
from cinder.ecs.values import sorted_set
from cinder.ecs.world import World

_LONGEST_LOG = 64  # of removals. Nothing polls for a display that is never drawn


class _Rows(NamedTuple):
    """Of one archetype."""

    kinds: frozenset[Any]
    ids: Array
    stores: dict[type[Record], StoreSnapshot]


@dataclass(frozen=True)
class WorldSnapshot:
    classes: Mapping[type[Record], Mapping[str, Field]]
    """Those that it holds, with the fields that they had."""
    known: frozenset[type[Record]]
    watched: frozenset[type[Record]]
    archetypes: Sequence[_Rows]
    resources: Mapping[type[Record], StoreSnapshot]
    changes: Mapping[type[Record], ChangesSnapshot]
    directory: DirectorySnapshot
    links: Array
    names: NamesSnapshot
    transforms: PropagationSnapshot
    queries: Mapping[tuple[str, str], tuple[QuerySpec, Seen]]
    backlog: Backlog | None
    first_tick: int
    change_tick: int


def snapshot_of(world: World) -> WorldSnapshot:
    for columns in world._lent:  # they stay lent, as their holder may go on writing
        columns.flush()
    archetypes = [
        _Rows(
            kinds, each.ids.copy(), {kind: store.take_snapshot() for kind, store in each.stores.items() if each.count}
        )
        for kinds, each in world._archetype_of.items()
    ]
    queries = {key: (query.spec, query.seen) for key, query in world.queries.items() if query.filters}
    held = set(world.resource_stores).union(*world._archetype_of)
    return WorldSnapshot(
        classes={kind: kind._fields for kind in held},
        known=frozenset(world.registry),
        watched=frozenset(world._watched),
        archetypes=archetypes,
        resources={kind: store.take_snapshot() for kind, store in world.resource_stores.items()},
        changes={kind: world._changes[kind].take_snapshot() for kind in held},
        directory=world.directory.take_snapshot(),
        links=world.hierarchy.links[: world.directory.end].copy(),
        names=world.names.take_snapshot(),
        transforms=world.transforms.take_snapshot(),
        queries=queries,
        backlog=world.backlog and world.backlog.copy(since=world.backlog.since),
        first_tick=world.first_tick,
        change_tick=world.change_tick,
    )


def prepare_world(world: World, snapshot: WorldSnapshot) -> None:
    """Makes the snapshot's classes known. Raises `SnapshotError` if one has changed, and changes no entity."""
    known = set(world.registry)
    for kind, fields in snapshot.classes.items():
        replaced = kind not in known and world.registry.rival_of(kind) is not None
        if replaced or (fields is not kind._fields and _layout(fields) != _layout(kind._fields)):
            raise SnapshotError(f"the class `{kind.__name__}` has changed since the snapshot was taken")
    for kind in sorted(snapshot.known - known, key=lambda kind: kind.__name__):
        if world.registry.rival_of(kind) is None:
            world._register(kind)


def _layout(fields: Mapping[str, Field]) -> dict[str, Any]:
    return {name: (type(each), each.dtype, each.shape, getattr(each, "choices", ())) for name, each in fields.items()}


def restore_world(world: World, snapshot: WorldSnapshot) -> None:
    """After `prepare_world`."""
    with suppress(EcsError):  # a faulty write to the world that is being left
        world.flush()
    world._begin_layout_change()
    world.replacements += 1
    world.first_tick = world.advance_change_tick() + 1
    world.tick_offset = offset = world.first_tick - snapshot.first_tick
    world.change_tick = snapshot.change_tick + offset
    for kind in snapshot.watched - world._watched:
        world.watch(kind)
    for kind, changes in snapshot.changes.items():
        world._changes[kind].restore_snapshot(changes, offset)
    _restore_archetypes(world, snapshot.archetypes)
    _restore_resources(world, snapshot)
    world.directory.restore_snapshot(snapshot.directory)
    world.grow_tables()
    world.hierarchy.restore(snapshot.links)
    world.names.restore_snapshot(snapshot.names)
    world.transforms.restore_snapshot(snapshot.transforms)
    world.backlog = snapshot.backlog and snapshot.backlog.copy(since=world.restored_tick(snapshot.backlog.since))
    world.queries = {key: query for key, query in world.queries.items() if not query.filters}
    for key, (spec, seen) in snapshot.queries.items():
        world.queries[key] = Query(world, spec, Reader(*key))
        world.queries[key].rewind(seen)


def _restore_archetypes(world: World, saved: Sequence[_Rows]) -> None:
    """Those made since are dropped: a game that made them in another order would get its rows in another."""
    wanted = {rows.kinds: world._archetype_of.get(rows.kinds) or world._archetype(rows.kinds) for rows in saved}
    if world.archetypes != list(wanted.values()):
        for kinds in world._archetype_of.keys() - wanted.keys():
            _fill(world, world._archetype_of[kinds], _Rows(kinds, np.zeros(0, np.int64), {}))
        world.archetypes, world._archetype_of, world._matches = list(wanted.values()), wanted, {}
        for number, archetype in enumerate(world.archetypes):
            archetype.number = number
    for archetype, rows in zip(world.archetypes, saved, strict=True):
        _fill(world, archetype, rows)


def _fill(world: World, archetype: Archetype, rows: _Rows) -> None:
    if archetype.ids.tobytes() != rows.ids.tobytes():
        before = archetype.ids.copy()
        for log in (log for kind in archetype.stores for log in world._removal_logs.get(kind, ())):
            log.append(before)
            if len(log) > _LONGEST_LOG:
                log[:] = [sorted_set(np.concatenate(log))]
        archetype.clear()
        archetype.append_ids(rows.ids)
    for kind, saved in rows.stores.items():
        archetype.stores[kind].restore_snapshot(saved, world.tick_offset)


def _restore_resources(world: World, snapshot: WorldSnapshot) -> None:
    for kind in world.resource_stores.keys() - snapshot.resources.keys():
        del world.resource_stores[kind]
    for kind in set(world.registry) - snapshot.known - world._declared:  # a save and a hash have each known resource
        if issubclass(kind, Resource) and not world.registry.scope_of(kind):
            world.registry.remove(kind)
    for kind, saved in snapshot.resources.items():
        if kind not in world.resource_stores:
            world.set_resource(kind, {})
        world.resource_stores[kind].restore_snapshot(saved, world.tick_offset)
