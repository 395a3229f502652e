"""The top level of a KTX2 texture or cube map whose texels are not block-compressed, as linear colours."""

import struct
import zlib
from collections.abc import Callable

import numpy as np
import zstandard

from cinder.assets.image import check_size
from cinder.core.arrays import Array
from cinder.core.errors import AssetError
from cinder.core.math3d import srgb_to_linear

MAGIC = b"\xabKTX 20\xbb\r\n\x1a\n"
_HEADER = struct.Struct("<12x9I32x3Q")  # up to and including the first level's entry
_NONE, _ZSTD, _ZLIB = 0, 2, 3
_MOST_BYTES = 2**31


def _shared_exponent(words: Array) -> Array:
    mantissas = words >> np.array([0, 9, 18], np.uint32) & 511
    colors: Array = np.ldexp(mantissas.astype(np.float32), (words >> 27).astype(int) - 24)
    return colors


def _small_floats(words: Array) -> Array:
    halves = np.concatenate([(words & 0x7FF) << 4, (words >> 11 & 0x7FF) << 4, (words >> 22) << 5], axis=-1)
    return halves.astype(np.uint16).view(np.float16)


# By VkFormat: the type and number of a texel's parts, and how they become linear colours.
_FORMATS: dict[int, tuple[str, int, Callable[[Array], Array]]] = {
    23: ("u1", 3, lambda parts: parts / np.float32(255)),
    29: ("u1", 3, lambda parts: srgb_to_linear(parts / np.float32(255))),
    37: ("u1", 4, lambda parts: parts / np.float32(255)),
    43: ("u1", 4, lambda parts: srgb_to_linear(parts / np.float32(255))),
    90: ("<f2", 3, np.asarray),
    97: ("<f2", 4, np.asarray),
    106: ("<f4", 3, np.asarray),
    109: ("<f4", 4, np.asarray),
    122: ("<u4", 1, _small_floats),
    123: ("<u4", 1, _shared_exponent),
}


def decode_faces(name: str, data: bytes) -> Array:
    """(faces, height, width, 3) float32."""
    if len(data) < _HEADER.size:
        raise AssetError(f"{name}: the header is cut short")
    format, _, width, height, depth, layers, faces, _, scheme, start, length, _ = _HEADER.unpack_from(data)
    if format not in _FORMATS or scheme not in (_NONE, _ZSTD, _ZLIB):
        kind = f"VkFormat {format}" if format else "Basis Universal"
        raise AssetError(f"{name} is in {kind}, but an environment map must be 8-bit, float or packed float RGB(A)")
    check_size(name, width, height)
    if depth or layers > 1 or faces not in (1, 6) or (faces == 6 and width != height):
        raise AssetError(f"{name} is neither one picture nor one cube map")
    dtype, parts, to_linear = _FORMATS[format]
    size = faces * height * width * parts * np.dtype(dtype).itemsize
    if size > _MOST_BYTES:
        raise AssetError(f"{name}: the first level is larger than the limit of {_MOST_BYTES >> 30} GB")
    level = data[start : start + length]
    try:
        if scheme == _ZLIB:
            level = zlib.decompressobj().decompress(level, size)
        elif scheme == _ZSTD:
            level = zstandard.ZstdDecompressor().stream_reader(level).read(size)
    except (zlib.error, zstandard.ZstdError) as error:
        raise AssetError(f"{name}: the first level is damaged: {error}") from error
    if len(level) != size:
        raise AssetError(f"{name}: the first level has {len(level)} bytes, but its size needs {size}")
    return to_linear(np.frombuffer(level, dtype).reshape(faces, height, width, parts))[..., :3].astype(np.float32)
