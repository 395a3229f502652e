"""Checks what Bullet has made of a tick."""

import numpy as np

from cinder.extend import Doubles2, Ints, Mask, compiled
from cinder.plugins.physics.kernel_vectors import center_of
from cinder.plugins.physics.kernels import Rows

_JERK = 1.0  # metres a second. A body whose velocity changes more has left the bounds that Bullet foresaw


@compiled
def review_step(rows: Rows, indices: Ints, state: Doubles2, core_share: float, sleep_ticks: int, wrong: Mask) -> Ints:
    """Holds locked axes in the state that Bullet gave, and notes which bodies have fallen asleep.

    Marks as `wrong` those that Bullet must be told of. Returns the positions in `indices` of the fast ones.
    """
    fast, count = np.empty_like(indices), 0
    for number, index in enumerate(indices):
        row = rows[index]
        start, jerk, speeds, distance, locked = center_of(row), 0.0, 0.0, 0.0, False
        for axis in range(6):
            jerk += (state[number, 7 + axis] - row.velocity[axis]) ** 2
        for axis in range(3):
            if not row.free[axis]:
                state[number, axis], state[number, 7 + axis], locked = start[axis], 0.0, True
            distance += (state[number, axis] - start[axis]) ** 2
        for axis in range(6):
            speeds += state[number, 7 + axis] ** 2 + row.velocity[axis] ** 2
        wrong[number] = row.jointed or locked or jerk > _JERK**2
        row.asleep = row.sleeps and speeds == 0 and distance < 1e-12
        if row.gravity_scale == 0:  # Bullet is kept from putting it to sleep
            row.asleep = row.sleeps and row.still >= sleep_ticks
            if row.asleep:
                state[number, 7:], wrong[number] = 0.0, True
        if row.solid and distance > (core_share * row.core) ** 2:
            fast[count] = number
            count += 1
    return fast[:count]
