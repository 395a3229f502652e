"""The formats that Pillow decodes. It keeps 8 bits of a colour, so the low bytes of 16 are fetched apart."""

import io
import re
import struct
import warnings
from dataclasses import replace
from importlib import import_module
from typing import Any

import numpy as np

from cinder.assets.image import Image, check_size
from cinder.core.arrays import Array
from cinder.core.errors import AssetError

_PLUGINS = {b"\x89PNG": "Png", b"\xff\xd8\xff": "Jpeg", b"RIFF": "WebP", b"GIF8": "Gif", b"DDS ": "Dds", b"BM": "Bmp"}
_PLUGINS |= dict.fromkeys((b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"), "Tiff")
_MOST_PIXELS_A_BYTE = {"Png": 8 * 1032, "Jpeg": 8 * 1024, "Tga": 1024, "Bmp": 256, "Dds": 2, "Gif": 4096, "Tiff": 2**15}
"""By each one's best compression."""
_ORIENTATION = 0x0112  # the EXIF tag


def plugin_for(name: str, data: bytes) -> str | None:
    """TGA has no mark of its own, so it goes by its name or by a header that makes sense."""
    found = next((plugin for magic, plugin in _PLUGINS.items() if data.startswith(magic)), None)
    is_like_tga = re.match(rb"(?s).[\0\1][\1-\3\x09-\x0b].{13}[\x08\x0f\x10\x18\x20]", data)
    return found or ("Tga" if name.lower().endswith(".tga") or is_like_tga else None)


def is_turned(name: str, data: bytes) -> bool:
    """Whether its EXIF data says that it is not stored upright."""
    try:
        return bool((plugin := plugin_for(name, data)) and _orientation(_opened(data, plugin)) != 1)
    except (OSError, SyntaxError, ValueError, EOFError, struct.error):
        return False


def decode_with_pillow(name: str, data: bytes, plugin: str, *, upright: bool) -> Image:
    try:
        with warnings.catch_warnings(action="ignore"):
            picture = _opened(data, plugin)
            check_size(name, *picture.size)
            if picture.width * picture.height > len(data) * _MOST_PIXELS_A_BYTE.get(plugin, np.inf):
                raise ValueError(
                    f"the header claims {picture.width} by {picture.height} pixels, more than the file holds"
                )
            pixels = _turned(_pixels(picture, data, plugin), _orientation(picture) if upright else 1)
    except (
        OSError,
        SyntaxError,
        ValueError,
        EOFError,
        LookupError,
        TypeError,
        NotImplementedError,
        struct.error,
    ) as error:
        raise AssetError(f"{name} cannot be decoded: {error}") from error
    if pixels.dtype != np.uint16:
        return Image.of(name, pixels)
    return replace(Image.of(name, (pixels >> 8).astype(np.uint8)), fine=Image.of(name, pixels / np.float32(65535)))


def _opened(data: bytes, plugin: str) -> Any:
    """Not through `Image.open`, whose own limit on pixels is below the engine's."""
    return getattr(import_module(f"PIL.{plugin}ImagePlugin"), f"{plugin}ImageFile")(io.BytesIO(data))


def _orientation(picture: Any) -> int:
    """Pillow turns a TIFF by itself."""
    found = picture.getexif().get(_ORIENTATION) if "exif" in picture.info and picture.format != "TIFF" else 1
    return int(found) if found in range(1, 9) else 1


def _turned(pixels: Array, orientation: int) -> Array:
    pixels = pixels.swapaxes(0, 1) if orientation > 4 else pixels
    down, across = -1 if orientation in (3, 4, 7, 8) else 1, -1 if orientation in (2, 3, 6, 7) else 1
    return np.ascontiguousarray(pixels[::down, ::across])


def _pixels(picture: Any, data: bytes, plugin: str) -> Array:
    """(height, width, 4) of bytes, of 16-bit words or of floats."""
    layout, key = _layout(picture.tile[0]) if picture.tile else "", picture.info.get("transparency")
    if picture.mode == "F":
        return np.dstack([np.asarray(picture)] * 3)
    if picture.mode.startswith("I"):
        words = np.dstack([np.asarray(picture).clip(0, 65535).astype(np.uint16)] * 3)
    elif layout == "LA;16B":
        words = _read_as(data, plugin, "RGBA").view(">u2")[..., [0, 0, 0, 1]].astype(np.uint16)
    elif re.fullmatch(r"RGBA?;16[BLN]", layout):
        low = _read_as(data, plugin, layout[:-1] + ("L" if layout[-1] == "B" else "B"))
        words = np.asarray(picture).astype(np.uint16) << 8 | low
    else:
        is_padded = plugin == "Tga" and picture.mode == "RGBA" and not picture.getchannel("A").getbbox()
        return np.asarray((picture.convert("RGB") if is_padded else picture).convert("RGBA"))
    if words.shape[2] == 4:
        return words
    return np.dstack([words, np.where((words == (-1 if key is None else key)).all(axis=2), 0, 65535).astype(np.uint16)])


def _layout(tile: Any) -> str:
    return str(tile.args[0] if isinstance(tile.args, tuple) else tile.args)


def _read_as(data: bytes, plugin: str, layout: str) -> Array:
    picture = _opened(data, plugin)
    picture.tile = [
        tile._replace(args=(layout, *tile.args[1:]) if isinstance(tile.args, tuple) else layout)
        for tile in picture.tile
    ]
    return np.asarray(picture)
