"""The parts of running physics: their order in a tick, and their snapshot."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from cinder.extend import Array, AssetServer
from cinder.plugins.physics.backend import SLEEP_TICKS, Library
from cinder.plugins.physics.bodies import Bodies
from cinder.plugins.physics.character_controller import CharacterController
from cinder.plugins.physics.characters import Characters
from cinder.plugins.physics.components import Collider, RigidBody
from cinder.plugins.physics.contacts import Contacts
from cinder.plugins.physics.dynamics import drive_kinematics, step_bodies
from cinder.plugins.physics.exact_state import restore_exact_state
from cinder.plugins.physics.joints import Joints
from cinder.plugins.physics.record import CHARACTER, DYNAMIC
from cinder.plugins.physics.restorable import BODY, BackendState, RestorableBackend
from cinder.plugins.physics.table import SavedTable, Table
from cinder.plugins.physics.vectors import Vector


class SavedPhysics(NamedTuple):
    backend: BackendState
    table: SavedTable
    contacts: Any
    joints: Any
    bodies: Any
    characters: Any


class Stepper:
    def __init__(self, table: Table, assets: AssetServer, open_library: Callable[[], Library]) -> None:
        self.table = table
        self._open_library = open_library
        self.contacts = Contacts(table)
        self._joints = Joints(table)
        self._bodies = Bodies(table, self._joints, assets)
        self._characters = Characters(table)

    def take_snapshot(self, gravity: Vector, *, unnoticed: bool) -> SavedPhysics:
        """With `unnoticed` the solver keeps its memory, so this run may go on a little unlike a restored one."""
        return SavedPhysics(
            backend=self._backend_state(gravity) if unnoticed else self._restorable(gravity).take(),
            table=self.table.take_snapshot(),
            contacts=self.contacts.take_snapshot(),
            joints=self._joints.take_snapshot(),
            bodies=self._bodies.take_snapshot(),
            characters=self._characters.watcher.mark(),
        )

    def restore_snapshot(self, saved: SavedPhysics) -> None:
        self._restorable(saved.backend.gravity).restore(saved.backend)
        self.table.restore_snapshot(saved.table)
        self.contacts.restore_snapshot(saved.contacts)
        self._joints.restore_snapshot(saved.joints)
        self._bodies.restore_snapshot(saved.bodies)
        self._characters.watcher.rewind(saved.characters)

    def _restorable(self, gravity: Vector) -> RestorableBackend:
        """A game that takes no snapshot uses the library directly, which is faster."""
        if not isinstance(self.table.backend, RestorableBackend):
            self.table.backend = RestorableBackend(self.table.backend, self._backend_state(gravity), self._open_library)
        return self.table.backend

    def _backend_state(self, gravity: Vector) -> BackendState:
        table, specs = self.table, list(self.table.specs)
        rows, state = table.rows[table.members], BackendState(links=self._joints.links, gravity=gravity)
        end = max(rows["body"].max(initial=-1), rows["sensor"].max(initial=-1)) + 1
        bodies = state.bodies = np.zeros(end, BODY)
        for name, spec in (("body", "spec"), ("sensor", "sensor_spec")):
            own = rows[rows[name] >= 0]
            state.specs |= zip(own[name].tolist(), map(specs.__getitem__, own[spec].tolist()), strict=True)
            bodies["state"][own[name], :7] = np.concatenate([own["position"], own["rotation"]], axis=1)
        own = rows[np.isin(rows["role"], (DYNAMIC, CHARACTER))]
        bodies["state"][own["body"]] = table.backend.read(own["body"].tolist())
        own = rows[rows["role"] == DYNAMIC]
        bodies["dynamic"][own["body"]], bodies["sleeps"][own["body"]] = True, own["sleeps"]
        bodies["awake"][own["body"]] = ~own["asleep"]
        bodies["still"][own["body"]] = np.where(own["asleep"], SLEEP_TICKS, own["still"])
        unused = set(range(max([end - 1, *table.vacant]) + 1)) - state.specs.keys()
        state.vacant = [*unused.difference(table.vacant), *filter(unused.__contains__, dict.fromkeys(table.vacant))]
        return state

    def sync(self) -> None:
        """Takes the game's changes. It can be called at any time, and moves nothing."""
        if len(fresh := self._bodies.sync()):
            self.contacts.adopt(fresh)

    def resume(self, state: Array, ids: Array) -> None:
        """In place of the first `sync`, on a world that has been loaded."""
        fresh = self._bodies.sync()
        restore_exact_state(self.table, state, ids)
        self.contacts.adopt(fresh)

    def step(self, gravity: Vector) -> list[object]:
        """Returns the tick's events."""
        table, bodies = self.table, self._bodies
        self.sync()
        self._joints.connect()
        if len(table.kinematic) and drive_kinematics(table):
            self.sync()
        moved, crossed = step_bodies(table, gravity)
        if len(moved):
            bodies.ignore_edits(RigidBody)
            bodies.follow(moved)
        if len(table.characters):
            moved = self._characters.step(gravity[1])
            bodies.ignore_edits(CharacterController)
            if len(moved):
                bodies.follow(moved)
        if events := self.contacts.update(crossed):
            bodies.ignore_edits(Collider)
        table.remember_poses(table.all_moved())
        table.moved = []
        return events
