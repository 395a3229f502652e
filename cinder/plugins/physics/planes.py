"""The nearest point that is in front of some planes. Sliding along walls and into corners is this one problem."""

from collections.abc import Sequence

from cinder.plugins.physics.vectors import Vector, cross, dot, plus

Plane = tuple[Vector, float]
"""(normal, least): the points p with normal . p >= least. The normal is a unit vector."""

_TOLERANCE = 1e-7


def nearest(target: Vector, planes: Sequence[Plane]) -> Vector | None:
    """None if there is no such point.

    Exact, by Seidel's method: when the best point so far is behind the next plane, the new best lies on that plane.
    """
    point = target
    for count, (normal, least) in enumerate(planes):
        if dot(normal, point) < least - _TOLERANCE:
            found = _on_plane(plus(target, normal, least - dot(normal, target)), normal, planes[:count])
            if found is None:
                return None
            point = found
    return point


def _on_plane(target: Vector, surface: Vector, planes: Sequence[Plane]) -> Vector | None:
    point = target
    for count, (normal, least) in enumerate(planes):
        if dot(normal, point) < least - _TOLERANCE:
            across = plus(normal, surface, -dot(normal, surface))
            if (square := dot(across, across)) < 1e-12:
                return None
            start = plus(target, across, (least - dot(normal, target)) / square)
            found = _on_line(start, cross(surface, normal), planes[:count])
            if found is None:
                return None
            point = found
    return point


def _on_line(target: Vector, way: Vector, planes: Sequence[Plane]) -> Vector | None:
    low, high = -1e18, 1e18
    for normal, least in planes:
        rate, lack = dot(normal, way), least - dot(normal, target) - _TOLERANCE
        if abs(rate) < 1e-12:
            if lack > 0:
                return None
        elif rate > 0:
            low = max(low, lack / rate)
        else:
            high = min(high, lack / rate)
    return plus(target, way, min(max(0.0, low), high)) if low <= high else None
