"""Every use of wgpu's private parts, which is why its minor version is pinned."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from importlib import import_module
from typing import Any

import numpy as np
import wgpu
from cffi.cparser import Parser


def _parse_with_fewer_names(parser: Any, source: str, parse: Any = Parser._parse) -> Any:
    """To parse a type's name on first use, cffi declares again every type that it knows. With wgpu's that is 20 ms for
    each of some seventy names, and only those in the source can matter."""
    known = parser._declarations
    names = {f"typedef {word}" for word in re.findall(r"\w+", source)}
    parser._declarations = {name: known[name] for name in names & known.keys()}
    try:
        return parse(parser, source)
    finally:
        parser._declarations = known


def _import_backend() -> Any:
    """Only wgpu's own parser keeps the shortcut, so that other users of cffi in the process get cffi as it is."""
    original, Parser._parse = Parser._parse, _parse_with_fewer_names
    try:
        module = import_module("wgpu.backends.wgpu_native")
    finally:
        Parser._parse = original
    parser = module._ffi.ffi._parser
    parser._parse = partial(_parse_with_fewer_names, parser)
    return module


backend: Any = _import_backend()
_ffi, _lib, _checked = backend._ffi.ffi, backend._ffi.lib, backend._api.libf
_OPERATIONS = {
    "load": _lib.WGPULoadOp_Load,
    "clear": _lib.WGPULoadOp_Clear,
    "store": _lib.WGPUStoreOp_Store,
    "discard": _lib.WGPUStoreOp_Discard,
}
_new, _cast, _INT, _ADDRESS = _ffi._backend.newp, _ffi._backend.cast, _ffi.typeof("int *"), _ffi.typeof("uintptr_t")
UINT32_INDICES: int = _lib.WGPUIndexFormat_Uint32

# By default wgpu checks each indirect draw in a compute pass of its own. Ours are written by our own shaders. It
# refuses if the program has already used wgpu, and the checks then stay.
with suppress(RuntimeError):
    backend.extras.set_instance_extras(flags=())


def wait_for(device: Any, submission: int | None = None) -> None:
    """Blocks until this submission has run, or all have."""
    if submission is None:
        device._poll_wait()
    else:
        _lib.wgpuDevicePoll(device._internal, True, [submission])


def release_surface(context: Any) -> None:
    """A surface must go before its window does, and not whenever Python collects it."""
    context._release()


def timestamp_period(queue: Any) -> float:
    """Nanoseconds in one unit of a timestamp."""
    return float(_lib.wgpuQueueGetTimestampPeriod(queue._internal))


# wgpu's Python layer describes a pass anew at each use, and wraps each call. That costs several times what the C
# library does, so what every frame repeats goes straight there. A pass's faults surface when its encoder finishes.


@cache
def function(name: str) -> int:
    """The address of a C function."""
    return int(_ffi.cast("uintptr_t", getattr(_lib, name)))


def address(thing: Any) -> int:
    """Of a wgpu object, or of a struct. It must outlive the number's use."""
    return int(_cast(_ADDRESS, getattr(thing, "_internal", thing)))


class Timestamps:
    """One struct for all timed passes. `queries` is its two indices, which are set before each pass begins."""

    def __init__(self, query_set: Any) -> None:
        self.struct = _ffi.new("WGPUPassTimestampWrites *")
        self.struct.querySet = query_set._internal
        first = _ffi.offsetof("WGPUPassTimestampWrites", "beginningOfPassWriteIndex")
        self.queries = np.frombuffer(_ffi.buffer(self.struct), np.uint32, 2, first)


class PassTarget:
    """A render pass's attachments, as `begin_render_pass` takes them, described once."""

    def __init__(
        self,
        colors: Sequence[Mapping[str, Any]],
        depth: Mapping[str, Any] | None = None,
        *,
        timestamps: Timestamps | None = None,
    ) -> None:
        self._views = [each["view"] for each in (*colors, *([depth] if depth else []))]
        self._colors = _ffi.new("WGPURenderPassColorAttachment[]", len(colors))
        for made, given in zip(self._colors, colors, strict=True):
            made.view, made.depthSlice = given["view"]._internal, _lib.WGPU_DEPTH_SLICE_UNDEFINED
            made.loadOp, made.storeOp = _OPERATIONS[given["load_op"]], _OPERATIONS[given["store_op"]]
            made.clearValue = tuple(given.get("clear_value", (0, 0, 0, 0)))
        self.descriptor = _ffi.new("WGPURenderPassDescriptor *")
        self.descriptor.colorAttachments, self.descriptor.colorAttachmentCount = self._colors, len(colors)
        self.descriptor.timestampWrites = timestamps.struct if timestamps else _ffi.NULL
        self.is_timed = timestamps is not None
        if depth:
            self._depth = self.descriptor.depthStencilAttachment = _ffi.new("WGPURenderPassDepthStencilAttachment *")
            self._depth.view, self._depth.depthReadOnly = depth["view"]._internal, "depth_read_only" in depth
            if "depth_read_only" not in depth:
                self._depth.depthLoadOp = _OPERATIONS[depth["depth_load_op"]]
                self._depth.depthStoreOp = _OPERATIONS[depth["depth_store_op"]]
                self._depth.depthClearValue = depth["depth_clear_value"]


def compute_descriptor(timestamps: Timestamps | None) -> Any:
    descriptor = _ffi.new("WGPUComputePassDescriptor *")
    descriptor.timestampWrites = timestamps.struct if timestamps else _ffi.NULL
    return descriptor


def texture_place(texture: Any, level: int = 0, origin: Sequence[int] = (0, 0, 0)) -> Any:
    return _ffi.new("WGPUTexelCopyTextureInfo *", (texture._internal, level, origin))


def buffer_place(buffer: Any, stride: int, rows: int) -> Any:
    return _ffi.new("WGPUTexelCopyBufferInfo *", ((0, stride, rows), buffer._internal))


def extent(size: Sequence[int]) -> Any:
    return _ffi.new("WGPUExtent3D *", size)


class Encoder:
    """A command encoder. Its other methods are wgpu's own."""

    def __init__(self, device: Any) -> None:
        self._device = device
        self._internal = _lib.wgpuDeviceCreateCommandEncoder(device._internal, _ffi.NULL)

    def __getattr__(self, name: str) -> Any:
        return getattr(backend.GPUCommandEncoder, name).__get__(self)

    def submit(self, queue: Any) -> int:
        """Returns the submission's number."""
        commands = _checked.wgpuCommandEncoderFinish(self._internal, _ffi.NULL)
        try:
            return int(_checked.wgpuQueueSubmitForIndex(queue._internal, 1, [commands]))
        finally:
            _lib.wgpuCommandBufferRelease(commands)

    def __del__(self, release: Any = _lib.wgpuCommandEncoderRelease) -> None:
        release(self._internal)


_from_buffer = partial(_ffi._backend.from_buffer, _ffi.BCharA)


def write_buffer(queue: Any, buffer: Any, offset: int, data: Any, *, is_safe: bool) -> None:
    """`data` is a contiguous array. Catching wgpu's errors costs as much as a small write that cannot have any."""
    write = _lib.wgpuQueueWriteBuffer if is_safe else _checked.wgpuQueueWriteBuffer
    write(queue._internal, buffer._internal, offset, _from_buffer(data), data.nbytes)


@_ffi.callback("void(WGPUMapAsyncStatus, WGPUStringView, void *, void *)")  # type: ignore[untyped-decorator]
def _mapped(status: int, message: Any, outcome: Any, unused: Any) -> None:
    _cast(_INT, outcome)[0] = status


def map_for_reading(device: Any, buffer: Any) -> Any:
    """A buffer's bytes once everything submitted has run, until `unmap`."""
    status, size = _new(_INT), buffer.size
    request = (_ffi.NULL, _lib.WGPUCallbackMode_AllowProcessEvents, _mapped, status)
    _checked.wgpuBufferMapAsync(buffer._internal, _lib.WGPUMapMode_Read, 0, size, request)
    while not status[0]:
        wait_for(device)
    if status[0] != _lib.WGPUMapAsyncStatus_Success:
        raise wgpu.GPUError("the device was lost before a buffer could be read")
    return _ffi.buffer(_lib.wgpuBufferGetMappedRange(buffer._internal, 0, size), size)


def unmap(buffer: Any) -> None:
    _lib.wgpuBufferUnmap(buffer._internal)
