"""The arguments of structural changes, in the form that the world stores."""

import operator
import os
from collections.abc import Mapping, Sequence
from typing import Any, SupportsIndex

import numpy as np

from cinder.core.arrays import Array
from cinder.core.errors import EcsError
from cinder.ecs.component import Component, Record

PathLike = str | os.PathLike[str]
Entities = SupportsIndex | Sequence[SupportsIndex] | Array
Values = Mapping[type[Record], Mapping[str, Array]]
"""For each component, the fields that were given: one value for all the entities, or one each."""


def as_ids(entities: Any) -> Array:
    """A new array of ids."""
    if isinstance(entities, np.ndarray) and entities.dtype.kind in "iu":
        return entities.astype(np.int64).ravel()
    try:
        if hasattr(entities, "__index__") and not isinstance(entities, np.ndarray):
            return np.array([operator.index(entities)], np.int64)
        return np.array([operator.index(entity) for entity in entities], np.int64)
    except TypeError:
        raise EcsError(f"expected entities or their ids, not {str(entities)[:60]!r}") from None


def one_id(entity: Any) -> int:
    try:
        return operator.index(entity)
    except TypeError:
        hint = "; take one item of it" if isinstance(entity, np.ndarray | list | tuple) else ""
        raise EcsError(f"expected one entity or id, not {str(entity)[:60]!r}{hint}") from None


def fill(rows: Array, values: Array) -> None:
    """`rows[:] = values`. numpy spreads one short vector slowly, so that is copied in stretches that double."""
    done = len(rows) if values.ndim in (0, rows.ndim) else 64
    rows[:done] = values
    while done < len(rows):
        rows[done : 2 * done] = rows[: min(done, len(rows) - done)]
        done *= 2


def sorted_set(numbers: Array) -> Array:
    """`np.unique`, which is ten times slower for ids, as they mostly come in order."""
    numbers = np.sort(numbers, kind="stable")
    repeated = numbers[1:] == numbers[:-1]
    return numbers[np.append(True, ~repeated)] if np.count_nonzero(repeated) else numbers


def values_of(components: Sequence[Any], count: int, *, copy: bool = True) -> Values:
    """Without `copy`, they are the components' own arrays, to be stored at once."""
    if count < 0:
        raise EcsError(f"cannot spawn {count} entities")
    values: dict[type[Record], Mapping[str, Array]] = {}
    for component in components:
        if not isinstance(component, Component):
            hint = f"; write `{component.__name__}()`" if isinstance(component, type) else ""
            raise EcsError(f"expected a component instance, not {component!r}{hint}")
        kind = type(component)
        if kind._sealed or kind in values:
            raise EcsError(f"{kind.__name__} is {'derived by the engine' if kind._sealed else 'given twice'}")
        given = component._source.values()
        values[kind] = {name: value.copy() for name, value in given.items()} if copy else given
        for name, value in given.items():
            if value.shape != kind._fields[name].shape and len(value) != count:
                raise EcsError(f"`{kind.__name__}.{name}` has {len(value)} values for {count} entities")
    return values


def joined(parts: Sequence[tuple[int, Values]]) -> Values:
    """The values of several runs of entities with the same components, each given with its length, as one run."""
    if len(parts) == 1:
        return parts[0][1]
    ends = np.cumsum([count for count, _ in parts]).tolist()
    result: dict[type[Record], dict[str, Array]] = {kind: {} for kind in parts[0][1]}
    for end, (count, values) in zip(ends, parts, strict=True):
        for kind, given in values.items():
            for name, value in given.items():
                if name not in result[kind]:
                    result[kind][name] = np.repeat(kind._fields[name].default[None], ends[-1], axis=0)
                result[kind][name][end - count : end] = value
    return result


def parents_of(parent: Entities | None, count: int) -> Array | None:
    """A parent's id for each of `count` entities."""
    parents = None if parent is None else as_ids(parent)
    if parents is not None and len(parents) not in (1, count):
        raise EcsError(f"{count} entities were given {len(parents)} parents")
    return None if parents is None else np.resize(parents, count)
