"""The instances that one view sees, in the order that they are drawn."""

import math
from typing import Any

import numpy as np

from cinder.core.arrays import Array, grown
from cinder.gfx.device import Device, GrowingBuffer
from cinder.render.execute import kernels
from cinder.render.execute.batches import Batches
from cinder.render.execute.instances import Instances
from cinder.render.execute.views import View

_KINDS = {"opaque": kernels.OPAQUE, "transparent": kernels.TRANSPARENT, "all": kernels.OPAQUE | kernels.TRANSPARENT}
_MOST_SORTED_DRAWS = 256
_NO_SELECTION = np.zeros(0, bool)
_NO_DRAWS = np.zeros((0, 3), np.int64)
_NO_LODS = np.zeros(0, np.int64)


class DrawList:
    def __init__(self, device: Device) -> None:
        self.entries = GrowingBuffer(device, "a draw list", "VERTEX")
        self.draws = _NO_DRAWS
        """Rows of bucket, first entry and number of entries."""
        self.key: Any = None
        self.selected = _NO_SELECTION


class Culler:
    """Fills draw lists, and holds the scratch arrays for it."""

    def __init__(self, instances: Instances, batches: Batches) -> None:
        self._instances = instances
        self._batches = batches
        self._scratch = np.zeros((5, 0), np.uint32)
        self._draws = _NO_DRAWS
        self._planes = np.zeros((6, 4), np.float32)

    def fill(
        self, target: DrawList, view: View, kind: str, lod_error: float, lods: Array | None, selected: Array | None
    ) -> None:
        """Does nothing if nothing has changed. `lods` is the camera's memory of levels; a shadow view has none."""
        instances, batches = self._instances, self._batches
        selected = _NO_SELECTION if selected is None else selected
        key = (instances.revision, view.matrix.tobytes(), view.pixels_per_metre, view.reach, lod_error)
        if key == target.key and selected is target.selected:
            return
        target.key, target.selected, target.draws = key, selected, _NO_DRAWS
        if not batches.kinds & _KINDS[kind]:
            return
        links, bounds, scratch = instances.links, instances.bounds, self._scratch
        if scratch.shape[1] < len(links):
            scratch = self._scratch = np.zeros((5, 2 * len(links)), np.uint32)
        planes = self._planes[: kernels.cutting_planes(view.matrix, view.reach, instances.extent, self._planes)]
        kinds = _KINDS[kind] | (kernels.CASTS_SHADOWS if lods is None else 0)
        detail = view.pixels_per_metre / lod_error if lod_error > 0 else math.inf
        found = kernels.cull(
            *(links, bounds, batches.flags, kinds, selected, planes, view.eye, detail, view.perspective),
            *(batches.lod_errors, _NO_LODS if lods is None else lods, scratch[0], scratch[1]),
        )
        entries, buckets = scratch[0, :found], scratch[1, :found]
        if kind == "transparent":
            entries, target.draws = self._back_to_front(view, entries, buckets.astype(np.int64))
        else:
            if lods is not None:  # what is hidden is then not shaded
                kernels.order_by_depth(entries, buckets, bounds, view.depth, scratch[2:])
                entries, buckets = scratch[2, :found], scratch[3, :found]
            self._draws = grown(self._draws, len(batches.flags) * kernels.BUCKETS_PER_BATCH)
            target.draws = self._draws[: kernels.group_by_bucket(entries, buckets, scratch[4], self._draws)].copy()
            entries = scratch[4, :found]
        target.entries.fill(entries)

    def _back_to_front(self, view: View, entries: Array, buckets: Array) -> tuple[Array, Array]:
        """Exactly, unless that takes too many draws: then in slices of depth, within which buckets stay together."""
        centres = self._instances.bounds[entries & ((1 << kernels.LOD_SHIFT) - 1), :3]
        order = np.argsort(-(centres @ view.depth[:3]), kind="stable")
        if np.count_nonzero(np.diff(buckets[order])) >= _MOST_SORTED_DRAWS:
            slices = max(_MOST_SORTED_DRAWS // len(np.unique(buckets)), 1)
            order = order[np.lexsort((buckets[order], np.arange(len(order)) * slices // len(order)))]
        starts = np.flatnonzero(np.diff(buckets[order], prepend=-1))
        counts = np.diff(starts, append=len(order))
        return entries[order], np.column_stack([buckets[order][starts], starts, counts])
