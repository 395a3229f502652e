"""The compiled loops over emitters. Times are in steps, and may be fractions."""

import math
from typing import Annotated

import numpy as np

from cinder.extend import INDEX, Array, Doubles, Floats3, Ints, compiled, spelled
from cinder.plugins.particles.releases import MEMORY, PLACE

Places = Annotated[Array, spelled(PLACE)]
Memories = Annotated[Array, spelled(MEMORY)]


@compiled
def advance(
    ids: Ints, matrices: Floats3, starts: Doubles, paces: Doubles, now: float, memories: Memories, places: Places
) -> int:
    """Brings each emitter's memory, place and velocity up to date. Counts those that have just started."""
    started = 0
    for row in range(len(ids)):
        matrix, place, last = matrices[ids[row] & INDEX], places[row], memories[ids[row] & INDEX]
        last.is_fresh = last.id != ids[row] or last.start != starts[row]
        seen = max(now, starts[row])
        elapsed = seen - (starts[row] if last.is_fresh else last.seen)
        for axis in range(3):
            length = math.sqrt(float(matrix[0, axis]) ** 2 + float(matrix[1, axis]) ** 2 + float(matrix[2, axis]) ** 2)
            for part in range(3):
                place.matrix[part, axis] = matrix[part, axis] / length if length > 0 else part == axis
            has_moved = not last.is_fresh and elapsed > 0
            place.velocity[axis] = (matrix[axis, 3] - last.position[axis]) / elapsed if has_moved else 0
            place.matrix[axis, 3] = last.position[axis] = matrix[axis, 3]
        last.id, last.start, last.seen = ids[row], starts[row], seen
        last.before = 0 if last.is_fresh else last.clock
        last.clock = last.before + elapsed * paces[row]
        started += last.is_fresh
    return started


@compiled
def stream(
    rows: Ints,
    ids: Ints,
    paces: Doubles,
    memories: Memories,
    rate: float,
    lifetime: float,
    prewarms: bool,
    most: int,
    found: Ints,
    counts: Ints,
    ages: Doubles,
) -> int:
    """Counts those of `rows` that release particles, and gives each its row, their number and the first one's age.

    Each emitter's own clock runs at its pace, and particle n is born when that reads n / rate. Those that would have
    died by now are left out, so any amount of time can be caught up.
    """
    count = 0
    for row in rows:
        last = memories[ids[row] & INDEX]
        before = max(-np.inf if prewarms and last.is_fresh else last.before, last.clock - lifetime * paces[row])
        first, newest = np.floor(before * rate + 1e-6), np.floor(last.clock * rate + 1e-6)
        if newest > first:
            found[count], counts[count] = row, min(newest - first, most)
            ages[count] = (last.clock - (newest - counts[count] + 1) / rate) / paces[row]
            count += 1
    return count
