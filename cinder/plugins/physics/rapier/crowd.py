"""The kernel that moves every character, given the colliders that the library has found near each."""

import math
from typing import Any, NamedTuple

import numpy as np

from cinder.extend import Array, Doubles, Floats, Ints, compiled, helper, numba, portable
from cinder.plugins.physics.characters.riding import Movers
from cinder.plugins.physics.characters.travel import carried, finish
from cinder.plugins.physics.characters.walking import TOUCH, Touch, depth_at, drop, freed, measure, walker_in
from cinder.plugins.physics.geometry import SKIN
from cinder.plugins.physics.kernel_vectors import center_of, length, minus, plus, put, quat, vec
from cinder.plugins.physics.kernels import Rows
from cinder.plugins.physics.rapier.distances import PIECE, depth_below, distance_to
from cinder.plugins.physics.rapier.gathering import add_character, add_prop
from cinder.plugins.physics.rapier.measuring import Props
from cinder.plugins.physics.record import DYNAMIC
from cinder.plugins.physics.vectors import UP, Vector

_MOST_NEIGHBOURS = 16  # characters that one heeds in a tick; six fit around it. So a heap of them costs no more each
_GOLDEN_ANGLE = 2.39996  # so that those in a heap leave it by different ways
_WAKING_GAP = 0.05


class _Around(NamedTuple):
    pieces: Array
    numbers: Array
    rows: Array
    holders: Array
    work: Array
    own: Array
    """Two pieces at the origin: the capsule, and a point."""
    stops: float


@helper
def _reaches(piece: Any, center: Vector, wide: float, tall: float) -> bool:
    found = True
    for axis in range(3):
        half = tall if axis == 1 else wide
        found &= piece.low[axis] <= center[axis] + half and piece.high[axis] >= center[axis] - half
    return found


@numba.extending.overload(measure)
def _measure(around, center, reach, touches):  # type: ignore[no-untyped-def]  # numba wants the same signature
    def compiled_measure(around, center, reach, touches):  # type: ignore[no-untyped-def]
        own = around.own[0]
        for piece in around.pieces:
            if not _reaches(piece, center, own.rounding + reach, own.size[1] + own.rounding + reach):
                continue
            gap, normal, point = distance_to(piece, around.numbers, around.work, own, center)
            if gap <= reach:
                row, at = around.rows[around.holders[piece.body]], len(touches)
                dynamic = row.role == DYNAMIC
                touch = Touch(
                    gap, normal, point, row.body, row.id, row.owner, dynamic, dynamic and row.mass <= around.stops
                )
                touches.append(touch)
                while at and _comes_before(touch, touches[at - 1]):
                    touches[at], at = touches[at - 1], at - 1
                touches[at] = touch

    return compiled_measure


@helper
def _comes_before(one: Touch, other: Touch) -> bool:
    """By gap. Ties are settled too, so that the order in which pieces were found does not matter."""
    return (one.gap, one.id, *one.normal, *one.point) < (other.gap, other.id, *other.normal, *other.point)


@numba.extending.overload(drop)
def _drop(around, start, depth):  # type: ignore[no-untyped-def]
    def compiled_drop(around, start, depth):  # type: ignore[no-untyped-def]
        best, upwards = depth, 0.0
        for piece in around.pieces:
            if _reaches(piece, plus(start, UP, -depth / 2), 1e-6, depth / 2):
                reach, facing = depth_below(piece, around.numbers, around.work, around.own[1], start, best)
                if reach < best or (reach == best and facing > upwards):
                    best, upwards = reach, facing
        return best / depth, upwards

    return compiled_drop


@portable
def _neighbours(mover: Any, rows: Array, others: Array, places: Array, slack: float) -> list[int]:
    """The other characters that it could reach. `others` is in the order of `places`, their x before this tick."""
    own = rows[mover.index]
    found: list[int] = []
    reach = mover.margin - mover.radius - mover.step_height
    first, x = 0, own.position[0]
    end = len(places)
    while first < end:
        middle = (first + end) // 2
        first, end = (middle + 1, end) if places[middle] < x - reach - slack else (first, middle)
    for number in range(first, len(others)):
        if places[number] > x + reach + slack or len(found) == _MOST_NEIGHBOURS:
            break
        row = rows[others[number]]
        apart = minus(vec(row.position), vec(own.position))
        near = math.hypot(apart[0], apart[2]) < reach + row.radius and row.id != own.id and own.mask >> row.layer & 1
        if (
            near
            and row.scene_copy == own.scene_copy
            and -2 * row.center[1] - mover.margin < apart[1] < mover.height + mover.margin
        ):
            found.append(others[number])
    return found


@portable
def _as_array(numbers: list[int]) -> Array:
    found = np.empty(len(numbers), np.int64)
    for at, number in enumerate(numbers):
        found[at] = number
    return found


@compiled
def move_all(
    movers: Movers,
    rows: Rows,
    holders: Ints,
    props: Props,
    numbers: Floats,
    colliders: Ints,
    ends: Ints,
    others: Ints,
    places: Doubles,
    slack: float,
    sees_far: bool,
    dt: float,
) -> tuple[Ints, Ints, Ints]:
    """Each mover's part of `colliders` stops at its entry in `ends`. `slack` is any character's reach along x.

    Without `sees_far`, one that must first get out of something is left as it is. Returns the positions of those in
    `movers`, and the indices of the bodies that were pushed, and of the sleepers that were walked against.
    """
    pieces, own, work = np.empty(64, PIECE), np.zeros(2, PIECE), np.empty((4, 6))
    own[0].rotation[3] = own[1].rotation[3] = 1.0
    stuck, pushed, roused = [0][:0], [0][:0], [0][:0]
    for number, mover in enumerate(movers):
        row, margin = rows[mover.index], mover.stuck_margin if sees_far else mover.margin
        start = vec(row.position)
        middle, half = plus(start, UP, mover.height / 2), (margin, mover.height / 2 + margin, margin)
        neighbours, count = _neighbours(mover, rows, others, places, slack), np.int64(0)
        for _ in range(2):  # again if there was too little room
            count = np.int64(0)
            for at in range(ends[number - 1] if number else 0, ends[number]):
                prop = props[colliders[at]]
                held = rows[holders[prop.body]]
                if held.owner != row.id and row.mask >> held.layer & 1:
                    pose = center_of(held), quat(held.rotation)
                    count = add_prop(pieces, count, prop, pose, numbers, middle, half)  # type: ignore
            for other in neighbours:
                count = add_character(pieces, count, rows[other])  # type: ignore
            if count <= len(pieces):
                break
            pieces = np.empty(2 * count, PIECE)
        own[0].rounding, own[0].size[1] = mover.radius, mover.height / 2 - mover.radius
        around = _Around(pieces[:count], numbers, rows, holders, work, own, row.stops)
        walker = walker_in(around, mover.radius, mover.height, mover.step_height, mover.max_slope)
        feet = carried(walker, mover, start)
        row.stuck = depth_at(walker, feet) > TOUCH
        if row.stuck:
            if not sees_far:
                stuck.append(number)
                continue
            feet = freed(walker, feet, _GOLDEN_ANGLE * number * (len(neighbours) > 1))
        end = finish(walker, mover, rows, feet, dt, pushed)
        if mover.moved:
            put(row.position, end)
            gap = _WAKING_GAP + length(minus(end, start)) + SKIN
            for piece in around.pieces:
                if rows[holders[piece.body]].asleep and _reaches(
                    piece, middle, mover.radius + gap, mover.height / 2 + gap
                ):
                    roused.append(holders[piece.body])
    return _as_array(stuck), _as_array(pushed), _as_array(roused)
