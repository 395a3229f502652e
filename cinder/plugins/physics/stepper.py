"""The parts of running physics: their order in a tick, and their snapshot."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from cinder.extend import INDEX, Array, AssetServer, Models
from cinder.plugins.physics.backend import Solver
from cinder.plugins.physics.bodies import Bodies
from cinder.plugins.physics.character_controller import CharacterController
from cinder.plugins.physics.characters.stepping import Characters
from cinder.plugins.physics.components import Collider, RigidBody
from cinder.plugins.physics.contacts import Contacts
from cinder.plugins.physics.crowding import largest_heap
from cinder.plugins.physics.dynamics import drive_kinematics, publish
from cinder.plugins.physics.exact_state import restore_exact_state
from cinder.plugins.physics.joints import Joints
from cinder.plugins.physics.results import PhysicsError
from cinder.plugins.physics.table import NO_INDICES, SavedTable, Table
from cinder.plugins.physics.vectors import Vector

if TYPE_CHECKING:
    from cinder.plugins.physics.rapier.solver import RapierSolver

_FEW = 32  # arrivals, which cannot make a heap much worse


class SavedPhysics(NamedTuple):
    gravity: Vector
    is_basic: bool
    """As its backend is."""
    solver: Any
    table: SavedTable
    contacts: Array
    joints: Any
    bodies: Any
    characters: Any


class Stepper:
    def __init__(
        self,
        table: Table,
        *,
        make_solver: Callable[[Table, Joints], Solver],
        assets: AssetServer,
        models: Models | None,
    ) -> None:
        self.table = table
        self.joints = Joints(table)
        self.solver = make_solver(table, self.joints)
        self.contacts = Contacts(table, self.solver)
        self._bodies = Bodies(table, self.joints, assets, models)
        self._characters = Characters(table, self.solver.move_characters)

    def take_snapshot(self, gravity: Vector, *, unnoticed: bool) -> SavedPhysics:
        return SavedPhysics(
            gravity=gravity,
            is_basic=self.table.backend.is_basic,
            solver=self.solver.take_snapshot(gravity, unnoticed=unnoticed),
            table=self.table.take_snapshot(),
            contacts=self.contacts.pairs,
            joints=self.joints.take_snapshot(),
            bodies=self._bodies.take_snapshot(),
            characters=self._characters.watcher.mark(),
        )

    def restore_snapshot(self, saved: SavedPhysics) -> None:
        self.solver.restore_snapshot(saved.solver)
        self.table.restore_snapshot(saved.table)
        self.contacts.pairs = saved.contacts
        self.joints.restore_snapshot(saved.joints)
        self._bodies.restore_snapshot(saved.bodies)
        self._characters.watcher.rewind(saved.characters)

    def sync(self) -> None:
        """Takes the game's changes. It can be called at any time, and moves nothing."""
        if len(fresh := self._bodies.sync()):
            self.contacts.adopt(fresh)

    def resume(self, state: Array, ids: Array) -> None:
        """In place of the first `sync`, on a world that has been loaded."""
        fresh = self._bodies.sync()
        restore_exact_state(self.table, state, ids)
        self.contacts.adopt(fresh)

    def restart(self, indices: Array) -> None:
        """For all the entities of some copies, whose components have been put back."""
        table = self.table
        self.sync()
        members = indices[table.rows["id"][indices] != 0]
        self.joints.release(members)
        if len(pairs := self.contacts.pairs):
            self.contacts.pairs = pairs[~table.among(pairs[:, 0] & INDEX, members)]
        self._bodies.restart(members, cast("RapierSolver", self.solver).renew)

    def step(self, gravity: Vector) -> list[object]:
        """Returns the tick's events."""
        table, bodies = self.table, self._bodies
        self.sync()
        if table.arrivals >= _FEW:
            self._refuse_heaps()
        table.tick += 1
        self.joints.connect()
        if len(table.kinematic) and drive_kinematics(table):
            self.sync()
        if table.moved:
            self.joints.wake_hanging()
            table.gliding = table.kernels.note_moves(table.rows, table.all_moved(), table.tick, table.dt)
        step, table.forces = self.solver.step(gravity), []
        if step:
            publish(table, step)
            bodies.ignore_edits(RigidBody)
            bodies.follow(step.indices)
            if len(self.joints.made):
                self.joints.report()
        if len(table.characters):
            moved = self._characters.step(gravity[1])
            bodies.ignore_edits(CharacterController)
            if len(moved):
                bodies.follow(moved)
        if events := self.contacts.update():
            bodies.ignore_edits(Collider)
        if table.moved:
            table.remember_poses(table.all_moved())
            table.moved, table.gliding = [], NO_INDICES
        return events

    def _refuse_heaps(self) -> None:
        table, rows = self.table, self.table.rows
        indices = table.holders[table.dynamic_bodies[table.dynamic_bodies % table.copies == 0]]
        collides = rows["mask"][indices] >> rows["layer"][indices] & 1 != 0
        if len(heap := indices[largest_heap(table.centers(indices), 2 * rows["core"][indices], collides)]):
            names, (x, y, z) = (
                ", ".join(str(table.world.entity_at(index)) for index in heap[:3]),
                rows["position"][heap[0]],
            )
            where = f"{len(heap):,} dynamic bodies lie in each other at ({x:.4g}, {y:.4g}, {z:.4g}): {names}, ..."
            raise PhysicsError(
                f"{where}; that is too many to push apart, so give each a place of its own before a tick"
            )
        table.arrivals = 0
