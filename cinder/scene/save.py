"""A world as a scene manifest, with every field of every component."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from cinder.components.model import ModelNode
from cinder.core.arrays import Array, distinct
from cinder.ecs import fields
from cinder.ecs.component import Record, Resource
from cinder.ecs.directory import INDEX
from cinder.ecs.transform import Transform
from cinder.ecs.world import World
from cinder.manifest.loader import FORMAT
from cinder.scene.content import Content
from cinder.scene.models import Models

Columns = Mapping[type[Record], Mapping[str, Array]]


def saved_entities(world: World) -> list[tuple[Array, Columns]]:
    """Each archetype's ids, with the columns of its components that are not derived."""
    return [
        (
            archetype.ids,
            {
                kind: {name: store.column(field) for name, field in kind._fields.items()}
                for kind, store in archetype.stores.items()
                if not getattr(kind, "_derived", False)
            },
        )
        for archetype in world._matching(())
    ]


def saved_resources(world: World) -> Columns:
    """Every known resource, with its defaults if nothing has used it."""
    kinds = [kind for kind in world._registry if issubclass(kind, Resource)]
    return {kind: {name: v[None] for name, v in world.resource(kind)._source.values().items()} for kind in kinds}


def snapshot(world: World, content: Content, models: Models | None) -> dict[str, Any]:
    """A model's nodes are left to its file, but for those that have changed."""
    names = _names(world)
    tables: dict[int, dict[str, Any]] = {}  # by entity index
    parents = world._hierarchy.parents
    untouched, removed = _nodes_at_rest(world, names, models)
    for ids, columns in saved_entities(world):
        rows = np.flatnonzero(~untouched[ids & INDEX] | (len(columns) != 1))
        indices = ids[rows] & INDEX
        records = {kind.__name__: _records(kind, own, rows, world, names, content) for kind, own in columns.items()}
        is_node = world._having(ModelNode, ids[rows])
        for row, (index, parent) in enumerate(zip(indices.tolist(), names[parents[indices]], strict=True)):
            tables[index] = {"parent": parent} if parent or is_node[row] else {}
            tables[index] |= {name: each[row] for name, each in records.items()}
    data: dict[str, Any] = {"kind": "scene", "format": FORMAT, "version": 0, "snapshot": True}
    if resources := saved_resources(world):
        first = np.zeros(1, np.int64)
        data["resources"] = {k.__name__: _records(k, v, first, world, names, content)[0] for k, v in resources.items()}
    return data | {"entities": {names[index]: tables[index] for index in sorted(tables)} | removed}


def _names(world: World) -> Array:
    """By entity index. An entity with no name is called `#INDEX`."""
    names = np.full(world._directory.end, "", object)

    def name_of(id: int) -> str:
        if not names[id & INDEX]:
            part = world._names.part_of(id)
            name = f"{name_of(part[0])}/{part[1]}" if part else world._names.of(id)
            if name is None:
                name = f"#{id & INDEX}"
                while world._names.find(name):
                    name += "'"
            names[id & INDEX] = name
        return str(names[id & INDEX])

    for id in world._ids_with(()).tolist():
        name_of(id)
    return names


def _nodes_at_rest(world: World, names: Array, models: Models | None) -> tuple[Array, dict[str, Any]]:
    """By entity index, whether it is a node with the file's transform and parent; and entries for despawned nodes."""
    untouched, removed = np.zeros(len(names), bool), {}
    for model, owners in models.instances() if models else ():
        assert models is not None
        ids = models.nodes_of(owners, np.arange(len(model.nodes)))
        alive = world._directory.alive(ids)
        for row, node in np.argwhere(~alive).tolist():
            removed[f"{names[owners[row] & INDEX]}/{model.nodes[node].name}"] = {"removed": True}
        parents = np.column_stack([ids, owners])[:, [node.parent for node in model.nodes]]
        same = world._directory.ids[world._hierarchy.parents[ids[alive] & INDEX]] == parents[alive]
        for name, column in world._gather(Transform, ids[alive]).items():
            same &= (column == model.rest_pose[name][np.nonzero(alive)[1]]).all(axis=1)
        untouched[ids[alive] & INDEX] = same
    return untouched, removed


def _records(
    kind: type[Record], columns: Mapping[str, Array], rows: Array, world: World, names: Array, content: Content
) -> list[dict[str, Any]]:
    dumped = {}
    for name, field in kind._fields.items():
        column = columns[name][rows]
        if isinstance(field, fields.Entity):
            column = names[np.where(world._directory.alive(column), column & INDEX, 0)]
        elif isinstance(field, fields.Asset):
            references, numbers = distinct(column)
            column = np.array([content.portable(field, reference) for reference in references], object)[numbers]
        dumped[name] = field.dump(column)
    return [{name: values[row] for name, values in dumped.items()} for row in range(len(rows))]
