"""Lists of the instances that views see, made on the GPU, and the commands that make them and draw from them."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from cinder.core.arrays import Array
from cinder.gfx.commands import INDIRECT_BYTES, UNIFORM_STRIDE, Commands
from cinder.gfx.device import Device, GrowingBuffer
from cinder.gfx.resources import Buffer, Texture
from cinder.render.execute.candidates import Candidates
from cinder.render.execute.cull_programs import (
    COUNT,
    CULL_VIEW,
    LIST,
    MOST_VIEWS,
    PYRAMID_TILE,
    TEST,
    THREADS,
    CullProgram,
    pyramid_programs,
)
from cinder.render.execute.gpu_scene import GpuScene
from cinder.render.execute.kernels import CHUNK, FULL
from cinder.render.execute.views import View

_MOST_ENTRY_BYTES = 16 * 2**20  # past this, a pass's views take turns in the same memory
_PYRAMID_THREADS = 8  # a side
_FIRST_SEEN_BIT, _SEEN_BITS = 2, 30


class ViewMemory:
    """What one camera remembers of each instance: its level of detail, and which passes found it visible."""

    def __init__(self, device: Device) -> None:
        self.words = GrowingBuffer(device, "what a camera last saw", "STORAGE")
        self._bits: dict[object, int] = {}

    def bit_of(self, key: object) -> int:
        """Passes that share one only guess worse at what to draw early."""
        return self._bits.setdefault(key, 1 << _FIRST_SEEN_BIT + len(self._bits) % _SEEN_BITS)


class Listing(NamedTuple):
    """What one list is to hold."""

    phase: int
    place: int
    """Among the lists that exist at once."""
    still: bool = True
    moving: bool = True
    seen_bit: int = 0


class DrawLists:
    def __init__(self, candidates: Candidates, gpu_scene: GpuScene, memory: ViewMemory) -> None:
        self.candidates, self._gpu_scene, self._memory = candidates, gpu_scene, memory
        device = gpu_scene.device
        self._views = GrowingBuffer(device, "views to cull", "UNIFORM")
        self._work = GrowingBuffer(device, "culling's masks", "STORAGE")
        self.entries = GrowingBuffer(device, "draw lists", "STORAGE|VERTEX")
        self.draws = GrowingBuffer(device, "indirect draws", "STORAGE|INDIRECT|COPY_SRC")
        self._bound: tuple[Buffer, ...] = ()
        self._groups: tuple[Any, Any] = (None, None)

    @property
    def most_at_once(self) -> int:
        return max(1, min(MOST_VIEWS, _MOST_ENTRY_BYTES // (4 * max(self.candidates.entry_count, 1))))

    def reserve(self, *, lists: int, at_once: int, depth_size: tuple[int, int] | None, remembers: bool) -> None:
        """Commands that were recorded before this are no longer valid."""
        candidates, instances = self.candidates, self._gpu_scene.instances
        self._depth_size, self._remembers = depth_size or (1, 1), remembers
        self._pyramid_words = _pyramid_words(*self._depth_size)
        self._list_words = 4 * (2 * candidates.item_count + 1)
        self._views.reserve((lists + MOST_VIEWS) * UNIFORM_STRIDE)
        self._work.reserve(4 * (self._pyramid_words + at_once * self._list_words))
        self.entries.reserve(4 * at_once * candidates.entry_count)
        self.draws.reserve(INDIRECT_BYTES * lists * candidates.draw_count)
        own = (self._views, candidates.items_buffer, candidates.groups_buffer, self._work)
        bound = (*(each.buffer for each in (*own, self._memory.words, self.draws, self.entries)), *instances.buffers)
        if bound != self._bound:
            views, *rest = self._bound = bound
            self._pyramid_groups: dict[Any, Any] = {}
            items, groups, work, memory, draws, entries, first, second, *tables = (each.binding() for each in rest)
            shared = [views.binding(MOST_VIEWS * UNIFORM_STRIDE), items, groups, work]
            turns = tuple(self._group(TEST, [*shared, memory, now, *tables]) for now in (first, second))
            self._groups = turns, self._group(LIST, [*shared, draws, entries])

    def _group(self, program: CullProgram, resources: list[Any]) -> Any:
        return self._gpu_scene.device.bind_group(self._gpu_scene.programs.layout(program.bindings), resources)

    def described(self, listings: Sequence[Listing], *, is_camera: bool) -> "Views":
        candidates, rows = self.candidates, np.zeros(len(listings), CULL_VIEW.dtype)
        phases, places, still, moving, rows["seen_bit"] = np.array(listings, np.int64).T
        rows["phase"], rows["still"], rows["moving"] = phases, still * FULL, moving * FULL
        rows["is_camera"], rows["remembers"], rows["depth_size"] = is_camera, self._remembers, self._depth_size
        rows["item_count"], rows["group_count"] = candidates.item_count, len(candidates.groups)
        rows["list_words"], rows["first_word"] = self._list_words, self._pyramid_words + places * self._list_words
        rows["first_entry"] = places * candidates.entry_count
        rows["first_draw"] = np.arange(len(rows)) * candidates.draw_count
        return Views(self._gpu_scene.device, rows, self._views.buffer)

    def cull(self, commands: Commands, first: int, *, tested: int, listed: int) -> None:
        """In a compute pass. Testing a `LATE` list decides the next too."""
        candidates, pipeline = self.candidates, self._gpu_scene.programs.cull_pipeline
        slots = candidates.item_count * CHUNK
        commands.set_pipeline(pipeline(TEST))
        commands.set_bind_group(0, self._groups[0], first)
        commands.dispatch(-(-slots // THREADS), tested)
        commands.set_pipeline(pipeline(COUNT))
        commands.set_bind_group(0, self._groups[1], first)
        commands.dispatch(1, listed)
        commands.set_pipeline(pipeline(LIST))
        commands.dispatch(-(-max(slots, len(candidates.groups)) // THREADS), listed)

    def build_pyramid(self, commands: Commands, depth: Texture, layer: int) -> None:
        """In a compute pass."""
        first, others = pyramid_programs(depth.spec.samples)
        commands.set_pipeline(self._gpu_scene.programs.cull_pipeline(first))
        if (view := depth.view(0, layer)) not in self._pyramid_groups:
            self._pyramid_groups[view] = self._group(first, [self._work.buffer.binding(), view])
        commands.set_bind_group(0, self._pyramid_groups[view])
        commands.dispatch(*(-(-side // (PYRAMID_TILE * _PYRAMID_THREADS)) for side in self._depth_size))
        commands.set_pipeline(self._gpu_scene.programs.cull_pipeline(others))
        commands.dispatch(1)

    def close(self) -> None:
        for buffer in (self._views, self._work, self.entries, self.draws):
            buffer.free()


class Views:
    """The uniforms of some lists."""

    def __init__(self, device: Device, rows: Array, buffer: Buffer) -> None:
        self._device, self._rows, self._buffer = device, rows, buffer
        self._matrices, self._eyes, self._lenses = rows["matrix"], rows["eye"], rows[["detail", "reach", "perspective"]]

    def aim(self, lists: int | slice, view: View, matrix: Array, lod_error: float) -> None:
        self._matrices[lists], self._eyes[lists] = matrix.T, view.eye
        self._lenses[lists] = view.detail(lod_error), 0 if view.reach == math.inf else view.reach, view.perspective

    def upload(self) -> None:
        self._device.write(self._buffer, self._rows)


def _pyramid_words(width: int, height: int) -> int:
    """As in the shaders. Every level is counted, down to one texel."""
    width, height = -(-width // PYRAMID_TILE), -(-height // PYRAMID_TILE)
    return sum(-(-width >> level) * -(-height >> level) for level in range(max(width, height).bit_length() + 1))
