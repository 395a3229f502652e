"""Reads a grey picture as heights, with all the precision that it has. A terrain and its collider share them."""

import io
import warnings
from pathlib import Path

import numpy as np

from cinder.assets.memory import is_in_memory, reference_of
from cinder.assets.server import AssetServer
from cinder.assets.texture import PORTABLE_SIDE
from cinder.core.arrays import Array
from cinder.core.errors import AssetError
from cinder.core.files import display_path, read_bytes

HEIGHT_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".tga", ".bmp", ".tif", ".tiff")
_LUMA = (0.299, 0.587, 0.114)  # as Pillow makes grey of a file


def read_heights(assets: AssetServer, path: Path, *, of: str, most: int = PORTABLE_SIDE) -> tuple[Array, float]:
    """Samples, with rows along Z, and the value of white. There are none for a name that has not been added.

    `of` and `most` are for the message about its size. Raises `AssetError` or `FileError`.
    """

    def check(name: str, width: int, height: int) -> None:
        if not 2 <= min(width, height) <= max(width, height) <= most:
            raise AssetError(f"{name} is {width} by {height} pixels; {of} has 2 to {most:,} a side")

    if is_in_memory(path):
        if (pixels := assets.memory.pixels(path)) is None:
            return np.zeros((0, 0)), 1
        check(f"`{reference_of(path)}`", pixels.shape[1], len(pixels))
        is_grey = pixels.shape[2] == 1 or (pixels[..., 1:3] == pixels[..., :1]).all()
        return pixels[..., 0] if is_grey else pixels[..., :3] @ _LUMA, 255 if pixels.dtype == np.uint8 else 1
    import PIL.Image  # slow to import

    name = display_path(path)
    try:
        with warnings.catch_warnings(action="ignore", category=PIL.Image.DecompressionBombWarning):
            picture = PIL.Image.open(
                io.BytesIO(read_bytes(path)), formats=["PNG", "JPEG", "WEBP", "BMP", "TIFF", "TGA"]
            )
        check(name, *picture.size)
        if picture.mode == "F":
            return np.nan_to_num(np.asarray(picture)).clip(0, 1), 1
        if picture.mode.startswith("I;16"):
            return np.asarray(picture).astype(np.uint16), 65535
        return np.asarray(picture.convert("L")), 255
    except PIL.UnidentifiedImageError as error:
        raise AssetError(f"{name} is not a PNG, JPEG, WebP, TGA, BMP or TIFF image") from error
    except (OSError, SyntaxError, ValueError, PIL.Image.DecompressionBombError) as error:
        raise AssetError(f"{name} cannot be decoded: {error}") from error
