"""Storage: entities with the same set of components share an archetype, with one contiguous column per field."""

from collections.abc import Iterable, Mapping

import numpy as np

from cinder.core.arrays import Array, grown
from cinder.ecs import kernels
from cinder.ecs.component import Component, Record
from cinder.ecs.fields import Field


def _words(column: Array) -> Array:
    return column.reshape(len(column), -1).view(np.uint32)


class Store:
    """One component's columns in one archetype, and the tick at which each row was added and last changed.

    numpy writes cannot be observed. So `lend` only notes that a column may be written, and the first reader to ask what
    changed has `settle` compare it with a shadow copy. A component that nothing watches has no shadow and no such cost.
    """

    def __init__(self, kind: type[Record]) -> None:
        self.kind = kind
        self.count = 0
        self.columns = {name: np.zeros((0, *field.shape), field.dtype) for name, field in kind._fields.items()}
        self.added = np.zeros(0, np.int64)
        self.changed = np.zeros(0, np.int64)
        self.last_changed = 0
        self._shadows: dict[str, Array] = {}
        self._lent: dict[str, int] = {}

    def column(self, field: Field) -> Array:
        return self.columns[field.name][: self.count]

    def watch(self) -> None:
        if not self._shadows:
            self._shadows = {name: column.copy() for name, column in self.columns.items()}

    def lend(self, name: str, tick: int) -> None:
        if self._shadows:
            self._lent[name] = tick

    def settle(self) -> None:
        """Stamps the rows that differ in the columns that were lent."""
        if not self._lent:
            return
        count = self.count
        for name, tick in sorted(self._lent.items(), key=lambda item: item[1]) if count else ():
            tick = max(tick, self.last_changed)
            column, shadow = self.columns[name][:count], self._shadows[name][:count]
            if column.dtype.kind in "bO":
                rows = np.flatnonzero(column != shadow)
                shadow[rows], self.changed[rows] = column[rows], tick
                found = len(rows) > 0
            else:
                found = kernels.stamp_differences(_words(column), _words(shadow), self.changed, tick)
            if found:
                self.last_changed = tick
        self._lent.clear()

    def write(self, name: str, rows: Array, values: Array, tick: int) -> None:
        """Sets some rows of a column, and stamps those that differ."""
        column = self.columns[name]
        column[rows] = values
        if self._shadows and len(rows) == 1:  # for one row, lists compare several times faster than arrays
            own, shadow = slice(rows[0], rows[0] + 1), self._shadows[name]
            if column[own].tolist() != shadow[own].tolist():
                shadow[own] = column[own]
                self.changed[own] = self.last_changed = tick
        elif self._shadows and len(rows):
            shadow = self._shadows[name]
            differs = (column[rows] != shadow[rows]).reshape(len(rows), -1).any(axis=1)
            if differs.any():
                shadow[rows] = values
                self.changed[rows[differs]] = self.last_changed = tick

    def append(self, count: int, values: Mapping[str, Array], tick: int) -> None:
        """Adds rows. Fields absent from `values` take their defaults."""
        rows = self._extend(count)
        for name, field in self.kind._fields.items():
            self.columns[name][rows] = values.get(name, field.default)
        for name, shadow in self._shadows.items():
            shadow[rows] = self.columns[name][rows]
        self.added[rows] = self.changed[rows] = self.last_changed = tick

    def append_from(self, other: "Store", picked: Array) -> None:
        """Adds copies of another store's rows, with their ticks."""
        other.settle()
        rows = self._extend(len(picked))
        for target, source in zip(self._arrays(), other._arrays(), strict=True):
            target[rows] = source[picked]
        self.last_changed = max(self.last_changed, other.last_changed)

    def compact(self, holes: Array, fillers: Array, count: int) -> None:
        for array in self._arrays():
            array[holes] = array[fillers]
        self.count = count

    def _arrays(self) -> list[Array]:
        return [self.added, self.changed, *self.columns.values(), *self._shadows.values()]

    def _extend(self, count: int) -> slice:
        start, self.count = self.count, self.count + count
        if self.count > len(self.added):
            self.added, self.changed = grown(self.added, self.count), grown(self.changed, self.count)
            for arrays in (self.columns, self._shadows):
                arrays.update({name: grown(array, self.count) for name, array in arrays.items()})
        return slice(start, self.count)


class Archetype:
    def __init__(self, number: int, kinds: Iterable[type[Component]]) -> None:
        self.number = number
        self.stores: dict[type[Record], Store] = {kind: Store(kind) for kind in kinds}
        self.count = 0
        self._ids = np.zeros(0, np.int64)

    @property
    def ids(self) -> Array:
        return self._ids[: self.count]

    def append_ids(self, ids: Array) -> Array:
        """Adds entities, whose values the caller appends to each store. Returns their rows."""
        start, self.count = self.count, self.count + len(ids)
        self._ids = grown(self._ids, self.count)
        self._ids[start : self.count] = ids
        return np.arange(start, self.count)

    def remove(self, rows: Array) -> Array:
        """Removes distinct rows by moving the last ones into their places. Returns the rows that were refilled."""
        count = self.count - len(rows)
        holes: Array = rows[rows < count]
        stays = np.ones(len(rows), bool)
        stays[rows[rows >= count] - count] = False
        fillers = count + np.flatnonzero(stays)
        self._ids[holes] = self._ids[fillers]
        for store in self.stores.values():
            store.compact(holes, fillers, count)
        self.count = count
        return holes
