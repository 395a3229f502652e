"""Gives each entity with a `Model` the file's nodes as descendants."""

from typing import TYPE_CHECKING

import numpy as np

from cinder.assets.model import ModelData
from cinder.components.model import Model, ModelNode
from cinder.core.arrays import Array, Runs, distinct, groups, grown
from cinder.core.log import Log
from cinder.core.subsystems import Subsystem
from cinder.ecs.directory import INDEX
from cinder.ecs.query import Watcher
from cinder.ecs.transform import Transform
from cinder.scene.content import Content

if TYPE_CHECKING:
    from cinder.ecs.world import World

_RECORD = np.dtype([("owner", np.int64), ("model", np.int64), ("first", np.int64), ("count", np.int64)])


class Models(Subsystem):
    """The nodes go when their owner does, or loses or changes its `Model`, wherever they have been moved to."""

    id = "models"

    def __init__(self, world: "World", content: Content, log: Log) -> None:
        self.loaded: list[ModelData] = []
        """By the number in `ModelNode.model`."""
        self._world = world
        self._content = content
        self._log = log
        self._watcher = Watcher(world, Model)
        self._owners = np.zeros(0, _RECORD)  # by entity index
        self._nodes = np.zeros(0, np.int64)  # each owner has a run of these ids
        self._runs = Runs()

    def sync(self) -> None:
        world = self._world
        while len(touched := self._watcher.poll()):  # despawning a node can despawn a model that hung from it
            self._owners = grown(self._owners, world._directory.end)
            self._drop(touched[self._owners["owner"][touched & INDEX] == touched] & INDEX)
            owners = touched[world._having(Model, touched)]
            sources, numbers = distinct(world._gather(Model, owners)["source"])
            for rows in groups(numbers):
                model = self._content.in_play(self._content.assets.model, sources[numbers[rows[0]]], self._log)
                if model is not None and model.nodes:
                    self._spawn(owners[rows], model)

    def nodes_of(self, owners: Array, nodes: Array) -> Array:
        """(owners, nodes) ids, of which some may have been despawned."""
        found: Array = self._nodes[self._owners["first"][owners & INDEX, None] + nodes]
        return found

    def instances(self) -> list[tuple[ModelData, Array]]:
        """Each model in use, with the ids of its owners."""
        records = self._owners[self._owners["owner"] != 0]
        return [(self.loaded[records["model"][rows[0]]], records["owner"][rows]) for rows in groups(records["model"])]

    def _drop(self, indices: Array) -> None:
        records = self._owners[indices]
        for rows in groups(records["count"]):
            ids = self.nodes_of(records["owner"][rows], np.arange(records["count"][rows[0]])).ravel()
            self._world.despawn(ids[self._world._directory.alive(ids)])
        self._runs.release(records["first"], records["count"])
        self._owners[indices] = np.zeros((), _RECORD)

    def _spawn(self, owners: Array, model: ModelData) -> None:
        world, count = self._world, len(model.nodes)
        if model not in self.loaded:
            self.loaded.append(model)
        number = self.loaded.index(model)
        ids = world._reserve(len(owners) * count).reshape(len(owners), count)
        which = {
            "owner": owners.repeat(count),
            "model": np.array(number),
            "node": np.resize(np.arange(count), ids.size),
        }
        rest = {name: np.tile(column, (len(owners), 1)) for name, column in model.rest_pose.items()}
        world._insert(ids.ravel(), {Transform: rest, ModelNode: which})
        parents = np.column_stack([ids, owners])[:, [node.parent for node in model.nodes]]  # -1 is the owner
        world._link(ids.ravel() & INDEX, parents.ravel() & INDEX)
        for node, column in zip(model.nodes, ids.T, strict=True):
            world._names.name_parts(column, node.name, owners)
        firsts = self._runs.take(len(owners), count)
        self._nodes = grown(self._nodes, self._runs.end)
        self._nodes[firsts[:, None] + np.arange(count)] = ids
        for name, values in {"owner": owners, "model": number, "first": firsts, "count": count}.items():
            self._owners[name][owners & INDEX] = values
