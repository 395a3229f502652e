"""Mends the order of blended instances that have been sorted by their centres, and joins their draws.

`found` has a row for each, from far to near: its entry and its bucket. `bounds` is as in `bound_kernels`.
"""

import numpy as np

from cinder.core.jit import Bits2, Doubles, Doubles2, Floats2, Ints, compiled, inline
from cinder.render.execute.bound_kernels import BUCKETS_PER_BATCH, LOD_SHIFT
from cinder.render.execute.kernels import TRANSPARENT

_MOST_PAIRS = 2**14  # to compare, past which only the largest instances are compared with the rest
_FEWEST_LARGE = 4
_TOUCHING = 1e-4  # metres by which boxes may overlap and still count as apart
_CELLS = 64  # across the picture
_SLOT = (1 << LOD_SHIFT) - 1


@inline
def _ends(matrix: Doubles2, row: int, bounds: Floats2, slot: int) -> tuple[float, float]:
    middle, reach = matrix[row, 3], 0.0
    for axis in range(3):
        middle += matrix[row, axis] * bounds[slot, axis]
        reach += abs(matrix[row, axis]) * bounds[slot, 3 + axis]
    return middle - reach, middle + reach


@compiled
def find_rectangles(found: Bits2, flags: Ints, bounds: Floats2, matrix: Doubles2, rectangles: Floats2) -> None:
    """Round each in the picture, from -1 to 1: left, bottom, right, top; then its size, or -1 for a flat one."""
    for row in range(len(found)):
        slot, is_flat = found[row, 0] & _SLOT, flags[found[row, 1] // BUCKETS_PER_BATCH] & TRANSPARENT == 0
        rectangles[row, :2], rectangles[row, 2:4], rectangles[row, 4] = -1, 1, -1
        if is_flat:
            continue
        rectangles[row, 4] = bounds[slot, 3] + bounds[slot, 4] + bounds[slot, 5]
        nearest, furthest = _ends(matrix, 3, bounds, slot)
        for axis in range(2 if nearest > 0 else 0):
            low, high = _ends(matrix, axis, bounds, slot)
            rectangles[row, axis] = min(max(min(low / nearest, low / furthest), -1), 1)
            rectangles[row, 2 + axis] = min(max(max(high / nearest, high / furthest), -1), 1)


@inline
def _overlap(rectangles: Floats2, one: int, other: int) -> bool:
    across = rectangles[one, 0] < rectangles[other, 2] and rectangles[other, 0] < rectangles[one, 2]
    return bool(across and rectangles[one, 1] < rectangles[other, 3] and rectangles[other, 1] < rectangles[one, 3])


@inline
def _is_behind(bounds: Floats2, one: int, other: int, eye: Doubles) -> bool:
    """Whether a plane between the boxes has the eye on the other's side, or the other's box holds the first.

    `eye` is a point and 1, or the direction towards an orthographic camera and 0.
    """
    is_apart, is_within, is_smaller = False, True, False
    for axis in range(3):
        offset = bounds[other, axis] - bounds[one, axis]
        room = bounds[other, 3 + axis] - bounds[one, 3 + axis]
        is_within, is_smaller = is_within and abs(offset) <= room, is_smaller or room > 0
        if abs(offset) > max(bounds[one, 3 + axis] + bounds[other, 3 + axis] - _TOUCHING, 0):
            side = 1 if offset > 0 else -1
            if (eye[axis] - eye[3] * (bounds[other, axis] - side * bounds[other, 3 + axis])) * side <= 0:
                return False
            is_apart = True
    return is_apart or (is_within and is_smaller)


@compiled
def mend_order(found: Bits2, bounds: Floats2, rectangles: Floats2, eye: Doubles, order: Ints) -> None:
    """Fills `order` with the rows, such that each follows those that are sure to be behind it: a depth-first search."""
    count = len(found)
    large = np.empty(min(max(_MOST_PAIRS // count, _FEWEST_LARGE), count), np.int64)
    is_large, is_met = np.zeros(count, np.bool_), np.zeros(count, np.bool_)
    for number in range(len(large)):
        largest = -1
        for row in range(count):
            if not is_large[row] and (largest < 0 or rectangles[row, 4] > rectangles[largest, 4]):
                largest = row
        large[number], is_large[largest] = largest, True
    path, tried, done = np.empty(count, np.int64), np.zeros(count, np.int64), 0
    for first in range(count):
        depth = -1 if is_met[first] else 0
        path[0], is_met[first] = first, True
        while depth >= 0:
            row = path[depth]
            if rectangles[row, 4] < 0 or tried[row] == (count if is_large[row] else len(large)):
                order[done], done, depth = row, done + 1, depth - 1
                continue
            other = tried[row] if is_large[row] else large[tried[row]]
            tried[row] += 1
            may_hide = not is_met[other] and rectangles[other, 4] >= 0 and _overlap(rectangles, row, other)
            if may_hide and _is_behind(bounds, found[other, 0] & _SLOT, found[row, 0] & _SLOT, eye):
                depth += 1
                path[depth], is_met[other] = other, True


@compiled
def join_draws(found: Bits2, rectangles: Floats2, latest: Ints, draws: Ints) -> int:
    """Gives each row a draw, and counts those. It joins its bucket's last, unless it may cover part of a later one.

    `latest` is room for a number for each bucket.
    """
    cells, count = np.zeros((_CELLS + 1, _CELLS + 1), np.int64), 0
    latest[:] = -1
    for row in range(len(found)):
        left, bottom = int((rectangles[row, 0] + 1) * _CELLS / 2), int((rectangles[row, 1] + 1) * _CELLS / 2)
        right, top = int((rectangles[row, 2] + 1) * _CELLS / 2), int((rectangles[row, 3] + 1) * _CELLS / 2)
        covered, bucket = 0, found[row, 1]
        for y in range(bottom, top + 1):
            for x in range(left, right + 1):
                covered = max(covered, cells[y, x])
        if latest[bucket] < covered:
            latest[bucket], count = count, count + 1
        draws[row] = cells[bottom : top + 1, left : right + 1] = latest[bucket]
    return count
