"""Encodes a table of recorded commands, in one compiled loop that calls wgpu's C library."""

from typing import Any

import numpy as np

from cinder.core.jit import Bits, Ints2, compiled, inline, numba
from cinder.gfx.commands import BEGIN, BEGIN_TIMED, BIND_IN_TURN, ON_ENCODER, VIEWPORT


@numba.extending.intrinsic  # type: ignore[untyped-decorator]
def _call(typing: Any, address: Any, arguments: Any) -> Any:
    """Calls a C function. On every 64-bit ABI it may take fewer or narrower integers, and may return nothing."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        values = [builder.extract_value(given[1], index) for index in range(len(arguments))]
        function = numba.core.cgutils.ir.FunctionType(given[0].type, [value.type for value in values])
        return builder.call(builder.inttoptr(given[0], function.as_pointer()), values)

    return numba.int64(address, arguments), generate


@inline
def _float(bits: int) -> Any:
    return np.int32(bits).view(np.float32)


@compiled
def encode(encoder: int, table: Ints2, turn: int, queries: Bits, most_timed: int) -> None:
    """Each timed pass gets the next pair of `queries`. Those past `most_timed` share one more pair."""
    opened = timed = 0
    for row in range(len(table)):
        how, function = table[row, 0], table[row, 1]
        a, b, c, d, e = table[row, 2], table[row, 3], table[row, 4], table[row, 5], table[row, 6]
        if how == BEGIN_TIMED:
            queries[0], queries[1] = 2 * timed, 2 * timed + 1
            timed = min(timed + 1, most_timed)
        if how == BEGIN or how == BEGIN_TIMED:  # noqa: SIM109 - a tuple is slow to compile
            opened = _call(function, (encoder, a))
        elif how == BIND_IN_TURN:
            _call(function, (opened, a, c if turn else b, d, e))
        elif how == VIEWPORT:
            _call(function, (opened, _float(a), _float(b), _float(c), _float(d), np.float32(0), np.float32(1)))
        else:
            _call(function, (encoder if how == ON_ENCODER else opened, a, b, c, d, e))
