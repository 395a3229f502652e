"""Short synthesised sounds for the platformer, the voxel sandbox and the racing game."""

import wave
from collections.abc import Sequence
from pathlib import Path

import numpy as np

RATE = 16000


def notes(hertz: Sequence[float], seconds: float, *, slide: float = 1.0) -> np.ndarray:
    """Plucked notes in a row. Each lasts `seconds`, and ends at `slide` times its pitch."""
    share = np.linspace(0, 1, round(RATE * seconds))
    phases = [np.cumsum(2 * np.pi * pitch * slide**share / RATE) for pitch in hertz]
    envelope = np.minimum(share * 40, 1) * (1 - share) ** 1.5
    return np.concatenate([(np.sin(phase) + 0.25 * np.sin(3 * phase)) * envelope for phase in phases])


def thud(seconds: float, *, dullness: int) -> np.ndarray:
    """Noise that dies away, averaged over `dullness` samples."""
    noise = np.random.default_rng(dullness).normal(size=round(RATE * seconds))
    return np.convolve(noise, np.hanning(dullness), "same") * np.linspace(1, 0, len(noise)) ** 3


def save(path: Path, samples: np.ndarray, *, peak: float = 0.35) -> None:
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes((samples * (32767 * peak / np.abs(samples).max())).astype("<i2").tobytes())
