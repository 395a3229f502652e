"""A backend for copies of one scene that stand at the same place and never meet.

Each copy has one of Rapier's worlds, its room, so it moves to the bit as it would alone. A world costs about five
microseconds a step, which is most of the work for a copy with one body. Several of those share a room, each with
collision groups of its own.
"""

import os
from collections import deque
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import chain, count, repeat
from operator import attrgetter, methodcaller
from typing import Any

import numpy as np
import rapier3d as rapier

from cinder.extend import Array
from cinder.plugins.physics.backend import MAX_LAYERS, BodySpec
from cinder.plugins.physics.rapier.groups import QUERIES, groups
from cinder.plugins.physics.rapier.numbers import indices_of
from cinder.plugins.physics.rapier.world import Blows, RapierBackend
from cinder.plugins.physics.results import PhysicsError

_FREE_GROUPS = 31  # all copies share QUERIES
_MOST_SEATS = 16  # more overlap so much that the broad phase costs what sharing saves
_THREADS = "RAYON_NUM_THREADS"


@cache
def _keep_steps_on_the_caller() -> None:
    """A world with a pool of its own hands every step to another thread, which takes longer than a room's work. One
    without uses Rapier's shared pool, and works by itself if that has one thread. Only this variable can say so."""
    before, os.environ[_THREADS] = os.environ.get(_THREADS), "1"
    _ = rapier.PhysicsWorld().num_threads  # starts the pool
    del os.environ[_THREADS]
    os.environ.update({} if before is None else {_THREADS: before})


class Rooms(RapierBackend):
    """The number of a body or a joint, divided by `copies`, leaves its copy. That of a collider leaves its room."""

    def __init__(self, dt: float, *, copies: int, layers: int, shares: bool, has_watchers: bool) -> None:
        _keep_steps_on_the_caller()
        self._layers = layers
        self._others = 2 * has_watchers if shares else 3  # of SENSORS, WATCHERS, and SCENERY, which is for characters
        self._per_room = min(_FREE_GROUPS // (layers + self._others), _MOST_SEATS) if shares else 1
        self.rooms = -(-copies // self._per_room)
        self._worlds: list[Any] = [None] * self.rooms
        self._pipelines: list[Any] = [None] * self.rooms
        self._grounds: list[Any] = [None] * self.rooms
        self._collectors: list[Any] = [None] * self.rooms
        self._stale: set[int] = set()
        self._seconds = np.full(self.rooms, dt)
        self._shapes_of_skins: dict[int, tuple[rapier.SharedShape | None, bool]] = {}
        self._serials = count(1)
        self._filter = lru_cache(None)(self._new_filter)
        super().__init__(dt)
        self.copies = copies
        for room in range(self.rooms):
            self._open(room)

    def _open(self, room: int) -> None:
        world = self._worlds[room] = self._new_world()
        world.gravity = self.world.gravity
        world.event_handler = self._collectors[room] = rapier.ChannelEventCollector()  # type: ignore[assignment]
        self._pipelines[room], self._grounds[room] = world.query_pipeline, world.add_body(rapier.RigidBody.fixed())
        self._seconds[room] = self.dt

    def _room(self, bodies: Any) -> Any:
        return bodies % self.copies // self._per_room

    # Where a body is

    def world_of(self, body: int) -> rapier.PhysicsWorld:
        return self._worlds[self._room(body)]  # type: ignore[no-any-return]

    def worlds_of(self, bodies: Array) -> Iterable[rapier.PhysicsWorld]:
        return map(self._worlds.__getitem__, self._room(bodies).tolist())

    def _ground_of(self, body: int) -> rapier.RigidBodyHandle:
        return self._grounds[self._room(body)]  # type: ignore[no-any-return]

    def pipeline_of(self, body: int) -> rapier.QueryPipeline:
        return next(iter(self.pipelines_of(np.array([body]))))

    def pipelines_of(self, bodies: Array) -> Iterable[rapier.QueryPipeline]:
        rooms = self._room(bodies).tolist()
        if stale := self._stale.intersection(rooms):
            deque(map(rapier.PhysicsWorld.update_query_pipeline, map(self._worlds.__getitem__, stale)), 0)
            self._stale -= stale
        return map(self._pipelines.__getitem__, rooms)

    def _disturb(self, bodies: int | Array) -> None:
        self._stale.update(np.ravel(self._room(bodies)).tolist())

    def collider_numbers(self, handles: Iterable[Any], bodies: int | Array, name: str = "index") -> Array:
        return np.asarray(indices_of(handles, name) * self.rooms + self._room(bodies))

    def seats_of(self, bodies: Any) -> Any:
        return bodies % self.copies % self._per_room

    def packed(self, bits: int, seat: int) -> int:
        own = bits & (1 << self._layers) - 1 | (bits >> MAX_LAYERS & (1 << self._others) - 1) << self._layers
        return own << seat * (self._layers + self._others) | bits & QUERIES

    def filters_of(self, bodies: Array, masks: Iterable[int], *, static: bool = False) -> Iterable[rapier.QueryFilter]:
        return map(self._filter, self.seats_of(bodies).tolist(), masks, repeat(static))

    def _new_filter(self, seat: int, mask: int, static: bool) -> rapier.QueryFilter:
        flags = {"flags": rapier.QueryFilterFlags.ONLY_FIXED} if static else {}
        return rapier.QueryFilter(groups=groups(QUERIES, self.packed(mask, seat)), **flags)  # type: ignore[arg-type]

    def _joint_number(self, handle: rapier.ImpulseJointHandle, body: int) -> int:
        return next(self._serials) * self.copies + body % self.copies

    # Stepping

    def set_gravity(self, gravity: Sequence[float]) -> None:
        super().set_gravity(gravity)
        deque(map(setattr, self._worlds, repeat("gravity"), repeat(self.world.gravity)), 0)

    def step(self, seconds: float, among: Array | None = None) -> None:
        rooms = np.arange(self.rooms) if among is None else np.unique(self._room(among))
        for room in rooms[self._seconds[rooms] != seconds].tolist():
            self._worlds[room].integration_parameters.dt = self._seconds[room] = seconds
        deque(map(rapier.PhysicsWorld.step, map(self._worlds.__getitem__, rooms.tolist())), 0)
        self._stale.difference_update(rooms.tolist())
        self.removals = 0

    def reuse_contacts(self, reuses: bool) -> None:
        """`renew` decides, since what one copy needs in a tick must not decide for another."""

    def active_bodies(self, dynamic: Array) -> Array:
        views = map(self.views.__getitem__, dynamic.tolist())
        return np.asarray(dynamic[~np.fromiter(map(attrgetter("is_sleeping"), views), bool, len(dynamic))])

    def take_blows(self) -> Blows:
        each = list(map(methodcaller("drain_contact_force_events"), self._collectors))
        if not any(each):
            return Blows()
        copies = np.arange(self.rooms).repeat(list(map(len, each))) * self._per_room
        return self._blows_of(list(chain.from_iterable(each)), copies)

    def restate(self, bodies: Array, poses: Array) -> None:
        """That serves saves, and copies have none."""

    def put_to_sleep(self) -> None:
        raise PhysicsError("a body cannot be put to sleep among copies that share a world")

    # Starting again

    def set_skin(self, body: int, skin: rapier.SharedShape | None, *, welded: bool) -> None:
        self._shapes_of_skins[body] = skin, welded
        super().set_skin(body, skin, welded=welded)

    def loosen(self, body: int) -> None:
        self.world_of(body).integration_parameters.contact_recycling = False
        super().loosen(body)

    def destroy(self, body: int) -> None:
        self._shapes_of_skins.pop(body, None)
        super().destroy(body)

    def tighten(self, bodies: Array) -> None:
        """Undoes `loosen`, as far as welding is concerned. `renew` does the rest."""
        for body in bodies[self.traits["loose"][bodies]].tolist():
            if self.is_box(self.held[body].spec):
                self.boxes.add(body)
                self.changed_boxes.add(body)

    def renew(self, bodies: Array, poses: Array, is_dynamic: Array) -> None:
        """Makes all the bodies of some copies anew, at rest, in order and with no joints. So nothing of their past is
        felt. A room that other copies go on in keeps its static bodies."""
        rooms = self._room(bodies)
        seated = np.bincount(np.unique(bodies % self.copies) // self._per_room, minlength=self.rooms)
        is_whole = seated == np.minimum(self.copies - np.arange(self.rooms) * self._per_room, self._per_room)
        if self.apart:
            gone = set(bodies.tolist())
            self.apart = {pair: joint for pair, joint in self.apart.items() if pair[0] not in gone}
        for body in bodies[is_dynamic & ~is_whole[rooms]].tolist():
            self.world_of(body).remove_body(self.held[body].handle)
        deque(map(self._open, np.flatnonzero(is_whole).tolist()), 0)
        order = np.flatnonzero(is_dynamic | is_whole[rooms])
        order = order[np.argsort(bodies[order])]
        bodies = bodies[order]
        held = list(map(self.held.__getitem__, bodies.tolist()))
        places = poses[order, :3].tolist(), poses[order, 3:].tolist()
        deque(map(self._add, bodies.tolist(), map(attrgetter("recipe"), held), *places), 0)
        self._note_colliders(bodies)
        self.armed.difference_update(bodies.tolist())
        for name in ("armature", "predicts", "listens"):
            self.traits[name][bodies] = 0
        self.traits["loose"][bodies] = [each.spec.type == "kinematic" for each in held]
        may_turn = np.array([each.spec.type != "static" for each in held], bool) & (self.traits["arm"][bodies] > 0)
        settings = map(attrgetter("integration_parameters"), self.worlds_of(bodies[may_turn]))
        deque(map(setattr, settings, repeat("contact_recycling"), repeat(False)), 0)
        for body in bodies[self.traits["stiff"][bodies] | (self.traits["rounds"][bodies] > 0)].tolist():
            self.set_stiff(body, bool(self.traits["stiff"][body]))
            self.set_rounds(body, int(self.traits["rounds"][body]))
        for body in sorted(self.skins.keys() & bodies.tolist()):
            del self.skins[body]
            skin, welded = self._shapes_of_skins[body]
            self.set_skin(body, skin, welded=welded)

    def create_as(self, bodies: Array, spec: BodySpec, positions: Array, rotations: Array) -> list[int]:
        """`create`, with these numbers."""
        return self._create(spec, positions, rotations, bodies.tolist())

    def close(self) -> None:
        super().close()
        self._filter.cache_clear()
        self._worlds, self._pipelines = [], []
