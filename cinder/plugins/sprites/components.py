"""Flat pictures in the world."""

from copy import copy

import numpy as np

from cinder import Component, fields
from cinder.extend import Array, AssetServer, fields_of
from cinder.plugins.sprites.tiles import parse_tiles, tiles_entry

_MOST = 4096


@fields.checked
class _Sheet(Component):
    texture: fields.Asset = fields.Asset(doc="An image, which may be a sheet of frames. Without one it is plain white.")
    columns: fields.Int = fields.Int(1, min=1, max=_MOST, doc="Frames across the sheet.")
    rows: fields.Int = fields.Int(1, min=1, max=_MOST, doc="Frames down the sheet.")
    margin: fields.Int = fields.Int(0, min=0, max=_MOST, doc="Pixels round the edge of the sheet.")
    spacing: fields.Int = fields.Int(0, min=0, max=_MOST, doc="Pixels between its frames.")
    color: fields.Color = fields.Color(doc="Multiplies the image.")
    order: fields.Int = fields.Int(0, doc="A higher order is drawn on top. Within one order, the nearer is on top.")
    unlit: fields.Bool = fields.Bool(True, doc="False lets the lights shine on it.")
    alpha_cutoff: fields.Float = fields.Float(
        0.0, min=0, max=1, doc="Above 0, it is solid where its alpha reaches this: it has depth, and casts shadows."
    )

    def __init_subclass__(cls) -> None:
        """Each class gets fields of its own, so that messages name it."""
        for name, field in fields_of(_Sheet).items():
            setattr(cls, name, own := copy(field))
            own.__set_name__(cls, name)
        super().__init_subclass__()


@fields.checked
class Sprite(_Sheet):
    """A picture, or one frame of a sheet. It is centred, and faces +Z."""

    frame: fields.Int = fields.Int(0, min=0, doc="From the top left, row by row. Past the last, they start again.")
    size: fields.Vec2 = fields.Vec2(1.0, min=0, doc="Width and height, in metres.")
    filter: fields.Enum = fields.Enum(["linear", "nearest"], doc="`nearest` keeps pixel art crisp.")
    pivot: fields.Vec2 = fields.Vec2(0.5, doc="The point at the entity, from [0, 0] at the bottom left to [1, 1].")
    flip_x: fields.Bool = fields.Bool(False, doc="Mirrors it about its pivot, left to right.")
    flip_y: fields.Bool = fields.Bool(False, doc="Mirrors it about its pivot, top to bottom.")
    billboard: fields.Bool = fields.Bool(False, doc="Whether it faces each camera.")
    upright: fields.Bool = fields.Bool(False, doc="Whether a billboard turns only about the entity's Y.")


@fields.checked
class Flipbook(Component):
    """Steps the `frame` of the entity's `Sprite`, on ticks."""

    first: fields.Int = fields.Int(0, min=0)
    last: fields.Int = fields.Int(-1, min=-1, doc="-1 is the last of the sheet. One below `first` plays backwards.")
    fps: fields.Float = fields.Float(10.0, min=0, doc="Frames a second.")
    mode: fields.Enum = fields.Enum(["loop", "once", "ping_pong"])
    playing: fields.Bool = fields.Bool(True, doc="The engine clears it when a `once` has ended.")
    progress: fields.Double = fields.Double(
        0.0, min=0, doc="Frames played since `first`, which the engine counts. Set 0 to start again."
    )


@fields.checked
class Tilemap(_Sheet):
    """A grid of frames from one sheet. Its top left corner is at the entity, and it faces +Z."""

    tiles: fields.String = fields.String(
        doc="A line for each row: frames with commas or spaces between, and -1 for none, or characters of `legend`."
    )
    legend: fields.String = fields.String(
        doc="The character for frame 0, for frame 1, and so on. A dot or a space that is not in it is no tile."
    )
    source: fields.Asset = fields.Asset(
        doc="In place of `tiles`: a CSV file of frames, or an array from `add_texture`."
    )
    tile_size: fields.Vec2 = fields.Vec2(1.0, min=0, doc="A tile's width and height, in metres.")
    filter: fields.Enum = fields.Enum(["nearest", "linear"])

    @staticmethod
    def filled_cells(assets: AssetServer, tiles: str, legend: str, source: str) -> Array:
        """For physics: whether each (row, column) of a tilemap with these fields has a tile."""
        if not source:
            return parse_tiles(tiles, legend) >= 0
        entry = tiles_entry(assets, assets.path_of(source))
        entry.kept = True
        return np.asarray(assets.value_of(entry) >= 0)
