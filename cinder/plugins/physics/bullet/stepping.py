"""One step of Bullet, with what it lacks: exact damping, scaled gravity, locked axes and sweeps of fast bodies."""

from typing import cast

import numpy as np

from cinder.extend import INDEX, Array
from cinder.plugins.physics.backend import Solid, Step
from cinder.plugins.physics.bullet.kernels import review_step
from cinder.plugins.physics.bullet.library import Library, sleep_ticks
from cinder.plugins.physics.geometry import THIN, Shape
from cinder.plugins.physics.record import KINEMATIC
from cinder.plugins.physics.sweeps import along, sweep
from cinder.plugins.physics.table import NO_INDICES, Table
from cinder.plugins.physics.vectors import UPRIGHT, Vector, dot, inverse, length, minus, plus, product, scaled, to_turns

Crossed = list[tuple[Solid, Solid]]
"""Each sensor that a fast body went through, with that body."""

_CORE_SHARE = 0.8  # of a body's inner radius: further in a tick is fast, and a ball this size is swept along the way


def step_bodies(table: Table, gravity: Vector) -> tuple[Step | None, Crossed]:
    rows, library = table.rows, cast(Library, table.backend)
    asleep = rows["asleep"][table.dynamic]
    if np.count_nonzero(asleep) == len(asleep):
        table.restless = False
        return None, []
    awake, sleepers = table.dynamic[~asleep], table.dynamic[asleep]
    # Bullet would give a weightless body gravity for a tick whenever it woke one, so to Bullet they never sleep.
    weightless = rows["gravity_scale"][table.dynamic] == 0
    for body in rows["body"][table.dynamic[weightless & rows["sleeps"][table.dynamic]]].tolist():
        library.set_asleep(body, False)
    _adjust(table, table.dynamic[rows["adjusted"][table.dynamic] & (weightless | ~asleep)], gravity)
    gliding = _glide(table)
    library.step()
    if len(gliding):
        table.place(gliding)
    if len(sleepers):  # it wakes what is touched, and tells nobody
        woken = sleepers[library.moving(rows["body"][sleepers].tolist())]
        awake, rows["still"][woken] = np.append(awake, woken), 0
    state = np.ascontiguousarray(library.read(rows["body"][awake].tolist()), np.float64)
    return Step(awake, state), _settle(table, awake, state)


def _adjust(table: Table, indices: Array, gravity: Vector) -> None:
    """Sets velocities so that, once the backend has added gravity, they are damped, scaled and locked."""
    if len(indices):
        rows, pull = table.rows, np.array(gravity) * table.dt
        velocities = rows["velocity"][indices]
        velocities[:, :3] += pull * rows["gravity_scale"][indices, None]
        velocities *= np.exp(-rows["damping"][indices] * table.dt).repeat(3, axis=1)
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
    near = ~rows["jumped"][indices]
    indices, last = indices[near], rows["last_rotation"][indices[near]]
    turns = to_turns(product(rows["rotation"][indices], inverse(last)))
    table.place_each(rows["body"][indices], starts[near], last)
    table.send_velocities(indices, np.concatenate([shifts[near], turns], axis=1) / table.dt)
    return np.asarray(indices)


def _settle(table: Table, indices: Array, state: Array) -> Crossed:
    """Corrects what the backend made of a tick, turns its centres into the entities' positions, and notes it all."""
    rows, wrong, crossed = table.rows, np.empty(len(indices), bool), []
    if len(fast := review_step(rows, indices, state, _CORE_SHARE, sleep_ticks(table.dt), wrong)):
        racing = set(rows["body"][indices[fast]].tolist())
        for row, start in zip(fast.tolist(), table.centers(indices[fast]), strict=True):
            share, sensors = _first_blow(table, indices[row], start.tolist(), state[row, :3].tolist(), racing)
            crossed += sensors
            if share < 1:
                state[row, :3], wrong[row] = start + (state[row, :3] - start) * share, True
    for row in np.flatnonzero(
        (rows["reach"][indices] > THIN * rows["core"][indices]) & ~rows["jointed"][indices]
    ).tolist():
        wrong[row] |= _catch(table, indices[row], state[row])
    table.kernels.take_step(rows, indices, state)
    if np.count_nonzero(wrong):
        table.place(indices[wrong])
    return crossed


def _first_blow(table: Table, index: int, start: Vector, end: Vector, racing: set[int]) -> tuple[float, Crossed]:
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


def _catch(table: Table, index: int, state: Array) -> bool:
    """Keeps a thin body's centre from crossing a mesh, which Bullet would then push it out of on the far side."""
    row, start, end = table.rows[index], table.centers(np.array([index]))[0].tolist(), state[:3].tolist()
    if len(table.specs[row["body"]].parts) != 1 or not (distance := length(minus(end, start))):
        return False
    speck, way = Shape("sphere", (float(f"{row['core']:.1g}"),) * 3), scaled(minus(end, start), 1 / distance)
    near = [each for each in along(table, speck, start, end) if row["mask"] >> each.layer & 1 and not each.sensor]
    meshes = [each for each in near if table.specs[each.body].parts[0].shape.kind in ("mesh", "heightfield")]
    if not (hit := sweep(table.backend, speck, start, UPRIGHT, way, distance, meshes)):
        return False
    normal, (reached, _) = hit[1].normal, hit
    left = scaled(way, max(distance - reached, 0.0))
    state[:3] = plus(end, normal, -dot(left, normal))
    velocity = state[7:10].tolist()
    state[7:10] = plus(velocity, normal, -min(dot(velocity, normal), 0.0))
    return True
