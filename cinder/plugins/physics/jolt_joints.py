"""Jolt's joints, and the collision filters that keep jointed bodies from colliding.

Two bodies collide if each one's category meets the other's mask, and culverin has no rule for a single pair. So the
bits that no layer uses are shared out as codes. A body that another must pass has a code for its category, and the
other's mask lacks that code's bits.
"""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations, cycle
from typing import Any

import numpy as np

from cinder.extend import Array
from cinder.plugins.physics.backend import Frame
from cinder.plugins.physics.jolt_shapes import culverin
from cinder.plugins.physics.vectors import ZERO, Vector, scaled, turned

MOST_JOINTS = 256
_BITS = 32
_ALONG_X = (1.0, 0.0, 0.0)
_CONSTRAINTS = {
    "fixed": (culverin.CONSTRAINT_FIXED, None),
    "ball": (culverin.CONSTRAINT_POINT, (ZERO,)),
    "hinge": (culverin.CONSTRAINT_HINGE, (ZERO, _ALONG_X, -math.pi, math.pi)),
    "slider": (culverin.CONSTRAINT_SLIDER, (ZERO, _ALONG_X, -1e30, 1e30)),
}


@dataclass
class Link:
    type: str
    ends: tuple[Frame, Frame]
    collide: bool
    handle: int | None = None

    def make(self, world: Any, handles: list[int]) -> None:
        """Both bodies must stand at their `meeting_pose`."""
        kind, parameters = _CONSTRAINTS[self.type]
        self.handle = world.create_constraint(kind, *handles, parameters)


def meeting_pose(end: Frame) -> tuple[Vector, Vector]:
    """Where a body stands to have this end at the origin. culverin joins bodies only as they stand."""
    undo = (*scaled(end.rotation, -1), end.rotation[3])
    return scaled(turned(undo, end.position), -1), undo


def filters(groups: Array, masks: Array, links: list[Link], warn: Callable[[str], None]) -> Array:
    """(n, 2): each body's category and mask, from its layer's bit and the layers that it collides with."""
    result = np.stack([groups, masks], axis=1)
    ends = [(link.ends[0].body, link.ends[1].body) for link in links if not link.collide]
    pairs = [(first, second) for first, second in ends if second is not None and masks[first] & groups[second]]
    passed: dict[int, list[int]] = defaultdict(list)
    for body in sorted({second for _, second in pairs}):
        passed[int(groups[body])].append(body)
    used = int(np.bitwise_or.reduce(groups))
    spare = [1 << bit for bit in range(_BITS) if not used >> bit & 1]
    for number, (group, bodies) in enumerate(passed.items()):
        if not (bits := spare[number :: len(passed)]):
            warn("with the `jolt` backend and this many layers, some jointed bodies collide despite `Joint.collide`")
            continue
        size = next((size for size in (1, 2) if math.comb(len(bits), size) >= len(bodies)), min(3, len(bits)))
        result[masks & group != 0, 1] |= sum(bits)
        result[bodies, 0] = [sum(code) for code, _ in zip(cycle(combinations(bits, size)), bodies)]
    for first, second in pairs:
        result[first, 1] &= ~result[second, 0] | groups[second]
    return result
