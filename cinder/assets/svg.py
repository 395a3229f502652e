"""Draws an SVG file as pixels, with resvg."""

import math
import re
import tempfile
from pathlib import Path
from xml.etree import ElementTree

from cinder.assets.apart import run_apart
from cinder.assets.extras import codec
from cinder.assets.image import check_size
from cinder.core.errors import AssetError

_PIXELS_IN = {"": 1, "px": 1, "pt": 96 / 72, "pc": 16, "mm": 96 / 25.4, "cm": 96 / 2.54, "in": 96, "em": 16}
_LEAST_SIDE = 512  # icons call themselves 24 pixels wide, and are shown larger


def is_svg(data: bytes) -> bool:
    return data.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<") and b"<svg" in data[:65536]


def png_of_svg(name: str, data: bytes) -> bytes:
    """At its own size or, if that is small, at a whole multiple of it."""
    codec("resvg_py", f"{name}, an SVG image,")
    try:
        root = ElementTree.fromstring(data.lstrip())
        box = [float(part) for part in root.get("viewBox", "0 0 100 100").replace(",", " ").split()][2:]
        width, height = (_length(root.get(key, "")) for key in ("width", "height"))
        width = width or (height * box[0] / box[1] if height else box[0])
        height = height or width * box[1] / box[0]
        zoom = math.ceil(_LEAST_SIDE / max(width, height))
        size = max(round(width * zoom), 1), max(round(height * zoom), 1)
    except (ElementTree.ParseError, ValueError, ArithmeticError, LookupError) as error:
        raise AssetError(f"{name} is not a valid SVG file: {error}") from error
    check_size(name, *size)
    for element in (each for each in root.iter() if each.tag.rpartition("}")[2] in ("image", "feImage")):
        for link in (value for key, value in element.items() if key.endswith("href")):
            if not link.startswith(("data:", "#")):
                raise AssetError(f"{name} links to the image `{link[:80]}`; embed that in the SVG file")
    return run_apart(name, "cinder.assets.svg:draw", b"%d %d" % size, ElementTree.tostring(root))


def _length(text: str) -> float:
    found = re.fullmatch(r"\s*([\d.]+(?:e[+-]?\d+)?)\s*([a-z]*)\s*", text)
    return float(found[1]) * _PIXELS_IN.get(found[2], 1) if found else 0.0


def draw(size: bytes, text: bytes) -> bytes:
    """For `run_apart`. Words are in the built-in font, so that every machine draws them alike."""
    import resvg_py

    width, height = map(int, size.split())
    with tempfile.TemporaryDirectory() as folder:
        fonts = []
        if re.search(rb"[<:]text\b", text):
            from pymupdf_fonts.FiraGO_Regular import fontbuffer

            Path(folder, "font.ttf").write_bytes(fontbuffer)
            fonts = [str(Path(folder, "font.ttf"))]
        return resvg_py.svg_to_bytes(
            text.decode(),
            width=width,
            height=height,
            dpi=96,
            skip_system_fonts=True,
            font_files=fonts,
            font_family="FiraGO",
            serif_family="FiraGO",
        )
