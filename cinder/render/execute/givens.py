"""On the GPU, the resources that come from files, queries and plug-ins. All cameras share them."""

from collections.abc import Callable, Container
from dataclasses import replace
from typing import Any

import numpy as np

from cinder.assets.image import Image
from cinder.gfx.device import Device, GrowingBuffer
from cinder.gfx.resources import Buffer, Texture
from cinder.gfx.specs import BufferSpec
from cinder.render.execute.memory import Resource
from cinder.render.execute.textures import Textures
from cinder.render.graph.pipeline import Given
from cinder.render.graph.plan import Spec


class _Elements:
    def __init__(self, device: Device, name: str) -> None:
        self.rows = GrowingBuffer(device, f"`{name}`", "STORAGE|COPY_SRC")
        self.count_buffer = device.buffer(f"the count of `{name}`", 16, "UNIFORM|COPY_DST")
        self.count = 0


class Givens:
    def __init__(self, device: Device, textures: Textures) -> None:
        self._device, self._textures = device, textures
        self.value_of: Callable[[Any], Any] = lambda source: None
        """For this frame: the image of a file, the records of a query, a plug-in's texture, or a mesh. Each is the
        same until it changes."""
        self.changes: dict[Given, int] = {}
        """How often each has had other content."""
        self._sent: dict[Given, tuple[Any, int]] = {}
        self._queries: dict[Given, _Elements] = {}
        self._blanks: dict[Spec, Resource] = {}

    def current(self, source: Given, name: str) -> Resource:
        """Brings it up to date. The result is another object once it has outgrown the last."""
        if isinstance(value := self.value_of(source), Texture):
            return value
        last, revision = self._sent.get(source, (None, 0)), getattr(value, "revision", 0)
        if has_changed := last[0] is not value or last[1] != revision:
            self._sent[source], self.changes[source] = (value, revision), self.changes.get(source, 0) + 1
        if isinstance(value, Image):
            return self._textures.of(value)
        if source not in self._queries:
            self._queries[source] = _Elements(self._device, name)
        own = self._queries[source]
        if has_changed:
            own.rows.reserve(value.itemsize)
            own.rows.fill(value.view(np.uint8))
            self._device.write(own.count_buffer, np.array([len(value)], np.uint32))
            own.count = len(value)
        return own.rows.buffer

    def count_of(self, buffer: Resource) -> int:
        return next((each.count for each in self._queries.values() if each.rows.buffer is buffer), 0)

    def bound(self, resource: Resource, spec: Spec) -> list[Any]:
        """What a bind group takes for a resource that is only read."""
        if not isinstance(resource, Buffer):
            return [resource.view()]
        if not (isinstance(spec, BufferSpec) and spec.is_counted):
            return [resource.binding()]
        counts = (each.count_buffer for each in self._queries.values() if each.rows.buffer is resource)
        return [resource.binding(), next(counts, resource).binding(16)]

    def blank(self, spec: Spec) -> Resource:
        """Zeros, for a material that reads what its camera's pipeline does not have."""
        if spec not in self._blanks:
            if isinstance(spec, BufferSpec):
                self._blanks[spec] = self._device.buffer("a blank", max(spec.bytes, 16), "STORAGE|UNIFORM")
            else:
                layers = 6 if spec.dimension.startswith("cube") else spec.layers
                self._blanks[spec] = self._device.texture("a blank", replace(spec, layers=layers), "TEXTURE_BINDING")
        return self._blanks[spec]

    def free_all_but(self, used: Container[Any]) -> None:
        self._sent = {source: sent for source, sent in self._sent.items() if source in used}
        for source in [source for source in self._queries if source not in used]:
            gone = self._queries.pop(source)
            gone.rows.free()
            gone.count_buffer.free()

    def close(self) -> None:
        self.free_all_but(())
        for blank in self._blanks.values():
            blank.free()
