"""Works out how many particles leave each place in a frame, and when. Times are in steps, and may be fractions."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cinder.extend import Array, groups
from cinder.plugins.particles.effect import STEP_RATE, Emitter

PLACE = np.dtype(
    [("matrix", "f4", (3, 4)), ("velocity", "f4", 3), ("scale", "f4"), ("tint", "f4", 4), ("entity", "i8")], align=True
)
"""Where an effect plays. The matrix has no scale, the velocity is in metres a step, and the entity is 0 for none."""
MEMORY = np.dtype(
    [
        ("id", "i8"),
        *((name, "f8") for name in ("start", "seen", "before", "clock")),
        ("position", "f4", 3),
        ("is_fresh", "?"),
    ],
    align=True,
)
"""An emitter as the last frame left it. `clock` is the steps that it has run for, each weighted by its `rate`, and
`before` what that was a frame earlier."""


class Release(NamedTuple):
    """For each place, a run of particles that were born at even intervals."""

    emitter: Emitter
    places: Array
    counts: Array
    ages: Array
    """Of the first of each run."""
    intervals: Array
    unseen_by: int = 0
    """Which cameras leave them out, as `Extraction.unseen_by` says."""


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


def as_seen(release: Release, unseen_by: Callable[[Array], Array | None]) -> list[Release]:
    """Split by the cameras that show its entities, and without those that are hidden."""
    if (masks := unseen_by(release.places["entity"])) is None:
        return [release]
    emitter, places, counts, ages, intervals, _ = release
    return [
        Release(emitter, places[rows], counts[rows], ages[rows], intervals[rows], int(masks[rows[0]]))
        for rows in groups(masks)
        if masks[rows[0]] >= 0
    ]
