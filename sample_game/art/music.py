"""The theme: sixteen bars in D minor for harp, flute, strings and a hand drum, which loop without a seam."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from sample_game.art.palette import Array
from sample_game.art.shapes import Random
from sample_game.art.synth import arrange, bell, echoed, envelope, glide, harp, hertz, levelled, noise, swell, times

Notes = Iterator[tuple[float, Array]]

EIGHTH = 0.375  # seconds: 80 beats a minute
BAR = 8 * EIGHTH
CHORDS = {
    "Dm": "D2 D3 A3 E4 F4",
    "Bb": "Bb1 Bb2 F3 C4 D4",
    "F": "F2 F3 C4 G4 A4",
    "C": "C2 C3 G3 D4 E4",
    "Gm": "G2 G3 D4 A4 Bb4",
    "Am": "A1 A2 E3 A3 C4",
}
# Each bar's chord and tune. A note is NAME:EIGHTHS, and a dash is a rest.
SCORE = [
    ("Dm", "-:8"),
    ("Bb", "-:6 F4:1 G4:1"),
    ("F", "A4:3 C5:1 A4:2 G4:1 F4:1"),
    ("C", "G4:6 E4:2"),
    ("Dm", "D4:3 F4:1 A4:2 D5:2"),
    ("Bb", "D5:3 C5:1 Bb4:2 A4:2"),
    ("Gm", "G4:3 A4:1 Bb4:2 D5:2"),
    ("Am", "A4:6 -:1 C5:1"),
    ("Bb", "D5:3 E5:1 F5:4"),
    ("C", "E5:3 D5:1 C5:2 G4:2"),
    ("F", "A4:2 C5:2 F5:2 G5:2"),
    ("Dm", "A5:6 G5:1 F5:1"),
    ("Gm", "G5:3 F5:1 D5:2 Bb4:2"),
    ("Bb", "F5:3 E5:1 D5:4"),
    ("Am", "E5:3 C5:1 A4:2 C5:2"),
    ("Dm", "D5:7 -:1"),
]
PICKING = (1, 2, 3, 4, 2, 4, 3, 2)  # which of the chord's notes the harp plays on each eighth


def _flute(random: Random, note: str, seconds: float) -> Array:
    time, pitch = times(seconds + 0.12), hertz(note)
    angle = 2 * np.pi * pitch * time + 0.004 * pitch / 5 * np.minimum(time / 0.7, 1) * np.sin(2 * np.pi * 5 * time)
    tone = np.sin(angle) + 0.22 * np.sin(2 * angle) + 0.09 * np.sin(3 * angle)
    breath = 0.025 * noise(random, seconds + 0.12, pitch, 3 * pitch)
    return np.asarray((tone + breath) * envelope(seconds + 0.12, 0.07, 3))


@cache
def _strings(note: str, detune: float) -> Array:
    angle = 2 * np.pi * hertz(note) * detune * times(1.6 * BAR)
    return np.asarray(sum(np.sin(partial * angle) / partial**1.7 for partial in range(1, 6)) * swell(1.6 * BAR))


def _tune(random: Random) -> Notes:
    for bar, (_, notes) in enumerate(SCORE):
        start = bar * BAR
        for name, eighths in (note.split(":") for note in notes.split()):
            if name != "-":
                yield start, 0.42 * _flute(random, name, int(eighths) * EIGHTH)
                if bar >= 8:
                    yield start, 0.08 * bell(name[:-1] + str(int(name[-1]) + 1), 1.5)
            start += int(eighths) * EIGHTH


def _drum(random: Random) -> Notes:
    """It enters in the fifth bar, and rests in the last."""
    skin = glide(120, 55, 0.4) * envelope(0.4, 0.004, 0.09)
    for bar in range(4, 15):
        for eighth, strength in [(0, 0.55), (3, 0.3), (4, 0.42)]:
            yield bar * BAR + eighth * EIGHTH, strength * skin
        for eighth in range(8 * (bar >= 8)):
            shaker = noise(random, 0.1, 4000, 8000) * envelope(0.1, 0.012, 0.025)
            yield bar * BAR + eighth * EIGHTH, (0.02 + 0.025 * (eighth % 2)) * shaker


def _accompaniment(side: int) -> Notes:
    """For the left (-1) or the right (1): the harp's low strings lie to the left, and the bows differ in tuning."""
    pluck = cache(harp)
    for bar, (chord, _) in enumerate(SCORE):
        notes = CHORDS[chord].split()
        yield bar * BAR, 0.4 * pluck(notes[0], 5)
        for note in (notes[1], notes[2], notes[4]):
            yield (bar - 0.25) * BAR, 0.085 * _strings(note, 1 + 0.002 * side)
        for eighth, string in enumerate(PICKING):
            strength = (0.2 if eighth % 4 else 0.27) * (1 + 0.25 * side * (string - 2.5))
            yield bar * BAR + eighth * EIGHTH, strength * pluck(notes[string], 2)


def music(random: Random) -> Array:
    seconds = len(SCORE) * BAR
    middle = arrange(seconds, [*_tune(random), *_drum(random)])
    ears = [echoed(random, middle + arrange(seconds, _accompaniment(side)), 0.45, 0.5) for side in (-1, 1)]
    return levelled(np.stack(ears, axis=1), 0.8)
