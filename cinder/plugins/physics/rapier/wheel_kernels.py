"""Wheels as rays: suspension, grip, and where each wheel's entity is to be drawn."""

import math
from typing import Annotated, Any

import numpy as np

from cinder.extend import Array, Doubles2, Floats3, Ints, compiled, helper, spelled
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
    scaled,
    spun,
    turned,
    unturned,
    vec,
)
from cinder.plugins.physics.kernels import Rows, rotation_of, scale_of
from cinder.plugins.physics.rapier.records import CAR, WHEEL
from cinder.plugins.physics.record import DYNAMIC
from cinder.plugins.physics.vectors import UP, ZERO, Vector

Cars = Annotated[Array, spelled(CAR)]
Wheels = Annotated[Array, spelled(WHEEL)]

_AHEAD, _RIGHT = (0.0, 0.0, -1.0), (1.0, 0.0, 0.0)
_ROUNDS = 12
_BUMP_STOP = 20.0  # times as stiff as the suspension
_STEEPEST = 0.3  # the least cosine between the ground's normal and the car's up
_RAISED = 0.5  # of the way from the ground to the centre of mass: where grip acts, so that a tall car stays upright
_MOST_BURDEN, _LEARNING = 30.0, 0.2  # the most acceleration that is taken to last, and how quickly it is
_MOST_LOAD = 500.0  # metres a second squared that a wheel gives a body under it, which would shoot out otherwise


@helper
def _local(matrices: Array, parent: int, vector: Vector) -> Vector:
    """A shift in the world, in the units of an entity's parent."""
    scale = scale_of(matrices, parent)
    x, y, z = unturned(rotation_of(matrices, parent, scale), vector)
    return x / scale[0], y / scale[1], z / scale[2]


@helper
def _turn(steering: float, roll: float) -> Vector:
    """In the car's space, from degrees."""
    yaw, pitch = -math.radians(steering) / 2, -math.radians(roll) / 2
    return composed((0.0, math.sin(yaw), 0.0, math.cos(yaw)), (math.sin(pitch), 0.0, 0.0, math.cos(pitch)))


@helper
def _inverse(rotation: Vector) -> Vector:
    return -rotation[0], -rotation[1], -rotation[2], rotation[3]


@compiled
def aim_rays(cars: Cars, wheels: Wheels, rows: Rows, matrices: Floats3) -> Doubles2:
    """Each wheel's start and way. Its entity has been raised by `compression`, so that is taken off again."""
    rays = np.empty((len(wheels), 6))
    for number, wheel in enumerate(wheels):
        up = turned(quat(rows[cars[wheel.car].index].rotation), UP)
        put(wheel.center, plus(vec(matrices[wheel.index, :, 3]), up, -wheel.compression))
        put(rays[number, :3], plus(vec(wheel.center), up, wheel.travel + wheel.radius))
        put(rays[number, 3:], scaled(up, -2 * (wheel.travel + wheel.radius)))
    return rays


@helper
def _steer(car: Any, wheels: Array, row: Any) -> None:
    """Ackermann's geometry: every wheel's axle points at one spot, level with the wheels that do not steer."""
    rotation, fixed, axle, middle, base = quat(row.rotation), 0.0, 0.0, 0.0, 0.0
    for wheel in wheels:
        x, _, z = unturned(rotation, minus(vec(wheel.center), vec(row.position)))
        wheel.place[0], wheel.place[1], weight = x, -z, 1e-9 if wheel.steers else 1.0
        fixed, axle, middle = fixed + weight, axle - z * weight, middle + x / len(wheels)
    for wheel in wheels:
        base = max(base, abs(wheel.place[1] - axle / fixed) * wheel.steers)
    lock = math.radians(car.max_steer * car.steer)
    for wheel in wheels:
        ahead, right = wheel.place[1] - axle / fixed, wheel.place[0] - middle
        angle = math.atan(ahead * math.tan(lock) / (base - right * math.tan(lock))) if base > 1e-3 else lock
        wheel.new_steering = math.degrees(angle) * wheel.steers


@helper
def _set_axes(wheel: Any, row: Any, ground: Any, dt: float) -> None:
    """The normal, forward and sideways at the contact, and for each its lever and the ground's speed along it."""
    rotation, normal = quat(row.rotation), vec(wheel.normal)
    up, axle = turned(rotation, UP), turned(rotation, turned(_turn(wheel.new_steering, 0.0), _RIGHT))
    forward = cross(normal, axle)
    forward = scaled(forward, 1 / length(forward))
    put(wheel.point, plus(vec(wheel.center), up, wheel.new_compression - wheel.radius))
    arm, (velocity, spin) = minus(vec(wheel.point), center_of(row)), motion_of(ground, dt)
    velocity = plus(velocity, cross(spin, minus(vec(wheel.point), center_of(ground))), 1.0)
    for at, axis in enumerate((normal, forward, cross(forward, normal))):
        lever = cross(plus(arm, up, -dot(arm, up) * (_RAISED if at else 0.0)), axis)
        put(wheel.axes[at], axis)
        put(wheel.levers[at], lever)
        wheel.ground_speeds[at], wheel.gives[at] = dot(velocity, axis), 1 / row.mass + dot(lever, spun(row, lever))


@helper
def _speed(wheel: Any, at: int, velocity: Vector, spin: Vector) -> float:
    return float(dot(velocity, vec(wheel.axes[at])) + dot(spin, vec(wheel.levers[at])) - wheel.ground_speeds[at])


@helper
def _solve(car: Any, wheels: Array, row: Any, gravity: Vector, dt: float) -> None:
    """Sequential impulses. The suspension is an implicit spring, preloaded with the wheel's share of the weight."""
    velocity, spin = motion_of(row, dt)
    surprise = minus(velocity, vec(row.expected)), minus(spin, vec(row.expected[3:]))
    if max(length(surprise[0]), length(surprise[1])) < _MOST_BURDEN * dt:  # or else it was a blow, which is over
        put(row.burden, plus(vec(row.burden), surprise[0], _LEARNING))
        put(row.burden[3:], plus(vec(row.burden[3:]), surprise[1], _LEARNING))
    else:
        put(row.burden, (0.0, 0.0, 0.0, 0.0, 0.0, 0.0))
    velocity, driven = plus(plus(velocity, gravity, row.gravity_scale * dt), vec(row.burden), 1.0), 0
    spin = plus(spin, vec(row.burden[3:]), 1.0)
    for wheel in wheels:
        driven += wheel.driven
    fading = 1 - min((car.speed / car.top_speed) ** 2, 1.0) * (car.speed * car.throttle > 0)
    engine, brake = car.throttle * car.engine_force * fading * dt / max(driven, 1), car.brake * car.brake_force * dt
    preload = row.mass * length(gravity) * abs(row.gravity_scale) / len(wheels)
    for _ in range(_ROUNDS):
        for wheel in wheels:
            if not wheel.grounded:
                continue
            old, excess = vec(wheel.impulses), max(wheel.new_compression - wheel.travel, 0.0)
            force = preload + wheel.stiffness * (wheel.new_compression + _BUMP_STOP * excess)
            resistance = (wheel.damping + wheel.stiffness * dt * (1 + _BUMP_STOP * (excess > 0))) * dt
            lack = force * dt - resistance * _speed(wheel, 0, velocity, spin) - old[0]
            load = max(old[0] + lack / (1 + resistance * wheel.gives[0]), 0.0)
            drive, hold = engine * wheel.driven, brake / len(wheels) + wheel.rolling_resistance * load
            along = old[1] - _speed(wheel, 1, velocity, spin) / wheel.gives[1]
            along = min(max(along, drive - hold), drive + hold)
            across = old[2] - _speed(wheel, 2, velocity, spin) / wheel.gives[2]
            share = min(wheel.grip * wheel.friction * load / max(math.hypot(along, across), 1e-30), 1.0)
            wheel.skids = share < 1 and abs(along) > wheel.grip * wheel.friction * load
            for at, impulse in enumerate((load, along * share, across * share)):
                velocity = plus(velocity, vec(wheel.axes[at]), (impulse - old[at]) / row.mass)
                spin = plus(spin, spun(row, vec(wheel.levers[at])), impulse - old[at])
                wheel.impulses[at] = impulse
    put(row.expected, velocity)
    put(row.expected[3:], spin)
    for wheel in wheels:
        if wheel.grounded:
            along, across = _speed(wheel, 1, velocity, spin), _speed(wheel, 2, velocity, spin)
            rolling = 0.0 if wheel.skids and car.brake > 0 else along
            wheel.roll_speed, wheel.slip = math.degrees(rolling / wheel.radius), math.hypot(along - rolling, across)


@helper
def _pose(wheel: Any, row: Any, matrices: Array, dt: float) -> None:
    """Takes what the last tick did to the entity's local transform off it, and puts this tick's on."""
    rotation, roll = quat(row.rotation), (wheel.roll + wheel.roll_speed * dt) % 360
    shown = min(wheel.new_compression, wheel.travel + wheel.radius / 2)
    lift = _local(matrices, wheel.parent, scaled(turned(rotation, UP), shown - wheel.compression))
    frame = composed(_inverse(rotation_of(matrices, wheel.parent, scale_of(matrices, wheel.parent))), rotation)
    change = composed(_turn(wheel.new_steering, roll), _inverse(_turn(wheel.steering, wheel.roll)))
    put(wheel.position, plus(vec(wheel.position), lift, 1.0))
    put(wheel.rotation, composed(composed(composed(frame, change), _inverse(frame)), quat(wheel.rotation)))
    wheel.compression, wheel.steering, wheel.roll = shown, wheel.new_steering, roll


@compiled
def drive(
    cars: Cars, wheels: Wheels, rows: Rows, matrices: Floats3, x: float, y: float, z: float, dt: float
) -> tuple[Ints, Doubles2]:
    """Returns bodies, and a force and a torque on each. A car that sleeps on is left with `stirs` clear."""
    bodies, loads, count = np.empty(len(cars) + len(wheels), np.int64), np.empty((len(cars) + len(wheels), 6)), 0
    for car in cars:
        row, own = rows[car.index], wheels[car.first : car.end]
        up, car.speed = turned(quat(row.rotation), UP), dot(vec(row.velocity), turned(quat(row.rotation), _AHEAD))
        _steer(car, own, row)
        car.stirs |= not row.asleep or car.throttle != 0
        for wheel in own:
            wheel.grounded = wheel.ground != 0 and wheel.fraction > 0 and dot(vec(wheel.normal), up) > _STEEPEST
            rise = (1 - wheel.fraction) * 2 * (wheel.travel + wheel.radius) - wheel.travel
            wheel.new_compression, wheel.slip = rise if wheel.grounded else -wheel.travel, 0.0
            if wheel.grounded:
                _set_axes(wheel, row, rows[wheel.ground], dt)
                car.stirs |= rows[wheel.ground].role == DYNAMIC and not rows[wheel.ground].asleep
            elif car.brake > 0:
                wheel.roll_speed = 0.0
            car.stirs |= (
                abs(wheel.new_compression - wheel.compression) > 2e-3 or length(vec(wheel.ground_speeds)) > 1e-3
            )
            car.stirs |= abs(wheel.new_steering - wheel.steering) > 1e-3
        if not car.stirs:
            continue
        _solve(car, own, row, (x, y, z), dt)
        force, torque = ZERO, ZERO
        for wheel in own:
            _pose(wheel, row, matrices, dt)
            push, ground = ZERO, rows[wheel.ground]
            for at in range(3):
                push = plus(push, vec(wheel.axes[at]), wheel.impulses[at] / dt)  # type: ignore[assignment]
                torque = plus(torque, vec(wheel.levers[at]), wheel.impulses[at] / dt)  # type: ignore[assignment]
            force = plus(force, push, 1.0)  # type: ignore[assignment]
            if wheel.grounded and ground.role == DYNAMIC:
                back = scaled(push, -min(_MOST_LOAD * ground.mass / max(length(push), 1e-30), 1.0))
                bodies[count] = ground.body
                put(loads[count, :3], back)
                put(loads[count, 3:], cross(minus(vec(wheel.point), center_of(ground)), back))
                count += 1
        bodies[count] = row.body
        put(loads[count, :3], force)
        put(loads[count, 3:], torque)
        count += 1
    return bodies[:count], loads[:count]
