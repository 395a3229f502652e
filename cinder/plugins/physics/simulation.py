"""The order of one tick of physics."""

from cinder.assets.server import AssetServer
from cinder.core.arrays import Array
from cinder.plugins.physics.bodies import Bodies
from cinder.plugins.physics.character_controller import CharacterController
from cinder.plugins.physics.characters import Characters
from cinder.plugins.physics.components import Collider, RigidBody
from cinder.plugins.physics.contacts import Contacts
from cinder.plugins.physics.dynamics import drive_kinematics, step_bodies
from cinder.plugins.physics.exact_state import restore_exact_state
from cinder.plugins.physics.joints import Joints
from cinder.plugins.physics.table import Table
from cinder.plugins.physics.vectors import Vector


class Simulation:
    def __init__(self, table: Table, assets: AssetServer) -> None:
        self.table = table
        self.contacts = Contacts(table)
        self._joints = Joints(table)
        self._bodies = Bodies(table, self._joints, assets)
        self._characters = Characters(table)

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
