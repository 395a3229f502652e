"""Generational entity ids, and where each entity's row is. An id is `generation << 32 | index`; index 0 is none."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cinder.core.arrays import Array, Slots, grown, refilled
from cinder.core.errors import StaleHandleError

INDEX = 0xFFFFFFFF
NOWHERE = -1
_ANY_ID = 2**63 - 1
_NEVER_GIVEN = 0x7FFFFFFF << 32


class DirectorySnapshot(NamedTuple):
    ids: Array
    archetype: Array
    row: Array
    slots: Slots
    base: int


class Directory:
    def __init__(self) -> None:
        self.ids = np.zeros(1, np.int64)
        """By index: the id that lives there or, if none does, the next id to be given out there."""
        self.archetype = np.full(1, NOWHERE, np.int32)
        self.row = np.zeros(1, np.int64)
        self._slots = Slots(first=1)
        self._free_count = 0
        self._former_end = 1  # arrays by index never shrink, though a save may have fewer slots
        self._base = 0  # added to a save's ids, so that they keep their order and none is that of an earlier entity

    @property
    def end(self) -> int:
        return max(self._slots.end, self._former_end)

    def reserve(self, count: int) -> Array:
        """New ids. They are alive once they are given an archetype."""
        start, ids = self._slots.end, self._slots.take(count)
        end = self._slots.end
        reused = count - (end - start)
        self._free_count -= reused
        self._grow()
        if self._base:
            ids[reused:] += self._base
        self.ids[start:end] = ids[reused:]
        ids[:reused] = self.ids[ids[:reused]]
        return ids

    def _grow(self) -> None:
        self.ids, self.row = grown(self.ids, self.end), grown(self.row, self.end)
        self.archetype = grown(self.archetype, self.end, NOWHERE)

    def reserve_one(self) -> int:
        """`reserve` for one id, at a fraction of its cost."""
        slots = self._slots
        if self._free_count:
            self._free_count -= 1
            return int(self.ids[slots.reuse(1)[0]])
        if (index := slots.end) == len(self.ids):
            return int(self.reserve(1)[0])
        self.ids[index], slots.end = index + self._base, index + 1
        return index + self._base

    def free(self, indices: Array) -> None:
        self.archetype[indices] = NOWHERE
        self.ids[indices] = (self.ids[indices] + (1 << 32)) & _ANY_ID
        self._slots.release(indices)
        self._free_count += len(indices)

    def alive(self, ids: Array) -> Array:
        indices = np.minimum(ids & INDEX, len(self.ids) - 1)
        alive: Array = (self.ids[indices] == ids) & (self.archetype[indices] != NOWHERE)
        return alive

    def ids_at(self, indices: Array) -> Array:
        """The ids of the entities that live at these indices, with 0 where none does."""
        known = np.where((indices > 0) & (indices < len(self.ids)), indices, 0)
        return np.where(self.archetype[known] != NOWHERE, self.ids[known], 0)

    def indices(self, ids: Array) -> Array:
        """The indices of entities, all of which must be alive."""
        if len(ids) == 1:
            self.index(ids.item())
        elif not (alive := self.alive(ids)).all():
            self.index(int(ids[~alive][0]))
        return ids & INDEX

    def index(self, id: int) -> int:
        index = id & INDEX
        if index < len(self.ids) and self.ids.item(index) == id and self.archetype.item(index) != NOWHERE:
            return index
        if not 0 < index < self.end or self.ids[index] < id:
            raise StaleHandleError(f"there is no entity with the id {id}")
        if self.ids[index] != id:
            raise StaleHandleError(f"entity {id} has been despawned")
        raise StaleHandleError(f"entity {id} does not exist yet: commands are applied when the stage ends")

    def by_archetype(self, indices: Array) -> Iterator[tuple[int, Array]]:
        """Each archetype's number, with the positions in `indices` of its entities."""
        numbers = self.archetype[indices]
        if len(numbers) == 1 or (len(numbers) and not np.count_nonzero(numbers != numbers[0])):
            yield numbers.item(0), np.arange(len(numbers))
            return
        for number in np.bincount(numbers).nonzero()[0].tolist():
            yield number, (numbers == number).nonzero()[0]

    def take_snapshot(self) -> DirectorySnapshot:
        ids, archetype, row = (array[: self.end].copy() for array in (self.ids, self.archetype, self.row))
        return DirectorySnapshot(ids, archetype, row, self._slots.copy(), self._base)

    def restore_snapshot(self, saved: DirectorySnapshot) -> None:
        self._former_end = max(self.end, len(saved.ids))
        self._slots, self._free_count, self._base = saved.slots.copy(), len(saved.slots.free), saved.base
        self.ids, self.row = refilled(self.ids, saved.ids), refilled(self.row, saved.row)
        self.archetype = refilled(self.archetype, saved.archetype, NOWHERE)

    # For saves

    def slots(self) -> tuple[Array, Array]:
        """The generation of each index from 1, and the free indices."""
        return self.portable(self.ids[1 : self._slots.end]) >> 32, self._slots.free.copy()

    def portable(self, ids: Array) -> Array:
        """The same for a run that was loaded as for one that was never saved."""
        return np.asarray((ids - self._base) & _ANY_ID)

    def despawned(self, portable: Array) -> Array:
        """Ids that stand for despawned entities, and never for a living or a later one."""
        ids = (portable + self._base) & _ANY_ID
        indices = ids & INDEX
        past = (indices < self._slots.end) & (ids < self.ids[np.minimum(indices, len(self.ids) - 1)])
        return np.where(past, ids, _NEVER_GIVEN | np.where(indices < self.end, indices, 0))

    def start_over(self, generations: Array, *, same_ids: bool = False) -> bool:
        """Reserves a save's slots in an empty world. Returns False, and does nothing, if a command holds an id.

        With `same_ids` they are the ids that this save had when it was loaded last.
        """
        if self._free_count < self._slots.end - 1:
            return False
        if self.ids.any() and not same_ids:
            self._base = ((int(self.ids.max() >> 32) + 1) << 32) & _ANY_ID
        self._former_end, self._slots, self._free_count = self.end, Slots(first=len(generations) + 1), 0
        self._grow()
        self.ids[1 : self.end] = np.arange(1, self.end) + self._base
        self.ids[1 : len(generations) + 1] += generations << 32
        self.ids &= _ANY_ID
        return True

    def free_unused(self, free: Array, count: int) -> None:
        """Ends `start_over`, which had `count` slots: frees all that were given no entity, in the order of `free`."""
        unused = self.archetype[: self._slots.end] == NOWHERE
        end = count + 1 if unused[count + 1 :].all() else self._slots.end
        free = free[unused[free]]
        unused[0] = unused[free] = False
        self._former_end, self._slots = self.end, Slots(first=end)
        self._slots.release(np.concatenate([np.flatnonzero(unused[:end]), free]))
        self._free_count = len(self._slots.free)
