"""Generational entity ids, and where each entity's row is. An id is `generation << 32 | index`; index 0 is none."""

from collections.abc import Iterator

import numpy as np

from cinder.core.arrays import Array, Slots, grown
from cinder.core.errors import StaleHandleError

INDEX = 0xFFFFFFFF
NOWHERE = -1


class Directory:
    def __init__(self) -> None:
        self.ids = np.zeros(1, np.int64)
        """By index: the id that lives there or, if none does, the next id to be given out there."""
        self.archetype = np.full(1, NOWHERE, np.int32)
        self.row = np.zeros(1, np.int64)
        self._slots = Slots(first=1)
        self._free_count = 0

    @property
    def end(self) -> int:
        return self._slots.end

    def reserve(self, count: int) -> Array:
        """New ids. They are alive once they are given an archetype."""
        start, ids = self.end, self._slots.take(count)
        reused = count - (self.end - start)
        self._free_count -= reused
        self.ids, self.row = grown(self.ids, self.end), grown(self.row, self.end)
        self.archetype = grown(self.archetype, self.end, NOWHERE)
        self.ids[start : self.end] = ids[reused:]
        ids[:reused] = self.ids[ids[:reused]]
        return ids

    def reserve_one(self) -> int:
        """`reserve` for one id, at a fraction of its cost."""
        slots = self._slots
        if self._free_count:
            self._free_count -= 1
            return int(self.ids[slots.reuse(1)[0]])
        if (id := slots.end) == len(self.ids):
            return int(self.reserve(1)[0])
        self.ids[id], slots.end = id, id + 1
        return id

    def free(self, indices: Array) -> None:
        self.archetype[indices] = NOWHERE
        self.ids[indices] = (self.ids[indices] + (1 << 32)) & (2**63 - 1)
        self._slots.release(indices)
        self._free_count += len(indices)

    def alive(self, ids: Array) -> Array:
        indices = np.minimum(ids & INDEX, len(self.ids) - 1)
        alive: Array = (self.ids[indices] == ids) & (self.archetype[indices] != NOWHERE)
        return alive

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
