"""Puts a spawn table's entities into a world, in bulk."""

from collections.abc import Mapping

import numpy as np

from cinder.core.arrays import Array
from cinder.ecs import fields
from cinder.ecs.component import Component, Record
from cinder.ecs.directory import INDEX
from cinder.ecs.world import World
from cinder.scene.models import Models
from cinder.scene.table import Part, SpawnTable


def spawn_scene(table: SpawnTable, world: World, models: Models | None) -> None:
    """Without `models` there are no nodes, and what the scene says of them is passed over."""
    ids = np.zeros(table.count + 1, np.int64)  # by number
    own = np.sort(np.concatenate([ids[:0], *(group.numbers for group in table.groups)]))
    ids[own] = world._reserve(len(own))
    for numbers, values in table.groups:
        world._insert(ids[numbers], values)
    world._names.name_each(ids[list(table.names.values())], list(table.names))
    for stem, run in table.repeats.items():
        world._names.name_repeats(ids[run.numbers], stem)
    if models is not None:
        for part in table.parts:
            _override(part, ids, world, models)
        models.sync()
    for numbers, values in (*table.groups, *((part.run.numbers, part.values) for part in table.parts if models)):
        for kind, given in values.items():
            if issubclass(kind, Component) and (references := _references(kind, given, ids)):
                world._scatter(kind, ids[numbers], {k: np.broadcast_to(v, len(numbers)) for k, v in references.items()})
    for kind, given in table.resources.items():
        world._set_resource(kind, {**given, **_references(kind, given, ids)})
    if table.parents:
        children = ids[np.concatenate([run.numbers for run, _ in table.parents])]
        parents = ids[np.concatenate([np.resize(parent.numbers, run.length) for run, parent in table.parents])]
        world._reparent(children[children != 0] & INDEX, parents[children != 0] & INDEX)
    if models is not None and (removed := [part.run.numbers for part in table.parts if part.removed]):
        world.despawn(ids[np.concatenate(removed)])


def _override(part: Part, ids: Array, world: World, models: Models) -> None:
    models.sync()
    found = ids[part.run.numbers] = models.nodes_of(ids[part.owners.numbers], np.array([part.node]))[:, 0]
    kinds = [kind for kind in part.values if issubclass(kind, Component)]
    if kinds:
        world._add(found, {kind: world._gather(kind, found) | dict(part.values[kind]) for kind in kinds})


def _references(kind: type[Record], given: Mapping[str, Array], ids: Array) -> dict[str, Array]:
    return {name: ids[value] for name, value in given.items() if isinstance(kind._fields[name], fields.Entity)}
