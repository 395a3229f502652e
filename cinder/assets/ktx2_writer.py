"""Writes an image as a KTX2 file with no supercompression, whose levels can be used where they lie."""

import struct

from cinder.assets.image import BYTES, Image
from cinder.assets.ktx2 import HEADER, LEVEL, MAGIC
from cinder.assets.texels import BC1_WITHOUT_ALPHA, FORMATS

_ALPHA, _LINEAR, _SIGNED, _FLOAT = 15, 0x10, 0x40, 0x80
_ONE, _MINUS_ONE = 0x3F800000, 0xBF800000


def encode_ktx2(image: Image) -> bytes:
    part_bytes = image.levels[0].dtype.itemsize
    fitting = {
        format.srgb: number
        for number, format in sorted(FORMATS.items(), reverse=not image.in_blocks)
        if (format.becomes, format.parts) == (image.format, image.levels[0].shape[-1])
        and not format.decoder
        and number not in BC1_WITHOUT_ALPHA
        and (image.in_blocks or format.dtype == ("u1" if image.format == BYTES else "<f2"))
    }
    srgb = image.srgb and True in fitting
    descriptor = _descriptor(image, srgb)
    descriptor_start = HEADER.size + LEVEL.size * len(image.levels)
    end, body, index = descriptor_start + len(descriptor), [], []
    for level in image.levels[::-1]:  # the smallest comes first
        body += [bytes(-end % 16), level.tobytes()]
        index.append(LEVEL.pack(end + -end % 16, level.nbytes, level.nbytes))
        end += -end % 16 + level.nbytes
    header = HEADER.pack(
        *(MAGIC, fitting[srgb], part_bytes, image.width, image.height),
        *(count * (count > 1) for count in (image.depth, image.layers)),
        *(image.faces, len(image.levels), 0, descriptor_start, len(descriptor), 0, 0, 0, 0),
    )
    return b"".join([header, *index[::-1], descriptor, *body])


def _descriptor(image: Image, srgb: bool) -> bytes:
    """The basic block of the Khronos Data Format Specification."""
    size, family = image.levels[0][0, 0, 0].nbytes, int(image.format[2]) if image.in_blocks else 0
    channels = {0: (0, 1, 2, _ALPHA), 1: (1,), 2: (_ALPHA, 0), 3: (_ALPHA, 0), 5: (0, 1)}.get(family, (0,))
    bits = 8 * size // len(channels)
    if image.format.endswith("float"):
        flags, low, high = (_FLOAT, 0, _ONE) if "ufloat" in image.format else (_FLOAT | _SIGNED, _MINUS_ONE, _ONE)
    else:
        flags, low, high = (_SIGNED, 2**31, 2**31 - 1) if "snorm" in image.format else (0, 0, 2 ** min(bits, 32) - 1)
    samples = b"".join(
        struct.pack(
            "<HBB4xII", at * bits, bits - 1, channel | flags | _LINEAR * (srgb and channel == _ALPHA), low, high
        )
        for at, channel in enumerate(channels)
    )
    model, block = (127 + family, 3) if family else (1, 0)
    start = struct.pack("<I4xHH", 28 + len(samples), 2, 24 + len(samples))
    return start + struct.pack("<BBBxBB2xB7x", model, 1, 1 + srgb, block, block, size) + samples
