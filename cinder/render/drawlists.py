"""The instances that one view sees, in the order that they are drawn."""

import math
from typing import Any

import numpy as np

from cinder.core.arrays import Array, grown
from cinder.gfx.device import Device, GrowingBuffer
from cinder.render import kernels
from cinder.render.batches import Batches
from cinder.render.instances import Instances
from cinder.render.views import View

_KINDS = {"opaque": kernels.OPAQUE, "transparent": kernels.TRANSPARENT, "all": kernels.OPAQUE | kernels.TRANSPARENT}
_MOST_SORTED_DRAWS = 256
_NO_SELECTION = np.zeros(0, bool)
_NO_LODS = np.zeros(0, np.int64)


class DrawList:
    def __init__(self, device: Device) -> None:
        self.entries = GrowingBuffer(device, "a draw list", "VERTEX")
        self.draws: list[tuple[int, int, int]] = []
        """Bucket, first entry and number of entries."""
        self.key: Any = None
        self.selected = _NO_SELECTION


class Culler:
    """Fills draw lists, and holds the scratch arrays for it."""

    def __init__(self, instances: Instances, batches: Batches) -> None:
        self._instances = instances
        self._batches = batches
        self._entries = self._grouped = np.zeros(0, np.uint32)
        self._buckets = np.zeros(0, np.int64)

    def fill(
        self, target: DrawList, view: View, kind: str, lod_error: float, lods: Array | None, selected: Array | None
    ) -> None:
        """Does nothing if nothing has changed. `lods` is the camera's memory of levels; a shadow view has none."""
        instances, batches = self._instances, self._batches
        selected = _NO_SELECTION if selected is None else selected
        key = (instances.revision, view.matrix.tobytes(), view.pixels_per_metre, view.reach, lod_error)
        if key == target.key and selected is target.selected:
            return
        target.key, target.selected, target.draws = key, selected, []
        wanted = batches.flags & _KINDS[kind] != 0
        if lods is None:
            wanted &= batches.flags & kernels.CASTS_SHADOWS != 0
        if not wanted.any():
            return
        total = len(instances.links)
        self._entries, self._grouped = grown(self._entries, total), grown(self._grouped, total)
        self._buckets = grown(self._buckets, total)
        counts = np.zeros(len(wanted) * kernels.BUCKETS_PER_BATCH, np.int64)
        detail = view.pixels_per_metre / lod_error if lod_error > 0 else math.inf
        found = kernels.cull(
            *(instances.links, instances.bounds, wanted, selected, view.planes, view.eye.astype(np.float32), detail),
            *(view.perspective, batches.lod_errors, _NO_LODS if lods is None else lods),
            *(self._entries, self._buckets, counts),
        )
        entries, buckets = self._entries[:found], self._buckets[:found]
        if kind == "transparent":
            entries, target.draws = self._back_to_front(view, entries, buckets)
        else:
            starts, used = np.cumsum(counts) - counts, np.flatnonzero(counts)
            target.draws = list(zip(used.tolist(), starts[used].tolist(), counts[used].tolist(), strict=True))
            kernels.group_by_bucket(entries, buckets, starts, self._grouped)
            entries = self._grouped[:found]
        target.entries.fill(entries)

    def _back_to_front(self, view: View, entries: Array, buckets: Array) -> tuple[Array, list[tuple[int, int, int]]]:
        """Exactly, unless that takes too many draws: then in slices of depth, within which buckets stay together."""
        centres = self._instances.bounds[entries & ((1 << kernels.LOD_SHIFT) - 1), :3]
        away = view.matrix[3, :3] if view.perspective else -view.matrix[2, :3]
        order = np.argsort(-(centres @ away), kind="stable")
        if np.count_nonzero(np.diff(buckets[order])) >= _MOST_SORTED_DRAWS:
            slices = max(_MOST_SORTED_DRAWS // len(np.unique(buckets)), 1)
            order = order[np.lexsort((buckets[order], np.arange(len(order)) * slices // len(order)))]
        starts = np.flatnonzero(np.diff(buckets[order], prepend=-1))
        counts = np.diff(starts, append=len(order))
        return entries[order], list(zip(buckets[order][starts].tolist(), starts.tolist(), counts.tolist(), strict=True))
