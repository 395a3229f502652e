"""For each key, such as an entity's index, the rows that belong to it. Finding them does not look at other rows."""

import numpy as np

from cinder.core.arrays import Array, grown
from cinder.core.jit import Bits, Ints, compiled

_LEAVING = 1 << 31


@compiled
def _link(firsts: Bits, nexts: Bits, keys: Ints, rows: Ints) -> None:
    for at in range(len(rows)):
        nexts[rows[at]], firsts[keys[at]] = firsts[keys[at]], rows[at]


@compiled
def _unlink(firsts: Bits, nexts: Bits, keys: Ints, rows: Ints) -> None:
    """Each chain is walked once, however many of its rows leave."""
    for row in rows:
        nexts[row] |= _LEAVING
    for at in range(len(rows)):
        before, row = 0, firsts[keys[at]] * (nexts[rows[at]] >= _LEAVING) + 0
        while row:
            after = nexts[row] & (_LEAVING - 1)
            if nexts[row] < _LEAVING:
                before = row
            elif before:
                nexts[before], nexts[row] = after, 0
            else:
                firsts[keys[at]], nexts[row] = after, 0
            row = after


@compiled
def _collect(firsts: Bits, nexts: Bits, keys: Ints, found: Ints) -> int:
    """Counts them all, and writes as many as fit."""
    count = 0
    for key in keys:
        row = firsts[key] if key < len(firsts) else np.uint32(0)
        while row:
            if count < len(found):
                found[count] = row
            count, row = count + 1, nexts[row]
    return count


class Chains:
    """Row 0 means none. A row belongs to one key at a time."""

    def __init__(self) -> None:
        self.firsts = np.zeros(0, np.uint32)
        self.nexts = np.zeros(0, np.uint32)

    def add(self, keys: Array, rows: Array) -> None:
        if len(rows):
            self.firsts, self.nexts = grown(self.firsts, keys.max() + 1), grown(self.nexts, rows.max() + 1)
            _link(self.firsts, self.nexts, keys, rows)

    def remove(self, keys: Array, rows: Array) -> None:
        _unlink(self.firsts, self.nexts, keys, rows)

    def rows_of(self, keys: Array) -> Array:
        found = np.empty(_collect(self.firsts, self.nexts, keys, keys[:0]), np.int64)
        _collect(self.firsts, self.nexts, keys, found)
        return found
