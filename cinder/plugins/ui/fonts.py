"""Measures, wraps and draws text, through Pillow's FreeType. A line is shaped whole, so ligatures and kerning hold."""

import io
import math
import unicodedata
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from cinder import AssetError
from cinder.extend import Array, display_path, read_bytes

LINE_HEIGHT = 1.3
"""In font sizes, like the other lengths here."""
MOST_CHARACTERS = 4096
_BOLD = 0.022
_MEASURED_AT = 512  # so large that hinting plays no part, and a layout is the same in a window of any size
_DRAWN_AT = 96  # smaller text is drawn at a multiple of its size and averaged, which keeps its spacing even
_NO_CHARACTER = "\U0010ffff"
_DASHES = str.maketrans("\u2010\u2011\u2013\u2014\u2212\u00d7", "-----x")


class Font:
    def __init__(self, name: str, data: bytes, *, builtin: bool = False) -> None:
        from PIL import ImageFont

        self.name = name
        self._builtin = builtin
        self._sized = lru_cache(16)(lambda size: ImageFont.truetype(io.BytesIO(data), size))
        self.has = lru_cache(4096)(self._has)
        self._length = lru_cache(512)(lambda line: self._sized(_MEASURED_AT).getlength(line) / _MEASURED_AT)
        self.capital_height: float = -self._sized(_MEASURED_AT).getbbox("H", anchor="ls")[1] / _MEASURED_AT

    def _has(self, character: str) -> bool:
        if unicodedata.category(character)[0] in "CZ" or "\ufe00" <= character <= "\ufe0f":  # they have no shape
            return True
        return bytes(self._sized(24).getmask(character)) != bytes(self._sized(24).getmask(_NO_CHARACTER))

    def missing(self, text: str) -> list[str]:
        characters = dict.fromkeys(unicodedata.normalize("NFC", text[:MOST_CHARACTERS]))
        return [each for each in characters if not self.has(each)]

    def prepared(self, text: str) -> str:
        """The built-in font has no accents, and a plain letter reads better than an empty box."""
        text = text[:MOST_CHARACTERS].replace("\r", "").replace("\t", "    ").replace("\0", "")
        if text.isascii():
            return text
        text = unicodedata.normalize("NFC", text.encode(errors="replace").decode())
        return "".join(each if self.has(each) else _unaccented(each) for each in text) if self._builtin else text

    def width(self, line: str) -> float:
        return float(self._length(line))

    def wrapped(self, text: str, width: float) -> list[str]:
        """Breaks at spaces and, in a word that is too long by itself, between characters."""
        lines: list[str] = []
        for paragraph in (each.rstrip(" ") for each in text.split("\n")):
            while (fitting := self._fitting(paragraph, width)) < len(paragraph):
                space = paragraph.rfind(" ", 1, fitting + 1)
                lines.append(paragraph[: space if space > 0 else fitting])
                paragraph = paragraph[len(lines[-1]) :].lstrip(" ")
            lines.append(paragraph)
        return lines

    def shortened(self, line: str, width: float) -> str:
        if self._fitting(line, width) == len(line):
            return line
        return line[: self._fitting(line, width - self.width("…"))].rstrip() + "…"

    def _fitting(self, line: str, width: float) -> int:
        """How many characters fit, and at least one."""
        width += 1e-6
        low, high = min(len(line), 1), min(len(line), 128)
        while self.width(line[:high]) <= width:  # doubling, so that a long text is not measured whole for each line
            if high == len(line):
                return high
            low, high = high, min(2 * high, len(line))
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if self.width(line[:middle]) <= width else (low, middle)
        return low

    def mask(self, line: str, size: float, bold: bool, blur: float) -> tuple[Array, tuple[int, int]]:
        """Coverage as bytes, and where its top left corner is from the start of the baseline."""
        from PIL import Image, ImageDraw, ImageFilter

        factor = min(math.ceil(_DRAWN_AT / size), 4)
        font, stroke = self._sized(size * factor), _BOLD * size * factor * bold
        box, margin = np.divide(font.getbbox(line, anchor="ls"), factor), 1 + _BOLD * size + 2.5 * blur
        left, top = (math.floor(each - margin) for each in box[:2])
        right, bottom = (math.ceil(each + margin) for each in box[2:])
        image = Image.new("L", ((right - left) * factor, (bottom - top) * factor))
        ImageDraw.Draw(image).text((-left * factor, -top * factor), line, 255, font, "ls", stroke_width=stroke)
        image = image.reduce(factor)
        return np.asarray(image.filter(ImageFilter.GaussianBlur(blur)) if blur else image), (left, top)


def _unaccented(character: str) -> str:
    parts = unicodedata.normalize("NFKD", character.translate(_DASHES))
    return "".join(each for each in parts if not unicodedata.combining(each))


@cache
def builtin_font() -> Font:
    from PIL import ImageFont

    font: Any = ImageFont.load_default(1)
    return Font("the built-in font", font.font_bytes, builtin=True)


def read_font(path: Path) -> Font:
    try:
        return Font(f"`{path.name}`", read_bytes(path))
    except (OSError, ValueError) as error:
        raise AssetError(f"{display_path(path)} is not a scalable TrueType or OpenType font: {error}") from error
