"""Reads and writes the fields of one entity in the running world or, for the id 0, of a resource."""

from typing import Any

import numpy as np

from cinder import World, fields
from cinder.extend import Array, Content, Field, FieldError, MissingFile, Record, fields_of, given_values
from cinder.plugins.editor.data import Refusal
from cinder.plugins.editor.history import Write


def read(world: World, id: int, kind: Any) -> dict[str, Array]:
    record: Record = world.entity(id)[kind] if id else world.resource(kind)
    return given_values(record)


def has(world: World, change: Write) -> bool:
    """Whether the field is still there: the game may have despawned the entity, and reloaded code may differ."""
    kind: Any = change.kind
    field = fields_of(kind).get(change.field)
    fits = field is not None and (field.shape, field.dtype) == (change.after.shape, change.after.dtype)
    return fits and (not change.entity or bool(world.having(kind, np.array([change.entity]))[0]))


def write(world: World, change: Write) -> None:
    if not has(world, change):
        return
    world.flush()
    if change.entity:
        world.write_columns(change.kind, np.array([change.entity]), {change.field: change.after[None]})
    else:
        world.resource_stores[change.kind].write(
            change.field, np.zeros(1, np.int64), change.after[None], world.change_tick
        )


def checked(field: Field, value: Any, content: Content) -> Array:
    """A value as the field stores it. A path is relative to the project, and its file must exist."""
    try:
        if isinstance(field, fields.Asset) and value not in field.keywords:
            value = content.folders.reference_to(content.folders.find(value))
        elif isinstance(field, fields.Array) and isinstance(field.item, fields.Asset):
            value = [checked(field.item, each, content).item() for each in value]
        stored = field.coerce(value)
        if stored.shape != field.shape:
            raise field.wrong_type(value)
    except MissingFile as missing:
        raise Refusal("; ".join(filter(None, (str(missing), missing.hint)))) from missing
    except FieldError as error:
        raise Refusal(str(error)) from error
    return stored
