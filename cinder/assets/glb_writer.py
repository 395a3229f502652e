"""Builds a GLB file, so that another format can take glTF's way in."""

import json
import struct
from typing import Any

import numpy as np

from cinder.core.arrays import Array

_TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
_FLOAT, _WHOLE = 5126, 5125


class GlbWriter:
    def __init__(self) -> None:
        self.json: dict[str, Any] = {"asset": {"version": "2.0"}}
        self._data = bytearray()

    def add(self, section: str, item: Any) -> int:
        self.json.setdefault(section, []).append(item)
        return len(self.json[section]) - 1

    def warn(self, message: str) -> None:
        self.add("warnings", message)

    def view(self, data: bytes) -> int:
        view = {"buffer": 0, "byteOffset": len(self._data), "byteLength": len(data)}
        self._data += data + bytes(-len(data) % 4)
        return self.add("bufferViews", view)

    def accessor(self, values: Array, *, sparse: bool = False) -> int:
        """Of (count,) or (count, width). A `sparse` one stores only the rows that are not 0."""
        is_whole, rows = values.dtype.kind in "iu", values.reshape(len(values), -1)
        rows = rows.astype("<u4" if is_whole else "<f4")
        accessor: dict[str, Any] = {"componentType": _WHOLE if is_whole else _FLOAT, "type": _TYPES[rows.shape[1]]}
        if not sparse:
            accessor["bufferView"] = self.view(rows.tobytes())
        elif len(used := np.flatnonzero(rows.any(axis=1))):
            indices = {"bufferView": self.view(used.astype("<u4").tobytes()), "componentType": _WHOLE}
            accessor["sparse"] = {
                "count": len(used),
                "indices": indices,
                "values": {"bufferView": self.view(rows[used].tobytes())},
            }
        return self.add("accessors", accessor | {"count": len(rows)})

    def finished(self) -> bytes:
        text = json.dumps(self.json | {"buffers": [{"byteLength": len(self._data)}]}).encode()
        text += b" " * (-len(text) % 4)
        head = struct.pack("<4sIII4s", b"glTF", 2, 28 + len(text) + len(self._data), len(text), b"JSON")
        return b"".join([head, text, struct.pack("<I4s", len(self._data), b"BIN\0"), self._data])
