"""Rays, shape casts and overlaps."""

from typing import NamedTuple

import numpy as np

from cinder import Entity
from cinder.extend import INDEX, Array
from cinder.plugins.physics.backend import SENSORS, Solid
from cinder.plugins.physics.geometry import Shape
from cinder.plugins.physics.results import Hit, Hits
from cinder.plugins.physics.sweeps import along, sweep
from cinder.plugins.physics.table import Table
from cinder.plugins.physics.vectors import Vector, plus

_SHORT = 8  # stretches. So short a path is first looked at whole, since it is often clear


class Filter(NamedTuple):
    mask: int
    ignored: frozenset[int]
    triggers: bool

    def accepts(self, solid: Solid) -> bool:
        wanted = self.mask >> solid.layer & 1 and (self.triggers or not solid.sensor)
        return bool(wanted) and solid.id not in self.ignored and solid.owner not in self.ignored


def cast_rays(table: Table | None, origins: Array, ways: Array, limits: Array, wanted: Filter) -> Hits:
    """`ways` are unit vectors."""
    entities, normals, distances = np.zeros(len(origins), np.int64), np.zeros_like(origins), limits.copy()
    if table is not None and len(rows := np.flatnonzero(limits > 0)):
        solids, mask = table.solids, wanted.mask | SENSORS * wanted.triggers
        ends = origins[rows] + ways[rows] * limits[rows, None]
        bodies, fractions, normals[rows] = table.backend.rays(
            origins[rows], ends, mask, lambda body: wanted.accepts(solids[body])
        )
        entities[rows] = np.where(bodies >= 0, table.rows["id"][table.holders[bodies]], 0) if solids else 0
        distances[rows] *= fractions
    return Hits(entities, origins + ways * distances[:, None], normals, np.where(entities, distances, np.inf))


def distances_from(table: Table, indices: Array, starts: Array, ways: Array, limit: float, mask: int) -> Array:
    """`starts` and `ways` are (n, m, 3), with a row for one entity in each of some copies."""
    rows, parents, owners = table.rows, table.world.hierarchy.parents, indices
    while owners[0] and not rows["id"][owners[0]]:
        owners = parents[owners]
    owners, holders = rows["owner"][owners] & INDEX, table.holders
    is_own = table.among(rows["owner"][holders] & INDEX, owners)
    accepted = ~is_own & (rows["body"][holders] == np.arange(len(holders))) & (mask >> rows["layer"][holders] & 1 != 0)
    bodies = 0 * indices if table.slots is None else table.slots[indices] % table.copies
    if owners[0] and rows["body"][owners[0]] >= 0:
        bodies = rows["body"][owners]
    starts, ends = starts.reshape(-1, 3), (starts + ways * limit).reshape(-1, 3)
    fractions = table.backend.rays_from(bodies, starts, ends, mask, accepted.__getitem__)[1]
    return np.asarray(limit * fractions.reshape(ways.shape[:2]))


def cast_shape(
    table: Table, shape: Shape, origin: Vector, rotation: Vector, way: Vector, limit: float, wanted: Filter
) -> Hit | None:
    """Goes in stretches, since the box round a long slanting path would hold most of the world."""
    travelled, stretch = 0.0, 2 * max(shape.size)
    if limit < _SHORT * stretch and not any(map(wanted.accepts, along(table, shape, origin, plus(origin, way, limit)))):
        return None
    while True:
        start, reach = plus(origin, way, travelled), min(stretch, limit - travelled)
        solids = list(filter(wanted.accepts, along(table, shape, start, plus(start, way, reach))))
        if found := sweep(table.backend, shape, start, rotation, way, reach, solids):
            distance, (_, normal, point, body) = found
            entity = Entity(table.world, table.solids[body].id)
            return Hit(entity, np.array(point), np.array(normal), travelled + distance)
        travelled, stretch = travelled + stretch, max(stretch, travelled / 8)
        if travelled >= limit:
            return None


def overlapping(table: Table, shape: Shape, position: Vector, rotation: Vector, wanted: Filter) -> list[Entity]:
    solids = filter(wanted.accepts, along(table, shape, position, position))
    ids = {solid.id for solid in solids if table.backend.probe(shape, position, rotation, solid.body, 0.0)}
    return [Entity(table.world, id) for id in sorted(ids)]
