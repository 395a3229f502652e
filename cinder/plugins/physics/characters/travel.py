"""One character's tick, once its surroundings are known: ride, walk or fly, and push."""

from typing import Any

from cinder.extend import INDEX, Array, portable
from cinder.plugins.physics.characters.walking import (
    NOTHING,
    TOUCH,
    Touch,
    Walker,
    across,
    contacts,
    fall,
    slide,
    support,
    vertically,
    walk,
)
from cinder.plugins.physics.kernel_vectors import dot, flat, length, minus, plus, scaled
from cinder.plugins.physics.vectors import ZERO, Vector

_CEILING = -0.7  # a normal whose y is less ends a jump, and one that is nearer to a wall's deflects it


@portable
def triple(numbers: Array) -> Vector:
    return float(numbers[0]), float(numbers[1]), float(numbers[2])


@portable
def _set(numbers: Array, vector: Vector) -> None:
    numbers[0], numbers[1], numbers[2] = vector


@portable
def carried(walker: Walker, mover: Any, feet: Vector) -> Vector:
    carry = triple(mover["carry"])
    return slide(walker, feet, carry, mover["carrier"]) if length(carry) > 1e-9 else feet


@portable
def finish(walker: Walker, mover: Any, rows: Array, feet: Vector, dt: float, pushed: list[int]) -> Vector:
    """Makes its own move from `feet`, and returns where that ends. The bodies that it pushes are listed by index."""
    end, ground = _travel(walker, mover, feet, dt)
    mover["grounded"], mover["ground"] = ground.body >= 0, ground.id
    row = rows[mover["index"]]
    _set(row["foothold"], minus(ground.point, end))
    mover["moved"] = length(minus(end, triple(row["position"]))) > 1e-6
    if triple(mover["move"]) != ZERO:
        _push(walker, mover, rows, end, dt, pushed)
    return end


@portable
def _travel(walker: Walker, mover: Any, start: Vector, dt: float) -> tuple[Vector, Touch]:
    rise, drift, move = float(mover["velocity"][1]), triple(mover["ground_velocity"]), flat(triple(mover["move"]))
    grounded = bool(mover["grounded"])
    if not grounded and rise == 0:  # it may just have been put down
        grounded = support(walker, start).body >= 0
    if grounded and mover["jump"] > 0:
        rise, mover["jump"] = float(mover["jump"]), 0.0
    drifted = ZERO if grounded else scaled(flat(drift), dt)  # on the ground, this tick's ride has been made
    if grounded and rise <= 0:
        feet, ground = walk(walker, start, scaled(move, dt))
        rise = 0.0 if ground.body >= 0 else max(drift[1], 0.0)
    else:
        rise += max(drift[1], 0.0) * grounded
        feet, ground, rise = _fly(
            walker, across(walker, start, plus(drifted, move, dt)), rise, float(mover["pull"]), dt
        )
    x, _, z = scaled(minus(minus(feet, start), drifted), 1 / dt)
    _set(mover["velocity"], (round(x, 4) + 0.0, rise, round(z, 4) + 0.0))
    return feet, ground


@portable
def _fly(walker: Walker, feet: Vector, rise: float, pull: float, dt: float) -> tuple[Vector, Touch, float]:
    height = (rise + pull / 2) * dt  # the trapezoid rule is exact here, so a jump peaks at v^2 / 2g
    if height <= 0:
        feet, ground = fall(walker, feet, -height)
        return feet, ground, 0.0 if ground.body >= 0 else rise + pull
    top = vertically(walker, feet, height)
    left = height - (top[1] - feet[1])
    if left > 1e-6:
        for each in contacts(walker, top, TOUCH):
            if each.gap < TOUCH and each.normal[1] < _CEILING:
                return top, NOTHING, 0.0
        top = slide(walker, top, (0.0, left, 0.0), NOTHING.owner)
        rise = min(rise, (top[1] - feet[1]) / dt)
    return top, NOTHING, rise + pull


@portable
def _push(walker: Walker, mover: Any, rows: Array, feet: Vector, dt: float, pushed: list[int]) -> None:
    """Brings each dynamic body that it walks into up to its own speed, as far as its strength allows."""
    met = [mover["ground"]]
    for each in contacts(walker, feet, TOUCH):
        width = length(flat(each.normal))
        if each.gap >= TOUCH or not each.dynamic or each.id in met or width < 0.3:
            continue
        met.append(each.id)
        row, way = rows[each.id & INDEX], scaled(flat(each.normal), -1 / width)
        velocity, own = triple(row["velocity"]), plus(triple(mover["move"]), triple(mover["ground_velocity"]), 1.0)
        gain = min(dot(own, way) - dot(velocity, way), mover["strength"] * dt / row["mass"])
        if gain > 0:
            _set(row["velocity"], plus(velocity, way, gain))
            pushed.append(each.id & INDEX)
