"""The glyphs that have been drawn, in two textures: the curves of outlines, and the pictures of coloured ones."""

import numpy as np

from cinder.extend import Face, Image, LiveImage, Log, grown, linear_to_srgb, srgb_to_linear
from cinder.plugins.text.outlines import outline

Record = tuple[float, float, float, float, int, int]
"""A glyph's left, bottom, right and top; its first curve and how many there are, or else its cell and -1."""

_WIDTH = 1024  # texels in a row of curves, of which each takes two
_MOST_CURVES = _WIDTH * 8192 // 2
_CELL, _BORDER, _MOST_CELLS = 128, 4, 4096  # as in text.wgsl


class Glyphs:
    def __init__(self, log: Log) -> None:
        self._log = log
        self._records: dict[tuple[Face, int, bool], Record | None] = {}
        self._curves, self._curve_count = np.zeros((_WIDTH // 2, 8), np.float32), 0
        self._cells, self._cell_count = np.zeros((_CELL, _CELL, 4), np.uint8), 0
        self._shown = (0, 0)
        self.curves, self.pictures = LiveImage.showing(self._curve_image()), LiveImage.showing(self._picture_image())

    def record(self, face: Face, glyph: int, *, bold: bool) -> Record | None:
        """None for one with nothing to draw."""
        if (key := (face, glyph, bold and not face.is_colored(glyph))) not in self._records:
            self._records[key] = self._add_picture(face, glyph) if face.is_colored(glyph) else self._add_outline(*key)
        return self._records[key]

    def show(self) -> None:
        """Hands the GPU what has been added."""
        if self._shown[0] != self._curve_count:
            self.curves.show(self._curve_image())
        if self._shown[1] != self._cell_count:
            self.pictures.show(self._picture_image())
        self._shown = self._curve_count, self._cell_count

    def _curve_image(self) -> Image:
        return Image.of_numbers("glyph outlines", self._curves.reshape(-1, _WIDTH, 4))

    def _picture_image(self) -> Image:
        return Image.of("coloured glyphs", self._cells)

    def _add_outline(self, face: Face, glyph: int, bold: bool) -> Record | None:
        curves, first = outline(face, glyph, bold=bold), self._curve_count
        if not len(curves) or not self._has_room(first + len(curves) <= _MOST_CURVES):
            return None
        self._curve_count += len(curves)
        size = 1 << (self._curve_count - 1).bit_length()
        self._curves = grown(self._curves, size)[: max(size, _WIDTH // 2)]
        self._curves[first : self._curve_count, :6] = curves.reshape(-1, 6)
        (left, bottom), (right, top) = curves.min(axis=(0, 1)).tolist(), curves.max(axis=(0, 1)).tolist()
        return left, bottom, right, top, first, len(curves)

    def _add_picture(self, face: Face, glyph: int) -> Record | None:
        """Cells go in Z order, so that each stays in its place when the texture grows."""
        number, side = self._cell_count, _CELL - 2 * _BORDER
        if not self._has_room(number < _MOST_CELLS):
            return None
        self._cell_count += 1
        x, y = (_CELL * int(f"{number:016b}"[start::2], 2) + _BORDER for start in (1, 0))
        if x >= len(self._cells):
            self._cells = np.pad(self._cells, [(0, len(self._cells)), (0, len(self._cells)), (0, 0)])
        pixels = face.picture(glyph, side, side) / 255
        pixels[..., :3] = linear_to_srgb(srgb_to_linear(pixels[..., :3]) * pixels[..., 3:])  # so that mips keep colours
        self._cells[y : y + side, x : x + side] = pixels * 255 + 0.5
        return (*face.box(glyph), number, -1)

    def _has_room(self, fits: bool) -> bool:
        if not fits:
            self._log.once("the texts in the world have too many different glyphs, so new ones are left out")
        return fits
