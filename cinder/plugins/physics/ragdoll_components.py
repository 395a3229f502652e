"""A skinned model that goes limp, and the bodies that stand in for its bones."""

from cinder import Component, Transform, fields
from cinder.extend import DoubleWeights


@fields.checked
class Ragdoll(Component, needs=[Transform]):
    """Lets physics move the bones of the entity's skinned `Model`, from the pose and the motion that they have.

    Meanwhile the entity's own body or character, or a character that is its parent, is set aside.
    """

    active: fields.Bool = fields.Bool(True, doc="Clear it to hand the bones back to the animation.")
    fade: fields.Float = fields.Float(0.15, min=0, doc="Seconds over which the one pose is blended into the other.")
    weight: fields.Float = fields.Float(
        0.0, min=0, max=1, doc="Set by physics: from 0 for the animation's pose to 1 for its own."
    )
    mass: fields.Float = fields.Float(70.0, min=0.001, doc="Kilograms. This and the rest count when it goes limp.")
    swing: fields.Float = fields.Float(50.0, min=1, max=179, doc="Degrees that each bone can lean from that pose.")
    twist: fields.Float = fields.Float(25.0, min=1, max=160, doc="Degrees that each can turn about itself, each way.")
    layer: fields.String = fields.String("default", doc="One of the project's `subsystems.physics.layers`.")


@fields.checked
class Limb(Component, needs=[Transform]):
    """Physics spawns one entity with this for each of a ragdoll's larger bones, and despawns it again."""

    ragdoll: fields.Entity = fields.Entity(doc="The entity with the `Ragdoll`.")
    bone: fields.Entity = fields.Entity(doc="The model's node that it moves.")
    played: DoubleWeights = DoubleWeights(7, doc="The engine's own: the bone's local pose without physics.")
    shown: DoubleWeights = DoubleWeights(7, doc="The engine's own: the pose that physics last gave the bone.")
