"""The GPU, and the buffers and textures on it. Importing this module imports wgpu."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from operator import attrgetter
from typing import Any

import numpy as np
import wgpu

from cinder.core.arrays import Array
from cinder.core.errors import GpuError
from cinder.core.handles import Pool
from cinder.gfx import native
from cinder.gfx.adapter import name_of, open_adapter
from cinder.gfx.commands import NOTHING, Commands
from cinder.gfx.health import HEALTH
from cinder.gfx.resources import Buffer, Texture
from cinder.gfx.specs import FORMATS, MAX_BUFFER_BYTES, MAX_TEXTURE_SIDE, TextureSpec

# WebGPU's defaults for the limits that a pipeline manifest can reach, so that what runs here runs everywhere.
_PORTABLE_LIMITS = {
    "max-bind-groups": 4,
    "max-buffer-size": 2 * MAX_BUFFER_BYTES,
    "max-color-attachment-bytes-per-sample": 32,
    "max-sampled-textures-per-shader-stage": 16,
    "max-samplers-per-shader-stage": 16,
    "max-storage-buffer-binding-size": MAX_BUFFER_BYTES,
    "max-storage-buffers-per-shader-stage": 8,
    "max-storage-textures-per-shader-stage": 4,
    "max-texture-array-layers": 256,
    "max-texture-dimension-2d": MAX_TEXTURE_SIDE,
    "max-uniform-buffer-binding-size": 65536,
}
_OPTIONAL_FEATURES = {"float32-filterable", "indirect-first-instance", "texture-compression-bc", "timestamp-query"}
_ROW_ALIGNMENT = 256
_LARGE_WRITE = 2**23
_NO_QUERIES = np.zeros(2, np.uint32)
MOST_TIMED = 1024
"""Passes in a frame; later ones are not timed."""


class gpu_errors:
    """Turns wgpu's errors into `GpuError`."""

    def __init__(self, doing: str) -> None:
        self._doing = doing

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        if isinstance(error, wgpu.GPUError):
            raise _explained(error, self._doing) from error


def _explained(error: wgpu.GPUError, doing: str) -> GpuError:
    reason = " ".join(str(error.message).split()).removeprefix("Validation Error ").removeprefix("Caused by: ")
    if isinstance(error, wgpu.GPUOutOfMemoryError) or "not enough memory" in reason.lower():
        return GpuError(f"the GPU ran out of memory while {doing}; try a smaller frame or fewer textures")
    if "lost" in reason.lower():
        return GpuError(f"the GPU was lost while {doing}; its driver may have been reset: {reason}")
    return GpuError(f"the GPU refused {doing}: {reason}")


class Device:
    def __init__(self, check_adapter: Callable[[Any], None] = lambda adapter: None) -> None:
        """`check_adapter` raises `GpuError` for one that will not do."""

        def open_device(adapter: Any) -> Any:
            check_adapter(adapter)
            features = sorted(_OPTIONAL_FEATURES & set(adapter.features))
            return adapter.request_device_sync(required_features=features, required_limits=_PORTABLE_LIMITS)

        self.check = partial(HEALTH.check, HEALTH.opening())
        """Raises `GpuError` if the device can no longer be used."""
        self.adapter, self.raw, self.passed_over = open_adapter(open_device)
        self.name = name_of(self.adapter)
        self.is_software = self.adapter.info["adapter_type"] == "CPU"
        self.features = _OPTIONAL_FEATURES & set(self.adapter.features)
        self.queue = self.raw.queue
        self.buffers: Pool[Any] = Pool("buffer")
        self.textures: Pool[Any] = Pool("texture")
        self.created = 0
        self.uploaded_bytes = 0
        self._layouts: dict[str, Any] = {}
        self._reader: TextureReader | None = None

    def buffer(self, label: str, size: int, usage: str) -> Buffer:
        """`usage` is wgpu's flag names joined by `|`. The buffer starts zeroed."""
        if size > MAX_BUFFER_BYTES and "STORAGE" in usage:
            raise GpuError(f"{label} needs {size >> 20} MB, past the limit of {MAX_BUFFER_BYTES >> 20} MB a buffer")
        self.created += 1
        with gpu_errors(f"making the buffer for {label}"):
            return Buffer(self.buffers, self.raw.create_buffer(label=label, size=max(size + -size % 4, 4), usage=usage))

    def buffer_with(self, label: str, data: Array, usage: str) -> Buffer:
        buffer = self.buffer(label, data.nbytes, f"{usage}|COPY_DST")
        self.write(buffer, data)
        return buffer

    def growing_buffer(self, label: str, usage: str) -> "GrowingBuffer":
        return GrowingBuffer(self, label, usage)

    def texture(self, label: str, spec: TextureSpec, usage: str) -> Texture:
        self.created += 1
        with gpu_errors(f"making the texture {label}"):
            raw = self.raw.create_texture(
                label=label,
                size=(spec.width, spec.height, spec.layers),
                format=spec.format,
                dimension="3d" if spec.dimension == "3d" else "2d",
                mip_level_count=spec.mips,
                sample_count=spec.samples,
                usage=usage,
            )
        return Texture(self.textures, raw, spec)

    def layout(self, entries: list[dict[str, Any]]) -> Any:
        """A bind group layout, shared by all who ask for the same entries. They are numbered in order."""
        key = repr(entries)
        if key not in self._layouts:
            numbered = [{"binding": number, **entry} for number, entry in enumerate(entries)]
            self._layouts.setdefault(key, self.raw.create_bind_group_layout(entries=numbered))  # two threads may race
        return self._layouts[key]

    def bind_group(self, layout: Any, resources: list[Any]) -> Any:
        self.created += 1
        entries = [{"binding": number, "resource": resource} for number, resource in enumerate(resources)]
        return self.raw.create_bind_group(layout=layout, entries=entries)

    def write(self, buffer: Buffer, data: Array, offset: int = 0) -> None:
        if size := data.nbytes:
            self.uploaded_bytes += size
            is_safe = 0 <= offset <= buffer.safe_size - size and not (offset | size) % 4
            native.write_buffer(self.queue, buffer.raw, offset, np.ascontiguousarray(data), is_safe=is_safe)

    def write_texture(self, texture: Texture, rows: Array, level: int, layer: int, first: int, block: int) -> None:
        """Writes whole rows, from the row `first`, of (rows, columns, parts) blocks of `block` texels a side."""
        self.uploaded_bytes += rows.nbytes
        target = {"texture": texture.raw, "mip_level": level, "origin": (0, first * block, layer)}
        data, size = np.ascontiguousarray(rows).view(np.uint8), (rows.shape[1] * block, len(rows) * block, 1)
        with gpu_errors("uploading a texture"):
            self.queue.write_texture(target, data, {"bytes_per_row": rows[0].nbytes}, size)

    @contextmanager
    def commands(self, doing: str) -> Iterator[Any]:
        """A command encoder, which is submitted at the end of the block."""
        self.check()
        with gpu_errors(doing):
            encoder = native.Encoder(self.raw)
            yield encoder
            encoder.submit(self.queue)

    def submit(
        self, parts: Sequence[Commands], doing: str, *, turn: int = 0, timestamps: native.Timestamps | None = None
    ) -> int:
        """Returns a number for `wait`."""
        self.check()
        table = np.concatenate(list(map(attrgetter("table"), parts)))
        with gpu_errors(doing):
            encoder = native.Encoder(self.raw)
            queries = timestamps.queries if timestamps else _NO_QUERIES
            self._encode(native.address(encoder), table, turn, queries, MOST_TIMED)
            return encoder.submit(self.queue)

    @cached_property
    def _encode(self) -> Callable[..., None]:
        from cinder.gfx.encoding import encode  # imports numba, which checking a shader does not need

        return encode

    def wait(self, submission: int | None = None) -> None:
        """Until this submission has run, or all have."""
        self.check()
        with gpu_errors("finishing the frame"):
            native.wait_for(self.raw, submission)

    def read_buffer(self, buffer: Buffer) -> Array:
        with gpu_errors("reading a buffer"):
            return np.frombuffer(self.queue.read_buffer(buffer.raw), np.uint8)

    def read_texture(self, texture: Texture, copy: Callable[[Array], Array] = np.copy) -> Array:
        """The first level as stored: (layers, height, width, channels). `copy` takes it out of the GPU's memory."""
        if self._reader is None or self._reader.texture is not texture or texture.is_freed:
            self._reader = TextureReader(self, texture)
        self.submit([self._reader.commands], "reading a texture")
        return self._reader.take(copy)

    def close(self) -> list[str]:
        """Frees everything. Returns the labels of the buffers and textures that their owners had not freed."""
        leaked = [pool.remove(handle) for pool in (self.buffers, self.textures) for handle in pool]
        for raw in leaked:
            raw.destroy()
        self._layouts.clear()
        self._reader = None
        self.raw.destroy()
        return [raw.label for raw in leaked]


class TextureReader:
    """Submit its `commands`, alone or with others, and then `take` the texels."""

    def __init__(self, device: Device, texture: Texture) -> None:
        spec, format = texture.spec, FORMATS[texture.spec.format]
        self.texture, self.commands, self._device = texture, Commands(), device.raw
        texel = np.dtype(format.dtype).itemsize * format.channels
        stride = spec.width * texel + -(spec.width * texel) % _ROW_ALIGNMENT
        self._layout = (spec.layers, spec.height, spec.width, format.channels), format.dtype
        self._strides = (stride * spec.height, stride, texel, texel // format.channels)
        with gpu_errors("reading a texture"):
            self._staging = device.raw.create_buffer(size=self._strides[0] * spec.layers, usage="MAP_READ|COPY_DST")
        self.commands.copy_to_buffer(texture, self._staging, (spec.width, spec.height, spec.layers), stride)

    def take(self, copy: Callable[[Array], Array]) -> Array:
        with gpu_errors("reading a texture"):
            memory = native.map_for_reading(self._device, self._staging)
        try:
            return copy(np.ndarray(*self._layout, memory, 0, self._strides))
        finally:
            native.unmap(self._staging)


class GrowingBuffer:
    """A buffer that is replaced by a larger one, without its content, when it needs more room."""

    def __init__(self, device: Device, label: str, usage: str) -> None:
        self._device = device
        self._label = label
        self._usage = f"{usage}|COPY_DST"
        self.buffer = device.buffer(label, 256, self._usage)

    def reserve(self, size: int) -> bool:
        """Whether the buffer had to be replaced."""
        if size <= self.buffer.size:
            return False
        larger = self._device.buffer(self._label, max(size, min(2 * self.buffer.size, MAX_BUFFER_BYTES)), self._usage)
        self.buffer.free()
        self.buffer = larger
        return True

    def fill(self, data: Array) -> None:
        self.reserve(data.nbytes)
        self._device.write(self.buffer, data)

    def update(self, data: Array, runs: Array) -> None:
        """Uploads the rows of `data` in each (start, stop) of `runs`, or all of them to a new buffer."""
        if self.reserve(data.nbytes):
            step = max(_LARGE_WRITE // data.strides[0], 1)
            for start in range(0, len(data), step):
                if start:  # wgpu keeps the memory of uploads, so each slice waits to reuse the last one's
                    self._device.wait(self._device.submit([NOTHING], f"uploading {self._label}"))
                self._device.write(self.buffer, data[start : start + step], start * data.strides[0])
            return
        for start, stop in runs.tolist():
            self._device.write(self.buffer, data[start:stop], start * data.strides[0])

    def free(self) -> None:
        self.buffer.free()
