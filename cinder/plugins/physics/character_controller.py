"""The character controller's component. Physics moves it; animation can steer it."""

from cinder import Component, Transform, fields


@fields.checked
class CharacterController(Component, needs=[Transform]):
    """An upright capsule that walks: it slides along walls, climbs steps and rides platforms.

    The entity's position is at the feet, and gravity applies. Scale and rotation do not change the capsule.
    """

    radius: fields.Float = fields.Float(0.3, min=0.01, doc="Metres.")
    height: fields.Float = fields.Float(
        1.8, min=0.02, doc="Metres from the feet to the top of the head, and at least two radii."
    )
    step_height: fields.Float = fields.Float(
        0.3, min=0, doc="The tallest ledge that it walks up or down without leaving the ground."
    )
    max_slope: fields.Float = fields.Float(
        45.0, min=0, max=89, doc="The steepest ground that it stands on, in degrees."
    )
    move: fields.Vec3 = fields.Vec3(
        doc="The wanted horizontal velocity, in metres a second in world space. Kept until changed."
    )
    jump: fields.Float = fields.Float(
        0.0, min=0, doc="An upward speed, taken once when grounded, and then set back to 0."
    )
    grounded: fields.Bool = fields.Bool(False, doc="Whether it stood on something at the end of the last tick.")
    velocity: fields.Vec3 = fields.Vec3(
        doc="How fast it really moved in the last tick, apart from `ground_velocity`. Set y to throw it upwards."
    )
    ground: fields.Entity = fields.Entity(doc="Set by physics: what it stands on.")
    ground_velocity: fields.Vec3 = fields.Vec3(
        doc="Set by physics: how fast the ground carries it. A jump keeps that speed."
    )
    gravity_scale: fields.Float = fields.Float(1.0, min=0, doc="Multiplies the downward part of gravity.")
    strength: fields.Float = fields.Float(
        500.0, min=0, doc="The most force, in newtons, with which it pushes a dynamic body."
    )
    mass: fields.Float = fields.Float(
        70.0,
        min=0,
        doc="Kilograms. It weighs on a dynamic body, and gives way to one of four times this. With 0 it does neither.",
    )
    layer: fields.String = fields.String("default", doc="One of the project's `subsystems.physics.layers`.")
    events: fields.Bool = fields.Bool(False, doc="Whether it sends `CollisionEnter` and `CollisionExit`.")
    touching: fields.Int = fields.Int(0, min=0, doc="Set by physics, with `events`: how many things it touches.")
