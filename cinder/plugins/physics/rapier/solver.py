"""The `Solver` for Rapier. It decides what a tick needs: shorter steps, more iterations, predictions and welds."""

from collections import deque
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
import rapier3d as rapier

from cinder.extend import INDEX, Array
from cinder.plugins.physics.backend import Nearby, Pair, Step
from cinder.plugins.physics.character_controller import CharacterController
from cinder.plugins.physics.joints import Joints
from cinder.plugins.physics.rapier import kernels, queries, touching
from cinder.plugins.physics.rapier.motors import Motors
from cinder.plugins.physics.rapier.numbers import states_of
from cinder.plugins.physics.rapier.rooms import Rooms
from cinder.plugins.physics.rapier.strays import catch_strays
from cinder.plugins.physics.rapier.vehicles import Vehicles
from cinder.plugins.physics.rapier.welding import Welder
from cinder.plugins.physics.rapier.world import Blows, RapierBackend, SavedWorld
from cinder.plugins.physics.record import DYNAMIC
from cinder.plugins.physics.table import NO_INDICES, Table
from cinder.plugins.physics.vectors import TAME, Vector, from_turns, inverse, product, to_turns

_UNUSUAL = 5.0  # times heavier or lighter than most. Such a body gets more iterations, or it could not be stacked
_RATIOS, _ROUNDS = (10.0, 100.0), np.array([0, 15, 40])
"""Between the masses in a joint, and the solver's further rounds below, between and above those."""
_MOST_REMOVALS = 256


class _Saved(NamedTuple):
    world: SavedWorld
    neighbours: dict[int, tuple[int, ...]]
    stiffened: tuple[int, int]
    vehicles: tuple[Any, ...]


class RapierSolver:
    def __init__(self, table: Table, joints: Joints) -> None:
        assert isinstance(table.backend, RapierBackend)
        self._table, self._backend, self._joints = table, table.backend, joints
        self._welder, self._motors = Welder(table.backend), Motors(table, table.backend, joints)
        self._vehicles = Vehicles(table, table.backend)
        self._blows = Blows()
        self._by_copy: tuple[object, Array, Array] = (None, NO_INDICES, NO_INDICES)
        self._stiffened = (-1, -1)  # the revisions of the table and of the joints

    def take_snapshot(self, gravity: Vector, *, unnoticed: bool) -> _Saved:
        return _Saved(
            self._backend.take_snapshot(),
            self._welder.neighbours.copy(),
            self._stiffened,
            self._vehicles.take_snapshot(),
        )

    def restore_snapshot(self, saved: _Saved) -> None:
        self._backend.restore_snapshot(saved.world)
        self._welder.neighbours, self._stiffened = saved.neighbours.copy(), saved.stiffened
        self._vehicles.restore_snapshot(saved.vehicles)

    def step(self, gravity: Vector) -> Step | None:
        table, backend, rows = self._table, self._backend, self._table.rows
        self._blows = Blows()
        loads = self._vehicles.loads(gravity)
        never_rests = isinstance(backend, Rooms) and len(table.dynamic) > 0  # or else one copy would stir the others
        if not (table.restless or never_rests):
            return None
        awake = table.dynamic[~rows["asleep"][table.dynamic]]
        if not (len(awake) or never_rests) and backend.removals < _MOST_REMOVALS:
            table.restless = False
            return None
        self._prepare()
        if len(self._joints.made) or backend.armed:
            self._motors.drive()
        weights, apart = self._riders(gravity[1])
        if len(table.characters):
            apart.update(
                map(tuple, kernels.bearing_down(rows, backend.traits, table.characters, awake, table.dt).tolist())
            )
        if len(table.kin):
            apart.update(map(tuple, kernels.near_kin(rows, backend.traits, table.kin, table.dt).tolist()))
        if apart != backend.apart.keys():
            backend.keep_apart(apart)
        loads += [*weights, *self._forces()]
        parts = self._advance(awake, loads)
        indices = kernels.take_activity(rows, table.holders, awake, backend.active_bodies(rows["body"][table.dynamic]))
        state = states_of(list(map(backend.views.__getitem__, rows["body"][indices].tolist())))
        catch_strays(table, backend, indices, state)
        self._round_off(indices, state, gravity)
        table.kernels.take_step(rows, indices, state)
        if len(self._joints.made):
            self._motors.strain(gravity, self._blows, parts)
        return Step(indices, state) if len(indices) else None

    def _round_off(self, indices: Array, state: Array, gravity: Vector) -> None:
        """A rotation is normalised on its way out of Rapier and in. One that has been in and out is what a save would
        give, so a body in flight then goes on from a save exactly."""
        table, (x, y, z) = self._table, gravity
        rows = kernels.in_free_flight(table.rows, indices, state, x, y, z, table.dt)
        if table.forces:
            rows = np.union1d(
                rows, np.flatnonzero(np.isin(indices, np.concatenate([ids for ids, _, _ in table.forces]) & INDEX))
            )
        if len(rows):
            self._backend.restate(table.rows["body"][indices[rows]], state[rows, :7])

    def _prepare(self) -> None:
        backend = self._backend
        gliding = self._table.rows["body"][self._table.gliding]
        for body in gliding[~backend.traits["loose"][gliding]].tolist():
            backend.loosen(body)
        if backend.changed_boxes:
            self._welder.weld()
        if self._stiffened != (self._table.revision, self._joints.revision):
            self._stiffen()
            self._balance()
        if backend.drowsy:
            backend.put_to_sleep()

    def _stiffen(self) -> None:
        """Rapier iterates longer over each heap or linkage that has such a body."""
        table, traits = self._table, self._backend.traits
        self._stiffened, masses = (table.revision, self._joints.revision), table.rows["mass"][table.dynamic]
        ratios = masses / _medians(masses, table.rows["scene_copy"][table.dynamic])
        bodies = table.rows["body"][table.dynamic]
        stiff = (ratios > _UNUSUAL) | (ratios < 1 / _UNUSUAL) | table.rows["jointed"][table.dynamic]
        changed = stiff != traits["stiff"][bodies]
        traits["stiff"][bodies] = stiff
        for body, extra in zip(bodies[changed].tolist(), stiff[changed].tolist(), strict=True):
            self._backend.set_stiff(body, extra)

    def _balance(self) -> None:
        """Rapier starts a step from its contacts' last impulses but not its joints', so a cart that is far heavier than
        its wheels would shake itself into the air."""
        table, rows, ends = self._table, self._table.rows, self._joints.made["ends"]
        ends = ends[(rows["role"][ends] == DYNAMIC).all(axis=1)]
        masses, ratios = rows["mass"][ends], np.zeros(len(rows))
        np.maximum.at(ratios, ends, masses[:, ::-1] / masses)
        rounds, bodies = _ROUNDS[np.searchsorted(_RATIOS, ratios[table.dynamic])], rows["body"][table.dynamic]
        changed = rounds != self._backend.traits["rounds"][bodies]
        for body, count in zip(bodies[changed].tolist(), rounds[changed].tolist(), strict=True):
            self._backend.set_rounds(body, count)

    def _forces(self) -> list[tuple[Array, Array]]:
        """The game's forces have been added to the velocities, and are taken off again to act throughout the step.
        Or else a body that is held up against gravity would creep upwards."""
        table, rows = self._table, self._table.rows
        if not table.forces:
            return []
        ids, changes, loads = map(np.concatenate, zip(*table.forces, strict=True))
        kept = (rows["id"][ids & INDEX] == ids) & (rows["role"][ids & INDEX] == DYNAMIC)
        indices, which = np.unique(ids[kept] & INDEX, return_inverse=True)
        totals = np.zeros((len(indices), 12))
        np.add.at(totals, which, np.concatenate([changes, loads], axis=1)[kept])
        table.send_velocities(indices, rows["velocity"][indices] - totals[:, :6])
        return [(rows["body"][indices], totals[:, 6:])]

    def _riders(self, gravity: float) -> tuple[list[tuple[Array, Array]], set[tuple[int, int]]]:
        """The characters' weights, and their bodies paired with the dynamic ones that they stand on. Those must not
        collide: a character cannot be pushed, so it would keep its ground from rising."""
        table, rows = self._table, self._table.rows
        if not len(table.characters):
            return [], set()
        names = ("ground", "grounded", "mass", "gravity_scale")
        columns = table.world.read_columns(CharacterController, rows["id"][table.characters], names)
        grounds = np.minimum(columns["ground"] & INDEX, len(rows) - 1)
        riding = (rows["id"][grounds] == columns["ground"]) & (rows["role"][grounds] == DYNAMIC)
        bodies = (rows["body"][each[riding]].tolist() for each in (table.characters, grounds))
        ground, grounded, mass, scale = columns.values()
        loads = kernels.rider_loads(rows, table.characters, ground, grounded, mass, scale, gravity, table.dt)
        return [loads], set(zip(*bodies, strict=True))

    def _advance(self, awake: Array, loads: list[tuple[Array, Array]]) -> Array:
        """Returns, for each copy, into how many parts it has divided the tick."""
        table, backend, views = self._table, self._backend, self._backend.views
        movers = np.concatenate([table.gliding, awake]) if len(table.gliding) else awake
        parts, changed, turns = kernels.plan_step(
            table.rows, table.holders, backend.traits, movers, *self._dynamic_by_copy(), table.dt
        )
        backend.reuse_contacts(not turns)  # old contacts let a rider drift outwards
        for body in changed.tolist():
            views[body].soft_ccd_prediction = TAME * table.dt * bool(backend.traits["predicts"][body])
        pushed = [list(map(views.__getitem__, bodies.tolist())) for bodies, _ in loads]
        for own, (_, values) in zip(pushed, loads, strict=True):
            columns = values.T.tolist()
            deque(map(rapier.RigidBody.add_force, own, zip(*columns[:3], strict=True), repeat(False)), 0)
            deque(map(rapier.RigidBody.add_torque, own, zip(*columns[3:], strict=True), repeat(False)), 0)
        for count in (counts := set(parts.tolist())):
            among, gliding = None, table.gliding
            if len(counts) > 1:
                among, gliding = (
                    np.flatnonzero(parts == count),
                    gliding[parts[table.rows["scene_copy"][gliding]] == count],
                )
            for part in range(count):
                if len(gliding):
                    self._glide(gliding, part, count)
                backend.step(table.dt / count, among)
        for own in pushed:
            deque(map(rapier.RigidBody.reset_forces, own, repeat(False)), 0)
            deque(map(rapier.RigidBody.reset_torques, own, repeat(False)), 0)
        self._blows = backend.take_blows()
        return np.asarray(parts)

    def _dynamic_by_copy(self) -> tuple[Array, Array]:
        """The dynamic bodies in order of copy, and where each copy's begin and the last one's end."""
        if self._by_copy[0] is not (bodies := self._table.dynamic_bodies):
            copies = bodies % self._backend.copies
            order = np.argsort(copies, kind="stable")
            self._by_copy = bodies, bodies[order], copies[order].searchsorted(np.arange(self._backend.copies + 1))
        return self._by_copy[1:]

    def renew(self, indices: Array) -> None:
        """For all the members of some copies, whose joints have gone."""
        table, backend = self._table, self._backend
        assert isinstance(backend, Rooms)
        bodies, poses, _ = table.kernels.placements(table.rows, indices)
        backend.tighten(bodies)
        if backend.changed_boxes:  # first, so that the skins are made anew in the same order as ever
            self._welder.weld()
        is_dynamic = (table.rows["role"][table.holders[bodies]] == DYNAMIC) & ~backend.traits["sensor"][bodies]
        backend.renew(bodies, poses, is_dynamic)
        self._vehicles.forget(indices)

    def _glide(self, indices: Array, part: int, parts: int) -> None:
        """Takes what the game has moved from where it was to where it is, so that it pushes and carries."""
        table, rows = self._table, self._table.rows
        bodies, start, end = rows["body"][indices], rows["last_position"][indices], rows["position"][indices]
        before, rotations = rows["last_rotation"][indices], rows["rotation"][indices]
        if part == 0:
            table.place_each(bodies, start, before)
        if (share := (part + 1) / parts) < 1:
            turns = from_turns(share * to_turns(product(rotations, inverse(before))))
            end, rotations = start + (end - start) * share, product(turns, before)
        poses = map(rapier.Isometry3, map(tuple, end.tolist()), map(tuple, rotations.tolist()))
        views = map(self._backend.views.__getitem__, bodies.tolist())
        deque(map(rapier.RigidBody.set_next_kinematic_position, views, poses), 0)

    def move_characters(self, movers: Array) -> Array:
        from cinder.plugins.physics.rapier.walkers import move_characters  # compiles a large kernel

        return move_characters(self._table, self._backend, movers)

    def contact_points(self) -> tuple[Array, Array]:
        return queries.contact_points(self._backend.world)

    def nearby(self, moved: Array, before: set[Pair]) -> Nearby:
        return touching.nearby(self._table, self._backend, moved, before, self._blows)


def _medians(values: Array, groups: Array) -> Array:
    """For each value, the median of those in its group."""
    order = np.lexsort((values, groups))
    first, end = (groups[order].searchsorted(groups, side) for side in ("left", "right"))
    return np.asarray((values[order[(first + end - 1) // 2]] + values[order[(first + end) // 2]]) / 2)
