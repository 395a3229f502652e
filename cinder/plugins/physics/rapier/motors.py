"""Drives joints' motors and springs before a step, and breaks the joints that it has strained."""

from collections import deque
from operator import attrgetter

import numpy as np
import rapier3d as rapier

from cinder.extend import Array
from cinder.plugins.physics.joint_record import BALL, FIXED, HINGE
from cinder.plugins.physics.joints import Joints
from cinder.plugins.physics.rapier.numbers import vectors_of
from cinder.plugins.physics.rapier.world import EXTRA_ITERATIONS, Blows, RapierBackend
from cinder.plugins.physics.record import DYNAMIC
from cinder.plugins.physics.table import Table
from cinder.plugins.physics.vectors import Vector

_EASY = 8.0  # times a link's own inertia: a load that needs no help
_ARMATURE = 0.02  # of the inertia that a link carries
_AXES = (rapier.JointAxis.LIN_X, rapier.JointAxis.ANG_X)


class Motors:
    def __init__(self, table: Table, backend: RapierBackend, joints: Joints) -> None:
        self._table, self._backend, self._joints = table, backend, joints

    def drive(self) -> None:
        from cinder.plugins.physics.joint_kernels import drive  # compiles kernels

        table, backend, made = self._table, self._backend, self._joints.made
        changed, busy = drive(made, table.rows, np.zeros(len(made)), table.dt)
        own = made[changed[(made["type"][changed] != BALL) & (made["type"][changed] != FIXED)]]
        joints = list(map(attrgetter("data"), backend.joints_of(own["number"])))
        axes, (speeds, gains, most) = list(map(_AXES.__getitem__, (own["type"] == HINGE).tolist())), own["sent"].T
        deque(map(rapier.GenericJoint.set_motor_velocity, joints, axes, speeds.tolist(), gains.tolist()), 0)
        deque(map(rapier.GenericJoint.set_motor_max_force, joints, axes, np.minimum(most, 1e30).tolist()), 0)
        if made["motor"].any() or self._backend.armed:
            self._condition()
        if len(busy):  # or else a slow one would be taken for still
            ends = made["ends"][busy].ravel()
            table.wake(np.unique(ends[table.rows["still"][ends] > 0]))
        ends = made["ends"][made["break_force"] > 0].ravel()
        bodies = table.rows["body"][ends[table.rows["role"][ends] == DYNAMIC]]
        for body in np.unique(bodies[~backend.traits["listens"][bodies]]).tolist():
            backend.listen(body)

    def _condition(self) -> None:
        """A motor turns its own body alone, and the joints then pass that on, a little in each of the solver's rounds.
        So a light link under a heavy load is given more inertia, as a real motor's gears would, and more rounds."""
        from cinder.plugins.physics.joint_kernels import carried_inertia

        table, backend, made = self._table, self._backend, self._joints.made
        own = table.rows["role"][made["ends"][:, 0]] == DYNAMIC
        indices, which = np.unique(
            np.append(made["ends"][own, 0], table.holders[[*backend.armed]]), return_inverse=True
        )
        wanted, bodies = np.zeros((len(indices), 3)), table.rows["body"][indices]
        np.maximum.at(wanted, which[: own.sum()], carried_inertia(made, table.rows, table.dt)[own])
        wanted *= wanted * table.rows["inverse_inertia"][indices] > _EASY
        had = backend.traits["armature"][bodies] / _ARMATURE
        changed = (wanted > 1.3 * had).any(axis=1) | (wanted < had / 2).any(axis=1)
        for body, moments in zip(bodies[changed].tolist(), (_ARMATURE * wanted[changed]).tolist(), strict=True):
            backend.set_armature(body, moments)

    def strain(self, gravity: Vector, blows: Blows, parts: Array) -> None:
        """Rapier tells a joint's impulse only in the last of its small steps, and a blow is over before that. So
        the force is also worked out from how each of the two bodies has changed its speed. `parts` is by copy."""
        table, backend, made = self._table, self._backend, self._joints.made
        awake = (table.rows["role"][made["ends"]] == DYNAMIC) & ~table.rows["asleep"][made["ends"]]
        if not len(rows := np.flatnonzero((made["break_force"] > 0) & awake.any(axis=1))):
            return
        impulses = np.array([joint.impulses[:3] for joint in backend.joints_of(made["number"][rows])])
        steps = parts[made["number"][rows] % backend.copies]
        steady = np.linalg.norm(impulses, axis=1) * (backend.iterations + EXTRA_ITERATIONS) * steps / table.dt
        holders, counts = np.unique(made["ends"], return_counts=True)
        sudden = self._jerks(holders, gravity, blows, parts) / counts
        sudden = (sudden[np.searchsorted(holders, made["ends"][rows])] * awake[rows]).max(axis=1)
        if len(broken := rows[np.maximum(steady, sudden) > made["break_force"][rows]]):
            self._joints.snap(broken)

    def _jerks(self, indices: Array, gravity: Vector, blows: Blows, parts: Array) -> Array:
        """For each body, the force that all its joints gave it, on average over the tick."""
        table, rows = self._table, self._table.rows[indices]
        change = (rows["velocity"][:, :3] - rows["last_velocity"]) / table.dt
        forces = rows["mass"][:, None] * (change - np.outer(rows["gravity_scale"], gravity)) * rows["free"]
        forces += rows["mass"][:, None] * rows["damping"][:, :1] * rows["last_velocity"]
        pushes = np.zeros((len(table.holders), 3))
        for bodies, sign in zip(blows.bodies, (-1, 1), strict=True):
            steps = parts[bodies % self._backend.copies, None].astype(np.float32)
            np.add.at(pushes, bodies, sign * vectors_of(blows.events, "total_force") / steps)
        pushes = pushes[rows["body"]]
        sizes = np.linalg.norm(pushes, axis=1)
        along = np.abs(((forces - pushes) * pushes).sum(axis=1)) / np.maximum(sizes, 1e-30)  # friction is not told
        return np.asarray(np.where(sizes > 0, along, np.linalg.norm(forces, axis=1)))
