"""Small helpers for numpy columns."""

from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def grown(array: Array, length: int, fill: Any = 0) -> Array:
    """`array` if it has `length` rows, or else a copy with room to spare. New rows hold `fill`."""
    if length <= len(array):
        return array
    larger = np.zeros((max(length, 2 * len(array)), *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    if np.any(fill):
        larger[len(array) :] = fill
    return larger


def refilled(array: Array, rows: Array, fill: Any = 0) -> Array:
    """`array`, or a larger one, with these rows and then `fill`."""
    array = grown(array, len(rows))
    array[: len(rows)], array[len(rows) :] = rows, fill
    return array


def read_only(array: Array) -> Array:
    view = array.view()
    view.flags.writeable = False
    return view


def mix(bits: Array) -> Array:
    """The SplitMix64 finaliser: scrambles uint64 values so that near inputs give unrelated outputs."""
    with np.errstate(over="ignore"):
        bits = bits + np.uint64(0x9E3779B97F4A7C15)
        bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    mixed: Array = bits ^ (bits >> np.uint64(31))
    return mixed


def distinct(column: Array) -> tuple[list[Any], Array]:
    """A column's distinct values in order of appearance, and each row's position among them. Good for strings."""
    items = column.tolist()
    numbers = {value: number for number, value in enumerate(dict.fromkeys(items))}
    return list(numbers), np.fromiter(map(numbers.__getitem__, items), np.int64, len(items))


def groups(*keys: Array) -> list[Array]:
    """The positions of the rows that agree in every key, for each combination of keys that occurs."""
    order = np.lexsort(keys[::-1])
    differs = np.any([np.diff(key[order]) != 0 for key in keys], axis=0)
    return np.split(order, np.flatnonzero(differs) + 1) if len(order) else []


class Slots:
    """Hands out array indices in bulk, reusing freed ones first. `end` is one past the highest ever used."""

    def __init__(self, first: int = 0) -> None:
        self.end = first
        self._free = np.zeros(0, np.int64)
        self._free_count = 0

    @property
    def free(self) -> Array:
        """The next to be used again is the last."""
        return self._free[: self._free_count]

    def copy(self) -> "Slots":
        other = Slots(self.end)
        other._free, other._free_count = self.free.copy(), self._free_count
        return other

    def reuse(self, count: int) -> Array:
        """Up to `count` of the freed indices."""
        end, self._free_count = self._free_count, max(self._free_count - count, 0)
        return self._free[self._free_count : end].copy()

    def take(self, count: int) -> Array:
        reused = self.reuse(count)
        fresh = np.arange(self.end, self.end + count - len(reused))
        self.end += len(fresh)
        return np.concatenate([reused, fresh]) if len(reused) else fresh

    def release(self, indices: Array) -> None:
        end = self._free_count + len(indices)
        self._free = grown(self._free, end)
        self._free[self._free_count : end] = indices
        self._free_count = end


class Runs:
    """Hands out runs of consecutive indices, reusing freed runs of the same length."""

    def __init__(self) -> None:
        self.end = 0
        self._free: dict[int, Slots] = defaultdict(Slots)  # by length

    def copy(self) -> "Runs":
        other = Runs()
        other.end = self.end
        other._free.update({length: slots.copy() for length, slots in self._free.items()})
        return other

    def take(self, count: int, length: int = 1) -> Array:
        """The first index of each of `count` runs."""
        reused = self._free[length].reuse(count)
        fresh = self.end + length * np.arange(count - len(reused))
        self.end += length * len(fresh)
        return np.concatenate([reused, fresh])

    def release(self, firsts: Array, lengths: Array) -> None:
        for length in np.unique(lengths[lengths > 0]).tolist():
            self._free[length].release(firsts[lengths == length])
