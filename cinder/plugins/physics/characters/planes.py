"""The nearest point that is in front of some planes. Sliding along walls and into corners is this one problem."""

from cinder.extend import portable
from cinder.plugins.physics.kernel_vectors import cross, dot, plus
from cinder.plugins.physics.vectors import ZERO, Vector

Plane = tuple[Vector, float]
"""(normal, least): the points p with normal . p >= least. The normal is a unit vector."""

_TOLERANCE = 1e-7


@portable
def nearest(target: Vector, planes: list[Plane]) -> tuple[bool, Vector]:
    """Whether there is such a point, and that or else zero.

    Exact, by Seidel's method: when the best point so far is behind the next plane, the new best lies on that plane.
    """
    point = target
    for count in range(len(planes)):
        normal, least = planes[count]
        if dot(normal, point) < least - _TOLERANCE:
            found, point = _on_plane(plus(target, normal, least - dot(normal, target)), normal, planes, count)
            if not found:
                return False, ZERO
    return True, point


@portable
def _on_plane(target: Vector, surface: Vector, planes: list[Plane], end: int) -> tuple[bool, Vector]:
    point = target
    for count in range(end):
        normal, least = planes[count]
        if dot(normal, point) < least - _TOLERANCE:
            across = plus(normal, surface, -dot(normal, surface))
            square = dot(across, across)
            if square < 1e-12:
                return False, ZERO
            start = plus(target, across, (least - dot(normal, target)) / square)
            found, point = _on_line(start, cross(surface, normal), planes, count)
            if not found:
                return False, ZERO
    return True, point


@portable
def _on_line(target: Vector, way: Vector, planes: list[Plane], end: int) -> tuple[bool, Vector]:
    low, high = -1e18, 1e18
    for count in range(end):
        normal, least = planes[count]
        rate, lack = dot(normal, way), least - dot(normal, target) - _TOLERANCE
        if abs(rate) < 1e-12:
            if lack > 0:
                return False, ZERO
        elif rate > 0:
            low = max(low, lack / rate)
        else:
            high = min(high, lack / rate)
    return low <= high, plus(target, way, min(max(0.0, low), high))
