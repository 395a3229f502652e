"""The pictures and arrays that runs write, each marked so that a later run can tell it from a user's own file."""

import io
import struct
from pathlib import Path

import numpy as np

from cinder.assets.server import AssetServer
from cinder.core.arrays import Array
from cinder.core.outputs import OutputKind, first_bytes
from cinder.simulation.simulation import Simulation

_PNG_START, _NPY_START = b"\x89PNG\r\n\x1a\n", b"\x93NUMPY\x01\x00"
_MADE_BY = "Cinder"
_NPY_HEADER = 448
"""The format has no room for a note, but its header may be padded. numpy would make these 128 bytes long."""

ANY_PNG = OutputKind("a PNG", lambda path: first_bytes(path).startswith(_PNG_START))
PICTURE = OutputKind(
    "a picture that Cinder wrote", lambda path: f"tEXtSoftware\0{_MADE_BY}".encode() in first_bytes(path, 64)
)
ARRAY = OutputKind("an array that Cinder wrote", lambda path: first_bytes(path).startswith(_npy_start()))


def as_png(pixels: Array) -> bytes:
    from PIL import Image, PngImagePlugin  # slow to import

    notes = PngImagePlugin.PngInfo()
    notes.add_text("Software", _MADE_BY)
    Image.fromarray(pixels).save(stream := io.BytesIO(), "PNG", pnginfo=notes)
    return stream.getvalue()


def as_npy(values: Array) -> bytes:
    values = np.ascontiguousarray(values)
    header = repr(np.lib.format.header_data_from_array_1_0(values)).encode()
    return (_npy_start() + header).ljust(_NPY_HEADER - 1) + b"\n" + values.tobytes()


def _npy_start() -> bytes:
    return _NPY_START + struct.pack("<H", _NPY_HEADER - len(_NPY_START) - 2)


def files_read(simulation: Simulation) -> set[Path]:
    """The manifests that the game started from, and the files of the assets that it has loaded."""
    entries = list(simulation.subsystems.get(AssetServer).entries.values())
    parts = (path for entry in entries if entry.latest for path in entry.latest.files)
    return {*simulation.workspace.loader.used, *(entry.path for entry in entries), *parts}
