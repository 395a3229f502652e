"""Puts a game's fonts together: the one that it names, the project's `fonts`, and the built-in one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from cinder.assets.handles import Entry
from cinder.assets.server import AssetServer
from cinder.scene.content import Content
from cinder.text.faces import Face, builtin_face, read_face
from cinder.text.font import Font

TEXT_LIBRARIES = ("uharfbuzz", "bidi", "uniseg", "pymupdf_fonts.FiraGO_Regular")
FONT_SUFFIXES = (".ttf", ".otf", ".ttc")


@dataclass(frozen=True)
class Fallbacks:
    """The plan of a project's `fonts`."""

    paths: tuple[Path, ...] = ()


def fallbacks_of(content: Content) -> tuple[Path, ...]:
    return (content.hooks.find_plan(Fallbacks) or Fallbacks()).paths


def face_entry(assets: AssetServer, path: Path) -> Entry:
    return assets.entry("font", path, read_face)


def font_of(own: Face | None, fallbacks: Sequence[Face]) -> Font:
    """The same object for the same faces."""
    return _font(own or builtin_face(), *fallbacks, builtin_face())


@lru_cache(16)
def _font(*faces: Face) -> Font:
    return Font(faces)


def load_font(content: Content, path: Path | None) -> Font:
    """With None, the built-in one. Raises `AssetError` or `FileError`."""
    own = content.assets.load("font", path, read_face) if path else None
    return font_of(own, [content.assets.load("font", each, read_face) for each in fallbacks_of(content)])
