"""A glyph's outline as quadratic curves that turn back in neither X nor Y, which is what the shader can integrate."""

from itertools import pairwise
from typing import Any

import numpy as np

from cinder.extend import Array, Face

_PIECES_OF_A_CUBIC = 4
_Curve = tuple[complex, complex, complex]


class _Pen:
    """With the names that HarfBuzz calls. A point is a complex number."""

    def __init__(self) -> None:
        self.curves: list[_Curve] = []
        self._start = self._at = 0j

    def moveTo(self, point: Any) -> None:
        self._start = self._at = complex(*point)

    def lineTo(self, point: Any) -> None:
        self._add((self._at + complex(*point)) / 2, complex(*point))

    def qCurveTo(self, control: Any, point: Any) -> None:
        self._add(complex(*control), complex(*point))

    def curveTo(self, *points: Any) -> None:
        a, (b, c, d) = self._at, (complex(*each) for each in points)
        t = np.linspace(0, 1, 2 * _PIECES_OF_A_CUBIC + 1)
        on = ((1 - t) ** 3 * a + 3 * (1 - t) ** 2 * t * b + 3 * (1 - t) * t**2 * c + t**3 * d).tolist()
        for middle, end in zip(on[1::2], on[2::2], strict=True):  # through the same three points
            self._add(2 * middle - (self._at + end) / 2, end)

    def closePath(self) -> None:
        self.lineTo((self._start.real, self._start.imag))

    def _add(self, control: complex, end: complex) -> None:
        start, self._at = self._at, end
        first, bend = control - start, start - 2 * control + end
        turns = (-a / b for a, b in ((first.real, bend.real), (first.imag, bend.imag)) if b)
        at = start
        for low, high in pairwise([0.0, *sorted(each for each in turns if 1e-6 < each < 1 - 1e-6), 1.0]):
            to = end if high == 1 else start + high * (2 * first + high * bend)
            if to.imag != at.imag:  # a level one adds no area
                self.curves.append((at, at + (high - low) * (first + low * bend), to))
            at = to


def outline(face: Face, glyph: int, *, bold: bool) -> Array:
    """(n, 3, 2), in font sizes."""
    pen = _Pen()
    (face.bold if bold else face.font).draw_glyph_with_pen(glyph, pen)
    return np.asarray(np.array(pen.curves, np.complex128).reshape(-1, 3, 1).view(np.float64) / face.units)
