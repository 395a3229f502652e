"""A landscape."""

from cinder import Component, fields

LAYERS = ("base", "red", "green", "blue")


@fields.checked
class Terrain(Component):
    """A heightmap, drawn just where a heightfield `Collider` of it is. It is a metre square, and up to one high."""

    source: fields.Asset = fields.Asset(doc="A grey image of 8 or 16 bits, seen from above with its top towards -Z.")
    map: fields.Asset = fields.Asset(
        doc="An image over the whole terrain, whose channels say how much of each layer shows."
    )
    base: fields.Asset = fields.Asset(doc="The image that shows where the map is black. Without one it is white.")
    red: fields.Asset = fields.Asset(doc="The image that shows where the map is red.")
    green: fields.Asset = fields.Asset(doc="The image that shows where the map is green.")
    blue: fields.Asset = fields.Asset(doc="The image that shows where the map is blue.")
    tiling: fields.Vec4 = fields.Vec4(4.0, min=1e-3, doc="Metres after which each of those four images repeats.")
