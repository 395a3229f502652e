"""Encodes indexed draws from a table, in one compiled loop that calls wgpu's C library."""

from typing import Any

import numpy as np

from cinder.core.arrays import Array, grown
from cinder.core.jit import Ints, Ints2, compiled, numba
from cinder.gfx import native

_SETTERS = ("SetPipeline", "SetBindGroup", "SetVertexBuffer", "SetIndexBuffer", "DrawIndexed")
_FUNCTIONS = np.array([native.address(f"wgpuRenderPassEncoder{name}") for name in _SETTERS], np.int64)
_WHOLE_SIZE = -1


@numba.extending.intrinsic  # type: ignore[untyped-decorator]
def _call(typing: Any, address: Any, arguments: Any) -> Any:
    """Calls a C function that returns nothing, whose parameters have the widths of a tuple's integers."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        values = [builder.extract_value(given[1], index) for index in range(len(arguments))]
        ir = numba.core.cgutils.ir
        function = ir.FunctionType(ir.VoidType(), [value.type for value in values])
        builder.call(builder.inttoptr(given[0], function.as_pointer()), values)
        return context.get_dummy_value()

    return numba.void(address, arguments), generate


@compiled
def _first_unknown(table: Ints2, draws: Ints2) -> int:
    for draw in range(len(draws)):
        if draws[draw, 0] >= len(table) or table[draws[draw, 0], 0] == 0:
            return int(draws[draw, 0])
    return -1


@compiled
def _encode(encoder: int, functions: Ints, index_format: int, table: Ints2, draws: Ints2) -> None:
    pipeline = group = vertices = indices = 0
    for draw in range(len(draws)):
        row = table[draws[draw, 0]]
        if row[0] != pipeline:
            _call(functions[0], (encoder, row[0]))
        if row[1] != group:
            _call(functions[1], (encoder, np.int32(2), row[1], 0, 0))
        if row[2] != vertices:
            _call(functions[2], (encoder, np.int32(1), row[2], 0, _WHOLE_SIZE))
            if row[3]:
                _call(functions[2], (encoder, np.int32(2), row[3], 0, _WHOLE_SIZE))
        if row[4] != indices:
            _call(functions[3], (encoder, row[4], np.int32(index_format), 0, _WHOLE_SIZE))
        pipeline, group, vertices, indices = row[0], row[1], row[2], row[4]
        first, count = np.int32(draws[draw, 1]), np.int32(draws[draw, 2])
        _call(functions[4], (encoder, np.int32(row[6]), count, np.int32(row[5]), np.int32(0), first))


class DrawTable:
    """What each kind of draw binds. A row of `draws` is a kind's number, the first instance and how many there are.

    It holds bare addresses, so it must not be used once any of its buffers is freed.
    """

    def __init__(self) -> None:
        self._rows = np.zeros((0, 7), np.int64)
        self._alive: list[Any] = []

    def first_unknown(self, draws: Array) -> int:
        """A kind that has not been defined, or -1."""
        return _first_unknown(self._rows, draws)

    def define(
        self, kind: int, pipeline: Any, group: Any, vertices: Any, skin: Any, indices: Any, span: tuple[int, int]
    ) -> None:
        """`group` is bind group 2, and `vertices` and `skin` are vertex buffers 1 and 2. `span` is the first of the
        32-bit indices and their number."""
        objects = (pipeline, group, vertices, skin, indices)
        self._rows = grown(self._rows, kind + 1)
        self._rows[kind] = *(0 if each is None else native.address(each) for each in objects), *span
        self._alive.append(objects)

    def encode(self, render_pass: native.RenderPass, draws: Array) -> None:
        _encode(native.address(render_pass), _FUNCTIONS, native.UINT32_INDICES, self._rows, draws)
