"""One of Rapier's worlds, as a `Backend`. Importing this module imports Rapier."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from itertools import repeat
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import rapier3d as rapier

from cinder.extend import Array, grown
from cinder.plugins.physics.backend import BodySpec, Contact, Link
from cinder.plugins.physics.geometry import Shape
from cinder.plugins.physics.rapier import queries
from cinder.plugins.physics.rapier.groups import EVERYTHING, QUERIES, finding, groups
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


class Held(NamedTuple):
    """What is known of a body. None of it changes."""

    handle: rapier.RigidBodyHandle
    spec: BodySpec
    form: Form
    colliders: list[rapier.ColliderHandle]


class SavedWorld(NamedTuple):
    data: bytes
    tables: dict[str, Any]


_TABLES = ("held", "joints", "skins", "boxes", "changed_boxes", "drowsy", "armed", "apart", "traits", "owners")


class RapierBackend:
    """A body's number is the index of its handle, and so is a collider's and a joint's."""

    is_basic = False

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
        self._use(world := rapier.PhysicsWorld())
        settings = world.integration_parameters
        settings.dt, settings.num_solver_iterations = dt, self.iterations
        settings.normalized_max_linear_velocity = 2 * TAME
        settings.contact_softness = rapier.SpringCoefficients(_STIFFNESS, 10.0)
        settings.static_contact_softness = rapier.SpringCoefficients(2 * _STIFFNESS, 10.0)
        self._ground = world.add_body(rapier.RigidBody.fixed())

    def _use(self, world: rapier.PhysicsWorld) -> None:
        self.world, self._pipeline, self._is_stale = world, world.query_pipeline, True
        self.blows = rapier.ChannelEventCollector()
        world.event_handler = self.blows  # type: ignore[assignment]  # the stub leaves out its own collector
        world.set_num_threads(1)

    @property
    def pipeline(self) -> rapier.QueryPipeline:
        """It sees every change so far."""
        if self._is_stale:
            self.world.update_query_pipeline()
            self._is_stale = False
        return self._pipeline

    def step(self, seconds: float) -> None:
        self.world.integration_parameters.dt = seconds
        self.world.step()
        self._is_stale, self.removals = False, 0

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
        world, form, template, bodies = self.world, Form(spec.parts), body_for(spec), []
        colliders = [
            collider_for(shape, spec, *groups_of(spec)).position(pose).build()
            for shape, pose in zip(form.shapes, form.poses, strict=True)
        ]
        for position, rotation in zip(positions.tolist(), rotations.tolist(), strict=True):
            template.position = pose_of(position, rotation)
            handle = world.add_body(template, colliders)  # type: ignore[arg-type]
            view = self.views[handle.index] = world.rigid_bodies[handle]
            self.held[handle.index] = Held(handle, spec, form, view.colliders)
            bodies.append(handle.index)
        made = indices_of(each for body in bodies for each in self.held[body].colliders)
        self.traits, self.owners = grown(self.traits, max(bodies) + 1), grown(self.owners, made.max(initial=0) + 1)
        self.traits[bodies], self.owners[made] = traits_of(spec, form), np.repeat(bodies, len(colliders))
        if self._scenery:
            self._scenery.forget(made)
        if spec.type == "static" and [part.shape.kind for part in spec.parts] == ["box"]:
            self.boxes.update(bodies)
            self.changed_boxes.update(bodies)
        self._is_stale = True
        return bodies

    def destroy(self, body: int) -> None:
        self.world.remove_body(self.held.pop(body).handle)
        del self.views[body]
        self.skins.pop(body, None)
        self.drowsy.discard(body)
        self.armed.discard(body)
        self._unweld(body)
        if self.apart:
            self.apart = {pair: joint for pair, joint in self.apart.items() if body not in pair}
        self.removals += 1

    def place(self, body: int, position: Vector, rotation: Vector) -> None:
        self.views[body].position, self._is_stale = pose_of(position, rotation), True
        if body in self.boxes:
            self.changed_boxes.add(body)

    def place_each(self, bodies: Array, poses: Array) -> None:
        """`place`, for many that are where the last step has left them."""
        ends = (zip(*part.T.tolist(), strict=True) for part in (poses[:, :3], poses[:, 3:]))
        deque(
            map(
                setattr, map(self.views.__getitem__, bodies.tolist()), repeat("position"), map(rapier.Isometry3, *ends)
            ),
            0,
        )

    def shift_each(self, bodies: Array, positions: Array) -> None:
        """`place`, for many that do not turn."""
        views = map(self.views.__getitem__, bodies.tolist())
        deque(map(setattr, views, repeat("translation"), zip(*positions.T.tolist(), strict=True)), 0)
        self._is_stale = True

    def loosen(self, body: int) -> None:
        """Makes a static body kinematic."""
        self.views[body].body_type = rapier.RigidBodyType.KINEMATIC_POSITION_BASED
        self.traits["loose"][body] = True
        self._unweld(body)

    def set_velocity(self, body: int, linear: Vector, angular: Vector) -> None:
        view = self.views[body]
        view.linvel, view.angvel = rapier.Vec3(*linear), rapier.Vec3(*angular)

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
        self.blows.clear()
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

    def set_rounds(self, body: int, rounds: int) -> None:
        self.traits["rounds"][body] = rounds
        self.views[body].additional_pgs_iterations = max(rounds, _MOTOR_ROUNDS * (body in self.armed))

    def listen(self, body: int) -> None:
        """From now on its contacts' forces are among `blows`."""
        self.traits["listens"][body] = True
        for handle in self.held[body].colliders:
            self.world.colliders[handle].active_events = rapier.ActiveEvents.CONTACT_FORCE_EVENTS

    def _unweld(self, body: int) -> None:
        if body in self.boxes:
            self.boxes.remove(body)
            self.changed_boxes.add(body)

    def set_skin(self, body: int, skin: rapier.SharedShape | None, *, welded: bool) -> None:
        """A welded box is left for queries to find. Its skin, if any of it shows, stops bodies in its place."""
        (handle, spec, form, (box,)), world = self.held[body], self.world
        if not welded and body not in self.skins:
            return
        if old := self.skins.pop(body, None):
            world.remove_collider(old)
        own, others = groups_of(spec)
        world.colliders[box].collision_groups = groups(own, QUERIES if welded else others)
        if welded:
            self.skins[body] = None
        if skin:
            made = world.add_collider(collider_for(skin, spec, own, spec.mask).position(form.poses[0]), handle)
            self.skins[body], self.owners = made, grown(self.owners, made.index + 1)
            self.owners[made.index] = body

    # Joints

    def join(self, link: Link) -> int:
        own, other = (self._ground if end.body is None else self.held[end.body].handle for end in link.ends)
        handle = self.world.impulse_joints.insert(other, own, joint_for(link), wake_up=False)
        self.joints[handle.index] = handle
        return handle.index

    def unjoin(self, joint: int) -> None:
        self.world.impulse_joints.remove(self.joints.pop(joint), wake_up=False)

    def keep_apart(self, pairs: set[tuple[int, int]]) -> None:
        """These pairs of bodies, and no others, do not collide. A joint that holds nothing sees to that."""
        for pair in sorted(self.apart.keys() - pairs):
            self.world.impulse_joints.remove(self.apart.pop(pair), wake_up=False)
        for first, second in sorted(pairs - self.apart.keys()):
            joint, ends = rapier.GenericJoint(rapier.JointAxesMask.empty()), (self.held[first], self.held[second])
            joint.contacts_enabled = False
            self.apart[first, second] = self.world.impulse_joints.insert(ends[0].handle, ends[1].handle, joint, False)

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

    def near(self, low: Vector, high: Vector) -> list[int]:
        found: list[rapier.ColliderHandle] = []
        self.pipeline.intersect_aabb_conservative(box_of(low, high), found.append, finding(EVERYTHING))
        return sorted(set(self.owners[indices_of(found)].tolist()))

    def scenery(self, colliders: Array) -> "Scenery":
        """It knows at least these."""
        if self._scenery is None:
            from cinder.plugins.physics.rapier.scenery import Scenery  # imports numba

            self._scenery = Scenery()
        for collider in self._scenery.unknown(colliders).tolist():
            _, spec, _, own = self.held[body := int(self.owners[collider])]
            self._scenery.describe(collider, spec.parts[indices_of(own).tolist().index(collider)], body=body)
        return self._scenery

    def probe(self, shape: Shape, position: Vector, rotation: Vector, body: int, margin: float) -> list[Contact]:
        scenery = self.scenery(second := indices_of(self.held[body].colliders))
        places = np.array([*position, *rotation, *self._pose(body), *position, *position])
        return _contacts(scenery, np.array([scenery.probe(shape)]), second, places, margin, body)

    def between(self, first: int, body: int, margin: float) -> list[Contact]:
        own, other = (indices_of(self.held[each].colliders) for each in (first, body))
        places = np.concatenate([self._pose(first), self._pose(body), *self.bounds(body)])
        return _contacts(self.scenery(np.concatenate([own, other])), own, other, places, margin, body)

    def _pose(self, body: int) -> Vector:
        view = self.views[body]
        return (*view.translation.to_tuple(), *view.rotation.to_tuple())

    def rays(self, starts: Array, ends: Array, mask: int, accepts: Callable[[int], bool]) -> tuple[Array, Array, Array]:
        return queries.rays(self.pipeline, self.owners, starts, ends, mask, accepts)


def _contacts(
    scenery: "Scenery", first: Array, second: Array, places: Array, margin: float, body: int
) -> list[Contact]:
    from cinder.plugins.physics.rapier.measuring import contacts  # compiles a kernel

    rows = contacts(scenery.props, scenery.numbers, first, second, places, margin).tolist()
    return [Contact(distance, (i, j, k), (x, y, z), body) for distance, i, j, k, x, y, z in rows]
