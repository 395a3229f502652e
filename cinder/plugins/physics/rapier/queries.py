"""Rays, casts and contacts from Rapier's query pipeline."""

from collections.abc import Callable
from itertools import compress, repeat
from operator import attrgetter, itemgetter
from typing import TYPE_CHECKING

import numpy as np
import rapier3d as rapier

from cinder.extend import Array
from cinder.plugins.physics.backend import Contact
from cinder.plugins.physics.geometry import Shape
from cinder.plugins.physics.rapier.groups import EVERYTHING, QUERIES, finding, groups
from cinder.plugins.physics.rapier.numbers import indices_of, vectors_of
from cinder.plugins.physics.rapier.shapes import shape_for
from cinder.plugins.physics.vectors import Vector, dot, length, plus, scaled

if TYPE_CHECKING:
    from cinder.plugins.physics.rapier.world import RapierBackend

_INSIDE = 1e-3  # metres. A ray that starts deeper than this in a piece passes it
_GRAZING = 0.02  # the sine of an angle. A cast that meets a surface at less may only be sliding along it
_NUDGE = (0.0, -1.0, 0.0)  # a cast that goes nowhere must still have a direction


def _accepting(backend: "RapierBackend", accepts: Callable[[int], bool]) -> rapier.QueryFilter:
    owners = backend.owners
    return rapier.QueryFilter(
        groups=groups(QUERIES, EVERYTHING), predicate=lambda handle, _: accepts(int(owners[handle.index]))
    )


def rays(
    backend: "RapierBackend", starts: Array, ends: Array, mask: int, accepts: Callable[[int], bool]
) -> tuple[Array, Array, Array]:
    count, ways = len(starts), ends - starts
    made = list(map(rapier.Ray, zip(*starts.T.tolist(), strict=True), zip(*ways.T.tolist(), strict=True)))
    hits = list(map(backend.pipeline.cast_ray_and_get_normal, made, repeat(1.0), repeat(True), repeat(finding(mask))))
    bodies, fractions, normals = np.full(count, -1), np.ones(count), np.zeros((count, 3))
    rows, hits = np.fromiter(compress(range(count), hits), np.int64), list(filter(None, hits))
    places = list(map(itemgetter(1), hits))  # type: ignore[arg-type]
    bodies[rows] = backend.owners[indices_of(map(itemgetter(0), hits))]  # type: ignore[arg-type]
    fractions[rows], normals[rows] = (
        np.fromiter(map(attrgetter("toi"), places), np.float64),
        vectors_of(places, "normal"),
    )
    refused = [body for body in set(bodies[rows].tolist()) if not accepts(body)]
    doubtful = (fractions == 0) | np.isin(bodies, refused) if refused else fractions == 0
    for row in np.flatnonzero(doubtful).tolist():
        bodies[row], fractions[row], normals[row] = _ray(
            backend, starts[row].tolist(), ways[row].tolist(), mask, accepts
        )
    return bodies, fractions, normals


def _ray(
    backend: "RapierBackend", start: Vector, way: Vector, mask: int, accepts: Callable[[int], bool]
) -> tuple[int, float, Vector]:
    """Looks at everything on the way. It starts a little further back, to tell starting on a thing from in it."""
    back = max(_INSIDE, 1e-6 * length(start)) / length(way)
    found: list[tuple[float, int, Vector]] = []

    def note(handle: rapier.ColliderHandle, hit: rapier.RayIntersection) -> None:
        if hit.toi > back / 100 and accepts(body := int(backend.owners[handle.index])):
            found.append((max(hit.toi - back, 0.0), body, hit.normal.to_tuple()))

    ray = rapier.Ray(tuple(plus(start, way, -back)), tuple(way))
    backend.pipeline.intersect_ray(ray, 1 + back, True, note, finding(mask))
    fraction, body, normal = min(found, default=(1.0, -1, (0.0, 0.0, 0.0)))
    return body, fraction, normal


def cast(
    backend: "RapierBackend",
    shape: Shape,
    start: Vector,
    rotation: Vector,
    way: Vector,
    limit: float,
    accepts: Callable[[int], bool],
) -> tuple[float, Contact] | None:
    wanted = _accepting(backend, accepts)

    def first(moved: Shape, begin: float) -> tuple[float, Contact] | None:
        pose = rapier.Isometry3(tuple(plus(start, way, begin)), tuple(rotation))
        options = rapier.ShapeCastOptions(limit - begin, stop_at_penetration=False)
        if not (found := backend.pipeline.cast_shape(pose, tuple(way), shape_for(moved), options, wanted)):
            return None
        body, hit = int(backend.owners[found[0].index]), found[1]
        return begin + hit.time_of_impact, Contact(0.0, hit.normal1.to_tuple(), hit.witness1.to_tuple(), body)

    hit = first(shape, 0.0)
    if hit and -dot(hit[1].normal, way) < _GRAZING:
        thinner = tuple(side - np.copysign(min(_INSIDE, abs(side) / 2), side) for side in shape.size)
        hit = first(shape := shape._replace(size=thinner), 0.0)
    if hit and hit[0] > 10 * max(shape.size):  # single precision blurs a hit from far away
        hit = first(shape, hit[0] - max(shape.size)) or hit
    return hit


def overlapping(backend: "RapierBackend", shape: Shape, position: Vector, rotation: Vector) -> set[int]:
    found: list[rapier.ColliderHandle] = []
    pose = rapier.Isometry3(tuple(position), tuple(rotation))
    backend.pipeline.intersect_shape(pose, shape_for(shape), found.append, finding(EVERYTHING))
    return set(backend.owners[indices_of(found)].tolist())


def between(backend: "RapierBackend", first: int, body: int, margin: float) -> list[Contact]:
    """A cast that goes nowhere gives the nearest points. The convex one of the two is cast."""
    flipped = bool(backend.traits["concave"][first])
    moved, target = (body, first) if flipped else (first, body)
    form, pose = backend.held[moved].form, backend.views[moved].position
    options, wanted, found = rapier.ShapeCastOptions(1e-6, margin), _accepting(backend, target.__eq__), []
    for shape, own in zip(form.shapes, form.poses, strict=True):
        if cast := backend.pipeline.cast_shape(pose * own, _NUDGE, shape, options, wanted):
            there, normal = cast[1].witness1.to_tuple(), cast[1].normal1.to_tuple()
            here = (pose * own).transform_point(cast[1].witness2).to_tuple()
            distance = dot(plus(here, there, -1), normal)
            found.append(
                Contact(distance, scaled(normal, -1), here, body) if flipped else Contact(distance, normal, there, body)
            )
    return found


def contact_points(backend: "RapierBackend") -> tuple[Array, Array]:
    bodies, found = backend.world.rigid_bodies, []
    for pair in backend.world.narrow_phase.contact_pairs():
        if backend.world.colliders.get(pair.collider1) and backend.world.colliders.get(pair.collider2):
            for data in map(attrgetter("data"), pair.manifolds):
                points = (data.solver_contact_world_points(each, bodies)[0] for each in data.solver_contacts)
                found += [(point.to_tuple(), data.normal.to_tuple()) for point in points]
    rows = np.array(found).reshape(-1, 2, 3)
    return rows[:, 0], rows[:, 1]
