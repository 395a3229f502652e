"""Joins the tiles' rectangles, and finds points on them."""

from typing import Any

import numpy as np

from cinder.extend import Doubles2, Ints, Ints2, compiled, helper
from cinder.plugins.navigation.ground import floor_at, locate, slide
from cinder.plugins.navigation.mesh import CLIMB, COLUMNS, ROWS, TILE, Ground


@helper
def _add_runs(ground: Any, own: int, other: int, axis: int, found: Any, count: int) -> int:
    """Each stretch of their shared edge that can be stepped across."""
    rectangles, across = ground[0], 1 - axis
    start = max(rectangles[own, across], rectangles[other, across])
    end, edge = min(rectangles[own, across + 2], rectangles[other, across + 2]), rectangles[other, axis]
    for at in range(start, end + 1):
        x, z = (edge, at + 0.5) if axis == 0 else (at + 0.5, edge)
        if at == end or abs(floor_at(ground, own, x, z) - floor_at(ground, other, x, z)) > ground[4][CLIMB] + 1e-3:
            if at > start and count < len(found):
                found[count, 0], found[count, 1], found[count, 2] = own, other, axis
                found[count, 3], found[count, 4] = start, at
            count, start = count + (at > start), at + 1
    return count


@compiled
def find_meetings(ground: Ground, found: Ints2) -> int:
    """Counts them, and writes as many as fit: a rectangle, the one on its + side, the axis, and their shared edge's
    ends."""
    rectangles, firsts, columns, rows, count = ground[0], ground[3], int(ground[4][COLUMNS]), int(ground[4][ROWS]), 0
    for tile in range(columns * rows):
        for own in range(firsts[tile], firsts[tile + 1]):
            for axis in range(2):
                edge, beside = rectangles[own, axis + 2], tile
                if edge % TILE == 0:
                    is_last = tile % columns == columns - 1 if axis == 0 else tile // columns == rows - 1
                    beside = -1 if is_last else tile + (1 if axis == 0 else columns)
                for other in range(firsts[max(beside, 0)], firsts[beside + 1]):
                    if rectangles[other, axis] == edge:
                        count = _add_runs(ground, own, other, axis, found, count)
    return count


@compiled
def find_islands(pairs: Ints2, islands: Ints) -> None:
    """Gives the same number to all that the pairs join."""
    islands[:] = np.arange(len(islands))
    for row in range(len(pairs)):
        first, second = pairs[row, 0], pairs[row, 1]
        while islands[first] != first:
            islands[first] = islands[islands[first]]
            first = islands[first]
        while islands[second] != second:
            islands[second] = islands[islands[second]]
            second = islands[second]
        islands[max(first, second)] = min(first, second)
    for own in range(len(islands)):
        islands[own] = islands[islands[own]]


@compiled
def set_heights(ground: Ground, owners: Ints, points: Doubles2) -> None:
    for row in range(len(points)):
        points[row, 1] = floor_at(ground, owners[row], points[row, 0], points[row, 2])


@compiled
def locate_all(ground: Ground, points: Doubles2, owners: Ints) -> None:
    """Moves each point onto the mesh, and gives it its rectangle, or -1."""
    for row in range(len(points)):
        found = locate(ground, points[row, 0], points[row, 1], points[row, 2])
        owners[row], points[row, 0], points[row, 1], points[row, 2] = found


@compiled
def follow_floor(ground: Ground, points: Doubles2) -> None:
    """Walks from the first point through the others, and gives each the height of the floor."""
    own, x, _, z = locate(ground, points[0, 0], points[0, 1], points[0, 2])
    for row in range(1, len(points) if own >= 0 else 0):
        own, x, z = slide(ground, own, x, z, points[row, 0] - x, points[row, 2] - z)
        points[row, 1] = floor_at(ground, own, x, z)
