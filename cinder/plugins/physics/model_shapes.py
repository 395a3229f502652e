"""Makes a `mesh` or `hull` collider from its model's nodes as they stand, and notices when those change."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from cinder import Component, Model, Transform, World
from cinder.extend import INDEX, Array, ModelData, ModelNode, Models, Watcher, math3d
from cinder.plugins.physics.components import Collider, RigidBody
from cinder.plugins.physics.geometry import Surface
from cinder.plugins.physics.surfaces import triangles_of
from cinder.plugins.physics.table import NO_INDICES
from cinder.plugins.physics.vehicle_components import Wheel

_POSE = ("position", "rotation", "scale")
_WATCHED = np.dtype([("holder", np.int64), ("node", np.int64), ("parent", np.int64), ("pose", np.float32, 10)])
_ABSENT = -1  # as the parent of a node that does not count


class _Layout(NamedTuple):
    """How a collider's nodes differ from those of the file."""

    root: int
    """The node that has the collider, or -1 for the model's own entity."""
    parents: tuple[int, ...]
    """By node. One that does not count has -2."""
    poses: bytes


class ModelShapes:
    def __init__(self, world: World, models: Models | None) -> None:
        self._world, self._models = world, models
        self._watched = np.zeros(0, _WATCHED)  # replaced, and never written
        self._awaited = NO_INDICES  # colliders whose model has no nodes yet
        self._new: list[Array] = []
        self._nodes = Watcher(world, ModelNode)
        self._others = Watcher(world, Collider, RigidBody, Wheel, fields=("shape", "source", "trigger"))
        self._since = 0
        self._surface = lru_cache(64)(_surface)

    def take_snapshot(self) -> tuple[Any, ...]:
        return self._watched, self._awaited, self._nodes.mark(), self._others.mark(), self._since

    def restore_snapshot(self, saved: tuple[Any, ...]) -> None:
        self._watched, self._awaited, nodes, others, since = saved
        self._nodes.rewind(nodes)
        self._others.rewind(others)
        self._since = self._world.restored_tick(since)

    def changed(self) -> Array:
        """The ids of the colliders whose nodes have gone, moved, come or been given to another collider."""
        world, watched = self._world, self._watched
        touched = [self._nodes.poll(), self._others.poll()]
        if not len(watched) and not len(self._awaited):
            return NO_INDICES
        simulated, since, self._since = world.transforms.simulated, self._since, world.advance_change_tick()
        if simulated.last_changed <= since and not any(map(len, touched)):
            return NO_INDICES
        suspect = simulated.stamps[watched["node"] & INDEX] > since
        if any(map(len, touched)):
            suspect |= np.isin(watched["node"], np.concatenate(touched))
        found = [NO_INDICES]
        if len(watched := watched[suspect]):
            parents, poses = self._state(watched["node"])
            moved = (poses != watched["pose"]).any(axis=1) & ~np.isnan(watched["pose"][:, 0])
            found.append(watched["holder"][moved | (parents != watched["parent"])])
        if len(touched[0]):  # a model has got its nodes, or its file has changed
            owners = world.read_columns(ModelNode, touched[0][world.directory.alive(touched[0])])["owner"]
            found.append(self._awaited[np.isin(self._awaited, owners)])
            found.append(self._watched["holder"][np.isin(self._watched["node"], touched[0])])
        return np.unique(np.concatenate(found)) if any(map(len, found)) else NO_INDICES

    def forget(self, ids: Array) -> None:
        """Before these are built again, or destroyed."""
        if len(self._watched) or len(self._awaited):
            self._watched = self._watched[~np.isin(self._watched["holder"], ids)]
            self._awaited = np.setdiff1d(self._awaited, ids)

    def settle(self) -> None:
        """After a round of `surface_of`."""
        if self._new:
            self._watched, self._new = np.concatenate([self._watched, *self._new]), []

    def surface_of(self, id: int) -> Surface | None:
        """For an entity that has a model or is a node of one. None if that is the whole file at rest."""
        world, own, root, owner = self._world, np.array([id]), -1, id
        if not world.having(Model, own)[0]:
            which = world.read_columns(ModelNode, own)
            root, owner = int(which["node"][0]), int(which["owner"][0])
        if self._models is None or (model := self._models.model_of(owner)) is None:
            self._awaited = np.append(self._awaited, id)
            return None
        needed, rest = _needed(model, root), _rest_poses(model)
        nodes = self._models.nodes_of(np.array([owner]), needed)[0]
        watched = np.zeros(len(needed), _WATCHED)
        watched["holder"], watched["node"] = id, nodes
        watched["parent"], watched["pose"] = self._state(nodes)
        numbers = {id: root} | dict(zip(nodes.tolist(), needed.tolist(), strict=True))
        parents, poses = np.full(len(model.nodes), -2), rest.copy()
        parents[needed] = [numbers.get(parent, -2) for parent in watched["parent"].tolist()]
        is_played = self._animated(owner, model)[needed]
        poses[needed[~is_played]], watched["pose"][is_played] = watched["pose"][~is_played], np.nan
        self._new.append(watched)
        if root >= 0:  # its own triangles change with the file
            self._new.append(np.array([(id, id, self._state(own)[0][0], np.nan)], _WATCHED))
        if root < 0 and (poses == rest).all() and parents[needed].tolist() == [model.nodes[n].parent for n in needed]:
            return None
        return self._surface(model, _Layout(root, tuple(parents.tolist()), poses.tobytes()))

    def _state(self, nodes: Array) -> tuple[Array, Array]:
        """Each one's parent's id and its local pose. One that has gone, or is solid by itself, has no parent."""
        world, parents, poses = self._world, np.full(len(nodes), _ABSENT), np.zeros((len(nodes), 10), np.float32)
        rows = np.flatnonzero(world.directory.alive(nodes))
        collider = world.read_columns(Collider, ids := nodes[rows], ("shape", "source", "trigger"))
        apart = np.isin(collider["shape"], ("hull", "mesh")) & (collider["source"] == "") & ~collider["trigger"]
        rows = rows[~(apart | world.having(RigidBody, ids) | world.having(Wheel, ids))]
        parents[rows] = world.directory.ids[world.hierarchy.parents[nodes[rows] & INDEX]]
        poses[rows] = np.nan_to_num(
            np.concatenate([*world.read_columns(Transform, nodes[rows], _POSE).values()], axis=1)
        )
        return parents, poses

    def _animated(self, owner: int, model: ModelData) -> Array:
        """The nodes that an animator may move, which count at rest: following them would mean a new body every tick."""
        played, kind = np.zeros(len(model.nodes), bool), self._world.registry.held("cinder:Animator")
        if model.clips and kind and issubclass(kind, Component) and self._world.having(kind, np.array([owner]))[0]:
            played[[channel.node for clip in model.clips for channel in clip.channels]] = True
        return played


def _rest_poses(model: ModelData) -> Array:
    return np.concatenate([model.rest_pose[name] for name in _POSE], axis=1)


def _needed(model: ModelData, root: int) -> Array:
    """The nodes below the root that have triangles, or are above one that has."""
    below, useful = {root}, set()
    for number, node in enumerate(model.nodes):
        if node.parent in below:
            below.add(number)
    for number in reversed(range(len(model.nodes))):
        if model.nodes[number].primitives or number in useful:
            useful |= {number, model.nodes[number].parent}
    return np.array(sorted(below & useful - {root}), np.int64)


def _surface(model: ModelData, layout: _Layout) -> Surface:
    poses = np.frombuffer(layout.poses, np.float32).reshape(-1, 10).astype(np.float64)
    matrices, level = {layout.root: np.eye(4)}, {layout.root}
    while level := {node for node, parent in enumerate(layout.parents) if parent in level}:
        for node in sorted(level):
            pose = poses[node]
            matrices[node] = matrices[layout.parents[node]] @ math3d.compose(pose[:3], pose[3:7], pose[7:])
    matrices.pop(-1, None)
    frame = None if layout.root < 0 else np.linalg.pinv(model.rest_matrices()[layout.root])
    return Surface(triangles_of(model, matrices, frame))
