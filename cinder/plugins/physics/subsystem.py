"""The physics subsystem, which is all of physics that a game sees. Its library is imported with the first body."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike

from cinder import Entity, SnapshotError, SubsystemContext, World, fields
from cinder.extend import (
    INDEX,
    MOST_SLOTS,
    Array,
    AssetServer,
    DebugDraw,
    Entities,
    Field,
    Models,
    RunInputs,
    Service,
    TickRate,
    as_ids,
    math3d,
    pack_numbers,
    suggest,
    unpack_numbers,
)
from cinder.plugins.physics import libraries, queries
from cinder.plugins.physics.character_controller import CharacterController
from cinder.plugins.physics.checks import RAPIER_ONLY, refusal
from cinder.plugins.physics.components import Collider, RigidBody
from cinder.plugins.physics.copies import Copies
from cinder.plugins.physics.dynamics import kick
from cinder.plugins.physics.exact_state import exact_state
from cinder.plugins.physics.geometry import PRIMITIVES, Shape, shape_of
from cinder.plugins.physics.layers import Layers
from cinder.plugins.physics.outlines import draw_physics
from cinder.plugins.physics.ragdoll_components import Ragdoll
from cinder.plugins.physics.record import DYNAMIC
from cinder.plugins.physics.results import Hit, Hits, PhysicsError
from cinder.plugins.physics.stepper import SavedPhysics, Stepper
from cinder.plugins.physics.table import Table
from cinder.plugins.physics.vectors import UPRIGHT

LayerNames = str | Iterable[str] | None
_GRAVITY = (0.0, -9.81, 0.0)
_SOLID = (RigidBody, Collider, CharacterController, Ragdoll)
_FURTHEST = 1e5  # metres that a query goes


def _named(**given: Field) -> dict[str, Field]:
    for name, field in given.items():
        field.label = name
    return given


_ARGUMENTS = _named(
    **{name: fields.Vec3() for name in ("origin", "direction", "position", "point", "impulse", "force", "torque")},
    **{"Physics.gravity": fields.Vec3()},
    distance=fields.Float(min=0),
    size=fields.Vec3(1.0, min=0, max=1e4),
    rotation=fields.Quat(),
)


class Physics(Service):
    """Casts rays and shapes, and pushes bodies. A system has it as `ctx.physics`, and other code as `app.get(Physics)`.

    Queries see the world as it is now, and share three arguments. `layers` is one name or several. `ignore` is one
    entity or several, each with the colliders that belong to its body. `triggers` lets the query find triggers too.
    """

    id = "physics"
    follows_config = True

    def __init__(self) -> None:
        self.debug_draw = False
        """Whether colliders, joints, wheels and contacts are drawn as lines."""
        self._gravity: tuple[float, ...] = _GRAVITY
        self._stepper: Stepper | None = None
        self._copies: Copies | None = None

    def init(self, context: SubsystemContext) -> None:
        self._context = context
        self._world = context.get(World)
        self._dt = context.get(TickRate).seconds
        self._layers = Layers(context.config)
        self._warning = context.get(RunInputs).change_of_backend(self.id)  # it matters once something moves
        self.gravity = context.config.get("gravity", self._gravity)
        self.debug_draw = context.config.get("debug_draw", False)
        self._synced()  # so that the first tick knows where things stood before the game moved them

    def shutdown(self) -> None:
        if self._stepper is not None:
            self._stepper.table.backend.close()
            self._stepper = None

    @property
    def gravity(self) -> Sequence[float]:
        """A vector, in metres per second squared. It can be set."""
        return self._gravity

    @gravity.setter
    def gravity(self, gravity: Sequence[float] | Array) -> None:
        _one("Physics.gravity", gravity)
        was, self._gravity = self._gravity, (float(gravity[0]), float(gravity[1]), float(gravity[2]))
        if self._stepper is not None and was != self._gravity:
            self._stepper.table.wake(self._stepper.table.dynamic)
            self._stepper.table.backend.set_gravity(self._gravity)

    def add_impulse(self, entities: Entities, impulse: ArrayLike, *, point: ArrayLike | None = None) -> None:
        """Changes the velocity at once. The impulse is in newton seconds, at a world `point` or the centre of mass."""
        self._kick(entities, "impulse", impulse, point, 1.0)

    def add_force(self, entities: Entities, force: ArrayLike, *, point: ArrayLike | None = None) -> None:
        """Applies a force, in newtons, for one tick. Call it on each tick that the force lasts."""
        self._kick(entities, "force", force, point, self._dt)

    def add_torque(self, entities: Entities, torque: ArrayLike) -> None:
        """Applies a torque, in newton metres about the world's axes, for one tick."""
        self._kick(entities, "torque", torque, None, self._dt)

    def raycast(
        self,
        origin: ArrayLike,
        direction: ArrayLike,
        distance: float = 1000.0,
        *,
        layers: LayerNames = None,
        ignore: Entities | None = None,
        triggers: bool = False,
    ) -> Hit | None:
        """Returns the first thing on a ray, or None. A ray does not meet a convex collider that it starts in."""
        ray = _one("origin", origin), _one("direction", direction), _one("distance", distance)
        hits = self.raycast_many(*ray, layers=layers, ignore=ignore, triggers=triggers)
        if not hits.entities[0]:
            return None
        entity = Entity(self._world, int(hits.entities[0]))
        return Hit(entity, hits.points[0], hits.normals[0], float(hits.distances[0]))

    def raycast_many(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        distance: ArrayLike = 1000.0,
        *,
        layers: LayerNames = None,
        ignore: Entities | None = None,
        triggers: bool = False,
    ) -> Hits:
        """Casts any number of rays. Each of the first three arguments is one value, or one for each ray."""
        starts, ways, limits = _rows(origin=origins, direction=directions, distance=distance)
        wanted, stepper = self._filter(layers, ignore, triggers), self._synced()
        table = stepper.table if stepper else None
        return queries.cast_rays(table, starts, _units(ways), np.minimum(limits, _FURTHEST), wanted)

    def shape_cast(
        self,
        shape: str,
        origin: ArrayLike,
        direction: ArrayLike,
        distance: float = 1000.0,
        *,
        size: ArrayLike = 1.0,
        rotation: ArrayLike = UPRIGHT,
        layers: LayerNames = None,
        ignore: Entities | None = None,
        triggers: bool = False,
    ) -> Hit | None:
        """Moves a box, sphere, capsule or cylinder, sized like a `Collider`, and returns the first thing it meets."""
        placed = _shape(shape, size), _one("origin", origin).tolist(), _one("rotation", rotation).tolist()
        way, limit = _unit(*_one("direction", direction).tolist()), min(float(_one("distance", distance)), _FURTHEST)
        wanted, stepper = self._filter(layers, ignore, triggers), self._synced()
        return queries.cast_shape(stepper.table, *placed, way, limit, wanted) if stepper else None

    def overlap(
        self,
        shape: str,
        position: ArrayLike,
        *,
        size: ArrayLike = 1.0,
        rotation: ArrayLike = UPRIGHT,
        layers: LayerNames = None,
        ignore: Entities | None = None,
        triggers: bool = False,
    ) -> list[Entity]:
        """Returns all that a box, sphere, capsule or cylinder, sized like a `Collider`, touches, in order of id."""
        placed = _shape(shape, size), _one("position", position).tolist(), _one("rotation", rotation).tolist()
        wanted, stepper = self._filter(layers, ignore, triggers), self._synced()
        return queries.overlapping(stepper.table, *placed, wanted) if stepper else []

    def touching(self, entity: SupportsIndex) -> list[Entity]:
        """Returns the entities with which this one has had an enter event and no exit yet, in order of id."""
        id, stepper = self._world.entity(entity).id, self._synced()
        found = [Entity(self._world, other) for other in stepper.contacts.touching(id)] if stepper else []
        return [other for other in found if other.alive]

    def saved_state(self) -> dict[str, Any]:
        """`bodies` has the library's numbers, which are finer than the components'."""
        bodies = exact_state(stepper.table) if (stepper := self._synced()) else np.zeros(0, np.int64)
        own = {"gravity": list(self.changed_gravity or ()), "bodies": pack_numbers(bodies)}
        return {key: value for key, value in own.items() if value}

    def load_saved_state(self, state: Mapping[str, Any], ids: Array) -> None:
        """Starts afresh on a world that has been loaded, so that nothing of the one before it is felt."""
        self.shutdown()
        self.gravity = state.get("gravity", self._context.config.get("gravity", _GRAVITY))
        moves = any(self._world.matching((kind,)) for kind in (RigidBody, CharacterController))
        if moves and (stepper := self._started()):  # or else nothing needs to know where things stood
            stepper.resume(unpack_numbers(state.get("bodies", ""), most=MOST_SLOTS), ids)

    def take_snapshot(self) -> tuple[Sequence[float] | None, SavedPhysics | None]:
        if self._copies:
            raise SnapshotError("a snapshot cannot be taken of an environment's copies")
        unnoticed = self._context.get(RunInputs).must_repeat  # a replay does not take the program's snapshots
        saved = self._stepper.take_snapshot(self._gravity, unnoticed=unnoticed) if self._stepper else None
        return self.changed_gravity, saved

    def check_snapshot(self, snapshot: tuple[Sequence[float] | None, SavedPhysics | None] | None) -> None:
        if snapshot and snapshot[1] and snapshot[1].is_basic != (self._context.config.get("backend") == "bullet"):
            raise SnapshotError("the snapshot was taken on the other physics backend; a save loads on either")

    def restore_snapshot(self, snapshot: tuple[Sequence[float] | None, SavedPhysics | None] | None) -> None:
        gravity, saved = snapshot or (None, None)
        if saved is None:
            self.shutdown()
        else:
            (self._stepper or self._start()).restore_snapshot(saved)
            self._gravity = tuple(saved.gravity)
        self.gravity = gravity or self._context.config.get("gravity", _GRAVITY)

    @property
    def changed_gravity(self) -> Sequence[float] | None:
        """None while it is the project's, so that an update which changes that reaches old saves."""
        return None if self._gravity == tuple(self._context.config.get("gravity", _GRAVITY)) else self._gravity

    def synced_table(self) -> Table | None:
        """For navigation: the bodies as the world is now, or None if there have never been any."""
        return stepper.table if (stepper := self._synced()) else None

    def keep_apart(self, copies: Copies) -> None:
        """For environments: starts afresh, on a world that holds copies of one scene and then keeps its entities."""
        self.shutdown()
        self._copies = copies
        self._synced()

    def restart_copies(self, ids: Array) -> None:
        """For environments: all the entities of some copies have been put back, and nothing of their past remains."""
        if stepper := self._started():
            stepper.restart(ids & INDEX)

    def take_as_placed(self) -> None:
        """For environments: what has been moved since the last tick was put there, and has met nothing on its way."""
        if stepper := self._synced():
            stepper.table.remember_poses(stepper.table.all_moved())

    def distances_from(self, ids: Array, starts: Array, ways: Array, limit: float, layers: LayerNames) -> Array:
        """For environments: (n, m) metres along m rays from each entity, or `limit`. They pass through its own body."""
        if (stepper := self._synced()) is None:
            return np.full(starts.shape[:2], limit)
        return queries.distances_from(stepper.table, ids & INDEX, starts, ways, limit, self._layers.mask(layers))

    def _filter(self, layers: LayerNames, ignore: Entities | None, triggers: bool) -> queries.Filter:
        ignored = frozenset(() if ignore is None else as_ids(ignore).tolist())
        return queries.Filter(self._layers.mask(layers), ignored, bool(triggers))

    def _kick(self, entities: Entities, name: str, vectors: Any, points: Any, seconds: float) -> None:
        indices, stepper = self._world.directory.indices(as_ids(entities)), self._synced()
        if not len(indices):
            return
        dynamic = stepper.table.rows["role"][indices] == DYNAMIC if stepper else np.zeros(len(indices), bool)
        if stepper is None or not dynamic.all():
            raise PhysicsError(
                f"{self._world.entity_at(indices[~dynamic][0])} has no dynamic RigidBody to take the {name}"
            )
        vectors, *at = _rows(len(indices), **{name: vectors}, **{} if points is None else {"point": points})
        linear, angular = (0 * vectors, vectors) if name == "torque" else (vectors, 0 * vectors)
        if at:
            angular = np.cross(at[0] - stepper.table.centers(indices), linear)
        kick(stepper.table, indices, linear * seconds, angular * seconds, lasting=name != "impulse")

    def _started(self) -> Stepper | None:
        if self._stepper is None and any(self._world.matching((kind,)) for kind in _SOLID):
            self._start()
        return self._stepper

    def _start(self) -> Stepper:
        context = self._context
        rooms = self._copies.rooms(self._world, self._layers) if self._copies else {}
        backend = libraries.open_backend(libraries.chosen(context.config), self._dt, **rooms)
        backend.set_gravity(self._gravity)
        table = Table(self._world, backend, layers=self._layers, log=context.log, dt=self._dt)
        if self._copies:
            table.copies, table.slots = len(self._copies.ids), self._copies.slots()
        self._stepper = Stepper(
            table,
            make_solver=libraries.solver_for,
            assets=context.get(AssetServer),
            models=context.find(Models),
        )
        return self._stepper

    def _synced(self) -> Stepper | None:
        if stepper := self._started():
            stepper.sync()
        return stepper

    def _refuse_what_bullet_lacks(self, table: Table) -> None:
        for index in table.kin[:1]:
            raise PhysicsError(f"{self._world.entity_at(index)}: {refusal('RigidBody.family')}")
        for kind in RAPIER_ONLY:
            for archetype in self._world.matching((kind,)):
                raise PhysicsError(f"{self._world.entity(archetype.ids[0])}: {refusal(kind.__name__)}")

    def _step(self) -> list[object]:
        """Returns the tick's events."""
        if not (stepper := self._started()):
            return []
        if self._warning and (len(stepper.table.dynamic) or len(stepper.table.characters)):
            self._context.log.warning(self._warning)
            self._warning = ""
        if stepper.table.backend.is_basic:
            self._refuse_what_bullet_lacks(stepper.table)
        events = stepper.step(self._gravity)
        if self.debug_draw:
            draw_physics(stepper, self._context.get(DebugDraw))
        return events


def _one(name: str, value: Any) -> Array:
    field = _ARGUMENTS[name]
    array = field.coerce(_FURTHEST if name == "distance" and _is_infinity(value) else value)
    if array.shape != field.shape:
        raise field.wrong_type(value)
    return array.astype(np.float64)


def _is_infinity(value: Any) -> bool:
    return value == np.inf if isinstance(value, float) else np.array_equal(value, np.inf)


def _rows(count: int | None = None, /, **given: Any) -> list[Array]:
    """Arguments that are each one value or one for each row, with a row each."""
    arrays = [_ARGUMENTS[name].coerce(value).reshape(-1, *_ARGUMENTS[name].shape) for name, value in given.items()]
    counts = {len(array) for array in arrays} - {1} | ({count} if count else set())
    if len(counts) > 1:
        raise PhysicsError(f"physics was given arrays of different lengths: {sorted(counts)}")
    return [np.broadcast_to(a, (max(counts, default=1), *a.shape[1:])).astype(np.float64) for a in arrays]


def _units(directions: Array) -> Array:
    if not directions.any(axis=-1).all():
        raise PhysicsError("`direction` is zero, which points nowhere")
    return math3d.normalized(directions)


def _unit(x: float, y: float, z: float) -> list[float]:
    """`_units` for one direction, at a fraction of its cost."""
    size = math.sqrt(x * x + y * y + z * z)
    return [x / size, y / size, z / size] if size else list(_units(np.zeros(3)))


def _shape(kind: str, size: ArrayLike) -> Shape:
    if kind not in PRIMITIVES:
        raise PhysicsError(f"a query cannot use the shape `{kind}`; {suggest(str(kind), PRIMITIVES)}")
    return (_usual_shape if isinstance(size, float) else _sized_shape)(kind, size)


def _sized_shape(kind: str, size: Any) -> Shape:
    return shape_of(kind, _one("size", size).round(3).tolist(), (1, 1, 1))


_usual_shape = lru_cache(64)(_sized_shape)
