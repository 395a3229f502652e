"""An agent as the kernels of one tick see it. Lengths are in metres."""

import math
from typing import Annotated, Any

import numpy as np

from cinder.extend import Array, inline, spelled
from cinder.plugins.navigation.mesh import CELL, PER_METRE, SHIFT

AGENT = np.dtype(
    [
        *((name, "f4", 3) for name in ("target", "velocity", "planned_for", "anchor", "position")),
        *((name, "f4") for name in ("speed", "radius", "tolerance", "progress", "stalled", "least_remaining")),
        *((name, "i8") for name in ("corner_count", "planned_on", "index")),
        *((name, "?") for name in ("stopped", "arrived", "unreachable", "jumping", "returning", "has_moved")),
        ("need", "i1"),
        *((name, "i4") for name in ("rectangle", "leader", "company", "settled", "wanting")),
        *((name, "f8") for name in ("x", "y", "z", "remaining")),
    ],
    align=True,
)
"""`NavAgent`'s fields, the entity's place and index, and what a tick works out. `x`, `y` and `z` are its place on the
mesh. `leader` is the first agent with the same target. That one counts them, those that have arrived, and those that
want a path."""
Agents = Annotated[Array, spelled(AGENT)]


@inline
def to_cells(ground: Any, metres: float) -> float:
    return float(metres * ground[4][PER_METRE] + SHIFT)


@inline
def to_metres(ground: Any, cells: float) -> float:
    return float((cells - SHIFT) * ground[4][CELL])


@inline
def to_corner(agent: Any, corners: Any, row: int) -> float:
    return math.sqrt((corners[row, 0, 0] - agent.x) ** 2 + (corners[row, 0, 2] - agent.z) ** 2)


@inline
def after_corner(corners: Any, row: int) -> float:
    """The metres after the next corner. A corner that is jumped to holds -1 less that."""
    return float(corners[row, 0, 3] if corners[row, 0, 3] >= 0 else -1 - corners[row, 0, 3])


@inline
def drop_anchor(agent: Any) -> None:
    agent.anchor[0], agent.anchor[1], agent.anchor[2], agent.progress = agent.x, agent.y, agent.z, 0


@inline
def is_same(first: Any, second: Any) -> bool:
    return bool(first[0] == second[0] and first[1] == second[1] and first[2] == second[2])
