"""Every use of wgpu's private parts, which is why its minor version is pinned."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from typing import Any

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
UINT32_INDICES: int = _lib.WGPUIndexFormat_Uint32


def wait_for(device: Any) -> None:
    """Blocks until everything submitted has run."""
    device._poll_wait()


def release_surface(context: Any) -> None:
    """A surface must go before its window does, and not whenever Python collects it."""
    context._release()


def timestamp_period(queue: Any) -> float:
    """Nanoseconds in one unit of a timestamp."""
    return float(_lib.wgpuQueueGetTimestampPeriod(queue._internal))


# wgpu's Python layer describes a pass anew at each use, and wraps each call. That costs several times what the C
# library does, so what every frame repeats goes straight there. A pass's faults surface when its encoder finishes.


def address(thing: Any) -> int:
    """Of a wgpu object, or of the C function with this name. The object must outlive the number's use."""
    pointer = getattr(_lib, thing) if isinstance(thing, str) else thing._internal
    return int(_ffi.cast("uintptr_t", pointer))


class PassTarget:
    """A render pass's attachments, as `begin_render_pass` takes them, described once."""

    def __init__(self, colors: Sequence[Mapping[str, Any]], depth: Mapping[str, Any] | None = None) -> None:
        self._views = [each["view"] for each in (*colors, *([depth] if depth else []))]
        self._colors = _ffi.new("WGPURenderPassColorAttachment[]", len(colors))
        for made, given in zip(self._colors, colors, strict=True):
            made.view, made.depthSlice = given["view"]._internal, _lib.WGPU_DEPTH_SLICE_UNDEFINED
            made.loadOp, made.storeOp = _OPERATIONS[given["load_op"]], _OPERATIONS[given["store_op"]]
            made.clearValue = tuple(given.get("clear_value", (0, 0, 0, 0)))
        self.descriptor = _ffi.new("WGPURenderPassDescriptor *")
        self.descriptor.colorAttachments, self.descriptor.colorAttachmentCount = self._colors, len(colors)
        if depth:
            self._depth = self.descriptor.depthStencilAttachment = _ffi.new("WGPURenderPassDepthStencilAttachment *")
            self._depth.view, self._depth.depthReadOnly = depth["view"]._internal, "depth_read_only" in depth
            if "depth_read_only" not in depth:
                self._depth.depthLoadOp = _OPERATIONS[depth["depth_load_op"]]
                self._depth.depthStoreOp = _OPERATIONS[depth["depth_store_op"]]
                self._depth.depthClearValue = depth["depth_clear_value"]


def timestamp_writes(queries: Any, first: int) -> Any:
    """For a pass that writes this query as it begins, and the next as it ends."""
    writes = _ffi.new("WGPUPassTimestampWrites *")
    writes.querySet, writes.beginningOfPassWriteIndex, writes.endOfPassWriteIndex = queries._internal, first, first + 1
    return writes


class RenderPass:
    """The part of wgpu's class that the renderer uses."""

    __slots__ = ("_internal",)

    def __init__(self, encoder: Any, target: PassTarget, timestamps: Any = None) -> None:
        target.descriptor.timestampWrites = timestamps or _ffi.NULL
        self._internal = _lib.wgpuCommandEncoderBeginRenderPass(encoder._internal, target.descriptor)

    def set_pipeline(self, pipeline: Any) -> None:
        _lib.wgpuRenderPassEncoderSetPipeline(self._internal, pipeline._internal)

    def set_bind_group(self, index: int, group: Any, offsets: Sequence[int] = ()) -> None:
        _lib.wgpuRenderPassEncoderSetBindGroup(
            self._internal, index, group._internal, len(offsets), offsets or _ffi.NULL
        )

    def set_vertex_buffer(self, slot: int, buffer: Any) -> None:
        _lib.wgpuRenderPassEncoderSetVertexBuffer(self._internal, slot, buffer._internal, 0, _lib.WGPU_WHOLE_SIZE)

    def set_viewport(self, left: float, top: float, width: float, height: float) -> None:
        _lib.wgpuRenderPassEncoderSetViewport(self._internal, left, top, width, height, 0, 1)

    def draw(self, vertices: int, instances: int = 1) -> None:
        _lib.wgpuRenderPassEncoderDraw(self._internal, vertices, instances, 0, 0)

    def end(self) -> None:
        _lib.wgpuRenderPassEncoderEnd(self._internal)

    def __del__(self, release: Any = _lib.wgpuRenderPassEncoderRelease) -> None:
        release(self._internal)


class ComputePass:
    __slots__ = ("_internal",)

    def __init__(self, encoder: Any, timestamps: Any = None) -> None:
        descriptor = _ffi.new("WGPUComputePassDescriptor *")
        descriptor.timestampWrites = timestamps or _ffi.NULL
        self._internal = _lib.wgpuCommandEncoderBeginComputePass(encoder._internal, descriptor)

    def set_pipeline(self, pipeline: Any) -> None:
        _lib.wgpuComputePassEncoderSetPipeline(self._internal, pipeline._internal)

    def set_bind_group(self, index: int, group: Any, offsets: Sequence[int] = ()) -> None:
        _lib.wgpuComputePassEncoderSetBindGroup(
            self._internal, index, group._internal, len(offsets), offsets or _ffi.NULL
        )

    def dispatch_workgroups(self, x: int, y: int = 1, z: int = 1) -> None:
        _lib.wgpuComputePassEncoderDispatchWorkgroups(self._internal, x, y, z)

    def end(self) -> None:
        _lib.wgpuComputePassEncoderEnd(self._internal)

    def __del__(self, release: Any = _lib.wgpuComputePassEncoderRelease) -> None:
        release(self._internal)


class Encoder:
    """A command encoder. Its other methods are wgpu's own."""

    def __init__(self, device: Any) -> None:
        self._device = device
        self._internal = _lib.wgpuDeviceCreateCommandEncoder(device._internal, _ffi.NULL)

    def __getattr__(self, name: str) -> Any:
        return getattr(backend.GPUCommandEncoder, name).__get__(self)

    def copy_texture(
        self, source: Any, target: Any, size: Sequence[int], level: int = 0, to: Sequence[int] = (0, 0)
    ) -> None:
        """From the corner of a level, to the same level. `size` has the number of layers too."""
        ends = _ffi.new("WGPUTexelCopyTextureInfo[]", [(source._internal, level), (target._internal, level, to)])
        _checked.wgpuCommandEncoderCopyTextureToTexture(
            self._internal, ends, ends + 1, _ffi.new("WGPUExtent3D *", size)
        )

    def copy_to_buffer(self, texture: Any, buffer: Any, size: Sequence[int], stride: int) -> None:
        source = _ffi.new("WGPUTexelCopyTextureInfo *", (texture._internal,))
        target = _ffi.new("WGPUTexelCopyBufferInfo *", ((0, stride, size[1]), buffer._internal))
        _checked.wgpuCommandEncoderCopyTextureToBuffer(self._internal, source, target, _ffi.new("WGPUExtent3D *", size))

    def submit(self, queue: Any) -> None:
        commands = _checked.wgpuCommandEncoderFinish(self._internal, _ffi.NULL)
        try:
            _checked.wgpuQueueSubmit(queue._internal, 1, [commands])
        finally:
            _lib.wgpuCommandBufferRelease(commands)

    def __del__(self, release: Any = _lib.wgpuCommandEncoderRelease) -> None:
        release(self._internal)


def write_buffer(queue: Any, buffer: Any, offset: int, data: Any) -> None:
    """`data` is a contiguous array."""
    _checked.wgpuQueueWriteBuffer(queue._internal, buffer._internal, offset, _ffi.from_buffer(data), data.nbytes)


@_ffi.callback("void(WGPUMapAsyncStatus, WGPUStringView, void *, void *)")  # type: ignore[untyped-decorator]
def _mapped(status: int, message: Any, outcome: Any, unused: Any) -> None:
    _ffi.cast("int *", outcome)[0] = status


@contextmanager
def mapped(device: Any, buffer: Any) -> Iterator[Any]:
    """A buffer's bytes once everything submitted has run, until the end of the block."""
    status, request = _ffi.new("int *"), _ffi.new("WGPUBufferMapCallbackInfo *")
    request.mode, request.callback, request.userdata1 = _lib.WGPUCallbackMode_AllowProcessEvents, _mapped, status
    _checked.wgpuBufferMapAsync(buffer._internal, _lib.WGPUMapMode_Read, 0, buffer.size, request[0])
    while not status[0]:
        wait_for(device)
    if status[0] != _lib.WGPUMapAsyncStatus_Success:
        raise wgpu.GPUError("the device was lost before a buffer could be read")
    try:
        yield _ffi.buffer(_checked.wgpuBufferGetMappedRange(buffer._internal, 0, buffer.size), buffer.size)
    finally:
        _checked.wgpuBufferUnmap(buffer._internal)
