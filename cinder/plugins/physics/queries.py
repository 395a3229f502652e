"""Rays, shape casts and overlaps."""

from typing import NamedTuple

import numpy as np

from cinder import Entity
from cinder.extend import Array
from cinder.plugins.physics.backend import SENSORS, Solid
from cinder.plugins.physics.geometry import Shape
from cinder.plugins.physics.results import Hit, Hits
from cinder.plugins.physics.stepper import Stepper
from cinder.plugins.physics.table import Table
from cinder.plugins.physics.vectors import Vector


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


def cast_shape(
    stepper: Stepper, shape: Shape, origin: Vector, rotation: Vector, way: Vector, limit: float, wanted: Filter
) -> Hit | None:
    if not (found := stepper.solver.cast(shape, origin, rotation, way, limit, wanted.accepts)):
        return None
    table, (distance, contact) = stepper.table, found
    entity = Entity(table.world, table.solids[contact.body].id)
    return Hit(entity, np.array(contact.point), np.array(contact.normal), distance)


def overlapping(stepper: Stepper, shape: Shape, position: Vector, rotation: Vector, wanted: Filter) -> list[Entity]:
    ids = {solid.id for solid in stepper.solver.overlapping(shape, position, rotation, wanted.accepts)}
    return [Entity(stepper.table.world, id) for id in sorted(ids)]
