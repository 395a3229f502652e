"""How a character's capsule moves among what is near it. Every position here is that of the feet.

Each convex piece of the world lies wholly behind the plane at its nearest point. So any move that stays in front of
those planes is safe, however long, and nothing here can pass through a wall.
"""

import math
from collections.abc import Iterator
from itertools import product

import numpy as np

from cinder.plugins.physics.backend import Backend, Contact
from cinder.plugins.physics.geometry import Part, Shape
from cinder.plugins.physics.planes import Plane, nearest
from cinder.plugins.physics.record import DYNAMIC
from cinder.plugins.physics.table import Solid
from cinder.plugins.physics.vectors import UP, UPRIGHT, ZERO, Vector, dot, flat, length, minus, plus, scaled

SKIN = 0.002
"""Metres. The capsule is this much thinner than asked, and keeps this far from things, so it never grips them."""
_TOUCH = 0.001
_SETTLED = 1e-4
_STEP_SLACK = 0.005
_UPWARDS = 0.01  # the least y of a normal that is not a wall's
_MOST_ROUNDS = 8
_MOST_STRIDES = 16


def capsule_of(radius: float, height: float) -> Part:
    radius = max(radius, 0.01)
    height = max(height, 2 * radius)
    return Part(Shape("capsule", (2 * (radius - SKIN), height - 2 * SKIN, 2 * (radius - SKIN))), (0, height / 2, 0))


class Walker:
    """Lives for one tick of one character. `solids` are all that it can reach, and `mask` their layers."""

    def __init__(
        self, backend: Backend, capsule: Part, step_height: float, max_slope: float, solids: list[Solid], mask: int
    ) -> None:
        self.solids = {solid.body: solid for solid in solids}
        self._backend = backend
        self._capsule = capsule
        self._radius = capsule.shape.size[0] / 2 + SKIN
        self._step = step_height
        self._level = math.cos(math.radians(max_slope)) - 1e-4  # the least y of a normal that it can stand on
        self._grade = math.tan(math.radians(max_slope))
        self._mask = mask
        self._last: tuple[Vector, float, list[Contact]] = (ZERO, -1.0, [])

    def contacts(self, feet: Vector, reach: float) -> list[Contact]:
        """Nearest first, and maybe with some beyond `reach`. A distance of 0 is touching, with the skin between."""
        if feet != self._last[0] or reach > self._last[1]:
            center, shape = plus(feet, self._capsule.position), self._capsule.shape
            found = [
                Contact(distance - SKIN, normal, point, body)
                for each in self.solids
                for distance, normal, point, body in self._backend.probe(shape, center, UPRIGHT, each, reach + SKIN)
            ]
            self._last = (feet, reach, sorted(found))
        return self._last[2]

    def touching(self, feet: Vector) -> list[Contact]:
        return [contact for contact in self.contacts(feet, _TOUCH) if contact.distance < _TOUCH]

    def support(self, feet: Vector) -> Contact | None:
        """What it stands on here: gentle ground, the edge of a step, or the sides of a groove."""
        touching = self.touching(feet)
        below = sorted((each for each in touching if each.normal[1] > _UPWARDS), key=lambda each: -each.normal[1])
        if below and below[0].normal[1] >= self._level:
            return below[0]
        if below and length(nearest((0, -1, 0), [(each.normal, 0.0) for each in touching]) or ZERO) < 0.1:
            return below[0]
        return next(filter(self._is_step, below[:2]), None)

    def _is_step(self, contact: Contact) -> bool:
        """Whether there is gentle ground on both sides of a steep contact, within a step of each other."""
        outwards = scaled(flat(contact.normal), 1 / max(length(flat(contact.normal)), 1e-9))
        offsets = [side * self._radius * share for side in (1, -1) for share in (0.03, 0.3, 0.6, 1)]
        starts = np.outer(offsets, outwards) + plus(contact.point, UP, self._step + _STEP_SLACK)
        span = 2 * (self._step + _STEP_SLACK)
        _, fractions, normals = self._backend.rays(starts, starts - (0, span, 0), self._mask, self.solids.__contains__)
        heights, good = span * (0.5 - fractions), normals[:, 1] >= self._level
        low, high = heights[:4][good[:4]], heights[4:][good[4:] & (heights[4:] > -_STEP_SLACK)]
        return bool(len(low) and len(high) and high[0] - low[0] <= self._step + _STEP_SLACK)

    def slide(self, feet: Vector, shift: Vector, ignoring: int = 0) -> Vector:
        """Goes as near to `feet + shift` as it can, past the solids of the owner `ignoring`."""
        target = plus(feet, shift)
        for _ in range(_MOST_ROUNDS):
            wanted = minus(target, feet)
            contacts = [
                each for each in self.contacts(feet, length(wanted)) if self.solids[each.body].owner != ignoring
            ]
            moved = nearest(wanted, [(each.normal, -max(each.distance, 0.0)) for each in contacts]) or ZERO
            feet = plus(feet, moved)
            if moved is wanted or length(moved) < _SETTLED:
                break
        return feet

    def across(self, feet: Vector, shift: Vector) -> Vector:
        """A horizontal move. Gentle ground lifts it at no cost in speed, and steep ground is a wall."""
        target = plus(feet, shift)
        for _ in range(_MOST_ROUNDS):
            wanted = flat(minus(target, feet))
            contacts = self.contacts(feet, length(wanted) * math.hypot(1, min(self._grade, 3)))
            moved = nearest(wanted, _walls([each for each in contacts if each.normal[1] < self._level])) or ZERO
            ramps = [each for each in contacts if each.normal[1] >= self._level]
            lift = max([0.0, *((-max(gap, 0.0) - dot(normal, moved)) / normal[1] for gap, normal, _, _ in ramps)])
            if lift > 1e-6:
                moved = plus(moved, UP, lift)
                squeezed = any(dot(normal, moved) < -max(gap, 0.0) - 1e-6 for gap, normal, _, _ in contacts)
                if squeezed:  # between a ramp and a ceiling
                    moved = nearest(wanted, _walls(contacts)) or ZERO
                elif length(moved) > self._last[1]:
                    moved = scaled(moved, self._last[1] / length(moved))
            feet = plus(feet, moved)
            if length(flat(minus(target, feet))) < _SETTLED or length(moved) < _SETTLED:
                break
        return feet

    def vertically(self, feet: Vector, rise: float) -> Vector:
        """Goes straight up or down until it touches something."""
        sign, left = math.copysign(1, rise), abs(rise)
        for _ in range(2 * _MOST_ROUNDS):
            step = min(left, max(self._radius / 8, abs(rise) - left))  # looking further meets many triangles
            for gap, normal, _, _ in self.contacts(feet, max(step, _TOUCH)):
                if (approach := -sign * normal[1]) > _UPWARDS:
                    if gap < _SETTLED:
                        return feet
                    step = min(step, gap / approach)
            feet, left = plus(feet, UP, sign * step), left - step
            if left <= 0:
                break
        return feet

    def walk(self, feet: Vector, shift: Vector) -> tuple[Vector, Contact | None]:
        """A horizontal move from the ground. Returns where it ends, and what it then stands on."""
        strides = min(math.ceil(length(shift) / (self._radius / 2)) or 1, _MOST_STRIDES)
        for stride in range(1, strides + 1):
            feet, ground = self._stride(feet, scaled(shift, 1 / strides))
            if ground is None:
                return self.across(feet, scaled(shift, 1 - stride / strides)), None
        return feet, ground

    def _stride(self, start: Vector, shift: Vector) -> tuple[Vector, Contact | None]:
        slope = length(shift) * self._grade + _STEP_SLACK
        level = self.across(start, shift) if length(shift) > 1e-7 else start
        if (progress := dot(minus(level, start), shift)) < 0.99 * dot(shift, shift) - 1e-12:
            over = self.across(self.vertically(start, max(self._step, slope)), shift)
            if dot(minus(over, start), shift) > progress + 0.01 * dot(shift, shift):
                over = self.vertically(over, start[1] - over[1] - slope)
                ground, was = self.support(over), self.support(start)
                floor = max(start[1], was.point[1]) if was else start[1]
                if ground and ground.point[1] - floor <= max(self._step + _STEP_SLACK, slope):
                    return over, ground
        low = self.vertically(level, -max(self._step + _STEP_SLACK, slope))
        if ground := self.support(low):
            return low, ground
        if level[1] - low[1] < slope:  # going downhill beside a steep bank, it has come down on the bank
            low = self.slide(low, (0, -slope, 0))
            if ground := self.support(low):
                return low, ground
        return level, None

    def fall(self, feet: Vector, depth: float) -> tuple[Vector, Contact | None]:
        """Falls, sliding down whatever is too steep to stand on."""
        low = self.vertically(feet, -depth)
        ground = self.support(low)
        if ground is None and (left := depth - (feet[1] - low[1])) > _SETTLED:
            strides = min(math.ceil(left / (self._radius / 4)), _MOST_STRIDES)
            for _ in range(strides):
                low = self.slide(low, (0, -left / strides, 0))
                if ground := self.support(low):
                    break
        return low, ground

    def overlap(self, feet: Vector, reach: float = _TOUCH) -> list[Contact]:
        """Its contacts with all but dynamic bodies, which the solver moves out of its way."""
        return [each for each in self.contacts(feet, reach) if self.solids[each.body].role != DYNAMIC]

    def depth(self, feet: Vector) -> float:
        return max([0.0, *(-each.distance for each in self.overlap(feet))])

    def pushed_out(self, feet: Vector) -> Vector:
        """The nearest free place, if the planes agree on one."""
        for _ in range(_MOST_ROUNDS):
            if (depth := self.depth(feet)) < _TOUCH:
                break
            reach = 2 * depth
            push = nearest(ZERO, [(each.normal, -each.distance) for each in self.overlap(feet, reach)])
            if push is None or length(push) > 8 * reach:
                break
            feet = plus(feet, push, min(1.0, reach / length(push)))
        return feet

    def escapes(self, feet: Vector) -> Iterator[Vector]:
        """Places to try when it is stuck deep in something: the nearer first, and upwards before sideways."""
        ways = [UP, *((math.cos(turn), 0.0, math.sin(turn)) for turn in np.arange(8) * math.tau / 8)]
        for share, way in product((0.125, 0.25, 0.5, 0.75, 1), ways):
            yield plus(feet, way, share * 2 * self._capsule.position[1])


def _walls(contacts: list[Contact]) -> list[Plane]:
    """The planes as a move with no height meets them."""
    return [
        ((normal[0] / width, 0.0, normal[2] / width), -max(gap, 0.0) / width)
        for gap, normal, _, _ in contacts
        if (width := math.hypot(normal[0], normal[2])) > 1e-4
    ]
