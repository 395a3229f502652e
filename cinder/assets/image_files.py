"""Decodes any image file, by its content and not by its name."""

import io
import struct
from importlib import import_module

import numpy as np

from cinder.assets import cube_table, ktx2
from cinder.assets.extras import codec
from cinder.assets.image import Image, check_size
from cinder.core.arrays import Array
from cinder.core.errors import AssetError

SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".ktx2", ".hdr", ".exr", cube_table.SUFFIX)
LFS_POINTER = b"version https://git-lfs"
_PILLOW = {b"\x89PNG": "Png", b"\xff\xd8\xff": "Jpeg", b"RIFF": "WebP"}
_MOST_PIXELS_A_BYTE = {"Png": 8 * 1032, "Jpeg": 8 * 1024}  # deflate's best ratio on single bits; a bit for each block
_EXR = b"\x76\x2f\x31\x01"


def decode_image(name: str, data: bytes) -> Image:
    """Colour profiles and EXIF orientation are ignored, as glTF asks."""
    if data.startswith(ktx2.MAGIC):
        return ktx2.decode_ktx2(name, data)
    if data.startswith(b"#?"):
        from cinder.assets.radiance import decode_radiance  # it has a kernel

        return Image.of(name, decode_radiance(name, data))
    if data.startswith(_EXR):
        return Image.of(name, _decode_exr(name, data))
    for magic, plugin in _PILLOW.items():
        if data.startswith(magic):
            return Image.of(name, _decode_with_pillow(name, data, plugin))
    if data.startswith(LFS_POINTER):
        raise AssetError(f"{name} is a Git LFS pointer, not the image; run `git lfs pull`")
    if name.lower().endswith(cube_table.SUFFIX):  # it is text, with no mark of its own
        return cube_table.decode_cube(name, data)
    raise AssetError(f"{name}: the header is not that of a PNG, JPEG, WebP, KTX2, Radiance or EXR image")


def _decode_with_pillow(name: str, data: bytes, plugin: str) -> Array:
    try:  # not through `Image.open`, whose own limit on pixels is below the engine's
        picture = getattr(import_module(f"PIL.{plugin}ImagePlugin"), f"{plugin}ImageFile")(io.BytesIO(data))
        check_size(name, *picture.size)
        if plugin in _MOST_PIXELS_A_BYTE and picture.width * picture.height > len(data) * _MOST_PIXELS_A_BYTE[plugin]:
            raise ValueError(f"the header claims {picture.width} by {picture.height} pixels, more than the file holds")
        if picture.mode == "I;16":  # Pillow would clip 16-bit grey, not scale it
            return np.dstack([(np.asarray(picture) >> 8).astype(np.uint8)] * 3)
        return np.asarray(picture.convert("RGBA"))
    except (OSError, SyntaxError, ValueError, EOFError, struct.error) as error:
        raise AssetError(f"{name} cannot be decoded: {error}") from error


def _decode_exr(name: str, data: bytes) -> Array:
    exr = codec("OpenEXR", f"{name}, an EXR image,")
    try:
        for part in exr.File(io.BytesIO(data), header_only=True).parts:
            low, high = part.header["dataWindow"]
            check_size(name, *(int(end) - int(start) + 1 for start, end in zip(low, high, strict=True)))
        channels = exr.File(io.BytesIO(data), separate_channels=True).channels()
        stems = sorted((key[:-1] for key in channels if key.rpartition(".")[2] == "R"), key=len)
        if stems:  # a render's layers put their own names in front
            planes = [channels[stems[0] + part].pixels for part in "RGBA" if stems[0] + part in channels]
        else:
            planes = [channels["Y" if "Y" in channels else min(channels)].pixels] * 3
        return np.stack(planes, axis=-1).astype(np.float32)
    except (RuntimeError, ValueError, TypeError, KeyError, IndexError) as error:
        raise AssetError(f"{name} is damaged or cut short: {error}") from error
