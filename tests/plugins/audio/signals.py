"""Makes test sounds, and measures the mix."""

import struct

import numpy as np

RATE = 48_000
FRAME = RATE // 60
DELAY = 64  # the limiter's look-ahead


def sine(hertz, seconds=1.0, rate=RATE, amplitude=0.5, phase=0.0):
    return amplitude * np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate + phase)


def wav(samples, rate=RATE, kind="<i2"):
    """A WAV file of (frames,) or (frames, channels) samples."""
    samples, kind = (
        np.reshape(samples, (len(samples), *np.shape(samples)[1:2]) + (1,) * (np.ndim(samples) == 1)),
        np.dtype(kind),
    )
    scale, channels = 2.0 ** (8 * kind.itemsize - 1), samples.shape[1]
    data = samples if kind.kind == "f" else np.rint(samples * scale + scale * (kind.kind == "u"))
    data, size = data.astype(kind).tobytes(), channels * kind.itemsize
    form = struct.pack("<HHIIHH", 3 if kind.kind == "f" else 1, channels, rate, rate * size, size, 8 * kind.itemsize)
    return struct.pack("<4sI8sI16s4sI", b"RIFF", 36 + len(data), b"WAVEfmt ", 16, form, b"data", len(data)) + data


def listen(app, frames, skip=0):
    """Runs `skip` frames and then `frames` more, and returns the mix of those."""
    app.run(skip + frames)
    return app.heard.read()[-frames * FRAME :]


def amplitude(samples, hertz):
    """Of one frequency, in each channel."""
    window = np.hanning(len(samples))
    return 2 * np.abs(window * np.exp(-2j * np.pi * hertz * np.arange(len(samples)) / RATE) @ samples) / window.sum()


def frequency(samples):
    """Of the strongest tone in the left channel, to about 0.1 Hz."""
    return np.abs(np.fft.rfft(samples[:, 0] * np.hanning(len(samples)), 2**19)).argmax() * RATE / 2**19


def residue(samples, hertz):
    """The largest difference, in the left channel, from the nearest steady sine of this frequency."""
    angles = 2 * np.pi * hertz * np.arange(len(samples)) / RATE
    basis = np.stack([np.sin(angles), np.cos(angles)], axis=1)
    return np.abs(samples[:, 0] - basis @ np.linalg.lstsq(basis, samples[:, 0])[0]).max()


def largest_jump(samples):
    return np.abs(np.diff(samples, axis=0, prepend=0)).max()


def own_jump(hertz, amplitude=0.5):
    """The largest step between two samples of a steady sine."""
    return amplitude * 2 * np.pi * hertz / RATE
