"""Kernels that decide what a step of Rapier needs, and that take its results."""

import math
from typing import Annotated, Any

import numpy as np

from cinder.extend import INDEX, Array, Doubles2, Floats, Ints, Ints2, Mask, compiled, inline, spelled
from cinder.plugins.physics.backend import SLEEP_SPEED
from cinder.plugins.physics.geometry import THIN
from cinder.plugins.physics.kernel_vectors import (
    center_of,
    cross,
    dot,
    length,
    minus,
    motion_of,
    plus,
    put,
    scaled,
    spun,
    vec,
)
from cinder.plugins.physics.kernels import Rows
from cinder.plugins.physics.rapier.records import TRAITS
from cinder.plugins.physics.record import DYNAMIC, STATIC
from cinder.plugins.physics.vectors import Vector

Traits = Annotated[Array, spelled(TRAITS)]

_MOST_PARTS = 16
_MOST_WORK = 4000  # awake bodies times parts, for which a tick is divided
_MOST_PAIRS = 200_000  # that are looked at in a tick
_FAST = 0.5  # of a body's core, in a tick
_DEEPEST = 0.25  # of two bodies' cores: how far they may get into each other before that is noticed
_TOO_FAST = 40.0  # cores in a tick, past which Rapier's own sweep against static things may fail
_MOST_LOAD = 50.0  # times a body's mass: the heaviest rider that it feels. More would shoot it out from under them


@inline
def _start(row: Any) -> Vector:
    """Where its body is when the step begins."""
    return center_of(row) if row.role == DYNAMIC else vec(row.last_position)


@inline
def _closing(row: Any, own: Any, other_row: Any, other: Any, dt: float) -> float:
    """How far one moves against the other in the tick, if their paths come near."""
    if not row.mask >> other_row.layer & 1 or (row.jointed and other_row.jointed) or row.owner == other_row.owner:
        return 0.0
    velocity, spin = motion_of(row, dt)
    apart, path = minus(_start(other_row), _start(row)), scaled(minus(motion_of(other_row, dt)[0], velocity), dt)
    share = min(max(-dot(apart, path) / max(dot(path, path), 1e-30), 0.0), 1.0)
    if length(plus(apart, path, share)) > own.radius + other.radius:
        return 0.0
    return length(plus(path, cross(spin, apart), -dt * min(own.arm / max(length(apart), 1e-9), 1.0)))


@compiled
def plan_step(
    rows: Rows, holders: Ints, traits: Traits, movers: Ints, bodies: Ints, starts: Ints, dt: float
) -> tuple[Ints, Ints, bool]:
    """Into how many parts each copy divides the tick, the bodies whose `predicts` has changed, and whether any turns.

    `movers` are the indices of what glides and then of what is awake. `bodies` are the dynamic ones, and each copy's
    begin at its entry in `starts`. Rapier sweeps a fast body against static things only. Against others a shorter step
    is exact, and predicted contacts are the last resort.
    """
    parts, pairs, moving = np.ones(len(starts) - 1, np.int64), np.zeros_like(starts), np.zeros_like(starts)
    changed, count, turns = np.empty(len(movers), np.int64), 0, False
    moving[0] = len(movers) * (len(parts) == 1)
    for index in movers[: len(movers) * (len(parts) > 1)]:
        moving[rows[index].scene_copy] += 1
    for index in movers:
        row, most = rows[index], _MOST_PARTS
        own, (velocity, spin), needed = traits[row.body], motion_of(row, dt), 1.0
        travel = (length(velocity) + length(spin) * own.arm) * dt
        turns |= own.arm > 0 and length(spin) > SLEEP_SPEED
        if row.solid and travel > _FAST * own.core:
            most = min(max(_MOST_WORK // moving[row.scene_copy], 2), _MOST_PARTS)
            dynamic = bodies[starts[row.scene_copy] : starts[row.scene_copy + 1]]
            pairs[row.scene_copy] += len(dynamic)
            if pairs[row.scene_copy] > _MOST_PAIRS:
                needed = math.inf
            for body in dynamic[: len(dynamic) * (pairs[row.scene_copy] <= _MOST_PAIRS)]:
                closing = _closing(row, own, rows[holders[body]], traits[body], dt)
                needed = max(needed, closing / (_DEEPEST * (own.core + traits[body].core)))
            if needed < math.inf:
                parts[row.scene_copy] = max(parts[row.scene_copy], min(math.ceil(needed), most))
        predicts = row.role == DYNAMIC and (needed > 2 * most or length(velocity) * dt > _TOO_FAST * own.core)
        if predicts != own.predicts:
            own.predicts, changed[count] = predicts, row.body
            count += 1
    return parts, changed[:count], turns


@compiled
def near_kin(rows: Rows, traits: Traits, kin: Ints, dt: float) -> Ints2:
    """(n, 2): the bodies of one family that could touch in this tick, with room to spare."""
    pairs, count = np.empty((4 * len(kin), 2), np.int64), 0
    for number, index in enumerate(kin):
        row = rows[index]
        for other_index in kin[number + 1 :]:
            other = rows[other_index]
            if other.family != row.family:
                break
            travel = length(minus(motion_of(row, dt)[0], motion_of(other, dt)[0])) * dt
            reach = 1.5 * (traits[row.body].radius + traits[other.body].radius + travel)
            if (row.role == DYNAMIC or other.role == DYNAMIC) and length(minus(_start(row), _start(other))) < reach:
                if count == len(pairs):
                    pairs = np.concatenate((pairs, pairs))
                pairs[count, 0], pairs[count, 1] = row.body, other.body
                count += 1
    return pairs[:count]


@compiled
def bearing_down(rows: Rows, traits: Traits, characters: Ints, awake: Ints, dt: float) -> Ints2:
    """(n, 2): each character's body, with those that are too heavy for it to stop and could reach it in this tick."""
    pairs, count, least = np.empty((8, 2), np.int64), 0, math.inf
    for index in characters:
        least = min(least, rows[index].stops)
    for index in awake:
        row = rows[index]
        for other_index in characters[: len(characters) * (row.mass > least and row.solid)]:
            other = rows[other_index]
            reach = traits[row.body].radius + traits[other.body].radius + 2 * length(vec(row.velocity)) * dt
            if (
                row.mass > other.stops
                and row.scene_copy == other.scene_copy
                and length(minus(center_of(row), center_of(other))) < reach
            ):
                if count == len(pairs):
                    pairs = np.concatenate((pairs, pairs))
                pairs[count, 0], pairs[count, 1] = other.body, row.body
                count += 1
    return pairs[:count]


@compiled
def take_activity(rows: Rows, holders: Ints, before: Ints, active: Ints) -> Ints:
    """Marks who sleeps, given the `active` bodies. Returns those that were awake `before`, and then the woken."""
    found, count = np.empty(len(before) + len(active), np.int64), len(before)
    for body in active:
        if rows[holders[body]].asleep:
            found[count] = holders[body]
            count += 1
    for number, index in enumerate(before):
        found[number], rows[index].asleep = index, True
    for body in active:
        rows[holders[body]].asleep = False
    return found[:count]


@compiled
def rider_loads(
    rows: Rows, riders: Ints, grounds: Ints, grounded: Mask, masses: Floats, scales: Floats, gravity: float, dt: float
) -> tuple[Ints, Doubles2]:
    """The awake bodies that characters stand on, and the force and the torque on each.

    A rider is a mass that would fall on if its ground did not stop it, so it cannot press faster than it would fall.
    """
    bodies, loads, count = np.empty(len(riders), np.int64), np.empty((len(riders), 6)), 0
    for number, index in enumerate(riders):
        row, ground = rows[index], rows[min(grounds[number] & INDEX, len(rows) - 1)]
        mass, pull = min(masses[number], _MOST_LOAD * ground.mass), -gravity * scales[number] * dt
        if not (
            grounded[number] and ground.id == grounds[number] and ground.role == DYNAMIC and mass > 0 and 0 < pull < 1e4
        ):
            row.sag = row.sinking = 0.0
            continue
        if ground.asleep:
            continue
        arm = minus(plus(vec(row.position), vec(row.foothold), 1.0), center_of(ground))
        lever, (velocity, spin) = cross(arm, (0.0, -1.0, 0.0)), motion_of(ground, dt)
        sinking = dot(spin, lever) - velocity[1]
        give = ground.free[1] / ground.mass + dot(lever, spun(ground, lever))
        lead = max(row.sag + pull - max(sinking - row.sinking, -pull), 0.0)
        impulse = min(lead / (1 / mass + give), 2 * mass * pull)
        row.sag, row.sinking = lead - impulse / mass, sinking
        bodies[count] = ground.body
        put(loads[count, :3], (0.0, -impulse / dt, 0.0))
        put(loads[count, 3:], scaled(lever, impulse / dt))
        count += 1
    return bodies[:count], loads[:count]


@compiled
def in_free_flight(rows: Rows, indices: Ints, state: Doubles2, x: float, y: float, z: float, dt: float) -> Ints:
    """The positions in `indices` of the moving, turned bodies that seem untouched. (x, y, z) is gravity."""
    found, count = np.empty_like(indices), 0
    for number, index in enumerate(indices):
        row, velocity = rows[index], vec(state[number, 7:])
        speed = max(length(velocity), length(vec(state[number, 10:])))
        surprise = length(minus(velocity, plus(vec(row.velocity), (x, y, z), row.gravity_scale * dt)))
        is_free = not row.jointed and (row.adjusted or surprise < 1e-4 * (1 + speed))
        if is_free and speed > SLEEP_SPEED and abs(state[number, 6]) < 1:
            found[count] = number
            count += 1
    return found[:count]


@compiled
def thin_paths(rows: Rows, traits: Traits, indices: Ints, state: Doubles2) -> tuple[Ints, Doubles2]:
    """The positions in `indices` of the thin bodies that have moved, and the start and the way of each one's centre."""
    found, rays, count = np.empty_like(indices), np.empty((len(indices), 6)), 0
    for number, index in enumerate(indices):
        row = rows[index]
        own, way = traits[row.body], minus(vec(state[number]), center_of(row))
        if own.arm > THIN * own.core and length(way) > own.core / 10 and not row.jointed and own.is_simple:
            found[count] = number
            put(rays[count], center_of(row))
            put(rays[count, 3:], way)
            count += 1
    return found[:count], rays[:count]


@compiled
def paths(rows: Rows, holders: Ints, traits: Traits, bodies: Ints) -> tuple[Ints, Doubles2]:
    """Those that have gone further than their core in this tick, and where the centre of each began and ended."""
    found, ends, count = np.empty_like(bodies), np.empty((len(bodies), 6)), 0
    for body in bodies:
        row = rows[holders[body]]
        shift = minus(vec(row.position), vec(row.last_position))
        if length(shift) > traits[body].core > 0 and not row.jumped:
            end = vec(row.position) if traits[body].sensor else center_of(row)
            found[count] = body
            put(ends[count, :3], minus(end, shift))
            put(ends[count, 3:], end)
            count += 1
    return found[:count], ends[:count]


@compiled
def watched_pairs(rows: Rows, holders: Ints, traits: Traits, first: Ints, second: Ints) -> tuple[Ints, Ints]:
    """Of pairs of bodies, each way round, those in which the first watches and may be told of the second."""
    watchers, others, count = np.empty(2 * len(first), np.int64), np.empty(2 * len(first), np.int64), 0
    for number in range(2 * len(first)):
        one, other = first[number // 2], second[number // 2]
        if number % 2:
            one, other = other, one
        row, other_row = rows[holders[one]], rows[holders[other]]
        mask = row.sensor_mask if traits[one].sensor else row.mask
        if traits[one].watches and not traits[other].sensor and row.owner != other_row.owner:
            watchers[count], others[count] = one, other
            count += mask >> other_row.layer & 1 and not row.role == other_row.role == STATIC
    return watchers[:count], others[:count]
