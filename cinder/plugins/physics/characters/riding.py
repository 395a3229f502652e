"""Kernels that begin a character's tick on any backend."""

import math
from typing import Annotated, Any

import numpy as np

from cinder.extend import INDEX, Array, Floats, Floats2, Mask, compiled, inline, spelled
from cinder.plugins.physics.characters.movers import MOVER
from cinder.plugins.physics.kernel_vectors import length, minus, plus, put, quat, scaled, turned, unturned, vec
from cinder.plugins.physics.kernels import Rows
from cinder.plugins.physics.record import TELEPORT
from cinder.plugins.physics.vectors import ZERO

Movers = Annotated[Array, spelled(MOVER)]
Column = Annotated[Array, "int64[:]"]

_FASTEST = 200.0  # metres a second, along any axis


@compiled
def restless(move: Floats2, velocity: Floats2, ground_velocity: Floats2, jump: Floats, grounded: Mask) -> Mask:
    """For each character, whether its own fields give it something to do."""
    busy = np.empty(len(jump), np.bool_)
    for row in range(len(jump)):
        busy[row] = jump[row] != 0 or not grounded[row]
        for axis in range(3):
            busy[row] |= move[row, axis] != 0 or velocity[row, axis] != 0 or ground_velocity[row, axis] != 0
    return busy


@inline
def _within(value: float, low: float, high: float) -> float:
    return min(max(value, low), high) if math.isfinite(value) else 0.0


@inline
def _tame(mover: Any) -> None:
    """Nothing has checked what a system wrote to the columns."""
    for axis in range(3):
        mover.move[axis] = _within(mover.move[axis], -_FASTEST, _FASTEST)
        mover.velocity[axis] = _within(mover.velocity[axis], -_FASTEST, _FASTEST)
        mover.ground_velocity[axis] = _within(mover.ground_velocity[axis], -_FASTEST, _FASTEST)
    mover.jump = _within(mover.jump, -_FASTEST, _FASTEST)
    mover.gravity_scale = _within(mover.gravity_scale, -_FASTEST, _FASTEST)
    mover.radius = max(_within(mover.radius, 0.0, 1e4), 0.01)
    mover.height = max(_within(mover.height, 0.0, 1e4), 2 * mover.radius)
    mover.step_height, mover.max_slope = _within(mover.step_height, 0.0, _FASTEST), _within(mover.max_slope, 0.0, 89.0)
    mover.strength = _within(mover.strength, 0.0, 1e9)


@inline
def _ride(mover: Any, rows: Rows, parents: Column, dt: float) -> None:
    """Notes how the ground has moved and turned the spot under its feet since the last tick."""
    put(mover.ground_velocity, ZERO)
    row, ground = rows[mover.index], rows[min(mover.ground & INDEX, len(rows) - 1)]
    position, rotation = vec(ground.position), quat(ground.rotation)
    last_position, last, was = vec(ground.last_position), quat(ground.last_rotation), vec(row.last_position)
    if ground.id != mover.ground or (position == last_position and rotation == last):
        return
    carry = minus(plus(position, turned(rotation, unturned(last, minus(was, last_position))), 1.0), was)
    races = length(minus(position, last_position)) > TELEPORT and not ground.jumped
    if (length(carry) > TELEPORT and not races) or length(minus(vec(row.position), was)) > TELEPORT:
        return
    put(mover.ground_velocity, scaled(carry, 1 / dt))
    above = parents[mover.index]
    while above:
        if above == ground.owner & INDEX or above == mover.ground & INDEX:  # its parent has carried it already
            return
        above = parents[above]
    ahead = turned(rotation, unturned(last, (0.0, 0.0, 1.0)))
    put(mover.carry, carry)
    mover.yaw, mover.carrier = math.atan2(ahead[0], ahead[2]), ground.owner


@compiled
def prepare(movers: Movers, rows: Rows, parents: Column, gravity: float, dt: float) -> None:
    """Fills in what follows from the component's fields."""
    for mover in movers:
        _tame(mover)
        if mover.grounded:
            _ride(mover, rows, parents, dt)
        mover.pull = gravity * mover.gravity_scale * dt
        speeds = length(vec(mover.move)) + length(vec(mover.velocity)) + length(vec(mover.ground_velocity))
        reach = 2 * mover.radius + mover.step_height + 2 * dt * (speeds + math.hypot(mover.jump, mover.pull)) + 0.05
        mover.margin = reach + length(vec(mover.carry))
        mover.stuck_margin = mover.margin + 2 * mover.height
