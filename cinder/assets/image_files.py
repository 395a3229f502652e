"""Decodes any image file, by its content and not by its name."""

import io
from pathlib import Path

import numpy as np

from cinder.assets import cube_table, ktx2, svg
from cinder.assets.extras import codec
from cinder.assets.foreign import refuse_foreign
from cinder.assets.image import Image, check_size
from cinder.assets.pillow_files import decode_with_pillow, plugin_for
from cinder.core.arrays import Array
from cinder.core.errors import AssetError

SUFFIXES = (
    ".png",
    ".jpg",
    ".jpeg",
    ".webp",
    ".tga",
    ".bmp",
    ".tif",
    ".tiff",
    ".gif",
    ".dds",
    ".svg",
    ".ktx2",
    ".hdr",
    ".exr",
    cube_table.SUFFIX,
)
LFS_POINTER = b"version https://git-lfs"
_EXR = b"\x76\x2f\x31\x01"


def decode_image(name: str, data: bytes, *, upright: bool = True) -> Image:
    """Colour profiles are ignored. A model's uvs are for a photograph as it is stored, so that is not `upright`."""
    if data.startswith(ktx2.MAGIC):
        return ktx2.decode_ktx2(name, data)
    if data.startswith(b"#?"):
        from cinder.assets.radiance import decode_radiance  # it has a kernel

        return Image.of(name, decode_radiance(name, data))
    if data.startswith(_EXR):
        return Image.of(name, _decode_exr(name, data))
    if data.startswith(LFS_POINTER):
        raise AssetError(f"{name} is a Git LFS pointer, not the image; run `git lfs pull`")
    data = svg.png_of_svg(name, data) if svg.is_svg(data) else data
    if plugin := plugin_for(name, data):
        return decode_with_pillow(name, data, plugin, upright=upright)
    if name.lower().endswith(cube_table.SUFFIX):  # it is text, with no mark of its own
        return cube_table.decode_cube(name, data)
    refuse_foreign(Path(name))
    raise AssetError(f"{name}: the header is not that of an image that Cinder reads; save it as PNG")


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
