"""A save's `run` table: all that a game needs, besides its entities and resources, to go on as if it had never stopped.

The parts that go by index hold only for the entities that they were written with. If a save's entities have been
added to, removed or renamed since, those parts are passed over.
"""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from cinder.core.arrays import Array
from cinder.ecs import fields
from cinder.ecs.backlog import Backlog, Filter, Reader, Seen
from cinder.ecs.component import Component, Registry, fields_of
from cinder.ecs.directory import INDEX
from cinder.ecs.layout import Dangling, Layout, layout_of
from cinder.ecs.query import Query
from cinder.ecs.world import World
from cinder.manifest.diagnostics import Code
from cinder.manifest.manifest import Manifest
from cinder.manifest.packed_numbers import pack_numbers, unpack_numbers
from cinder.scene.class_names import events_in_full

MOST_SLOTS = 1 << 26
RUN_KEYS = frozenset(
    {
        "tick",
        "tick_rate",
        "time",
        "owed",
        "time_scale",
        "beginning",
        "seed",
        "frame",
        "state",
        "contexts",
        "systems",
        "events",
        "idle",
        "unseen",
        "slots",
    }
)
"""Every other key is the id of a subsystem, and has its `saved_state`."""


class NodeSlots(NamedTuple):
    """The indices of models' nodes, which a save does not list as entities."""

    owners: Array
    counts: Array
    indices: Array
    """Each owner's in turn, with 0 for one that was despawned."""

    def of(self, owners: Array, count: int) -> Array:
        """(owners, count) indices, which are 0 where the save has none or the model has changed."""
        found = np.zeros((len(owners), count), np.int64)
        if len(self.owners):
            order = np.argsort(self.owners)
            rows = order[np.searchsorted(self.owners, owners, sorter=order).clip(max=len(order) - 1)]
            known = (self.owners[rows] == owners) & (self.counts[rows] == count)
            firsts = np.cumsum(self.counts) - self.counts
            found[known] = self.indices[firsts[rows[known], None] + np.arange(count)]
        return found


class Slots(NamedTuple):
    layout: Layout
    own: Array
    """The index of each entity that is no model's node, in the file's order."""
    nodes: NodeSlots


class Unseen(NamedTuple):
    reader: Reader
    filter: Filter
    indices: Array


@dataclass(frozen=True)
class SavedRun:
    data: Mapping[str, Any]
    slots: Slots | None
    unseen: Sequence[Unseen]

    def backlog(self, world: World, ids: Array) -> Backlog:
        """`ids` has the new id for each saved index."""
        backlog = Backlog(systems=frozenset(self.data.get("systems", ())))
        for reader, filter, indices in self.unseen:
            backlog.owed.setdefault(reader, {})[filter] = ids[indices]
            if filter.test == "changed":
                world.watch(filter.kind)
        return backlog


def slots_table(world: World, names: Sequence[str], own: Array, nodes: NodeSlots) -> dict[str, Any]:
    """`names` are the file's entities, in its order."""
    layout = layout_of(world)
    lists = {name: getattr(layout, name) for name in ("generations", "free", "rows", "children")}
    lists |= {"own": own, "owners": nodes.owners, "node_counts": nodes.counts, "nodes": nodes.indices}
    dangling = [
        {
            "field": f"{world.registry.name_of(each.kind)}.{each.field}",
            "holders": pack_numbers(each.holders),
            "targets": pack_numbers(each.targets),
        }
        for each in layout.dangling
    ]
    return {
        "names": _checksum(names),
        **{name: pack_numbers(numbers) for name, numbers in lists.items()},
        "archetypes": [" ".join(map(world.registry.name_of, kinds)) for kinds in layout.archetypes],
        **({"dangling": dangling} if dangling else {}),
    }


def unseen_tables(world: World, scheduled: Iterable[Query]) -> list[dict[str, Any]]:
    """For each filter of each system's queries, the entities that it has yet to see."""
    queries = [each for each in [*scheduled, *world.queries.values()] if each.filters and each.reader.system]
    progress = [(query.reader, query.filters, query.seen) for query in queries]
    if backlog := world.backlog:  # queries that have not been asked again since the last load
        progress += [(reader, list(owed), Seen(backlog.since, owed)) for reader, owed in backlog.owed.items()]
    return [
        {
            "system": reader.system,
            **({"query": reader.query} if reader.query else {}),
            "component": world.registry.name_of(filter.kind),
            "test": filter.test,
            "entities": pack_numbers(seen.unseen(world, filter) & INDEX),
        }
        for reader, filters, seen in sorted(progress, key=lambda each: each[0])
        for filter in filters
    ]


def read_run(manifest: Manifest, registry: Registry, names: Sequence[str], own_count: int) -> SavedRun | None:
    """None if the scene has none, or after reporting that it is damaged. `own_count` leaves out models' nodes."""
    if (data := manifest.data.get("run")) is None:
        return None
    if manifest.has_fault(("run",)):
        return None
    try:
        table = data.get("slots", {})
        slots = _slots(table, registry, own_count) if table.get("names") == _checksum(names) else None
        end = len(slots.layout.generations) + 1 if slots else 0
        unseen = [
            Unseen(
                Reader(each["system"], each.get("query", "")),
                Filter(kind, each["test"]),
                _indices(each["entities"] if slots else "", end),
            )
            for each in data.get("unseen", ())
            if (kind := registry.get(each["component"]))
        ]
    except (ValueError, KeyError) as error:
        hint = "the engine writes it; without it the save still loads, as a scene does"
        manifest.fault(Code.UNREADABLE, ("run",), f"`run` is damaged: {error}", hint, at_key=True)
        return None
    return SavedRun(data | {"events": events_in_full(manifest.data, registry)}, slots, unseen)


def _slots(table: Mapping[str, Any], registry: Registry, own_count: int) -> Slots | None:
    generations = unpack_numbers(table["generations"], most=MOST_SLOTS)
    end = len(generations) + 1
    free, rows, children, own, owners = (_indices(table[k], end) for k in ("free", "rows", "children", "own", "owners"))
    nodes = NodeSlots(owners, _indices(table["node_counts"], MOST_SLOTS), _indices(table["nodes"], end, MOST_SLOTS))
    taken = np.concatenate([free, own, nodes.indices[nodes.indices != 0]])
    if not taken.all() or np.bincount(taken).max(initial=0) > 1 or ((generations < 0) | (generations >> 31 > 0)).any():
        raise ValueError("its ids are not distinct")
    if len(nodes.counts) != len(owners) or nodes.counts.sum() != len(nodes.indices):
        raise ValueError("its nodes do not add up")
    layout = Layout(
        generations=generations,
        free=free,
        archetypes=[kinds for text in table["archetypes"] if (kinds := _components(text, registry)) is not None],
        rows=rows,
        children=children,
        dangling=[found for each in table.get("dangling", ()) if (found := _dangling(each, registry, end))],
    )
    return Slots(layout, own, nodes) if len(own) == own_count else None


def _indices(text: str, end: int, most: int | None = None) -> Array:
    indices = unpack_numbers(text, most=end if most is None else most)
    if ((indices < 0) | (indices >= end)).any():
        raise ValueError("an index is out of range")
    return indices


def _components(text: str, registry: Registry) -> list[type[Component]] | None:
    kinds = [kind for name in text.split() if (kind := registry.get(name)) and issubclass(kind, Component)]
    return kinds if len(kinds) == len(text.split()) else None


def _dangling(table: Mapping[str, str], registry: Registry, end: int) -> Dangling | None:
    name, _, field = table["field"].rpartition(".")
    if not (kind := registry.get(name)) or not isinstance(fields_of(kind).get(field), fields.Entity):
        return None
    holders, targets = _indices(table["holders"], end), unpack_numbers(table["targets"], most=end)
    if not 0 < len(holders) == len(targets):
        raise ValueError("its references do not add up")
    return Dangling(kind, field, holders, targets)


def _checksum(names: Sequence[str]) -> int:
    return zlib.crc32("\0".join(names).encode(errors="surrogatepass"))
