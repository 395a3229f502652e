"""Reads KTX2 textures: every level, layer, face and slice."""

import struct
import zlib
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cinder.assets import texels
from cinder.assets.apart import run_apart
from cinder.assets.extras import codec
from cinder.assets.image import BYTES, HALVES, Image, as_rgba, check_size
from cinder.core.arrays import Array
from cinder.core.errors import AssetError

MAGIC = b"\xabKTX 20\xbb\r\n\x1a\n"
HEADER, LEVEL = struct.Struct("<12s13I2Q"), struct.Struct("<3Q")
_NONE, _BASIS_LZ, _ZSTD, _ZLIB = range(4)
_ETC1S, _UASTC = 163, 166
_TWO_CHANNELS = {(_ETC1S, 3, 4), (_UASTC, 5)}  # Basis Universal keeps the second in alpha
_MOST_BYTES, _MOST_SLICES = 2**31, 2048
_BEST_RATIO = 2**15  # zstd's, on a run of one byte

Data = bytes | memoryview


class _Header(NamedTuple):
    magic: bytes
    format: int
    type_size: int
    width: int
    height: int
    depth: int
    layers: int
    faces: int
    levels: int
    scheme: int
    descriptor_start: int
    descriptor_length: int
    keys_start: int
    keys_length: int
    global_start: int
    global_length: int

    def shape(self, level: int, block: tuple[int, int] = (1, 1)) -> tuple[int, int, int]:
        """Slices, rows and columns."""
        depth, height, width = (max(side >> level, 1) for side in (self.depth, self.height, self.width))
        return self.layers * self.faces * depth, -(-height // block[1]), -(-width // block[0])


def decode_ktx2(name: str, data: Data) -> Image:
    """Texels that need no conversion stay in `data`."""
    view = memoryview(data)
    header = _header(name, view)
    descriptor = _part(name, view, "the format descriptor", header.descriptor_start, header.descriptor_length)
    keys = _keys(name, _part(name, view, "the key/value data", header.keys_start, header.keys_length))
    index = _part(name, view, "the level index", HEADER.size, LEVEL.size * header.levels)
    entries = list(LEVEL.iter_unpack(index))
    stored = [_part(name, view, f"level {number}", *entry[:2]) for number, entry in enumerate(entries)]
    swizzle, orientation = keys.get("KTXswizzle", "rgba"), keys.get("KTXorientation", "rd")
    if header.format:
        parts = [_level(name, header, number, level) for number, level in enumerate(stored)]
        return _of_format(name, header, parts, orientation, swizzle)
    if len(descriptor) < 44 or descriptor[12] not in (_ETC1S, _UASTC):
        raise AssetError(f"{name}: the format descriptor names neither ETC1S nor UASTC, and there is no VkFormat")
    if (descriptor[12], *(kind & 15 for kind in descriptor[31::16])) in _TWO_CHANNELS and swizzle == "rgba":
        swizzle = "ra01"
    _part(name, view, "the global data", header.global_start, header.global_length)
    for number, entry in enumerate(entries if header.scheme == _ZSTD else ()):
        if entry[2] != 16 * np.prod(header.shape(number, (4, 4))):
            raise AssetError(f"{name}: level {number} claims {entry[2]} bytes, which does not fit its size")
    (becomes, levels), srgb = _transcoded(name, header, bytes(data)), descriptor[14] == 2
    image = Image(name, becomes, header.width, header.height, levels, header.layers, header.faces, header.depth, srgb)
    return _arranged(image, orientation, swizzle)


def _of_format(name: str, header: _Header, parts: list[Array], orientation: str, swizzle: str) -> Image:
    format = texels.FORMATS[header.format]
    counts = header.layers, header.faces, header.depth
    image = Image(name, format.becomes, header.width, header.height, (*parts,), *counts, format.srgb, format.signed)
    if format.decoder:
        image = replace(image, levels=_decoded(name, header, parts))
    elif not image.in_blocks:
        with np.errstate(all="ignore"):
            image = replace(image, levels=tuple(as_rgba(format.convert(each)) for each in parts))
            unclipped = image.at_full_range(format.convert(parts[0])) if format.becomes == HALVES else None
        if unclipped:
            return replace(_arranged(image, orientation, swizzle), unclipped=_arranged(unclipped, orientation, swizzle))
    elif header.format in texels.BC1_WITHOUT_ALPHA and image.transparency != "opaque":  # WebGPU's BC1 has alpha
        image, swizzle = image.unpacked(), swizzle.replace("a", "1")
    if header.format in texels.WORDS:
        fine = replace(image, format=HALVES, levels=tuple(as_rgba(each / np.float32(65535)) for each in parts))
        return replace(_arranged(image, orientation, swizzle), fine=_arranged(fine, orientation, swizzle))
    return _arranged(image, orientation, swizzle)


def _decoded(name: str, header: _Header, blocks: list[Array]) -> tuple[Array, ...]:
    codec("texture2ddecoder", f"{name}, an ETC2 or ASTC texture,")
    job = b"%d %d %d" % (header.format, header.width, header.height)
    data = run_apart(name, "cinder.assets.texels:decode_blocks", job, *(each.tobytes() for each in blocks))
    shapes = [(*header.shape(number), 4) for number in range(len(blocks))]
    levels = np.split(np.frombuffer(data, np.uint8), np.cumsum([np.prod(shape) for shape in shapes])[:-1])
    return tuple(each.reshape(shape).take([2, 1, 0, 3], axis=-1) for each, shape in zip(levels, shapes, strict=True))


def _part(name: str, view: memoryview, what: str, start: int, length: int) -> memoryview:
    if start + length > len(view):
        raise AssetError(f"{name}: {what} ends at byte {start + length} of {len(view)}; the file is cut short")
    return view[start : start + length]


def _header(name: str, view: memoryview) -> _Header:
    header = _Header(*HEADER.unpack(_part(name, view, "the header", 0, HEADER.size)))
    height, depth, layers, levels = (
        count or 1 for count in (header.height, header.depth, header.layers, header.levels)
    )
    header = header._replace(height=height, depth=depth, layers=layers, levels=levels)
    check_size(name, header.width, header.height)
    slices, rows, columns = header.shape(0)
    faults = {
        f"{header.faces} faces of {columns} by {rows}": header.faces != 1
        and (header.faces, rows, header.depth) != (6, columns, 1),
        f"{header.levels} levels, more than its size has": header.levels
        > max(rows, columns, header.depth).bit_length(),
        f"{slices} pictures; the limit is {_MOST_SLICES}": slices > _MOST_SLICES,
        f"more than the limit of {_MOST_BYTES >> 30} GB": 4 * slices * rows * columns > _MOST_BYTES,
        f"{columns} by {rows} by {slices} texels, more than the file can hold": slices * rows * columns
        > 2 * _BEST_RATIO * len(view),
        f"the unknown supercompression {header.scheme}": header.scheme > _ZLIB
        or (header.scheme == _BASIS_LZ and header.format),
        f"{texels.name_of(header.format)}, which is not read; use a BC, Basis Universal or plain one": header.format
        and header.format not in texels.FORMATS,
    }
    if fault := next((text for text, found in faults.items() if found), None):
        raise AssetError(f"{name}: the header claims {fault}")
    return header


def _keys(name: str, data: memoryview) -> dict[str, str]:
    found, at = {}, 0
    while at + 4 <= len(data) and (length := int.from_bytes(data[at : at + 4], "little")):
        key, _, value = bytes(data[at + 4 : at + 4 + length]).decode("latin-1").partition("\0")
        found[key] = value.rstrip("\0")
        at += 4 + length + -length % 4
    if len(swizzle := found.get("KTXswizzle", "rgba")) != 4 or set(swizzle) - set("rgba01"):
        raise AssetError(f"{name}: the key/value data has the swizzle {swizzle[:8]!r}")
    return found


def _level(name: str, header: _Header, number: int, data: Data) -> Array:
    format = texels.FORMATS[header.format]
    shape = (*header.shape(number, format.block), format.parts)
    size = int(np.prod(shape)) * np.dtype(format.dtype).itemsize
    if header.scheme != _NONE and size <= len(data) * _BEST_RATIO:
        import zstandard

        try:
            if header.scheme == _ZLIB:
                data = zlib.decompressobj().decompress(data, size + 1)
            else:
                data = zstandard.ZstdDecompressor().stream_reader(bytes(data)).read(size + 1)
        except (zlib.error, zstandard.ZstdError) as error:
            raise AssetError(f"{name}: level {number} is damaged: {error}") from error
    if len(data) != size:
        raise AssetError(f"{name}: level {number} has {len(data)} bytes, but its size needs {size}")
    return np.frombuffer(data, format.dtype).reshape(shape)


def _transcoded(name: str, header: _Header, data: bytes) -> tuple[str, tuple[Array, ...]]:
    """Basis Universal becomes BC7, unless its mips have yet to be made or its sides are not whole blocks."""
    basis = codec("opengl_basisu", f"{name}, a Basis Universal texture,")
    in_blocks = header.levels > 1 and header.width % 4 == header.height % 4 == 0
    try:
        texture = basis.open(data)
        levels = tuple(
            np.stack(
                [
                    texture.transcode("bc7" if in_blocks else "rgba8", level, face, layer).data
                    for layer, face in np.ndindex(header.layers, header.faces)
                ]
            )
            for level in range(header.levels)
        )
    except (ValueError, IndexError, RuntimeError) as error:
        raise AssetError(f"{name}: the Basis Universal data is damaged: {error}") from error
    if any(
        level.shape[:3] != header.shape(number, (4, 4) if in_blocks else (1, 1)) for number, level in enumerate(levels)
    ):
        raise AssetError(f"{name}: the Basis Universal data does not have the header's size")
    return "bc7-rgba-unorm" if in_blocks else BYTES, levels


def _arranged(image: Image, orientation: str, swizzle: str) -> Image:
    """With the top left texel first, and the channels in their places."""
    across, down = (-1 if orientation[:1] == "l" else 1), (-1 if orientation[1:2] == "u" else 1)
    if (across, down, swizzle) == (1, 1, "rgba"):
        return image
    image, levels = image.unpacked(), []
    for level in image.levels:
        constants = as_rgba(np.zeros_like(level[..., :1]))[..., 2:]
        choices = np.concatenate([level, constants], axis=-1)[:, ::down, ::across]
        levels.append(np.ascontiguousarray(choices[..., ["rgba01".index(channel) for channel in swizzle]]))
    return replace(image, levels=tuple(levels))
