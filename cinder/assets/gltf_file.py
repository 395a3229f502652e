"""The container level of glTF 2.0: JSON or GLB, URIs, buffers and accessors, with every size checked."""

import base64
import json
import re
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from cinder.assets.gltf_compression import MESHOPT, decode_meshopt
from cinder.assets.image_files import LFS_POINTER
from cinder.core.arrays import Array
from cinder.core.errors import AssetError, FileError
from cinder.core.files import absolute, display_path, forward_slashes, read_bytes, real_path

_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_MOST_UNBACKED = 2**22  # elements in an accessor that has no buffer to check its count against


class _PartError(AssetError):
    """It already names the innermost part."""


class GltfFile:
    """`read` is given the model's path, and that of each buffer in a file of its own."""

    def __init__(self, path: Path, read: Callable[[Path], bytes] = read_bytes, *, converted: bytes = b"") -> None:
        """`converted` is the GLB that a file of another format has been made into."""
        self.path, self.is_converted = path, bool(converted)
        self.sought: list[str] = []
        """The files that it names, and does without."""
        self.warnings: dict[str, None] = {}
        self.read = read
        self._views: dict[int, memoryview] = {}
        self._buffers: dict[int, bytes] = {}
        self._binary: bytes | None = None
        data = converted or read(path)
        with self.part("the header"):
            if data.startswith(LFS_POINTER):
                raise ValueError("this is a Git LFS pointer, not the model; run `git lfs pull`")
            if data.startswith((b"Kaydara FBX", b"; FBX")):
                raise ValueError("this is an FBX file, so its name must end in .fbx")
            if data.startswith(b"glTF"):
                data = self._unpack(data)
            elif not data.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{"):
                raise ValueError("this is neither a GLB file nor glTF JSON in UTF-8")
        with self.part("the JSON"):
            self.json: dict[str, Any] = json.loads(data.rstrip(b"\0").decode("utf-8-sig"))
            if not str(version := self.json["asset"]["version"]).startswith("2"):
                raise ValueError(f"this is glTF {version}, and only 2.0 is read")

    def warn(self, message: str) -> None:
        self.warnings[message] = None

    @contextmanager
    def part(self, name: str) -> Iterator[None]:
        """Anything in the file may have the wrong type. This turns the failure into an error that names the part."""
        try:
            with np.errstate(all="ignore"):
                yield
        except KeyError as error:
            raise _PartError(f"{display_path(self.path)}: {name}: {error} is missing or not allowed") from error
        except _PartError:
            raise
        except (ValueError, FileError, AssetError) as error:
            raise _PartError(f"{display_path(self.path)}: {name}: {error}") from error
        except (TypeError, AttributeError, IndexError, OverflowError, RecursionError, struct.error) as error:
            raise _PartError(f"{display_path(self.path)}: {name} is malformed ({error})") from error

    def item(self, section: str, index: Any, holder: Any = None) -> Any:
        items = (self.json if holder is None else holder).get(section, [])
        if isinstance(index, bool) or not isinstance(index, int | float) or index not in range(len(items)):
            raise ValueError(f"it refers to {section}[{index}], but there are {len(items)}")
        return items[int(index)]

    def local_path(self, uri: str) -> Path | None:
        """The file that a URI names, or None if it holds its own data. Nothing is ever fetched."""
        if uri.startswith("data:"):
            return None
        if re.match(r"[A-Za-z][A-Za-z0-9+.-]+:|//", uri):
            raise ValueError(f"`{uri[:100]}` is not a local file, and nothing is fetched")
        return absolute(real_path(self.path).parent / forward_slashes(unquote(uri)))

    def read_uri(self, uri: str) -> bytes:
        path = self.local_path(uri)
        return self.read(path) if path else base64.b64decode(unquote(uri.partition(",")[2]) + "==")

    def view(self, index: Any) -> memoryview:
        view = self.item("bufferViews", index)
        if index not in self._views:
            with self.part(f"bufferViews[{index}]"):
                packed = next((table for name, table in view.get("extensions", {}).items() if name in MESHOPT), None)
                self._views[index] = decode_meshopt(self._span(packed), packed) if packed else self._span(view)
        return self._views[index]

    def _span(self, view: Any) -> memoryview:
        buffer, start, length = self._buffer(view["buffer"]), int(view.get("byteOffset", 0)), view["byteLength"]
        if not 0 <= start <= start + length <= len(buffer):
            raise ValueError(f"it ends at byte {start + length} of a buffer of {len(buffer)}")
        return memoryview(buffer)[start : start + int(length)]

    def accessor(self, index: Any, *widths: int, decoded: Array | None = None) -> Array:
        """(count, width). Normalised integers become floats; the rest keep their type. `decoded` replaces its data."""
        accessor = self.item("accessors", index)
        with self.part(f"accessors[{index}]"):
            dtype, width = np.dtype(_COMPONENTS[accessor["componentType"]]), _WIDTHS[accessor["type"]]
            count = int(accessor["count"])
            if width not in widths:
                raise ValueError(f"it is {accessor['type']}, where {widths[0]} component(s) are needed")
            if decoded is not None:
                values = decoded.reshape(len(decoded), width)
                if values.dtype.kind == "f":
                    return np.nan_to_num(values, posinf=0, neginf=0)
                values = values.astype(dtype)
            elif "bufferView" in accessor:
                values = self._elements(accessor, dtype, count, width)
            elif 0 <= count <= _MOST_UNBACKED:
                values = np.zeros((count, width), dtype)
            else:
                raise ValueError(f"it claims {count} elements and has no data")
            if sparse := accessor.get("sparse"):
                index_type, changed = np.dtype(_COMPONENTS[sparse["indices"]["componentType"]]), int(sparse["count"])
                rows = self._elements(sparse["indices"], index_type, changed, 1)[:, 0]
                values[rows] = self._elements(sparse["values"], dtype, changed, width)
            if dtype.kind == "f" and not np.isfinite(values).all():
                values = np.nan_to_num(values, posinf=0, neginf=0)  # exporters write NaN for degenerate faces
            if accessor.get("normalized") and dtype.kind != "f":
                return np.maximum(values / np.float32(np.iinfo(dtype).max), -1).astype(np.float32)
            return values

    def _elements(self, place: Any, dtype: np.dtype[Any], count: int, width: int) -> Array:
        data, start, size = self.view(place["bufferView"]), int(place.get("byteOffset", 0)), dtype.itemsize * width
        stride = int(self.item("bufferViews", place["bufferView"]).get("byteStride") or size)
        if count < 0 or start < 0 or stride < size or (count and start + stride * (count - 1) + size > len(data)):
            raise ValueError(f"{count} elements from byte {start} do not fit in a view of {len(data)} bytes")
        return np.ndarray((count, width), dtype, data, start, (stride, dtype.itemsize)).copy()

    def _buffer(self, index: Any) -> bytes:
        buffer = self.item("buffers", index)
        if index not in self._buffers:
            with self.part(f"buffers[{index}]"):
                self._buffers[index] = (
                    self._binary if "uri" not in buffer and self._binary else self.read_uri(buffer["uri"])
                )
        return self._buffers[index]

    def _unpack(self, data: bytes) -> bytes:
        version, length = struct.unpack_from("<II", data, 4)
        if version != 2:
            raise ValueError(f"this is GLB version {version}, and only 2 is read")
        chunks: dict[bytes, bytes] = {}
        at = 12
        while at + 8 <= min(length, len(data)):
            size, kind = struct.unpack_from("<I4s", data, at)
            if at + 8 + size > len(data):
                raise ValueError(f"the file is cut short: a chunk ends at byte {at + 8 + size} of {len(data)}")
            chunks.setdefault(kind, data[at + 8 : at + 8 + size])
            at += 8 + size
        if b"JSON" not in chunks:
            raise ValueError("there is no JSON chunk")
        self._binary = chunks.get(b"BIN\0")
        return chunks[b"JSON"]


def numbers(value: Any, count: int) -> tuple[float, ...]:
    """A JSON list of exactly `count` finite numbers."""
    array = np.array(value, np.float32)
    if array.shape != (count,) or not np.isfinite(array).all():
        raise ValueError(f"expected {count} finite number(s), not {str(value)[:60]}")
    return tuple(map(float, value))


def number(table: Any, key: str, default: float) -> float:
    return numbers([(table or {}).get(key, default)], 1)[0]
