"""A sound in memory. Samples are float32 at the file's own rate, one row a channel."""

from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from cinder import AssetError, Preview
from cinder.extend import Array, display_path

MAX_RATE = 384_000
LOUDEST = 16.0  # a float file can hold anything


@dataclass(frozen=True, eq=False)
class Sound:
    path: Path
    rate: int
    channels: int
    frames: int
    samples: Array | None
    """None where it is streamed."""
    loop: tuple[int, int] = (0, 0)
    """The frames from and to which its file says that it loops. 0 is the end."""


def preview_of(sound: Sound) -> Preview:
    length = f"{sound.frames / sound.rate:.2f} s" + ", streamed" * (sound.samples is None)
    facts = {"Length": length, "Format": f"{sound.rate} Hz, {'mono' if sound.channels == 1 else 'stereo'}"}
    return Preview(facts=facts, wave=None if sound.samples is None else sound.samples[0])


def as_sound(path: Path, made: Any) -> Sound:
    """Another plug-in's importer returns the samples, as (frames,) or (frames, 1 or 2) floats, and their rate."""
    if isinstance(made, Sound):
        return made
    samples: Any
    samples, rate = made if isinstance(made, tuple) and len(made) == 2 else (None, None)
    fits = isinstance(samples, np.ndarray) and samples.dtype.kind == "f" and samples.ndim and samples.size
    if not (
        fits and samples.shape[1:] in ((), (1,), (2,)) and isinstance(rate, Integral) and 0 < int(rate) <= MAX_RATE
    ):
        wanted = f"an array of floats with one or two channels, and a rate of up to {MAX_RATE:,} Hz"
        raise AssetError(f"{display_path(path)} cannot be read as a sound: its importer must return {wanted}")
    rows = np.nan_to_num(samples.reshape(len(samples), -1).clip(-LOUDEST, LOUDEST)).T
    return Sound(path, int(rate), len(rows), len(samples), np.ascontiguousarray(rows, np.float32))
