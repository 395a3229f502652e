"""The world: every entity, with its components, and the resources."""

import math
import re
import sys
import warnings
from collections import defaultdict
from collections.abc import Callable, Collection, Container, Iterable, Mapping, Sequence
from operator import attrgetter, methodcaller
from types import FrameType
from typing import TYPE_CHECKING, Any, SupportsIndex, TypeVar, overload

import numpy as np

from cinder.core.arrays import Array
from cinder.core.errors import AccessError, EcsError, suggest
from cinder.ecs import bulk, kernels
from cinder.ecs.archetype import Archetype, Changes, Store
from cinder.ecs.backlog import Backlog, Reader, Seen
from cinder.ecs.component import Component, Record, Registry, Resource
from cinder.ecs.directory import INDEX, Directory
from cinder.ecs.entity import Entity, Row
from cinder.ecs.fields import Field
from cinder.ecs.finite import FiniteCheck
from cinder.ecs.hierarchy import Hierarchy
from cinder.ecs.names import Names
from cinder.ecs.propagation import Propagation
from cinder.ecs.query import Matches, Query
from cinder.ecs.refit import forget_queries, replace_class
from cinder.ecs.terms import Access, QuerySpec, parse_picking, parse_query
from cinder.ecs.transform import Transform, WorldTransform
from cinder.ecs.values import Entities, PathLike, Values, as_ids, one_id, parents_of, sorted_set, values_of
from cinder.ecs.view import Columns
from cinder.manifest.document import ENGINE_SCOPE
from cinder.manifest.grammar import TextError

if TYPE_CHECKING:
    from cinder.ecs.places import PlaceIndex

R = TypeVar("R", bound=Resource)
T = TypeVar("T")
_FEW = 256
_NUMBER = attrgetter("number")
Kinds = tuple[type[Record], ...]
Insert = Callable[[Array, Values], None]
"""Makes reserved ids alive, with these values."""


def _parsed(parse: Callable[[str, Registry], QuerySpec], text: str, registry: Registry) -> QuerySpec:
    try:
        return parse(text, registry)
    except TextError as error:
        raise EcsError(f"in the query `{text}`: {error}" + (f"; {error.hint}" if error.hint else "")) from None


class World:
    """All the entities and resources. It is `ctx.world` and `app.world`.

    Wherever a method takes `entities`, it takes one `Entity` or id, or a sequence or array of them.
    """

    def __init__(self, kinds: Iterable[type[Record]] = (), *, interpolate: bool = False) -> None:
        self.registry = Registry(kinds)
        for kind in (Transform, WorldTransform):
            self.registry.add(kind, ENGINE_SCOPE)
        self._declared = set(self.registry)  # the project's, which only a reload changes
        self._changes: dict[type[Record], Changes] = defaultdict(Changes)
        self.directory = Directory()
        self.hierarchy = Hierarchy()
        self.names = Names(self.directory)
        self.transforms = Propagation(self, interpolate)
        self.finite = FiniteCheck(self)
        self.archetypes: list[Archetype] = []
        self._archetype_of: dict[frozenset[type[Component]], Archetype] = {}
        self._matches: dict[tuple[Kinds, Kinds], list[Archetype]] = {}
        self._holders: dict[type[Component], Array] = {}  # by archetype, whether it has the component
        self.resource_stores: dict[type[Record], Store] = {}
        self.queries: dict[tuple[str, str], Query] = {}
        self._asked: dict[Query, Seen] = {}  # by the running system, with how far each had got before
        self.backlog: Backlog | None = None
        self._watched: set[type[Record]] = {Transform}
        self._removal_logs: dict[type[Record], list[list[Array]]] = {}
        self._lent: dict[Columns, None] = {}  # the views that may have been written
        self._remembered: dict[object, Any] = {}
        self._pickings: dict[tuple[str, int], QuerySpec] = {}
        self._indices: dict[QuerySpec, PlaceIndex] = {}
        self._capacity = 0  # the length of the arrays by entity index
        self.change_tick = 1  # orders changes; it has nothing to do with fixed steps
        self.first_tick = 1  # no row's stamp is older
        self.tick_offset = 0  # what the last restore added to its snapshot's stamps
        self.layout_revision = 0  # counts the times that rows have moved
        self.replacements = 0  # counts the times that one scene has taken the place of another
        self.running_system: tuple[str, Access] | None = None
        self.prefab_source: Callable[[PathLike], Insert] | None = None
        self.spawn_parts: Callable[[int], None] | None = None  # the nodes of this entity's model, or with 0 of any
        self.warn: Callable[[str], None] = warnings.warn
        self.on_occupancy: Callable[[], None] = lambda: None  # is told when an archetype fills or empties
        self.on_use: Callable[[type[Record]], None] = lambda kind: None  # is told before the world first holds one

    def __len__(self) -> int:
        return sum(archetype.count for archetype in self.matching(()))

    # Finding things

    def entity(self, name_or_id: str | SupportsIndex) -> Entity:
        """The entity with this name (`door`, `field[3]`, or `hero/hand` for a model's node) or id."""
        if not isinstance(name_or_id, str):
            self.directory.index(one_id(name_or_id))
            return Entity(self, one_id(name_or_id))
        id = self._find(name_or_id)
        if id is None:
            raise EcsError(f"no entity is called `{name_or_id}`; {suggest(name_or_id, self.names.known())}")
        return Entity(self, id)

    @overload
    def entity_at(self, index: Array) -> Array: ...  # type: ignore[overload-overlap]

    @overload
    def entity_at(self, index: SupportsIndex) -> Entity | None: ...

    def entity_at(self, index: SupportsIndex | Array) -> Entity | Array | None:
        """The entity that a pixel of `entity_id` shows, or None. For an array of pixels, their ids, with 0 for none."""
        if isinstance(index, np.ndarray) and index.ndim:
            return self.directory.ids_at(as_ids(index)).reshape(index.shape)
        id = int(self.directory.ids_at(np.array([one_id(index)]))[0])
        return Entity(self, id) if id else None

    def single(self, kind: type[Component]) -> Entity:
        """The one entity that has this component."""
        return self._remembered.get(("single", kind)) or self._remember(("single", kind), self._single(kind))

    def _single(self, kind: type[Component]) -> Entity:
        archetypes = self.matching((kind,))
        if len(archetypes) != 1 or archetypes[0].count != 1:
            count = sum(archetype.count for archetype in archetypes)
            raise EcsError(f"expected exactly one entity with {kind.__name__}, but there are {count}")
        return Entity(self, archetypes[0].ids.item())

    def query(self, text: str) -> Matches:
        """Returns the entities that match, such as "mut Transform, Health".

        Iterate over the result for a tuple of column views for each archetype. It also has `count` and `entities`.
        `changed` and `added` mean since the same system last ran the same query.
        """
        if self.registry.contested:  # a plug-in's Python means its own classes, whoever has called it
            text = self.registry.respelt(text, sys._getframe(1).f_globals.get("__name__", ""))
        key = (self.running_system[0] if self.running_system else "", text)
        if key not in self.queries:
            spec = _parsed(parse_query, text, self.registry)
            for term in spec.terms:
                if term.mutable:
                    self.check_write(term.kind)
            self.queries[key] = Query(self, spec, Reader(*key))
        if self.running_system is None:
            self.flush()
        return Matches(self.queries[key].run())

    def resource(self, kind: type[R]) -> R:
        """The world's one instance of a resource. It starts with its defaults."""
        if (
            isinstance(kind, type)
            and (record := self._remembered.get(kind)) is not None
            and kind in self.resource_stores
        ):
            return record  # type: ignore[no-any-return]
        if not (isinstance(kind, type) and kind in self.resource_stores):
            if not (isinstance(kind, type) and issubclass(kind, Resource)):
                raise EcsError(f"{getattr(kind, '__name__', kind)} is not a subclass of cinder.Resource")
            self._register(kind)
            if kind not in self.resource_stores:
                self.set_resource(kind, {})
        return self._remember(kind, kind._over(Row(self, kind)))

    # Many entities by id

    def gather(self, entities: Entities, field: Field, *, default: Any = bulk.REFUSED) -> Array:
        """A copy of one field, as in `gather(ids, Transform.position)`, with a row for each entity in their order.

        An id that is 0, is despawned or lacks the component gets `default`, and without one is an error.
        """
        return bulk.gather(self, as_ids(entities), field, self._holders_of(field), default)

    def scatter(
        self, entities: Entities, field: Field, values: Any, *, combine: str | None = None, skip_missing: bool = False
    ) -> None:
        """Sets one field, to one value or to one for each entity. A system needs `mut` for its component.

        Of a repeated id the last value counts, unless `combine` is `add`, `subtract`, `multiply`, `min` or `max`.
        """
        holders = self._holders_of(field)
        bulk.scatter(self, as_ids(entities), field, values, holders, combine=combine, skip_missing=skip_missing)

    def _holders_of(self, field: Field) -> bulk.Holders:
        if not isinstance(field, Field):
            raise EcsError(f"expected a component's field, such as `Transform.position`, not {str(field)[:60]!r}")
        known: bulk.Holders | None = self._remembered.get(key := (field, len(self.archetypes)))
        return known or self._remember(key, bulk.Holders(self, field))

    def has(self, entities: Entities, *kinds: type[Component]) -> Array:
        """Returns, for each entity, whether it is alive and has all these components."""
        has = self.directory.alive(ids := as_ids(entities))
        for kind in kinds:
            if not (isinstance(kind, type) and issubclass(kind, Component)):
                raise EcsError(f"`has` takes component classes, not {str(kind)[:60]!r}")
            has[has] = self.having(kind, ids[has])
        return has

    # By place. Distances are between the entities' origins in the world.

    def nearest(self, points: Any, query: str = "", *, within: Any = math.inf, exclude: Entities | None = None) -> Any:
        """For each of (n, 3) points, the id of the nearest entity that matches, or 0. For one point, one id.

        `within` and `exclude`, an entity to pass over, are one for all the points, or one for each.
        """
        return self._index_of(query).nearest(points, within, exclude)

    def within(self, point: Any, distance: float, query: str = "") -> Array:
        """Returns the ids of the entities that match and are at most `distance` from the point, nearest first."""
        return self._index_of(query).within(point, distance)

    def pairs(self, distance: float, query: str = "", other: str | None = None) -> tuple[Array, Array]:
        """Two arrays of ids: each pair of those that match and are at most so far apart, once. With `other`, the first
        of each pair matches `query`, and the second `other`."""
        return self._index_of(query).pairs(None if other is None else self._index_of(other), distance)

    def _index_of(self, text: str) -> "PlaceIndex":
        if (query := self.picking(text, sys._getframe(2))) not in self._indices:
            from cinder.ecs.places import PlaceIndex  # it has kernels

            self._indices[query] = PlaceIndex(self, query)
        return self._indices[query]

    def picking(self, text: str, caller: FrameType) -> QuerySpec:
        """A query that only picks entities, as the Python in a frame means it. "" picks all."""
        if not isinstance(text, str):
            raise EcsError(f'expected a query, such as "with Enemy", not {str(text)[:60]!r}')
        if self.registry.contested:
            text = self.registry.respelt(text, caller.f_globals.get("__name__", ""))
        if (key := (text, self.registry.revision)) not in self._pickings:
            registry = self.registry.with_imported(re.findall(r"\w+", text))
            self._pickings[key] = _parsed(parse_picking, text, registry) if text.strip() else QuerySpec(())
        return self._pickings[key]

    def parents(self, entities: Entities) -> Array:
        """Returns the id of each entity's parent, or 0."""
        parents = self.hierarchy.parents[self.directory.indices(as_ids(entities))]
        return np.where(parents != 0, self.directory.ids[parents], 0)

    def with_descendants(self, entities: Entities) -> Array:
        """Returns the ids of the entities and of everything below them, each once."""
        ids: Array = self.directory.ids[self.hierarchy.with_descendants(self.directory.indices(as_ids(entities)))]
        return ids

    def jump(self, entities: Entities) -> None:
        """Marks a teleport: the entities are drawn where this tick leaves them, with no interpolation on the way."""
        self.transforms.jump(self.directory.indices(as_ids(entities)))

    # Changing structure. Inside a system, `ctx.commands` has the same methods.

    def spawn(
        self,
        *components: Component,
        name: str | None = None,
        parent: SupportsIndex | None = None,
        prefab: PathLike | None = None,
    ) -> Entity:
        """Makes one entity with these components, and returns it.

        With `prefab`, the entity is that file's root, and the fields given here override the root's.
        """
        self._check_structural("spawn")
        self._check_name(name)
        if parent is None and prefab is None:
            values = values_of(components, 1, copy=False)
            self._insert_one(id := self._reserve_one(), values)
        else:
            id = int(self.spawn_many(1, *components, parent=parent, prefab=prefab)[0])
        if name is not None:
            self.names.name_each(np.array([id]), [name])
        return Entity(self, id)

    def spawn_many(
        self, count: int, *components: Component, parent: Entities | None = None, prefab: PathLike | None = None
    ) -> Array:
        """Spawns `count` entities and returns their ids. A field, or `parent`, can be given one value or `count`."""
        self._check_structural("spawn_many")
        values, insert = values_of(components, count, copy=prefab is not None), self._inserter(prefab)
        parents = parents_of(parent, count)
        if parents is not None:
            parents = self.directory.indices(parents)
        ids = self.reserve_ids(count)
        insert(ids, values)
        if parents is not None:
            self.link(ids & INDEX, parents)
        return ids

    def add(self, entities: Entities, *components: Component) -> None:
        """Adds components, or replaces their values where an entity already has them."""
        self._check_structural("add")
        ids = as_ids(entities)
        self.add_values(ids, values_of(components, len(ids)))

    def remove(self, entities: Entities, *kinds: type[Component]) -> None:
        """Removes components from the entities that have them."""
        self._check_structural("remove")
        if WorldTransform in kinds or not all(isinstance(kind, type) and issubclass(kind, Component) for kind in kinds):
            raise EcsError("`remove` takes component classes, other than WorldTransform")
        removed = {*kinds, *([WorldTransform] if Transform in kinds else [])}
        indices = sorted_set(self.directory.indices(as_ids(entities)))
        for number, picked in self.directory.by_archetype(indices):
            source = self.archetypes[number]
            if lost := removed & source.stores.keys():
                self._note_removal(lost, indices[picked])
                self._move(source, self._archetype(source.stores.keys() - lost), indices[picked], {})

    def despawn(self, entities: Entities) -> None:
        """Despawns the entities and all their descendants."""
        self._check_structural("despawn")
        indices = self.hierarchy.with_descendants(self.directory.indices(as_ids(entities)))
        self.link(indices, np.zeros_like(indices))
        for number, picked in self.directory.by_archetype(indices):
            self._note_removal(self.archetypes[number].stores, indices[picked])
            self._vacate(self.archetypes[number], self.directory.row[indices[picked]])
        self.names.forget(indices)
        self.directory.free(indices)

    def set_parent(self, entities: Entities, parent: Entities | None) -> None:
        """Gives the entities one parent, one each, or none. Their `Transform` values are kept as they are."""
        self._check_structural("set_parent")
        children = self.directory.indices(as_ids(entities))
        parents = parents_of(parent, len(children))
        self.reparent(children, np.zeros_like(children) if parents is None else self.directory.indices(parents))

    # For the engine

    def _find(self, name: str, owner: int = 0) -> int | None:
        if (id := self.names.find(name, owner)) is None and (owner or "/" in name):
            self._complete(owner)
            return self.names.find(name, owner)
        return id

    def _complete(self, id: int) -> None:
        """Spawns a new model's nodes now, and not when the tick ends, unless a system may be holding their columns."""
        if self.spawn_parts and (self.running_system is None or self.running_system[1].exclusive):
            self.spawn_parts(id)

    def advance_change_tick(self) -> int:
        """Returns the current change tick, and makes every later change newer than it."""
        self.change_tick = (tick := self.change_tick) + 1
        return tick

    def restored_tick(self, tick: int) -> int:
        """What a change tick of the snapshot that has just been restored has become."""
        return max(tick + self.tick_offset, self.first_tick - 1)

    def flush(self) -> None:
        if self._lent:
            lent = list(self._lent)
            self._lent.clear()
            for columns in lent:
                columns.flush()

    def changes_of(self, kind: type[Record]) -> Changes:
        return self._changes[kind]

    def is_watched(self, kind: type[Record]) -> bool:
        return kind in self._watched

    def watch(self, kind: type[Record]) -> None:
        self._watched.add(kind)
        for archetype in self.archetypes:
            if kind in archetype.stores:
                archetype.stores[kind].watch()

    def matching(self, required: Kinds, excluded: Kinds = ()) -> list[Archetype]:
        """The archetypes that have entities, all of `required` and none of `excluded`. Do not change the list."""
        if (found := self._matches.get((required, excluded))) is None:
            found = [each for each in self.archetypes if each.count and each.fits(required, excluded)]
            self._matches[required, excluded] = found
        return found

    def _note_occupancy(self, archetype: Archetype) -> None:
        """For one that has just got its first rows, or lost its last. Empty archetypes then cost a query nothing."""
        for key, found in self._matches.items():
            if archetype.fits(*key):
                others = [each for each in found if each is not archetype]
                self._matches[key] = sorted([*others, archetype], key=_NUMBER) if archetype.count else others
        self.on_occupancy()

    def ids_with(self, required: Kinds, excluded: Kinds = ()) -> Array:
        return np.concatenate([np.zeros(0, np.int64), *(each.ids for each in self.matching(required, excluded))])

    def place_of(self, id: int) -> tuple[Archetype, int]:
        index = self.directory.index(id)
        return self.archetypes[self.directory.archetype.item(index)], self.directory.row.item(index)

    def having(self, kind: type[Component], ids: Array) -> Array:
        """For each id, whether it is alive and has the component."""
        if len(has := self._holders.get(kind, ids[:0])) != len(self.archetypes) + 1:
            has = self._holders[kind] = np.array([kind in each.stores for each in self.archetypes] + [False])
        having: Array = has[self.directory.archetype[ids & INDEX]] & self.directory.alive(ids)
        return having

    def read_columns(self, kind: type[Record], ids: Array, names: Collection[str] | None = None) -> dict[str, Any]:
        """Copies of a component's fields for living entities, with the defaults for those that lack it."""
        names, places = kind._fields if names is None else names, self._places(kind, ids)
        if places and len(places[0][1]) == len(ids):
            columns = map(places[0][0].columns.__getitem__, names)
            return dict(zip(names, map(methodcaller("take", places[0][1], 0), columns), strict=True))
        found = {name: kind._fields[name].default[None].repeat(len(ids), axis=0) for name in names}
        for store, rows, picked in places:
            for name, column in found.items():
                column[picked] = store.columns[name].take(rows, 0)
        return found

    def write_columns(self, kind: type[Record], ids: Array, values: Mapping[str, Array]) -> None:
        """Writes one value for each living entity that has the component."""
        for store, rows, picked in self._places(kind, ids):
            for name, column in values.items():
                own = column if len(rows) == len(column) == len(ids) else column[picked]
                store.write(name, rows, own, self.change_tick)

    def _places(self, kind: type[Record], ids: Array) -> list[tuple[Store, Array, Array]]:
        """Each store that holds some of the entities, their rows there, and their positions in `ids`."""
        if len(ids) > _FEW:
            return self._find_places(kind, ids)
        if (places := self._remembered.get(key := (kind, ids.tobytes()))) is None:
            places = self._remember(key, self._find_places(kind, ids))
        return places

    def _remember(self, key: object, value: T) -> T:
        """Until rows next move. Games and plug-ins ask for the same few entities in every frame."""
        if len(self._remembered) > _FEW:
            self._remembered.clear()
        self._remembered[key] = value
        return value

    def _find_places(self, kind: type[Record], ids: Array) -> list[tuple[Store, Array, Array]]:
        directory = self.directory
        if (
            number := kernels.rows_if_alike(
                ids & INDEX, directory.archetype, directory.row, rows := np.empty(len(ids), np.int64)
            )
        ) >= 0:
            return [(store, rows, np.arange(len(ids)))] if (store := self.archetypes[number].stores.get(kind)) else []
        parts = (
            (self.archetypes[number].stores.get(kind), picked) for number, picked in directory.by_archetype(ids & INDEX)
        )
        return [(store, rows[picked], picked) for store, picked in parts if store]

    def set_resource(self, kind: type[Record], values: Mapping[str, Array]) -> None:
        self._register(kind)
        self.resource_stores[kind] = Store(kind, self._changes[kind])
        self.resource_stores[kind].append(1, values, self.change_tick)

    def reserve_ids(self, count: int) -> Array:
        ids = self.directory.reserve(count)
        self.grow_tables()
        return ids

    def _reserve_one(self) -> int:
        id = self.directory.reserve_one()
        self.grow_tables()
        return id

    def grow_tables(self) -> None:
        if self._capacity < len(self.directory.ids):
            self._capacity = len(self.directory.ids)
            self.hierarchy.reserve(self._capacity)
            self.transforms.reserve(self._capacity)

    def insert_ids(self, ids: Array, values: Values) -> None:
        """Makes reserved ids alive."""
        archetype = self._archetype(values)
        self._begin_moving_rows()
        indices = ids & INDEX
        self.directory.archetype[indices] = archetype.number
        self.directory.row[indices] = archetype.append_ids(ids)
        for kind, store in archetype.stores.items():
            store.append(len(ids), values.get(kind, {}), self.change_tick)
        if archetype.count == len(ids):
            self._note_occupancy(archetype)

    def _insert_one(self, id: int, values: Values) -> None:
        archetype = self._archetype(values)
        self._begin_moving_rows()
        self.directory.archetype[id & INDEX] = archetype.number
        self.directory.row[id & INDEX] = archetype.append_id(id)
        for kind, store in archetype.stores.items():
            store.append_one(values.get(kind, {}), self.change_tick)
        if archetype.count == 1:
            self._note_occupancy(archetype)

    def _inserter(self, prefab: PathLike | None) -> Insert:
        if prefab is None:
            return self.insert_ids
        if self.prefab_source is None:
            raise EcsError("only an App's world can spawn prefabs")
        return self.prefab_source(prefab)

    def add_values(self, ids: Array, values: Values) -> None:
        for kind in values:
            self._register(kind)
        indices, first = np.unique(self.directory.indices(ids)[::-1], return_index=True)
        last = len(ids) - 1 - first  # of an entity named twice, the later values win
        for number, picked in self.directory.by_archetype(indices):
            source = self.archetypes[number]
            own: Values = {
                kind: {name: _select(field, given, last[picked]) for name, field in kind._fields.items()}
                for kind, given in values.items()
            }
            for kind in own.keys() & source.stores.keys():
                for name, column in own[kind].items():
                    source.stores[kind].write(name, self.directory.row[indices[picked]], column, self.change_tick)
            target = self._archetype([*source.stores, *values])
            if target is not source:
                self._move(source, target, indices[picked], own)

    def link(self, children: Array, parents: Array) -> None:
        self.hierarchy.link(children, parents)
        self.transforms.invalidate(children)

    def reparent(self, children: Array, parents: Array) -> None:
        if looped := self.hierarchy.cycle_if_linked(children, parents):
            raise EcsError(f"{self.entity_at(looped)} would become its own ancestor")
        self.link(children, parents)

    def _register(self, kind: type[Record]) -> None:
        """A class takes the place of one that the same statement made before."""
        old, revision = self.registry.rival_of(kind), self.registry.revision
        if old and old is not kind and old not in self._declared and _origin(old) == _origin(kind):
            for warning in replace_class(self, old, kind):
                self.warn(warning)
        self.registry.add(kind)
        if self.registry.revision != revision:
            forget_queries(self, kind)
        self.on_use(kind)

    def _archetype(self, kinds: Iterable[Any]) -> Archetype:
        """A new class can start its plug-in, which reads the world. So call this before any row moves."""
        key = frozenset(kinds)
        if Transform in key:
            key |= {WorldTransform}
        if key not in self._archetype_of:
            for kind in sorted(key, key=self.registry.sort_key):
                self._register(kind)
        if key not in self._archetype_of:
            stores = {  # WorldTransform's has only its ticks: the values are derived
                kind: Store(Component if kind is WorldTransform else kind, self._changes[kind])
                for kind in sorted(key, key=self.registry.sort_key)
            }
            archetype = Archetype(len(self.archetypes), stores)
            for kind in self._watched & key:
                archetype.stores[kind].watch()
            self.archetypes.append(archetype)
            self._archetype_of[key] = archetype
        return self._archetype_of[key]

    def _move(self, source: Archetype, target: Archetype, indices: Array, values: Values) -> None:
        self._begin_moving_rows()
        rows = self.directory.row[indices]
        for kind, store in target.stores.items():
            if kind in source.stores:
                store.append_from(source.stores[kind], rows)
            else:
                store.append(len(rows), values.get(kind, {}), self.change_tick)
        self.directory.archetype[indices] = target.number
        self.directory.row[indices] = target.append_ids(source.ids[rows])
        self._vacate(source, rows)
        if target.count == len(rows):
            self._note_occupancy(target)

    def _vacate(self, archetype: Archetype, rows: Array) -> None:
        self._begin_moving_rows()
        refilled = archetype.remove(rows)
        self.directory.row[archetype.ids[refilled] & INDEX] = refilled
        if not archetype.count:
            self._note_occupancy(archetype)

    def _begin_moving_rows(self) -> None:
        self.flush()
        self.layout_revision += 1
        self._remembered.clear()

    def _begin_layout_change(self) -> None:
        """For a change to the archetypes themselves."""
        self._begin_moving_rows()
        self._matches.clear()
        self._holders.clear()
        self._pickings.clear()
        self._indices.clear()
        for changes in self._changes.values():
            changes.layout += 1
        self.on_occupancy()

    def _note_removal(self, kinds: Iterable[type[Record]], indices: Array) -> None:
        for kind in kinds:
            for log in self._removal_logs.get(kind, ()):
                log.append(self.directory.ids[indices])
            if kind is Transform:
                self.transforms.reset(indices)

    def _check_name(self, name: str | None, taken: Container[str] = ()) -> None:
        if name is not None and (not isinstance(name, str) or not name):
            raise EcsError(f"an entity's name is a string that is not empty, not {name!r}")
        if name is not None and (name in taken or self.names.find(name)):
            raise EcsError(f"an entity is already called `{name}`")

    def _check_structural(self, method: str) -> None:
        if self.running_system and not self.running_system[1].exclusive:
            raise AccessError(f"system `{self.running_system[0]}` called `world.{method}`; use `ctx.commands.{method}`")
        self.flush()

    def check_write(self, kind: type[Record]) -> None:
        system = self.running_system
        if kind is WorldTransform or not (system is None or kind in system[1].writes or system[1].exclusive):
            raise self._write_refused(kind, "its `access`")

    def _write_refused(self, kind: type[Record], place: str) -> AccessError:
        writer = f"system `{self.running_system[0]}`" if self.running_system else "a caller"
        if kind is WorldTransform:
            return AccessError(f"{writer} wrote WorldTransform, which is derived and read-only; write Transform")
        name = self.registry.name_of(kind)
        return AccessError(f"{writer} wrote {name} without `mut`; put `mut {name}` in {place}")


def _origin(kind: type[Record]) -> tuple[str, str, bool]:
    return kind.__module__, kind.__qualname__, issubclass(kind, Resource)


def _select(field: Field, given: Mapping[str, Array], positions: Sequence[int] | Array) -> Array:
    value = given.get(field.name, field.default)
    return value if value.shape == field.shape else value[positions]
