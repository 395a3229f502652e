"""The binary form of a scene, `.cscene`: the same data as the text form, in columns that describe themselves.

After `_HEADER` come an index in JSON and then the arrays, little-endian. The index holds the scene's keys other than
`entities`, the entities' names, and the blocks. It gives each array as [type, shape, offset]; one with a single row
stands for as many equal rows as its block has.
"""

import json
import math
import struct
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from cinder.core.arrays import Array, distinct
from cinder.core.errors import FileError
from cinder.manifest.columns import Block, Coded, Column, Columnar, as_array
from cinder.manifest.diagnostics import Code, Diagnostic, Location, ManifestError
from cinder.manifest.document import SCENE_FORMAT, Document, Keys

_MAGIC = b"\x89CSCENE\n"
_HEADER = struct.Struct("<8sIIQQ")  # magic, CRC-32 of all that follows it, format, the file's size, the index's size
_CHECKED_FROM = 12
_TYPES = ("|b1", "<u4", "<i8", "<f4", "<f8")
_WIDEST = 4096  # numbers in one value


class BinaryDocument(Document):
    """`data` lacks `entities`, which stay in columns."""

    def __init__(self, path: Path, data: dict[str, Any], entities: Columnar) -> None:
        super().__init__(path, data)
        self.entities = entities

    def locate(self, keys: Keys, *, at_key: bool = False, inside: int | None = None) -> Location:
        """There are no lines, so the keys are shown in place of one."""
        return Location(self.path, text=".".join(map(str, keys)) if len(keys) > 1 else "")

    def expanded(self) -> Document:
        return self.holding(self.data | {"entities": self.entities.tables()})


def encode(data: dict[str, Any], entities: Columnar) -> bytes:
    body = bytearray()

    def array(values: Array) -> list[Any]:
        values = np.ascontiguousarray(values, values.dtype.newbyteorder("<"))
        if values.dtype.kind == "f" and np.isnan(values).any():  # text has only one NaN
            values = np.where(np.isnan(values), values.dtype.type("nan"), values)
        bits = values.reshape(len(values), -1).view(np.uint8)  # so that NaN equals NaN, and -0 is not 0
        values = values[:1] if (bits == bits[:1]).all() else values
        body.extend(bytes(-len(body) % 8))
        offset = len(body)
        body.extend(values.tobytes())
        return [values.dtype.str, values.shape, offset]

    def described(column: Column | dict[str, Column]) -> dict[str, Any]:
        if isinstance(column, dict):
            return {"fields": {name: described(each) for name, each in column.items()}}
        column = _packed(column) if isinstance(column, list) else column
        if isinstance(column, Coded):
            return {"values": column.values, "array": array(column.codes.astype(np.uint32))}
        return {"array": array(column)}

    blocks = [
        {"rows": array(rows.astype(np.uint32)), "columns": {key: described(each) for key, each in columns.items()}}
        for rows, columns in entities.blocks
    ]
    index = json.dumps({"scene": data, "names": entities.names, "blocks": blocks}, separators=(",", ":")).encode()
    index += b" " * (-len(index) % 8)
    sizes = _HEADER.pack(_MAGIC, 0, int(data["format"]), _HEADER.size + len(index) + len(body), len(index))
    checked = b"".join([sizes[_CHECKED_FROM:], index, body])
    return _MAGIC + struct.pack("<I", zlib.crc32(checked)) + checked


def _packed(values: list[Any]) -> Array | Coded:
    array = as_array(values, mixed=False)
    if array is None:
        texts, codes = distinct(np.array([json.dumps(value) for value in values], object))
        return Coded([json.loads(text) for text in texts], codes)
    with np.errstate(over="ignore"):
        narrow = array.astype(np.float32) if array.dtype == np.float64 else None
    fits = narrow is not None and np.array_equal(narrow.astype(str).astype(float), array, equal_nan=True)
    return narrow if narrow is not None and fits else array


def decode(path: Path, content: bytes) -> BinaryDocument:
    """Raises `FileError` for a damaged file, and `ManifestError` for one from a newer engine."""
    if len(content) < _HEADER.size or not content.startswith(_MAGIC):
        raise FileError(f"`{path.name}` is damaged or is not a binary scene: it does not start as one does")
    _, checksum, format, size, index_size = _HEADER.unpack_from(content)
    if size != len(content):
        raise FileError(f"`{path.name}` is damaged: it has {len(content):,} bytes, and its header says {size:,}")
    if zlib.crc32(memoryview(content)[_CHECKED_FROM:]) != checksum:
        raise FileError(f"`{path.name}` is damaged: its checksum does not match its content")
    if format > SCENE_FORMAT:
        message = f"the file has format {format}, and this engine reads formats up to {SCENE_FORMAT}"
        raise ManifestError(Diagnostic(Code.NEWER, message, Location(path), "upgrade Cinder"))
    try:
        end = _HEADER.size + index_size
        index = json.loads(content[_HEADER.size : end])
        entities = _entities(index["names"], index["blocks"], memoryview(content)[end:])
        return BinaryDocument(path, {key: v for key, v in index["scene"].items() if key != "entities"}, entities)
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError, OverflowError) as error:
        raise FileError(f"`{path.name}` is damaged: its index does not describe its content ({error})") from error


def _entities(names: list[str], described: list[dict[str, Any]], body: memoryview) -> Columnar:
    unclaimed = len(body)

    def array(type: str, shape: list[int], offset: int) -> Array:
        nonlocal unclaimed
        if type not in _TYPES or len(shape) not in (1, 2) or min(shape) < 1 or math.prod(shape[1:]) > _WIDEST:
            raise ValueError(f"an array is {type} of shape {shape}")
        found = np.frombuffer(body, type, math.prod(shape), offset).reshape(shape)  # it checks the size itself
        if (unclaimed := unclaimed - found.nbytes) < 0:
            raise ValueError("arrays overlap")
        return found

    def column(given: dict[str, Any], count: int) -> Column:
        values = array(*given["array"])
        if "values" in given and not (values.dtype.kind == "u" and values.max() < len(given["values"][:])):
            raise ValueError("a code has no value")
        values = np.broadcast_to(values, (count,) if "values" in given else (count, *values.shape[1:]))
        return Coded(list(given["values"]), values) if "values" in given else values

    blocks = []
    for block in described:
        rows = array(*block["rows"]).astype(np.int64, casting="safe").ravel()
        columns: dict[str, Column | dict[str, Column]] = {
            key: {name: column(each, len(rows)) for name, each in given["fields"].items()}
            if "fields" in given
            else column(given, len(rows))
            for key, given in block["columns"].items()
        }
        blocks.append(Block(rows, columns))
    rows = np.sort(np.concatenate([np.zeros(0, np.int64), *(block.rows for block in blocks)]))
    if not np.array_equal(rows, np.arange(len(names))):
        raise ValueError("the blocks do not hold each entity once")
    if not isinstance(names, list) or set(map(type, names)) - {str} or len(set(names)) < len(names):
        raise ValueError("the names are not different strings")
    return Columnar(names, blocks)
