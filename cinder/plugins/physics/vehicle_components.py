"""A car, and its wheels."""

from cinder import Component, Transform, fields


@fields.checked
class Vehicle(Component, needs=[Transform]):
    """Drives a dynamic body that faces -Z, on the descendants that have a `Wheel`."""

    throttle: fields.Float = fields.Float(0.0, min=-1, max=1, doc="Positive is forward. Kept until changed.")
    steer: fields.Float = fields.Float(0.0, min=-1, max=1, doc="Positive is right.")
    brake: fields.Float = fields.Float(0.0, min=0, max=1, doc="The share of `brake_force`.")
    engine_force: fields.Float = fields.Float(
        6000.0, min=0, doc="Newtons from rest at full throttle, shared among the driven wheels."
    )
    top_speed: fields.Float = fields.Float(
        50.0, min=0.01, doc="Metres a second. The engine's force falls with the square of the speed, to nothing here."
    )
    brake_force: fields.Float = fields.Float(24000.0, min=0, doc="Newtons, shared among all the wheels.")
    max_steer: fields.Float = fields.Float(30.0, min=0, max=80, doc="Degrees at full lock.")
    speed: fields.Float = fields.Float(0.0, doc="Set by physics: metres a second, forward.")


@fields.checked
class Wheel(Component, needs=[Transform]):
    """Goes below a `Vehicle`, where the wheel's centre is when that stands still. Physics moves and turns the entity.

    It has no `Collider`. The defaults suit a car of 1,200 kg.
    """

    radius: fields.Float = fields.Float(0.35, min=0.001, doc="Metres, whatever the scale.")
    steers: fields.Bool = fields.Bool(False)
    driven: fields.Bool = fields.Bool(False, doc="Whether the engine turns it.")
    travel: fields.Float = fields.Float(0.2, min=0, doc="Metres that the suspension gives, up or down.")
    stiffness: fields.Float = fields.Float(35000.0, min=0, doc="Of the suspension, in newtons a metre.")
    damping: fields.Float = fields.Float(3500.0, min=0, doc="Of the suspension, in newtons for a metre a second.")
    grip: fields.Float = fields.Float(
        1.5, min=0, doc="The coefficient of friction is this times the ground's `Collider.friction`."
    )
    rolling_resistance: fields.Float = fields.Float(0.015, min=0, doc="The share of its load with which it drags.")
    grounded: fields.Bool = fields.Bool(False, doc="Set by physics: whether it touches anything.")
    slip: fields.Float = fields.Float(0.0, min=0, doc="Set by physics: metres a second at which it skids.")
    compression: fields.Float = fields.Float(0.0, doc="Set by physics: metres above where it was put.")
    steering: fields.Float = fields.Float(0.0, doc="Set by physics: degrees to the right.")
    roll: fields.Float = fields.Float(0.0, doc="Set by physics: degrees that it has turned forward, up to 360.")
    roll_speed: fields.Float = fields.Float(0.0, doc="Set by physics: degrees a second.")
