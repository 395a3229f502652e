"""Flat shapes over the finished frame, as plain data: the UI makes them, and `overlay` passes draw them."""

from dataclasses import dataclass

from cinder.extend import Array

QUAD_PARTS = 6
"""A quad is this many vec4f: those of `Quad` in ui_quad.wgsl."""


@dataclass(frozen=True, eq=False)
class Overlay:
    quads: Array
    """(count, QUAD_PARTS, 4) float32, back to front."""
    atlas: Array
    """(side, side, 4) sRGB bytes. A new array replaces it when it grows."""
    stamps: Array
    """For each row of the atlas, a number that rises when the row changes."""
