"""A mesh's morph targets. Most move a few of its vertices, so only what moves is kept."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cinder.core.arrays import Array
from cinder.gfx.specs import MAX_BUFFER_BYTES

_WORDS = 7  # of one move on the GPU: the target, the position, and the normal and the tangent as half floats


@dataclass(frozen=True, eq=False)
class Morphs:
    count: int
    starts: Array
    """Vertex v has the moves from `starts[v]` to `starts[v + 1]`."""
    targets: Array
    offsets: Array
    """(moves, 9) float32: what is added to the position, the normal and the tangent."""

    @staticmethod
    def of(targets: Iterable[Array], vertices: int) -> "Morphs":
        """From a (vertices, 9) array for each of one or more targets."""
        moved = [(rows := np.flatnonzero(each.any(axis=1)), each[rows].astype(np.float32)) for each in targets]
        rows, offsets = (np.concatenate(each) for each in zip(*moved, strict=True))
        numbers = np.arange(len(moved), dtype=np.uint32).repeat([len(own) for own, _ in moved])
        order = np.argsort(rows, kind="stable")
        starts = np.append(0, np.bincount(rows, minlength=vertices).cumsum())
        return Morphs(len(moved), starts, numbers[order], offsets[order])

    @cached_property
    def _rows(self) -> Array:
        return np.arange(len(self.starts) - 1).repeat(np.diff(self.starts))

    @property
    def fits_the_gpu(self) -> bool:
        return 4 * (len(self.starts) + _WORDS * len(self.targets)) <= MAX_BUFFER_BYTES

    @cached_property
    def reach(self) -> Array:
        """For each target, the furthest that it moves a vertex."""
        reach = np.zeros(self.count, np.float32)
        np.maximum.at(reach, self.targets, np.linalg.norm(self.offsets[:, :3], axis=1))
        return reach

    def target(self, number: int) -> Array:
        """(vertices, 9)."""
        dense, own = np.zeros((len(self.starts) - 1, 9), np.float32), self.targets == number
        dense[self._rows[own]] = self.offsets[own]
        return dense

    def mixed(self, weights: Sequence[float] | Array) -> Array:
        """(vertices, 3): how far these weights move each."""
        moves = self.offsets[:, :3] * np.asarray(weights)[self.targets, None]
        return np.column_stack([np.bincount(self._rows, part, len(self.starts) - 1) for part in moves.T])

    def of_rows(self, rows: Array) -> "Morphs":
        lengths = np.diff(self.starts)[rows]
        starts = np.append(0, lengths.cumsum())
        picked = np.arange(starts[-1]) + (self.starts[rows] - starts[:-1]).repeat(lengths)
        return Morphs(self.count, starts, self.targets[picked], self.offsets[picked])

    def packed(self) -> Array:
        """As the vertex shader reads them: where each vertex's words start, and then those."""
        halves = np.ascontiguousarray(self.offsets[:, 3:].clip(-6e4, 6e4), np.float16).view(np.uint32)
        moves = np.column_stack([self.targets, self.offsets[:, :3].view(np.uint32), halves])
        return np.concatenate([(len(self.starts) + _WORDS * self.starts).astype(np.uint32), moves.ravel()])
