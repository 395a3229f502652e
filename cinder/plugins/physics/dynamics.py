"""What goes into a step and what comes out of it, whichever library makes it."""

import numpy as np

from cinder.extend import Array
from cinder.plugins.physics.backend import Step
from cinder.plugins.physics.components import RigidBody
from cinder.plugins.physics.table import Table
from cinder.plugins.physics.vectors import inverse, rotated


def kick(table: Table, indices: Array, linear: Array, angular: Array, *, lasting: bool) -> None:
    """Adds impulses to the bodies' fields, from where the next tick takes them. An index may be repeated.

    With `lasting` they stand for forces that act throughout that tick.
    """
    rows, rotations = table.rows, table.rows["rotation"][indices]
    spin = rotated(rotations, rotated(inverse(rotations), angular) * rows["inverse_inertia"][indices])
    ids, which = np.unique(rows["id"][indices], return_inverse=True)
    values = table.world.read_columns(RigidBody, ids)
    gain = linear / rows["mass"][indices, None] * rows["free"][indices]
    if lasting:
        table.forces.append((ids[which], np.hstack([gain, spin]), np.hstack([linear, angular]) / table.dt))
    np.add.at(values["velocity"], which, gain)
    np.add.at(values["angular_velocity"], which, np.degrees(spin))
    table.world.write_columns(RigidBody, ids, {name: values[name] for name in ("velocity", "angular_velocity")})


def drive_kinematics(table: Table) -> bool:
    """Moves the kinematic bodies that have a velocity. Returns whether any does."""
    rows = table.rows
    if not len(indices := table.kinematic[rows["driven"][table.kinematic]]):
        return False
    velocities = table.world.read_columns(RigidBody, rows["id"][indices], ("velocity", "angular_velocity"))
    indices, poses = table.kernels.driven_poses(rows, indices, *velocities.values(), table.dt)
    if len(indices):
        table.write_transforms(indices, poses[:, :3], poses[:, 3:])
    return bool(len(indices))


def publish(table: Table, step: Step) -> None:
    """Writes a step's results to the components."""
    rows, (indices, state) = table.rows, step
    values = {"velocity": state[:, 7:10], "angular_velocity": state[:, 10:] * (180 / np.pi)}
    table.world.write_columns(RigidBody, rows["id"][indices], values | {"sleeping": rows["asleep"][indices]})
    table.write_transforms(indices, state[:, :3], state[:, 3:7])
    if len(table.watching):
        table.place_sensors(indices)
    table.moved.append(indices)
