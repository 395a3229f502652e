"""A world as a scene, with every field of every component."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from cinder.core.arrays import Array, distinct, groups
from cinder.core.errors import FileError
from cinder.core.files import write_atomic
from cinder.ecs import fields
from cinder.ecs.component import Record, Resource, fields_of, given_values, is_derived
from cinder.ecs.directory import INDEX
from cinder.ecs.transform import Transform
from cinder.ecs.world import World
from cinder.manifest.binary import encode
from cinder.manifest.columns import Block, Coded, Column, Columnar, items, records
from cinder.manifest.loader import BINARY
from cinder.manifest.writer import write_manifest
from cinder.scene.class_names import with_scopes
from cinder.scene.content import Content
from cinder.scene.model_components import ModelNode
from cinder.scene.models import Models
from cinder.scene.saved_run import NodeSlots, slots_table
from cinder.scene.table import MAX_ENTITIES
from cinder.scene.values import Scope

_FORMAT = 2
"""Unless the save needs `scopes`."""

Columns = Mapping[type[Record], Mapping[str, Array]]
RunTable = Callable[[Callable[[int], str]], dict[str, Any]]
"""Makes a save's `run`, given what each living entity is called in it."""


def saved_entities(world: World) -> list[tuple[Array, Columns]]:
    """Each archetype's ids, with the columns of its components that are not derived."""
    return [
        (
            archetype.ids,
            {
                kind: {name: store.column(field) for name, field in fields_of(kind).items()}
                for kind, store in archetype.stores.items()
                if not is_derived(kind)
            },
        )
        for archetype in world.matching(())
    ]


def saved_resources(world: World) -> Columns:
    """Every known resource, with its defaults if nothing has used it."""
    kinds = [kind for kind in world.registry if issubclass(kind, Resource)]
    return {kind: {name: v[None] for name, v in given_values(world.resource(kind)).items()} for kind in kinds}


def save_world(path: Path, world: World, scope: Scope, models: Models | None, run: RunTable) -> None:
    """A model's nodes are left to its file, but for those that have changed."""
    world.flush()
    if models is not None:
        models.sync()
    if len(world) - len(world.ids_with((ModelNode,))) > MAX_ENTITIES:
        raise FileError(f"cannot write `{path.name}`: a save holds at most {MAX_ENTITIES:,} entities")
    snapshot, is_binary = _Snapshot(world, scope.content, models), path.suffix.lower() == BINARY
    data: dict[str, Any] = {"kind": "scene", "format": _FORMAT, "version": scope.migrations.version}
    data["snapshot"] = True
    try:
        resources = {
            world.registry.name_of(kind): records(snapshot.columns(kind, given, np.zeros(1, int)), 1)[0]
            for kind, given in saved_resources(world).items()
        }
        entities, own = snapshot.entities(blanks=is_binary)
    except fields.FieldError as error:
        raise FileError(f"cannot write `{path.name}`, since it would not load: {error}") from error
    data["resources"] = dict(sorted(resources.items()))
    nodes = models.slots() if models else NodeSlots(*[np.zeros(0, np.int64)] * 3)
    data["run"] = run(snapshot.name) | {"slots": slots_table(world, entities.names, own, nodes)}
    data = with_scopes(data, entities, world.registry)
    rest = {"run": data.pop("run")}
    if is_binary:
        write_atomic(path, encode(data | rest, entities))
    else:
        write_manifest(path, data | {"entities": entities.tables()} | rest)


class _Snapshot:
    def __init__(self, world: World, content: Content, models: Models | None) -> None:
        self._world = world
        self._content = content
        self._is_node = np.zeros(world.directory.end, bool)  # this and the rest are by entity index
        self._is_node[world.ids_with((ModelNode,)) & INDEX] = True
        self._untouched = np.zeros_like(self._is_node)
        self._given = np.ones(world.directory.end, np.int64)  # how many components its file gives a node
        self._despawned: list[tuple[int, str]] = []  # nodes, by owner and name
        self._lacking: dict[str, Array] = {}  # whether a node has lost what its file gave it, by component
        if models is not None:
            self._compare_nodes(models)
        self._names = np.full(world.directory.end, "", object)
        self._taken: set[str] = set()
        for id in world.ids_with((ModelNode,)).tolist():  # first, since their names cannot give way
            self.name(id)
        self._taken.update(f"{self.name(owner)}/{node}" for owner, node in self._despawned)
        for id in world.ids_with(()).tolist():
            self.name(id)

    def _compare_nodes(self, models: Models) -> None:
        """A node is untouched if it has the file's transform, parent and components."""
        world = self._world
        for model, owners in models.instances():
            ids = models.nodes_of(owners, np.arange(len(model.nodes)))
            alive = world.directory.alive(ids)
            self._despawned += [
                (int(owners[row]), model.nodes[node].name) for row, node in np.argwhere(~alive).tolist()
            ]
            parents = np.column_stack([ids, owners])[:, [node.parent for node in model.nodes]]
            same = world.directory.ids[world.hierarchy.parents[ids[alive] & INDEX]] == parents[alive]
            for name, column in world.read_columns(Transform, ids[alive]).items():
                same &= (column == model.rest_pose[name][np.nonzero(alive)[1]]).all(axis=1)
            self._untouched[ids[alive] & INDEX] = same
            self._note_losses(Transform, ids[alive])
            for number, node in enumerate(model.nodes):
                for kind, given in models.values_from(node.fittings).items() if node.fittings else ():
                    self._note_losses(kind, own := ids[alive[:, number], number])
                    self._given[own & INDEX] += 1
                    for name, column in world.read_columns(kind, own).items():
                        is_same = column == given.get(name, fields_of(kind)[name].default)
                        self._untouched[own & INDEX] &= is_same.all(axis=tuple(range(1, column.ndim)))

    def _note_losses(self, kind: Any, ids: Array) -> None:
        if len(lost := ids[~self._world.having(kind, ids)] & INDEX):
            self._lacking.setdefault(self._world.registry.name_of(kind), np.zeros_like(self._is_node))[lost] = True
            self._untouched[lost] = False

    def name(self, id: int) -> str:
        """An entity with no name is called `#INDEX`. A name that would mean another entity gets a `'`."""
        index, names = id & INDEX, self._world.names
        if not self._names[index]:
            owner, stem = names.split(id) or (0, "")
            name = f"{self.name(owner)}/{stem}" if owner else stem or f"#{index}"
            while not self._is_node[index] and (name in self._taken or (not (owner or stem) and names.find(name))):
                name += "'"
            self._names[index] = name
            self._taken.add(name)
        return str(self._names[index])

    def entities(self, *, blanks: bool) -> tuple[Columnar, Array]:
        """In the order of their ids, which loading keeps. Parts come after their owners, and nodes last, by name.

        With `blanks`, no parent is "", which keeps an archetype in one block. Also gives the indices of those that are
        no nodes, in that order.
        """
        world, blocks = self._world, []
        for ids, columns in saved_entities(world):
            rows = np.flatnonzero(~self._untouched[ids & INDEX] | (self._given[ids & INDEX] != len(columns)))
            indices = ids[rows] & INDEX
            parents = world.hierarchy.parents[indices]
            has_key = (parents != 0) | self._is_node[indices] | (blanks and parents.any())
            for picked in groups(
                *(each.astype(int) for each in [has_key, *(v[indices] for v in self._lacking.values())])
            ):
                linked = has_key[picked[0]]
                own: dict[str, Column | dict[str, Column]] = {"parent": self._named(parents[picked])} if linked else {}
                own |= {
                    world.registry.name_of(kind): self.columns(kind, given, rows[picked])
                    for kind, given in columns.items()
                }
                own |= {key: np.zeros(len(picked), bool) for key, v in self._lacking.items() if v[indices[picked[0]]]}
                blocks.append(Block(indices[picked], own))
        saved = np.sort(np.concatenate([np.zeros(0, np.int64), *(block.rows for block in blocks)]))
        own, nodes = saved[~self._is_node[saved]], saved[self._is_node[saved]]
        depths = [name.count("/") for name in self._names[own]]
        own = own[np.argsort(depths, kind="stable")]
        order = np.concatenate([own, nodes[np.argsort(self._names[nodes])]])
        position = np.zeros(len(self._names), np.int64)
        position[order] = np.arange(len(order))
        blocks = [Block(position[rows], columns).picked(np.argsort(position[rows])) for rows, columns in blocks]
        removed = sorted(f"{self._names[owner & INDEX]}/{node}" for owner, node in self._despawned)
        if removed:
            blocks.append(Block(len(order) + np.arange(len(removed)), {"removed": np.ones(len(removed), bool)}))
        blocks.sort(key=lambda block: block.rows[0])
        return Columnar([*self._names[order].tolist(), *removed], blocks), own

    def _named(self, indices: Array) -> Coded:
        used, codes = np.unique(indices, return_inverse=True)
        return Coded(self._names[used].tolist(), codes)

    def columns(self, kind: type[Record], columns: Mapping[str, Array], rows: Array) -> dict[str, Column]:
        return {name: self._column(field, columns[name][rows]) for name, field in fields_of(kind).items()}

    def _column(self, field: fields.Field, column: Array) -> Column:
        if isinstance(field, fields.FixedArray):
            if column.ndim == 2 and field.item.computable:
                return column
            flat, length = items(self._column(field.item, column.reshape(-1, *field.item.shape))), field.shape[0]
            return [flat[start : start + length] for start in range(0, len(flat), length)]
        if isinstance(field, fields.Entity):
            return self._named(np.where(self._world.directory.alive(column), column & INDEX, 0))
        if column.dtype.kind not in "OU":
            return field.trimmed(column) if isinstance(field, fields.Weights) else column
        texts, codes = distinct(column)
        texts = [self._content.portable(field, t) if isinstance(field, fields.Asset) else str(t) for t in texts]
        if texts:  # nothing has checked what a system wrote to the column
            field.coerce(texts, in_range=False)
        return Coded(texts, codes)
