"""An event with arrays stands for one for each row. These join events into columns, and part them."""

from collections.abc import Iterator, Sequence

import numpy as np

from cinder.core.errors import EcsError
from cinder.ecs.component import Detached, Event


def rows_in(event: Event) -> int | None:
    """None unless it has arrays in place of single values."""
    fields = event._fields
    counts = {len(value) for name, value in event._source.values().items() if value.shape != fields[name].shape}
    if len(counts) > 1:
        raise EcsError(f"a `{type(event).__name__}` has arrays of different lengths: {sorted(counts)}")
    return min(counts, default=None)


def one_by_one(events: Sequence[Event]) -> Iterator[Event]:
    for event in events:
        if (count := rows_in(event)) is None:
            yield event
            continue
        given, fields = event._source.values(), event._fields
        for row in range(count):
            own = {name: each if each.shape == fields[name].shape else each[row, ...] for name, each in given.items()}
            yield event._over(Detached(own))


def as_columns(kind: type[Event], events: Sequence[Event]) -> Event:
    fields, given = kind._fields, [each._source.values() for each in events]
    ends = np.cumsum([0, *(1 if count is None else count for count in map(rows_in, events))]).tolist()
    columns = {name: np.empty((ends[-1], *field.shape), field.dtype) for name, field in fields.items()}
    for start, end, values in zip(ends, ends[1:], given, strict=False):
        for name, column in columns.items():
            column[start:end] = values.get(name, fields[name].default)
    return kind._over(Detached(columns))
