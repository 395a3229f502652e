"""Where an entity is."""

from typing import TypedDict, Unpack

import numpy as np

from cinder.core import math3d
from cinder.core.arrays import Array
from cinder.core.errors import EcsError
from cinder.ecs import fields
from cinder.ecs.component import Component


class _TransformValues(TypedDict, total=False):
    position: fields.Vectors
    rotation: fields.Vectors
    scale: fields.Vectors | fields.Number


@fields.checked
class Transform(Component):
    """Position, rotation and scale relative to the parent. `look_at`, a point, can be given in place of `rotation`."""

    position: fields.Vec3 = fields.Vec3(doc="Metres.")
    rotation: fields.Quat = fields.Quat()
    scale: fields.Vec3 = fields.Vec3(1.0, doc="A negative scale mirrors.")

    def __init__(self, *, look_at: fields.Vectors | None = None, **values: Unpack[_TransformValues]) -> None:
        super().__init__(**values)
        if look_at is not None:
            if "rotation" in values:
                raise EcsError("a Transform takes `rotation` or `look_at`, not both")
            self.rotation = rotation_towards(self.position, LOOK_AT.coerce(look_at))

    def rotate(self, axis: fields.Vectors, degrees: fields.Numbers) -> None:
        """Turns anticlockwise about an axis of the parent's space. For columns, each is one value or one for each."""
        axes, half = _AXIS.coerce(axis).astype(float), np.radians(_DEGREES.coerce(degrees))[..., None] / 2
        if not axes.any(axis=-1).all():
            raise EcsError("`rotate` needs an axis that is not zero, such as (0, 1, 0)")
        turn, cosine = math3d.normalized(axes) * np.sin(half), np.cos(half)
        now = np.asarray(self.rotation, float)
        vector, scalar = now[..., :3], now[..., 3:]
        xyz = cosine * vector + scalar * turn + np.cross(turn, vector)  # the Hamilton product
        w = cosine * scalar - np.sum(turn * vector, axis=-1, keepdims=True)
        self.rotation = math3d.normalized(np.concatenate([xyz, w], axis=-1))


LOOK_AT = fields.Vec3()
LOOK_AT.__set_name__(Transform, "look_at")
_AXIS, _DEGREES = fields.Vec3(), fields.Double()
_AXIS.label, _DEGREES.label = "axis", "degrees"


def rotation_towards(position: Array, target: Array) -> Array:
    """The rotation that points -Z from `position` at `target`."""
    if (position == target).all(axis=-1).any():
        raise EcsError("`look_at` is the entity's own position, which gives no direction")
    return math3d.quat_from_matrix(math3d.basis_looking_along(target.astype(float) - position))


@fields.checked
class WorldTransform(Component, derived=True, sealed=True):
    """The transform with every parent's applied. Each entity with a `Transform` has one, and it is read-only."""

    matrix: fields.Matrix = fields.Matrix(doc="Acts on column vectors: `matrix @ [x, y, z, 1]`.")
    position: fields.Vec3 = fields.Vec3()
    rotation: fields.Quat = fields.Quat()
    scale: fields.Vec3 = fields.Vec3(1.0)
    shown_position: fields.Vec3 = fields.Vec3(
        doc="Where it is drawn this frame, between two ticks. Cameras should follow this."
    )
