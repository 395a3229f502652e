"""Parents and children, by entity index."""

import numpy as np

from cinder.core.arrays import Array, grown, refilled
from cinder.ecs import kernels


class Worklist:
    """A set of entity indices that kernels add to."""

    def __init__(self) -> None:
        self.queued = np.zeros(0, bool)
        self.queue = np.zeros(0, np.int64)
        self.count = 0

    def reserve(self, end: int) -> None:
        self.queued, self.queue = grown(self.queued, end), grown(self.queue, end)

    @property
    def items(self) -> Array:
        return self.queue[: self.count]

    def add(self, indices: Array) -> None:
        self.count = kernels.enqueue(indices, self.queued, self.queue, self.count)

    def clear(self) -> None:
        self.queued[self.items] = False
        self.count = 0

    def replace(self, indices: Array) -> None:
        """They are distinct."""
        self.clear()
        self.count = len(indices)
        self.queue[: self.count], self.queued[indices] = indices, True


class Hierarchy:
    def __init__(self) -> None:
        self.links = np.zeros((1, 5), np.int64)
        self.revision = 0
        self._found = Worklist()
        self._visits = np.zeros(0, np.int32)

    def reserve(self, end: int) -> None:
        self.links = grown(self.links, end)
        self._found.reserve(end)

    @property
    def parents(self) -> Array:
        return self.links[:, kernels.PARENT]

    def link(self, children: Array, parents: Array) -> None:
        self.revision += 1
        kernels.relink(self.links, children, parents)

    def restore(self, links: Array) -> None:
        self.revision += 1
        self.links = refilled(self.links, links)

    def cycle_if_linked(self, children: Array, parents: Array) -> int:
        """An entity that `link` would make its own ancestor, or 0."""
        self._visits = grown(self._visits, len(self.links))
        return kernels.find_cycle(self.links, children, np.broadcast_to(parents, children.shape).copy(), self._visits)

    def children(self, index: int) -> list[int]:
        found, child = [], int(self.links[index, kernels.FIRST_CHILD])
        while child:
            found.append(child)
            child = int(self.links[child, kernels.NEXT])
        return found

    def with_descendants(self, indices: Array) -> Array:
        found = self._found
        found.count = kernels.enqueue_trees(self.links, indices, found.queued, found.queue, 0)
        items = found.items.copy()
        found.clear()
        return items
