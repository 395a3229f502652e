"""One font file, read by HarfBuzz. Lengths are in font sizes, with Y up."""

import io
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import uharfbuzz as hb

from cinder.core.arrays import Array
from cinder.core.errors import AssetError
from cinder.core.files import display_path, read_bytes

_BOLD = 0.035
_USUAL_CAPITALS = 0.7


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float


class Face:
    def __init__(self, name: str, data: bytes) -> None:
        self.name = name
        self._face = face = hb.Face(data)
        self.font, self.units = hb.Font(face), face.upem
        self.characters = frozenset(map(chr, face.unicodes))
        self.has_colors: bool = face.has_color_layers or face.has_color_paint or face.has_color_png
        self.is_colored = lru_cache(4096)(self._is_colored)

    @cached_property
    def bold(self) -> Any:
        """Its glyphs are thicker, and advance as far."""
        font = hb.Font(self._face)
        font.synthetic_bold = (_BOLD, _BOLD, True)
        return font

    @cached_property
    def capital_height(self) -> float:
        return self.box(self.font.get_nominal_glyph(ord("H"))).top if "H" in self.characters else _USUAL_CAPITALS

    def box(self, glyph: int, *, bold: bool = False) -> Box:
        if (extents := (self.bold if bold else self.font).get_glyph_extents(glyph)) is None:
            return Box(0, 0, 0, 0)
        left, top, width, height = (each / self.units for each in extents)
        return Box(left, top + height, left + width, top)

    def _is_colored(self, glyph: int) -> bool:
        face = self._face
        return self.has_colors and bool(
            face.glyph_has_color_paint(glyph) or face.get_glyph_color_layers(glyph) or self._png(glyph)
        )

    def _png(self, glyph: int) -> bytes:
        return bytes(self.font.get_glyph_color_png(glyph).data)

    def picture(self, glyph: int, width: int, height: int) -> Array:
        """A coloured glyph's `box`, as (height, width, 4) of sRGB bytes that are not premultiplied."""
        from PIL import Image

        if png := self._png(glyph):
            try:
                with Image.open(io.BytesIO(png), formats=["PNG"]) as image:
                    return np.asarray(image.convert("RGBA").resize((width, height), Image.Resampling.LANCZOS))
            except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
                return np.zeros((height, width, 4), np.uint8)
        left, bottom, right, top = (each * self.units for each in self.box(glyph))
        x, y, painter = width / max(right - left, 1), height / max(top - bottom, 1), hb.RasterPaint()
        painter.transform, painter.foreground = (x, 0, 0, y, -left * x, -bottom * y), hb.Color(255, 255, 255, 255)
        painter.extents = hb.RasterExtents(0, 0, width, height, 0)
        painter.paint_glyph(self.font, glyph)
        if (painted := painter.render()) is None:
            return np.zeros((height, width, 4), np.uint8)
        rows = (painted.buffer, "raw", "BGRa", painted.extents.stride, -1)
        return np.asarray(Image.frombytes("RGBA", (width, height), *rows))


@cache
def builtin_face() -> Face:
    """FiraGO, under the SIL Open Font License."""
    from pymupdf_fonts.FiraGO_Regular import fontbuffer

    return Face("the built-in font", fontbuffer)


def read_face(path: Path) -> Face:
    data = read_bytes(path)
    face = Face(f"`{path.name}`", data)
    if not face.characters or not {"glyf", "CFF ", "CFF2", "CBDT", "sbix"} & set(face.font.face.table_tags):
        cause = "; convert a web font to TTF or OTF" * data.startswith(b"wOF")
        raise AssetError(f"{display_path(path)} is not a scalable TrueType or OpenType font{cause}")
    return face
