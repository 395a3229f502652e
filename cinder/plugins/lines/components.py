"""Ribbons that face the camera."""

from cinder import Component, fields
from cinder.extend import Weights

TRAIL_POINTS = 32


@fields.checked
class _Ribbon(Component):
    width: fields.Float = fields.Float(0.1, min=0, doc="In `units`. The Transform's scale does not change it.")
    units: fields.Enum = fields.Enum(["metres", "pixels"])
    color: fields.Color = fields.Color()
    order: fields.Int = fields.Int(0, doc="A higher order is drawn on top, as with sprites.")


@fields.checked
class Line(_Ribbon):
    """An unlit line from `start` to `end`, or along a path. Its points are in the entity's space."""

    start: fields.Vec3 = fields.Vec3()
    end: fields.Vec3 = fields.Vec3((0, 0, -1))
    source: fields.Asset = fields.Asset(doc="In place of `start` and `end`: a path from `add_line`.")


@fields.checked
class Trail(_Ribbon):
    """An unlit ribbon through the places where the entity has been."""

    seconds: fields.Float = fields.Float(0.5, min=1e-3, doc="How far back it goes.")
    taper: fields.Float = fields.Float(1.0, min=0, max=1, doc="The share of its width that its tail has lost.")
    fade: fields.Float = fields.Float(1.0, min=0, max=1, doc="The share of its alpha that its tail has lost.")
    emitting: fields.Bool = fields.Bool(True, doc="False lets what there is run out.")
    count: fields.Int = fields.Int(
        0, min=0, max=TRAIL_POINTS, doc="How many points it has, which the engine counts. Set 0 to clear it."
    )
    points: Weights = Weights(4 * TRAIL_POINTS, doc="Set by the engine: x, y, z and age in seconds, newest first.")
