"""One entity as an object. For many, use a query."""

from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from cinder.core.arrays import Array
from cinder.core.errors import EcsError, suggest
from cinder.ecs import fields
from cinder.ecs.component import Component, Record
from cinder.ecs.directory import INDEX
from cinder.ecs.fields import Field
from cinder.ecs.linked import LinkedRotation, LinkedVector
from cinder.ecs.transform import WorldTransform

if TYPE_CHECKING:
    from cinder.ecs.archetype import Store
    from cinder.ecs.world import World

C = TypeVar("C", bound=Component)


class Entity:
    """One thing in the world. Using a despawned entity raises `StaleHandleError`.

    `entity[Transform].position` reads or writes one field, and `Transform in entity` tests for a component.
    """

    __slots__ = ("id", "world")

    def __init__(self, world: "World", id: int) -> None:
        self.world = world
        """The world that it is in."""
        self.id = id
        """The number that stands for it in arrays."""

    @property
    def alive(self) -> bool:
        """False once the entity has been despawned."""
        return bool(self.world.directory.alive(np.array([self.id]))[0])

    @property
    def name(self) -> str | None:
        """Its name, or None if it has none."""
        self.world.directory.index(self.id)
        return self.world.names.of(self.id)

    @property
    def parent(self) -> "Entity | None":
        """Its parent, or None if it has none."""
        return self.world.entity_at(int(self.world.hierarchy.parents[self.world.directory.index(self.id)]))

    @property
    def children(self) -> "list[Entity]":
        """The entities whose parent it is."""
        directory = self.world.directory
        self.world._complete(self.id)
        indices = self.world.hierarchy.children(directory.index(self.id))
        return [Entity(self.world, id) for id in directory.ids[indices].tolist()]

    def find(self, name: str) -> "Entity":
        """Returns an entity of this prefab instance, added scene or model, by the name that it has in that file."""
        names = self.world.names
        self.world.directory.index(self.id)
        if id := self.world._find(name, self.id):
            return Entity(self.world, id)
        parts = self.world.directory.ids[names.parts(self.id)[:2000]].tolist()
        known = [own[1] for part in parts if (own := names.split(part))]
        raise EcsError(f"{self} has no part called `{name}`; {suggest(name, known)}")

    def __contains__(self, kind: type[Component]) -> bool:
        return kind in self.world.place_of(self.id)[0].stores

    def __getitem__(self, kind: type[C]) -> C:
        if (record := self.world._remembered.get(key := (self.id, kind))) is None:
            row = (_WorldRow if kind is WorldTransform else _EntityRow)(self.world, kind, self.id)
            record = self.world._remember(key, kind._over(row))
        return record

    def __index__(self) -> int:
        return self.id

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Entity) and other.id == self.id and other.world is self.world

    def __hash__(self) -> int:
        return hash(self.id)

    def __repr__(self) -> str:
        name = self.name if self.alive else None
        return f"entity `{name}`" if name else f"entity {self.id}"


class Row:
    """The values of a component or resource in one row of a store."""

    def __init__(self, world: "World", kind: type[Record]) -> None:
        self._world, self._kind = world, kind

    def place(self) -> "tuple[Store, int]":
        if self._kind not in self._world.resource_stores:  # a snapshot from before its first use has been restored
            self._world.set_resource(self._kind, {})
        return self._world.resource_stores[self._kind], 0

    def stored(self, field: Field) -> Any:
        store, row = self.place()
        return store.columns[field.name][row]

    def get(self, field: Field) -> Any:
        if field.is_plain:
            store, row = self.place()
            return store.columns[field.name].item(row)
        if not field.shape:
            return Entity(self._world, value) if (value := int(self.stored(field))) else None
        vector = self.stored(field).view(LinkedRotation if isinstance(field, fields.Quat) else LinkedVector).copy()
        vector.link = (self, field)
        return vector

    def set(self, field: Field, value: Any) -> None:
        self._world.check_write(self._kind)
        if (array := field.coerce(value)).shape != field.shape:
            raise field.wrong_type(value)
        store, row = self.place()
        store.write_one(field.name, row, array, self._world.change_tick)

    def values(self) -> dict[str, Array]:
        return {name: np.array(self.stored(field), field.dtype) for name, field in self._kind._fields.items()}


class _EntityRow(Row):
    def __init__(self, world: "World", kind: type[Record], id: int) -> None:
        self._world, self._kind, self._id = world, kind, id
        self._find()

    def place(self) -> "tuple[Store, int]":
        return self._place if self._layout == self._world.layout_revision else self._find()

    def _find(self) -> "tuple[Store, int]":
        archetype, row = self._world.place_of(self._id)
        if self._kind not in archetype.stores:
            has = ", ".join(kind.__name__ for kind in archetype.stores) or "no components"
            raise EcsError(f"{Entity(self._world, self._id)} has no {self._kind.__name__}; it has {has}")
        self._place, self._layout = (archetype.stores[self._kind], row), self._world.layout_revision
        return self._place


class _WorldRow(_EntityRow):
    def stored(self, field: Field) -> Any:
        self.place()
        self._world.transforms.update_shown()
        return self._world.transforms.column(field.name, np.array([self._id & INDEX]))[0]
