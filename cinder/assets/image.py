"""A picture or a texture in memory, in a format that WebGPU has."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from cinder.assets.transparency import transparency_of
from cinder.core.arrays import Array
from cinder.core.errors import AssetError

MAX_SIDE = 16384
BYTES, HALVES = "rgba8unorm", "rgba16float"
LARGEST_HALF = 65000.0
_LARGEST_RADIANCE = 1e30
_NUMBERS = {1: "r32float", 2: "rg32float", 4: "rgba32float"}

# For each format that Pillow can unpack: its mode and the arguments of its decoder.
_UNPACKERS = {
    "bc1-rgba-unorm": ("RGBA", 1, "DXT1"),
    "bc2-rgba-unorm": ("RGBA", 2, "DXT3"),
    "bc3-rgba-unorm": ("RGBA", 3, "DXT5"),
    "bc4-r-unorm": ("L", 4, "BC4"),
    "bc5-rg-unorm": ("RGB", 5, "BC5"),
    "bc5-rg-snorm": ("RGB", 5, "BC5S"),  # as 0 to 255
    "bc7-rgba-unorm": ("RGBA", 7, "BC7"),
}


@dataclass(frozen=True, eq=False)
class Image:
    name: str
    format: str
    """WebGPU's name for it, without `-srgb`: the use decides that."""
    width: int
    height: int
    levels: tuple[Array, ...]
    """Largest first. Each is (slices, rows, columns, parts) of texels or, in a BC format, of 4x4 blocks; top row first.
    The slices run through the depth, then the faces, then the layers."""
    layers: int = 1
    faces: int = 1
    depth: int = 1
    srgb: bool = True
    """What the file says of its colours. It counts only where the use does not say, as in an environment map."""
    signed: bool = False
    """Whether its texels run from -1 to 1."""
    fine: "Image | None" = None
    """Of a file with 16 bits: the same as half floats from 0 to 1, for the uses in which bytes would show steps."""
    unclipped: "Image | None" = None
    """Of one that is too bright for half floats: its first level as float32, for use as an environment map."""

    @staticmethod
    def of(name: str, pixels: Array) -> "Image":
        """From (height, width, channels) of bytes, or of linear floats."""
        texels = as_rgba(pixels[None])
        image = Image(name, BYTES if texels.dtype == np.uint8 else HALVES, pixels.shape[1], len(pixels), (texels,))
        return replace(image, unclipped=image.at_full_range(pixels[None]))

    def at_full_range(self, parts: Array) -> "Image | None":
        """For `unclipped`, from what its first level was made of."""
        if parts.dtype.kind != "f" or parts.itemsize < 4 or not np.fmax.reduce(parts, axis=None) > LARGEST_HALF:
            return None
        texels = self.levels[0].astype(np.float32)
        texels[..., : parts.shape[-1]] = np.nan_to_num(parts, posinf=LARGEST_HALF).clip(0, _LARGEST_RADIANCE)
        return replace(self, format=_NUMBERS[4], levels=(texels,))

    @classmethod
    def of_numbers(cls, name: str, numbers: Array) -> Self:
        """From (height, width, 1, 2 or 4), kept as float32. A shader reads them with `textureLoad` alone."""
        texels = np.ascontiguousarray(numbers[None], np.float32)
        return cls(name, _NUMBERS[numbers.shape[2]], numbers.shape[1], len(numbers), (texels,), srgb=False)

    @property
    def holds_numbers(self) -> bool:
        return self.format in _NUMBERS.values()

    @cached_property
    def transparency(self) -> str:
        """`opaque`; `mask` if only the edges of its clear parts are translucent; or else `blend`."""
        if self.in_blocks and (self.signed or self.format not in _UNPACKERS):
            return "opaque"
        return transparency_of(self.pixels[..., 3])

    @property
    def in_blocks(self) -> bool:
        return self.format.startswith("bc")

    @property
    def dimension(self) -> str:
        """In WebGPU's words."""
        return "3d" if self.depth > 1 else ("cube" if self.faces > 1 else "2d") + "-array" * (self.layers > 1)

    @cached_property
    def pixels(self) -> Array:
        """The first picture: (height, width, 4) uint8, or float16 from a file of floats."""
        first: Array = replace(self, levels=(self.levels[0][:1],)).unpacked().levels[0][0]
        return first

    @property
    def flat(self) -> "Image":
        """What can be viewed as a plain picture: itself or, of a volume, the first slice."""
        return self._first_slice if self.depth > 1 else self

    @cached_property
    def _first_slice(self) -> "Image":
        levels = tuple(level[:1] for level in self.levels[: max(self.size_at(0)).bit_length()])
        return replace(self, levels=levels, depth=1)

    def size_at(self, level: int) -> tuple[int, int]:
        return max(self.width >> level, 1), max(self.height >> level, 1)

    def unpacked(self) -> "Image":
        """With texels in place of blocks."""
        if not self.in_blocks:
            return self
        if self.format not in _UNPACKERS:
            message = "only a GPU with BC textures reads, as a material's texture whose sides are multiples of 4"
            raise AssetError(f"{self.name} is in {self.format}, which {message}")
        import PIL.Image  # slow to import

        mode, *decoder = _UNPACKERS[self.format]
        levels = []
        for number, level in enumerate(self.levels):
            pictures = [PIL.Image.frombytes(mode, self.size_at(number), s.tobytes(), "bcn", *decoder) for s in level]
            levels.append(as_rgba(np.stack([np.atleast_3d(np.asarray(picture)) for picture in pictures])))
        if self.signed:
            return replace(self, format=HALVES, levels=tuple(as_rgba((each[..., :2] - 128.0) / 127) for each in levels))
        return replace(self, format=BYTES, levels=tuple(levels))


class LiveImage(Image):
    """One picture whose content is replaced, at any size, while it stays the same object. The GPU makes its mips."""

    revision = 0

    @staticmethod
    def showing(image: Image) -> "LiveImage":
        return LiveImage(image.name, image.format, image.width, image.height, image.levels, srgb=image.srgb)

    def show(self, image: Image) -> None:
        own = vars(self)
        own.pop("pixels", None)
        own.pop("transparency", None)
        own.update(format=image.format, width=image.width, height=image.height, levels=image.levels)
        own.update(revision=self.revision + 1)


def as_rgba(parts: Array) -> Array:
    """Fills absent channels as a GPU does. Bytes stay bytes, and anything else becomes finite half floats."""
    if parts.dtype != np.uint8 and not _are_finite_halves(parts):
        parts = np.nan_to_num(parts).clip(-LARGEST_HALF, LARGEST_HALF).astype(np.float16)
    if parts.shape[-1] == 4:
        return parts
    texels = np.zeros((*parts.shape[:-1], 4), parts.dtype)
    for channel in range(parts.shape[-1]):  # several times quicker than a copy whose innermost run is this short
        texels[..., channel] = parts[..., channel]
    texels[..., 3] = 255 if parts.dtype == np.uint8 else 1
    return texels


def _are_finite_halves(parts: Array) -> bool:
    """By their bits, since numpy's arithmetic on half floats is slow."""
    return parts.dtype == np.float16 and bool((parts.view(np.uint16) & 0x7FFF).max(initial=0) < 0x7C00)


def check_size(name: str, width: int, height: int) -> None:
    if not (0 < width <= MAX_SIDE and 0 < height <= MAX_SIDE):
        raise AssetError(f"{name}: the header says {width} by {height} pixels; the limit is 1 to {MAX_SIDE:,} a side")
