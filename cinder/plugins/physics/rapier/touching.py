"""Finds what the triggers and the colliders with events are near, at one call of the library for each that moved."""

from collections.abc import Iterable, Iterator
from itertools import repeat
from operator import attrgetter

import numpy as np
import rapier3d as rapier

from cinder.extend import INDEX, Array
from cinder.plugins.physics.backend import Contact, Nearby, Pair, Solid
from cinder.plugins.physics.contacts import NEAR
from cinder.plugins.physics.rapier import kernels
from cinder.plugins.physics.rapier.groups import EVERYTHING, WATCHERS
from cinder.plugins.physics.rapier.world import Blows, RapierBackend
from cinder.plugins.physics.table import Table
from cinder.plugins.physics.vectors import scaled

_HERE = rapier.Isometry3.identity()


def nearby(table: Table, backend: RapierBackend, moved: Array, before: set[Pair], blows: Blows) -> Nearby:
    movers, watchers = table.bodies_of(moved, sensors=True), table.watchers_of(table.watching)
    if before and backend.traits["concave"][movers].any():  # a mesh cannot look around itself, so its partners do
        partners = np.unique(np.array(list(before))[:, :2] & INDEX)
        movers = np.union1d(movers, table.bodies_of(partners, sensors=True))
    watches = backend.traits["watches"][movers]
    fast, paths = kernels.paths(table.rows, table.holders, backend.traits, movers)
    movers = np.concatenate([movers[watches], table.sifted(movers[~watches], watchers, NEAR)])
    near = _pairs(table, backend, *_around(backend, movers))
    passed: list[tuple[Solid, Solid, Contact | None]] = []
    if len(fast) and backend.traits["sensor"][watchers].any():
        crossed = _pairs(table, backend, *_along(backend, fast, paths))
        passed += [(*_solids(table, crossed[pair]), None) for pair in crossed.keys() - before if pair[2]]
    if blows.events:
        passed += _struck(table, backend, blows, before)
    return Nearby(near.keys() & before, [_solids(table, near[pair]) for pair in near.keys() - before], passed)


def _solids(table: Table, bodies: tuple[int, int]) -> tuple[Solid, Solid]:
    return table.solids[bodies[0]], table.solids[bodies[1]]


def _pairs(table: Table, backend: RapierBackend, first: Array, second: Array) -> dict[Pair, tuple[int, int]]:
    """With the bodies of each."""
    watchers, others = kernels.watched_pairs(table.rows, table.holders, backend.traits, first, second)
    ids = (table.rows["id"][table.holders[bodies]].tolist() for bodies in (watchers, others))
    pairs = zip(*ids, backend.traits["sensor"][watchers].tolist(), strict=True)
    return dict(zip(pairs, zip(watchers.tolist(), others.tolist(), strict=True), strict=True))


def _around(backend: RapierBackend, bodies: Array) -> tuple[Array, Array]:
    numbers = bodies.tolist()
    poses = map(attrgetter("position"), map(backend.views.__getitem__, numbers))
    return _met(backend, bodies, poses, map(attrgetter("form.padded"), map(backend.held.__getitem__, numbers)))


def _along(backend: RapierBackend, bodies: Array, paths: Array) -> tuple[Array, Array]:
    """What a ball the size of each one's core has gone through."""
    points = (zip(*paths[:, at : at + 3].T.tolist(), strict=True) for at in (0, 3))
    tubes = map(rapier.SharedShape.capsule, *points, backend.traits["core"][bodies].tolist())
    return _met(backend, bodies, repeat(_HERE), tubes)


def _met(
    backend: RapierBackend, bodies: Array, poses: Iterable[rapier.Isometry3], shapes: Iterable[rapier.SharedShape]
) -> tuple[Array, Array]:
    """Pairs of bodies: each of these, with every one that its shape meets and that may watch it or be watched."""
    found: list[rapier.ColliderHandle] = []
    filters = backend.filters_of(bodies, np.where(backend.traits["watches"][bodies], EVERYTHING, WATCHERS).tolist())
    intersect = rapier.QueryPipeline.intersect_shape
    calls = map(intersect, backend.pipelines_of(bodies), poses, shapes, repeat(found.append), filters)
    first = bodies.repeat(np.diff([0, *(len(found) for _ in calls)]))
    return first, backend.bodies_found(found, first)


def _struck(
    table: Table, backend: RapierBackend, blows: Blows, before: set[Pair]
) -> Iterator[tuple[Solid, Solid, Contact]]:
    """Those that the solver has newly pushed apart."""
    first, second = blows.bodies
    pairs = _pairs(table, backend, first, second)
    if not (new := pairs.keys() - before):
        return
    by_bodies = dict(zip(zip(first.tolist(), second.tolist(), strict=True), blows.events, strict=True))
    for own, other in map(pairs.__getitem__, new):
        is_first = (own, other) in by_bodies
        blow = by_bodies[(own, other) if is_first else (other, own)]
        point, world = backend.views[own].translation, backend.world_of(own)
        touch = world.narrow_phase.contact_pair(blow.collider1, blow.collider2)
        if touch and (deepest := touch.find_deepest_contact()):
            handle, local = (blow.collider2, deepest.local_p2) if is_first else (blow.collider1, deepest.local_p1)
            point = world.colliders[handle].position.transform_point(local)  # type: ignore[assignment]
        normal = scaled(blow.max_force_direction.to_tuple(), -1 if is_first else 1)
        yield *_solids(table, (own, other)), Contact(0.0, normal, point.to_tuple(), other)
