"""Measures joints, and works out what their motors and springs are to do."""

import math
from typing import Annotated, Any

import numpy as np

from cinder.extend import Array, Doubles, Doubles2, Ints, compiled, helper, spelled
from cinder.plugins.physics.joint_record import FIXED, LINK, OFF, POSITION, SLIDER, SPEED, SPRING
from cinder.plugins.physics.kernel_vectors import (
    center_of,
    composed,
    cross,
    dot,
    length,
    minus,
    motion_of,
    plus,
    put,
    quat,
    turned,
    unturned,
    vec,
)
from cinder.plugins.physics.kernels import Rows
from cinder.plugins.physics.record import DYNAMIC
from cinder.plugins.physics.vectors import ZERO, Vector

Links = Annotated[Array, spelled(LINK)]

_X = (1.0, 0.0, 0.0)
_RIGID = 1e12  # the gain of a motor, which then gives all its strength for any lack of speed
_QUICKEST = 20.0  # a second: a servo's speed for each unit that it has left to go
_ARRIVED = 1e-3  # radians or metres
_NEAR = 0.02
_DEEPEST = 64  # joints above a body that count it as their load


@helper
def _end(link: Any, side: int, rows: Array, dt: float) -> tuple[Vector, Vector, Vector, Vector]:
    """Its position, rotation, velocity and spin in the world."""
    position, rotation = vec(link.frames[side]), quat(link.frames[side, 3:])
    if not link.ends[side]:
        return position, rotation, ZERO, ZERO
    row = rows[link.ends[side]]
    arm, (velocity, spin) = turned(quat(row.rotation), position), motion_of(row, dt)
    return (
        plus(center_of(row), arm, 1.0),
        composed(quat(row.rotation), rotation),
        plus(velocity, cross(spin, arm), 1.0),
        spin,
    )


@compiled
def measure(links: Links, rows: Rows, dt: float) -> Ints:
    """Sets `position` and `speed`. Returns the rows in which either has changed."""
    changed, count = np.empty(len(links), np.int64), 0
    for number, link in enumerate(links):
        if link.type == FIXED:
            continue
        place, rotation, velocity, spin = _end(link, np.int64(0), rows, dt)  # type: ignore[arg-type]
        base, frame, base_velocity, base_spin = _end(link, np.int64(1), rows, dt)  # type: ignore[arg-type]
        axis, apart, relative = turned(frame, _X), minus(place, base), minus(velocity, base_velocity)
        if link.type == SLIDER:
            position, speed = dot(apart, axis), dot(minus(relative, cross(base_spin, apart)), axis)
        elif link.type == SPRING:
            position, speed = length(apart) - link.length, dot(relative, apart) / max(length(apart), 1e-9)
        else:
            x, _, _, w = composed((-frame[0], -frame[1], -frame[2], frame[3]), rotation)
            position, speed = 2 * math.atan2(x, w), dot(minus(spin, base_spin), axis)
            position += math.tau * np.rint((link.position + speed * dt - position) / math.tau)
        if abs(position - link.position) > 1e-7 or speed != link.speed:
            link.position, link.speed, changed[count] = position, speed, number
            count += 1
    return changed[:count]


@helper
def _load(link: Any, row: Any, rows: Array, dt: float) -> float:
    """What a body adds to the mass, or the moment of inertia, that the joint moves."""
    if link.type == SLIDER or link.type == SPRING:
        return float(row.mass)
    place, frame, _, _ = _end(link, np.int64(1), rows, dt)  # type: ignore[arg-type]
    axis = turned(frame, _X)
    own, arm = unturned(quat(row.rotation), axis), cross(minus(center_of(row), place), axis)
    total = row.mass * dot(arm, arm)
    for at in range(3):
        total += own[at] ** 2 / row.inverse_inertia[at] if row.inverse_inertia[at] else 0.0
    return float(total)


@compiled
def carried_inertia(links: Links, rows: Rows, dt: float) -> Doubles2:
    """For each joint at or below a motor: the moments of the masses that it carries, about its own body's axes."""
    moments, driven = np.zeros((len(links), 3)), np.zeros(len(links), np.bool_)
    for number, link in enumerate(links):
        row, at = rows[link.ends[0]], number
        for _ in range(_DEEPEST):
            driven[number] |= links[at].motor != OFF
            place = _end(links[at], np.int64(0), rows, dt)[0]  # type: ignore[arg-type]
            x, y, z = unturned(quat(rows[links[at].ends[0]].rotation), minus(center_of(row), place))
            put(moments[at], plus(vec(moments[at]), (y * y + z * z, x * x + z * z, x * x + y * y), row.mass))
            at = links[at].above
            if at < 0 or at == number:
                break
    for number in range(len(links)):
        put(moments[number], vec(moments[number]) if driven[number] else ZERO)
    return moments


@compiled
def drive(links: Links, rows: Rows, loads: Doubles, dt: float) -> tuple[Ints, Ints]:
    """Sets `sent`. Returns the rows in which that has changed, and those whose motor has yet to do its job.

    The backend's motor gives gain * (speed - the joint's speed), up to a most force. A spring of stiffness k and
    damping c is the gain c + k * dt / 2 and the speed -k * x / gain, which is the trapezoid rule. `loads` is all 0.
    """
    for number, link in enumerate(links):
        row = rows[link.ends[0] if rows[link.ends[0]].role == DYNAMIC else link.ends[1]]
        at = number
        for _ in range(_DEEPEST):
            if links[at].motor == POSITION or links[at].stiffness > 0:
                loads[at] += _load(links[at], row, rows, dt)
            at = links[at].above
            if at < 0 or at == number:
                break
    changed, busy, changes, count = np.empty(len(links), np.int64), np.empty(len(links), np.int64), 0, 0
    for number, link in enumerate(links):
        load, lack = max(loads[number], 1e-12), (link.target if link.motor == POSITION else 0.0) - link.position
        speed, gain, most = 0.0, _RIGID, link.strength if link.motor != OFF else math.inf
        if link.motor == SPEED:
            speed = link.target
        elif link.motor == POSITION and link.stiffness == 0:  # no faster than half its strength can stop it from
            pace = min(_QUICKEST, 0.5 / dt)
            trim = link.trim + lack * pace * pace / 8 * dt * (not link.settled)
            slip = min(pace * _NEAR, most / load * dt / 2)  # no more than that can have slipped, if it is strong enough
            link.trim = min(max(trim, -slip), slip) * (abs(lack) < _NEAR)
            speed = math.copysign(min(abs(lack) * pace, math.sqrt(most / load * abs(lack))), lack) + link.trim
        else:
            share = min(0.5 + link.stiffness / load * dt * dt / 4, 1.0)  # a very stiff one must be damped
            gain = link.damping + link.stiffness * dt * share
            speed = link.stiffness * lack / gain if gain else 0.0
        if link.motor != OFF and link.max_speed > 0:
            speed = min(max(speed, -link.max_speed), link.max_speed)
        sent: Vector = (speed, gain, most) if gain else ZERO
        if link.motor == POSITION and gain == _RIGID:  # each change would keep the bodies awake
            is_steady = abs(lack) < _ARRIVED / 10 and abs(speed - link.sent[0]) < _ARRIVED / 50 and link.sent[1] > 0
            link.settled = abs(lack) < _ARRIVED and (link.settled or is_steady)
            sent = vec(link.sent) if link.settled else sent
        if abs(sent[0] - link.sent[0]) > 1e-6 or abs(sent[1] - link.sent[1]) > 1e-3 * gain or sent[2] != link.sent[2]:
            put(link.sent, sent)
            changed[changes] = number
            changes += 1
        if gain == _RIGID and most > 0 and (speed != 0 if link.motor == SPEED else abs(lack) > _ARRIVED):
            busy[count] = number
            count += 1
    return changed[:changes], busy[:count]
