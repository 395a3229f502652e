"""Takes resources off the GPU, as the arrays that a game is given."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numpy as np

from cinder.core.arrays import Array
from cinder.core.math3d import srgb_to_linear
from cinder.gfx.commands import Commands
from cinder.gfx.device import Device
from cinder.gfx.resources import Buffer, Texture
from cinder.gfx.specs import BufferSpec
from cinder.render.execute.memory import Resource


def read_elements(device: Device, buffer: Buffer, spec: BufferSpec, count: int) -> Array:
    data = device.read_buffer(buffer)[: count * spec.dtype.itemsize]
    return data.view(spec.dtype.base).reshape(-1, *spec.dtype.shape).copy()


def read_texels(device: Device, texture: Texture, channels: int) -> Array:
    """Linear float32, or uint32."""
    texels = device.read_texture(texture)
    values = texels / np.float32(255) if texels.dtype == np.uint8 else texels
    if texture.spec.format.endswith("srgb"):
        values[..., :3] = srgb_to_linear(values[..., :3])
    values = values[..., :channels].astype(np.uint32 if texels.dtype == np.uint32 else np.float32)
    values = values[0] if texture.spec.dimension == "2d" else values
    return values[..., 0] if values.shape[-1] == 1 else values


@contextmanager
def left_as_they_are(device: Device, resources: Iterable[Resource]) -> Iterator[None]:
    """Whatever the block draws into them is undone."""
    pairs: list[tuple[Resource, Resource]] = []
    try:
        for each in resources:
            usage = "COPY_SRC|COPY_DST"
            pairs.append(
                (
                    each,
                    device.buffer("a copy", each.size, usage)
                    if isinstance(each, Buffer)
                    else device.texture("a copy", each.spec, usage),
                )
            )
            _copy(device, *pairs[-1])
        yield
        for each, copy in pairs:
            if not each.is_freed:
                _copy(device, copy, each)
    finally:
        for _, copy in pairs:
            copy.free()


def _copy(device: Device, source: Resource, target: Resource) -> None:
    if isinstance(source, Buffer):
        with device.commands("copying a buffer") as encoder:
            encoder.copy_buffer_to_buffer(source.raw, 0, target.raw, 0, source.size)
    elif isinstance(target, Texture):
        commands, spec = Commands(), source.spec
        for level in range(spec.mips):
            commands.copy_texture(source, target, (*spec.size_at(level), spec.layers), level=level)
        device.submit([commands], "copying a texture")
