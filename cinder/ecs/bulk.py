"""Finds one field's values for any entities, whichever archetypes they are in."""

from collections.abc import Sequence
from typing import NamedTuple

from cinder.core.arrays import Array
from cinder.core.errors import EcsError
from cinder.ecs.archetype import Archetype, Store
from cinder.ecs.component import Record, fields_of
from cinder.ecs.directory import Directory
from cinder.ecs.fields import Field


class Cells(NamedTuple):
    """The entities of one archetype."""

    kind: type[Record]
    store: Store
    rows: Array
    positions: Array
    """In the ids that were asked for."""


def cells_of(directory: Directory, archetypes: Sequence[Archetype], ids: Array, field: Field) -> list[Cells]:
    """Raises `StaleHandleError` for an entity that is gone, and `EcsError` for one that lacks the component."""
    if not isinstance(field, Field):
        raise EcsError(f"expected a component's field, such as `Transform.position`, not {str(field)[:60]!r}")
    indices, found = directory.indices(ids), []
    for number, positions in directory.by_archetype(indices):
        stores = archetypes[number].stores
        owners = [kind for kind in stores if fields_of(kind).get(field.name) is field]
        if len(owners) != 1:
            lack = "more than one component with" if owners else "no"
            raise EcsError(f"entity {ids[positions[0]]} has {lack} `{field.label}`")
        found.append(Cells(owners[0], stores[owners[0]], directory.row[indices[positions]], positions))
    return found
