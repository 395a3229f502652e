"""Writes small image files, without the engine's own writers."""

import io
import struct
import zlib

import numpy as np
import PIL.Image
import zstandard

from cinder.assets.server import AssetServer
from cinder.manifest.paths import Folders


def load(path):
    return AssetServer(Folders(path.parent)).model(path)


def png(pixels, size=4):
    """From an array, or from one colour."""
    array = np.array(pixels, np.uint8)
    array = np.tile(array, (size, size, 1)) if array.ndim == 1 else array
    PIL.Image.fromarray(array).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def ktx2(format, size, levels, *, depth=0, layers=0, faces=1, scheme=0, keys=None):
    pack = {0: bytes, 2: zstandard.compress, 3: zlib.compress}[scheme]
    pairs = [f"{key}\0{value}\0".encode() for key, value in (keys or {}).items()]
    table = b"".join(struct.pack("<I", len(pair)) + pair + bytes(-len(pair) % 4) for pair in pairs)
    start, index, body = 80 + 24 * len(levels), b"", b""
    for level in (np.asarray(level).tobytes() for level in levels):
        index += struct.pack("<3Q", start + len(table) + len(body), len(pack(level)), len(level))
        body += pack(level)
    counts = (format, 1, *size, depth, layers, faces, len(levels), scheme, 0, 0, start, len(table), 0, 0)
    return b"\xabKTX 20\xbb\r\n\x1a\n" + struct.pack("<13I2Q", *counts) + index + table + body


def radiance(width=8, height=2, rgbe=(128, 64, 32, 130)):
    row = bytes([2, 2, 0, width]) + b"".join(bytes([128 + width, part]) for part in rgbe)
    return f"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y {height} +X {width}\n".encode() + row * height
