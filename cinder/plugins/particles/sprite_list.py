"""The sprites of all pools in one list, which each camera sorts and draws at once."""

from typing import TYPE_CHECKING

import numpy as np

from cinder import Extraction, GpuError
from cinder.plugins.particles.gpu_data import MERGE, MERGED_RUNS, SORTING, SPRITE_LIST, SPRITE_SEED, SPRITES

if TYPE_CHECKING:
    from cinder.extend import Buffer, Device, Image

_SPRITE_VERTICES = 6
_ENTRY_BYTES = 8
_MOST_TEXTURES = 256


class SpriteList:
    def __init__(self, device: "Device") -> None:
        self._device = device
        self.seeds = device.growing_buffer("particles' sprites", "STORAGE")
        self._order = device.growing_buffer("the order of particles", "STORAGE")
        self._state = device.buffer("the list of sprites", 16, "UNIFORM|COPY_DST")
        self._merges: list[Buffer] = []  # of each step of the sort
        self._count = self._steps = 0
        self._textures: tuple[Image, ...] = ()

    def arrange(self, count: int, textures: "tuple[Image, ...]", *, sorts: bool) -> None:
        """Light that is only added needs no order."""
        if len(textures) > _MOST_TEXTURES:
            raise GpuError(f"particles have {len(textures)} textures at once; the limit is {_MOST_TEXTURES}")
        steps = 0
        while sorts and MERGED_RUNS**steps < count:
            steps += 1
        for step in range(len(self._merges), steps):
            record = np.array([(MERGED_RUNS**step, step % 2)], MERGE.dtype)
            self._merges.append(self._device.buffer_with("a step of sorting particles", record, "UNIFORM"))
        self.seeds.reserve(count * SPRITE_SEED.dtype.itemsize)
        self._order.reserve(2 * count * _ENTRY_BYTES * bool(steps))
        if (count, steps) != (self._count, self._steps):
            self._device.write(self._state, np.array([(count, steps % 2, bool(steps))], SPRITE_LIST.dtype))
        self._count, self._steps, self._textures = count, steps, textures

    def draw(self, frame: Extraction) -> None:
        shared = {"sprite_list": self._state, "sprites": self.seeds.buffer, "sprite_order": self._order.buffer}
        for merge in self._merges[: self._steps]:
            frame.dispatch(SORTING.name, self._count, merge=merge, **shared)
        frame.draw(
            SPRITES.name, _SPRITE_VERTICES * self._count, unseen_by=0, particle_textures=self._textures, **shared
        )

    def free(self) -> None:
        for buffer in (self.seeds.buffer, self._order.buffer, self._state, *self._merges):
            buffer.free()
