"""Keeps a backend's bodies and the world's entities in step: changes in, one tick, dynamic bodies out."""

import numpy as np

from cinder.core import math3d
from cinder.core.arrays import Array, grown
from cinder.core.clock import TICK
from cinder.core.log import Log
from cinder.ecs.directory import INDEX
from cinder.ecs.query import Watcher
from cinder.ecs.transform import Transform
from cinder.ecs.world import World
from cinder.physics.backend import Backend, BodySpec
from cinder.physics.components import Collider, RigidBody

_STILL = (0.0, 0.0, 0.0)
_RECORD = np.dtype(
    [
        ("id", np.int64),
        ("body", np.int64),
        ("type", "U10"),
        ("mass", np.float32),
        ("scale", np.float64, 3),
        ("matrix", np.float32, (3, 4)),  # the world matrix that the body was last known to agree with
    ]
)


class Bodies:
    def __init__(self, world: World, backend: Backend, log: Log) -> None:
        self.backend = backend
        self._world = world
        self._log = log
        self._table = np.zeros(0, _RECORD)  # by entity index
        self._members = self._dynamic = self._gliding = np.zeros(0, np.int64)
        self._colliders = Watcher(world, Collider)
        self._rigid_bodies = Watcher(world, RigidBody)
        self._since = 0

    def step(self) -> None:
        self._world._transforms.update()
        self._table = grown(self._table, self._world._directory.end)
        self._take_changes()
        self.backend.step()
        if len(self._dynamic):
            self._write_back()
            self._rigid_bodies.poll()  # these changes came from the backend, and need not go back to it

    def _take_changes(self) -> None:
        world, table, simulated = self._world, self._table, self._world._transforms.simulated
        edited = self._rigid_bodies.poll()
        stale = [self._colliders.poll()]
        if len(edited):
            known = (table["id"][edited & INDEX] == edited) & world._having(RigidBody, edited)
            values, records = world._gather(RigidBody, edited[known]), table[edited[known] & INDEX]
            known[known] = (values["type"] == records["type"]) & (values["mass"] == records["mass"])
            stale.append(edited[~known])
        moved = self._members[simulated.stamps[self._members] > self._since]
        moved = moved[(simulated.values[moved] != table["matrix"][moved]).any(axis=(1, 2))]
        self._since = world._advance()
        if len(moved):
            scale = np.linalg.norm(simulated.values[moved][:, :, :3], axis=1)
            stale.append(table["id"][moved[~np.isclose(scale, table["scale"][moved], rtol=1e-3).all(axis=1)]])
        rebuilt = np.unique(np.concatenate(stale))
        if len(rebuilt):
            self._rebuild(rebuilt)
            moved = np.setdiff1d(moved, rebuilt & INDEX)
        if len(moved) or len(self._gliding):
            self._move(moved)
        if len(edited) or len(rebuilt) or len(moved):
            self._send_velocities(np.unique(np.concatenate([edited & INDEX, rebuilt & INDEX, moved])))

    def _rebuild(self, ids: Array) -> None:
        world, table = self._world, self._table
        old = ids[table["id"][ids & INDEX] == ids] & INDEX
        for body in table["body"][old].tolist():
            self.backend.destroy(body)
        table[old] = np.zeros((), _RECORD)
        ids = self._finite(ids[world._having(Collider, ids) | world._having(RigidBody, ids)])
        indices = ids & INDEX
        collider, rigid = world._gather(Collider, ids), world._gather(RigidBody, ids)
        matrices = world._transforms.simulated.values[indices]
        position, rotation, scale = math3d.decompose(matrices)
        table["id"][indices], table["mass"][indices], table["matrix"][indices] = ids, rigid["mass"], matrices
        table["type"][indices] = np.where(world._having(RigidBody, ids), rigid["type"], "static")
        table["scale"][indices] = np.abs(scale)
        columns = (
            table["type"][indices].tolist(),
            np.maximum(rigid["mass"], 1e-6).tolist(),
            np.where(world._having(Collider, ids), collider["shape"].astype(object), np.array(None)).tolist(),
            map(tuple, np.abs(scale * collider["size"]).round(5).tolist()),
            collider["friction"].tolist(),
            collider["restitution"].tolist(),
        )
        groups: dict[BodySpec, list[int]] = {}
        for row, values in enumerate(zip(*columns, strict=True)):
            groups.setdefault(BodySpec(*values), []).append(row)
        for spec, rows in groups.items():
            table["body"][indices[rows]] = self.backend.create(spec, position[rows], rotation[rows])
        self._members = np.flatnonzero(table["id"])
        self._dynamic = self._members[table["type"][self._members] == "dynamic"]
        self._gliding = np.setdiff1d(self._gliding, old)

    def _finite(self, ids: Array) -> Array:
        finite = np.isfinite(self._world._transforms.simulated.values[ids & INDEX]).all(axis=(1, 2))
        if not finite.all():
            entity = self._world.entity(ids[~finite][0])
            self._log.once(f"physics ignores the transform of {entity}, which is not finite")
        return np.asarray(ids[finite])

    def _move(self, indices: Array) -> None:
        """Teleports bodies. A kinematic one is also given the velocity of its move, so that it carries its riders."""
        table = self._table
        indices = self._finite(table["id"][indices]) & INDEX
        matrices = self._world._transforms.simulated.values[indices]
        position, rotation, _ = math3d.decompose(matrices)
        for body, at, facing in zip(table["body"][indices].tolist(), position.tolist(), rotation.tolist(), strict=True):
            self.backend.place(body, at, facing)
        for body in table["body"][self._gliding].tolist():
            self.backend.set_velocity(body, _STILL, _STILL)
        gliding = table["type"][indices] == "kinematic"
        self._gliding = indices[gliding]
        last_position, last_rotation, _ = math3d.decompose(table["matrix"][self._gliding])
        turn = math3d.quat_to_matrix(rotation[gliding]) @ math3d.quat_to_matrix(last_rotation).swapaxes(1, 2)
        linear, angular = (position[gliding] - last_position) / TICK, 2 * math3d.quat_from_matrix(turn)[:, :3] / TICK
        self._set_velocities(self._gliding, linear, angular)
        table["matrix"][indices] = matrices

    def _send_velocities(self, indices: Array) -> None:
        indices = indices[self._table["type"][indices] == "dynamic"]
        values = self._world._gather(RigidBody, self._table["id"][indices])
        self._set_velocities(indices, values["velocity"], np.radians(values["angular_velocity"]))

    def _set_velocities(self, indices: Array, linear: Array, angular: Array) -> None:
        velocities = np.nan_to_num(np.concatenate([linear, angular], axis=1), posinf=0, neginf=0).tolist()
        for body, velocity in zip(self._table["body"][indices].tolist(), velocities, strict=True):
            self.backend.set_velocity(body, velocity[:3], velocity[3:])

    def _write_back(self) -> None:
        world, indices = self._world, self._dynamic
        ids, simulated = self._table["id"][indices], world._transforms.simulated
        state = self.backend.read(self._table["body"][indices].tolist())
        world._scatter(RigidBody, ids, {"velocity": state[:, 7:10], "angular_velocity": np.degrees(state[:, 10:])})
        parents = world._hierarchy.parents
        depth, ancestors = np.zeros(len(indices), np.int64), parents[indices]
        while ancestors.any():
            depth += ancestors != 0
            ancestors = parents[ancestors]
        for level in np.unique(depth).tolist():  # a body's local transform depends on where its parent has got to
            rows = np.flatnonzero(depth == level)
            position, rotation = state[rows, :3], state[rows, 3:7]
            if level:
                above = simulated.values[parents[indices[rows]]].astype(np.float64)
                position = (np.linalg.pinv(above[:, :, :3]) @ (position - above[:, :, 3])[..., None])[..., 0]
                undo = math3d.quat_to_matrix(math3d.decompose(above)[1]).swapaxes(1, 2)
                rotation = math3d.quat_from_matrix(undo @ math3d.quat_to_matrix(rotation))
            world._scatter(Transform, ids[rows], {"position": position, "rotation": rotation})
            world._transforms.update()
        self._table["matrix"][indices] = simulated.values[indices]
