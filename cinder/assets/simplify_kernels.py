"""Collapses a mesh's edges, the least harmful first. One end moves onto the other, so no vertex is made up.

A wedge is a position with one set of uvs, colours and weights, and `places` has each wedge's position. `traits` has
for each wedge its position and then whatever else can be seen, scaled to metres.
"""

import math
from typing import Any

import numpy as np

from cinder.core.jit import Floats, Floats2, Ints, Ints2, Mask, compiled, helper, inline

MOST_NEIGHBOURS = 48
_LEAST_COSINE = 0.3  # between a triangle's normals before and after
_TIDINESS = 1e-4  # of an edge's length: among equals the short go first, which keeps triangles even


@compiled
def list_corners(triangles: Ints2, places: Ints, starts: Ints, corners: Ints) -> None:
    """Place p has the corners from `starts[p]` to `starts[p + 1]`."""
    starts[:] = 0
    for corner in range(3 * len(triangles)):
        starts[places[triangles[corner // 3, corner % 3]]] += 1
    for place in range(1, len(starts)):
        starts[place] += starts[place - 1]
    for corner in range(3 * len(triangles)):
        place = places[triangles[corner // 3, corner % 3]]
        starts[place] -= 1
        corners[starts[place]] = corner


@inline
def _edge(traits: Any, start: int, end: int) -> tuple[float, float, float]:
    return (
        np.float64(traits[end, 0]) - traits[start, 0],
        np.float64(traits[end, 1]) - traits[start, 1],
        np.float64(traits[end, 2]) - traits[start, 2],
    )


@inline
def _cross(a: Any, b: Any) -> tuple[float, float, float]:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inline
def _dot(a: Any, b: Any) -> Any:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@helper
def _loss(traits: Any, gone: int, kept: int, left: int, right: int) -> tuple[float, float]:
    """How far a wedge is from the triangle that takes the place of one of its own, or -1 if that turns over; and how
    far the new triangle may sag from the old, which is half as far as its moved corner has left the old one's plane."""
    a, b, point = _edge(traits, kept, left), _edge(traits, kept, right), _edge(traits, kept, gone)
    normal, before = _cross(a, b), _cross(_edge(traits, gone, left), _edge(traits, gone, right))
    area = _dot(normal, normal)
    if area <= 1e-8 * _dot(a, a) * _dot(b, b) or _dot(normal, before) < _LEAST_COSINE * math.sqrt(
        area * _dot(before, before)
    ):
        return -1.0, 0.0
    s, t = _dot(_cross(point, b), normal) / area, _dot(_cross(a, point), normal) / area
    r, s, t = max(1 - s - t, 0.0), max(s, 0.0), max(t, 0.0)
    squared, scale = 0.0, 1 / (r + s + t)
    for part in range(traits.shape[1]):
        squared += (
            traits[gone, part] - (r * traits[kept, part] + s * traits[left, part] + t * traits[right, part]) * scale
        ) ** 2
    return math.sqrt(squared), abs(_dot(point, before)) / (2 * math.sqrt(_dot(before, before)) + 1e-30)


@helper
def _wedges_in_closed_fan(fan: Any, count: int) -> int:
    """0 on a border, which must go on meeting whatever it meets, and where the surface branches."""
    wedges = 0
    for at in range(count):
        lefts, rights, is_first = 0, 0, True
        for other in range(count):
            lefts += fan[other, 3] == fan[at, 3]
            rights += fan[other, 4] == fan[at, 3]
            is_first &= other >= at or fan[other, 0] != fan[at, 0]
        if lefts != 1 or rights != 1:
            return 0
        wedges += is_first
    return wedges


@helper
def _pinches(triangles: Any, places: Any, starts: Any, corners: Any, fan: Any, count: int, place: int) -> bool:
    """Whether the two ends of an edge share more neighbours than the two beside it."""
    shared = 0
    for at in range(starts[place], min(starts[place + 1], starts[place] + MOST_NEIGHBOURS)):
        neighbour = places[triangles[corners[at] // 3, (corners[at] + 1) % 3]]
        for other in range(count):
            shared += fan[other, 3] == neighbour
    return shared > 2


@helper
def _cost(traits: Any, fan: Any, count: int, first: int, second: int) -> float:
    """Of moving along the edge between two triangles of a fan."""
    least, sag = math.inf, 0.0
    for at in range(count):
        if at != first and at != second:
            kept = fan[first, 1] if fan[at, 0] == fan[first, 0] else fan[second, 2]
            loss, own_sag = _loss(traits, fan[at, 0], kept, fan[at, 1], fan[at, 2])
            if loss < 0:
                return math.inf
            least, sag = min(least, loss), max(sag, own_sag)
    edge = _edge(traits, fan[first, 0], fan[first, 1])
    return max(least, sag) + _TIDINESS * math.sqrt(_dot(edge, edge))


@compiled
def appraise(
    triangles: Ints2,
    errors: Floats,
    places: Ints,
    traits: Floats2,
    starts: Ints,
    corners: Ints,
    touched: Mask,
    costs: Floats,
    moves: Ints2,
) -> None:
    """For each place that was touched, its best move and the error after it. A move is a wedge, the one that it
    becomes, and what any other becomes. A place on a seam has two wedges, and moves only along that."""
    fan = np.empty((MOST_NEIGHBOURS, 5), np.int64)  # three wedges, and the places of the last two
    for place in range(len(costs)):
        if not touched[place]:
            continue
        touched[place], costs[place], count, worst = False, math.inf, starts[place + 1] - starts[place], 0.0
        if not 3 <= count <= MOST_NEIGHBOURS:
            continue
        for at in range(count):
            corner = corners[starts[place] + at]
            worst = max(worst, errors[corner // 3])
            for turn in range(3):
                fan[at, turn] = triangles[corner // 3, (corner + turn) % 3]
            fan[at, 3], fan[at, 4] = places[fan[at, 1]], places[fan[at, 2]]
        wedges = _wedges_in_closed_fan(fan, count)
        for first in range(count if 1 <= wedges <= 2 else 0):
            second = 0
            while fan[second, 4] != fan[first, 3]:
                second += 1
            if fan[first, 1] == fan[second, 2] if wedges == 1 else fan[first, 0] != fan[second, 0]:
                cost = worst + _cost(traits, fan, count, first, second)
                if cost < costs[place] and not _pinches(triangles, places, starts, corners, fan, count, fan[first, 3]):
                    costs[place] = cost
                    moves[place, 0], moves[place, 1], moves[place, 2] = fan[first, 0], fan[first, 1], fan[second, 2]


@compiled
def collapse(
    triangles: Ints2,
    errors: Floats,
    places: Ints,
    starts: Ints,
    corners: Ints,
    touched: Mask,
    costs: Floats,
    moves: Ints2,
    order: Ints,
    most: int,
) -> None:
    """Makes up to `most` of the moves in `order`, but none beside another. A triangle that goes gets the error -1."""
    for place in order:
        kept = places[moves[place, 1]]
        if touched[place] or touched[kept] or most <= 0:
            continue
        touched[place], most = True, most - 1
        for at in range(starts[place], starts[place + 1]):
            row, own = corners[at] // 3, corners[at] % 3
            left, right = places[triangles[row, (own + 1) % 3]], places[triangles[row, (own + 2) % 3]]
            touched[left] = touched[right] = True
            triangles[row, own] = moves[place, 1] if triangles[row, own] == moves[place, 0] else moves[place, 2]
            errors[row] = -1 if kept in (left, right) else costs[place]


@compiled
def choose_vertices(wedges: Ints, wanted: Ints, starts: Ints, members: Ints, normals: Floats2, chosen: Ints) -> None:
    """For each corner, the vertex of its wedge whose normal is nearest to that of the vertex that it began as."""
    for corner in range(len(wedges)):
        best, first, own = -math.inf, starts[wedges[corner]], wanted[corner]
        chosen[corner] = members[first]
        for at in range(first, min(starts[wedges[corner] + 1], first + MOST_NEIGHBOURS)):
            likeness = _dot(normals[own], normals[members[at]])
            if likeness > best:
                best, chosen[corner] = likeness, members[at]
