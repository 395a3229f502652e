"""Models, and the parts that they are made of."""

from cinder.assets.model import MAX_MORPH_TARGETS
from cinder.ecs import fields
from cinder.ecs.component import Component


@fields.checked
class Model(Component):
    """A model's file. Each of its nodes becomes a descendant entity, called `OWNER/NODE`."""

    source: fields.Asset = fields.Asset(
        doc="A .gltf, .glb, .obj or .stl file. `FILE#NAME` takes a scene other than its default one."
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
