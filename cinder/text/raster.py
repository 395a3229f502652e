"""Draws a line as pixels. Each picture comes with where its top left corner is from the start of the baseline."""

import math
from collections.abc import Sequence

import numpy as np
import uharfbuzz as hb

from cinder.core.arrays import Array
from cinder.text.font import Font
from cinder.text.shaping import Glyph

_MOST_REACH = 8  # font sizes that a glyph may extend, whatever a damaged font says


def _bounds(glyph: Glyph, size: float, *, bold: bool = False) -> Array:
    """Left, bottom, right and top."""
    box = np.clip(glyph.face.box(glyph.number, bold=bold), -_MOST_REACH, _MOST_REACH)
    return np.asarray((box + (glyph.x, np.clip(glyph.y, -_MOST_REACH, _MOST_REACH)) * 2) * size)


def _around(bounds: Sequence[Array], margin: float) -> tuple[int, int, int, int]:
    corners = np.reshape(bounds or np.zeros(4), (-1, 2))
    (left, bottom), (right, top) = corners.min(axis=0) - margin, corners.max(axis=0) + margin
    return math.floor(left), math.floor(bottom), math.ceil(right), math.ceil(top)


def line_mask(font: Font, line: str, size: float, bold: bool, blur: float) -> tuple[Array, tuple[int, int]]:
    """How much of each pixel the glyphs that have no colours of their own cover, as bytes."""
    from PIL import Image, ImageFilter

    glyphs = [each for each in font.shaped(line).glyphs if not each.face.is_colored(each.number)]
    left, bottom, right, top = _around([_bounds(each, size, bold=bold) for each in glyphs], 1 + 2.5 * blur)
    drawing = hb.RasterDraw()
    drawing.extents = hb.RasterExtents(left, bottom, right - left, top - bottom, 0)
    for face, number, x, y in glyphs:
        drawing.transform = (size / face.units, 0, 0, size / face.units, x * size, y * size)
        drawing.draw_glyph(face.bold if bold else face.font, number)
    if (drawn := drawing.render()) is None:
        return np.zeros((1, 1), np.uint8), (0, 0)
    image = Image.frombytes("L", (right - left, top - bottom), drawn.buffer, "raw", "L", drawn.extents.stride, -1)
    return np.asarray(image.filter(ImageFilter.GaussianBlur(blur)) if blur else image), (left, -top)


def colored_line(font: Font, line: str, size: float) -> tuple[Array, tuple[int, int]]:
    """The glyphs that have colours of their own, as sRGB bytes with alpha."""
    from PIL import Image

    glyphs = [each for each in font.shaped(line).glyphs if each.face.is_colored(each.number)]
    bounds = [_bounds(each, size).round() for each in glyphs]
    left, bottom, right, top = _around(bounds, 1)
    image = Image.new("RGBA", (right - left, top - bottom))
    for glyph, (x, low, end, y) in zip(glyphs, (each.astype(int).tolist() for each in bounds), strict=True):
        if end > x and y > low:
            image.alpha_composite(
                Image.fromarray(glyph.face.picture(glyph.number, end - x, y - low)), (x - left, top - y)
            )
    return np.asarray(image), (left, -top)
