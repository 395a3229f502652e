"""Moves a convex shape along a line until it meets something, by conservative advancement."""

import math
from collections.abc import Sequence

from cinder.plugins.physics.backend import Backend, Contact, Solid
from cinder.plugins.physics.geometry import Shape
from cinder.plugins.physics.table import Table
from cinder.plugins.physics.vectors import Vector, dot, length, plus

_TOUCH = 2e-4  # metres
_MOST_STEPS = 256


def along(table: Table, shape: Shape, start: Vector, end: Vector) -> list[Solid]:
    """What the shape may meet on its way."""
    return table.within([*map(min, start, end)], [*map(max, start, end)], length(shape.size) / 2)


def sweep(
    backend: Backend, shape: Shape, start: Vector, rotation: Vector, way: Vector, limit: float, solids: Sequence[Solid]
) -> tuple[float, Contact] | None:
    """How far the shape gets along the unit vector `way`, and what stops it. What it is leaving does not stop it."""
    first = None
    for solid in solids:
        found = _sweep_one(backend, shape, start, rotation, way, first[0] if first else limit, solid.body)
        first = found if found and (not first or found[0] < first[0]) else first
    return first


def _sweep_one(
    backend: Backend, shape: Shape, start: Vector, rotation: Vector, way: Vector, limit: float, body: int
) -> tuple[float, Contact] | None:
    """Each convex piece lies wholly behind the plane at its nearest point, so the shape can safely go that far."""
    travelled, limit = _crossing(backend.bounds(body), length(shape.size) / 2, start, way, limit)
    look = max(max(shape.size), (limit - travelled) / (_MOST_STEPS / 2))  # looking further meets many triangles
    for _ in range(_MOST_STEPS):
        if travelled > limit:
            break
        step = min(look, limit - travelled) + _TOUCH
        contacts = backend.probe(shape, plus(start, way, travelled), rotation, body, step)
        for contact in sorted(contacts):
            if (approach := -dot(contact.normal, way)) > 1e-4:
                if contact.distance < _TOUCH:
                    return travelled, contact
                step = min(step, contact.distance / approach)
        travelled += step
    return None


def _crossing(
    bounds: tuple[Vector, Vector], margin: float, start: Vector, way: Vector, limit: float
) -> tuple[float, float]:
    """Where a line enters and leaves a box, by the slab method."""
    enters, leaves = 0.0, limit
    for low, high, at, speed in zip(*bounds, start, way, strict=True):
        if speed:
            near, far = sorted([(low - margin - at) / speed, (high + margin - at) / speed])
            enters, leaves = max(enters, near), min(leaves, far)
        elif not low - margin <= at <= high + margin:
            return math.inf, 0.0
    return enters, leaves
