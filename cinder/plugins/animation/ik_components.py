"""Components that turn joints after their clips have, so that a hand or a foot is where it should be."""

from cinder import Component, Transform, fields
from cinder.extend import Weights

_TARGET = "With none, `point` is in the world."
_POINT = "In the target's own space."
_WEIGHT = "From 0, which leaves the clip's pose, to 1."
_STORED = "The engine's own: the rotations that it found, and those that it left."


@fields.checked
class TwoBoneIk(Component, needs=[Transform]):
    """On a hand or a foot: bends the two joints above it, so that it reaches a point."""

    target: fields.Entity = fields.Entity(doc=_TARGET)
    point: fields.Vec3 = fields.Vec3(doc=_POINT)
    pole: fields.Entity = fields.Entity(doc="What the elbow or the knee points at. With none, it bends as it was bent.")
    align: fields.Bool = fields.Bool(
        False, doc="Whether it takes the target's rotation. If not, it keeps the clip's in the world."
    )
    weight: fields.Float = fields.Float(1.0, min=0, max=1, doc=_WEIGHT)
    stored: Weights = Weights(24, doc=_STORED)


@fields.checked
class LookAt(Component, needs=[Transform]):
    """On a head, an eye or a turret: turns it towards a point."""

    target: fields.Entity = fields.Entity(doc=_TARGET)
    point: fields.Vec3 = fields.Vec3(doc=_POINT)
    axis: fields.Vec3 = fields.Vec3((0, 0, 1), doc="The direction of its face, in its own axes.")
    max_angle: fields.Float = fields.Float(
        90.0, min=0, max=180, doc="The most degrees that it turns from the clip's pose."
    )
    weight: fields.Float = fields.Float(1.0, min=0, max=1, doc=_WEIGHT)
    stored: Weights = Weights(8, doc=_STORED)
