"""A k-d tree with no nodes: a range of points is split at its middle one, along the axis that is noted there.

Equal distances go to the lower index, so no result depends on the tree's shape.
"""

import math
from typing import Any

import numpy as np

from cinder.core.jit import Bytes, Doubles2, Floats2, Ints, Ints2, compiled, helper, inline

_DEEPEST = 64


@inline
def _swap(points: Any, indices: Any, first: int, second: int) -> None:
    indices[first], indices[second] = indices[second], indices[first]
    for axis in range(3):
        points[first, axis], points[second, axis] = points[second, axis], points[first, axis]


@helper
def _select(points: Any, indices: Any, low: int, high: int, axis: int) -> None:
    """Puts the median in the middle, by Hoare's method."""
    middle, last = (low + high) // 2, high - 1
    while low < last:
        a, b, c = points[low, axis], points[middle, axis], points[last, axis]
        pivot, left, right = max(min(a, b), min(max(a, b), c)), low, last
        while left <= right:
            while points[np.uint64(left), axis] < pivot:
                left += 1
            while points[np.uint64(right), axis] > pivot:
                right -= 1
            if left <= right:
                _swap(points, indices, left, right)
                left, right = left + 1, right - 1
        low, last = left if middle > right else low, right if middle < left else last


@compiled
def build(points: Floats2, indices: Ints, axes: Bytes, leaf: int) -> None:
    """Reorders the points with their indices. A range of at most `leaf` is not split."""
    assert points.shape[1] == 3
    ranges, count = np.empty((_DEEPEST, 2), np.int64), 1
    ranges[0, 0], ranges[0, 1] = 0, len(points)
    while count:
        count -= 1
        low, high = ranges[count, 0], ranges[count, 1]
        if high - low > leaf:
            widest, middle = np.float32(-1), (low + high) // 2
            for axis in range(3):
                least, most = np.float32(math.inf), np.float32(-math.inf)
                for at in range(low, high, (high - low) // 32 + 1):
                    least, most = min(least, points[at, axis]), max(most, points[at, axis])
                if most - least > widest:
                    widest, axes[middle] = most - least, axis
            _select(points, indices, low, high, axes[middle])
            ranges[count, 1], ranges[count + 1, 0], ranges[count + 1, 1], count = middle, middle + 1, high, count + 2


@inline
def _squared(points: Any, at: int, place: Any, row: int) -> float:
    own = np.uint64(at)
    x, y, z = points[own, 0] - place[row, 0], points[own, 1] - place[row, 1], points[own, 2] - place[row, 2]
    return float(x * x + y * y + z * z)


@inline
def _descend(
    points: Any, axes: Any, low: int, high: int, places: Any, row: int, ranges: Any, gaps: Any, count: int
) -> Any:
    """Returns the half that the place is in, and notes the other."""
    middle = (low + high) // 2
    offset = places[row, axes[middle]] - points[middle, axes[middle]]
    gaps[count] = offset * offset
    ranges[count, 0], ranges[count, 1] = (middle + 1, high) if offset < 0 else (low, middle)
    return (low, middle) if offset < 0 else (middle + 1, high)


@compiled
def find_nearest(
    points: Floats2,
    indices: Ints,
    axes: Bytes,
    leaf: int,
    places: Doubles2,
    skipped: Ints,
    found: Ints,
    limits: Doubles2,
) -> None:
    """For each place, the index of the nearest point within its one limit that is not the one `skipped`, or 0."""
    assert points.shape[1] == 3 and places.shape[1] == 3
    ranges, gaps = np.empty((_DEEPEST, 2), np.int64), np.empty(_DEEPEST)
    for row in range(len(places)):
        best, chosen, count = (
            limits[row, 0] ** 2,
            2**62,
            int(math.isfinite(places[row, 0] + places[row, 1] + places[row, 2])),
        )
        ranges[0, 0], ranges[0, 1], gaps[0] = 0, len(points), 0.0
        while count:
            count -= 1
            low, high = (ranges[count, 0], ranges[count, 1]) if gaps[count] <= best else (0, 0)
            while low < high:
                is_leaf = high - low <= leaf
                for at in range(low, high) if is_leaf else range((low + high) // 2, (low + high) // 2 + 1):
                    squared = _squared(points, at, places, row)
                    if squared <= best and indices[at] != skipped[row] and (squared < best or indices[at] < chosen):
                        best, chosen = squared, indices[at]
                low, high = (0, 0) if is_leaf else _descend(points, axes, low, high, places, row, ranges, gaps, count)
                count += not is_leaf
        found[row] = chosen if chosen < 2**62 else 0


@compiled
def find_within(
    points: Floats2, indices: Ints, axes: Bytes, leaf: int, places: Doubles2, limit: float, found: Ints2, most: int
) -> int:
    """Counts the pairs, up to about `most`, and writes as many as fit: the place's row and the point's position."""
    assert points.shape[1] == 3 and places.shape[1] == 3
    ranges, gaps, total = np.empty((_DEEPEST, 2), np.int64), np.empty(_DEEPEST), 0
    for row in range(len(places)):
        count = int(total <= most and math.isfinite(places[row, 0] + places[row, 1] + places[row, 2]))
        ranges[0, 0], ranges[0, 1], gaps[0] = 0, len(points), 0.0
        while count:
            count -= 1
            low, high = (ranges[count, 0], ranges[count, 1]) if gaps[count] <= limit * limit else (0, 0)
            while low < high:
                is_leaf = high - low <= leaf
                for at in range(low, high) if is_leaf else range((low + high) // 2, (low + high) // 2 + 1):
                    if _squared(points, at, places, row) <= limit * limit:
                        if total < len(found):
                            found[total, 0], found[total, 1] = row, at
                        total += 1
                low, high = (0, 0) if is_leaf else _descend(points, axes, low, high, places, row, ranges, gaps, count)
                count += not is_leaf
    return total
