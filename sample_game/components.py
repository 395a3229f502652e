"""What the sample game's entities can be."""

from cinder import Component, fields


class Player(Component):
    """A body that the `move` action pushes over the ground."""

    acceleration = fields.Float(14.0, min=0, doc="Metres per second squared, at full tilt.")


class Orbit(Component):
    """Circles its parent's Y axis, rising and falling."""

    radius = fields.Float(1.0, min=0)
    height = fields.Float(1.0)
    speed = fields.Float(1.0, doc="Radians a second.")
    phase = fields.Float(0.0, doc="Radians.")


class Recycled(Component):
    """A body that is dropped in again when it has fallen off the world."""

    start = fields.Vec3((0, 8, 0))
    floor = fields.Float(-12.0, doc="The height below which it counts as lost.")
