"""Joins events into columns."""

from collections.abc import Sequence

import numpy as np

from cinder.core.errors import EcsError
from cinder.ecs.component import Detached, Event


def as_columns(kind: type[Event], events: Sequence[Event]) -> Event:
    fields, given = kind._fields, [each._source.values() for each in events]
    counts = [
        {len(value) for name, value in each.items() if value.shape != fields[name].shape} or {1} for each in given
    ]
    if unequal := next((each for each in counts if len(each) > 1), None):
        raise EcsError(f"a `{kind.__name__}` was sent with arrays of different lengths: {sorted(unequal)}")
    ends = np.cumsum([0, *map(min, counts)]).tolist()
    columns = {name: np.empty((ends[-1], *field.shape), field.dtype) for name, field in fields.items()}
    for start, end, values in zip(ends, ends[1:], given, strict=False):
        for name, column in columns.items():
            column[start:end] = values.get(name, fields[name].default)
    return kind._over(Detached(columns))
