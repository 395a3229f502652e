"""One tick of the rigid bodies: kinematic ones in, the backend's step, dynamic ones out."""

import numpy as np

from cinder.extend import INDEX, TICK, Array
from cinder.plugins.physics.components import RigidBody
from cinder.plugins.physics.geometry import Shape
from cinder.plugins.physics.record import KINEMATIC
from cinder.plugins.physics.sweeps import along, sweep
from cinder.plugins.physics.table import NO_INDICES, TELEPORT, Solid, Table
from cinder.plugins.physics.vectors import (
    UPRIGHT,
    Vector,
    inverse,
    length,
    minus,
    product,
    rotated,
    scaled,
    to_turns,
)

_CORE_SHARE = 0.8  # of a body's inner radius: further in a tick is fast, and a ball this size is swept along the way


def kick(table: Table, indices: Array, linear: Array, angular: Array) -> None:
    """Adds impulses to the bodies' fields, from where the next tick takes them. An index may be repeated."""
    rows, rotations = table.rows, table.rows["rotation"][indices]
    spin = rotated(rotations, rotated(inverse(rotations), angular) * rows["inverse_inertia"][indices])
    ids, which = np.unique(rows["id"][indices], return_inverse=True)
    values = table.world.read_columns(RigidBody, ids)
    np.add.at(values["velocity"], which, linear / rows["mass"][indices, None] * rows["free"][indices])
    np.add.at(values["angular_velocity"], which, np.degrees(spin))
    table.world.write_columns(RigidBody, ids, {name: values[name] for name in ("velocity", "angular_velocity")})


def drive_kinematics(table: Table) -> bool:
    """Moves the kinematic bodies that have a velocity. Returns whether any does."""
    rows = table.rows
    if not len(indices := table.kinematic[rows["driven"][table.kinematic]]):
        return False
    velocities = table.world.read_columns(RigidBody, rows["id"][indices], ("velocity", "angular_velocity"))
    indices, poses = table.kernels.driven_poses(rows, indices, *velocities.values())
    if len(indices):
        table.write_transforms(indices, poses[:, :3], poses[:, 3:])
    return bool(len(indices))


def step_bodies(table: Table, gravity: Vector) -> tuple[Array, list[tuple[Solid, Solid]]]:
    """Returns the bodies that moved, and each sensor that a fast one went through, with that body."""
    rows = table.rows
    asleep = rows["asleep"][table.dynamic]
    if np.count_nonzero(asleep) == len(asleep):
        return NO_INDICES, []
    awake, sleepers = table.dynamic[~asleep], table.dynamic[asleep]
    _adjust(table, awake[rows["adjusted"][awake]], gravity)
    gliding = _glide(table)
    table.backend.step()
    if len(gliding):
        table.place(gliding)
    if len(sleepers):  # the backend wakes what is touched, and tells nobody
        awake = np.append(awake, sleepers[table.backend.moving(rows["body"][sleepers].tolist())])
    ids, state = rows["id"][awake], np.ascontiguousarray(table.backend.read(rows["body"][awake].tolist()), np.float64)
    crossed = _settle(table, awake, state)
    values = {"velocity": state[:, 7:10], "angular_velocity": state[:, 10:] * (180 / np.pi)}
    table.world.write_columns(RigidBody, ids, values | {"sleeping": rows["asleep"][awake]})
    table.write_transforms(awake, state[:, :3], state[:, 3:7])
    table.place_sensors(awake)
    table.moved.append(awake)
    return awake, crossed


def _adjust(table: Table, indices: Array, gravity: Vector) -> None:
    """Sets velocities so that, once the backend has added gravity, they are damped, scaled and locked."""
    if len(indices):
        rows, pull = table.rows, np.array(gravity) * TICK
        velocities = rows["velocity"][indices]
        velocities[:, :3] += pull * rows["gravity_scale"][indices, None]
        velocities *= np.exp(-rows["damping"][indices] * TICK).repeat(3, axis=1)
        velocities[:, :3] = velocities[:, :3] * rows["free"][indices] - pull
        table.send_velocities(indices, velocities)


def _glide(table: Table) -> Array:
    """Takes each kinematic body that has moved back to where it was, with the velocity that brings it here."""
    if not len(table.kinematic):
        return NO_INDICES
    rows, moved = table.rows, table.all_moved()
    indices = moved[(rows["role"][moved] == KINEMATIC) & (rows["body"][moved] >= 0)]
    if not len(indices):
        return NO_INDICES
    starts = table.centers(indices, "last_position", "last_rotation")
    shifts = table.centers(indices) - starts
    near = np.linalg.norm(shifts, axis=1) < TELEPORT
    indices, last = indices[near], rows["last_rotation"][indices[near]]
    turns = to_turns(product(rows["rotation"][indices], inverse(last)))
    table.place_each(rows["body"][indices], starts[near], last)
    table.send_velocities(indices, np.concatenate([shifts[near], turns], axis=1) / TICK)
    return np.asarray(indices)


def _settle(table: Table, indices: Array, state: Array) -> list[tuple[Solid, Solid]]:
    """Corrects what the backend made of a tick, turns its centres into the entities' positions, and notes it all."""
    rows, wrong, crossed = table.rows, np.empty(len(indices), bool), []
    if len(fast := table.kernels.review_step(rows, indices, state, _CORE_SHARE, wrong)):
        racing = set(rows["body"][indices[fast]].tolist())
        for row, start in zip(fast.tolist(), table.centers(indices[fast]), strict=True):
            share, sensors = _first_blow(table, indices[row], start.tolist(), state[row, :3].tolist(), racing)
            crossed += sensors
            if share < 1:
                state[row, :3], wrong[row] = start + (state[row, :3] - start) * share, True
    table.kernels.take_step(rows, indices, state)
    if np.count_nonzero(wrong):
        table.place(indices[wrong])
    return crossed


def _first_blow(
    table: Table, index: int, start: Vector, end: Vector, racing: set[int]
) -> tuple[float, list[tuple[Solid, Solid]]]:
    """The share of its move that a fast body can make, and the sensors on its way.

    It is left slightly inside what it hit with its velocity whole, so the next step bounces it as it would any other.
    """
    own = table.solids[table.rows["body"][index]]
    ball = Shape("sphere", (float(f"{2 * _CORE_SHARE * table.rows['core'][index]:.3g}"),) * 3)
    distance, mask = length(minus(end, start)), table.layers.masks[own.layer]
    way = scaled(minus(end, start), 1 / distance)
    near = [other for other in along(table, ball, start, end) if other.owner != own.owner and mask >> other.layer & 1]
    jointed = table.rows["jointed"]
    solids = [
        other
        for other in near
        if not (other.sensor or other.body in racing or (jointed[index] and jointed[other.id & INDEX]))
    ]
    hit = sweep(table.backend, ball, start, UPRIGHT, way, distance, solids)
    reached = min(hit[0], distance) if hit else distance
    sensors = [other for other in near if other.sensor]
    passed = [other for other in sensors if sweep(table.backend, ball, start, UPRIGHT, way, reached, [other])]
    return reached / distance, [(sensor, own) for sensor in passed]
