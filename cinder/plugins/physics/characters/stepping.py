"""One tick of the character controllers: which have something to do, and what is written back."""

from collections.abc import Callable

import numpy as np

from cinder.extend import INDEX, Array, Watcher, math3d, sorted_set
from cinder.plugins.physics.character_controller import CharacterController
from cinder.plugins.physics.characters.movers import MOVER, READ, WRITTEN
from cinder.plugins.physics.components import RigidBody
from cinder.plugins.physics.table import NO_INDICES, Table
from cinder.plugins.physics.vectors import UP, from_turns, product

_NEAR = 0.05  # metres. What moves this close to one that stands still may concern it


class Characters:
    def __init__(self, table: Table, move: Callable[[Array], Array]) -> None:
        """`move` takes movers to their new places in the table and the backend, and returns what they pushed."""
        self._table, self._move = table, move
        self.watcher = Watcher(table.world, CharacterController, removals=False)

    def step(self, gravity: float) -> Array:
        """Returns the indices of those that moved."""
        from cinder.plugins.physics.characters import riding  # compiles kernels

        table, rows, world = self._table, self._table.rows, self._table.world
        values = world.read_columns(CharacterController, rows["id"][table.characters], READ)
        busy = riding.restless(*(values[name] for name in ("move", "velocity", "ground_velocity", "jump", "grounded")))
        if np.count_nonzero(busy) < len(busy):
            busy |= self._disturbed(busy, values["ground"])
        if not len(picked := busy.nonzero()[0]):
            return NO_INDICES
        movers = np.zeros(len(picked), MOVER)
        movers["index"] = indices = table.characters[picked]
        for name, column in values.items():
            movers[name] = column if len(picked) == len(busy) else column.take(picked, 0)
        riding.prepare(movers, rows, world.hierarchy.parents, gravity, table.dt)
        if len(pushed := self._move(movers)):
            pushed = sorted_set(pushed)
            world.write_columns(RigidBody, rows["id"][pushed], {"velocity": rows["velocity"][pushed, :3]})
        world.write_columns(CharacterController, rows["id"][indices], {name: movers[name] for name in WRITTEN})
        self.watcher.skip()
        shifted = movers["moved"] | (movers["yaw"] != 0)
        if len(moved := indices[shifted]):
            self._write_poses(moved, movers["yaw"][shifted])
        return np.asarray(moved)

    def _disturbed(self, busy: Array, grounds: Array) -> Array:
        """One that stands still where nothing moves costs nothing."""
        table, indices = self._table, self._table.characters
        moved, edited = table.all_moved(), self.watcher.poll()
        near = table.holders_near(table.rows["body"][indices[~busy]], table.bodies_of(moved), _NEAR)
        found = table.among(indices, np.concatenate([moved, near, edited & INDEX]))
        return np.asarray(found | table.among(grounds & INDEX, moved) | table.rows["stuck"][indices])

    def _write_poses(self, indices: Array, yaws: Array) -> None:
        table = self._table
        rotations = None
        if np.count_nonzero(yaws):
            facing = math3d.decompose(table.world.transforms.simulated.values[indices])[1]
            rotations = product(from_turns(np.outer(yaws, UP)), facing)
        table.write_transforms(indices, table.rows["position"][indices], rotations)
        table.moved.append(indices)
