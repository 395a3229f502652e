"""Parents and children, by entity index."""

from collections.abc import Callable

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
        self._linked_at: Array | None = None  # the revision, by index, once anything has asked

    def reserve(self, end: int) -> None:
        self.links = grown(self.links, end)
        self._found.reserve(end)

    @property
    def parents(self) -> Array:
        return self.links[:, kernels.PARENT]

    def link(self, children: Array, parents: Array) -> None:
        self.revision += 1
        kernels.relink(self.links, children, parents)
        if self._linked_at is not None:
            self._linked_at = grown(self._linked_at, len(self.links))
            self._linked_at[children] = self.revision

    def restore(self, links: Array) -> None:
        self.revision += 1
        self.links, self._linked_at = refilled(self.links, links), None

    def linked_since(self, revision: int) -> Array:
        """The indices that may have been given a parent, or lost theirs."""
        if self._linked_at is None:
            self._linked_at = np.full(len(self.links), self.revision)
        return np.flatnonzero(self._linked_at[1:] > revision) + 1

    def handed_down(
        self, indices: Array, values: Array, combine: Callable[[Array, Array], Array]
    ) -> tuple[Array, Array]:
        """Each one's value, combined with those of its ancestors among the sorted `indices`, as `combine(own, above)`.
        Also the first ancestor of each that is not among them, or 0. Each round reaches twice as far up."""
        values, above, rows = values.copy(), self.parents[indices], np.arange(len(indices))
        while len(rows := rows[above[rows] != 0]):
            places = np.minimum(indices.searchsorted(above[rows]), len(indices) - 1)
            inside = indices[places] == above[rows]
            rows, places = rows[inside], places[inside]
            values[rows], above[rows] = combine(values[rows], values[places]), above[places]
        return values, above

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
