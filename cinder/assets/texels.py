"""The Vulkan formats that a KTX2 file may be in, and how the texels of each become RGBA."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from cinder.assets.image import BYTES, HALVES
from cinder.core.arrays import Array


class TexelFormat(NamedTuple):
    dtype: str
    parts: int
    """In one texel or, for a BC format, in one block."""
    becomes: str
    convert: Callable[[Array], Array] = np.asarray
    srgb: bool = False
    block: tuple[int, int] = (1, 1)
    """Its width and height in texels."""
    decoder: str = ""
    """The function of texture2ddecoder, for the blocks that few desktop GPUs read."""
    signed: bool = False


def _shared_exponent(words: Array) -> Array:
    mantissas = words >> np.array([0, 9, 18], np.uint32) & 511
    colors: Array = np.ldexp(mantissas.astype(np.float32), (words >> 27).astype(np.int32) - 24)
    return colors


def _small_floats(words: Array) -> Array:
    halves = np.concatenate([(words & 0x7FF) << 4, (words >> 11 & 0x7FF) << 4, (words >> 22) << 5], axis=-1)
    return halves.astype(np.uint16).view(np.float16)


def _blue_first(parts: Array) -> Array:
    return parts[..., [2, 1, 0, 3][: parts.shape[-1]]]


def _to_bytes(shares: Array) -> Array:
    return np.asarray(shares * 255 + 0.5, np.uint8)


def _bit_fields(order: str, widths: tuple[int, ...], words: Array) -> Array:
    """`order` and `widths` run from the highest bits down, as in the format's name."""
    fields = {
        channel: (words >> sum(widths[at + 1 :]) & (2**width - 1)) / np.float32(2**width - 1)
        for at, (channel, width) in enumerate(zip(order, widths, strict=True))
    }
    return _to_bytes(np.concatenate([fields[channel] for channel in "rgba" if channel in fields], axis=-1))


_PACKED = {
    2: ("rgba", (4, 4, 4, 4)),
    3: ("bgra", (4, 4, 4, 4)),
    4: ("rgb", (5, 6, 5)),
    5: ("bgr", (5, 6, 5)),
    6: ("rgba", (5, 5, 5, 1)),
    7: ("bgra", (5, 5, 5, 1)),
    8: ("argb", (1, 5, 5, 5)),
    58: ("argb", (2, 10, 10, 10)),
    64: ("abgr", (2, 10, 10, 10)),
    1000340000: ("argb", (4, 4, 4, 4)),
    1000340001: ("abgr", (4, 4, 4, 4)),
}
_BLOCKS = {
    131: "bc1-rgba-unorm",
    133: "bc1-rgba-unorm",
    135: "bc2-rgba-unorm",
    137: "bc3-rgba-unorm",
    139: "bc4-r-unorm",
    140: "bc4-r-snorm",
    141: "bc5-rg-unorm",
    142: "bc5-rg-snorm",
    143: "bc6h-rgb-ufloat",
    144: "bc6h-rgb-float",
    145: "bc7-rgba-unorm",
}
_MOBILE = {147: (8, "etc2"), 149: (8, "etc2a1"), 151: (16, "etc2a8")}
_MOBILE |= {number + 1: each for number, each in _MOBILE.items()} | {153: (8, "eacr"), 155: (16, "eacrg")}
_MOBILE |= {154: (8, "eacr_signed"), 156: (16, "eacrg_signed")}
_ASTC = "4x4 5x4 5x5 6x5 6x6 8x5 8x6 8x8 10x5 10x6 10x8 10x10 12x10 12x12"
BC1_WITHOUT_ALPHA, WORDS = (131, 132), (70, 77, 84, 91)


def _formats() -> dict[int, TexelFormat]:
    found = {122: TexelFormat("<u4", 1, HALVES, _small_floats), 123: TexelFormat("<u4", 1, HALVES, _shared_exponent)}
    for number, (order, widths) in _PACKED.items():
        found[number] = TexelFormat(f"<u{sum(widths) // 8}", 1, BYTES, partial(_bit_fields, order, widths))
    for number, parts in {9: 1, 16: 2, 23: 3, 30: 3, 37: 4, 44: 4, 51: 4}.items():
        found[number] = TexelFormat("u1", parts, BYTES, _blue_first if number in (30, 44) else np.asarray)
        found[number + 1] = TexelFormat("i1", parts, HALVES, partial(_signed, found[number].convert, 127), signed=True)
        found[number + 6] = found[number]._replace(srgb=True)
    for parts in range(1, 5):
        found[63 + 7 * parts] = TexelFormat("<u2", parts, BYTES, lambda words: _to_bytes(words / np.float32(65535)))
        found[64 + 7 * parts] = TexelFormat("<i2", parts, HALVES, partial(_signed, np.asarray, 32767), signed=True)
        found[69 + 7 * parts] = TexelFormat("<f2", parts, HALVES)
        found[97 + 3 * parts] = TexelFormat("<f4", parts, HALVES)
    for number, name in _BLOCKS.items():
        found[number] = TexelFormat("u1", 8 if name[2] in "14" else 16, name, block=(4, 4), signed="snorm" in name)
        if "rgba" in name:
            found[number + 1] = found[number]._replace(srgb=True)
    for number, (size, decoder) in _MOBILE.items():
        found[number] = TexelFormat("u1", size, BYTES, srgb=number in (148, 150, 152), block=(4, 4), decoder=decoder)
    for number, block in enumerate(_ASTC.split()):
        width, height = map(int, block.split("x"))
        found[157 + 2 * number] = TexelFormat("u1", 16, BYTES, block=(width, height), decoder="astc")
        found[158 + 2 * number] = found[157 + 2 * number]._replace(srgb=True)
    return found


def _signed(reorder: Callable[[Array], Array], largest: int, parts: Array) -> Array:
    return np.asarray(np.maximum(reorder(parts) / np.float32(largest), -1))


FORMATS = _formats()
"""By VkFormat."""


def name_of(number: int) -> str:
    """For a format that is not read."""
    families = {
        "HDR ASTC": range(1000066000, 1000066014),
        "PVRTC": range(1000054000, 1000054008),
        "depth": range(124, 131),
    }
    family = next((f"{name} " for name, numbers in families.items() if number in numbers), "")
    return f"the {family}format {number} (VkFormat)"


def decode_blocks(job: bytes, *levels: bytes) -> bytes:
    """For `run_apart`. `job` is the VkFormat, the width and the height. Returns every picture's BGRA, end to end."""
    import texture2ddecoder

    number, width, height = map(int, job.split())
    format, found = FORMATS[number], []
    decode = getattr(texture2ddecoder, f"decode_{format.decoder}")
    for level, data in enumerate(levels):
        size = max(width >> level, 1), max(height >> level, 1)
        step = -(-size[0] // format.block[0]) * -(-size[1] // format.block[1]) * format.parts
        more = format.block if format.decoder == "astc" else ()
        found += [decode(data[start : start + step], *size, *more) for start in range(0, len(data), step)]
    return b"".join(found)
