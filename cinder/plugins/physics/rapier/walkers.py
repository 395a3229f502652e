"""Characters on Rapier: the library lists what is near each, and one kernel moves them all."""

from itertools import repeat

import numpy as np
import rapier3d as rapier

from cinder.extend import Array
from cinder.plugins.physics.rapier.crowd import move_all
from cinder.plugins.physics.rapier.groups import SCENERY
from cinder.plugins.physics.rapier.world import RapierBackend
from cinder.plugins.physics.table import Table


def move_characters(table: Table, backend: RapierBackend, movers: Array) -> Array:
    stuck, pushed, roused = _move(table, backend, movers, sees_far=False)
    if len(stuck):
        again = movers[stuck]
        _, more_pushed, more_roused = _move(table, backend, again, sees_far=True)
        movers[stuck], pushed, roused = again, np.append(pushed, more_pushed), np.append(roused, more_roused)
    if len(roused):
        table.wake(np.unique(roused))
    if len(moved := movers["index"][movers["moved"]]):
        backend.shift_each(table.rows["body"][moved], table.rows["position"][moved] + table.rows["center"][moved])
    return pushed


def _move(table: Table, backend: RapierBackend, movers: Array, *, sees_far: bool) -> tuple[Array, Array, Array]:
    rows, margins = table.rows, movers["stuck_margin" if sees_far else "margin"]
    colliders, ends = _near(
        backend, rows["body"][movers["index"]], rows["position"][movers["index"]], movers["height"], margins
    )
    scenery, places = backend.scenery(colliders), rows["position"][table.characters, 0]
    order, slack = places.argsort(kind="stable"), float(margins.max() + rows["radius"][table.characters].max())
    around = scenery.props, scenery.numbers, colliders, ends, table.characters[order], places[order], slack
    return move_all(movers, rows, table.holders, *around, sees_far, table.dt)


def _near(backend: RapierBackend, bodies: Array, feet: Array, heights: Array, margins: Array) -> tuple[Array, Array]:
    lows, highs = feet.T - margins, feet.T + margins
    highs[1] += heights
    found: list[rapier.ColliderHandle] = []
    boxes, ends = map(rapier.Aabb, zip(*lows.tolist(), strict=True), zip(*highs.tolist(), strict=True)), []
    filters = backend.filters_of(bodies, repeat(SCENERY, len(bodies)))
    for pipeline, box, wanted in zip(backend.pipelines_of(bodies), boxes, filters, strict=True):
        pipeline.intersect_aabb_conservative(box, found.append, wanted)
        ends.append(len(found))
    return backend.collider_numbers(found, bodies.repeat(np.diff([0, *ends]))), np.array(ends, np.int64)
