"""The sound effects. Those with a pitch keep to the music's key of D minor, until the win turns it to major."""

import numpy as np

from sample_game.art.palette import Array
from sample_game.art.shapes import Random
from sample_game.art.synth import arrange, bell, echoed, envelope, glide, harp, levelled, noise, struck, swell, times


def _thud(pitch: float, seconds: float) -> Array:
    return np.asarray(glide(pitch, pitch / 2.5, seconds) * envelope(seconds, 0.003, seconds / 5))


def _hiss(random: Random, seconds: float, low: float, high: float, attack: float = 0.002) -> Array:
    return np.asarray(noise(random, seconds, low, high) * envelope(seconds, attack, seconds / 5))


def _crackle(random: Random, seconds: float, count: int) -> Array:
    pops = (_hiss(random, random.uniform(0.006, 0.03), 900, 5000, 0.0004) * random.rand() ** 3 for _ in range(count))
    return arrange(seconds, ((random.uniform(0, seconds), pop) for pop in pops))


def _chime(random: Random, notes: str, apart: float, seconds: float) -> Array:
    bells = arrange(seconds, ((index * apart, bell(note, seconds * 0.55)) for index, note in enumerate(notes.split())))
    return np.asarray(echoed(random, bells, seconds / 9, 0.4) * envelope(seconds, 0.002, np.inf))


def step(random: Random) -> Array:
    heel, toe = _hiss(random, 0.07, 300, random.uniform(1200, 1900)), _hiss(random, 0.11, 1200, 4000, 0.01)
    parts = [
        (0, 0.6 * _thud(random.uniform(190, 240), 0.09)),
        (0, 0.4 * heel),
        (random.uniform(0.02, 0.04), 0.13 * toe),
    ]
    return levelled(arrange(0.16, parts), 0.4)


def jump(random: Random) -> Array:
    air = noise(random, 0.24, 600, 2200) * swell(0.24) * 0.11 + glide(190, 440, 0.24) * envelope(0.24, 0.02, 0.08) / 2
    return levelled(arrange(0.26, [(0, step(random)), (0.01, air)]), 0.4)


def land(random: Random) -> Array:
    parts = [
        (0, 0.5 * _thud(170, 0.22)),
        (0, step(random)),
        (0.035, step(random)),
        (0, 0.12 * _hiss(random, 0.3, 300, 2500)),
    ]
    return levelled(arrange(0.32, parts), 0.6)


def pickup(random: Random) -> Array:
    return levelled(_chime(random, "A5 D6 A6", 0.06, 0.9), 0.5)


def checkpoint(random: Random) -> Array:
    return levelled(_chime(random, "D4 A4 D5 E5 A5", 0.11, 2.4), 0.6)


def click(random: Random) -> Array:
    return levelled(struck(880, 0.07, [(1, 1), (2.7, 0.4)]) + 0.1 * _hiss(random, 0.07, 1500, 4000), 0.35)


def ignite(random: Random) -> Array:
    roar = _hiss(random, 1.8, 70, 500, 0.14) + 0.35 * _hiss(random, 1.8, 700, 3000, 0.25)
    roar += 2 * _crackle(random, 1.8, 60) * envelope(1.8, 0.2, 0.9)
    return levelled(
        arrange(2, [(0, roar), (0.08, 2 * _thud(110, 0.6)), (0.1, _chime(random, "D4 A4 D5", 0.05, 1.9))]), 0.8
    )


def fire(random: Random) -> Array:
    roar = noise(random, 4, 60, 380) * (1 + 0.25 * noise(random, 4, 1, 5))
    return levelled(0.16 * roar + 0.012 * noise(random, 4, 1500, 5000) + _crackle(random, 4, 70), 0.7)


def gate(random: Random) -> Array:
    grind = noise(random, 2.5, 40, 170) + 0.5 * noise(random, 2.5, 300, 1100) * (1 + 0.6 * noise(random, 2.5, 8, 25))
    links = [(0.2 + 0.17 * link, struck(random.uniform(380, 430), 0.15, [(1, 0.6), (2.4, 0.5)])) for link in range(12)]
    slam = 5 * _thud(90, 0.75) + 1.5 * _hiss(random, 0.75, 80, 700)
    return levelled(arrange(3, [(0, 0.5 * slam), (0, grind * swell(2.5) ** 0.3 * 0.7), (2.24, slam), *links]), 0.85)


def death(random: Random) -> Array:
    notes = [(0.1 + 0.15 * index, 0.5 * harp(note, 0.9)) for index, note in enumerate(["A4", "F4", "E4", "D4"])]
    blow = _thud(170, 0.5) + 0.3 * _hiss(random, 0.5, 200, 1800)
    sound = arrange(1.8, [(0, blow), (0.55, 0.6 * harp("D3", 1.2)), *notes])
    return levelled(echoed(random, sound, 0.2, 0.4) * envelope(1.8, 0.002, np.inf), 0.7)


def win(random: Random) -> Array:
    climb = [(0.11 * index, harp(note, 2)) for index, note in enumerate(["D3", "A3", "D4", "F#4", "A4", "D5"])]
    chord = [(0.8 + 0.02 * index, harp(note, 3)) for index, note in enumerate(["D3", "A3", "F#4"])]
    return levelled(arrange(4.5, [*climb, *chord, (0.8, _chime(random, "F#5 A5 D6", 0.16, 3.7))]), 0.75)


def sentinel(random: Random) -> Array:
    """A growl of whole cycles, so that it loops, under the ticking of six feet."""
    angle = 2 * np.pi * times(2)
    growl = np.tanh(3 * np.sin(147 * angle) + 2 * np.sin(220 * angle)) * (0.7 + 0.3 * np.sin(4 * angle))
    ticks = [(tick / 8 + random.uniform(0, 0.02), _hiss(random, 0.04, 900, 2500)) for tick in range(16)]
    return levelled(0.35 * growl + 0.5 * arrange(2, ticks), 0.45)


def wind(random: Random) -> Array:
    gusts = np.exp(0.4 * noise(random, 12, 0.1, 0.25))
    ears = [noise(random, 12, 80, 300) * gusts + 0.15 * noise(random, 12, 600, 900) * gusts**2 for _ in range(2)]
    return levelled(np.stack(ears, axis=1), 0.5)
