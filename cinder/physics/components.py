"""What makes an entity solid, and what makes it move."""

from cinder.ecs import fields
from cinder.ecs.component import Component


class RigidBody(Component):
    """Lets physics move the entity. Changing its `Transform` teleports it. There is no damping."""

    type = fields.Enum(
        ["dynamic", "kinematic", "static"],
        doc="A kinematic body follows its Transform, and pushes and carries dynamic ones.",
    )
    mass = fields.Float(1.0, min=1e-6, doc="Kilograms.")
    velocity = fields.Vec3(doc="Metres a second, in world space. Only a dynamic body has one.")
    angular_velocity = fields.Vec3(doc="Degrees a second about the world's axes.")


class Collider(Component):
    """A solid shape, sized like `Mesh` and scaled by the transform. Without a `RigidBody` it is static."""

    shape = fields.Enum(["box", "sphere", "capsule", "cylinder"], doc="A round shape takes its widest scale.")
    size = fields.Vec3(1.0, min=0, doc="Scales the collider alone.")
    friction = fields.Float(0.7, min=0, doc="The coefficient between two colliders is the product of theirs.")
    restitution = fields.Float(0.0, min=0, max=1, doc="The share of its speed that a body keeps in a bounce on it.")
