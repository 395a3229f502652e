"""How a character's capsule moves among what is near it. Every position here is that of the feet.

Each convex piece of the world lies wholly behind the plane at its nearest point. So any move that stays in front of
those planes is safe, however long, and nothing here can pass through a wall.
"""

import math
from typing import Any, NamedTuple

from cinder.extend import portable
from cinder.plugins.physics.characters.planes import Plane, nearest
from cinder.plugins.physics.geometry import SKIN
from cinder.plugins.physics.kernel_vectors import dot, flat, length, minus, plus, scaled
from cinder.plugins.physics.vectors import UP, ZERO, Vector

TOUCH = 0.001
_SETTLED = 1e-4
_STEP_SLACK = 0.005
_UPWARDS = 0.01  # the least y of a normal that is not a wall's
_MOST_ROUNDS = 8
_MOST_STRIDES = 16


class Touch(NamedTuple):
    """The nearest point of one convex piece."""

    gap: float
    """0 is touching, with the skin between."""
    normal: Vector
    point: Vector
    body: int
    id: int
    owner: int
    dynamic: bool
    yields: bool
    """Whether the solver moves it out of the character's way."""


NOTHING = Touch(0.0, ZERO, ZERO, -1, 0, 0, False, False)


class Walker(NamedTuple):
    """Lives for one tick of one character."""

    around: Any
    """All that it can reach, for `measure` and `drop`."""
    radius: float
    height: float
    step: float
    level: float
    """The least y of a normal that it can stand on."""
    grade: float
    touches: list[Touch]
    measured: list[float]
    """The feet and the reach that `touches` are for."""


def measure(around: Any, center: Vector, reach: float, touches: list[Touch]) -> None:
    """Adds what the capsule has within reach, nearest first. Kernels have a version of their own, as of `drop`."""
    touches += around.measure(center, reach)


def drop(around: Any, start: Vector, depth: float) -> tuple[float, float]:
    """A ray straight down: the share of the way at which it is stopped, and the y of the normal there, or 0."""
    found: tuple[float, float] = around.drop(start, depth)
    return found


@portable
def walker_in(around: Any, radius: float, height: float, step_height: float, max_slope: float) -> Walker:
    slope, measured = math.radians(max_slope), [0.0, 0.0, 0.0, -1.0]
    thick = (radius - SKIN) + SKIN  # as the capsule's own size gives it
    return Walker(around, thick, height, step_height, math.cos(slope) - 1e-4, math.tan(slope), [NOTHING], measured)


@portable
def contacts(walker: Walker, feet: Vector, reach: float) -> list[Touch]:
    """Nearest first, and maybe with some beyond `reach`. The list holds until the next call."""
    last = walker.measured
    if feet[0] != last[0] or feet[1] != last[1] or feet[2] != last[2] or reach > last[3]:
        walker.touches.clear()
        measure(walker.around, plus(feet, UP, walker.height / 2), reach, walker.touches)
        last[0], last[1], last[2], last[3] = feet[0], feet[1], feet[2], reach
    return walker.touches


@portable
def support(walker: Walker, feet: Vector) -> Touch:
    """What it stands on here: gentle ground, the edge of a step, or the sides of a groove."""
    best, second, planes = NOTHING, NOTHING, []
    for each in contacts(walker, feet, TOUCH):
        if each.gap < TOUCH:
            planes.append((each.normal, 0.0))
            if each.normal[1] > max(best.normal[1], _UPWARDS):
                best, second = each, best
            elif each.normal[1] > max(second.normal[1], _UPWARDS):
                second = each
    if best.body < 0 or best.normal[1] >= walker.level or length(nearest((0.0, -1.0, 0.0), planes)[1]) < 0.1:
        return best
    for each in (best, second):
        if each.body >= 0 and _is_step(walker, each):
            return each
    return NOTHING


@portable
def _is_step(walker: Walker, touch: Touch) -> bool:
    """Whether there is gentle ground on both sides of a steep contact, within a step of each other."""
    outwards = scaled(flat(touch.normal), 1 / max(length(flat(touch.normal)), 1e-9))
    above, span = plus(touch.point, UP, walker.step + _STEP_SLACK), 2 * (walker.step + _STEP_SLACK)
    rise = 0.0
    for side in (1.0, -1.0):
        found = False
        for share in (0.03, 0.3, 0.6, 1.0):
            fraction, upwards = drop(walker.around, plus(above, outwards, side * walker.radius * share), span)
            height = span * (0.5 - fraction)
            if upwards >= walker.level and (side > 0 or height > -_STEP_SLACK):
                found, rise = True, rise - side * height
                break
        if not found:
            return False
    return rise <= walker.step + _STEP_SLACK


@portable
def slide(walker: Walker, feet: Vector, shift: Vector, ignoring: int) -> Vector:
    """Goes as near to `feet + shift` as it can, past the solids of the owner `ignoring`."""
    target = plus(feet, shift, 1.0)
    for _ in range(_MOST_ROUNDS):
        wanted = minus(target, feet)
        near = contacts(walker, feet, length(wanted))
        moved = nearest(wanted, [(each.normal, -max(each.gap, 0.0)) for each in near if each.owner != ignoring])[1]
        feet = plus(feet, moved, 1.0)
        if moved == wanted or length(moved) < _SETTLED:
            break
    return feet


@portable
def across(walker: Walker, feet: Vector, shift: Vector) -> Vector:
    """A horizontal move. Gentle ground lifts it at no cost in speed, and steep ground is a wall."""
    target = plus(feet, shift, 1.0)
    for _ in range(_MOST_ROUNDS):
        wanted = flat(minus(target, feet))
        near = contacts(walker, feet, length(wanted) * math.hypot(1.0, min(walker.grade, 3.0)))
        moved, lift = nearest(wanted, _walls(near, walker.level))[1], 0.0
        for each in near:
            if each.normal[1] >= walker.level:
                lift = max(lift, (-max(each.gap, 0.0) - dot(each.normal, moved)) / each.normal[1])
        if lift > 1e-6:
            moved, squeezed = plus(moved, UP, lift), False
            for each in near:
                squeezed |= dot(each.normal, moved) < -max(each.gap, 0.0) - 1e-6
            if squeezed:  # between a ramp and a ceiling
                moved = nearest(wanted, _walls(near, math.inf))[1]
            elif length(moved) > walker.measured[3]:
                moved = scaled(moved, walker.measured[3] / length(moved))
        feet = plus(feet, moved, 1.0)
        if length(flat(minus(target, feet))) < _SETTLED or length(moved) < _SETTLED:
            break
    return feet


@portable
def _walls(touches: list[Touch], level: float) -> list[Plane]:
    """The planes that are steeper than `level`, as a move with no height meets them."""
    planes: list[Plane] = []
    for each in touches:
        x, y, z = each.normal
        width = math.hypot(x, z)
        if y < level and width > 1e-4:
            planes.append(((x / width, 0.0, z / width), -max(each.gap, 0.0) / width))
    return planes


@portable
def vertically(walker: Walker, feet: Vector, rise: float) -> Vector:
    """Goes straight up or down until it touches something."""
    sign, left = math.copysign(1.0, rise), abs(rise)
    for _ in range(2 * _MOST_ROUNDS):
        step = min(left, max(walker.radius / 8, abs(rise) - left))  # looking further meets many triangles
        for each in contacts(walker, feet, max(step, TOUCH)):
            approach = -sign * each.normal[1]
            if approach > _UPWARDS:
                if each.gap < _SETTLED:
                    return feet
                step = min(step, each.gap / approach)
        feet, left = plus(feet, UP, sign * step), left - step
        if left <= 0:
            break
    return feet


@portable
def walk(walker: Walker, feet: Vector, shift: Vector) -> tuple[Vector, Touch]:
    """A horizontal move from the ground. Returns where it ends, and what it then stands on."""
    strides, ground = min(max(math.ceil(length(shift) / (walker.radius / 2)), 1), _MOST_STRIDES), NOTHING
    for stride in range(1, strides + 1):
        feet, ground = _stride(walker, feet, scaled(shift, 1 / strides))
        if ground.body < 0:
            return across(walker, feet, scaled(shift, 1 - stride / strides)), ground
    return feet, ground


@portable
def _stride(walker: Walker, start: Vector, shift: Vector) -> tuple[Vector, Touch]:
    slope = length(shift) * walker.grade + _STEP_SLACK
    level = across(walker, start, shift) if length(shift) > 1e-7 else start
    progress = dot(minus(level, start), shift)
    if progress < 0.99 * dot(shift, shift) - 1e-12:
        over = across(walker, vertically(walker, start, max(walker.step, slope)), shift)
        if dot(minus(over, start), shift) > progress + 0.01 * dot(shift, shift):
            over = vertically(walker, over, start[1] - over[1] - slope)
            ground, was = support(walker, over), support(walker, start)
            floor = max(start[1], was.point[1]) if was.body >= 0 else start[1]
            if ground.body >= 0 and ground.point[1] - floor <= max(walker.step + _STEP_SLACK, slope):
                return over, ground
    low = vertically(walker, level, -max(walker.step + _STEP_SLACK, slope))
    ground = support(walker, low)
    if ground.body < 0 and level[1] - low[1] < slope:  # going downhill beside a steep bank, it has come down on that
        low = slide(walker, low, (0.0, -slope, 0.0), NOTHING.owner)
        ground = support(walker, low)
    return (level if ground.body < 0 else low), ground


@portable
def fall(walker: Walker, feet: Vector, depth: float) -> tuple[Vector, Touch]:
    """Falls, sliding down whatever is too steep to stand on."""
    low = vertically(walker, feet, -depth)
    ground, left = support(walker, low), depth - (feet[1] - low[1])
    if ground.body < 0 and left > _SETTLED:
        strides = min(math.ceil(left / (walker.radius / 4)), _MOST_STRIDES)
        for _ in range(strides):
            low = slide(walker, low, (0.0, -left / strides, 0.0), NOTHING.owner)
            ground = support(walker, low)
            if ground.body >= 0:
                break
    return low, ground


@portable
def depth_at(walker: Walker, feet: Vector) -> float:
    """How far it is inside anything that does not yield."""
    depth = 0.0
    for each in contacts(walker, feet, TOUCH):
        if not each.yields:
            depth = max(depth, -each.gap)
    return depth


@portable
def _pushed_out(walker: Walker, feet: Vector) -> Vector:
    """The nearest free place, if the planes agree on one."""
    for _ in range(_MOST_ROUNDS):
        depth = depth_at(walker, feet)
        if depth < TOUCH:
            break
        reach = 2 * depth
        planes = [(each.normal, -each.gap) for each in contacts(walker, feet, reach) if not each.yields]
        found, push = nearest(ZERO, planes)
        if not found or length(push) > 8 * reach:
            break
        feet = plus(feet, push, min(1.0, reach / length(push)))
    return feet


@portable
def freed(walker: Walker, feet: Vector, heading: float) -> Vector:
    """Out of what it is in. From deep inside it tries near places first: upwards, and then round from `heading`."""
    out = _pushed_out(walker, feet)
    if depth_at(walker, out) < walker.radius / 2:
        return out
    for share in (0.125, 0.25, 0.5, 0.75, 1.0):
        for number in range(-1, 8):
            turn = heading + number * math.tau / 8
            place = plus(feet, UP if number < 0 else (math.cos(turn), 0.0, math.sin(turn)), share * walker.height)
            if depth_at(walker, place) < TOUCH:
                return place
    return out
