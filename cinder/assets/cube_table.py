"""Reads a colour-grading table in Adobe's .cube format, as a 3D texture: red runs along x, green y and blue z."""

import re

import numpy as np

from cinder.assets.image import HALVES, Image, as_rgba
from cinder.core.arrays import Array
from cinder.core.errors import AssetError

SUFFIX = ".cube"
_MOST_POINTS = {"LUT_3D_SIZE": 256, "LUT_1D_SIZE": 65536}
_SIDE_FOR_CURVES = 65
_NUMBERS_OF = {"DOMAIN_MIN": 3, "DOMAIN_MAX": 3, "LUT_1D_INPUT_RANGE": 2, "LUT_3D_INPUT_RANGE": 2}
_KEYWORD = re.compile(r"^[ \t]*([A-Z][A-Z0-9_]+)\b(.*)$", re.MULTILINE)


def decode_cube(name: str, data: bytes) -> Image:
    """The texture spans the inputs from 0 to 1, whatever domain the file has."""
    text = re.sub(r"#.*", "", re.sub(r"\r\n?", "\n", data.decode("utf-8-sig", errors="replace")))
    header = {found[1]: found[2].split() for found in _KEYWORD.finditer(text)}
    if len(sizes := [key for key in _MOST_POINTS if key in header]) != 1:
        raise AssetError(f"{name} must have one of the lines `LUT_3D_SIZE` and `LUT_1D_SIZE`")
    key, is_3d = sizes[0], sizes[0] == "LUT_3D_SIZE"
    if not 2 <= (size := int(_numbers(name, key, header[key], 1)[0])) <= _MOST_POINTS[key]:
        raise AssetError(f"{name}: `{key}` is {size}; the limit is 2 to {_MOST_POINTS[key]:,}")
    given = {key: _numbers(name, key, header[key], count) for key, count in _NUMBERS_OF.items() if key in header}
    ends = given.get(key.replace("SIZE", "INPUT_RANGE"), (0, 1))
    low, high = given.get("DOMAIN_MIN", np.full(3, ends[0])), given.get("DOMAIN_MAX", np.full(3, ends[1]))
    if not (low < high).all():
        raise AssetError(f"{name}: the domain's least value must be below its greatest")
    rows = size**3 if is_3d else size
    table: Array = _numbers(name, f"a table of size {size}", _KEYWORD.sub("", text).split(), 3 * rows).reshape(rows, 3)
    side = size if is_3d else _SIDE_FOR_CURVES
    places = ((np.linspace(0, 1, side)[:, None] - low) / (high - low)).clip(0, 1) * (size - 1)
    if is_3d:
        table = table.reshape(size, size, size, 3)
        for channel in range(3):
            table = _resampled(table, 2 - channel, places[:, channel])
    else:
        red, green, blue = (_resampled(table[:, channel], 0, places[:, channel]) for channel in range(3))
        table = np.stack(np.meshgrid(blue, green, red, indexing="ij")[::-1], axis=-1)
    return Image(name, HALVES, side, side, (as_rgba(table),), depth=side, srgb=False)


def _numbers(name: str, what: str, words: list[str], count: int) -> Array:
    if len(words) != count:
        raise AssetError(f"{name}: {what} needs {count:,} numbers, and has {len(words):,}")
    try:
        numbers = np.array(words, np.float32)
    except ValueError as error:
        hint = "; a decimal point is written `.`" * ("," in str(error))
        raise AssetError(f"{name}: {what} has {str(error).rpartition(': ')[2]}, which is no number{hint}") from None
    if not np.isfinite(numbers).all():
        raise AssetError(f"{name}: {what} has a number that is not finite")
    return numbers


def _resampled(table: Array, axis: int, places: Array) -> Array:
    below = np.minimum(places.astype(int), table.shape[axis] - 2)
    share = (places - below).astype(np.float32).reshape(-1, *[1] * (table.ndim - 1 - axis))
    return np.asarray(table.take(below, axis) * (1 - share) + table.take(below + 1, axis) * share)
