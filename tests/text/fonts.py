"""Builds small fonts, whose glyphs have shapes that a test can compute. An em and each advance are 1,000 units."""

import io

import numpy as np
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.t2CharStringPen import T2CharStringPen
from fontTools.pens.ttGlyphPen import TTGlyphPen
from fontTools.ttLib import newTable
from fontTools.ttLib.tables.sbixGlyph import Glyph
from fontTools.ttLib.tables.sbixStrike import Strike

from tests.drawing import png

JAPANESE = "吾輩は猫である名前まだ無いどこで生れたかとん見当がつぬ。、「」ょっー"


def _box(left, bottom, right, top):
    def draw(pen):
        pen.moveTo((left, bottom))
        for corner in (left, top), (right, top), (right, bottom):
            pen.lineTo(corner)
        pen.closePath()

    return draw


def _arch(pen):
    """A parabola 800 wide and 700 high, so with two thirds of that area."""
    pen.moveTo((100, 0))
    pen.qCurveTo((500, 1400), (900, 0))
    pen.closePath()


_SHAPES = {
    ".notdef": _box(400, 0, 600, 100),
    "box": _box(100, 0, 900, 700),
    "arch": _arch,
    "upper": _box(100, 350, 900, 700),
    "lower": _box(100, 0, 900, 350),
    "emoji": _box(100, 0, 900, 700),
    "space": lambda pen: None,
}


def font(*, outlines="glyf", color=None):
    """`H` and the Japanese are boxes, and `A` an arch. With `color`, it has only `1` and `😀`, red over blue."""
    builder = FontBuilder(1000, isTTF=outlines == "glyf")
    builder.setupGlyphOrder(list(_SHAPES))
    names = {"😀": "emoji", "1": "space"} if color else {"A": "arch", **dict.fromkeys("H" + JAPANESE, "box")}
    builder.setupCharacterMap({ord(each): name for each, name in (names | {" ": "space"}).items()})
    pens = {name: TTGlyphPen(None) if builder.isTTF else T2CharStringPen(1000, None) for name in _SHAPES}
    for name, pen in pens.items():
        _SHAPES[name](pen)
    if builder.isTTF:
        builder.setupGlyf({name: pen.glyph() for name, pen in pens.items()})
    else:
        builder.setupCFF("Test", {}, {name: pen.getCharString() for name, pen in pens.items()}, {})
    builder.setupHorizontalMetrics({name: (1000, 400 if name == ".notdef" else 100) for name in _SHAPES})
    builder.setupHorizontalHeader(ascent=900, descent=-100)
    if color == "layers":
        builder.setupCOLR({"emoji": [("upper", 0), ("lower", 1)]}, version=0)
        builder.setupCPAL([[(1, 0, 0, 1), (0, 0, 1, 1)]])
    elif color == "bitmaps":
        pixels = np.array([[(255, 0, 0)] * 80] * 35 + [[(0, 0, 255)] * 80] * 35, np.uint8)
        strike, builder.font["sbix"] = Strike(ppem=100), newTable("sbix")
        strike.glyphs["emoji"] = Glyph(glyphName="emoji", graphicType="png ", imageData=png(pixels), originOffsetX=10)
        builder.font["sbix"].strikes[100] = strike
    builder.save(file := io.BytesIO())
    return file.getvalue()
