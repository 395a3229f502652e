"""What a `BodySpec` becomes in Rapier."""

import math

import numpy as np
import rapier3d as rapier

from cinder.extend import Array
from cinder.plugins.physics.backend import SENSORS, SLEEP_SECONDS, SLEEP_SPEED, BodySpec
from cinder.plugins.physics.geometry import mass_of
from cinder.plugins.physics.rapier.groups import QUERIES, SCENERY, WATCHERS, groups
from cinder.plugins.physics.rapier.records import TRAITS
from cinder.plugins.physics.rapier.shapes import CUSHION, Form

_PRODUCT = rapier.CoefficientCombineRule.MULTIPLY
_TYPES = {"dynamic": rapier.RigidBody.dynamic, "kinematic": rapier.RigidBody.kinematic_position_based}


def body_for(spec: BodySpec) -> rapier.RigidBody:
    builder = _TYPES.get(spec.type, rapier.RigidBody.fixed)()
    if spec.type != "dynamic":
        return builder.build()
    mass = rapier.MassProperties(mass=spec.mass, principal_inertia=rapier.Vec3(*spec.inertia))
    body = (
        builder.additional_mass_properties(mass).allow_fast_rotation(True).gyroscopic_forces(all(spec.inertia)).build()
    )
    rest = rapier.RigidBodyActivation() if spec.can_sleep else rapier.RigidBodyActivation.cannot_sleep()
    if spec.can_sleep:
        rest.linear_threshold, rest.angular_threshold, rest.time_until_sleep = SLEEP_SPEED, SLEEP_SPEED, SLEEP_SECONDS
    body.activation = rest
    return body


def groups_of(spec: BodySpec) -> tuple[int, int]:
    if spec.type == "sensor":
        return SENSORS | WATCHERS, QUERIES
    return 1 << spec.layer | WATCHERS * spec.events | SCENERY * (not spec.character), spec.mask | QUERIES


def collider_for(shape: rapier.SharedShape, spec: BodySpec, own: int, others: int) -> rapier.ColliderBuilder:
    made = rapier.Collider.new(shape).density(0.0).sensor(spec.type == "sensor").collision_groups(groups(own, others))
    if shape.shape_type == rapier.ShapeType.TRIMESH:
        made = made.contact_skin(CUSHION)
    made = made.friction(spec.friction).friction_combine_rule(_PRODUCT)
    made = made.restitution(spec.restitution).restitution_combine_rule(_PRODUCT)
    return made.active_events(rapier.ActiveEvents.CONTACT_FORCE_EVENTS) if spec.events else made


def traits_of(spec: BodySpec, form: Form) -> Array:
    traits = np.zeros((), TRAITS)
    if spec.parts:
        boxes = [shape.compute_aabb(pose) for shape, pose in zip(form.shapes, form.poses, strict=True)]
        radius = max(
            math.hypot(*map(max, map(abs, box.mins.to_tuple()), map(abs, box.maxs.to_tuple()))) for box in boxes
        )
        is_ball = len(spec.parts) == 1 and spec.parts[0].shape.kind == "sphere" and not any(spec.parts[0].position)
        mass = None if form.concave else mass_of(spec.parts)
        core = mass.core if mass else 0.0
        traits["is_simple"] = mass and len(spec.parts) == 1 and math.hypot(*mass.center) < 1e-3
        traits["core"], traits["radius"], traits["arm"] = core, core if is_ball else radius, 0 if is_ball else radius
    traits["sensor"], traits["watches"] = spec.type == "sensor", spec.type == "sensor" or spec.events
    traits["friction"] = spec.friction
    traits["concave"], traits["loose"] = form.concave, spec.type == "kinematic"
    return traits
