"""From a line of text to its glyphs. Lengths are in font sizes, with Y up."""

import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

import uharfbuzz as hb

from cinder.text.breaks import clusters
from cinder.text.direction import in_visual_order, levels_of
from cinder.text.faces import Face

_AS_TEXT, _AS_EMOJI = "\ufe0e", "\ufe0f"
_FIRST_SYMBOL = "\u2190"
_NO_ROOM = ("Cf", "Mn", "Me")  # the categories of invisible characters and of accents


class Glyph(NamedTuple):
    face: Face
    number: int
    x: float
    y: float


class Cluster(NamedTuple):
    """Characters that were shaped as one, such as a ligature, or a letter with its accents."""

    first: int
    left: float
    is_right_to_left: bool


class ShapedLine(NamedTuple):
    glyphs: tuple[Glyph, ...]
    """From left to right."""
    width: float
    clusters: tuple[Cluster, ...]
    """From left to right."""


def is_shapeless(character: str) -> bool:
    """Whether a font can do without it."""
    return unicodedata.category(character) in (
        "Cc",
        "Cf",
        "Zs",
        "Zl",
        "Zp",
    ) or "VARIATION SELECTOR" in unicodedata.name(character, "")


def shape(line: str, faces: Sequence[Face]) -> ShapedLine:
    """Each run of one direction, script and face is shaped whole, so ligatures and kerning hold."""
    runs, start = [], 0
    for (level, _, face), part in groupby(zip(levels_of(line), _scripts(line), _faces(line, faces), strict=True)):
        runs.append((level, (face, start, length := len(list(part)))))
        start += length
    glyphs, x, codes = [], 0.0, list(map(ord, line))
    found: dict[int, Cluster] = {}
    for level, (face, start, length) in in_visual_order(runs):
        buffer = hb.Buffer()
        buffer.add_codepoints(codes, start, length)
        buffer.direction, buffer.language = "rtl" if level % 2 else "ltr", "und"  # and not the machine's language
        buffer.flags = hb.BufferFlags.REMOVE_DEFAULT_IGNORABLES
        buffer.guess_segment_properties()
        hb.shape(face.font, buffer)
        for info, place in zip(buffer.glyph_infos, buffer.glyph_positions or (), strict=True):
            glyphs.append(Glyph(face, info.codepoint, x + place.x_offset / face.units, place.y_offset / face.units))
            if info.cluster not in found:
                found[info.cluster] = Cluster(info.cluster, x, level % 2 == 1)
            x += place.x_advance / face.units
    return ShapedLine(tuple(glyphs), x, tuple(found.values()))


def left_edges(line: str, shaped: ShapedLine) -> list[tuple[int, float]]:
    """Each character that takes room, by its index, from left to right. A ligature's letters share it evenly."""
    ends = dict(pairwise([*sorted(each.first for each in shaped.clusters), len(line)]))
    sides = pairwise([*(each.left for each in shaped.clusters), shaped.width])
    edges = []
    for cluster, (left, right) in zip(shaped.clusters, sides, strict=True):
        own = [at for at in range(cluster.first, ends[cluster.first]) if unicodedata.category(line[at]) not in _NO_ROOM]
        for number, at in enumerate(own[::-1] if cluster.is_right_to_left else own):
            edges.append((at, left + (right - left) * number / len(own)))
    return edges


def _faces(line: str, faces: Sequence[Face]) -> list[Face]:
    first = faces[0]
    if not first.has_colors and max(line, default="") < _FIRST_SYMBOL and first.characters.issuperset(line):
        return [first] * len(line)
    found: list[Face] = []
    for cluster in clusters(line):
        is_invisible = found and all(unicodedata.category(each) == "Cf" for each in cluster)
        found += [found[-1] if is_invisible else _face_for(cluster, faces)] * len(cluster)
    return found


def _face_for(cluster: str, faces: Sequence[Face]) -> Face:
    """The first that has all of it. An emoji looks for colour first, and a digit or a space avoids a font of emoji."""
    needed = {each for each in cluster if each == " " or not is_shapeless(each)}
    is_emoji = _AS_TEXT not in cluster and (_AS_EMOJI in cluster or _looks_like_emoji(cluster[0]))
    if is_emoji:
        faces = sorted(faces, key=lambda face: not face.has_colors)
    else:
        faces = sorted(faces, key=lambda face: face.has_colors and "A" not in face.characters)
    whole = (face for face in faces if face.characters >= needed)
    return next(whole, None) or next((face for face in faces if cluster[0] in face.characters), faces[0])


def _looks_like_emoji(character: str) -> bool:
    """Unicode makes a symbol wide if it is shown as an emoji by default."""
    return unicodedata.category(character) == "So" and unicodedata.east_asian_width(character) == "W"


def _scripts(line: str) -> list[str | None]:
    """A digit, a space or a mark goes with the letters before it, or at the start with those after it."""
    if line.isascii():
        return [None] * len(line)
    own = list(map(_script, line))
    current = next(filter(None, own), None)
    return [current := each or current for each in own]


@lru_cache(4096)
def _script(character: str) -> str | None:
    buffer = hb.Buffer()
    buffer.add_codepoints([ord(character)])
    buffer.guess_segment_properties()
    return str(buffer.script) if buffer.script else None
