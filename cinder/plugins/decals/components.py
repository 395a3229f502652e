"""What paints other surfaces."""

from cinder import Component, fields


@fields.checked
class Decal(Component):
    """Paints the opaque surfaces inside the transform's unit cube. It projects along -Y, with the image's top at -Z."""

    texture: fields.Asset = fields.Asset(doc="An image, with its alpha. Without one it is plain white.")
    color: fields.Color = fields.Color(doc="Multiplies the image.")
    order: fields.Int = fields.Int(0, doc="A higher order is painted on top.")
    max_angle: fields.Float = fields.Float(
        180.0, min=0, max=180, doc="It fades out on surfaces that face this many degrees away from its +Y."
    )
