"""Counts every `GameTimer` down in one compiled loop, however many archetypes they are spread over."""

from typing import Any

import numpy as np

from cinder.core.arrays import Array, grown
from cinder.core.jit import Ints, Ints2, compiled, numba
from cinder.ecs.component import Component
from cinder.ecs.world import World

_NEARLY_WHOLE = 1e-7  # of a period. It allows for one that has been a float32
_ROUNDING = 1e-4  # ticks; more than a month's sums are out by
_MOST_TIMES = 2.0**53
_COLUMNS = ("remaining", "repeat", "finished", "despawn", "times")


@numba.extending.intrinsic  # type: ignore[untyped-decorator]
def _pointer(typing: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        return builder.inttoptr(given[0], context.get_value_type(numba.types.voidptr))

    return numba.types.voidptr(address), generate


@compiled
def _count_down(table: Ints2, rate: int, expired: Ints) -> int:
    """A row of `table` has an archetype's number of rows, and the addresses of its ids and of its `_COLUMNS`.

    Where `repeat` is whole ticks, or 0, `remaining` is rounded to whole ticks, so that no error builds up. Counts the
    ids that it puts in `expired`.
    """
    found = 0
    for at in range(len(table)):
        count = table[at, 0]
        ids, times = (
            numba.carray(_pointer(table[at, 1]), count, np.int64),
            numba.carray(_pointer(table[at, 6]), count, np.int64),
        )
        remaining = numba.carray(_pointer(table[at, 2]), count, np.float64)
        repeat = numba.carray(_pointer(table[at, 3]), count, np.float64)
        finished = numba.carray(_pointer(table[at, 4]), count, np.bool_)
        despawn = numba.carray(_pointer(table[at, 5]), count, np.bool_)
        for row in range(count):
            if finished[row] and despawn[row]:
                expired[found], found = ids[row], found + 1
            periods, ticks, is_running = repeat[row] * rate, remaining[row] * rate - 1, remaining[row] > 0
            if abs(periods - np.rint(periods)) <= _NEARLY_WHOLE * periods:
                ticks = max(np.rint(ticks + 1) - 1, 0.0)
            times[row] = finished[row] = is_running and ticks <= _ROUNDING
            if finished[row] and periods > 0:
                ends = min((_ROUNDING - ticks) // periods + 1, _MOST_TIMES)
                times[row], ticks = ends, max(ticks + ends * periods, _ROUNDING)
            remaining[row] = max(ticks, 0.0) / rate if is_running else 0.0
    return found


class Countdown:
    def __init__(self, world: World, kind: type[Component]) -> None:
        self._world, self._kind = world, kind
        self._layout = -1
        self._table, self._expired = np.zeros((0, 2 + len(_COLUMNS)), np.int64), np.zeros(0, np.int64)
        self._columns: list[list[Array]] = []  # which the table points into

    def tick(self, rate: int) -> Array:
        """Returns the ids of the entities that are to go."""
        world, archetypes = self._world, self._world.matching((self._kind,))
        if self._layout != (layout := world.changes_of(self._kind).layout):
            self._columns = [
                [each.ids, *map(each.stores[self._kind].columns.__getitem__, _COLUMNS)] for each in archetypes
            ]
            self._table = np.array(
                [[len(own[0]), *(each.ctypes.data for each in own)] for own in self._columns], np.int64
            )
            self._layout, self._expired = layout, grown(self._expired, self._table[:, 0].sum())
        for archetype in archetypes if world.is_watched(self._kind) else ():
            archetype.stores[self._kind].lend_all(("remaining", "finished", "times"), world.change_tick)
        return self._expired[: _count_down(self._table, rate, self._expired)].copy()
