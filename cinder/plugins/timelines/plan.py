"""A compiled `timeline` manifest."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cinder import fields
from cinder.extend import Array, Effects, Path, each_eased, math3d

EARLY = 1e-6
"""Seconds. Sixty ticks of a sixtieth must reach a key at 1."""


@dataclass(frozen=True, eq=False)
class Track:
    name: str
    path: Path | None
    """None for a setting or the like."""
    times: Array
    values: Array
    eases: Array
    """For each key, the position in `EASES` of how the track arrives there."""

    def at(self, times: Array) -> Array:
        """Before the first key and after the last, the value is theirs. What is no number changes at each key."""
        before = (np.searchsorted(self.times, times + EARLY, side="right") - 1).clip(0)
        if self.values.dtype.kind != "f":
            return np.asarray(self.values[before])
        after = np.minimum(before + 1, len(self.times) - 1)
        spans, passed = self.times[after] - self.times[before], times - self.times[before]
        shares = each_eased(
            self.eases[after], np.where((spans > 0) & (passed > EARLY), passed / np.maximum(spans, EARLY), 0)
        )
        start, end = self.values[before], self.values[after]
        if self.path and isinstance(self.path.field, fields.Quat):
            return math3d.quat_slerp(start, end, shares)
        return np.asarray(start + (end - start) * shares[:, *[None] * (start.ndim - 1)])


@dataclass(frozen=True, eq=False)
class Cue:
    at: float
    effects: Effects
    clips: tuple[tuple[str, str], ...]
    """Each entity's name, with the clip or the state that its `Animator` is to play."""
    camera: str
    blend: float


@dataclass(frozen=True, eq=False)
class TimelinePlan:
    tracks: tuple[Track, ...]
    cues: tuple[Cue, ...]
    """In order of time, and then of the file."""
    length: float

    @cached_property
    def cue_times(self) -> Array:
        return np.array([cue.at for cue in self.cues], np.float64)
