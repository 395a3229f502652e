"""Lays a world's columns out anew for classes whose fields have changed, keeping each value that still fits."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from cinder.core.arrays import Array
from cinder.ecs import fields
from cinder.ecs.archetype import Store
from cinder.ecs.component import Component, Record

if TYPE_CHECKING:
    from cinder.ecs.world import World

Declared = Mapping[type[Record], Mapping[str, fields.Field]]
"""The fields that each class had at some moment."""


def differs(old: Declared, kind: type[Record]) -> bool:
    """Whether the class would read a scene otherwise than it did."""

    def described(own: dict[str, fields.Field]) -> str:
        return repr([(type(each), {**vars(each), "doc": "", "asset_type": ""}) for each in own.values()])

    return kind not in old or (old[kind] is not kind._fields and described(dict(old[kind])) != described(kind._fields))


def refit(world: "World", old: Declared) -> list[str]:
    """Returns a warning for each field that has lost values."""
    world._begin_layout_change()
    stores = [*world.resource_stores.values(), *(store for each in world.archetypes for store in each.stores.values())]
    changed = {kind for kind in old if differs(old, kind)}
    lost: dict[str, None] = {}
    for store in (store for store in stores if store.kind in changed):
        lost |= dict.fromkeys(_refit(store, dict(old[store.kind]), world))
    return list(lost)


def replace_class(world: "World", old: type[Record], new: type[Record]) -> list[str]:
    """For a class statement that has been run again, as in a notebook. Returns warnings, as `refit` does."""
    world._begin_layout_change()
    for stores in (world.resource_stores, *(each.stores for each in world.archetypes)):
        if old in stores:
            stores[old].kind = new
            renamed = {new if kind is old else kind: store for kind, store in stores.items()}
            stores.clear()
            stores.update(renamed)
    world._archetype_of = {frozenset(each.stores): each for each in world.archetypes}  # type: ignore[arg-type]
    world._changes[new] = world._changes[old]
    if old in world._watched:
        world._watched.add(new)
    forget_queries(world, old)
    world.registry.replace(old, new)
    return refit(world, {new: old._fields})


def retire_class(world: "World", kind: type[Record]) -> None:
    """For a class that is gone, and whose name now means another: the world could no longer say which it holds."""
    if issubclass(kind, Component):
        world.remove(world.ids_with((kind,)), kind)
    world.resource_stores.pop(kind, None)
    world.registry.remove(kind)
    forget_queries(world, kind)


def forget_queries(world: "World", kind: type[Record]) -> None:
    """Those in which the name of this class stands, since it has changed its meaning."""
    world.queries = {key: query for key, query in world.queries.items() if kind.__name__ not in key[1]}


def _refit(store: Store, old: dict[str, fields.Field], world: "World") -> list[str]:
    store.settle()
    before, count, warnings = store.columns, store.count, []
    store.columns = {}
    for name, field in store.kind._fields.items():
        column = store.columns[name] = np.zeros((len(store.added), *field.shape), field.dtype)
        column[...] = field.default
        if name in before and count:
            rows, values = _carried(before[name][:count], old[name], field)
            column[rows] = values
            if len(rows) < count:
                kind = type(field).__name__
                warnings.append(f"`{field.label}` had values that do not fit its new {kind}; they are now its default")
    if count and (gone := before.keys() - store.columns.keys()) and store.columns.keys() - before.keys():
        listed = ", ".join(f"`{world.registry.name_of(store.kind)}.{name}`" for name in sorted(gone))
        warnings.append(f"the values of {listed} are dropped; a field with a new name starts from its default")
    store._shadows, store._words, store._written, store._is_watched = {}, {}, set(), False
    if store.kind in world._watched:
        store.watch()
    return warnings


def _carried(values: Array, old: fields.Field, new: fields.Field) -> tuple[Array, Array]:
    """The rows whose values the new field can hold, and those values."""
    rows = np.arange(len(values))
    if isinstance(old, fields.FixedArray) and isinstance(new, fields.FixedArray):
        kept = values[:, : new.shape[0]]
        fitting, items = _carried(kept.reshape(-1, *old.item.shape), old.item, new.item)
        whole = np.repeat(new.item.default[None], kept.shape[0] * kept.shape[1], axis=0)
        whole[fitting] = items
        return rows, new.padded(whole.reshape(*kept.shape[:2], *new.item.shape))
    if isinstance(new, fields.Enum) and values.ndim == 1 and values.dtype.kind in "OU":
        rows = rows[new.codes(values) >= 0]
        return rows, values[rows]
    if fields.refers(old) == fields.refers(new) and len(old.shape) == len(new.shape):
        try:
            converted = new.coerce(values.astype(object) if values.dtype.kind == "U" else values, in_range=False)
        except fields.FieldError:
            pass
        else:
            if converted.shape == (len(values), *new.shape):
                return rows, converted
    return rows[:0], new.default
