"""Radiance `.hdr` pictures: a shared exponent for each pixel, with run-length coded rows."""

import re

import numpy as np

from cinder.assets.image import check_size
from cinder.core.arrays import Array
from cinder.core.errors import AssetError
from cinder.core.jit import Bytes, Bytes3, compiled

_RESOLUTION = re.compile(rb"\r?\n\r?\n([-+])Y (\d{1,9}) ([-+])X (\d{1,9})\r?\n")
_BEST_RATIO = 64  # a run of 127 bytes takes two


def decode_radiance(name: str, data: bytes) -> Array:
    """(height, width, 3) float32, top row first."""
    found = _RESOLUTION.search(data, 0, 65536)
    if found is None:
        raise AssetError(f"{name}: the header has no resolution line such as `-Y 512 +X 1024`")
    if b"FORMAT=32-bit_rle_xyze" in data[: found.start()]:
        raise AssetError(f"{name} holds XYZ colours; save it as RGBE")
    height, width = int(found[2]), int(found[4])
    check_size(name, width, height)
    source = np.frombuffer(data, np.uint8, offset=found.end()).copy()
    if height * width * 4 > len(source) * _BEST_RATIO:
        raise AssetError(f"{name}: the header claims {width} by {height} pixels, more than the file can hold")
    pixels = np.zeros((height, width, 4), np.uint8)
    if (rows := _unpack(source, pixels)) < height:
        raise AssetError(f"{name}: row {rows} of {height} is damaged or cut short")
    pixels = pixels[:: 1 if found[1] == b"-" else -1, :: 1 if found[3] == b"+" else -1]
    scales = np.ldexp(np.float32(1), np.arange(256) - 136) * (np.arange(256) > 0)
    colors: Array = pixels[..., :3] * scales.astype(np.float32)[pixels[..., 3:]]
    return colors


@compiled
def _unpack(source: Bytes, pixels: Bytes3) -> int:
    """Fills (height, width, 4) `pixels`, and returns how many rows were whole."""
    height, width, at = pixels.shape[0], pixels.shape[1], 0
    for row in range(height):
        if at + 4 > len(source):
            return row
        if not (source[at] == source[at + 1] == 2 and source[at + 2] * 256 + source[at + 3] == width):
            if at + 4 * width > len(source):
                return row
            for index in range(4 * width):
                pixels[row, index // 4, index % 4] = source[at + index]
            at += 4 * width
            continue
        at += 4
        for channel in range(4):
            column = 0
            while column < width:
                if at >= len(source):
                    return row
                repeats = source[at] > 128
                count = int(source[at]) - 128 if repeats else int(source[at])
                used = 1 if repeats else count
                if count == 0 or column + count > width or at + 1 + used > len(source):
                    return row
                for step in range(count):
                    pixels[row, column + step, channel] = source[at + 1 + (0 if repeats else step)]
                column += count
                at += 1 + used
    return int(height)
