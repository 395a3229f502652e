"""A component's columns for the rows that a query picked in one archetype."""

from typing import TYPE_CHECKING, Any

import numpy as np

from cinder.core.arrays import Array, read_only
from cinder.core.errors import EcsError
from cinder.ecs import fields
from cinder.ecs.directory import INDEX
from cinder.ecs.fields import Field
from cinder.ecs.terms import Term
from cinder.ecs.transform import WorldTransform

if TYPE_CHECKING:
    from cinder.ecs.archetype import Archetype
    from cinder.ecs.world import World


class Columns:
    """With `rows` None the arrays are the columns themselves. Otherwise they are copies, which `flush` writes back."""

    def __init__(self, world: "World", archetype: "Archetype", term: Term, rows: Array | None) -> None:
        self._world = world
        self._archetype = archetype
        self._store = archetype.stores[term.kind]
        self._term = term
        self.mutable = term.mutable
        self._rows = rows
        self._taken: dict[Field, Array] = {}
        self._as_taken: dict[Field, Array] = {}
        self._names: list[str] = []  # of those taken
        self._enums: list[Field] = []
        self._layout = world.layout_revision

    def get(self, field: Field) -> Array:
        if self._layout != self._world.layout_revision:
            raise EcsError(f"this view of {self._term.kind.__name__} was kept while entities changed; query again")
        if (column := self._taken.get(field)) is None:
            column = self._taken[field] = self._take(field)
            self._names.append(field.name)
            self._enums += [field] * isinstance(fields.item_of(field), fields.Enum)
        if self.mutable:
            self._world._lent[self] = None
            self._store.lend(field.name, self._world.change_tick)
        return column

    def _take(self, field: Field) -> Array:
        rows = slice(None) if self._rows is None else self._rows
        if self._term.kind is WorldTransform:
            return read_only(self._world.transforms.column(field.name, self._archetype.ids[rows] & INDEX))
        column = self._store.column(field)[rows]
        if not self.mutable:
            return read_only(column)
        if self._rows is not None:
            self._as_taken[field] = column.copy()
        return column

    def set(self, field: Field, value: Any) -> None:
        if not self.mutable:
            raise self._world._write_refused(self._term.kind, "its query")
        column = self.get(field)
        if value is not column:  # as it is after `view.field += x`
            values = field.coerce(value, in_range=False)
            if values.shape not in (field.shape, column.shape):
                raise EcsError(f"`{field.label}` has {len(column)} rows here, but was given {len(values)}")
            column[...] = values
        if self._rows is not None:
            self.flush()

    def values(self) -> dict[str, Array]:
        return {name: self.get(field).copy() for name, field in self._term.kind._fields.items()}

    def flush(self) -> None:
        """Makes whatever has been written count."""
        for field in self._enums:
            field.coerce(self._taken[field])
        if self._rows is None:
            self._store.lend_all(self._names, self._world.change_tick)
            return
        for field, column in self._taken.items():
            written = np.flatnonzero((column != self._as_taken[field]).reshape(len(column), -1).any(axis=1))
            self._store.write(field.name, self._rows[written], column[written], self._world.change_tick)
            self._as_taken[field][written] = column[written]
