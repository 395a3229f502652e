"""Reads and writes one field of any entities, whichever archetypes they are in."""

from typing import TYPE_CHECKING, Any

import numpy as np

from cinder.core.arrays import Array
from cinder.core.errors import EcsError, StaleHandleError, suggest
from cinder.ecs.archetype import Store
from cinder.ecs.component import Record, fields_of
from cinder.ecs.directory import INDEX
from cinder.ecs.fields import Bool, Field, item_of
from cinder.ecs.transform import WorldTransform

if TYPE_CHECKING:
    from cinder.ecs.world import World

REFUSED: Any = object()
"""In place of a default: an entity that is gone, or lacks the component, is an error."""
_COMBINERS = {"add": np.add, "subtract": np.subtract, "multiply": np.multiply, "min": np.minimum, "max": np.maximum}
_FEW = 200  # ids, for which the kernel is not worth loading


class Holders:
    """Where a field is, for as long as no rows move."""

    def __init__(self, world: "World", field: Field) -> None:
        self.stores: dict[int, tuple[type[Record], Store]] = {}
        """By archetype. A field of a base class can belong to several components."""
        self.addresses = np.zeros(len(world.archetypes) + 1, np.int64)
        """By archetype, that of the column, or 0 where there is none."""
        for archetype in world.matching(()):
            owners = [kind for kind in archetype.stores if fields_of(kind).get(field.name) is field]
            if len(owners) == 1:
                self.stores[archetype.number] = owners[0], (store := archetype.stores[owners[0]])
                self.addresses[archetype.number] = store.columns[field.name].ctypes.data if store.columns else 1


def gather(world: "World", ids: Array, field: Field, holders: Holders, default: Any) -> Array:
    values = np.empty((len(ids), *field.shape), field.dtype)
    fallback = None if default is REFUSED else _fitted(field, default, len(ids), in_range=False)
    world.flush()
    is_derived = field is fields_of(WorldTransform).get(field.name)
    if len(ids) > _FEW and not is_derived and values.dtype.kind not in "bO":
        from cinder.ecs.bulk_kernels import gather_words

        directory, has = world.directory, np.empty(len(ids), bool)
        words = values.reshape(len(ids), -1).view(np.uint32)
        is_whole = gather_words(ids, directory.ids, directory.archetype, directory.row, holders.addresses, words, has)
    else:
        has = _having(world, ids, holders)
        indices, positions, is_whole = ids[has] & INDEX, np.flatnonzero(has), bool(has.all())
        if is_derived:
            world.transforms.update_shown()
            values[positions] = world.transforms.column(field.name, indices)
        for number, picked in () if is_derived else world.directory.by_archetype(indices):
            column = holders.stores[number][1].columns[field.name]
            values[positions[picked]] = column[world.directory.row[indices[picked]]]
    if not is_whole:
        if fallback is None:
            raise _missing(world, int(ids[~has][0]), field, "give `gather` a `default` for those")
        values[~has] = fallback if fallback.shape == field.shape else fallback[~has]
    return values


def scatter(
    world: "World", ids: Array, field: Field, values: Any, holders: Holders, *, combine: str | None, skip_missing: bool
) -> None:
    if combine is not None and combine not in _COMBINERS:
        raise EcsError(f"`combine` cannot be {combine!r}; {suggest(str(combine), _COMBINERS)}")
    if combine and not item_of(field).computable:
        raise EcsError(f"`{field.label}` holds no numbers, so its values cannot be combined")
    if combine == "subtract" and isinstance(item_of(field), Bool):
        raise EcsError(f"`{field.label}` holds truth values, which cannot be subtracted; `min` clears them")
    values = (
        np.zeros((0, *field.shape), field.dtype) if isinstance(values, list) and not values and not len(ids) else values
    )
    array, has = _fitted(field, values, len(ids), in_range=combine is None), _having(world, ids, holders)
    if not has.all():
        if not skip_missing:
            raise _missing(world, int(ids[~has][0]), field, "give `scatter` `skip_missing=True` to pass over those")
        ids, array = ids[has], array if array.shape == field.shape else array[has]
    indices = ids & INDEX
    parts = [(*holders.stores[number], picked) for number, picked in world.directory.by_archetype(indices)]
    for kind, _, _ in parts:
        world.check_write(kind)
    world.flush()
    for _, store, picked in parts:
        own, rows = array if array.shape == field.shape else array[picked], world.directory.row[indices[picked]]
        store.write(field.name, rows, own, world.change_tick, _COMBINERS[combine] if combine else None)


def _fitted(field: Field, values: Any, count: int, *, in_range: bool) -> Array:
    is_one_number = isinstance(values, int | float) and item_of(field).computable and not in_range
    array = field.coerce(np.full(field.shape, values) if is_one_number and field.shape else values, in_range=in_range)
    if array.shape not in (field.shape, (count, *field.shape)):
        raise EcsError(f"`{field.label}` was given {len(array)} values for {count} entities")
    return array


def _having(world: "World", ids: Array, holders: Holders) -> Array:
    directory = world.directory
    numbers = directory.archetype[np.minimum(ids & INDEX, len(directory.archetype) - 1)]
    return np.asarray((holders.addresses[numbers] != 0) & directory.alive(ids))


def _missing(world: "World", id: int, field: Field, hint: str) -> Exception:
    try:
        stores = world.place_of(id)[0].stores
    except StaleHandleError as error:
        return StaleHandleError(f"{error}; {hint}")
    if any(fields_of(kind).get(field.name) is field for kind in stores):
        return EcsError(f"entity {id} has more than one component with `{field.label}`")
    return EcsError(f"entity {id} has no `{field.label}`; {hint}")
