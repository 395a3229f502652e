"""Values from Python for kept resources, which wait here until the resource exists."""

from collections.abc import Iterable, Mapping

import numpy as np

from cinder.core.arrays import Array
from cinder.gfx.device import Device
from cinder.gfx.resources import Buffer
from cinder.render.execute.memory import Resource
from cinder.render.extract.extractor import Extraction
from cinder.render.filling import fitted
from cinder.render.graph.plan import Spec


class Fills:
    def __init__(self, device: Device) -> None:
        self._device = device
        self.waiting: dict[str, Array] = {}
        """An extractor's stay, for a resource that is made anew. The others go once they are written."""
        self.counts: dict[str, int] = {}
        """How often each resource has been given other values."""
        self._once: dict[str, Spec] = {}  # what each of those others was fitted to
        self._filled: dict[Resource, Array] = {}

    def take(self, frames: Mapping[str, Extraction], filled: Mapping[tuple[str, str], str]) -> None:
        """`filled` has the pipeline's name for each resource, by the plug-in and its own name for it."""
        for (plugin, own_name), name in filled.items():
            values = frames[plugin].fills.get(own_name) if plugin in frames else None
            if values is not None and (
                name in self._once or not np.array_equal(values, self.waiting.get(name, np.nan))
            ):
                self._once.pop(name, None)
                self.waiting[name], self.counts[name] = values, self.counts.get(name, 0) + 1

    def write(self, name: str, stored: Array, spec: Spec) -> None:
        """`stored` has been fitted to the spec."""
        self.waiting[name], self._once[name], self.counts[name] = stored, spec, self.counts.get(name, 0) + 1

    def upload(self, kept: Iterable[tuple[str, Spec, Resource]]) -> None:
        """Into those of the kept resources that lack their latest values."""
        filled, done = {}, set()
        for name, spec, resource in kept:
            if (values := self.waiting.get(name)) is None or self._once.get(name, spec) != spec:
                continue
            if self._filled.get(resource) is not values:
                stored = values if name in self._once else fitted(name, values, spec)
                if isinstance(resource, Buffer):
                    self._device.write(resource, stored.reshape(-1).view(np.uint8))
                else:
                    self._device.write_texture(resource, stored, 0, 0, 0, 1)
            filled[resource] = values
            done |= {name} & self._once.keys()
        self._filled = filled
        for name in done:
            del self.waiting[name], self._once[name]
