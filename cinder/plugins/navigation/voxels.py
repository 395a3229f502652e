"""From triangles to one tile's rectangles. Lengths are in cells.

Triangles become spans of solid in a grid of columns. The top of a span is a floor if it is level enough and has room
above. Floors that are near an edge are dropped, and the rest are joined into rectangles.
"""

import math
from typing import Any

import numpy as np

from cinder.extend import Bytes, Doubles2, Floats, Floats2, Ints, Ints2, compiled, helper, inline
from cinder.plugins.navigation.mesh import SHIFT, TILE

MOST_STOREYS = 64
BORDER = 6
"""Cells round a tile whose solids count for it: more than an agent's clearance."""
_SIDE = TILE + 2 * BORDER
_STEPS = ((-1, 0), (0, -1), (1, 0), (0, 1))


@inline
def _load(triangles: Any, number: int, cell: float, x: int, z: int, polygon: Any) -> None:
    for corner in range(3):
        polygon[corner, 0] = triangles[number, 3 * corner] / cell + SHIFT - x
        polygon[corner, 1] = triangles[number, 3 * corner + 1] / cell
        polygon[corner, 2] = triangles[number, 3 * corner + 2] / cell + SHIFT - z


@inline
def _extent(polygon: Any, count: int, axis: int) -> tuple[float, float]:
    low, high = math.inf, -math.inf
    for corner in range(count):
        low, high = min(low, polygon[corner, axis]), max(high, polygon[corner, axis])
    return low, high


@helper
def _overlap(corners: Any, x: float, z: float) -> int:
    """Of a triangle and a tile with its border, from above: 0 if they are apart, and 2 if it covers the tile, level."""
    area = (corners[1, 0] - corners[0, 0]) * (corners[2, 2] - corners[0, 2])
    area -= (corners[1, 2] - corners[0, 2]) * (corners[2, 0] - corners[0, 0])
    covers, side = corners[0, 1] == corners[1, 1] == corners[2, 1], 1.0 if area >= 0 else -1.0
    for corner in range(3):
        across = (corners[corner, 2] - corners[(corner + 1) % 3, 2]) * side
        down = (corners[(corner + 1) % 3, 0] - corners[corner, 0]) * side
        middle = across * (x + TILE / 2 - corners[corner, 0]) + down * (z + TILE / 2 - corners[corner, 2])
        reach = (abs(across) + abs(down)) * _SIDE / 2
        if middle + reach < 0:
            return 0
        covers &= middle - reach > 0
    return 1 + int(covers)


@compiled
def list_triangles(
    triangles: Floats2, solids: Ints, cell: float, slots: Ints2, x: int, z: int, ends: Ints, listed: Ints, kinds: Ints
) -> None:
    """`slots` numbers the wanted tiles, from the one at `x` and `z`, and has -1 for others. It counts each tile's
    triangles in `ends` or, given room in `listed`, lists them from there. Tiles that only level triangles cover whole
    get the same number in `kinds` if those are the same; any other gets 0."""
    corners = np.empty((3, 3))
    for number in range(len(triangles)):
        _load(triangles, number, cell, x * TILE, z * TILE, corners)
        (left, right), (back, front) = _extent(corners, 3, 0), _extent(corners, 3, 2)
        for row in range(max(int((back - BORDER) // TILE), 0), min(int((front + BORDER) // TILE) + 1, len(slots))):
            first, end = int((left - BORDER) // TILE), int((right + BORDER) // TILE) + 1
            for column in range(max(first, 0), min(end, slots.shape[1])):
                slot = slots[row, column]
                overlap = _overlap(corners, column * TILE, row * TILE) if slot >= 0 else 0
                if overlap and len(listed):
                    listed[ends[slot]] = number
                    height = np.float32(triangles[number, 1]).view(np.int32)
                    mixed = (kinds[slot] * 0x9E3779B97F4A7C1 + height) * 0x2545F4914F6CDD1D + solids[number]
                    kinds[slot] = (mixed ^ mixed >> 29) | 1 if overlap == 2 and kinds[slot] else 0
                if overlap:
                    ends[slot] += 1


@helper
def _clip(polygon: Any, count: int, bound: float, side: float, kept: Any) -> int:
    """The part on one side of a line of equal Z."""
    length = 0
    for corner in range(count):
        other = corner + 1 if corner + 1 < count else 0
        here, there = (polygon[corner, 2] - bound) * side, (polygon[other, 2] - bound) * side
        if here >= 0:
            kept[length, 0], kept[length, 1], kept[length, 2] = (
                polygon[corner, 0],
                polygon[corner, 1],
                polygon[corner, 2],
            )
            length += 1
        if here * there < 0:
            for axis in range(3):
                change = polygon[other, axis] - polygon[corner, axis]
                kept[length, axis] = polygon[corner, axis] + change * here / (here - there)
            length += 1
    return length


@inline
def _heights_within(polygon: Any, count: int, left: float) -> tuple[float, float]:
    """The least and the greatest Y of a polygon's edges, between `left` and a cell further."""
    low, high = math.inf, -math.inf
    for corner in range(count):
        other = corner + 1 if corner + 1 < count else 0
        x, y, run = polygon[corner, 0], polygon[corner, 1], polygon[other, 0] - polygon[corner, 0]
        start, end = max(min(x, x + run), left), min(max(x, x + run), left + 1)
        if start <= end:
            rise = polygon[other, 1] - y
            a, b = (y + rise * (start - x) / run, y + rise * (end - x) / run) if abs(run) > 1e-9 else (y, y + rise)
            low, high = min(low, a, b), max(high, a, b)
    return low, high


@inline
def _joined(span: Any, low: float, high: float, level: float, climb: float) -> tuple[float, float, float]:
    """A span is its bottom, its top, and the top of its highest level surface."""
    top, floor = max(span[1], high), max(span[2], level)
    return min(span[0], low), top, floor if floor >= top - climb else -math.inf


@helper
def _add_span(spans: Any, counts: Any, column: int, span: Any, climb: float, height: float) -> None:
    """Spans stay in order, and those with no room for an agent between them become one."""
    kept = 0
    for at in range(counts[column]):
        low, high, level = spans[column, at, 0], spans[column, at, 1], spans[column, at, 2]
        is_last_room = kept == MOST_STOREYS - 1
        if is_last_room or (low - span[1] < height and span[0] - high < height):
            span = _joined(span, low, high, level, climb)
        else:
            spans[column, kept, 0], spans[column, kept, 1], spans[column, kept, 2] = low, high, level
            kept += 1
    counts[column], at = kept + 1, kept
    while at and spans[column, at - 1, 0] > span[0]:
        for part in range(3):
            spans[column, at, part] = spans[column, at - 1, part]
        at -= 1
    spans[column, at, 0], spans[column, at, 1], spans[column, at, 2] = span


@compiled
def fill_spans(
    triangles: Floats2,
    solids: Ints,
    listed: Ints,
    x: int,
    z: int,
    measures: Doubles2,
    room: Doubles2,
    counts: Ints,
) -> None:
    """`solids` numbers each triangle's convex solid, which is filled, or has -1. `measures` has one row: a cell's
    metres, the climb, the height, and the cosine of the steepest slope. `room` gets MOST_STOREYS spans for each
    column."""
    cell, climb, height, least_up = measures[0, 0], measures[0, 1], measures[0, 2], measures[0, 3]
    spans, corners, half, row_part = (
        room.reshape(-1, MOST_STOREYS, 3),
        np.empty((3, 3)),
        np.empty((8, 3)),
        np.empty((8, 3)),
    )
    pending, touched, touched_count = np.full((_SIDE * _SIDE, 3), np.nan), np.empty(_SIDE * _SIDE, np.int64), 0
    counts[:] = 0
    for at in range(len(listed)):
        _load(triangles, listed[at], cell, x * TILE - BORDER, z * TILE - BORDER, corners)
        p, q, r = corners[1, 0] - corners[0, 0], corners[1, 1] - corners[0, 1], corners[1, 2] - corners[0, 2]
        s, t, u = corners[2, 0] - corners[0, 0], corners[2, 1] - corners[0, 1], corners[2, 2] - corners[0, 2]
        up = abs(r * s - p * u)
        is_level = up > 0 and up >= least_up * math.sqrt((q * u - r * t) ** 2 + up**2 + (p * t - q * s) ** 2)
        back, front = _extent(corners, 3, 2)
        for row in range(max(math.floor(back), 0), min(math.floor(front) + 1, _SIDE)):
            count = _clip(half, _clip(corners, 3, row, 1.0, half), row + 1, -1.0, row_part)
            left, right = _extent(row_part, count, 0) if count else (0.0, -1.0)
            for across in range(max(math.floor(left), 0), min(math.floor(right) + 1, _SIDE)):
                (low, high), column = _heights_within(row_part, count, across), row * _SIDE + across
                level = high if is_level else -math.inf
                if low > high:
                    continue
                if math.isnan(pending[column, 0]):
                    touched[touched_count], touched_count = column, touched_count + 1
                else:
                    own = (pending[column, 0], pending[column, 1], pending[column, 2])
                    low, high, level = _joined(own, low, high, level, climb)
                pending[column, 0], pending[column, 1], pending[column, 2] = low, high, level
        if solids[listed[at]] < 0 or at + 1 == len(listed) or solids[listed[at + 1]] != solids[listed[at]]:
            for column in touched[:touched_count]:
                own = (pending[column, 0], pending[column, 1], pending[column, 2])
                _add_span(spans, counts, column, own, climb, height)
                pending[column, 0] = np.nan
            touched_count = 0


@compiled
def link_floors(
    room: Doubles2, counts: Ints, climb: float, height: float, firsts: Ints, floors: Doubles2, links: Ints2
) -> int:
    """Lists and counts the floors, by column, each with its height and its ceiling. Each has a neighbour on each side
    that an agent can step to, or -1."""
    spans, total = room.reshape(-1, MOST_STOREYS, 3), 0
    for column in range(_SIDE * _SIDE):
        firsts[column] = total
        for at in range(counts[column]):
            if spans[column, at, 2] > -math.inf:
                floors[total, 0] = spans[column, at, 1]
                floors[total, 1], total = spans[column, at + 1, 0] if at + 1 < counts[column] else math.inf, total + 1
    firsts[_SIDE * _SIDE] = total
    links[:total] = -1
    for column in range(_SIDE * _SIDE):
        for side in range(2, 4):
            x, z = column % _SIDE + _STEPS[side][0], column // _SIDE + _STEPS[side][1]
            for own in range(firsts[column], firsts[column + 1] if x < _SIDE and z < _SIDE else 0):
                for other in range(firsts[z * _SIDE + x], firsts[z * _SIDE + x + 1]):
                    gap = min(floors[own, 1], floors[other, 1]) - max(floors[own, 0], floors[other, 0])
                    if abs(floors[own, 0] - floors[other, 0]) <= climb and gap >= height:
                        links[own, side], links[other, side - 2] = other, own
    return total


@compiled
def keep_clear(links: Ints2, clearance: float, is_free: Bytes) -> None:
    """Marks the floors that are at least so far from any edge, by handing on the way to the nearest."""
    count = len(links)
    ways, squares = np.zeros((count, 2), np.int64), np.full(count, math.ceil(clearance * clearance))
    queue, is_queued, head, waiting = np.empty(count, np.int64), np.zeros(count, np.bool_), 0, 0
    is_free[:] = 1
    for own in range(count):
        for side in range(4):
            if links[own, side] < 0 and not is_queued[own]:
                ways[own, 0], ways[own, 1], squares[own] = _STEPS[side][0], _STEPS[side][1], 1
                queue[waiting], is_queued[own], waiting = own, True, waiting + 1
    while waiting:
        own, head, waiting = queue[head], (head + 1) % count, waiting - 1
        is_queued[own], is_free[own] = False, 0
        for side in range(4):
            other, x, z = links[own, side], ways[own, 0] - _STEPS[side][0], ways[own, 1] - _STEPS[side][1]
            if other >= 0 and 0 < x * x + z * z < squares[other]:
                ways[other, 0], ways[other, 1], squares[other] = x, z, x * x + z * z
                if not is_queued[other]:
                    queue[(head + waiting) % count], is_queued[other], waiting = other, True, waiting + 1


@helper
def _row_below(links: Any, is_free: Any, first: int, width: int) -> int:
    """The first floor of the row towards +Z, if all of that is free and joined to this row."""
    own, below = first, links[first, 3]
    for _ in range(width):
        if below < 0 or not is_free[below] or links[own, 3] != below:
            return -1
        own, below = links[own, 2], links[below, 2]
    return int(links[first, 3])


@compiled
def join_rectangles(
    firsts: Ints, floors: Doubles2, links: Ints2, is_free: Bytes, rectangles: Ints2, heights: Floats
) -> int:
    """Each is its bounds within the tile, where its heights start, and whether they differ. Returns how many there are.
    The row after them has where the heights end."""
    count = used = 0
    for z in range(TILE):
        for x in range(TILE):
            column = (z + BORDER) * _SIDE + x + BORDER
            for first in range(firsts[column], firsts[column + 1]):
                width, own = 0, first
                while x + width < TILE and own >= 0 and is_free[own]:
                    width, own = width + 1, links[own, 2]
                depth, row = 0, first if width else -1
                rectangles[count, 4] = used
                while row >= 0 and z + depth < TILE:
                    own = row
                    for _ in range(width):
                        heights[used], is_free[own], used, own = floors[own, 0], 0, used + 1, links[own, 2]
                    depth, row = depth + 1, _row_below(links, is_free, row, width)
                rectangles[count, 0], rectangles[count, 1] = x, z
                rectangles[count, 2], rectangles[count, 3] = x + width, z + depth
                start, is_uneven = rectangles[count, 4], False
                for at in range(start, used):
                    is_uneven |= heights[at] != heights[start]
                rectangles[count, 5], used = is_uneven, used if is_uneven else min(start + 1, used)
                count += width > 0
    rectangles[count, 4] = used
    return count
