"""What plug-ins' extractors have handed over, on the GPU: the bindings of their draws and dispatches."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from cinder.assets.image import Image
from cinder.core.arrays import Array
from cinder.gfx.device import Device, GrowingBuffer
from cinder.gfx.resources import Buffer, Texture
from cinder.render.execute.textures import Textures
from cinder.render.extract.extractor import Extraction
from cinder.render.graph.pipeline import Supplier

_ALIGNMENT = 16  # of the size of any struct
_KEPT_GROUPS = 256  # so that a draw which comes and goes makes no new bind group

ReadyCalls = list[tuple[Any, tuple[int, ...], int | None]]
"""Draws or dispatches, each as its bind group, its counts and `Call.unseen_by`."""


class Supplies:
    def __init__(self, device: Device, textures: Textures, sampler: Any) -> None:
        self._device, self._textures, self._sampler = device, textures, sampler
        self._frames: Mapping[str, Extraction] = {}
        self._ready: dict[tuple[str, str, bool], ReadyCalls] = {}
        self._groups: dict[tuple[Any, ...], Any] = {}
        self._last_groups: dict[tuple[Any, ...], Any] = {}
        self._plain: dict[tuple[Any, ...], Any] = {}  # this frame's groups that have no arrays, by their values
        self._last_plain = self._plain
        self._has_grown = False
        self._buffers: dict[tuple[Any, ...], tuple[GrowingBuffer, bytes]] = {}
        self._arrays: dict[tuple[Any, ...], tuple[tuple[Image, ...], Texture]] = {}
        self._used: set[tuple[Any, ...]] = set()

    def begin_frame(self, frames: Mapping[str, Extraction]) -> None:
        for key in self._buffers.keys() - self._used:
            self._buffers.pop(key)[0].free()
        self._frames, self._ready, self._used, self._last_plain, self._plain = frames, {}, set(), self._plain, {}
        if len(self._groups) > _KEPT_GROUPS:
            self._last_groups, self._groups = self._groups, {}
        elif self._has_grown:
            self._groups = {key: group for key, group in self._groups.items() if not any(map(_is_freed, key[1:]))}
        self._has_grown = False

    def forget_images(self) -> None:
        """For when some have been freed."""
        self._last_plain = self._plain = {}

    def calls(self, supplier: Supplier) -> ReadyCalls:
        """This frame's draws or dispatches of a type."""
        key = (supplier.plugin, supplier.name, supplier.is_compute)
        if key not in self._ready:
            frame = self._frames.get(supplier.plugin)
            ready = self._ready[key] = []
            for number, call in enumerate(frame.calls.get(key[1:], ()) if frame else ()):
                if call.has_arrays:
                    group = self._group(supplier, (*key, number), call.values)
                else:
                    group = self._last_plain.get(plain := (supplier, *call.values.items()))
                    group = self._plain[plain] = group or self._group(supplier, (*key, number), call.values)
                ready.append((group, call.counts, call.unseen_by))
        return self._ready[key]

    def _group(self, supplier: Supplier, place: tuple[Any, ...], values: Mapping[str, Any]) -> Any:
        declared = supplier.pass_type.bindings
        values = {name: values[name] for name in supplier.pass_type.given}
        bound = [
            value if type(value) is Buffer else self._on_gpu((*place, name), declared[name], value)
            for name, value in values.items()
        ]
        key = ((supplier.pass_type.runs, *declared.values()), *bound)  # a supplier would keep its whole project alive
        if (group := self._groups.get(key)) is None:
            if (group := self._last_groups.get(key)) is None:
                given = dict(zip(values, map(_resource, bound), strict=True))
                layout = self._device.layout([entry for _, entry in supplier.pass_type.layout])
                group = self._device.bind_group(layout, [given.get(name, self._sampler) for name in declared])
            self._groups[key], self._has_grown = group, True
        return group

    def _on_gpu(self, key: tuple[Any, ...], declaration: str, value: Any) -> Texture | tuple[Buffer, int | None]:
        if declaration.startswith("texture_2d_array"):
            return self._layered(key, value)
        if declaration.startswith("texture"):
            return value if isinstance(value, Texture) else self._textures.of(value or 0)
        return self._uploaded(key, declaration, value)

    def _layered(self, key: tuple[Any, ...], images: tuple[Image, ...]) -> Texture:
        """It lasts until the same binding is given other images."""
        if key not in self._arrays or self._arrays[key][0] != images:
            new, old = self._textures.array_of(images), self._arrays.get(key)
            self._arrays[key] = images, new
            if old:
                old[1].free()
                self.forget_images()
        return self._arrays[key][1]

    def _uploaded(self, key: tuple[Any, ...], declaration: str, values: Array) -> tuple[Buffer, int | None]:
        """With the size to bind, so that `arrayLength` counts what was given."""
        data, is_uniform = values.tobytes(), declaration.startswith("uniform")
        data += bytes(-len(data) % (_ALIGNMENT if is_uniform else 4))
        held, sent = self._buffers.get(key) or (GrowingBuffer(self._device, f"`{key[-1]}`", "STORAGE|UNIFORM"), b"")
        self._buffers[key] = held, sent
        self._used.add(key)
        if data != sent or declaration.startswith("writable"):
            held.fill(np.frombuffer(data, np.uint8))
            self._buffers[key] = held, data
        return held.buffer, len(data) or None

    def close(self) -> None:
        for held, _ in self._buffers.values():
            held.free()
        for _, texture in self._arrays.values():
            texture.free()


def _is_freed(bound: Any) -> bool:
    return bool((bound[0] if isinstance(bound, tuple) else bound).is_freed)


def _resource(bound: Any) -> Any:
    if isinstance(bound, tuple):
        return bound[0].binding(bound[1])
    return bound.view() if isinstance(bound, Texture) else bound.binding()
