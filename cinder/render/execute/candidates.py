"""What a geometry pass could draw, as the tables that the culling shaders read. All cameras share them."""

from itertools import accumulate
from typing import Any, Literal, NamedTuple

import numpy as np

from cinder.assets.mesh import MAX_LODS, TRIANGLES
from cinder.core.arrays import Array, grown
from cinder.ecs.terms import QuerySpec
from cinder.gfx.device import Device, GrowingBuffer
from cinder.gfx.resources import Buffer
from cinder.render.execute import kernels
from cinder.render.execute.batches import Batch, Batches
from cinder.render.execute.cull_programs import GROUP
from cinder.render.execute.instances import Instances
from cinder.render.execute.kernels import CHUNK

KINDS = {
    "opaque": kernels.OPAQUE,
    "transparent": kernels.TRANSPARENT | kernels.FLAT,
    "all": kernels.OPAQUE | kernels.TRANSPARENT | kernels.FLAT,
    "glass": kernels.GLASS,
    "flat": kernels.FLAT,
    "projected": kernels.PROJECTED,
}
_ALL_SELECTED = np.zeros(0, np.uint32)
_LEVELS = np.arange(MAX_LODS)


class Wanted(NamedTuple):
    """What a pass asks for."""

    draw: str
    queries: tuple[QuerySpec, ...]
    """Its own and its camera's."""
    only_casters: bool
    indices: Literal["surfaces", "hulls", "edges", "layers"]

    def takes(self, flags: Any) -> Any:
        """For one batch's flags, or an array of them."""
        needed = kernels.CASTS_SHADOWS * self.only_casters
        return (flags & KINDS[self.draw] != 0) & (flags & (needed | kernels.WAITING) == needed)

    def uses_hull(self, batch: Batch) -> bool:
        return self.indices == "hulls" and batch.depth_variant is not batch.variant and batch.data.hull is not None

    def indices_of(self, batch: Batch) -> tuple[Buffer, list[int], list[int]]:
        """The buffer and, for each level of detail, the first index and the number of them."""
        mesh = batch.mesh
        if self.indices == "edges" and batch.data.topology == TRIANGLES:
            return mesh.edges, [2 * each for each in mesh.index_starts], [2 * each for each in mesh.index_counts]
        if self.indices == "layers" and batch.variant.is_layered:
            first = mesh.first_index + sum(mesh.index_counts)
            return mesh.page.indices, [*accumulate(mesh.layer_counts[:-1], initial=first)], mesh.layer_counts
        first = mesh.first_index + sum(mesh.index_counts) * self.uses_hull(batch)
        return mesh.page.indices, [first + each for each in mesh.index_starts], mesh.index_counts


class Candidates:
    """A group is a batch's mirrored instances, or its others. It has a draw for each level of detail."""

    def __init__(self, wanted: Wanted, device: Device, instances: Instances, batches: Batches) -> None:
        self.wanted, self._instances, self._batches = wanted, instances, batches
        self.members: list[tuple[Batch, bool]] = []
        """Each group's batch, and whether it is mirrored."""
        self.groups = np.zeros(0, GROUP.dtype)
        self.item_count = self.entry_count = self.draw_count = 0
        self.has_still = False
        self.items_buffer = GrowingBuffer(device, "items to cull", "STORAGE")
        self.groups_buffer = GrowingBuffer(device, "groups to cull", "STORAGE")
        self.roster = 0
        """Rises when the groups change, or which entities a query picks."""
        self.layout = 0
        """Rises when commands that use it must be recorded again."""
        self._group_of = np.zeros((0, 2), np.int64)
        self._numbers: list[int] = []  # of each group's batch
        self._measured = 0
        self._items = np.zeros((0, 4), np.uint32)
        self._starts = np.zeros(0, np.int64)
        self._seen: tuple[int, int, Array | None] = (-1, -1, None)

    def update(self, selected: Array | None) -> None:
        """`selected` says, by entity index, which the query picks."""
        instances, seen = self._instances, self._seen
        if self._measured != self._batches.boxes_revision and seen[0] == self._batches.revision:
            self._measure()
            self.groups_buffer.fill(self.groups)
        if seen[0] == self._batches.revision and seen[1] == instances.masks_revision and seen[2] is selected:
            return
        self._seen = self._batches.revision, instances.masks_revision, selected
        self.roster += seen[0] != self._batches.revision or seen[2] is not selected
        if seen[0] != self._batches.revision:
            self._arrange()
        masks = _ALL_SELECTED
        if selected is not None:
            masks = np.packbits(selected.take(instances.entities, mode="clip"), bitorder="little").view("<u4")
        self._items, starts = grown(self._items, 2 * len(instances.chunks)), np.zeros(len(self.groups) + 2, np.int64)
        still, first, stop = kernels.list_items(instances.chunks, self._group_of, masks, starts, self._items)
        self.has_still, grew = bool(still), (min(self.item_count, starts[-1]), starts[-1])
        self.items_buffer.update(self._items[: starts[-1]], np.array([(first, stop), grew]))
        if not np.array_equal(starts, self._starts):
            self._place(starts)

    def _arrange(self) -> None:
        """So that neighbours share as much as they can of what a draw binds."""
        batches, ranks = self._batches, dict[Any, int]()

        def order(number: int) -> list[int]:
            batch = batches.items[number]
            is_closed = self.wanted.uses_hull(batch) and batch.data.hull is not None and batch.data.hull.is_closed
            parts = (batch.depth_variant, (is_closed,), batch.mesh.page, batch.variant, batch.look)
            return [ranks.setdefault((place, each), len(ranks)) for place, each in enumerate(parts)]

        numbers = sorted(np.flatnonzero(self.wanted.takes(batches.flags)).tolist(), key=order)
        mirrored = [number for number in numbers if batches.flags[number] & kernels.HAS_MIRRORED]
        self._group_of = np.full((len(batches.flags), 2), -1, np.int64)
        self._group_of[numbers, 0] = np.arange(len(numbers))
        self._group_of[mirrored, 1] = len(numbers) + np.arange(len(mirrored))
        self.members = [
            (batches.items[each], side) for side, own in ((False, numbers), (True, mirrored)) for each in own
        ]
        groups = self.groups = np.zeros(len(self.members), GROUP.dtype)
        self._numbers = numbers + mirrored
        self._measure()
        errors = batches.lod_errors[numbers + mirrored]
        groups["lod_errors"] = np.where(np.isfinite(errors), errors, 0)
        levels, first_indices, index_counts = groups["levels"], groups["first_indices"], groups["index_counts"]
        for number, (batch, _) in enumerate(self.members):
            _, firsts, counts = self.wanted.indices_of(batch)
            levels[number] = count = min(len(counts), MAX_LODS)
            first_indices[number, :count], index_counts[number, :count] = firsts[:count], counts[:count]
        groups["first_draw"] = np.cumsum(levels) - levels
        self.draw_count, self._starts = int(levels.sum()), self._starts[:0]

    def _measure(self) -> None:
        boxes, self._measured = self._batches.boxes[self._numbers], self._batches.boxes_revision
        self.groups["centre"], self.groups["half_size"], self.groups["padding"] = (
            boxes[:, :3],
            boxes[:, 3:6],
            boxes[:, 6],
        )

    def _place(self, starts: Array) -> None:
        """Each draw has room in a list for all of its group."""
        groups, self._starts = self.groups, starts
        groups["first_item"], groups["end_item"] = starts[:-2], starts[1:-1]
        sizes = np.diff(starts[:-1]) * CHUNK
        room = sizes * groups["levels"]
        groups["first_entries"] = (np.cumsum(room) - room)[:, None] + sizes[:, None] * _LEVELS
        self.item_count, self.entry_count = int(starts[-1]), int(room.sum())
        self.groups_buffer.fill(groups)
        self.layout += 1

    def close(self) -> None:
        self.items_buffer.free()
        self.groups_buffer.free()
