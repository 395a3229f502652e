"""Rays and contact points, from Rapier."""

from collections.abc import Callable, Iterable
from itertools import compress, filterfalse, repeat
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

import numpy as np
import rapier3d as rapier

from cinder.extend import Array
from cinder.plugins.physics.rapier.numbers import vectors_of
from cinder.plugins.physics.vectors import Vector, length, plus

_INSIDE = 1e-3  # metres. A ray that starts deeper than this in a piece passes it


class Caster(NamedTuple):
    """Where each of some rays is cast."""

    pipelines: list[rapier.QueryPipeline]
    filters: Iterable[rapier.QueryFilter]
    plain_filter: Callable[[int], rapier.QueryFilter]
    """For one ray: a filter that leaves out no body."""
    bodies_found: Callable[[Iterable[Any], Any], Array]
    """The bodies of the colliders that these rays have met."""


def rays(caster: Caster, starts: Array, ends: Array, accepts: Callable[[int], bool]) -> tuple[Array, Array, Array]:
    count, ways, cast = len(starts), ends - starts, rapier.QueryPipeline.cast_ray_and_get_normal
    made = list(map(rapier.Ray, zip(*starts.T.tolist(), strict=True), zip(*ways.T.tolist(), strict=True)))
    hits = list(map(cast, caster.pipelines, made, repeat(1.0), repeat(True), caster.filters))
    bodies, fractions, normals = np.full(count, -1), np.ones(count), np.zeros((count, 3))
    rows, hits = np.fromiter(compress(range(count), hits), np.int64), list(filter(None, hits))
    places = list(map(itemgetter(1), hits))  # type: ignore[arg-type]
    bodies[rows] = caster.bodies_found(map(itemgetter(0), hits), rows)  # type: ignore[arg-type]
    fractions[rows], normals[rows] = (
        np.fromiter(map(attrgetter("toi"), places), np.float64),
        vectors_of(places, "normal"),
    )
    refused = list(filterfalse(accepts, set(bodies[rows].tolist())))
    doubtful = (fractions == 0) | np.isin(bodies, refused) if refused else fractions == 0
    for row in np.flatnonzero(doubtful).tolist():
        start, way = starts[row].tolist(), ways[row].tolist()
        bodies[row], fractions[row], normals[row] = _ray(caster, row, start, way, accepts)
    return bodies, fractions, normals


def _ray(
    caster: Caster, row: int, start: Vector, way: Vector, accepts: Callable[[int], bool]
) -> tuple[int, float, Vector]:
    """Looks at everything on the way. It starts a little further back, to tell starting on a thing from in it."""
    back = max(_INSIDE, 1e-6 * length(start)) / length(way)
    found: list[tuple[float, int, Vector]] = []

    def note(handle: rapier.ColliderHandle, hit: rapier.RayIntersection) -> None:
        if hit.toi > back / 100 and accepts(body := int(caster.bodies_found([handle], row)[0])):
            found.append((max(hit.toi - back, 0.0), body, hit.normal.to_tuple()))

    ray = rapier.Ray(list(plus(start, way, -back)), list(way))
    caster.pipelines[row].intersect_ray(ray, 1 + back, True, note, caster.plain_filter(row))
    fraction, body, normal = min(found, default=(1.0, -1, (0.0, 0.0, 0.0)))
    return body, fraction, normal


def contact_points(world: rapier.PhysicsWorld) -> tuple[Array, Array]:
    bodies, found = world.rigid_bodies, []
    for pair in world.narrow_phase.contact_pairs():
        if world.colliders.get(pair.collider1) and world.colliders.get(pair.collider2):
            for data in map(attrgetter("data"), pair.manifolds):
                points = (data.solver_contact_world_points(each, bodies)[0] for each in data.solver_contacts)
                found += [(point.to_tuple(), data.normal.to_tuple()) for point in points]
    rows = np.array(found).reshape(-1, 2, 3)
    return rows[:, 0], rows[:, 1]
