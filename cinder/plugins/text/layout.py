"""Places a text's glyphs. Lengths are in font sizes, with Y up."""

from typing import NamedTuple

import numpy as np

from cinder.extend import LINE_HEIGHT, Array, Font
from cinder.plugins.text.glyphs import Glyphs

_ALIGNMENTS = {"left": 0.0, "center": 0.5, "right": 1.0}


class Block(NamedTuple):
    glyphs: Array
    """(n, 8): where each is from the block's bottom left corner, and its record."""
    width: float
    height: float


def lay_out(glyphs: Glyphs, font: Font, text: str, width: float, align: str, bold: bool) -> Block:
    """It is as wide as its longest line. Capitals are centred in a line's height."""
    text = font.prepared(text)
    lines = list(map(font.shaped, font.wrapped(text, width) if width else text.split("\n")))
    widest, rows = max(line.width for line in lines), []
    for number, line in enumerate(reversed(lines)):
        left = _ALIGNMENTS.get(align, 0.5) * (widest - line.width)
        baseline = (number + 0.5) * LINE_HEIGHT - font.capital_height / 2
        for face, glyph, x, y in line.glyphs:
            if record := glyphs.record(face, glyph, bold=bold):
                rows.append((left + x, baseline + y, *record))
    return Block(np.array(rows, np.float32).reshape(-1, 8), widest, len(lines) * LINE_HEIGHT)
