"""`cinder.Table`: what a table manifest is compiled into."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import repeat
from typing import Any, Generic, TypeVar

import numpy as np

from cinder.core.arrays import Array, read_only
from cinder.core.errors import AccessError, EcsError, suggest
from cinder.ecs.component import Record, fields_of, record_over
from cinder.ecs.fields import Field

R = TypeVar("R", bound=Record)


class UnknownRowError(EcsError, KeyError):
    def __str__(self) -> str:
        return str(self.args[0])


class _Cells:
    """One row, or with a slice all of them."""

    def __init__(self, columns: Mapping[str, Array], row: int | slice) -> None:
        self._columns, self._row = columns, row

    def get(self, field: Field) -> Any:
        value = self._columns[field.name][self._row]
        return value if isinstance(value, np.ndarray) else field.to_python(value)

    def set(self, field: Field, value: Any) -> None:
        raise AccessError(f"`{field.label}` is in a table, which is read-only; keep what changes in a component")

    def values(self) -> dict[str, Array]:
        return {name: np.array(column[self._row], column.dtype) for name, column in self._columns.items()}


class Table(Mapping[str, R], Generic[R]):
    """A read-only dictionary of rows by name, in the order of its file."""

    def __init__(self, title: str, kind: type[R], names: Sequence[str], columns: Mapping[str, Array]) -> None:
        self._title, self.kind = title, kind
        self._numbers = {name: number for number, name in enumerate(names)}
        self._columns = {name: read_only(column) for name, column in columns.items()}
        self.names = read_only(np.array(names, object))
        """Those of its rows."""
        self.columns = record_over(kind, _Cells(self._columns, slice(None)))
        """A row whose fields are whole columns."""

    def __getitem__(self, name: str) -> R:
        if name not in self._numbers:
            raise self._unknown(name)
        return record_over(self.kind, _Cells(self._columns, self._numbers[name]))

    def __iter__(self) -> Iterator[str]:
        return iter(self._numbers)

    def __len__(self) -> int:
        return len(self._numbers)

    def __contains__(self, name: object) -> bool:
        return name in self._numbers

    __eq__, __hash__ = object.__eq__, object.__hash__

    def __repr__(self) -> str:
        return f"<Table {self._title}: {len(self)} rows of {self.kind.__name__}>"

    def number_of(self, name: str) -> int:
        return self._numbers[name]

    def gather(self, names: Sequence[str] | Array, field: Field, *, default: Any = None) -> Array:
        """Returns one field of many rows, such as those that a `Row` column names.

        A name that has no row gets `default`. Without a default, it is an error.
        """
        if not isinstance(field, Field) or field.name not in fields_of(self.kind):
            raise EcsError(f"expected a field of {self.kind.__name__}, not {getattr(field, 'label', field)}")
        given = np.asarray(names, object)
        rows = np.fromiter(map(self._numbers.get, given.flat, repeat(-1)), np.int64, given.size).reshape(given.shape)
        column = self._columns[field.name]
        if (rows < 0).any():
            if default is None:
                raise self._unknown(given[rows < 0].flat[0])
            column = np.concatenate([column, field.coerce(default, in_range=False).reshape(1, *field.shape)])
        return np.asarray(column[rows])

    def _unknown(self, name: object) -> UnknownRowError:
        return UnknownRowError(f"{self._title} has no row `{name}`; {suggest(str(name), self._numbers)}")
