"""What kernels ask of the mesh's rectangles: where a point is, what it sees, and how far it can move."""

import math
from typing import Any

from cinder.extend import helper, inline
from cinder.plugins.navigation.mesh import (
    CLIMB,
    COLUMNS,
    END_PORTAL,
    FIRST_PORTAL,
    HEIGHT,
    HEIGHTS,
    HIGH,
    INSET,
    IS_UNEVEN,
    ISLAND,
    LOW,
    REACH,
    ROWS,
    SIDE,
    TILE,
    TILE_X,
    TILE_Z,
    TO,
    X0,
    X1,
    Z0,
    Z1,
)

_TINY = 1e-7


@inline
def floor_at(ground: Any, own: int, x: float, z: float) -> float:
    rectangles, heights = ground[0], ground[1]
    if not rectangles[own, IS_UNEVEN]:
        return float(heights[rectangles[own, HEIGHTS]])
    width, depth = rectangles[own, X1] - rectangles[own, X0], rectangles[own, Z1] - rectangles[own, Z0]
    column = min(max(int(x - rectangles[own, X0]), 0), width - 1)
    row = min(max(int(z - rectangles[own, Z0]), 0), depth - 1)
    return float(heights[rectangles[own, HEIGHTS] + row * width + column])


@helper
def _nearest_in_tile(ground: Any, tile: int, x: float, y: float, z: float, reach: float, island: int, best: Any) -> Any:
    """A point counts as on a floor from a step below it up to an agent's chest. Floors further off count as distant."""
    rectangles, firsts, measures = ground[0], ground[3], ground[4]
    for own in range(firsts[tile], firsts[tile + 1]):
        if not (rectangles[own, Z0] - reach <= z <= rectangles[own, Z1] + reach):
            continue
        if not (rectangles[own, X0] - reach <= x <= rectangles[own, X1] + reach):
            continue
        at_x = (
            x
            if rectangles[own, X0] <= x <= rectangles[own, X1]
            else _inside(x, rectangles[own, X0], rectangles[own, X1])
        )
        at_z = (
            z
            if rectangles[own, Z0] <= z <= rectangles[own, Z1]
            else _inside(z, rectangles[own, Z0], rectangles[own, Z1])
        )
        floor, gap = floor_at(ground, own, at_x, at_z), math.sqrt((at_x - x) ** 2 + (at_z - z) ** 2)
        cost = gap + 2 * max(floor - y - measures[CLIMB], y - floor - 0.6 * measures[HEIGHT], 0.0)
        cost += abs(floor - y) * (0.3 if cost else 0.0)
        if gap <= reach and cost < best[0] and (island < 0 or rectangles[own, ISLAND] == island):
            best = (cost, own, at_x, floor, at_z)
    return best


@inline
def _inside(value: float, low: int, high: int) -> float:
    return min(max(value, low + INSET), high - INSET)


@helper
def _nearest(ground: Any, x: float, y: float, z: float, reach: float, island: int, best: Any) -> Any:
    measures = ground[4]
    if abs(x) + abs(y) + abs(z) < 1e12:
        left, right = (x - reach) // TILE - measures[TILE_X], (x + reach) // TILE - measures[TILE_X]
        back, front = (z - reach) // TILE - measures[TILE_Z], (z + reach) // TILE - measures[TILE_Z]
        for row in range(int(max(back, 0)), int(min(front + 1, measures[ROWS]))):
            for column in range(int(max(left, 0)), int(min(right + 1, measures[COLUMNS]))):
                best = _nearest_in_tile(ground, row * int(measures[COLUMNS]) + column, x, y, z, reach, island, best)
    return best


@helper
def locate(ground: Any, x: float, y: float, z: float) -> tuple[int, float, float, float]:
    """The rectangle that a point is on or beside, or -1, and the place on it."""
    best = _nearest(ground, x, y, z, 0.0, -1, (math.inf, -1, x, y, z))
    if best[0] > 0:
        best = _nearest(ground, x, y, z, ground[4][REACH], -1, best)
    return best[1], best[2], best[3], best[4]


@helper
def locate_within(
    ground: Any, x: float, y: float, z: float, reach: float, island: int
) -> tuple[int, float, float, float]:
    """As `locate`, as far as so many cells over the ground, and on one island unless that is -1."""
    best = _nearest(ground, x, y, z, reach, island, (math.inf, -1, x, y, z))
    return best[1], best[2], best[3], best[4]


@inline
def is_within(ground: Any, own: int, x: float, z: float) -> bool:
    rectangles = ground[0]
    is_across = (rectangles[own, X0] < x) & (x < rectangles[own, X1])
    return bool(is_across & (rectangles[own, Z0] < z) & (z < rectangles[own, Z1]))


@inline
def is_surely_on(ground: Any, own: int, x: float, y: float, z: float) -> bool:
    """Whether `locate` could give no other rectangle. `own` may be any number."""
    return bool(
        0 <= own < len(ground[0])
        and is_within(ground, own, x, z)
        and -min(ground[4][CLIMB], 0.39 * ground[4][HEIGHT]) <= y - floor_at(ground, own, x, z) <= ground[4][HEIGHT] / 2
    )


@inline
def portal_at(ground: Any, own: int, side: int, along: float) -> int:
    rectangles, portals = ground[0], ground[2]
    for portal in range(rectangles[own, FIRST_PORTAL], rectangles[own, END_PORTAL]):
        if portals[portal, SIDE] == side and portals[portal, LOW] - _TINY <= along <= portals[portal, HIGH] + _TINY:
            return portal
    return -1


@helper
def cast(ground: Any, own: int, x: float, z: float, to_x: float, to_z: float, corridor: Any, count: int) -> Any:
    """Walks a straight line. Returns the rectangle where it ends, or -1 if it leaves the mesh. Unless `count` is -1,
    the portals on the way are added to so many in the corridor, whose new length is returned too."""
    rectangles, run_x, run_z = ground[0], to_x - x, to_z - z
    side_x, side_z = X1 if run_x > 0 else X0, Z1 if run_z > 0 else Z0
    while True:
        is_within_x = (to_x - rectangles[own, side_x]) * (1 if run_x > 0 else -1) <= _TINY or run_x == 0
        is_within_z = (to_z - rectangles[own, side_z]) * (1 if run_z > 0 else -1) <= _TINY or run_z == 0
        if is_within_x and is_within_z:
            return own, count
        by_x = math.inf if is_within_x else (rectangles[own, side_x] - x) / run_x
        by_z = math.inf if is_within_z else (rectangles[own, side_z] - z) / run_z
        portal = portal_at(ground, own, side_x, z + run_z * by_x) if by_x <= by_z + 1e-12 else -1
        if portal < 0 and by_z <= by_x + 1e-12:
            portal = portal_at(ground, own, side_z, x + run_x * by_z)
        if portal < 0:
            return -1, count
        if count >= 0:
            count = add_portal(ground, corridor, count, portal)
        own = ground[2][portal, TO]


@inline
def add_portal(ground: Any, corridor: Any, count: int, portal: int) -> int:
    """Going straight back through the last one takes that away."""
    portals = ground[2]
    if count:
        last = corridor[count - 1]
        is_opposite = portals[last, SIDE] == portals[portal, SIDE] ^ 2
        if is_opposite and portals[last, LOW] == portals[portal, LOW] and portals[last, HIGH] == portals[portal, HIGH]:
            return count - 1
    corridor[min(count, len(corridor) - 1)] = portal
    return min(count + 1, len(corridor))


@helper
def sees(ground: Any, own: int, x: float, z: float, to_x: float, to_y: float, to_z: float) -> bool:
    """Whether a straight walk gets to a point, and not above or below it."""
    end = cast(ground, own, x, z, to_x, to_z, ground[3], -1)[0]
    return bool(end >= 0 and abs(floor_at(ground, end, to_x, to_z) - to_y) < ground[4][HEIGHT] / 2)


@helper
def _pushed(ground: Any, own: int, axis: int, place: float, along: float, step: float) -> tuple[int, float]:
    rectangles, side, wanted = ground[0], axis + 2 * (step > 0), place + step
    while (wanted - rectangles[own, side]) * step > 0:
        portal = portal_at(ground, own, side, along)
        if portal < 0:
            return own, rectangles[own, side] - math.copysign(INSET, step)
        own = ground[2][portal, TO]
    return own, wanted


@helper
def slide(ground: Any, own: int, x: float, z: float, step_x: float, step_z: float) -> tuple[int, float, float]:
    """Where a step ends, along whatever is in its way."""
    end = cast(ground, own, x, z, x + step_x, z + step_z, ground[3], -1)[0]
    if end >= 0:
        return end, x + step_x, z + step_z
    first, first_x = _pushed(ground, own, 0, x, z, step_x)
    first, first_z = _pushed(ground, first, 1, z, first_x, step_z)
    second, second_z = _pushed(ground, own, 1, z, x, step_z)
    second, second_x = _pushed(ground, second, 0, x, second_z, step_x)
    if (first_x - second_x) * step_x + (first_z - second_z) * step_z >= 0:
        return first, first_x, first_z
    return second, second_x, second_z
