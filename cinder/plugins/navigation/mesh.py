"""The navigation mesh, as its kernels take it. Lengths are in cells.

It is a set of rectangles that are level with the axes, each with a height for every cell. Where two meet there is a
portal in each direction. The two ends of a portal, and those of a link, are the nodes that a search goes through.
"""

import math
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

import numpy as np

from cinder.extend import Array

TILE = 64
"""Cells a side of what is built at once."""
X0, Z0, X1, Z1, HEIGHTS, IS_UNEVEN, FIRST_PORTAL, END_PORTAL, FIRST_MEMBER, END_MEMBER, ISLAND = range(11)
"""A rectangle's columns. One that is not uneven has a single height. Its members are the nodes on it."""
TO, SIDE, LOW, HIGH = range(4)
"""A portal's. Sides count -X, -Z, +X, +Z, as a rectangle's bounds do."""
NEAR, FAR, FORTH, BACK, JUMPED_FROM = range(5)
"""A node's two rectangles, its portals from each to the other, and the node from which a link leads to it, or -1."""
TILE_X, TILE_Z, COLUMNS, ROWS, CLIMB, HEIGHT, REACH, CELL, PER_METRE = range(9)
"""The measures: the first tile, how many there are, an agent's size, how far off a point may be, a cell's
metres, and the cells in a metre."""
INSET = 0.02
"""How far within a portal its nodes are, so that rounding cannot put a path outside."""
SHIFT = 0.4713
"""Of the grid along X and Z, so that walls at round numbers are near the middles of cells, and never on their edges."""

Ground = Annotated[Any, "Tuple((int64[:, ::1], float32[::1], int64[:, ::1], int64[::1], float64[::1]))"]
"""Rectangles, heights, portals, each tile's first rectangle, and the measures."""
Graph = Annotated[Any, "Tuple((float64[:, ::1], int64[:, ::1], int64[::1]))"]
"""The nodes' places, their rows, and the rectangles' members. The last two nodes are a search's goal and start."""
Work = Annotated[Any, "Tuple((float64[:, ::1], int64[:, ::1], int64[::1], int64[::1], int64[::1], float64[:, ::1]))"]
"""A search's room: numbers and rows by node, the heap, its size and the search's number, a corridor, and a route."""

_CELLS_IN_A_RADIUS = 4


class Walker(NamedTuple):
    """Whom a mesh is for, in metres and degrees."""

    radius: float
    height: float
    step: float
    slope: float

    @property
    def cell(self) -> float:
        return self.radius / _CELLS_IN_A_RADIUS

    @property
    def climb(self) -> float:
        """In cells, from one to the next. The hundredth lets a step of just `step` pass."""
        wanted = max(self.step / self.cell * 1.01, 1.5 * math.tan(math.radians(self.slope)), 0.1)
        return min(wanted, 0.49 * self.height / self.cell)

    @property
    def clearance(self) -> float:
        """In cells, from the middle of one that is kept to that of the nearest which is blocked."""
        return _CELLS_IN_A_RADIUS + 0.05

    def to_cells(self, points: Array) -> Array:
        return np.asarray(points, np.float64) / self.cell + (SHIFT, 0, SHIFT)

    def to_metres(self, points: Array) -> Array:
        return np.asarray((points - (SHIFT, 0, SHIFT)) * self.cell)


@dataclass(frozen=True, eq=False)
class Mesh:
    walker: Walker
    ground: Ground
    graph: Graph
    work: Work
    kept: Work
    """A search from the goal of the largest crowd."""
    kept_goal: Array
    checksum: int
    """Never 0."""
