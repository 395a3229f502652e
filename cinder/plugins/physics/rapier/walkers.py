"""Characters on Rapier: the library lists what is near each, and one kernel moves them all."""

import numpy as np
import rapier3d as rapier

from cinder.extend import Array
from cinder.plugins.physics.characters.crowd import move_all
from cinder.plugins.physics.characters.scenery import Scenery
from cinder.plugins.physics.rapier.groups import SCENERY, finding
from cinder.plugins.physics.rapier.numbers import indices_of
from cinder.plugins.physics.rapier.world import RapierBackend
from cinder.plugins.physics.table import Table


class Walkers:
    def __init__(self, table: Table, backend: RapierBackend) -> None:
        self._table, self._backend = table, backend
        self._scenery = Scenery()

    def forget(self, colliders: Array | None = None) -> None:
        """These numbers, or all, now stand for other colliders."""
        self._scenery.forget(np.arange(len(self._scenery.props)) if colliders is None else colliders)

    def move(self, movers: Array) -> Array:
        table, rows = self._table, self._table.rows
        stuck, pushed, roused = self._move(movers, sees_far=False)
        if len(stuck):
            again = movers[stuck]
            _, more_pushed, more_roused = self._move(again, sees_far=True)
            movers[stuck], pushed, roused = again, np.append(pushed, more_pushed), np.append(roused, more_roused)
        if len(roused):
            table.wake(np.unique(roused))
        if len(moved := movers["index"][movers["moved"]]):
            self._backend.shift_each(rows["body"][moved], rows["position"][moved] + rows["center"][moved])
        return pushed

    def _move(self, movers: Array, *, sees_far: bool) -> tuple[Array, Array, Array]:
        table, rows, scenery = self._table, self._table.rows, self._scenery
        margins = movers["stuck_margin" if sees_far else "margin"]
        colliders, ends = self._near(rows["position"][movers["index"]], movers["height"], margins)
        self._describe(scenery.unknown(colliders))
        places = rows["position"][table.characters, 0]
        order, slack = places.argsort(kind="stable"), float(margins.max() + rows["radius"][table.characters].max())
        crowd = table.characters[order], places[order], slack
        return move_all(movers, rows, scenery.props, scenery.numbers, colliders, ends, *crowd, sees_far, table.dt)

    def _near(self, feet: Array, heights: Array, margins: Array) -> tuple[Array, Array]:
        lows, highs = feet.T - margins, feet.T + margins
        highs[1] += heights
        found: list[rapier.ColliderHandle] = []
        intersect, wanted, ends = self._backend.pipeline.intersect_aabb_conservative, finding(SCENERY), []
        for box in map(rapier.Aabb, zip(*lows.tolist(), strict=True), zip(*highs.tolist(), strict=True)):
            intersect(box, found.append, wanted)
            ends.append(len(found))
        return indices_of(found), np.array(ends, np.int64)

    def _describe(self, colliders: Array) -> None:
        for collider in colliders.tolist():
            body = int(self._backend.owners[collider])
            _, spec, _, own = self._backend.held[body]
            part = spec.parts[[handle.index for handle in own].index(collider)]
            self._scenery.describe(collider, part, holder=int(self._table.holders[body]), layer=spec.layer)
