"""Storage: entities with the same set of components share an archetype, with one contiguous column per field."""

from collections.abc import Collection, Iterable, Mapping
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from cinder.core.arrays import Array, grown
from cinder.ecs import kernels
from cinder.ecs.component import Record
from cinder.ecs.fields import Field
from cinder.ecs.values import fill


class ChangesSnapshot(NamedTuple):
    last: int
    last_unchecked: int
    last_by_field: dict[str, int]


class StoreSnapshot(NamedTuple):
    columns: dict[str, Array]
    added: Array
    changed: Array
    last_changed: int
    lent: dict[str, tuple[int, Array]]
    """The tick and the shadow of each column that has yet to be compared."""


class Changes:
    """What all the stores of one component share, so that a reader learns in one step that nothing is new."""

    def __init__(self) -> None:
        self.lent: dict[Store, None] = {}
        self.last = 0
        self.last_unchecked = 0
        """When rows were last added, or given a number that is not finite."""
        self.last_by_field: dict[str, int] = {}
        self.layout = 0
        """Rises when any of them gains or loses rows."""

    def latest(self) -> int:
        """The tick of the last change or addition."""
        while self.lent:
            self.lent.popitem()[0].settle()
        return self.last

    def take_snapshot(self) -> ChangesSnapshot:
        return ChangesSnapshot(self.last, self.last_unchecked, self.last_by_field.copy())

    def restore_snapshot(self, saved: ChangesSnapshot, offset: int) -> None:
        self.last, self.last_unchecked = saved.last + offset, saved.last_unchecked + offset
        self.last_by_field = {name: tick + offset for name, tick in saved.last_by_field.items()}


class Store:
    """One component's columns in one archetype, and the tick at which each row was added and last changed.

    numpy writes cannot be observed. So `lend` only notes that a column may be written, and the first reader to ask what
    changed has `settle` compare it with a shadow copy. Only a column that is both watched and written has a shadow.
    """

    def __init__(self, kind: type[Record], changes: Changes) -> None:
        self.kind = kind
        self.count = 0
        self.columns = {name: np.zeros((0, *field.shape), field.dtype) for name, field in kind._fields.items()}
        self.added = np.zeros(0, np.int64)
        self.changed = np.zeros(0, np.int64)
        self.last_changed = 0
        self._changes = changes
        self._is_watched = False
        self._written: set[str] = set()
        self._shadows: dict[str, Array] = {}
        self._words: dict[str, tuple[Array, Array]] = {}  # numeric columns and their shadows, as kernels compare them
        self._lent: dict[str, int] = {}

    def column(self, field: Field) -> Array:
        return self.columns[field.name][: self.count]

    def watch(self) -> None:
        if not self._is_watched:
            self._is_watched = True
            self._shadows = {name: self.columns[name].copy() for name in self._written & self.columns.keys()}
            self._view_words()

    def lend(self, name: str, tick: int) -> None:
        """Before the column is first written, and then before or after any write."""
        self.lend_all((name,), tick)

    def lend_all(self, names: Collection[str], tick: int) -> None:
        if not self._written.issuperset(names):
            self._expect_writes(names)
        if self._is_watched:
            self._lent.update(dict.fromkeys(names, tick))
            self._changes.lent[self] = None

    def _expect_writes(self, names: Collection[str]) -> None:
        new = set(names) - self._written
        self._written |= new
        if self._is_watched:
            self._shadows |= {name: self.columns[name].copy() for name in new}
            self._view_words()

    def settle(self) -> None:
        """Stamps the rows that differ in the columns that were lent."""
        if not self._lent:
            return
        count = self.count
        for name, tick in sorted(self._lent.items(), key=itemgetter(1)) if count else ():
            if (words := self._words.get(name)) is None:
                self._compare(name, max(tick, self.last_changed))
            elif found := kernels.stamp_differences(*words, count, self.changed, tick := max(tick, self.last_changed)):
                self._note(name, tick, found)
        self._lent.clear()

    def _compare(self, name: str, tick: int) -> None:
        column, shadow = self.columns[name][: self.count], self._shadows[name][: self.count]
        if column.tobytes() != shadow.tobytes():  # of strings, these are the addresses
            rows = (column != shadow).nonzero()[0]
            shadow[:] = column
            self._stamp(name, rows, tick)

    def write(self, name: str, rows: Array, values: Array, tick: int, combine: np.ufunc | None = None) -> None:
        """Sets some rows of a column, or combines them with the values, and stamps those that differ."""
        if name not in self._written:
            self._expect_writes((name,))
        column = self.columns[name]
        if combine is not None:
            combine.at(column, rows, values)
        elif len(rows) > 256 and rows[-1] - rows[0] == len(rows) - 1 and (rows[1:] > rows[:-1]).all():
            column[rows[0] : rows[-1] + 1] = values  # ten times as fast
        else:
            column[rows] = values
        if words := self._words.get(name):
            if found := kernels.stamp_rows(*words, rows, self.changed, tick):
                self._note(name, tick, found)
        elif self._shadows:
            shadow, written = self._shadows[name], column[rows]
            differing = rows[(written != shadow[rows]).any(axis=tuple(range(1, written.ndim)))]
            shadow[rows] = written
            self._stamp(name, differing, tick)

    def write_one(self, name: str, row: int, value: Array, tick: int) -> None:
        """`write` for one row, at a fraction of its cost."""
        if name not in self._written:
            self._expect_writes((name,))
        cell = self.columns[name][row, ...]
        cell[...] = value
        if self._shadows and cell.tolist() != (shadow := self._shadows[name][row, ...]).tolist():
            shadow[...] = cell
            self.changed[row] = tick
            self._note(name, tick)

    def append(self, count: int, values: Mapping[str, Array], tick: int) -> None:
        """Adds rows. Fields absent from `values` take their defaults."""
        rows = self._extend(count)
        for name, field in self.kind._fields.items():
            fill(self.columns[name][rows], np.asarray(values.get(name, field.default)))
        for name, shadow in self._shadows.items():
            shadow[rows] = self.columns[name][rows]
        self.added[rows] = self.changed[rows] = tick
        self.last_changed = self._changes.last = self._changes.last_unchecked = tick

    def append_one(self, values: Mapping[str, Array], tick: int) -> None:
        """`append` for one row, at a fraction of its cost."""
        row = self.count
        self.count, self._changes.layout = row + 1, self._changes.layout + 1
        if row == len(self.added):
            self._grow()
        for name, field in self.kind._fields.items():
            self.columns[name][row, ...] = values.get(name, field.default)
        for name, shadow in self._shadows.items():
            shadow[row] = self.columns[name][row]
        self.added[row] = self.changed[row] = tick
        self.last_changed = self._changes.last = self._changes.last_unchecked = tick

    def append_from(self, other: "Store", picked: Array) -> None:
        """Adds copies of another store's rows, with their ticks."""
        other.settle()
        rows = self._extend(len(picked))
        for target, source in zip(self._arrays(shadows=False), other._arrays(shadows=False), strict=True):
            source.take(picked, 0, target[rows], "clip")  # the default mode goes through a buffer
        for name, shadow in self._shadows.items():
            shadow[rows] = self.columns[name][rows]
        self.last_changed = max(self.last_changed, other.last_changed)

    def compact(self, holes: Array, fillers: Array, count: int) -> None:
        for array in self._arrays() if len(holes) else ():
            array[holes] = array.take(fillers, 0)
        self.count, self._changes.layout = count, self._changes.layout + 1

    def reorder(self, order: Array) -> None:
        self.settle()
        for array in self._arrays():
            array[: self.count] = array.take(order, 0)

    def clear(self) -> None:
        self.count = 0
        self._lent.clear()

    def take_snapshot(self) -> StoreSnapshot:
        """It settles nothing, or a value that is then written back would count as changed."""
        rows = slice(self.count)
        columns = {name: column[rows].copy() for name, column in self.columns.items()}
        lent = {name: (tick, self._shadows[name][rows].copy()) for name, tick in self._lent.items()}
        return StoreSnapshot(columns, self.added[rows].copy(), self.changed[rows].copy(), self.last_changed, lent)

    def restore_snapshot(self, saved: StoreSnapshot, offset: int) -> None:
        """`offset` is added to its ticks."""
        self.clear()
        self._expect_writes(saved.lent)
        rows, columns, shadows = self._extend(len(saved.added)), self.columns, self._shadows
        np.add(saved.added, offset, self.added[rows])
        np.add(saved.changed, offset, self.changed[rows])
        self.last_changed = saved.last_changed + offset
        for name, values in saved.columns.items():
            columns[name][rows] = values
            if name in shadows:
                shadows[name][rows] = values
        for name, (tick, shadow) in saved.lent.items() if shadows else ():
            shadows[name][rows] = shadow
            self.lend(name, tick + offset)

    def _stamp(self, name: str, rows: Array, tick: int) -> None:
        if len(rows):
            self.changed[rows] = tick
            self._note(name, tick)

    def _note(self, name: str, tick: int, found: int = kernels.CHANGED) -> None:
        changes, self.last_changed = self._changes, tick
        changes.last = changes.last_by_field[name] = max(tick, changes.last)
        if found & kernels.NOT_FINITE:
            changes.last_unchecked = changes.last

    def _arrays(self, *, shadows: bool = True) -> list[Array]:
        return [self.added, self.changed, *self.columns.values(), *(self._shadows.values() if shadows else ())]

    def _extend(self, count: int) -> slice:
        start, self.count, self._changes.layout = self.count, self.count + count, self._changes.layout + 1
        if self.count > len(self.added):
            self._grow()
        return slice(start, self.count)

    def _grow(self) -> None:
        self.added, self.changed = grown(self.added, self.count), grown(self.changed, self.count)
        for arrays in (self.columns, self._shadows):
            arrays.update({name: grown(array, self.count) for name, array in arrays.items()})
        self._view_words()

    def _view_words(self) -> None:
        self._words = {
            name: (_words(self.columns[name]), _words(shadow))
            for name, shadow in self._shadows.items()
            if len(shadow) and shadow.dtype.kind not in "bO"
        }


def _words(column: Array) -> Array:
    return column.reshape(len(column), -1).view(np.uint32)


class Archetype:
    def __init__(self, number: int, stores: dict[type[Record], Store]) -> None:
        self.number = number
        self.stores = stores
        self.count = 0
        self._ids = np.zeros(0, np.int64)

    @property
    def ids(self) -> Array:
        return self._ids[: self.count]

    def fits(self, required: Iterable[type[Record]], excluded: Iterable[type[Record]]) -> bool:
        return self.stores.keys() >= set(required) and self.stores.keys().isdisjoint(excluded)

    def append_ids(self, ids: Array) -> Array:
        """Adds entities, whose values the caller appends to each store. Returns their rows."""
        start, self.count = self.count, self.count + len(ids)
        self._ids = grown(self._ids, self.count)
        self._ids[start : self.count] = ids
        return np.arange(start, self.count)

    def append_id(self, id: int) -> int:
        row = self.count
        self.count = row + 1
        if row == len(self._ids):
            self._ids = grown(self._ids, self.count)
        self._ids[row] = id
        return row

    def clear(self) -> None:
        self.count = 0
        for store in self.stores.values():
            store.clear()

    def reorder(self, order: Array) -> None:
        self._ids[: self.count] = self._ids[order]
        for store in self.stores.values():
            store.reorder(order)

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
