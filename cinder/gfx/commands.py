"""GPU commands that are recorded once, as a table of calls to wgpu's C library, and encoded in any number of frames."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from cinder.core.arrays import Array
from cinder.gfx import native
from cinder.gfx.native import PassTarget, Timestamps, address, function
from cinder.gfx.resources import Buffer, Texture

# A row is one of these, a function's address, and the five integers that follow the encoder or the pass.
ON_ENCODER, ON_PASS, BEGIN, BEGIN_TIMED, BIND_IN_TURN, VIEWPORT = range(6)
ROW = 7
UNIFORM_STRIDE = 256
"""The alignment of a dynamic offset."""
MOST_UNIFORM_ROWS = 16384
INDIRECT_BYTES = 20
"""An indexed indirect draw: index count, instance count, first index, base vertex and first instance."""
_OFFSETS = np.arange(MOST_UNIFORM_ROWS, dtype=np.uint32) * UNIFORM_STRIDE
_WHOLE_SIZE = -1


class Commands:
    """It holds bare addresses, so it must not be encoded once any of its buffers or textures is freed."""

    def __init__(self) -> None:
        self.timed: list[str] = []
        """The name of each pass that writes timestamps."""
        self._rows: list[Sequence[int]] = []
        self._alive: list[Any] = []
        self._kind = ""  # of the open pass

    def __bool__(self) -> bool:
        return bool(self._rows)

    @cached_property
    def table(self) -> Array:
        """Nothing is added once this has been read."""
        return np.array(self._rows, np.int64).reshape(-1, ROW)

    @property
    def length(self) -> int:
        return len(self._rows)

    def set_counts(self, row: int, counts: Sequence[int]) -> None:
        """Changes the first numbers of a draw or a dispatch, which is far cheaper than recording again."""
        self.table[row, 2 : 2 + len(counts)] = counts

    def extend(self, other: "Commands") -> None:
        self._rows += other._rows
        self._alive.append(other)
        self.timed += other.timed

    def add_rows(self, table: Array, *, alive: object) -> None:
        """Rows of other tables, whose owners `alive` holds."""
        self._rows += table.tolist()
        self._alive.append(alive)

    def _add(self, how: int, name: str, *arguments: Any) -> None:
        self._alive.append(arguments)
        numbers = [each if isinstance(each, int) else address(each) for each in arguments]
        self._rows.append((how, function(name), *numbers, *(0,) * (ROW - 2 - len(numbers))))

    def _on_pass(self, name: str, *arguments: Any, how: int = ON_PASS) -> None:
        self._add(how, f"wgpu{self._kind}PassEncoder{name}", *arguments)

    # Passes

    def begin_render(self, target: PassTarget, name: str = "") -> None:
        """`name` takes its time, if the target has timestamps."""
        self._kind = "Render"
        self._alive.append(target)
        self._begin(target.descriptor, name, target.is_timed)

    def begin_compute(self, timestamps: Timestamps | None, name: str) -> None:
        self._kind = "Compute"
        self._begin(native.compute_descriptor(timestamps), name, timestamps is not None)

    def _begin(self, descriptor: Any, name: str, is_timed: bool) -> None:
        self._add(BEGIN_TIMED if is_timed else BEGIN, f"wgpuCommandEncoderBegin{self._kind}Pass", descriptor)
        self.timed += [name] * is_timed

    @classmethod
    def inside(cls, kind: str) -> "Commands":
        """For the middle of a `Render` or `Compute` pass that another begins and ends."""
        commands = cls()
        commands._kind = kind
        return commands

    def end(self) -> None:
        self._on_pass("End")
        self._on_pass("Release")

    def set_pipeline(self, pipeline: Any) -> None:
        self._on_pass("SetPipeline", pipeline)

    def set_bind_group(self, index: int, group: Any, row: int | None = None) -> None:
        """`group` may be a pair, of which each frame's `turn` picks one. `row` is that of a dynamic uniform."""
        first, second = group if isinstance(group, tuple) else (group, group)
        offsets = (0, 0) if row is None else (1, _OFFSETS[row:].ctypes.data)
        self._on_pass("SetBindGroup", index, first, second, *offsets, how=BIND_IN_TURN)

    def set_vertex_buffer(self, slot: int, buffer: Buffer, offset: int = 0) -> None:
        self._on_pass("SetVertexBuffer", slot, buffer.raw, offset, _WHOLE_SIZE)

    def set_index_buffer(self, buffer: Buffer) -> None:
        self._on_pass("SetIndexBuffer", buffer.raw, native.UINT32_INDICES, 0, _WHOLE_SIZE)

    def set_viewport(self, left: float, top: float, width: float, height: float) -> None:
        self._on_pass("SetViewport", *np.array([left, top, width, height], "f4").view("i4").tolist(), how=VIEWPORT)

    def draw(self, vertices: int, instances: int = 1) -> None:
        self._on_pass("Draw", vertices, instances, 0, 0)

    def draw_indexed(self, indices: int, instances: int, first_index: int, first_instance: int) -> None:
        self._on_pass("DrawIndexed", indices, instances, first_index, 0, first_instance)

    def draw_indirect(self, buffer: Buffer, first: int, count: int) -> None:
        self._on_pass("MultiDrawIndexedIndirect", buffer.raw, first * INDIRECT_BYTES, count)

    def dispatch(self, x: int, y: int = 1, z: int = 1) -> None:
        self._on_pass("DispatchWorkgroups", x, y, z)

    # Between passes

    def clear_buffer(self, buffer: Buffer) -> None:
        self._add(ON_ENCODER, "wgpuCommandEncoderClearBuffer", buffer.raw, 0, buffer.size)

    def copy_texture(
        self,
        source: Texture,
        target: Texture,
        size: Sequence[int],
        *,
        level: int = 0,
        layer: int = 0,
        to: Sequence[int] = (0, 0),
    ) -> None:
        """From the corner of a level and layer, to the same level and layer. `size` has the number of layers too."""
        self._alive += [source.raw, target.raw]
        ends = (
            native.texture_place(source.raw, level, (0, 0, layer)),
            native.texture_place(target.raw, level, (*to, layer)),
        )
        self._add(ON_ENCODER, "wgpuCommandEncoderCopyTextureToTexture", *ends, native.extent(size))

    def copy_to_buffer(self, texture: Texture, buffer: Any, size: Sequence[int], stride: int) -> None:
        ends = native.texture_place(texture.raw), native.buffer_place(buffer, stride, size[1])
        self._add(ON_ENCODER, "wgpuCommandEncoderCopyTextureToBuffer", *ends, native.extent(size))


NOTHING = Commands()
