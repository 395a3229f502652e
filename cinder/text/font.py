"""A font with its fallbacks: it measures and wraps text. Lengths are in font sizes."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache, partial

from cinder.text.breaks import last_break, last_cluster_end
from cinder.text.direction import as_part_of
from cinder.text.faces import Face
from cinder.text.shaping import is_shapeless, left_edges, shape

LINE_HEIGHT = 1.3
MOST_CHARACTERS = 65_536
_NEW_LINE = re.compile("[\x0b\x0c\x85\u2028\u2029]")
_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\ufeff]")
_SOFT_HYPHEN = "\u00ad"


class Font:
    def __init__(self, faces: Sequence[Face]) -> None:
        self.faces = tuple(dict.fromkeys(faces))
        self.name = faces[0].name
        self.capital_height = next((each for each in faces if "H" in each.characters), faces[0]).capital_height
        self.shaped = lru_cache(1024)(partial(shape, faces=self.faces))

    def missing(self, text: str) -> list[str]:
        """The characters that no face has."""
        lacking = (each for each in dict.fromkeys(self.prepared(text)) if not is_shapeless(each))
        return [each for each in lacking if not any(each in face.characters for face in self.faces)]

    @staticmethod
    def prepared(text: str) -> str:
        """As the other methods take it: with no control character but `\\n`."""
        text = _CONTROL.sub("", _NEW_LINE.sub("\n", text[:MOST_CHARACTERS].replace("\t", "    ")))
        return text if text.isascii() else unicodedata.normalize("NFC", text.encode(errors="replace").decode())

    def width(self, line: str) -> float:
        return self.shaped(line).width

    def left_edges(self, line: str) -> list[tuple[int, float]]:
        return left_edges(line, self.shaped(line))

    def wrapped(self, text: str, width: float) -> list[str]:
        """Breaks where Unicode allows and, in a word that is too long by itself, between characters."""
        lines: list[str] = []
        for paragraph in (each.rstrip(" ") for each in text.split("\n")):
            own, rest = [], paragraph
            while (fitting := self._fitting(rest, width)) < len(rest):
                past_spaces = len(rest) - len(rest[fitting:].lstrip(" "))
                end = last_break(rest, past_spaces)
                end = end if rest[:end].strip(" ") else last_cluster_end(rest, fitting)
                own.append(rest[:end].rstrip(" ") + "-" * rest[:end].endswith(_SOFT_HYPHEN))
                rest = rest[end:].lstrip(" ")
            lines += as_part_of(paragraph, own + [rest] * (bool(rest) or not own))
        return lines

    def shortened(self, line: str, width: float) -> str:
        if self._fitting(line, width) == len(line):
            return line
        return line[: last_cluster_end(line, self._fitting(line, width - self.width("…")))].rstrip() + "…"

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
