"""Carries a game's changes to its entities over to the backend's bodies."""

from collections import deque
from collections.abc import Callable
from itertools import repeat
from typing import Any

import numpy as np

from cinder import Component, Mesh, Model
from cinder.extend import INDEX, Array, AssetServer, Models, Watcher, distinct, fields_of, math3d, mix
from cinder.plugins.physics.building import Builder
from cinder.plugins.physics.character_controller import CharacterController
from cinder.plugins.physics.components import Collider, RigidBody
from cinder.plugins.physics.geometry import PRIMITIVES
from cinder.plugins.physics.joints import Joints
from cinder.plugins.physics.model_shapes import ModelShapes
from cinder.plugins.physics.ragdoll_components import Ragdoll
from cinder.plugins.physics.record import CHARACTER, DYNAMIC, FAR, KINEMATIC, PART, RECORD, STATIC
from cinder.plugins.physics.table import NO_INDICES, Table
from cinder.plugins.physics.tile_shapes import TileShapes
from cinder.plugins.physics.vectors import UPRIGHT, inverse, rotated, tamed

_BUILT_FROM: dict[type[Component], list[str]] = {
    Collider: [name for name in fields_of(Collider) if name != "touching"],
    RigidBody: ["type", "mass", "lock_rotation", "can_sleep", "center_of_mass", "inertia", "family"],
    CharacterController: ["radius", "height", "layer", "events", "mass"],
    Model: ["source"],
    Mesh: ["source"],
}
"""The fields whose change means a new body."""
_TUNING = ("damping", "angular_damping", "lock_position", "gravity_scale")


class Bodies:
    def __init__(self, table: Table, joints: Joints, assets: AssetServer, models: Models | None) -> None:
        self._table = table
        self._joints = joints
        self._world = table.world
        self._model_shapes = ModelShapes(table.world, models)
        self._tile_shapes = TileShapes(table.world, assets)
        self._builder = Builder(table, assets, self._model_shapes, self._tile_shapes)
        self._ragdolls = Watcher(table.world, Ragdoll)
        self._limp = NO_INDICES  # the ids of those whose own bodies are set aside for a ragdoll's
        self._watchers = {kind: Watcher(table.world, kind, fields=names) for kind, names in _BUILT_FROM.items()}
        self._edits = Watcher(table.world, RigidBody, removals=False)
        self._words: dict[object, int] = {}
        self._lost = NO_INDICES  # the ids of those left out for a transform that is not finite
        self._since = 0
        self._tuned_at = -1  # the change tick at which edits of `_TUNING` were last taken
        self._linked = -1  # the hierarchy's revision at the last sync

    def take_snapshot(self) -> tuple[Any, ...]:
        marks = [watcher.mark() for watcher in (*self._watchers.values(), self._edits, self._ragdolls)]
        is_linked = self._linked == self._world.hierarchy.revision
        shapes = self._builder.take_snapshot(), self._model_shapes.take_snapshot(), self._tile_shapes.take_snapshot()
        return marks, self._words.copy(), self._lost, self._limp, self._since, is_linked, shapes

    def restore_snapshot(self, saved: tuple[Any, ...]) -> None:
        marks, words, self._lost, self._limp, since, is_linked, (surfaces, nodes, tiles) = saved
        for watcher, mark in zip((*self._watchers.values(), self._edits, self._ragdolls), marks, strict=True):
            watcher.rewind(mark)
        self._words, self._since, self._tuned_at = words.copy(), self._world.restored_tick(since), -1
        self._linked = self._world.hierarchy.revision if is_linked else -1
        self._builder.restore_snapshot(surfaces)
        self._model_shapes.restore_snapshot(nodes)
        self._tile_shapes.restore_snapshot(tiles)

    def sync(self) -> Array:
        """Returns the indices of the entities that are new to physics."""
        world, table = self._world, self._table
        world.transforms.update()
        table.reserve(world.directory.end)
        rows, edited, moved, fresh = table.rows, self._edits.poll(), self._stamped(), NO_INDICES
        stale = [self._misbuilt(kind, ids) for kind, watcher in self._watchers.items() if len(ids := watcher.poll())]
        stale += [self._builder.reloaded(), self._reshaped(moved) if len(moved) else NO_INDICES]
        stale += [self._model_shapes.changed(), self._limp_or_back() if len(self._ragdolls.poll()) else NO_INDICES]
        stale += [self._tile_shapes.changed()]
        stale += [self._lost[self._finite(self._lost & INDEX)]] if len(self._lost) else []
        self._linked = world.hierarchy.revision
        if rebuilt := any(map(len, stale)):
            fresh = self._rebuild(np.concatenate(stale))
            edited = np.setdiff1d(edited, np.concatenate(stale))  # their fields have been taken
        if len(jointed := self._joints.review(rebuilt)):
            self._rebuild(jointed, waking=False)
        if len(edited):
            edited = edited[rows["id"][edited & INDEX] == edited] & INDEX
            self._take_edits(np.sort(edited[~table.among(edited, fresh)]))
        if len(moved):
            self._move(moved)
        return fresh

    def restart(self, indices: Array, renew: Callable[[Array], None]) -> None:
        """Makes these members as if they had just been built where they are. `renew` does that in the backend."""
        table, rows, matrices = self._table, self._table.rows, self._world.transforms.simulated.values
        sizes = np.linalg.norm(matrices[indices, :, :3], axis=1)
        resized = (np.abs(np.abs(rows["scale"][indices]) - sizes) > 1e-6 * sizes).any(axis=1)
        if resized.any():  # by less than a running game would heed
            self._rebuild(rows["id"][indices[resized]], waking=False)
        table.kernels.take_poses(rows, indices, matrices)
        table.kernels.forget_past(rows, indices)
        renew(indices)
        self._take_edits(indices, fresh=np.ones(len(indices), bool))
        table.moved.append(indices)

    def follow(self, written: Array) -> None:
        """After physics has written these transforms: brings along what hangs from them."""
        table, hanging = self._table, self._stamped()
        hanging = hanging[self._world.hierarchy.parents[hanging] != 0]
        if not len(hanging) or not len(hanging := hanging[~table.among(hanging, written)]):
            return
        if (dynamic := table.rows["role"][hanging] == DYNAMIC).any():  # these stay where the simulation has them
            again = np.union1d(hanging[dynamic], written[table.rows["role"][written] == DYNAMIC])
            table.write_transforms(again, table.rows["position"][again], table.rows["rotation"][again])
        self._since = self._world.advance_change_tick()
        self._move(hanging[~dynamic])

    def ignore_edits(self, kind: type[Component]) -> None:
        """For changes that physics itself has just made. A poll would list them, only for them to be dropped."""
        self._watchers[kind].skip()
        if kind is RigidBody:
            self._edits.skip()

    def _limp_or_back(self) -> Array:
        """The ids of the solids that a ragdoll has just replaced, or given back: its entity's, and its character's."""
        world, ids = self._world, self._world.ids_with((Ragdoll,))
        ids = ids[world.read_columns(Ragdoll, ids, ("weight",))["weight"] > 0]
        parents = world.directory.ids[world.hierarchy.parents[ids & INDEX]]
        was, self._limp = self._limp, np.union1d(ids, parents[world.having(CharacterController, parents)])
        if not len(changed := np.setxor1d(was, self._limp)):
            return NO_INDICES
        solids = world.ids_with((Collider,))
        return np.concatenate([changed, solids[self._replaced(solids, changed)]])

    def _replaced(self, ids: Array, limp: Array) -> Array:
        """Whether each is at or below a limp entity, and is no trigger and no part of another dynamic body."""
        world, owners, at = self._world, self._owners(ids & INDEX), ids & INDEX
        found = np.zeros(len(ids), bool)
        while at.any():
            found |= np.isin(world.directory.ids[at], limp)
            at = world.hierarchy.parents[at]
        kept = world.read_columns(Collider, ids, ("trigger",))["trigger"] & ~np.isin(ids, limp)
        return np.asarray(found & ~kept & (np.isin(owners, limp) | (self._roles(owners) != DYNAMIC)))

    def _stamped(self) -> Array:
        """The members that have moved since the last call."""
        simulated, since = self._world.transforms.simulated, self._since
        self._since = self._world.advance_change_tick()
        if simulated.last_changed <= since:
            return NO_INDICES
        moved = simulated.newer_than(since)
        moved = moved[: moved.searchsorted(len(self._table.rows))]
        return np.asarray(moved[self._table.rows["id"][moved] != 0])

    def _finite(self, indices: Array) -> Array:
        return np.asarray((np.abs(self._world.transforms.simulated.values[indices]) < FAR).all(axis=(1, 2)))

    def _settings(self, kind: type[Component], ids: Array) -> Array:
        """A hash of what the body is built from, which is 0 without the component."""
        values, hashes = self._world.read_columns(kind, ids), np.ones(len(ids), np.uint64)
        for column in map(values.__getitem__, _BUILT_FROM[kind]):
            if column.dtype.kind in "OU":
                texts, numbers = distinct(column)
                column = np.array([self._words.setdefault(text, len(self._words)) for text in texts])[numbers]
            for words in column.astype(np.float64).view(np.uint64).reshape(len(ids), -1).T if len(ids) else ():
                hashes = mix(hashes ^ words)
        return np.asarray(hashes * self._world.having(kind, ids))

    def _misbuilt(self, kind: type[Component], ids: Array) -> Array:
        """Those whose body no longer fits this component, and those whose owner it changes."""
        rows, world = self._table.rows, self._world
        if kind is Mesh:
            ids = ids[world.having(Collider, ids)]
            ids = ids[~np.isin(world.read_columns(Collider, ids, ["shape"])["shape"], PRIMITIVES)]
        known, alive = rows["id"][ids & INDEX] == ids, world.directory.alive(ids)
        if not alive.any():  # whatever they owned has gone with them
            return np.asarray(ids[known])
        having = ids[world.having(kind, ids)]
        world.finite.fields(kind, having, world.read_columns(kind, having))
        stale = known | (alive & (kind not in (Model, Mesh)))
        kept = ids[known & alive]
        stale[known & alive] = self._settings(kind, kept) != rows["settings"][kept & INDEX, [*_BUILT_FROM].index(kind)]
        if kind in (RigidBody, CharacterController) and stale.any():
            members = np.sort(world.hierarchy.with_descendants(ids[stale & alive] & INDEX))
            members = members[(rows["id"][members] != 0) & (world.hierarchy.parents[members] != 0)]
            owners, below = self._owners(members), rows["id"][members]
            return np.concatenate([ids[stale], below[(owners != rows["owner"][members]) | np.isin(owners, ids[stale])]])
        return np.asarray(ids[stale])

    def _owners(self, indices: Array) -> Array:
        world = self._world
        owners, rows, at = world.directory.ids[indices], np.arange(len(indices)), indices
        while len(rows):
            ids = world.directory.ids[at]
            found = world.having(RigidBody, ids) | world.having(CharacterController, ids)
            owners[rows[found]] = ids[found]
            at = np.where(found, 0, world.hierarchy.parents[at])
            rows, at = rows[at != 0], at[at != 0]
        return owners

    def _reshaped(self, moved: Array) -> Array:
        """The ids of those that have been scaled, given another owner, or moved within a compound."""
        table, rows = self._table, self._table.rows
        same = table.kernels.keep_scale(rows, moved, self._world.transforms.simulated.values)
        if self._linked != self._world.hierarchy.revision:
            same &= self._owners(moved) == rows["owner"][moved]
        if np.count_nonzero(parts := same & (rows["role"][moved] == PART)):
            same[parts] = (np.abs(self._relative(moved[parts]) - rows["matrix"][moved[parts]]) < 1e-3).all(axis=(1, 2))
        return np.asarray(rows["id"][moved[~same]])

    def _relative(self, parts: Array) -> Array:
        matrices = self._world.transforms.simulated.values
        own, above = matrices[parts].astype(np.float64), matrices[self._table.rows["owner"][parts] & INDEX]
        own[:, :, 3] -= above[:, :, 3]
        return np.asarray(math3d.normalized(above[:, :, :3].swapaxes(1, 2)) @ own)

    def _with_compounds(self, ids: Array) -> Array:
        """Adds the dynamic bodies that these were or will be parts of, and all those bodies' parts."""
        rows, world, parts = self._table.rows, self._world, self._table.parts
        old = ids[(rows["id"][ids & INDEX] == ids) & (rows["role"][ids & INDEX] == PART)]
        owners = self._owners(ids[world.directory.alive(ids)] & INDEX)
        ids = np.concatenate([ids, rows["owner"][old & INDEX], owners[self._roles(owners) == DYNAMIC]])
        return np.union1d(ids, rows["id"][parts[np.isin(rows["owner"][parts], ids)]])

    def _roles(self, owners: Array) -> Array:
        world = self._world
        types = np.where(world.having(RigidBody, owners), world.read_columns(RigidBody, owners)["type"], "static")
        choices = [world.having(CharacterController, owners), types == "dynamic", types == "kinematic"]
        return np.select(choices, [CHARACTER, DYNAMIC, KINEMATIC], STATIC)

    def _rebuild(self, ids: Array, *, waking: bool = True) -> Array:
        table, rows, world = self._table, self._table.rows, self._world
        ids = self._with_compounds(ids)
        old = ids[rows["id"][ids & INDEX] == ids] & INDEX
        self._lost = np.setdiff1d(self._lost, ids)
        self._model_shapes.forget(ids)
        self._tile_shapes.forget(ids)
        ids = ids[np.any([world.having(kind, ids) for kind in (Collider, RigidBody, CharacterController)], axis=0)]
        if len(self._limp):
            ids = ids[~self._replaced(ids, self._limp)]
        finite = self._finite(ids & INDEX) & self._finite(self._owners(ids & INDEX) & INDEX)
        if not finite.all():
            ids, self._lost = ids[finite], np.append(self._lost, ids[~finite])
        indices = ids & INDEX
        before = rows[indices]
        kept = before["id"] == ids
        table.wake_around(old if waking else NO_INDICES)
        self._destroy(old)
        if not len(ids):
            table.recount(old)
            table.moved.append(old)
            return NO_INDICES
        self._describe(ids)
        for name in ("last_position", "last_rotation"):
            rows[name][indices[kept]] = before[name][kept]
        self._builder.build(indices)
        table.measure(indices)
        table.wake_around(indices if waking else NO_INDICES)
        table.recount(np.concatenate([old, indices]))
        table.moved += [old, indices]
        table.arrivals += len(indices)
        self._take_edits(indices, fresh=~kept)
        grabbed = kept & (before["role"] == DYNAMIC) & (rows["role"][indices] == KINEMATIC)
        self._stop(ids[grabbed], before["velocity"][grabbed])
        return np.asarray(indices[~kept])

    def _destroy(self, indices: Array) -> None:
        table, rows = self._table, self._table.rows
        bodies = np.concatenate([rows["body"][indices], rows["sensor"][indices]])
        self._joints.release(indices)
        for body in bodies[bodies >= 0].tolist():
            table.backend.destroy(body)
            table.solids.pop(body, None)
            del table.specs[body]
            table.vacant.append(body)
        rows[indices] = np.zeros((), RECORD)
        table.dynamic_bodies = np.setdiff1d(table.dynamic_bodies, bodies)

    def _describe(self, ids: Array) -> None:
        """Starts their rows."""
        world, rows, indices = self._world, self._table.rows, ids & INDEX
        owners = self._owners(indices)
        roles, trigger = self._roles(owners), world.read_columns(Collider, ids)["trigger"]
        carried = np.where((roles == DYNAMIC) & ~trigger, PART, np.minimum(roles, KINEMATIC))
        rows["id"][indices], rows["owner"][indices] = ids, owners
        rows["role"][indices] = np.where(owners == ids, roles, carried)
        rows["body"][indices] = rows["sensor"][indices] = -1
        rows["settings"][indices] = np.stack([self._settings(kind, ids) for kind in _BUILT_FROM], axis=1)
        rows["family"][indices] = world.read_columns(RigidBody, owners, ("family",))["family"]
        if self._table.slots is not None:
            rows["scene_copy"][indices] = self._table.slots[indices] % self._table.copies
        rows["jointed"][indices] = np.isin(ids, self._joints.members)
        rows["scale"][indices] = self._take_poses(indices)
        self._table.remember_poses(indices)
        parts = indices[rows["role"][indices] == PART]
        rows["matrix"][parts] = self._relative(parts)

    def _take_poses(self, indices: Array) -> Array:
        rows = self._table.rows
        position, rotation, scale = math3d.decompose(self._world.transforms.simulated.values[indices])
        rotation[rows["role"][indices] == CHARACTER] = UPRIGHT
        rows["position"][indices], rows["rotation"][indices] = position, rotation
        return scale

    def _move(self, indices: Array) -> None:
        table = self._table
        indices, flat, shift = table.kernels.take_poses(table.rows, indices, self._world.transforms.simulated.values)
        if flat:
            self._take_poses(indices)
        if len(indices):
            table.wake_around(indices, shift)
            table.place(indices)
            table.wake(indices)
            table.wake_around(indices)
            table.moved.append(indices)
            table.arrivals += int(np.count_nonzero(table.rows["role"][indices] == DYNAMIC))

    def _take_edits(self, indices: Array, fresh: Array | None = None) -> None:
        """Takes the fields of `RigidBody` that a body can change in place. `fresh` is for bodies just built."""
        table, rows = self._table, self._table.rows
        rows["driven"][indices] = rows["role"][indices] == KINEMATIC
        dynamic = rows["role"][indices] == DYNAMIC
        indices = indices[dynamic]
        changes = self._world.changes_of(RigidBody)
        retuned = max(changes.last_unchecked, *map(changes.last_by_field.get, _TUNING, repeat(0))) > self._tuned_at
        if retuned or fresh is not None:
            self._take_tuning(indices, are_new=fresh is not None)
        if retuned and fresh is None:
            self._tuned_at = self._world.advance_change_tick()
        values = self._world.read_columns(RigidBody, rows["id"][indices], ("velocity", "angular_velocity", "sleeping"))
        velocities, turning = _velocities_of(values), rows["inverse_inertia"][indices] > 0
        if not turning.all():
            locked = ~turning.all(axis=1) | (table.slots is None)  # a copy's rounding must not depend on the others
            rotations, spins = rows["rotation"][indices[locked]], velocities[locked, 3:]
            velocities[locked, 3:] = rotated(rotations, rotated(inverse(rotations), spins) * turning[locked])
        velocities[:, :3] *= rows["free"][indices]
        if table.slots is not None and fresh is None:
            self._take_pushes(indices, velocities, values["angular_velocity"])
            return
        rows["velocity"][indices] = velocities
        asked = ~rows["asleep"][indices] if fresh is None else fresh[dynamic]
        resting = values["sleeping"] & asked & rows["sleeps"][indices] & ~velocities.any(axis=1)
        table.wake(indices[~resting])
        table.send_velocities(indices)
        rows["asleep"][indices[resting]] = True
        for body in rows["body"][indices[resting]].tolist():
            table.backend.set_asleep(body, True)

    def _take_pushes(self, indices: Array, velocities: Array, degrees: Array) -> None:
        """For copies, which an action edits in every step: the library is told only what is new to it."""
        table, rows = self._table, self._table.rows
        spins = rows["velocity"][indices, 3:]
        kept = ((spins * (180 / np.pi)).astype(np.float32) == degrees).all(axis=1)
        velocities[kept, 3:] = spins[kept]
        rows["velocity"][indices] = velocities
        table.wake(indices[rows["asleep"][indices] | (rows["still"][indices] > 0)])
        table.backend.set_velocities(rows["body"][indices[kept]], velocities[kept, :3])
        table.send_velocities(indices[~kept])

    def _take_tuning(self, indices: Array, *, are_new: bool) -> None:
        table, rows = self._table, self._table.rows
        values = self._world.read_columns(RigidBody, rows["id"][indices], _TUNING)
        damping = tamed(np.stack([values["damping"], values["angular_damping"]], axis=1)).clip(0)
        free = np.stack([np.char.find(values["lock_position"], axis) < 0 for axis in "xyz"], axis=1)
        scales = tamed(values["gravity_scale"])
        differs = (damping != rows["damping"][indices]).any(axis=1) | (free != rows["free"][indices]).any(axis=1)
        differs |= (scales != rows["gravity_scale"][indices]) | are_new
        rows["damping"][indices], rows["free"][indices], rows["gravity_scale"][indices] = damping, free, scales
        adjusted = damping.any(axis=1) | ~free.all(axis=1) | (values["gravity_scale"] != 1)
        told, rows["adjusted"][indices] = (adjusted | rows["adjusted"][indices]) & differs, adjusted
        columns = (rows["body"][indices], damping, scales, free)
        deque(map(table.backend.adjust, *(column[told].tolist() for column in columns)), 0)

    def _stop(self, ids: Array, velocities: Array) -> None:
        """A body that is made kinematic does not drift on, unless the game has also given it a new velocity."""
        same = np.isclose(_velocities_of(self._world.read_columns(RigidBody, ids)), velocities, atol=1e-6).all(axis=1)
        still = np.zeros((same.sum(), 3))
        self._world.write_columns(RigidBody, ids[same], {"velocity": still, "angular_velocity": still})


def _velocities_of(values: dict[str, Array]) -> Array:
    """(n, 6), from the fields of `RigidBody`."""
    return tamed(np.concatenate([values["velocity"], np.radians(values["angular_velocity"])], axis=1))
