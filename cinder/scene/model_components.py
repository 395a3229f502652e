"""Models, and the parts that they are made of."""

from cinder.assets.model import FACTOR_FLOATS, MAX_MORPH_TARGETS, MOST_FACTORED
from cinder.ecs import fields
from cinder.ecs.component import Component


@fields.checked
class Model(Component):
    """A model's file. Each of its nodes becomes a descendant entity, called `OWNER/NODE`."""

    source: fields.Asset = fields.Asset(
        doc="A glTF, FBX, OBJ, STL or PLY file. `FILE#NAME` takes a scene other than its default one."
    )
    variant: fields.String = fields.String(doc="One of the file's sets of materials.")
    level: fields.Bool = fields.Bool(False, doc="Whether its nodes' properties and names become components.")
    light_units: fields.Enum = fields.Enum(
        ["blender", "unitless"], doc="Of a level: `blender` divides its lights by 683, and `unitless` leaves them."
    )


@fields.checked
class MaterialFactors(Component):
    """On a model's node whose materials a clip animates."""

    values: fields.Weights = fields.Weights(
        FACTOR_FLOATS * MOST_FACTORED,
        doc="For each material: base colour, emissive colour, its strength, metallic and roughness.",
    )


@fields.checked
class Morph(Component):
    """Overrides the morph weights of a model's node or, on the model's own entity, of all its nodes."""

    weights: fields.Weights = fields.Weights(
        MAX_MORPH_TARGETS, doc="One for each target, in the file's order; the rest are 0."
    )


@fields.checked
class NoMesh(Component):
    """On a model's node: its mesh is not drawn. In a scene, `Mesh = false` gives it."""


@fields.checked
class ModelNode(Component, derived=True, sealed=True):
    """Says which node of which model an entity is."""

    owner: fields.Entity = fields.Entity()
    model: fields.Int = fields.Int(doc="A number that the models subsystem gave the file.")
    node: fields.Int = fields.Int()
