"""Characters on Bullet, whose rules run as Python on Bullet's own closest points."""

from typing import Any, cast

import numpy as np

from cinder.extend import Array
from cinder.plugins.physics.bullet.library import Library
from cinder.plugins.physics.characters.travel import carried, finish, triple
from cinder.plugins.physics.characters.walking import TOUCH, Touch, Walker, depth_at, freed, walker_in
from cinder.plugins.physics.geometry import SKIN, capsule_of
from cinder.plugins.physics.record import DYNAMIC
from cinder.plugins.physics.table import Table
from cinder.plugins.physics.vectors import UP, UPRIGHT, Vector, plus


class _Around:
    def __init__(self, table: Table, mover: Any, feet: Vector, margin: float) -> None:
        row = table.rows[mover["index"]]
        self._library, self._mask, own = cast(Library, table.backend), int(row["mask"]), int(row["id"])
        self._capsule = capsule_of(float(mover["radius"]), float(mover["height"])).shape
        near = table.within(feet, plus(feet, UP, float(mover["height"])), margin)
        self._solids = {
            each.body: each for each in near if not each.sensor and each.owner != own and self._mask >> each.layer & 1
        }

    def measure(self, center: Vector, reach: float) -> list[Touch]:
        return sorted(
            Touch(distance - SKIN, normal, point, body, each.id, each.owner, *[each.role == DYNAMIC] * 2)
            for each in self._solids.values()
            for distance, normal, point, body in self._library.probe(
                self._capsule, center, UPRIGHT, each.body, reach + SKIN
            )
        )

    def drop(self, start: Vector, depth: float) -> tuple[float, float]:
        starts = np.array([start])
        _, fractions, normals = self._library.rays(
            starts, starts - (0, depth, 0), self._mask, self._solids.__contains__
        )
        return float(fractions[0]), float(normals[0, 1])


def move_characters(table: Table, movers: Array) -> Array:
    pushed: list[int] = []
    for mover in movers:
        row = table.rows[mover["index"]]
        start = triple(row["position"])
        walker = _walker(table, mover, start, "margin")
        feet = carried(walker, mover, start)
        if depth_at(walker, feet) > TOUCH:
            walker = _walker(table, mover, feet, "stuck_margin")
            feet = freed(walker, feet, 0.0)
        end = finish(walker, mover, table.rows, feet, table.dt, pushed)
        if mover["moved"]:
            table.wake_around(np.array([mover["index"]]))
            row["position"] = end
            table.backend.place(int(row["body"]), plus(end, triple(row["center"])), UPRIGHT)
    return np.array(pushed, np.int64)


def _walker(table: Table, mover: Any, feet: Vector, margin: str) -> Walker:
    sizes = (float(mover[name]) for name in ("radius", "height", "step_height", "max_slope"))
    return walker_in(_Around(table, mover, feet, float(mover[margin])), *sizes)
