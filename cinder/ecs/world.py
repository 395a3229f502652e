"""The world: every entity, with its components, and the resources."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from typing import Any, SupportsIndex, TypeVar

import numpy as np

from cinder.core.arrays import Array
from cinder.core.errors import AccessError, EcsError, suggest
from cinder.ecs.archetype import Archetype, Changes, Store
from cinder.ecs.backlog import Backlog, Reader, Seen
from cinder.ecs.component import Component, Record, Registry, Resource
from cinder.ecs.directory import INDEX, NOWHERE, Directory
from cinder.ecs.entity import Entity, Row
from cinder.ecs.fields import Field
from cinder.ecs.finite import FiniteCheck
from cinder.ecs.hierarchy import Hierarchy
from cinder.ecs.names import Names
from cinder.ecs.propagation import Propagation
from cinder.ecs.query import Matches, Query
from cinder.ecs.refit import replace_class
from cinder.ecs.terms import Access, parse_query
from cinder.ecs.transform import Transform, WorldTransform
from cinder.ecs.values import Entities, PathLike, Values, as_ids, one_id, parents_of, sorted_set, values_of
from cinder.ecs.view import Columns
from cinder.manifest.grammar import TextError

R = TypeVar("R", bound=Resource)
Kinds = tuple[type[Record], ...]
Insert = Callable[[Array, Values], None]
"""Makes reserved ids alive, with these values."""


class World:
    """Wherever a method takes `entities`, it takes one `Entity` or id, or a sequence or array of them.

    Members with an underscore are for the engine's own packages, and are no part of the public API.
    """

    def __init__(self, kinds: Iterable[type[Record]] = (), *, interpolate: bool = False) -> None:
        self._registry = Registry([Transform, WorldTransform, *kinds])
        self._declared = set(self._registry)  # the project's, which only a reload changes
        self._changes: dict[type[Record], Changes] = defaultdict(Changes)
        self._directory = Directory()
        self._hierarchy = Hierarchy()
        self._names = Names(self._directory)
        self._transforms = Propagation(self, interpolate)
        self._finite = FiniteCheck(self)
        self._archetypes: list[Archetype] = []
        self._archetype_of: dict[frozenset[type[Component]], Archetype] = {}
        self._matches: dict[tuple[Kinds, Kinds], list[Archetype]] = {}
        self._occupied: dict[tuple[Kinds, Kinds], list[Archetype]] = {}  # of those, until rows next move
        self._resources: dict[type[Record], Store] = {}
        self._queries: dict[tuple[str, str], Query] = {}
        self._asked: dict[Query, Seen] = {}  # by the running system, with how far each had got before
        self._backlog: Backlog | None = None
        self._watched: set[type[Record]] = {Transform}
        self._removal_logs: dict[type[Record], list[list[Array]]] = {}
        self._lent: dict[Columns, None] = {}  # the views that may have been written
        self._capacity = 0  # the length of the arrays by entity index
        self._tick = 1  # orders changes; it has nothing to do with fixed steps
        self._layout = 0  # counts the times that rows have moved
        self._replacements = 0  # counts the times that one scene has taken the place of another
        self._system: tuple[str, Access] | None = None
        self._prefabs: Callable[[PathLike], Insert] | None = None
        self._spawn_parts: Callable[[int], None] | None = None  # the nodes of this entity's model, or with 0 of any
        self._warn: Callable[[str], None] = warnings.warn

    def __len__(self) -> int:
        return sum(archetype.count for archetype in self._archetypes)

    # Finding things

    def entity(self, name_or_id: str | SupportsIndex) -> Entity:
        """The entity with this name (`door`, `field[3]`, or `hero/hand` for a model's node) or id."""
        if not isinstance(name_or_id, str):
            self._directory.index(one_id(name_or_id))
            return Entity(self, one_id(name_or_id))
        id = self._find(name_or_id)
        if id is None:
            raise EcsError(f"no entity is called `{name_or_id}`; {suggest(name_or_id, self._names.known())}")
        return Entity(self, id)

    def entity_at(self, index: SupportsIndex) -> Entity | None:
        """The entity that a pixel of `entity_id` shows, or None."""
        directory, index = self._directory, one_id(index)
        alive = 0 < index < directory.end and directory.archetype[index] != NOWHERE
        return Entity(self, int(directory.ids[index])) if alive else None

    def single(self, kind: type[Component]) -> Entity:
        """The one entity that has this component."""
        archetypes = self._matching((kind,))
        if len(archetypes) != 1 or archetypes[0].count != 1:
            count = sum(archetype.count for archetype in archetypes)
            raise EcsError(f"expected exactly one entity with {kind.__name__}, but there are {count}")
        return Entity(self, archetypes[0].ids.item())

    def query(self, text: str) -> Matches:
        """`changed` and `added` mean since the same system last ran the same query."""
        key = (self._system[0] if self._system else "", text)
        if key not in self._queries:
            try:
                spec = parse_query(text, self._registry)
            except TextError as error:
                raise EcsError(f"in the query `{text}`: {error}" + (f"; {error.hint}" if error.hint else "")) from None
            for term in spec.terms:
                if term.mutable:
                    self._check_write(term.kind)
            self._queries[key] = Query(self, spec, Reader(*key))
        if self._system is None:
            self._flush()
        return Matches(self._queries[key].run())

    def resource(self, kind: type[R]) -> R:
        """The world's one instance of a resource. It starts with its defaults."""
        if not (isinstance(kind, type) and issubclass(kind, Resource)):
            raise EcsError(f"{getattr(kind, '__name__', kind)} is not a subclass of cinder.Resource")
        if kind not in self._resources:
            self._register(kind)
        if kind not in self._resources:
            self._set_resource(kind, {})
        return kind._over(Row(self, kind))

    # Changing structure. Inside a system, `ctx.commands` has the same methods.

    def spawn(
        self,
        *components: Component,
        name: str | None = None,
        parent: SupportsIndex | None = None,
        prefab: PathLike | None = None,
    ) -> Entity:
        """With `prefab`, the entity is that file's root, and the fields given here override its own."""
        self._check_structural("spawn")
        self._check_name(name)
        if parent is None and prefab is None:
            values = values_of(components, 1, copy=False)
            self._insert_one(id := self._reserve_one(), values)
        else:
            id = int(self.spawn_many(1, *components, parent=parent, prefab=prefab)[0])
        if name is not None:
            self._names.name_each(np.array([id]), [name])
        return Entity(self, id)

    def spawn_many(
        self, count: int, *components: Component, parent: Entities | None = None, prefab: PathLike | None = None
    ) -> Array:
        """Spawns `count` entities and returns their ids. A field, or `parent`, can be given one value or `count`."""
        self._check_structural("spawn_many")
        values, insert = values_of(components, count, copy=prefab is not None), self._inserter(prefab)
        parents = parents_of(parent, count)
        if parents is not None:
            parents = self._directory.indices(parents)
        ids = self._reserve(count)
        insert(ids, values)
        if parents is not None:
            self._link(ids & INDEX, parents)
        return ids

    def add(self, entities: Entities, *components: Component) -> None:
        """Adds components, or replaces their values where an entity already has them."""
        self._check_structural("add")
        ids = as_ids(entities)
        self._add(ids, values_of(components, len(ids)))

    def remove(self, entities: Entities, *kinds: type[Component]) -> None:
        """Removes components from the entities that have them."""
        self._check_structural("remove")
        if WorldTransform in kinds or not all(isinstance(kind, type) and issubclass(kind, Component) for kind in kinds):
            raise EcsError("`remove` takes component classes, other than WorldTransform")
        removed = {*kinds, *([WorldTransform] if Transform in kinds else [])}
        indices = sorted_set(self._directory.indices(as_ids(entities)))
        for number, picked in self._directory.by_archetype(indices):
            source = self._archetypes[number]
            if lost := removed & source.stores.keys():
                self._note_removal(lost, indices[picked])
                self._move(source, self._archetype(source.stores.keys() - lost), indices[picked], {})

    def despawn(self, entities: Entities) -> None:
        """Despawns the entities and all their descendants."""
        self._check_structural("despawn")
        indices = self._hierarchy.with_descendants(self._directory.indices(as_ids(entities)))
        self._link(indices, np.zeros_like(indices))
        for number, picked in self._directory.by_archetype(indices):
            self._note_removal(self._archetypes[number].stores, indices[picked])
            self._vacate(self._archetypes[number], self._directory.row[indices[picked]])
        self._names.forget(indices)
        self._directory.free(indices)

    def set_parent(self, entities: Entities, parent: Entities | None) -> None:
        """Gives the entities one parent, one each, or none. Their `Transform` values are kept as they are."""
        self._check_structural("set_parent")
        children = self._directory.indices(as_ids(entities))
        parents = parents_of(parent, len(children))
        self._reparent(children, np.zeros_like(children) if parents is None else self._directory.indices(parents))

    # For the engine

    def _find(self, name: str, owner: int = 0) -> int | None:
        if (id := self._names.find(name, owner)) is None and (owner or "/" in name):
            self._complete(owner)
            return self._names.find(name, owner)
        return id

    def _complete(self, id: int) -> None:
        """Spawns a new model's nodes now, and not when the tick ends, unless a system may be holding their columns."""
        if self._spawn_parts and (self._system is None or self._system[1].exclusive):
            self._spawn_parts(id)

    def _advance(self) -> int:
        """Returns the current change tick, and makes every later change newer than it."""
        self._tick += 1
        return self._tick - 1

    def _flush(self) -> None:
        if self._lent:
            lent, self._lent = self._lent, {}
            for columns in lent:
                columns.flush()

    def _watch(self, kind: type[Record]) -> None:
        self._watched.add(kind)
        for archetype in self._archetypes:
            if kind in archetype.stores:
                archetype.stores[kind].watch()

    def _matching(self, required: Kinds, excluded: Kinds = ()) -> list[Archetype]:
        """The archetypes that have entities, all of `required` and none of `excluded`. Do not change the list."""
        if (found := self._occupied.get((required, excluded))) is not None:
            return found
        if (required, excluded) not in self._matches:
            self._matches[required, excluded] = [
                archetype
                for archetype in self._archetypes
                if archetype.stores.keys() >= set(required) and archetype.stores.keys().isdisjoint(excluded)
            ]
        found = self._occupied[required, excluded] = [each for each in self._matches[required, excluded] if each.count]
        return found

    def _ids_with(self, required: Kinds, excluded: Kinds = ()) -> Array:
        return np.concatenate([np.zeros(0, np.int64), *(each.ids for each in self._matching(required, excluded))])

    def _place_of(self, id: int) -> tuple[Archetype, int]:
        index = self._directory.index(id)
        return self._archetypes[self._directory.archetype.item(index)], self._directory.row.item(index)

    def _having(self, kind: type[Component], ids: Array) -> Array:
        """For each id, whether it is alive and has the component."""
        has = np.array([kind in archetype.stores for archetype in self._archetypes] + [False])
        having: Array = has[self._directory.archetype[ids & INDEX]] & self._directory.alive(ids)
        return having

    def _gather(self, kind: type[Record], ids: Array, names: Iterable[str] | None = None) -> dict[str, Any]:
        """Copies of a component's fields for living entities, with the defaults for those that lack it."""
        names, places = kind._fields if names is None else names, self._places(kind, ids)
        if places and len(places[0][1]) == len(ids):
            store, rows, _ = places[0]
            return {name: store.columns[name].take(rows, 0) for name in names}
        found = {name: kind._fields[name].default[None].repeat(len(ids), axis=0) for name in names}
        for store, rows, picked in places:
            for name, column in found.items():
                column[picked] = store.columns[name].take(rows, 0)
        return found

    def _scatter(self, kind: type[Record], ids: Array, values: Mapping[str, Array]) -> None:
        """Writes one value for each living entity that has the component."""
        for store, rows, picked in self._places(kind, ids):
            for name, column in values.items():
                store.write(name, rows, column if len(rows) == len(column) == len(ids) else column[picked], self._tick)

    def _places(self, kind: type[Record], ids: Array) -> list[tuple[Store, Array, Array]]:
        """Each store that holds some of the entities, their rows there, and their positions in `ids`."""
        indices, directory = ids & INDEX, self._directory
        return [
            (store, directory.row[indices[picked]], picked)
            for number, picked in directory.by_archetype(indices)
            if (store := self._archetypes[number].stores.get(kind))
        ]

    def _set_resource(self, kind: type[Record], values: Mapping[str, Array]) -> None:
        self._register(kind)
        self._resources[kind] = Store(kind, self._changes[kind])
        self._resources[kind].append(1, values, self._tick)

    def _reserve(self, count: int) -> Array:
        ids = self._directory.reserve(count)
        self._keep_up()
        return ids

    def _reserve_one(self) -> int:
        id = self._directory.reserve_one()
        self._keep_up()
        return id

    def _keep_up(self) -> None:
        if self._capacity < len(self._directory.ids):
            self._capacity = len(self._directory.ids)
            self._hierarchy.reserve(self._capacity)
            self._transforms.reserve(self._capacity)

    def _insert(self, ids: Array, values: Values) -> None:
        """Makes reserved ids alive."""
        self._begin_layout_change()
        archetype = self._archetype(values)
        indices = ids & INDEX
        self._directory.archetype[indices] = archetype.number
        self._directory.row[indices] = archetype.append_ids(ids)
        for kind, store in archetype.stores.items():
            store.append(len(ids), values.get(kind, {}), self._tick)

    def _insert_one(self, id: int, values: Values) -> None:
        self._begin_layout_change()
        archetype = self._archetype(values)
        self._directory.archetype[id & INDEX] = archetype.number
        self._directory.row[id & INDEX] = archetype.append_id(id)
        for kind, store in archetype.stores.items():
            store.append_one(values.get(kind, {}), self._tick)

    def _inserter(self, prefab: PathLike | None) -> Insert:
        if prefab is None:
            return self._insert
        if self._prefabs is None:
            raise EcsError("only an App's world can spawn prefabs")
        return self._prefabs(prefab)

    def _add(self, ids: Array, values: Values) -> None:
        for kind in values:
            self._register(kind)
        indices, first = np.unique(self._directory.indices(ids)[::-1], return_index=True)
        last = len(ids) - 1 - first  # of an entity named twice, the later values win
        for number, picked in self._directory.by_archetype(indices):
            source = self._archetypes[number]
            own: Values = {
                kind: {name: _select(field, given, last[picked]) for name, field in kind._fields.items()}
                for kind, given in values.items()
            }
            for kind in own.keys() & source.stores.keys():
                for name, column in own[kind].items():
                    source.stores[kind].write(name, self._directory.row[indices[picked]], column, self._tick)
            target = self._archetype([*source.stores, *values])
            if target is not source:
                self._move(source, target, indices[picked], own)

    def _link(self, children: Array, parents: Array) -> None:
        self._hierarchy.link(children, parents)
        self._transforms.invalidate(children)

    def _reparent(self, children: Array, parents: Array) -> None:
        if looped := self._hierarchy.cycle_if_linked(children, parents):
            raise EcsError(f"{self.entity_at(looped)} would become its own ancestor")
        self._link(children, parents)

    def _register(self, kind: type[Record]) -> None:
        """A class takes the place of one that the same statement made before."""
        old = self._registry.get(kind.__name__)
        if old and old is not kind and old not in self._declared and _origin(old) == _origin(kind):
            for warning in replace_class(self, old, kind):
                self._warn(warning)
        self._registry.add(kind)

    def _archetype(self, kinds: Iterable[Any]) -> Archetype:
        key = frozenset(kinds)
        if Transform in key:
            key |= {WorldTransform}
        if key not in self._archetype_of:
            for kind in sorted(key, key=lambda kind: kind.__name__):
                self._register(kind)
        if key not in self._archetype_of:
            stores = {  # WorldTransform's has only its ticks: the values are derived
                kind: Store(Component if kind is WorldTransform else kind, self._changes[kind])
                for kind in sorted(key, key=lambda kind: kind.__name__)
            }
            archetype = Archetype(len(self._archetypes), stores)
            for kind in self._watched & key:
                archetype.stores[kind].watch()
            self._archetypes.append(archetype)
            self._archetype_of[key] = archetype
            self._matches.clear()
        return self._archetype_of[key]

    def _move(self, source: Archetype, target: Archetype, indices: Array, values: Values) -> None:
        self._begin_layout_change()
        rows = self._directory.row[indices]
        for kind, store in target.stores.items():
            if kind in source.stores:
                store.append_from(source.stores[kind], rows)
            else:
                store.append(len(rows), values.get(kind, {}), self._tick)
        self._directory.archetype[indices] = target.number
        self._directory.row[indices] = target.append_ids(source.ids[rows])
        self._vacate(source, rows)

    def _vacate(self, archetype: Archetype, rows: Array) -> None:
        self._begin_layout_change()
        refilled = archetype.remove(rows)
        self._directory.row[archetype.ids[refilled] & INDEX] = refilled

    def _begin_layout_change(self) -> None:
        self._flush()
        self._layout += 1
        self._occupied.clear()

    def _note_removal(self, kinds: Iterable[type[Record]], indices: Array) -> None:
        for kind in kinds:
            for log in self._removal_logs.get(kind, ()):
                log.append(self._directory.ids[indices])
            if kind is Transform:
                self._transforms.reset(indices)

    def _check_name(self, name: str | None, taken: Container[str] = ()) -> None:
        if name is not None and (not isinstance(name, str) or not name):
            raise EcsError(f"an entity's name is a string that is not empty, not {name!r}")
        if name is not None and (name in taken or self._names.find(name)):
            raise EcsError(f"an entity is already called `{name}`")

    def _check_structural(self, method: str) -> None:
        if self._system and not self._system[1].exclusive:
            raise AccessError(f"system `{self._system[0]}` called `world.{method}`; use `ctx.commands.{method}`")
        self._flush()

    def _check_write(self, kind: type[Record]) -> None:
        access = self._system[1] if self._system else None
        if kind is WorldTransform or (access and not access.exclusive and kind not in access.writes):
            raise self._write_refused(kind, "its `access`")

    def _write_refused(self, kind: type[Record], place: str) -> AccessError:
        writer = f"system `{self._system[0]}`" if self._system else "a caller"
        if kind is WorldTransform:
            return AccessError(f"{writer} wrote WorldTransform, which is derived and read-only; write Transform")
        return AccessError(f"{writer} wrote {kind.__name__} without `mut`; put `mut {kind.__name__}` in {place}")


def _origin(kind: type[Record]) -> tuple[str, str, bool]:
    return kind.__module__, kind.__qualname__, issubclass(kind, Resource)


def _select(field: Field, given: Mapping[str, Array], positions: Sequence[int] | Array) -> Array:
    value = given.get(field.name, field.default)
    return value if value.shape == field.shape else value[positions]
