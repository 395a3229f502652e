"""Finds short paths. Lengths are in cells.

The search is Lazy Theta*: A* in which a node's parent is any node that it can see. It runs from the goal, so that one
search with no start serves every agent with that goal. A funnel then pulls the path tight.
"""

import math
from typing import Any

import numpy as np

from cinder.extend import Doubles2, compiled, helper, inline
from cinder.plugins.navigation.ground import add_portal, cast, floor_at, locate
from cinder.plugins.navigation.mesh import (
    BACK,
    END_MEMBER,
    FAR,
    FIRST_MEMBER,
    FORTH,
    HIGH,
    INSET,
    ISLAND,
    JUMPED_FROM,
    LOW,
    NEAR,
    SIDE,
    TO,
    Graph,
    Ground,
    Work,
)

_COST, _KEY = range(2)
_PARENT, _HOP, _SEEN, _PLACE, _UNSEEN = range(5)  # `_PLACE` is in the heap; `_UNSEEN` is a parent that has failed
_ASSUMED, _WALKED, _JUMPED = range(3)  # how a node gets to its parent
_CLOSED, _OUTSIDE = -1, -2
_SIZE, _NUMBER = range(2)
_HASTE = 1.025  # the weight of what is left to go: it takes far fewer nodes, for a path at most so much longer


def new_work(nodes: int) -> Work:
    """A row of the route is a corner, and 1 if that is jumped to."""
    rows, heap, corridor = np.zeros((nodes, 5), np.int64), np.zeros(nodes, np.int64), np.zeros(2 * nodes, np.int64)
    return np.zeros((nodes, 2)), rows, heap, np.zeros(2, np.int64), corridor, np.zeros((2 * nodes + 2, 4))


@inline
def _apart(places: Any, first: int, second: int) -> float:
    x, y, z = (
        places[first, 0] - places[second, 0],
        places[first, 1] - places[second, 1],
        places[first, 2] - places[second, 2],
    )
    return math.sqrt(x * x + y * y + z * z)


@inline
def _through(graph: Any, node: int, parent: int) -> float:
    """The least length from a parent to the start through a node's portal. The node itself may be far to one side."""
    places, start = graph[0], len(graph[0]) - 1
    if graph[1][node, FORTH] < 0:
        return _apart(places, node, parent) + _HASTE * _apart(places, node, start)
    along = 2 if places[node, 0] == places[node ^ 1, 0] else 0
    before = abs(places[parent, 2 - along] - places[node, 2 - along])
    after = abs(places[start, 2 - along] - places[node, 2 - along])
    first, last = places[parent, along], places[start, along]
    at = min(
        max(first + (last - first) * before / (before + after + 1e-9), places[node & ~1, along]),
        places[node | 1, along],
    )
    return math.sqrt((at - first) ** 2 + before * before) + _HASTE * math.sqrt((last - at) ** 2 + after * after)


@helper
def _settle(work: Any, node: int, at: int) -> None:
    """Moves a node up or down the heap from a place."""
    numbers, rows, heap, size, key = work[0], work[1], work[2], work[3][_SIZE], work[0][node, _KEY]
    while at and numbers[heap[(at - 1) // 2], _KEY] > key:
        heap[at] = heap[(at - 1) // 2]
        rows[heap[at], _PLACE], at = at, (at - 1) // 2
    while 2 * at + 1 < size:
        child = 2 * at + 1
        child += child + 1 < size and numbers[heap[child + 1], _KEY] < numbers[heap[child], _KEY]
        if numbers[heap[child], _KEY] >= key:
            break
        heap[at] = heap[child]
        rows[heap[at], _PLACE], at = at, child
    heap[at], rows[node, _PLACE] = node, at


@inline
def _offer(graph: Any, work: Any, node: int, parent: int, hop: int, is_aimed: bool) -> None:
    numbers, rows, counters = work[0], work[1], work[3]
    if rows[node, _SEEN] != counters[_NUMBER]:
        rows[node, _SEEN], rows[node, _PLACE], rows[node, _UNSEEN] = counters[_NUMBER], _OUTSIDE, -1
        numbers[node, _COST] = math.inf
    if rows[node, _PLACE] != _CLOSED:
        cost = numbers[parent, _COST] + _apart(graph[0], node, parent)
        if cost < numbers[node, _COST] - 1e-9:
            numbers[node, _COST], rows[node, _PARENT], rows[node, _HOP] = cost, parent, hop
            numbers[node, _KEY] = numbers[parent, _COST] + _through(graph, node, parent) if is_aimed else cost
            if rows[node, _PLACE] == _OUTSIDE:
                rows[node, _PLACE], counters[_SIZE] = counters[_SIZE], counters[_SIZE] + 1
            _settle(work, node, rows[node, _PLACE])


@helper
def _leaves_by(ground: Any, graph: Any, node: int, other: int) -> int:
    """Which of a node's rectangles, NEAR or FAR, a straight walk to another starts in; or -1 if there is none."""
    places, rows = graph[0], graph[1]
    for side in range(1 + (rows[node, FAR] != rows[node, NEAR])):
        x, z, to_x, to_z = places[node, 0], places[node, 2], places[other, 0], places[other, 2]
        end = cast(ground, rows[node, side], x, z, to_x, to_z, ground[3], -1)[0]
        if end >= 0 and (end == rows[other, NEAR] or end == rows[other, FAR]):
            return side
    return -1


@helper
def _choose_parent(ground: Any, graph: Any, work: Any, node: int) -> None:
    """The best among the closed nodes of its rectangles, and those of their parents that it sees."""
    rectangles, places, numbers, rows, goal = ground[0], graph[0], work[0], work[1], len(work[1]) - 2
    best, chosen, hop, failed = math.inf, -1, _WALKED, rows[node, _UNSEEN]
    for side in range(2):
        own = graph[1][node, side]
        for at in range(rectangles[own, FIRST_MEMBER] - (own == graph[1][goal, NEAR]), rectangles[own, END_MEMBER]):
            other = graph[2][at] if at >= rectangles[own, FIRST_MEMBER] else goal
            if rows[other, _SEEN] != work[3][_NUMBER] or rows[other, _PLACE] != _CLOSED:
                continue
            parent = rows[other, _PARENT]
            if rows[other, _HOP] != _JUMPED and parent != failed and parent != chosen:
                cost = numbers[parent, _COST] + _apart(places, node, parent)
                if cost < best and _leaves_by(ground, graph, node, parent) >= 0:
                    best, chosen, hop = cost, parent, _WALKED
                elif cost < best:
                    failed = parent
            if numbers[other, _COST] + _apart(places, node, other) < best - 1e-9:
                best, chosen, hop = numbers[other, _COST] + _apart(places, node, other), other, _WALKED
    landing = node + 1  # of a link, whose start may have been offered a jump before this
    if landing < goal and graph[1][landing, JUMPED_FROM] == node and rows[landing, _SEEN] == work[3][_NUMBER]:
        cost = numbers[landing, _COST] + _apart(places, node, landing)
        if rows[landing, _PLACE] == _CLOSED and cost < best:
            best, chosen, hop = cost, landing, _JUMPED
    numbers[node, _COST], rows[node, _PARENT], rows[node, _HOP] = best, chosen, hop


@inline
def put_end(ground: Any, graph: Any, is_start: bool, x: float, y: float, z: float) -> int:
    """Makes a point the search's start or its goal. Returns its rectangle, or -1."""
    node, found = len(graph[1]) - 2 + is_start, locate(ground, x, y, z)
    graph[1][node, NEAR] = graph[1][node, FAR] = found[0]
    graph[0][node, 0], graph[0][node, 1], graph[0][node, 2] = found[1], found[2], found[3]
    return found[0]


@inline
def begin(work: Any) -> None:
    """Starts a search from the goal."""
    numbers, rows, heap, counters, goal = work[0], work[1], work[2], work[3], len(work[1]) - 2
    counters[_SIZE], counters[_NUMBER], numbers[goal, _COST] = 1, counters[_NUMBER] + 1, 0.0
    rows[goal, _PARENT], rows[goal, _HOP], rows[goal, _SEEN], heap[0] = goal, _WALKED, counters[_NUMBER], goal


@helper
def _search(ground: Any, graph: Any, work: Any, last: int) -> int:
    """Goes on until a node is closed, and aims at that if it is the start. Returns how many nodes it has taken."""
    rectangles, numbers, rows, heap, counters = ground[0], work[0], work[1], work[2], work[3]
    start, taken, tried = len(rows) - 1, 0, -1
    is_aimed = last == start
    while counters[_SIZE] and not (rows[last, _SEEN] == counters[_NUMBER] and rows[last, _PLACE] == _CLOSED):
        node, taken = heap[0], taken + 1
        if rows[node, _HOP] == _ASSUMED and _leaves_by(ground, graph, node, rows[node, _PARENT]) < 0:
            rows[node, _UNSEEN] = rows[node, _PARENT]
            _choose_parent(ground, graph, work, node)
            parent = rows[node, _PARENT]
            aimed = numbers[parent, _COST] + _through(graph, node, parent)
            numbers[node, _KEY] = aimed if is_aimed else numbers[node, _COST]
            _settle(work, node, 0)
            # A corner may see the start though the nodes between them, which follow a wall, do not see the corner.
            if is_aimed and parent != tried and _leaves_by(ground, graph, start, parent) >= 0:
                _offer(graph, work, start, parent, _WALKED, True)
            tried = parent
            continue
        counters[_SIZE] -= 1
        if counters[_SIZE]:
            _settle(work, heap[counters[_SIZE]], 0)
        rows[node, _PLACE] = _CLOSED
        if node == start:
            break
        parent = node if rows[node, _HOP] == _JUMPED else rows[node, _PARENT]
        for side in range(1 + (graph[1][node, FAR] != graph[1][node, NEAR])):
            own = graph[1][node, side]
            has_start = is_aimed and own == graph[1][start, NEAR]
            for at in range(rectangles[own, FIRST_MEMBER], rectangles[own, END_MEMBER] + has_start):
                other = graph[2][at] if at < rectangles[own, END_MEMBER] else start
                is_direct = parent == node or (
                    rows[other, _SEEN] == counters[_NUMBER] and rows[other, _UNSEEN] == parent
                )
                _offer(graph, work, other, node if is_direct else parent, _WALKED if is_direct else _ASSUMED, is_aimed)
        if graph[1][node, JUMPED_FROM] >= 0:
            _offer(graph, work, graph[1][node, JUMPED_FROM], node, _JUMPED, is_aimed)
    return taken


@inline
def _put_corner(route: Any, count: int, x: float, y: float, z: float, is_jump: bool) -> int:
    route[count, 0], route[count, 1], route[count, 2], route[count, 3] = x, y, z, is_jump
    return min(count + 1, len(route) - 1)


@inline
def _end_of(ground: Any, portal: int, is_left: bool) -> tuple[float, float]:
    portals = ground[2]
    side = portals[portal, SIDE]
    along = portals[portal, LOW] + INSET if (side == 1 or side == 2) == is_left else portals[portal, HIGH] - INSET
    edge = float(ground[0][portals[portal, TO], side ^ 2])
    return (along, edge) if side % 2 else (edge, along)


@inline
def _turn(apex: Any, first: Any, second: Any) -> float:
    return float((first[0] - apex[0]) * (second[1] - apex[1]) - (first[1] - apex[1]) * (second[0] - apex[0]))


@helper
def _funnel(ground: Any, work: Any, length: int, end: Any, count: int) -> int:
    """Adds the corners from the route's last one, through the corridor, up to an end."""
    corridor, route = work[4], work[5]
    apex = left = right = (route[count - 1, 0], route[count - 1, 2])
    at, left_at, right_at = 0, -1, -1
    while at <= length:
        new_left = _end_of(ground, corridor[at], True) if at < length else end
        new_right = _end_of(ground, corridor[at], False) if at < length else end
        corner_at = -1
        if right == apex or _turn(apex, right, new_right) <= 0:
            if right == apex or left == apex or _turn(apex, left, new_right) >= 0:
                right, right_at = new_right, at
            else:
                apex, corner_at = left, left_at
        if corner_at < 0 and (left == apex or _turn(apex, left, new_left) >= 0):
            if left == apex or right == apex or _turn(apex, new_left, right) >= 0:
                left, left_at = new_left, at
            else:
                apex, corner_at = right, right_at
        if 0 <= corner_at < length:
            floor = floor_at(ground, ground[2][corridor[corner_at], TO], apex[0], apex[1])
            count, left, right, at = _put_corner(route, count, apex[0], floor, apex[1], False), apex, apex, corner_at
        at += 1
    return count


@helper
def _stand_off(route: Any, count: int) -> None:
    """Moves each corner off its portal's line, to the outside of the bend, since a wall may lie along that line."""
    for at in range(1, count - 1):
        before = math.hypot(route[at, 0] - route[at - 1, 0], route[at, 2] - route[at - 1, 2])
        after = math.hypot(route[at + 1, 0] - route[at, 0], route[at + 1, 2] - route[at, 2])
        for axis in (0, 2):
            own = route[at, axis]
            outwards = (own - route[at - 1, axis]) * after - (route[at + 1, axis] - own) * before
            if own % 1 == 0 and outwards:
                route[at, axis] += math.copysign(INSET, outwards)


@helper
def _route(ground: Any, graph: Any, work: Any) -> int:
    """Writes the corners from the start to the goal, by the nodes' parents. Returns how many there are."""
    places, nodes, rows, corridor, route = graph[0], graph[1], work[1], work[4], work[5]
    node, goal = len(rows) - 1, len(rows) - 2
    count = _put_corner(route, 0, places[node, 0], places[node, 1], places[node, 2], False)
    own, length = nodes[node, NEAR], 0
    while True:
        parent, is_jump = rows[node, _PARENT], node != goal and rows[node, _HOP] == _JUMPED
        x, y, z = places[node, 0], places[node, 1], places[node, 2]
        if node == goal or is_jump:
            count = _put_corner(route, _funnel(ground, work, length, (x, z), count), x, y, z, False)
            if node == goal:
                _stand_off(route, count)
                return count
            count = _put_corner(route, count, places[parent, 0], places[parent, 1], places[parent, 2], True)
            own, length = nodes[parent, NEAR], 0
        else:
            side = max(_leaves_by(ground, graph, node, parent), 0)
            if nodes[node, side] != own:
                length = add_portal(ground, corridor, length, nodes[node, FORTH if side == FAR else BACK])
            own, length = cast(ground, nodes[node, side], x, z, places[parent, 0], places[parent, 2], corridor, length)
        node = parent


@helper
def find_route(ground: Any, graph: Any, work: Any, is_shared: bool) -> tuple[int, int]:
    """Between the ends that have been put. Returns the number of corners, which is 0 if there is no way, and that of
    the nodes taken. With `is_shared`, a search from this goal has begun. It goes on as far as this start needs, so the
    result does not follow which were asked before."""
    rows, nodes, taken = work[1], graph[1], 1
    goal, start = len(rows) - 2, len(rows) - 1
    if min(nodes[start, NEAR], nodes[goal, NEAR]) < 0:
        return 0, taken
    if ground[0][nodes[start, NEAR], ISLAND] != ground[0][nodes[goal, NEAR], ISLAND]:
        return 0, taken
    if _leaves_by(ground, graph, start, goal) >= 0:
        rows[start, _PARENT], rows[start, _HOP] = goal, _WALKED
    elif is_shared:
        for at in range(ground[0][nodes[start, NEAR], FIRST_MEMBER], ground[0][nodes[start, NEAR], END_MEMBER]):
            taken += _search(ground, graph, work, graph[2][at])
        rows[start, _UNSEEN] = goal
        _choose_parent(ground, graph, work, start)
    else:
        rows[start, _PARENT] = -1
        begin(work)
        taken = _search(ground, graph, work, start)
    return _route(ground, graph, work) if rows[start, _PARENT] >= 0 else 0, taken


@compiled
def find_path(ground: Ground, graph: Graph, work: Work, ends: Doubles2) -> int:
    """The corners are the first so many rows of the work's route."""
    put_end(ground, graph, True, ends[0, 0], ends[0, 1], ends[0, 2])
    put_end(ground, graph, False, ends[1, 0], ends[1, 1], ends[1, 2])
    return find_route(ground, graph, work, False)[0]
