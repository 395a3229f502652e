"""Where an entity is."""

from typing import TYPE_CHECKING, TypedDict, Unpack

import numpy as np

from cinder.core import math3d
from cinder.core.arrays import Array, read_only
from cinder.core.errors import EcsError
from cinder.ecs import fields
from cinder.ecs.component import Component


class _TransformValues(TypedDict, total=False):
    position: fields.Vectors
    rotation: fields.Vectors
    scale: fields.Vectors | fields.Number


class _Placed:
    """What follows from a position, a rotation and a scale, for one entity or for columns."""

    if TYPE_CHECKING:
        position: fields.Vec3
        rotation: fields.Quat
        scale: fields.Vec3

    @property
    def forward(self) -> Array:
        """The direction of its -Z."""
        return read_only(0.0 - self._axes()[..., 2])

    @property
    def right(self) -> Array:
        """The direction of its +X."""
        return read_only(self._axes()[..., 0])

    @property
    def up(self) -> Array:
        """The direction of its +Y."""
        return read_only(self._axes()[..., 1])

    @property
    def euler(self) -> Array:
        """Its rotation as (pitch, yaw, roll) in degrees. Set it whole."""
        return read_only(math3d.euler_from_quat(np.asarray(self.rotation, float)))

    @euler.setter
    def euler(self, degrees: fields.Vectors) -> None:
        self.rotation = math3d.quat_from_euler(_EULER.coerce(degrees))

    def to_world(self, points: fields.Vectors) -> Array:
        """Converts points from its own space to the space around it. For a `Transform`, that is the parent's."""
        moved = np.einsum("...ij,...j->...i", self._linear(), _POINTS.coerce(points))
        return np.asarray(moved + np.asarray(self.position))

    def to_local(self, points: fields.Vectors) -> Array:
        """The opposite of `to_world`."""
        offsets = _POINTS.coerce(points) - np.asarray(self.position, float)
        try:
            return np.asarray(np.einsum("...ij,...j->...i", np.linalg.inv(self._linear()), offsets))
        except np.linalg.LinAlgError:
            raise EcsError("`to_local` needs a scale that is not 0") from None

    def _axes(self) -> Array:
        return math3d.quat_to_matrix(np.asarray(self.rotation, float))

    def _linear(self) -> Array:
        return np.asarray(self._axes() * np.asarray(self.scale)[..., None, :])


@fields.checked
class Transform(Component, _Placed):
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

    def look_at(self, point: fields.Vectors) -> None:
        """Turns its -Z to a point of the parent's space, with no roll. One that is at the point stays as it is."""
        ahead = LOOK_AT.coerce(point) - np.asarray(self.position, float)
        turned = math3d.quat_from_matrix(math3d.basis_looking_along(ahead))
        self.rotation = np.where(ahead.any(axis=-1, keepdims=True), turned, self.rotation)

    def rotate(self, axis: fields.Vectors, degrees: fields.Numbers) -> None:
        """Turns anticlockwise about an axis of the parent's space. For columns, each is one value or one for each."""
        axes, half = _AXIS.coerce(axis).astype(float), np.radians(_DEGREES.coerce(degrees))[..., None] / 2
        if not axes.any(axis=-1).all():
            raise EcsError("`rotate` needs an axis that is not zero, such as (0, 1, 0)")
        parts = math3d.normalized(axes) * np.sin(half), np.cos(half) + 0 * axes[..., :1]
        turned = math3d.quat_product(np.concatenate(parts, axis=-1), np.asarray(self.rotation, float))
        self.rotation = math3d.normalized(turned)


LOOK_AT = fields.Vec3()
LOOK_AT.__set_name__(Transform, "look_at")
_AXIS, _EULER, _POINTS, _DEGREES, _ROTATION = *(fields.Vec3() for _ in range(3)), fields.Double(), fields.Quat()
_AXIS.label, _EULER.label, _POINTS.label, _DEGREES.label = "axis", "euler", "points", "degrees"
_ROTATION.label = "a rotation"


def slerp(start: fields.Vectors, end: fields.Vectors, share: fields.Numbers) -> Array:
    """Returns the quaternion that is `share` of the shortest way between two rotations. Each may be one or many."""
    first, last = (_ROTATION.coerce(each).astype(float) for each in (start, end))
    return math3d.quat_slerp(first, last, np.asarray(share, float))


def rotation_towards(position: Array, target: Array) -> Array:
    """The rotation that points -Z from `position` at `target`."""
    if (position == target).all(axis=-1).any():
        raise EcsError("`look_at` is the entity's own position, which gives no direction")
    return math3d.quat_from_matrix(math3d.basis_looking_along(target.astype(float) - position))


@fields.checked
class WorldTransform(Component, _Placed, derived=True, sealed=True):
    """The transform with every parent's applied. Each entity with a `Transform` has one, and it is read-only."""

    matrix: fields.Matrix = fields.Matrix(doc="Acts on column vectors: `matrix @ [x, y, z, 1]`.")
    position: fields.Vec3 = fields.Vec3()
    rotation: fields.Quat = fields.Quat()
    scale: fields.Vec3 = fields.Vec3(1.0)
    shown_position: fields.Vec3 = fields.Vec3(
        doc="Where it is drawn this frame, between two ticks. Cameras should follow this."
    )

    def _linear(self) -> Array:
        return np.asarray(self.matrix, float)[..., :3, :3]  # which may be sheared
