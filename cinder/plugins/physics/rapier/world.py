"""One of Rapier's worlds, as a `Backend`. Importing this module imports Rapier."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, repeat
from operator import attrgetter, getitem
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import rapier3d as rapier

from cinder.extend import Array, grown
from cinder.plugins.physics.backend import BodySpec, Contact, Link
from cinder.plugins.physics.geometry import Shape
from cinder.plugins.physics.rapier import queries
from cinder.plugins.physics.rapier.groups import EVERYTHING, QUERIES, finding, finding_static, groups
from cinder.plugins.physics.rapier.joints import joint_for
from cinder.plugins.physics.rapier.numbers import box_of, indices_of, pose_of
from cinder.plugins.physics.rapier.records import TRAITS
from cinder.plugins.physics.rapier.shapes import Form
from cinder.plugins.physics.rapier.specs import body_for, collider_for, groups_of, traits_of
from cinder.plugins.physics.vectors import TAME, Vector

if TYPE_CHECKING:
    from cinder.plugins.physics.rapier.scenery import Scenery

EXTRA_ITERATIONS = 12
_MOTOR_ROUNDS = 15
_LEAST_RATE = 240  # of the solver's own small steps, a second
_STIFFNESS = 60.0  # hertz, of a contact between two dynamic bodies. At Rapier's 30, 200 kg sinks 7 cm into 1 kg


class Recipe(NamedTuple):
    """What a body is made from."""

    spec: BodySpec
    form: Form
    template: rapier.RigidBody
    colliders: list[rapier.Collider]


class Blows(NamedTuple):
    """A step's contacts whose forces are reported."""

    events: Sequence[rapier.ContactForceEvent] = ()
    bodies: Array = np.zeros((2, 0), np.int64)
    """The first of each, and the second."""


class Held(NamedTuple):
    """What is known of a body. None of it changes."""

    handle: rapier.RigidBodyHandle
    spec: BodySpec
    form: Form
    colliders: list[rapier.ColliderHandle]
    recipe: Recipe


class SavedWorld(NamedTuple):
    data: bytes
    tables: dict[str, Any]


_TABLES = ("held", "joints", "skins", "boxes", "changed_boxes", "drowsy", "armed", "apart", "traits", "owners")


class RapierBackend:
    """A body's number is the index of its handle, and so is a collider's and a joint's.

    What is asked of the library is asked for a body, so that `Rooms` can answer from that one's world.
    """

    is_basic = False
    copies = 1

    def __init__(self, dt: float) -> None:
        self.dt = dt
        self.held: dict[int, Held] = {}
        self.views: dict[int, rapier.RigidBody] = {}
        self.joints: dict[int, rapier.ImpulseJointHandle] = {}
        self.skins: dict[int, rapier.ColliderHandle | None] = {}
        self.boxes: set[int] = set()
        """The static ones, which may be welded."""
        self.changed_boxes: set[int] = set()
        self.drowsy: set[int] = set()
        """Those that are to be asleep when the next step begins."""
        self.armed: set[int] = set()
        """Those that have an armature."""
        self.apart: dict[tuple[int, int], rapier.ImpulseJointHandle] = {}
        self.traits = np.zeros(0, TRAITS)
        self.owners = np.zeros(0, np.int64)
        """By collider: its body."""
        self._scenery: Scenery | None = None
        self.removals = 0
        """Since the last step, which is when Rapier lets go of them."""
        self.iterations = max(4, math.ceil(_LEAST_RATE * dt - 1e-9))
        self._use(self._new_world())
        self._ground = self.world.add_body(rapier.RigidBody.fixed())

    def _new_world(self) -> rapier.PhysicsWorld:
        settings = (world := rapier.PhysicsWorld()).integration_parameters
        settings.dt, settings.num_solver_iterations = self.dt, self.iterations
        settings.normalized_max_linear_velocity = 2 * TAME
        settings.contact_softness = rapier.SpringCoefficients(_STIFFNESS, 10.0)
        settings.static_contact_softness = rapier.SpringCoefficients(2 * _STIFFNESS, 10.0)
        return world

    def _use(self, world: rapier.PhysicsWorld) -> None:
        self.world, self._pipeline, self._is_stale = world, world.query_pipeline, True
        self._collector = rapier.ChannelEventCollector()
        world.event_handler = self._collector  # type: ignore[assignment]  # the stub leaves out its own collector
        world.set_num_threads(1)

    # Where a body is. In place of a body, these also take the number of a copy.

    def world_of(self, body: int) -> rapier.PhysicsWorld:
        return self.world

    def worlds_of(self, bodies: Array) -> Iterable[rapier.PhysicsWorld]:
        return repeat(self.world, len(bodies))

    def _ground_of(self, body: int) -> rapier.RigidBodyHandle:
        return self._ground

    def pipeline_of(self, body: int) -> rapier.QueryPipeline:
        """It sees every change so far."""
        if self._is_stale:
            self.world.update_query_pipeline()
            self._is_stale = False
        return self._pipeline

    def pipelines_of(self, bodies: Array) -> Iterable[rapier.QueryPipeline]:
        return repeat(self.pipeline_of(0), len(bodies))

    def _disturb(self, bodies: int | Array) -> None:
        self._is_stale = True

    def collider_numbers(self, handles: Iterable[Any], bodies: int | Array, name: str = "index") -> Array:
        """Of colliders that were found around these bodies."""
        return indices_of(handles, name)

    def bodies_found(self, handles: Iterable[Any], bodies: int | Array) -> Array:
        """Those that such colliders belong to."""
        return np.asarray(self.owners[self.collider_numbers(handles, bodies)])

    def seats_of(self, bodies: Any) -> Any:
        """Which of the copies in its world each belongs to."""
        return 0 * bodies

    def packed(self, bits: int, seat: int) -> int:
        """Collision groups, as that copy has them."""
        return bits

    def groups_for(self, body: int, own: int, others: int) -> rapier.InteractionGroups:
        seat = self.seats_of(body)
        return groups(self.packed(own, seat), self.packed(others, seat))

    def filters_of(self, bodies: Array, masks: Iterable[int], *, static: bool = False) -> Iterable[rapier.QueryFilter]:
        """For a query around each body, which is to find the groups in its mask."""
        return map(finding_static if static else finding, masks)

    def filter_of(self, body: int, mask: int) -> rapier.QueryFilter:
        return finding(self.packed(mask, self.seats_of(body)))

    def _joint_number(self, handle: rapier.ImpulseJointHandle, body: int) -> int:
        return handle.index

    # Stepping

    def step(self, seconds: float, among: Array | None = None) -> None:
        """`among` has the copies that take this step, if not all do."""
        self.world.integration_parameters.dt = seconds
        self.world.step()
        self._is_stale, self.removals = False, 0

    def reuse_contacts(self, reuses: bool) -> None:
        self.world.integration_parameters.contact_recycling = reuses

    def active_bodies(self, dynamic: Array) -> Array:
        """At least those of the dynamic ones that are awake."""
        return indices_of(self.world.active_bodies())

    def take_blows(self) -> Blows:
        """Those since the last call."""
        return self._blows_of(events, 0) if (events := self._collector.drain_contact_force_events()) else Blows()

    def _blows_of(self, events: list[rapier.ContactForceEvent], copies: int | Array) -> Blows:
        ends = [self.collider_numbers(events, copies, f"{name}.index") for name in ("collider1", "collider2")]
        return Blows(events, self.owners[np.array(ends)])

    def take_snapshot(self) -> SavedWorld:
        return SavedWorld(
            self.world.snapshot(), {name: getattr(self, name).copy() for name in _TABLES} | {"removals": self.removals}
        )

    def restore_snapshot(self, saved: SavedWorld) -> None:
        self._use(rapier.PhysicsWorld.restore(saved.data))
        if self._scenery and self.held != saved.tables["held"]:
            self._scenery.forget(np.arange(len(self._scenery.props)))
        for name in _TABLES:
            setattr(self, name, saved.tables[name].copy())
        self.removals, handles = saved.tables["removals"], [each.handle for each in self.held.values()]
        self.views = dict(zip(self.held, map(self.world.rigid_bodies.__getitem__, handles), strict=True))

    def close(self) -> None:
        self.views.clear()
        self.world.clear()

    # Bodies

    def set_gravity(self, gravity: Vector) -> None:
        self.world.gravity = rapier.Vec3(*gravity)

    def create(self, spec: BodySpec, positions: Array, rotations: Array) -> list[int]:
        return self._create(spec, positions, rotations, [0] * len(positions))

    def _create(self, spec: BodySpec, positions: Array, rotations: Array, numbers: list[int]) -> list[int]:
        form, seats = Form(spec.parts), self.seats_of(np.array(numbers)).tolist()
        recipes = {seat: self._recipe(spec, form, seat) for seat in set(seats)}
        bodies = list(map(self._add, numbers, map(recipes.__getitem__, seats), positions.tolist(), rotations.tolist()))
        self.traits = grown(self.traits, max(bodies) + 1)
        self.traits[bodies] = traits_of(spec, form)
        self._note_colliders(np.array(bodies))
        if self.is_box(spec):
            self.boxes.update(bodies)
            self.changed_boxes.update(bodies)
        return bodies

    @staticmethod
    def is_box(spec: BodySpec) -> bool:
        return spec.type == "static" and [part.shape.kind for part in spec.parts] == ["box"]

    def _recipe(self, spec: BodySpec, form: Form, seat: int) -> Recipe:
        own, others = (self.packed(bits, seat) for bits in groups_of(spec))
        pieces = zip(form.shapes, form.poses, strict=True)
        colliders = [collider_for(shape, spec, own, others).position(pose).build() for shape, pose in pieces]
        return Recipe(spec, form, body_for(spec), colliders)

    def _add(self, body: int, recipe: Recipe, position: Vector, rotation: Vector) -> int:
        """With 0 for `body`, its handle gives it a number."""
        world, recipe.template.position = self.world_of(body), pose_of(position, rotation)
        handle = world.add_body(recipe.template, recipe.colliders)  # type: ignore[arg-type]
        view = self.views[body := body or handle.index] = world.rigid_bodies[handle]
        self.held[body] = Held(handle, recipe.spec, recipe.form, view.colliders, recipe)
        return body

    def _note_colliders(self, bodies: Array) -> None:
        """Of bodies that have just been added."""
        each = list(map(attrgetter("colliders"), map(self.held.__getitem__, bodies.tolist())))
        owners = bodies.repeat(list(map(len, each)))
        made = self.collider_numbers(chain.from_iterable(each), owners)
        self.owners = grown(self.owners, made.max(initial=0) + 1)
        self.owners[made] = owners
        if self._scenery:
            self._scenery.forget(made)
        self._disturb(bodies)

    def destroy(self, body: int) -> None:
        self.world_of(body).remove_body(self.held.pop(body).handle)
        del self.views[body]
        self.skins.pop(body, None)
        self.drowsy.discard(body)
        self.armed.discard(body)
        self._unweld(body)
        if self.apart:
            self.apart = {pair: joint for pair, joint in self.apart.items() if body not in pair}
        self.removals += 1

    def place(self, body: int, position: Vector, rotation: Vector) -> None:
        self.views[body].position = pose_of(position, rotation)
        self._disturb(body)
        if body in self.boxes:
            self.changed_boxes.add(body)

    def place_each(self, bodies: Array, positions: Array, rotations: Array) -> None:
        self._set_poses(bodies, positions, rotations)
        self._disturb(bodies)
        self.changed_boxes |= self.boxes.intersection(bodies.tolist())

    def restate(self, bodies: Array, poses: Array) -> None:
        """`place`, for many that are where the last step has left them."""
        self._set_poses(bodies, poses[:, :3], poses[:, 3:])

    def _set_poses(self, bodies: Array, positions: Array, rotations: Array) -> None:
        poses = map(rapier.Isometry3, *(zip(*part.T.tolist(), strict=True) for part in (positions, rotations)))
        deque(map(setattr, map(self.views.__getitem__, bodies.tolist()), repeat("position"), poses), 0)

    def shift_each(self, bodies: Array, positions: Array) -> None:
        """`place`, for many that do not turn."""
        views = map(self.views.__getitem__, bodies.tolist())
        deque(map(setattr, views, repeat("translation"), zip(*positions.T.tolist(), strict=True)), 0)
        self._disturb(bodies)

    def loosen(self, body: int) -> None:
        """Makes a static body kinematic."""
        self.views[body].body_type = rapier.RigidBodyType.KINEMATIC_POSITION_BASED
        self.traits["loose"][body] = True
        self._unweld(body)

    def set_velocity(self, body: int, linear: Vector, angular: Vector) -> None:
        view = self.views[body]
        view.linvel, view.angvel = rapier.Vec3(*linear), rapier.Vec3(*angular)

    def set_velocities(self, bodies: Array, velocities: Array) -> None:
        views, columns = list(map(self.views.__getitem__, bodies.tolist())), velocities.T.tolist()
        deque(map(setattr, views, repeat("linvel"), zip(*columns[:3], strict=True)), 0)
        deque(map(setattr, views, repeat("angvel"), zip(*columns[3:], strict=True)), 0)  # none, for three columns

    def wake_each(self, bodies: Array) -> None:
        self.drowsy.difference_update(numbers := bodies.tolist())
        deque(map(rapier.RigidBody.wake_up, map(self.views.__getitem__, numbers)), 0)

    def set_asleep(self, body: int, asleep: bool) -> None:
        if asleep:
            self.drowsy.add(body)
        else:
            self.drowsy.discard(body)
            self.views[body].wake_up()

    def adjust(self, body: int, damping: Sequence[float], gravity_scale: float, free: Sequence[int]) -> None:
        """Rapier divides a velocity by 1 + damping * dt."""
        view, dt = self.views[body], self.dt
        view.linear_damping, view.angular_damping = (math.expm1(min(each * dt, 30)) / dt for each in damping)
        view.gravity_scale, view.enabled_translations = gravity_scale, (bool(free[0]), bool(free[1]), bool(free[2]))

    def put_to_sleep(self) -> None:
        """Those that are `drowsy`, unless they touch or hang from one that is not: Rapier would let them through it."""
        self.step(1e-9)  # a step wakes every body that is new to it, so one that takes next to no time goes first
        self._collector.clear()
        partners = {body: self._awake_partners(body) for body in self.drowsy}
        while refused := {body for body in self.drowsy if not partners[body] <= self.drowsy}:
            self.drowsy -= refused
        for body in sorted(self.drowsy):
            self.views[body].sleep()
        self.drowsy.clear()

    def _awake_partners(self, body: int) -> set[int]:
        world, held = self.world, self.held[body]
        pairs = [pair for own in held.colliders for pair in world.narrow_phase.contact_pairs_with(own)]
        found = {
            int(self.owners[end.index])
            for pair in pairs
            if pair.has_any_active_contact
            for end in (pair.collider1, pair.collider2)
        }
        for joint in world.impulse_joints.attached_joints(held.handle):
            found.update(end.index for end in world.impulse_joints.bodies_connected_by_joint(joint))
        return {
            each
            for each in found & self.views.keys()
            if self.views[each].is_dynamic and not self.views[each].is_sleeping
        }

    def set_armature(self, body: int, moments: Vector) -> None:
        """Its inertia is then at least this. With any, the solver goes over its linkage more often."""
        spec, view = self.held[body].spec, self.views[body]
        inertia = (own and max(own, least) for own, least in zip(spec.inertia, moments, strict=True))
        view.set_additional_mass_properties(rapier.MassProperties(None, spec.mass, rapier.Vec3(*inertia)), False)
        self.traits["armature"][body] = moments
        (self.armed.add if any(moments) else self.armed.discard)(body)
        self.set_rounds(body, int(self.traits["rounds"][body]))

    def set_stiff(self, body: int, stiff: bool) -> None:
        self.views[body].additional_solver_iterations = EXTRA_ITERATIONS * stiff

    def set_rounds(self, body: int, rounds: int) -> None:
        self.traits["rounds"][body] = rounds
        self.views[body].additional_pgs_iterations = max(rounds, _MOTOR_ROUNDS * (body in self.armed))

    def listen(self, body: int) -> None:
        """From now on its contacts' forces are among `blows`."""
        self.traits["listens"][body] = True
        for handle in self.held[body].colliders:
            self.world_of(body).colliders[handle].active_events = rapier.ActiveEvents.CONTACT_FORCE_EVENTS

    def _unweld(self, body: int) -> None:
        if body in self.boxes:
            self.boxes.remove(body)
            self.changed_boxes.add(body)

    def set_skin(self, body: int, skin: rapier.SharedShape | None, *, welded: bool) -> None:
        """A welded box is left for queries to find. Its skin, if any of it shows, stops bodies in its place."""
        (handle, spec, form, (box,), _), world = self.held[body], self.world_of(body)
        if not welded and body not in self.skins:
            return
        if old := self.skins.pop(body, None):
            world.remove_collider(old)
        own, others = groups_of(spec)
        world.colliders[box].collision_groups = self.groups_for(body, own, QUERIES if welded else others)
        if welded:
            self.skins[body] = None
        if skin:
            own, others = (self.packed(bits, self.seats_of(body)) for bits in (own, spec.mask))
            made = world.add_collider(collider_for(skin, spec, own, others).position(form.poses[0]), handle)
            number = self.collider_numbers([made], body)[0]
            self.skins[body], self.owners = made, grown(self.owners, number + 1)
            self.owners[number] = body

    # Joints

    def join(self, link: Link) -> int:
        body = next(end.body for end in link.ends if end.body is not None)
        own, other = (self._ground_of(body) if end.body is None else self.held[end.body].handle for end in link.ends)
        handle = self.world_of(body).impulse_joints.insert(other, own, joint_for(link), wake_up=False)
        self.joints[number := self._joint_number(handle, body)] = handle
        return number

    def unjoin(self, joint: int) -> None:
        self.world_of(joint).impulse_joints.remove(self.joints.pop(joint), wake_up=False)

    def joints_of(self, numbers: Array) -> Iterable[rapier.ImpulseJoint]:
        sets = map(attrgetter("impulse_joints"), self.worlds_of(numbers))
        return map(getitem, sets, map(self.joints.__getitem__, numbers.tolist()))

    def keep_apart(self, pairs: set[tuple[int, int]]) -> None:
        """These pairs of bodies, and no others, do not collide. A joint that holds nothing sees to that."""
        for pair in sorted(self.apart.keys() - pairs):
            self.world_of(pair[0]).impulse_joints.remove(self.apart.pop(pair), wake_up=False)
        for first, second in sorted(pairs - self.apart.keys()):
            joint, ends = rapier.GenericJoint(rapier.JointAxesMask.empty()), (self.held[first], self.held[second])
            joint.contacts_enabled = False
            joints = self.world_of(first).impulse_joints
            self.apart[first, second] = joints.insert(ends[0].handle, ends[1].handle, joint, False)

    # Measuring

    def bounds(self, body: int) -> tuple[Vector, Vector]:
        form, pose = self.held[body].form, self.views[body].position
        boxes = [shape.compute_aabb(pose * own) for shape, own in zip(form.shapes, form.poses, strict=True)]
        if len(boxes) == 1:
            return boxes[0].mins.to_tuple(), boxes[0].maxs.to_tuple()
        corners = np.array(
            [pose.translation.to_tuple(), *(end.to_tuple() for box in boxes for end in (box.mins, box.maxs))]
        )
        return corners.min(axis=0).tolist(), corners.max(axis=0).tolist()

    def near(self, low: Vector, high: Vector, beside: int = 0) -> list[int]:
        found: list[rapier.ColliderHandle] = []
        wanted = self.filter_of(beside, EVERYTHING)
        self.pipeline_of(beside).intersect_aabb_conservative(box_of(low, high), found.append, wanted)
        return sorted(set(self.bodies_found(found, beside).tolist()))

    def scenery(self, colliders: Array) -> "Scenery":
        """It knows at least these."""
        if self._scenery is None:
            from cinder.plugins.physics.rapier.scenery import Scenery  # imports numba

            self._scenery = Scenery()
        for collider in self._scenery.unknown(colliders).tolist():
            body = int(self.owners[collider])
            part = self.held[body].spec.parts[self._colliders_of(body).tolist().index(collider)]
            self._scenery.describe(collider, part, body=body)
        return self._scenery

    def _colliders_of(self, body: int) -> Array:
        return self.collider_numbers(self.held[body].colliders, body)

    def probe(self, shape: Shape, position: Vector, rotation: Vector, body: int, margin: float) -> list[Contact]:
        scenery = self.scenery(second := self._colliders_of(body))
        places = np.array([*position, *rotation, *self._pose(body), *position, *position])
        return _contacts(scenery, np.array([scenery.probe(shape)]), second, places, margin, body)

    def between(self, first: int, body: int, margin: float) -> list[Contact]:
        own, other = self._colliders_of(first), self._colliders_of(body)
        places = np.concatenate([self._pose(first), self._pose(body), *self.bounds(body)])
        return _contacts(self.scenery(np.concatenate([own, other])), own, other, places, margin, body)

    def _pose(self, body: int) -> Vector:
        view = self.views[body]
        return (*view.translation.to_tuple(), *view.rotation.to_tuple())

    def rays(self, starts: Array, ends: Array, mask: int, accepts: Callable[[int], bool]) -> tuple[Array, Array, Array]:
        copies, filters = np.zeros(len(starts), np.int64), repeat(self.filter_of(0, mask))
        return queries.rays(self._caster(copies, filters, mask), starts, ends, accepts)

    def rays_from(
        self, bodies: Array, starts: Array, ends: Array, mask: int, accepts: Callable[[int], bool]
    ) -> tuple[Array, Array, Array]:
        """A copy's number stands for no body."""
        filters = list(self.filters_of(bodies, repeat(mask, len(bodies))))
        if bodies[0] >= self.copies:
            handles = map(attrgetter("handle"), map(self.held.__getitem__, bodies.tolist()))
            filters = list(map(rapier.QueryFilter.exclude_rigid_body, filters, handles))
        each = len(starts) // len(bodies)
        caster = self._caster(bodies.repeat(each), chain.from_iterable(map(repeat, filters, repeat(each))), mask)
        return queries.rays(caster, starts, ends, accepts)

    def _caster(self, bodies: Array, filters: Iterable[rapier.QueryFilter], mask: int) -> queries.Caster:
        return queries.Caster(
            pipelines=list(self.pipelines_of(bodies)),
            filters=filters,
            plain_filter=lambda row: self.filter_of(int(bodies[row]), mask),
            bodies_found=lambda handles, rows: self.bodies_found(handles, bodies[rows]),
        )


def _contacts(
    scenery: "Scenery", first: Array, second: Array, places: Array, margin: float, body: int
) -> list[Contact]:
    from cinder.plugins.physics.rapier.measuring import contacts  # compiles a kernel

    rows = contacts(scenery.props, scenery.numbers, first, second, places, margin).tolist()
    return [Contact(distance, (i, j, k), (x, y, z), body) for distance, i, j, k, x, y, z in rows]
