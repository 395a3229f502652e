"""Words in the world."""

from cinder import Component, fields


@fields.checked
class Text(Component):
    """Unlit text that is sharp at any size. It is centred, and faces +Z."""

    text: fields.Message = fields.Message(doc="Up to 4,096 characters, on any number of lines.")
    size: fields.Float = fields.Float(1.0, min=0, doc="Metres from line to line.")
    color: fields.Color = fields.Color(doc="Colour emoji take only its alpha.")
    billboard: fields.Bool = fields.Bool(False, doc="Whether it faces each camera.")
    upright: fields.Bool = fields.Bool(False, doc="Whether a billboard turns only about the entity's Y.")
    font: fields.Asset = fields.Asset(doc="A TrueType or OpenType file, in place of the built-in font.")
    bold: fields.Bool = fields.Bool(False)
    width: fields.Float = fields.Float(0.0, min=0, doc="Metres at which lines wrap, or 0 for never.")
    align: fields.Enum = fields.Enum(["center", "left", "right"], doc="Of its lines with each other.")
    pivot: fields.Vec2 = fields.Vec2(0.5, doc="The point at the entity, from [0, 0] at the bottom left to [1, 1].")
    order: fields.Int = fields.Int(0, doc="A higher order is drawn on top, as with sprites.")
