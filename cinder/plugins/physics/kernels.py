"""Physics' compiled loops over the table's rows. A tick has few movers, so a dozen numpy calls would cost far more."""

import math
from typing import Annotated, Any

import numpy as np

from cinder.extend import INDEX, Array, Doubles2, Floats2, Floats3, Ints, Mask, compiled, inline, spelled
from cinder.plugins.physics.backend import SLEEP_SPEED
from cinder.plugins.physics.kernel_vectors import center_of, length, minus, put, quat, turned, vec
from cinder.plugins.physics.record import ABSENT, CHARACTER, DYNAMIC, FAR, KINEMATIC, PART, RECORD, STATIC, TELEPORT
from cinder.plugins.physics.vectors import TAME

Rows = Annotated[Array, spelled(RECORD)]

_LATELY = 0.25  # seconds. A static collider that is moved again so soon is taken to be in motion


@inline
def _is_finite(matrices: Floats3, index: int) -> bool:
    finite = True
    for row in range(3):
        for column in range(4):
            finite &= abs(matrices[index, row, column]) < FAR
    return finite


@inline
def _axis(matrices: Floats3, index: int, column: int) -> Any:
    x, y, z = matrices[index, 0, column], matrices[index, 1, column], matrices[index, 2, column]
    return np.float64(x), np.float64(y), np.float64(z)


@inline
def scale_of(matrices: Floats3, index: int) -> Any:
    """As `math3d.decompose` has it: a mirror is a negative x."""
    (a, d, g), (b, e, h), (c, f, i) = _axis(matrices, index, 0), _axis(matrices, index, 1), _axis(matrices, index, 2)
    sign = -1.0 if a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g) < 0 else 1.0
    return sign * math.sqrt(a * a + d * d + g * g), math.sqrt(b * b + e * e + h * h), math.sqrt(c * c + f * f + i * i)


@inline
def rotation_of(matrices: Floats3, index: int, scale: Any) -> Any:
    """`math3d.quat_from_matrix`, once the scale is divided out."""
    (a, d, g), (b, e, h), (c, f, i) = _axis(matrices, index, 0), _axis(matrices, index, 1), _axis(matrices, index, 2)
    a, d, g, b, e, h = a / scale[0], d / scale[0], g / scale[0], b / scale[1], e / scale[1], h / scale[1]
    c, f, i = c / scale[2], f / scale[2], i / scale[2]
    largest, x, y, z, w = 1 + a - e - i, 1 + a - e - i, b + d, c + g, h - f
    if 1 - a + e - i > largest:
        largest, x, y, z, w = 1 - a + e - i, b + d, 1 - a + e - i, f + h, c - g
    if 1 - a - e + i > largest:
        largest, x, y, z, w = 1 - a - e + i, c + g, f + h, 1 - a - e + i, d - b
    if 1 + a + e + i > largest:
        x, y, z, w = h - f, c - g, d - b, 1 + a + e + i
    size = math.sqrt(x * x + y * y + z * z + w * w) * (-1.0 if w < 0 else 1.0)
    return x / size, y / size, z / size, w / size


@compiled
def keep_scale(rows: Rows, indices: Ints, matrices: Floats3) -> Mask:
    """For each, whether its matrix is finite and still has the scale that its body was built for."""
    same = np.empty(len(indices), np.bool_)
    for number, index in enumerate(indices):
        row, scale, alike = rows[index], scale_of(matrices, index), True
        for axis in range(3):
            alike &= abs(scale[axis] - row.scale[axis]) <= 1e-3 * abs(row.scale[axis])
        same[number] = _is_finite(matrices, index) and (alike or row.role == CHARACTER)
    return same


@compiled
def take_poses(rows: Rows, indices: Ints, matrices: Floats3) -> tuple[Ints, bool, float]:
    """Gives bodies the poses of their matrices.

    Returns those to be placed, whether one of them has a scale of zero, and the furthest that any moved along an axis.
    """
    taken, count, flat, furthest = np.empty_like(indices), 0, False, 0.0
    for index in indices:
        row, shift = rows[index], 0.0
        if row.role == PART or row.role == ABSENT or not _is_finite(matrices, index):
            continue
        for axis in range(3):
            shift = max(shift, abs(matrices[index, axis, 3] - row.position[axis]))
            row.position[axis] = matrices[index, axis, 3]
        if row.role != CHARACTER:
            scale = scale_of(matrices, index)
            flat |= scale[0] == 0 or scale[1] == 0 or scale[2] == 0
            row.rotation[0], row.rotation[1], row.rotation[2], row.rotation[3] = rotation_of(matrices, index, scale)
        if row.role != CHARACTER or shift > 1e-5:
            taken[count], furthest = index, max(furthest, shift)
            count += 1
    return taken[:count], flat, furthest


@inline
def _travel(speed: float, dt: float) -> float:
    """In one tick, at a speed that is `vectors.tamed`."""
    if not math.isfinite(speed):
        return 0.0
    return min(max(float(speed), -TAME), TAME) * dt


@compiled
def driven_poses(rows: Rows, indices: Ints, velocity: Floats2, degrees: Floats2, dt: float) -> tuple[Ints, Doubles2]:
    """The kinematic bodies that have a velocity, and the position and rotation at which it puts each after a tick."""
    driven, poses, count = np.empty_like(indices), np.empty((len(indices), 7)), 0
    for number, index in enumerate(indices):
        row, spin, moves = rows[index], degrees[number], False
        a, b, c = (
            _travel(math.radians(spin[0]), dt),
            _travel(math.radians(spin[1]), dt),
            _travel(math.radians(spin[2]), dt),
        )
        for axis in range(3):
            shift = _travel(velocity[number, axis], dt)
            poses[count, axis] = row.position[axis] + shift
            moves |= shift != 0
        angle = math.sqrt(a * a + b * b + c * c)
        row.driven = moves or angle != 0
        row.pace = length(minus(vec(poses[count]), vec(row.position)))
        if row.driven:
            share, d = math.sin(angle / 2) / max(angle, 1e-30), math.cos(angle / 2)
            a, b, c = a * share, b * share, c * share
            x, y, z, w = row.rotation[0], row.rotation[1], row.rotation[2], row.rotation[3]
            poses[count, 3], poses[count, 4] = d * x + a * w + b * z - c * y, d * y + b * w + c * x - a * z
            poses[count, 5], poses[count, 6] = d * z + c * w + a * y - b * x, d * w - a * x - b * y - c * z
            driven[count] = index
            count += 1
    return driven[:count], poses[:count]


@compiled
def note_moves(rows: Rows, indices: Ints, tick: int, dt: float) -> Ints:
    """Tells which of those that the game has moved have jumped, and returns those that glide."""
    gliding, count = np.empty_like(indices), 0
    for index in indices:
        row = rows[index]
        shift = minus(vec(row.position), vec(row.last_position))
        if row.id == 0 or (length(shift) == 0 and quat(row.rotation) == quat(row.last_rotation)):
            continue
        since = (tick - row.shifted_at) * dt if row.shifted_at else math.inf
        goes_on = since < 1.5 * dt and length(minus(shift, vec(row.shift))) < length(shift) / 2
        driven = rows[row.owner & INDEX].driven and length(shift) < 2 * rows[row.owner & INDEX].pace
        row.jumped = length(shift) >= TELEPORT and not (goes_on or driven)
        row.gliding = not row.jumped and (row.role == KINEMATIC or (row.role == STATIC and since <= _LATELY))
        put(row.shift, shift)
        row.shifted_at = tick
        if row.gliding and row.body >= 0:
            gliding[count] = index
            count += 1
    return gliding[:count]


@compiled
def remember_poses(rows: Rows, indices: Ints) -> None:
    for index in indices:
        row = rows[index]
        row.jumped = row.gliding = False
        for axis in range(3):
            row.last_position[axis] = row.position[axis]
        for axis in range(4):
            row.last_rotation[axis] = row.rotation[axis]


@compiled
def forget_past(rows: Rows, indices: Ints) -> None:
    """Clears all that the ticks so far have left in these rows."""
    for index in indices:
        row = rows[index]
        row.shifted_at = row.still = 0
        row.pace = row.sag = row.sinking = 0.0
        row.adjusted = row.driven = row.jumped = row.gliding = row.stuck = row.asleep = False
        for axis in range(6):
            row.velocity[axis] = row.expected[axis] = row.burden[axis] = 0.0
        for axis in range(3):
            row.shift[axis] = row.last_velocity[axis] = row.foothold[axis] = 0.0
            row.last_position[axis] = row.position[axis]
        for axis in range(4):
            row.last_rotation[axis] = row.rotation[axis]


@compiled
def placements(rows: Rows, indices: Ints) -> tuple[Ints, Doubles2, Ints]:
    """Their bodies and then their sensors, the position and rotation of each, and those of them that are dynamic."""
    bodies, poses, count = np.empty(2 * len(indices), np.int64), np.empty((2 * len(indices), 7)), 0
    dynamic, dynamic_count = np.empty_like(indices), 0
    for sensors in (False, True):
        for index in indices:
            row = rows[index]
            if (row.sensor if sensors else row.body) < 0:
                continue
            bodies[count], center = row.sensor if sensors else row.body, center_of(row)
            for axis in range(3):
                poses[count, axis] = row.position[axis] if sensors else center[axis]
            for axis in range(4):
                poses[count, 3 + axis] = row.rotation[axis]
            count += 1
            if row.role == DYNAMIC and not sensors:
                dynamic[dynamic_count] = index
                dynamic_count += 1
    return bodies[:count], poses[:count], dynamic[:dynamic_count]


@compiled
def bodies_of(rows: Rows, indices: Ints, silent: bool, sensors: bool) -> Ints:
    """Their bodies that have a shape, and `events` too unless `silent` ones are wanted; and then their `sensors`."""
    found, count = np.empty(2 * len(indices), np.int64), 0
    for index in indices:
        if rows[index].solid and rows[index].body >= 0 and (silent or rows[index].events):
            found[count] = rows[index].body
            count += 1
    for index in indices:
        if sensors and rows[index].id and rows[index].sensor >= 0:
            found[count] = rows[index].sensor
            count += 1
    return found[:count]


@compiled
def among(items: Ints, others: Ints, marks: Mask) -> Mask:
    """`np.isin` for entity indices. `marks` is all False before and after, and has room for each of `others`."""
    found = np.empty(len(items), np.bool_)
    for other in others:
        marks[other] = True
    for number, item in enumerate(items):
        found[number] = item < len(marks) and marks[item]
    for other in others:
        marks[other] = False
    return found


@inline
def _span(row: Any, dt: float) -> float:
    """How far from its position a backend may take its bounds to reach, which includes where it is about to be."""
    return float(row.extent + 2 * dt * (abs(row.velocity[0]) + abs(row.velocity[1]) + abs(row.velocity[2])))


@compiled
def near_any(rows: Rows, holders: Ints, bodies: Ints, others: Ints, margin: float, dt: float) -> Ints:
    """Those of `bodies` whose bounds may come within `margin` of those of one of `others`."""
    found, count = np.empty_like(bodies), 0
    for body in bodies:
        own = rows[holders[body]]
        x, y, z, span = own.position[0], own.position[1], own.position[2], _span(own, dt) + margin
        for other in others:
            row = rows[holders[other]]
            gap = max(abs(row.position[0] - x), abs(row.position[1] - y), abs(row.position[2] - z))
            if other != body and row.scene_copy == own.scene_copy and not gap > span + _span(row, dt):
                found[count] = body
                count += 1
                break
    return found[:count]


@compiled
def take_step(rows: Rows, indices: Ints, state: Doubles2) -> None:
    """Turns the centres in `state` into the entities' positions, and puts it all in the table."""
    for number, index in enumerate(indices):
        row = rows[index]
        for axis in range(4):
            row.rotation[axis] = state[number, 3 + axis]
        offset = turned(quat(row.rotation), vec(row.center)) if row.off_center else (0.0, 0.0, 0.0)
        for axis in range(3):
            row.position[axis] = state[number, axis] = state[number, axis] - offset[axis]
        put(row.last_velocity, vec(row.velocity))
        for axis in range(6):
            row.velocity[axis] = state[number, 7 + axis]
        (a, b, c), x, y, z = vec(row.velocity), row.velocity[3], row.velocity[4], row.velocity[5]
        row.still = row.still + 1 if max(a * a + b * b + c * c, x * x + y * y + z * z) < SLEEP_SPEED**2 else 0
