"""The `Solver` for Bullet."""

from typing import cast

import numpy as np

from cinder.extend import Array
from cinder.plugins.physics.backend import Nearby, Pair, Step
from cinder.plugins.physics.bullet.library import Library, sleep_ticks
from cinder.plugins.physics.bullet.restorable import BODY, BackendState, RestorableBackend
from cinder.plugins.physics.bullet.stepping import Crossed, step_bodies
from cinder.plugins.physics.bullet.walkers import move_characters
from cinder.plugins.physics.contacts import NEAR
from cinder.plugins.physics.joints import Joints
from cinder.plugins.physics.record import CHARACTER, DYNAMIC
from cinder.plugins.physics.table import Table
from cinder.plugins.physics.vectors import Vector


class BulletSolver:
    def __init__(self, table: Table, joints: Joints) -> None:
        self._table, self._joints = table, joints
        self._crossed: Crossed = []

    @property
    def _library(self) -> Library:
        return cast(Library, self._table.backend)

    def step(self, gravity: Vector) -> Step | None:
        step, self._crossed = step_bodies(self._table, gravity) if self._table.restless else (None, [])
        return step

    def move_characters(self, movers: Array) -> Array:
        return move_characters(self._table, movers)

    def nearby(self, moved: Array, before: set[Pair]) -> Nearby:
        table, watchers = self._table, self._table.watchers_of
        stirred = table.among(table.watching, moved)
        found = set(table.neighbours(watchers(table.watching[~stirred]), table.bodies_of(moved), NEAR))
        for body in watchers(table.watching[stirred]).tolist():
            found.update((table.solids[body], other) for other in table.within(*table.backend.bounds(body), NEAR))
        return Nearby(set(), found, [(*pair, None) for pair in self._crossed])

    def contact_points(self) -> tuple[Array, Array]:
        return self._library.contact_points()

    def take_snapshot(self, gravity: Vector, *, unnoticed: bool) -> BackendState:
        return self._state(gravity) if unnoticed else self._restorable(gravity).take()

    def restore_snapshot(self, saved: BackendState) -> None:
        self._restorable(saved.gravity).restore(saved)

    def _restorable(self, gravity: Vector) -> RestorableBackend:
        """A game that takes no snapshot uses the library directly, which is faster."""
        table = self._table
        if not isinstance(table.backend, RestorableBackend):
            table.backend = RestorableBackend(self._library, self._state(gravity), table.dt)
        return table.backend

    def _state(self, gravity: Vector) -> BackendState:
        table = self._table
        rows = table.rows[table.members]
        state = BackendState(specs=table.specs.copy(), links=self._joints.links, gravity=gravity)
        end = max(rows["body"].max(initial=-1), rows["sensor"].max(initial=-1)) + 1
        bodies = state.bodies = np.zeros(end, BODY)
        for name in ("body", "sensor"):
            own = rows[rows[name] >= 0]
            bodies["state"][own[name], :7] = np.concatenate([own["position"], own["rotation"]], axis=1)
        own = rows[np.isin(rows["role"], (DYNAMIC, CHARACTER))]
        bodies["state"][own["body"]] = self._library.read(own["body"].tolist())
        own = rows[rows["role"] == DYNAMIC]
        bodies["dynamic"][own["body"]], bodies["sleeps"][own["body"]] = True, own["sleeps"]
        bodies["awake"][own["body"]] = ~own["asleep"]
        bodies["still"][own["body"]] = np.where(own["asleep"], sleep_ticks(table.dt), own["still"])
        unused = set(range(max([end - 1, *table.vacant]) + 1)) - state.specs.keys()
        state.vacant = [*unused.difference(table.vacant), *filter(unused.__contains__, dict.fromkeys(table.vacant))]
        return state
