"""Rapier's joints. Its first body is the other one, so that the entity's own turn or travel counts as positive."""

import math

import rapier3d as rapier
from rapier3d import JointAxesMask, JointAxis

from cinder.plugins.physics.backend import Link
from cinder.plugins.physics.rapier.numbers import pose_of
from cinder.plugins.physics.vectors import composed

_LOCKED = {
    "fixed": JointAxesMask.LOCKED_FIXED_AXES,
    "hinge": JointAxesMask.LOCKED_REVOLUTE_AXES,
    "ball": JointAxesMask.LOCKED_SPHERICAL_AXES,
    "slider": JointAxesMask.LOCKED_PRISMATIC_AXES,
    "spring": JointAxesMask.empty(),
}


def joint_for(link: Link) -> rapier.GenericJoint:
    joint, (own, other) = rapier.GenericJoint(_LOCKED[link.type]), link.ends
    joint.contacts_enabled, rotation = link.collide, other.rotation
    if link.limits and link.type == "slider":
        joint.set_limits(JointAxis.LIN_X, *link.limits)
    elif link.limits:  # it measures at most half a turn each way, so the frame is turned to the middle of the range
        middle, half = (link.limits[0] + link.limits[1]) / 2, (link.limits[1] - link.limits[0]) / 2
        rotation = composed(rotation, (math.sin(middle / 2), 0.0, 0.0, math.cos(middle / 2)))
        joint.set_limits(JointAxis.ANG_X, -half, half)
    if link.swing:
        joint.coupled_axes = JointAxesMask.ANG_Y | JointAxesMask.ANG_Z
        joint.set_limits(JointAxis.ANG_Y, -link.swing, link.swing)
    if link.type == "spring":
        joint.coupled_axes = JointAxesMask.LIN_AXES
    joint.local_frame1 = pose_of(other.position, rotation)
    joint.local_frame2 = pose_of(own.position, own.rotation)
    for axis in (JointAxis.LIN_X, JointAxis.ANG_X, JointAxis.ANG_Y, JointAxis.ANG_Z):
        joint.set_motor_model(axis, rapier.MotorModel.FORCE_BASED)
        if (link.stiffness or link.damping) and axis != JointAxis.LIN_X:
            joint.set_motor_position(axis, 0.0, link.stiffness, link.damping)
    return joint
