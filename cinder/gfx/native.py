"""Every use of wgpu's private parts, which is why its minor version is pinned."""

import re
from functools import cache
from typing import Any

import wgpu.backends.wgpu_native as backend
from cffi import model


@cache
def speed_up_first_calls() -> None:
    """cffi runs a C parser for each type name on first use, at 20 ms each. Simple names can be looked up instead."""
    parser = backend._ffi.ffi._parser
    parse = parser.parse_type

    def parse_type(text: str) -> Any:
        simple = re.fullmatch(r"(\w+) ?(\*|\[\])?", text.strip())
        declared = parser._declarations.get(f"typedef {simple[1]}") if simple else None
        if simple is None or declared is None:
            return parse(text)
        if simple[2] == "*":
            return parser._get_type_pointer(declared[0], declared[1])
        return model.ArrayType(declared[0], None) if simple[2] else declared[0]

    parser.parse_type = parse_type


def wait_for(device: Any) -> None:
    """Blocks until everything submitted has run."""
    device._poll_wait()


def release_surface(context: Any) -> None:
    """A surface must go before its window does, and not whenever Python collects it."""
    context._release()


def timestamp_period(queue: Any) -> float:
    """Nanoseconds in one unit of a timestamp."""
    return float(backend._ffi.lib.wgpuQueueGetTimestampPeriod(queue._internal))
