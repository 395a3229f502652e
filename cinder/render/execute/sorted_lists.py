"""Blended instances in the order that they are drawn. That order cuts across draws, so the CPU makes it.

They go by their `order`, which is 0 but for flat ones, then from far to near, and then by their entities.
Far and near are by their centres, but for meshes whose boxes show which is behind.
"""

from typing import Any

import numpy as np

from cinder.core.arrays import Array, grown
from cinder.gfx.device import GrowingBuffer
from cinder.render.execute import bound_kernels, kernels, order_kernels
from cinder.render.execute.candidates import Wanted
from cinder.render.execute.gpu_scene import GpuScene
from cinder.render.execute.views import View

_FEW_DRAWS, _MOST_DRAWS = 256, 2048
_MOST_FLAT_DRAWS = 2**14  # more, since a 2D game's picture is made by that order


class SortedLists:
    """The lists of a pass's views, end to end in `entries`."""

    def __init__(self, wanted: Wanted, gpu_scene: GpuScene) -> None:
        self._wanted, self._instances, self._batches = wanted, gpu_scene.instances, gpu_scene.batches
        self._device = gpu_scene.device
        self.entries = GrowingBuffer(gpu_scene.device, "a sorted draw list", "VERTEX")
        self.length = 0
        """Of one view's list, at most."""
        self._slots = self._flat_entities = self._ordered = self._lods = np.zeros(0, np.uint32)
        self._found, self._keys = np.zeros((0, 2), np.uint32), np.zeros(0, np.int64)  # the flat ones come first
        self._draws = np.zeros((_FEW_DRAWS, 3), np.int64)
        self._digits = np.zeros(1 << bound_kernels.DIGIT_BITS, np.int64)
        self._seen: tuple[Any, Array | None] = (None, None)
        self._last: tuple[int, Array] | None = None  # the view and the draws that the flat keys are for

    def update(self, selected: Array | None, views: int) -> None:
        instances, batches = self._instances, self._batches
        key = (instances.masks_revision, instances.order_revision, batches.revision, views)
        if self._seen[0] == key and self._seen[1] is selected:
            return
        self._seen, self._last = (key, selected), None
        slots = instances.slots_with(kernels.TRANSPARENT | kernels.FLAT | kernels.PROJECTED)
        slots = slots if selected is None else slots[selected[instances.entities[slots]]]
        flags = batches.flags[instances.chunks[slots >> kernels.CHUNK_SHIFT, kernels.BATCH]]
        is_wanted, is_flat = self._wanted.takes(flags), flags & kernels.TRANSPARENT == 0
        self._slots, flat, self.length = slots[is_wanted & ~is_flat], slots[is_wanted & is_flat], int(is_wanted.sum())
        self._lods, self._ordered = grown(self._lods, len(instances.entities)), grown(self._ordered, self.length)
        self._found, self._keys = grown(self._found, self.length), grown(self._keys, self.length)
        self._room, self._rectangles = np.zeros((4, self.length), np.int64), np.zeros((self.length, 5), np.float32)
        self._take_flat(flat[instances.entities[flat].argsort(kind="stable")])
        self.entries.reserve(4 * self.length * views)

    def _take_flat(self, slots: Array) -> None:
        instances, found = self._instances, self._found[: len(slots)]
        chunks = slots >> kernels.CHUNK_SHIFT
        batches = instances.chunks[chunks, kernels.BATCH]
        found[:, 0], found[:, 1] = slots, batches * bound_kernels.BUCKETS_PER_BATCH
        if self._batches.kinds & kernels.PROJECTED:  # the others show both sides, so being mirrored changes nothing
            is_mirrored = instances.chunks[chunks, kernels.MIRRORED] >> (slots % kernels.CHUNK) & 1 != 0
            found[:, 1] += is_mirrored & (self._batches.flags[batches] & kernels.PROJECTED != 0)
        self._flat_entities, self._orders = np.ascontiguousarray(instances.entities[slots]), instances.orders(slots)

    def fill(self, number: int, view: View, *, lod_error: float, tests: bool, remembers: bool) -> Array:
        """Returns rows of bucket, first entry and number of entries. It is the same array while none could differ.

        Those that overlap run in order, unless that takes too many draws: then in slices, of which each bucket has one.
        """
        instances, found, count = self._instances, self._found, len(self._flat_entities)
        if count:
            towards = -view.matrix[3, :3] if view.perspective else view.matrix[2, :3].copy()
            moved = bound_kernels.flat_keys(self._flat_entities, self._orders, instances.matrices, towards, self._keys)
            if self._last and self._last[0] == number and not (moved or len(self._slots)):
                return self._last[1]
        if len(self._slots):
            if not remembers:
                self._lods[self._slots] = 0
            count += bound_kernels.find_in_view(
                *(instances.chunks, self._slots, instances.bounds, view.matrix, view.reach, tests, view.eye),
                *(view.detail(lod_error), view.perspective, self._batches.lod_errors, self._lods),
                *(found[count:], self._keys[count:]),
            )
        pairs = found[:count].reshape(-1).view(np.int64)
        found = bound_kernels.sort_by_keys(self._keys[:count], pairs, self._room, self._digits).view(np.uint32)
        found = found.reshape(-1, 2)
        if count - len(self._flat_entities) > 1:
            found = self._mended(found, view)
        most = min(_MOST_DRAWS + len(self._flat_entities), _MOST_FLAT_DRAWS)
        self._draws = grown(self._draws, most)
        if (draws := bound_kernels.list_runs(found, self._ordered, self._draws)) > most:
            buckets = found[:, 1]
            kinds = len(np.unique(buckets))
            found = found[np.lexsort((buckets, np.arange(count) * max(most // kinds, 1) // count))]
            self._draws = grown(self._draws, kinds)
            draws = bound_kernels.list_runs(found, self._ordered, self._draws)
        self._device.write(self.entries.buffer, self._ordered[:count], 4 * number * self.length)
        self._last = number, self._draws[:draws].copy()
        return self._last[1]

    def _mended(self, found: Array, view: View) -> Array:
        bounds, flags, rectangles = self._instances.bounds, self._batches.flags, self._rectangles[: len(found)]
        eye = np.append(view.eye, 1.0) if view.perspective else np.append(view.matrix[2, :3], 0.0)
        order_kernels.find_rectangles(found, flags, bounds, view.matrix, rectangles)
        order_kernels.mend_order(found, bounds, rectangles, eye, order := np.empty(len(found), np.int64))
        found = found.take(order, axis=0)
        if np.count_nonzero(found[1:, 1] != found[:-1, 1]) < _FEW_DRAWS + len(self._flat_entities):
            return found
        latest = np.empty(len(flags) * bound_kernels.BUCKETS_PER_BATCH, np.int64)
        order_kernels.join_draws(found, rectangles.take(order, axis=0), latest, draws := np.empty_like(order))
        return found.take(draws.argsort(kind="stable"), axis=0)

    def close(self) -> None:
        self.entries.free()
