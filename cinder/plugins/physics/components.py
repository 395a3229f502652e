"""What makes an entity solid, what makes it move, and what holds it to another."""

from cinder import Component, Transform, fields

_AXES = ["none", "x", "y", "z", "xy", "xz", "yz", "xyz"]


@fields.checked
class RigidBody(Component, needs=[Transform]):
    """Lets physics move the entity. Changing its `Transform` teleports it.

    Its shape is its own `Collider` together with those of the descendants that have no `RigidBody` of their own.
    """

    type: fields.Enum = fields.Enum(
        ["dynamic", "kinematic", "static"],
        doc="A kinematic body follows its Transform, and pushes and carries dynamic ones.",
    )
    mass: fields.Float = fields.Float(1.0, min=1e-6, doc="Kilograms.")
    center_of_mass: fields.Vec3 = fields.Vec3(
        doc="Metres along its own axes. While this and `inertia` are zero, it is the middle of the colliders."
    )
    inertia: fields.Vec3 = fields.Vec3(
        min=0, doc="Kilogram square metres about its own axes. Each that is 0 follows from the colliders and `mass`."
    )
    velocity: fields.Vec3 = fields.Vec3(doc="Metres a second, in world space. A kinematic body is moved by it too.")
    angular_velocity: fields.Vec3 = fields.Vec3(doc="Degrees a second about the world's axes.")
    damping: fields.Float = fields.Float(
        0.0, min=0, doc="Drag: after t seconds the velocity is exp(-damping * t) of what it was."
    )
    angular_damping: fields.Float = fields.Float(0.0, min=0, doc="The same for spin. Without it a ball rolls for ever.")
    gravity_scale: fields.Float = fields.Float(1.0, doc="Multiplies gravity for this body.")
    lock_position: fields.Enum = fields.Enum(_AXES, doc="The world's axes along which physics does not move it.")
    lock_rotation: fields.Enum = fields.Enum(
        _AXES, doc='Its own axes about which physics does not turn it. "xz" keeps it upright.'
    )
    family: fields.Entity = fields.Entity(doc="Bodies that name the same entity here pass through each other.")
    can_sleep: fields.Bool = fields.Bool(
        True, doc="Whether it may stop being simulated once it has been still for two seconds."
    )
    sleeping: fields.Bool = fields.Bool(
        False, doc="Whether it is asleep. Set it to start a body asleep, or clear it to wake one."
    )


@fields.checked
class Collider(Component):
    """A solid shape, sized like `Mesh` and scaled by the transform. Without a `RigidBody` it is static."""

    shape: fields.Enum = fields.Enum(
        ["box", "sphere", "capsule", "cylinder", "hull", "mesh", "heightfield", "tilemap"],
        doc="`hull` wraps a model, `mesh` is the model's triangles, and `tilemap` is the entity's tiles.",
    )
    size: fields.Vec3 = fields.Vec3(1.0, min=0, doc="Scales the collider alone.")
    offset: fields.Vec3 = fields.Vec3(doc="Moves the collider alone, in the entity's own space.")
    source: fields.Asset = fields.Asset(
        doc="A heightfield's grey image, or a model to use in place of the entity's `Model` or `Mesh.source`."
    )
    friction: fields.Float = fields.Float(
        0.7, min=0, doc="The coefficient between two colliders is the product of theirs."
    )
    restitution: fields.Float = fields.Float(
        0.0, min=0, max=1, doc="A bounce keeps the product of the two colliders' of its speed."
    )
    layer: fields.String = fields.String("default", doc="One of the project's `subsystems.physics.layers`.")
    trigger: fields.Bool = fields.Bool(
        False, doc="A trigger stops nothing, and sends `TriggerEnter` and `TriggerExit`."
    )
    events: fields.Bool = fields.Bool(False, doc="Whether it sends `CollisionEnter` and `CollisionExit`.")
    touching: fields.Int = fields.Int(
        0, min=0, doc="Set by physics, with `trigger` or `events`: how many things it touches."
    )


@fields.checked
class Joint(Component):
    """Holds the entity's body to another, as the two stand on the joint's first tick.

    For several joints on one body, put each on a child entity.
    """

    type: fields.Enum = fields.Enum(
        ["fixed", "hinge", "ball", "slider", "spring"],
        doc="A hinge turns about `axis`, a ball joint every way, a slider moves along `axis`, and a spring pulls.",
    )
    other: fields.Entity = fields.Entity(doc="What it is joined to. With none, that is the world.")
    anchor: fields.Vec3 = fields.Vec3(doc="The pivot, in the entity's own space, which its scale stretches.")
    axis: fields.Vec3 = fields.Vec3((0, 1, 0), doc="A direction in the entity's own axes.")
    collide: fields.Bool = fields.Bool(False, doc="Whether the two bodies still collide with each other.")
    limits: fields.Vec2 = fields.Vec2(
        doc="Low and high, in degrees about `axis` or metres along it, from where it was joined. Equal means none."
    )
    swing: fields.Float = fields.Float(
        0.0, min=0, max=179, doc="The most degrees that a ball joint's `axis` can lean, or 0 for no limit."
    )
    motor: fields.Enum = fields.Enum(
        ["off", "speed", "position"], doc="What `target` is, for a hinge or a slider that drives itself."
    )
    target: fields.Float = fields.Float(
        0.0, doc="Degrees or metres, a second for `speed`. Positive is anticlockwise about `axis`, or along it."
    )
    strength: fields.Float = fields.Float(1000.0, min=0, doc="The most newtons or newton metres that the motor gives.")
    max_speed: fields.Float = fields.Float(
        0.0, min=0, doc="The most degrees or metres a second at which the motor drives, or 0 for no limit."
    )
    follows: fields.Entity = fields.Entity(doc="Another Joint's entity, which this one's motor keeps in step with.")
    ratio: fields.Float = fields.Float(
        1.0, doc="Its degrees or metres for each of those of the joint that it `follows`."
    )
    offset: fields.Float = fields.Float(0.0, doc="Its `position` when that of the joint that it `follows` is 0.")
    stiffness: fields.Float = fields.Float(
        0.0, min=0, doc="A spring back to where it was joined: newtons a metre, or newton metres a radian."
    )
    damping: fields.Float = fields.Float(
        0.0, min=0, doc="Resists its motion: newtons for a metre a second, or newton metres for a radian a second."
    )
    break_force: fields.Float = fields.Float(
        0.0, min=0, doc="Newtons past which physics clears `enabled`, or 0 for never."
    )
    position: fields.Float = fields.Float(
        0.0, doc="Set by physics: degrees or metres from where it was joined. It counts whole turns."
    )
    speed: fields.Float = fields.Float(0.0, doc="Set by physics: degrees or metres a second.")
    enabled: fields.Bool = fields.Bool(True, doc="Physics clears it when the joint breaks, or `other` is despawned.")
    bound: fields.Bool = fields.Bool(
        False, doc="Set by physics once the next three are. Clear it to join the two as they stand now."
    )
    other_anchor: fields.Vec3 = fields.Vec3(doc="Set by physics: the pivot, in metres along the axes of `other`.")
    other_rotation: fields.Quat = fields.Quat(
        doc="Set by physics: the entity's rotation relative to `other` when they were joined."
    )
    length: fields.Float = fields.Float(0.0, min=0, doc="Set by physics: a spring's metres at rest. You can change it.")
