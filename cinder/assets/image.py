"""PNG, JPEG and WebP images."""

import io
import warnings
from dataclasses import dataclass

import numpy as np

from cinder.core.arrays import Array
from cinder.core.errors import AssetError

MAX_SIDE = 16384
PORTABLE_SIDE = 8192  # the largest texture that every WebGPU device takes


@dataclass(frozen=True, eq=False)
class Image:
    name: str
    pixels: Array
    """(height, width, 4) uint8, top row first."""


def check_size(name: str, width: int, height: int) -> None:
    if not (0 < width <= MAX_SIDE and 0 < height <= MAX_SIDE):
        raise AssetError(f"{name} is {width} by {height} pixels; the limit is 1 to {MAX_SIDE:,} a side")


def decode_image(name: str, data: bytes) -> Image:
    """Colour profiles and EXIF orientation are ignored, as glTF asks."""
    import PIL.Image  # slow to import

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", PIL.Image.DecompressionBombWarning)
            picture: PIL.Image.Image = PIL.Image.open(io.BytesIO(data), formats=["PNG", "JPEG", "WEBP"])
        check_size(name, *picture.size)
        if picture.mode == "I;16":  # Pillow would clip 16-bit grey, not scale it
            picture = PIL.Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
        picture = picture.convert("RGBA")
        if max(picture.size) > PORTABLE_SIDE:
            picture = picture.reduce((1 + (picture.width > PORTABLE_SIDE), 1 + (picture.height > PORTABLE_SIDE)))
    except PIL.UnidentifiedImageError as error:
        raise AssetError(f"{name} is not a PNG, JPEG or WebP image") from error
    except (OSError, SyntaxError, ValueError, PIL.Image.DecompressionBombError) as error:
        raise AssetError(f"{name} cannot be decoded: {error}") from error
    return Image(name, np.asarray(picture))
