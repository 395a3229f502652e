"""The Jolt backend. Importing this module imports culverin.

culverin measures too little, and queues its changes, so a `Space` holds the bodies and answers every question. Jolt is
told what has changed just before each step, and its copy of a body is made anew for what culverin cannot alter.
"""

from collections import deque
from collections.abc import Callable, Sequence
from itertools import count
from typing import Any

import numpy as np

from cinder.extend import TICK, Array, grown
from cinder.plugins.physics.backend import SLEEP_SPEED, BodySpec, Frame
from cinder.plugins.physics.jolt_joints import MOST_JOINTS, Link, filters, meeting_pose
from cinder.plugins.physics.jolt_shapes import MESH_FRICTION, METRE, SECOND, Recipe, Recipes, allowed_dofs, new_world
from cinder.plugins.physics.space import Space
from cinder.plugins.physics.vectors import UPRIGHT, ZERO, Vector, from_turns, inverse, product, rotated, tamed

_SPEED = np.repeat([METRE / SECOND, 1 / SECOND], 3)  # a velocity and a spin of 1, in Jolt's units
_KEPT = 1 - 0.05 * TICK * SECOND  # of a velocity after a step, since Jolt's damping cannot be switched off
_FASTEST = 480 / _SPEED[0]  # Jolt stops at 500. What is faster is slowed for the step, and its move is stretched after
_CREEP = 1e-3  # metres, and radians, a second; damping takes nothing that matters from less
_SLEEP_TICKS = 116  # Jolt itself waits 4 more
_NUDGE_TICKS = 2  # how often it is told that the others must stay awake
_DOZING_TICKS = 8
_REACH = 0.01  # metres; further than Jolt makes a contact
_FIRST_CAPACITY = 1024

_COLUMNS: dict[str, Any] = {
    "handle": np.uint64,  # 0 until Jolt has it
    "group": np.int64,  # its layer's bit, or 0 if it touches nothing
    "mask": np.int64,
    "filter": (np.int64, 2),  # the category and mask that Jolt has
    "surface": (np.float64, 2),  # friction and restitution
    "tuning": (np.float64, 2),  # the same, as Jolt has them
    "center": (np.float64, 3),
    "turning": (np.bool_, 3),  # its own axes that it may turn about
    "dofs": np.int64,
    "still": np.int64,  # ticks
    "simulated": np.bool_,
    "dynamic": np.bool_,
    "kinematic": np.bool_,
    "mesh": np.bool_,
    "sleeps": np.bool_,
    "awake": np.bool_,
    "placed": np.bool_,  # since the last step
    "pushed": np.bool_,
    "roused": np.bool_,
}


class JoltBackend:
    def __init__(self, warn: Callable[[str], None]) -> None:
        self._warn = warn
        self._space = space = Space()
        self.bounds, self.near, self.rays = space.bounds, space.near, space.rays
        self.probe, self.between = space.probe, space.between
        self._recipes = Recipes(warn)
        self._rows = {name: np.zeros(0, kind) for name, kind in _COLUMNS.items()}
        self._plans: dict[int, tuple[BodySpec, Recipe]] = {}
        self._links: dict[int, Link] = {}
        self._numbers = count()
        self._world: Any = None
        self._gravity = np.zeros(3)
        self._world_gravity: Vector = ()
        self._changed = False  # whether there are bodies or joints to make, or filters to work out
        self._ticks = 0
        (self._anchor,) = self.create(BodySpec("static", ()), np.zeros((1, 3)), np.array([UPRIGHT]))

    def emptied(self) -> "JoltBackend":
        return JoltBackend(self._warn)

    def set_gravity(self, gravity: Vector) -> None:
        self._gravity = tamed(np.array(gravity))

    def create(self, spec: BodySpec, positions: Array, rotations: Array) -> list[int]:
        bodies = self._space.add(spec, positions, rotations)
        self._rows = {name: grown(column, len(self._space.state)) for name, column in self._rows.items()}
        if spec.type == "sensor":
            return bodies
        recipe = self._recipes.of(spec.parts)
        row: dict[str, Any] = {}
        fixed = recipe.method in ("create_mesh_body", "create_heightfield")
        if fixed and spec.type == "kinematic":
            self._warn("with the `jolt` backend, a kinematic mesh or heightfield carries characters, but no bodies")
        row["simulated"], row["mesh"] = True, recipe.method == "create_mesh_body"
        row["dynamic"] = row["awake"] = spec.type == "dynamic"
        row["kinematic"], row["sleeps"] = spec.type == "kinematic" and not fixed, spec.can_sleep
        row["group"], row["mask"] = bool(spec.parts) << spec.layer, spec.mask
        row["surface"], row["center"] = (spec.friction, spec.restitution), recipe.center
        row["tuning"], row["turning"] = (spec.friction**2, 0), [moment > 0 for moment in spec.inertia]
        for name, value in row.items():
            self._rows[name][bodies] = value
        self._changed = True
        self._plans |= dict.fromkeys(bodies, (spec, recipe))
        return bodies

    def destroy(self, body: int) -> None:
        if handle := int(self._rows["handle"][body]):
            self._world.destroy_body(handle)
        for column in self._rows.values():
            column[body] = 0
        self._plans.pop(body, None)
        self._space.remove(body)

    def place(self, body: int, position: Vector, rotation: Vector) -> None:
        self._space.state[body] = (*position, *rotation, *ZERO, *ZERO)
        self._space.moved.add(body)
        self._rows["placed"][body] = True

    def set_velocity(self, body: int, linear: Vector, angular: Vector) -> None:
        self._space.state[body, 7:] = (*linear, *angular)
        self._rows["pushed"][body] = True

    def set_asleep(self, body: int, asleep: bool) -> None:
        rows = self._rows
        rows["awake"][body], rows["roused"][body], rows["still"][body] = not asleep, True, 0

    def join(self, type: str, first: Frame, second: Frame, collide: bool) -> int:
        self._links[joint := next(self._numbers)] = Link(type, (first, second), collide)
        self._changed = True
        return joint

    def unjoin(self, joint: int) -> None:
        self._release(self._links.pop(joint))
        self._changed = True

    def step(self) -> None:
        rows, state = self._rows, self._space.state
        awake = np.flatnonzero(rows["awake"])
        self._tune(awake)
        self._lock(np.flatnonzero(rows["dynamic"] & (rows["placed"] | (rows["handle"] == 0))))
        if self._ticks % _DOZING_TICKS:  # placing a body would keep it awake, and these have all but stopped
            rows["placed"][awake[(rows["still"][awake] >= _SLEEP_TICKS) & rows["sleeps"][awake]]] = False
        if self._changed:
            self._build()
        for body in np.flatnonzero(rows["placed"] & rows["simulated"]).tolist():
            self._send_pose(body, state[body, :3].tolist(), state[body, 3:7].tolist())
        before, slowed = state[awake], self._send_velocities(awake)
        self._send_wakefulness(awake)
        rows["placed"][:] = rows["pushed"][:] = rows["roused"][:] = False
        self._world.step(TICK * SECOND)
        self._take_state(awake)
        self._correct(awake, before, slowed)
        self._ticks += 1

    def read(self, bodies: Sequence[int]) -> Array:
        return self._space.state[bodies]

    def moving(self, bodies: Sequence[int]) -> Array:
        return np.asarray(self._space.state[bodies, 7:].any(axis=1))

    def close(self) -> None:
        self._world = None

    def _tune(self, awake: Array) -> None:
        """Gives each body the values that make Jolt's rules come to the products of the two surfaces' own.

        Jolt takes the root of the product of two frictions, so it is given squares, and more or less against a mesh.
        It takes the greater of two restitutions, so only a bouncy body has one: that against what it is about to hit.
        """
        rows, surfaces = self._rows, self._rows["surface"]
        solid = awake[rows["group"][awake] != 0]
        tuning = rows["tuning"][solid]
        tuning[:, 0] = surfaces[solid, 0] ** 2
        if rows["mesh"].any():
            meshes = self._space.partners(solid, rows["mesh"], 5 * _REACH)
            tuning[:, 0] *= np.where(meshes < 0, 1, surfaces[meshes, 0] ** 2 / MESH_FRICTION)
        if (bouncy := surfaces[solid, 1] > 0).any():
            met = self._space.partners(solid[bouncy], rows["simulated"], _REACH)
            tuning[bouncy, 1] = np.where(met < 0, tuning[bouncy, 1], surfaces[solid[bouncy], 1] * surfaces[met, 1])
        self._discard(solid[(tuning != rows["tuning"][solid]).any(axis=1)])
        rows["tuning"][solid] = tuning

    def _lock(self, bodies: Array) -> None:
        """For bodies that are new or have been placed."""
        rows = self._rows
        for body in bodies[~rows["turning"][bodies].all(axis=1)].tolist():
            spec, recipe = self._plans[body]
            dofs = allowed_dofs(spec, self._space.state[body, 3:7]) if recipe.method == "create_body" else 0
            if dofs != rows["dofs"][body]:
                self._discard(np.array([body]))
                rows["dofs"][body] = dofs

    def _discard(self, bodies: Array) -> None:
        """Removes Jolt's copies, to be made anew."""
        if len(bodies := bodies[self._rows["handle"][bodies] != 0]):
            going = set(bodies.tolist())
            for link in self._links.values():
                if going & {end.body for end in link.ends}:
                    self._release(link)
            _each(self._world.destroy_body, self._rows["handle"][bodies])
            self._rows["handle"][bodies], self._changed = 0, True

    def _release(self, link: Link) -> None:
        if link.handle is not None:
            self._world.destroy_constraint(link.handle)
            link.handle = None

    def _build(self) -> None:
        rows, state, links = self._rows, self._space.state, list(self._links.values())
        missing = np.flatnonzero(rows["simulated"] & (rows["handle"] == 0))
        if self._world is None or len(missing) > self._world.max_bodies - self._world.count:
            self._discard(missing := np.flatnonzero(rows["simulated"]))
            self._world, self._world_gravity = new_world(max(_FIRST_CAPACITY, 3 * len(missing))), ()
        wanted = filters(rows["group"], rows["mask"], links[:MOST_JOINTS], self._warn)
        stale = (wanted != rows["filter"]).any(axis=1) & (rows["handle"] != 0)
        _each(self._world.set_collision_filter, rows["handle"][stale], *wanted[stale].T)
        rows["filter"] = wanted
        columns = (missing, state[missing], rows["tuning"][missing], wanted[missing], rows["dofs"][missing])
        for body, pose, (friction, restitution), (category, mask), dofs in zip(
            *map(np.ndarray.tolist, columns), strict=True
        ):
            spec, recipe = self._plans[body]
            more = {"friction": friction, "restitution": restitution, "category": category, "mask": mask}
            more |= {"user_data": body} | ({"allowed_dofs": dofs} if dofs else {})
            rows["handle"][body] = recipe.make(self._world, spec, recipe.pose(pose[:3], pose[3:7]), **more)
        rows["placed"][missing], rows["pushed"][missing], rows["roused"][missing] = False, True, True
        if len(links) > MOST_JOINTS:
            self._warn(f"the `jolt` backend holds {MOST_JOINTS} joints at a time; the later ones do nothing")
        for link in links[:MOST_JOINTS]:
            if link.handle is None:
                bodies = [self._anchor if end.body is None else end.body for end in link.ends]
                for body, end in zip(bodies, link.ends, strict=True):
                    self._send_pose(body, *meeting_pose(end))
                link.make(self._world, rows["handle"][bodies].tolist())
                rows["placed"][bodies] = True
        self._changed = False

    def _send_pose(self, body: int, position: Vector, rotation: Vector) -> None:
        self._world.set_transform(int(self._rows["handle"][body]), *self._plans[body][1].pose(position, rotation))

    def _send_velocities(self, awake: Array) -> Array:
        """Returns how many times each awake body has been slowed."""
        rows, state, world = self._rows, self._space.state, self._world
        if (gravity := tuple((self._gravity * METRE / SECOND**2 / _KEPT).tolist())) != self._world_gravity:
            world.set_gravity(*gravity)  # which wakes everything
            self._world_gravity, rows["roused"][:] = gravity, True
        velocities, pull = state[awake, 7:], self._gravity * TICK
        slowed = np.maximum(np.linalg.norm(velocities[:, :3] + pull, axis=1) / _FASTEST, 1)
        sent = (rows["placed"] | rows["pushed"])[awake] | (np.abs(velocities).max(axis=1, initial=0) > _CREEP)
        velocities[:, :3] = (velocities[:, :3] + pull) / slowed[:, None] - pull
        driven = np.flatnonzero(rows["kinematic"] & (rows["placed"] | rows["pushed"]))
        drives = state[driven, 7:]  # a kinematic body's is that of its origin
        drives[:, :3] += (
            np.cross(drives[:, 3:], rotated(state[driven, 3:7], rows["center"][driven])) if len(driven) else 0
        )
        handles = rows["handle"][np.append(awake[sent], driven)]
        columns = (np.concatenate([velocities[sent] / _KEPT, drives]) * _SPEED).T
        _each(world.set_linear_velocity, handles, *columns[:3])
        _each(world.set_angular_velocity, handles, *columns[3:])
        return np.asarray(slowed)

    def _send_wakefulness(self, awake: Array) -> None:
        """Jolt wakes whatever is made or placed, and puts to sleep whatever has been still for 4 ticks."""
        rows = self._rows
        told = np.flatnonzero(
            (rows["placed"] | rows["pushed"] | rows["roused"]) & (rows["dynamic"] | rows["kinematic"])
        )
        active = rows["awake"][told] | (rows["kinematic"][told] & self._space.state[told, 7:].any(axis=1))
        _each(self._world.deactivate, rows["handle"][told[~active]])
        restless = (rows["still"][awake] < _SLEEP_TICKS) | ~rows["sleeps"][awake]
        nudged = awake[restless & (self._ticks % _NUDGE_TICKS == 0)]
        woken = told[active & (rows["roused"] | rows["kinematic"])[told]]
        _each(self._world.activate, rows["handle"][np.append(woken, nudged)])
        self._space.state[told[~active], 7:] = 0

    def _take_state(self, were_awake: Array) -> None:
        rows, state, world = self._rows, self._space.state, self._world
        places = np.frombuffer(world.get_active_indices(), np.uint32)
        bodies = np.frombuffer(world.user_data, np.uint64)[places].astype(np.int64)
        places, bodies = places[dynamic := rows["dynamic"][bodies]], bodies[dynamic]
        buffers = (world.rotations, world.velocities, world.angular_velocities)
        rotations, linear, angular = (np.frombuffer(each, np.float32).reshape(-1, 4)[places] for each in buffers)
        centers = np.frombuffer(world.positions, np.float64).reshape(-1, 4)[places, :3] / METRE
        if (offsets := rows["center"][bodies]).any():
            centers -= rotated(rotations.astype(np.float64), offsets)
        velocities = np.concatenate([linear[:, :3], angular[:, :3]], axis=1) / _SPEED
        state[were_awake, 7:], rows["awake"][were_awake] = 0, False
        state[bodies], rows["awake"][bodies] = np.concatenate([centers, rotations, velocities], axis=1), True
        rows["still"][bodies] = (rows["still"][bodies] + 1) * (np.linalg.norm(velocities, axis=1) < SLEEP_SPEED)
        rows["still"][were_awake[~rows["awake"][were_awake]]] = 0
        self._space.moved.update(bodies.tolist())

    def _correct(self, bodies: Array, before: Array, slowed: Array) -> None:
        """Gives slowed bodies their speed back, and undoes turns about the locked axes that Jolt does not know of."""
        rows, state = self._rows, self._space.state
        if (fast := slowed > 1).any():
            own, times = bodies[fast], slowed[fast, None]
            state[own, :3] = before[fast, :3] + (state[own, :3] - before[fast, :3]) * times
            state[own, 7:10] *= times
            rows["placed"][own] = True
        if (locked := rows["awake"][bodies] & ~rows["turning"][bodies].all(axis=1) & (rows["dofs"][bodies] == 0)).any():
            own, rotations = bodies[locked], before[locked, 3:7]
            state[own, 10:] = rotated(rotations, rotated(inverse(rotations), state[own, 10:]) * rows["turning"][own])
            state[own, 3:7] = product(from_turns(state[own, 10:] * TICK), rotations)
            rows["placed"][own] = True


def _each(call: Callable[..., object], *columns: Array) -> None:
    deque(map(call, *map(np.ndarray.tolist, columns)), 0)
