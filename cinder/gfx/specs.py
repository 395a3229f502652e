"""Descriptions of GPU resources and of the data in them. Nothing here needs a GPU."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

MAX_TEXTURE_SIDE = 8192
MAX_BUFFER_BYTES = 128 * 2**20


class Format(NamedTuple):
    dtype: str
    channels: int
    storable: bool = False
    """Whether a compute shader can write it on every device."""


FORMATS = {
    "r8unorm": Format("u1", 1),
    "rg8unorm": Format("u1", 2),
    "rgba8unorm": Format("u1", 4, True),
    "rgba8unorm-srgb": Format("u1", 4),
    "r16float": Format("f2", 1),
    "rg16float": Format("f2", 2),
    "rgba16float": Format("f2", 4, True),
    "r32float": Format("f4", 1, True),
    "rg32float": Format("f4", 2, True),
    "rgba32float": Format("f4", 4, True),
    "r32uint": Format("u4", 1, True),
    "rgba32uint": Format("u4", 4, True),
    "depth32float": Format("f4", 1),
}


@dataclass(frozen=True)
class TextureSpec:
    format: str
    width: int
    height: int
    dimension: str = "2d"
    """`2d`, `2d-array`, `cube`, `cube-array` or `3d`, whose depth is in `layers`."""
    layers: int = 1
    mips: int = 1
    samples: int = 1

    @property
    def is_depth(self) -> bool:
        return self.format.startswith("depth")

    @property
    def scalar(self) -> str:
        """The type of a texel's parts in WGSL."""
        return "u32" if self.format.endswith("uint") else "f32"

    def size_at(self, level: int) -> tuple[int, int]:
        return max(self.width >> level, 1), max(self.height >> level, 1)

    @property
    def bytes(self) -> int:
        texels = sum(width * height for width, height in map(self.size_at, range(self.mips)))
        format = FORMATS[self.format]
        return texels * self.layers * self.samples * format.channels * np.dtype(format.dtype).itemsize

    def __str__(self) -> str:
        counts = {"layers": self.layers, "mips": self.mips, "samples": self.samples}
        extras = "".join(f", {count} {what}" for what, count in counts.items() if count > 1)
        return f"{self.width}x{self.height} {self.format}{extras}"


@dataclass(frozen=True)
class BufferSpec:
    element: str
    """A type of WGSL's, or the name of a struct."""
    length: int
    members: tuple[tuple[str, str], ...] = ()
    """Of the struct, each with its type."""
    is_counted: bool = False
    """Whether only so many of its elements are in use, which shaders are told as `NAME_count`."""

    def declared(self, *, writable: bool) -> tuple[str, str]:
        """The element's type, and the struct's declaration if it has one. What is only read has no atomics."""
        if not self.members:
            return self.element if writable else _plain(self.element), ""
        members = {name: kind if writable else _plain(kind) for name, kind in self.members}
        name = self.element + "Plain" * (members != dict(self.members))
        return name, Struct(name, members).wgsl

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        if self.members:
            return Struct(self.element, dict(self.members), is_uniform=False).dtype
        return np.dtype(_TYPES[_plain(self.element)][:2])

    @property
    def bytes(self) -> int:
        return self.length * self.dtype.itemsize

    def __str__(self) -> str:
        return f"{self.length} x {self.element}"


def _plain(kind: str) -> str:
    return kind.removeprefix("atomic<").removesuffix(">") if kind.startswith("atomic") else kind


def for_shaders(spec: TextureSpec | BufferSpec) -> TextureSpec | BufferSpec:
    """Without its size, which no shader's text depends on."""
    return replace(spec, length=1) if isinstance(spec, BufferSpec) else replace(spec, width=1, height=1, mips=1)


def mip_count(width: int, height: int) -> int:
    return max(width, height).bit_length()


# For each WGSL type: the type of its parts, its shape with columns first, and its alignment.
_TYPES: dict[str, tuple[str, tuple[int, ...], int]] = {
    "f32": ("f4", (), 4),
    "u32": ("u4", (), 4),
    "i32": ("i4", (), 4),
    "vec2f": ("f4", (2,), 8),
    "vec2u": ("u4", (2,), 8),
    "vec2i": ("i4", (2,), 8),
    "vec3u": ("u4", (3,), 16),
    "vec3i": ("i4", (3,), 16),
    "vec4i": ("i4", (4,), 16),
    "vec3f": ("f4", (3,), 16),
    "vec4f": ("f4", (4,), 16),
    "vec4u": ("u4", (4,), 16),
    "mat3x4f": ("f4", (3, 4), 16),
    "mat4x4f": ("f4", (4, 4), 16),
}


class Struct:
    """One declaration gives a WGSL struct and the numpy type with its layout. Arrays hold vec4s or matrices."""

    def __init__(self, name: str, members: dict[str, str], *, is_uniform: bool = True) -> None:
        """One that is only an element of a storage buffer is not padded to 16 bytes."""
        self.wgsl = f"struct {name} {{\n" + "".join(f"    {key}: {kind},\n" for key, kind in members.items()) + "}\n"
        formats, offsets, end, widest = [], [], 0, 16 if is_uniform else 4
        for kind in members.values():
            array = re.fullmatch(r"array<(\w+), (\d+)>", kind)
            part, shape, alignment = _TYPES[array[1] if array else _plain(kind)]
            widest = max(widest, alignment)
            formats.append(np.dtype((part, (int(array[2]), *shape) if array else shape)))
            offsets.append(end + -end % alignment)
            end = offsets[-1] + formats[-1].itemsize
        self.dtype = np.dtype(
            {"names": list(members), "formats": formats, "offsets": offsets, "itemsize": end + -end % widest}
        )

    def offset_of(self, member: str) -> int:
        assert self.dtype.fields is not None
        return int(self.dtype.fields[member][1])


def float_type(width: int) -> str:
    return "f32" if width <= 1 else f"vec{width}f"
