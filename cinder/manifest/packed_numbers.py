"""Long lists of whole numbers as one short line of text: their differences as int64, deflated, in base64."""

import base64
import zlib

import numpy as np

from cinder.core.arrays import Array


def pack_numbers(numbers: Array) -> str:
    differences = np.diff(numbers.astype(np.int64).ravel(), prepend=0).astype("<i8")
    return base64.b64encode(zlib.compress(differences.tobytes(), 1)).decode() if numbers.size else ""


def unpack_numbers(text: str, *, most: int) -> Array:
    """Raises `ValueError` if the text is damaged, or holds more than `most`."""
    if not text:
        return np.zeros(0, np.int64)
    inflater = zlib.decompressobj()
    try:
        data = inflater.decompress(base64.b64decode(text, validate=True), 8 * most + 1)
    except zlib.error as error:
        raise ValueError(str(error)) from error
    if not inflater.eof:
        raise ValueError("a list is cut short or too long")
    return np.cumsum(np.frombuffer(data, "<i8"))
