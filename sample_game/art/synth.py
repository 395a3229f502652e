"""Oscillators, filters and sound files. A sound is an array of samples, with a second axis if it is stereo."""

import io
import struct
import wave
import zlib
from collections.abc import Iterable, Sequence

import numpy as np
import soundfile  # type: ignore[import-untyped]

from sample_game.art.palette import Array
from sample_game.art.shapes import Random

RATE = 32000
_SCALE = "C.D.EF.G.A.B"
_BITS_REVERSED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def hertz(note: str) -> float:
    """Of a name such as A4 or Bb2."""
    return 440 * 2 ** ((_SCALE.index(note[0]) - note.count("b") + note.count("#") - 9) / 12 + int(note[-1]) - 4)


def times(seconds: float) -> Array:
    return np.arange(round(seconds * RATE)) / RATE


def envelope(seconds: float, attack: float, decay: float) -> Array:
    """Rises for `attack` seconds, falls by e every `decay`, and ends at exactly nothing."""
    time = times(seconds)
    return np.asarray(np.minimum(time / attack, 1) * np.exp(-time / decay) * np.minimum(5 * time[::-1] / seconds, 1))


def swell(seconds: float) -> Array:
    return np.sin(np.pi * times(seconds) / seconds) ** 2


def glide(start: float, end: float, seconds: float) -> Array:
    return np.asarray(np.sin(2 * np.pi * np.cumsum(np.geomspace(start, end, len(times(seconds)))) / RATE))


def noise(random: Random, seconds: float, low: float, high: float) -> Array:
    """Of unit power, between two frequencies. It is filtered round a circle, so it loops."""
    white = random.normal(size=len(times(seconds)))
    pitch = np.fft.rfftfreq(len(white), 1 / RATE)
    gain = (pitch / low) ** 2 / (1 + (pitch / low) ** 2) / (1 + (pitch / high) ** 2)
    band = np.fft.irfft(np.fft.rfft(white) * gain, len(white))
    return np.asarray(band / band.std())


def struck(pitch: float, seconds: float, partials: Sequence[tuple[float, float]]) -> Array:
    """Partials are (multiple of the pitch, strength). The higher ones die sooner."""
    angle = 2 * np.pi * pitch * times(seconds)
    tones = [
        strength * np.sin(angle * multiple) * envelope(seconds, 0.004, seconds / 4 / multiple**0.7)
        for multiple, strength in partials
        if pitch * multiple < RATE / 2
    ]
    return np.asarray(np.sum(tones, axis=0))


def bell(note: str, seconds: float) -> Array:
    return struck(hertz(note), seconds, [(1, 1), (1.003, 0.3), (2, 0.3), (3.01, 0.12), (4.2, 0.08), (5.43, 0.04)])


def harp(note: str, seconds: float) -> Array:
    return struck(hertz(note), seconds, [(1, 1), (2, 0.42), (3, 0.22), (4.01, 0.07), (5.01, 0.06), (6.02, 0.03)])


def arrange(seconds: float, sounds: Iterable[tuple[float, Array]]) -> Array:
    """Adds up (start, sound) pairs. What runs past the end comes round to the beginning, as a loop needs."""
    track = np.zeros(len(times(seconds)))
    for start, sound in sounds:
        track[(round(start * RATE) + np.arange(len(sound))) % len(track)] += sound
    return track


def echoed(random: Random, sound: Array, decay: float, wet: float) -> Array:
    """As heard among stone walls. The tail comes round to the beginning, so a one-shot must leave room for it."""
    room = noise(random, 5 * decay, 200, 3500) * envelope(5 * decay, 0.03, decay)
    response = np.fft.rfft(room / np.linalg.norm(room), len(sound))
    return np.asarray(sound + wet * np.fft.irfft(np.fft.rfft(sound) * response, len(sound)))


def levelled(sound: Array, peak: float) -> Array:
    return np.asarray(sound * peak / np.abs(sound).max())


def encode_wav(sound: Array) -> bytes:
    with wave.open(buffer := io.BytesIO(), "wb") as file:
        file.setparams((sound.ndim, 2, RATE, 0, "NONE", ""))
        file.writeframes(np.round(sound * 32767).astype("<i2").tobytes())
    return buffer.getvalue()


def encode_ogg(sound: Array) -> bytes:
    with soundfile.SoundFile(buffer := io.BytesIO(), "w", RATE, sound.ndim, format="OGG") as file:
        for start in range(0, len(sound), RATE):  # the encoder keeps a whole write on its stack
            file.write(sound[start : start + RATE])
    return _with_fixed_serial(buffer.getvalue())


def _with_fixed_serial(ogg: bytes) -> bytes:
    """The encoder gives each stream a random number, which every page repeats under a checksum (RFC 3533)."""
    pages = bytearray()
    while len(pages) < len(ogg):
        table = len(pages) + 27
        body = table + ogg[table - 1]
        page = bytearray(ogg[len(pages) : body + sum(ogg[table:body])])
        page[14:18], page[22:26] = struct.pack("<I", 1), bytes(4)
        mirrored = zlib.crc32(page.translate(_BITS_REVERSED), 0xFFFFFFFF) ^ 0xFFFFFFFF  # zlib's bits run the other way
        page[22:26] = struct.pack(">I", mirrored).translate(_BITS_REVERSED)
        pages += page
    return bytes(pages)
