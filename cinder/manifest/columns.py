"""A scene's entities as columns. Entries with the same keys form a block, which is checked and stored at once."""

from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from cinder.core.arrays import Array, distinct


class Coded(NamedTuple):
    """A column of few different values: each row holds a position in `values`."""

    values: list[Any]
    codes: Array


Column = list[Any] | Array | Coded


class Block(NamedTuple):
    rows: Array
    """Positions among the scene's names."""
    columns: dict[str, Column | dict[str, Column]]
    """By an entry's key or, for a component, by its key and field."""

    def picked(self, positions: Array) -> "Block":
        return Block(self.rows[positions], {key: _picked(each, positions) for key, each in self.columns.items()})


class Columnar(NamedTuple):
    names: list[str]
    blocks: list[Block]

    def given(self, key: str, field: str | None = None) -> dict[str, Any]:
        """A key's value, or one field's, in each entry that has it."""
        found: dict[str, Any] = {}
        for rows, columns in self.blocks:
            column = columns.get(key)
            if field is not None:
                column = column.get(field) if isinstance(column, dict) else None
            if column is not None and not isinstance(column, dict):
                found.update(zip([self.names[row] for row in rows.tolist()], items(column), strict=True))
        return found

    def tables(self) -> dict[str, dict[str, Any]]:
        """As a text file holds them."""
        tables: list[dict[str, Any]] = [{} for _ in self.names]
        for rows, columns in self.blocks:
            for key, column in columns.items():
                values = records(column, len(rows)) if isinstance(column, dict) else items(column)
                for row, value in zip(rows.tolist(), values, strict=True):
                    tables[row][key] = value
        return dict(zip(self.names, tables, strict=True))


def columnar(tables: dict[str, dict[str, Any]]) -> Columnar:
    entries = list(tables.values())
    shapes: dict[tuple[Any, ...], list[int]] = {}
    for row, table in enumerate(entries):
        shape = tuple([(key, tuple(value) if isinstance(value, dict) else None) for key, value in table.items()])
        shapes.setdefault(shape, []).append(row)
    blocks = []
    for shape, rows in shapes.items():
        columns: dict[str, Column | dict[str, Column]] = {}
        for key, fields in shape:
            values = [entries[row][key] for row in rows]
            columns[key] = values if fields is None else {name: [each[name] for each in values] for name in fields}
        blocks.append(Block(np.array(rows), columns))
    return Columnar(list(tables), blocks)


def items(column: Column) -> list[Any]:
    """A column as plain data. Floats take their shortest form that reads back exactly."""
    if isinstance(column, Coded):
        return [column.values[code] for code in column.codes.tolist()]
    if isinstance(column, list):
        return column
    plain: list[Any] = (column.astype(str).astype(float) if column.dtype == np.float32 else column).tolist()
    return plain


def records(columns: dict[str, Column], count: int) -> list[dict[str, Any]]:
    rows = zip(*map(items, columns.values()), strict=True) if columns else [()] * count
    return [dict(zip(columns, row, strict=True)) for row in rows]


def as_array(values: list[Any], *, mixed: bool) -> Array | None:
    """None unless all are truth values, numbers, or lists of as many numbers. `mixed` lets whole numbers be floats."""
    types = set(map(type, values))
    if types == {list} and len(set(map(len, values))) == 1:
        types = set(map(type, chain.from_iterable(values)))
    if types not in ({bool}, {int}, {float}) and not (mixed and types == {int, float}):
        return None
    try:
        return np.array(values, np.float64 if float in types else np.int64 if int in types else np.bool_)
    except OverflowError:
        return None


def _picked(column: Any, positions: Array) -> Any:
    if isinstance(column, dict):
        return {name: _picked(each, positions) for name, each in column.items()}
    if isinstance(column, Coded):
        used, codes = distinct(column.codes[positions])
        return Coded([column.values[code] for code in used], codes)
    return [column[position] for position in positions.tolist()] if isinstance(column, list) else column[positions]
