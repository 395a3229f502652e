"""Blended instances in the order that they are drawn. That order cuts across draws, so the CPU makes it."""

from typing import Any

import numpy as np

from cinder.core.arrays import Array, grown
from cinder.gfx.device import GrowingBuffer
from cinder.render.execute import bound_kernels, kernels
from cinder.render.execute.candidates import Wanted
from cinder.render.execute.gpu_scene import GpuScene
from cinder.render.execute.views import View

_MOST_DRAWS = 256


class SortedLists:
    """The lists of a pass's views, end to end in `entries`."""

    def __init__(self, wanted: Wanted, gpu_scene: GpuScene) -> None:
        self._wanted, self._instances, self._batches = wanted, gpu_scene.instances, gpu_scene.batches
        self._device = gpu_scene.device
        self.entries = GrowingBuffer(gpu_scene.device, "a sorted draw list", "VERTEX")
        self.slots = self._ordered = self._lods = np.zeros(0, np.uint32)
        self._found, self._nearness = np.zeros((0, 2), np.uint32), np.zeros(0)
        self._draws = np.zeros((_MOST_DRAWS, 3), np.int64)
        self._seen: tuple[Any, Array | None] = (None, None)

    def update(self, selected: Array | None, views: int) -> None:
        instances = self._instances
        if (
            self._seen[0] == (key := (instances.masks_revision, self._batches.revision, views))
            and self._seen[1] is selected
        ):
            return
        self._seen, slots = (key, selected), instances.slots_with(kernels.TRANSPARENT)
        slots = slots[
            self._wanted.takes(self._batches.flags[instances.chunks[slots >> kernels.CHUNK_SHIFT, kernels.BATCH]])
        ]
        self.slots = slots if selected is None else slots[selected[instances.entities[slots]]]
        self._lods, self._ordered = grown(self._lods, len(instances.entities)), grown(self._ordered, len(slots))
        self._found, self._nearness = grown(self._found, len(slots)), grown(self._nearness, len(slots))
        self.entries.reserve(4 * len(self.slots) * views)

    def fill(self, number: int, view: View, *, lod_error: float, tests: bool, remembers: bool) -> Array:
        """Returns rows of bucket, first entry and number of entries.

        They run exactly from back to front, unless that takes too many draws: then in slices of depth, within which
        buckets stay together.
        """
        instances, found = self._instances, self._found
        if not remembers:
            self._lods[self.slots] = 0
        count = bound_kernels.find_in_view(
            *(instances.chunks, self.slots, instances.bounds, view.matrix, view.reach, tests, view.eye),
            *(view.detail(lod_error), view.perspective, self._batches.lod_errors, self._lods, found, self._nearness),
        )
        order = self._nearness[:count].argsort(kind="stable")
        if (draws := bound_kernels.list_runs(found, order, self._ordered, self._draws)) > _MOST_DRAWS:
            buckets = found[order, 1]
            kinds = len(np.unique(buckets))
            order = order[np.lexsort((buckets, np.arange(count) * max(_MOST_DRAWS // kinds, 1) // count))]
            self._draws = grown(self._draws, kinds)
            draws = bound_kernels.list_runs(found, order, self._ordered, self._draws)
        self._device.write(self.entries.buffer, self._ordered[:count], 4 * number * len(self.slots))
        return self._draws[:draws]

    def close(self) -> None:
        self.entries.free()
