"""Works out how many particles leave each place in a frame, and when. Times are in steps, and may be fractions."""

from typing import NamedTuple

import numpy as np

from cinder.extend import Array
from cinder.plugins.particles.effect import MAX_PARTICLES, STEP_RATE, Emitter

PLACE = np.dtype([("matrix", "f4", (3, 4)), ("velocity", "f4", 3), ("scale", "f4"), ("tint", "f4", 4)])
"""Where an effect plays. The matrix has no scale, and the velocity is in metres a step."""


class Release(NamedTuple):
    """For each place, a run of particles that were born at even intervals."""

    emitter: Emitter
    places: Array
    counts: Array
    ages: Array
    """Of the first of each run."""
    intervals: Array


class ParticleFrame(NamedTuple):
    now: float = 0.0
    releases: tuple[Release, ...] = ()
    scene: int = 0
    """When this changes, the particles of earlier frames are gone."""


def bursts(emitter: Emitter, places: Array, ages: Array) -> list[Release]:
    if not emitter.burst:
        return []
    ages = ages[alive := ages < emitter.lifetime[1] * STEP_RATE]
    counts = np.full(len(ages), int(emitter.burst))
    return [Release(emitter, places[alive], counts, ages, np.zeros(len(ages)))] if len(ages) else []


def streams(emitter: Emitter, places: Array, before: Array, after: Array, paces: Array) -> list[Release]:
    """Each place's own clock, which runs at its pace, has gone from `before` to `after`. Particle n is born when that
    clock reads n / rate. Those that would have died by now are left out, so any amount of time can be caught up."""
    if not emitter.rate:
        return []
    rate = emitter.rate / STEP_RATE
    before = np.maximum(before, after - emitter.lifetime[1] * STEP_RATE * paces)
    first, last = (np.floor(reading * rate + 1e-6) for reading in (before, after))
    rows = np.flatnonzero(last > first)
    if not len(rows):
        return []
    counts = np.minimum(last - first, MAX_PARTICLES)[rows]
    ages = (after[rows] - (last[rows] - counts + 1) / rate) / paces[rows]
    return [Release(emitter, places[rows], counts.astype(np.int64), ages, 1 / (rate * paces[rows]))]
