"""The memory of `ray_scene`, on both sides of the bus. It is a texture, which can be eight times a buffer's size."""

import numpy as np

from cinder import GpuError
from cinder.extend import Array, Device, Ranges, Texture, TextureSpec, grown
from cinder.plugins.rays.layout import MOST_ROWS, ROW_SHIFT, WIDTH

_MOST_UPLOADS = 32  # in a frame


class Texels:
    def __init__(self, device: Device) -> None:
        self._device = device
        self._ranges = Ranges(WIDTH * MOST_ROWS)
        self.words = np.zeros((WIDTH, 4), np.uint32)
        """Taking room may replace this array."""
        self.changed = np.zeros(MOST_ROWS, bool)
        """The rows that have been written since the last upload."""
        self.texture = self._new_texture()

    @property
    def floats(self) -> Array:
        return self.words.view(np.float32)

    def take(self, length: int) -> int:
        if not self._ranges.has_room(length):
            raise GpuError(
                "the scene is too large to trace rays in: the limit is about 4 million triangles, where a rigid mesh "
                "counts once and one with a skin once for each pose. Use coarser meshes, or switch off `render.gi` "
                "and `render.reflections`"
            )
        start = self._ranges.take(length)
        if start + length > len(self.words):
            self.words = grown(self.words, 1 << (start + length - 1).bit_length())
        return start

    def release(self, start: int, length: int) -> None:
        if length:
            self._ranges.release(start, length)

    def write(self, start: int, texels: Array) -> None:
        self.words[start : start + len(texels)] = texels.view(np.uint32)
        self.changed[start >> ROW_SHIFT : (start + len(texels) - 1 >> ROW_SHIFT) + 1] = True

    def upload(self) -> None:
        rows = self.words.reshape(-1, WIDTH, 4)
        if len(rows) != self.texture.spec.height:
            self.changed[: self.texture.spec.height] = True
            old, self.texture = self.texture, self._new_texture()
            old.free()
        if len(changed := np.flatnonzero(self.changed)):
            ends = np.flatnonzero(np.diff(changed) > len(rows) // _MOST_UPLOADS + 1)
            for first, last in zip(changed[np.append(0, ends + 1)], changed[np.append(ends, -1)], strict=True):
                self._device.write_texture(self.texture, rows[first : last + 1], 0, 0, int(first), 1)
            self.changed[:] = False

    def _new_texture(self) -> Texture:
        spec = TextureSpec("rgba32uint", WIDTH, len(self.words) // WIDTH)
        return self._device.texture("the scene for rays", spec, "TEXTURE_BINDING|COPY_DST")


class Region:
    """A run of texels that moves, without its content, when it needs more room."""

    def __init__(self, texels: Texels) -> None:
        self._texels = texels
        self.start = self.length = 0

    def reserve(self, length: int, *, spare: float = 0) -> bool:
        """Whether it has moved. If so, it takes that share more than it needs."""
        if length <= self.length:
            return False
        self.free()
        length += int(length * spare)
        self.start, self.length = self._texels.take(length), length
        return True

    def free(self) -> None:
        self._texels.release(self.start, self.length)
        self.length = 0
