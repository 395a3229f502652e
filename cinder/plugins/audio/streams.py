"""Decodes a long sound a little ahead of where it plays, into a ring that the mixer's kernel reads."""

import threading

import numpy as np

from cinder import AssetError
from cinder.extend import Array, display_path
from cinder.plugins.audio import dsp
from cinder.plugins.audio.decoder import CHUNK, Decoder
from cinder.plugins.audio.sounds import Sound

LEAST_AHEAD, MOST_AHEAD = 1.5, 4.0
"""Seconds: what the main thread decodes, and what the feeding thread keeps ready."""


class Stream:
    """It goes round the file for ever, and the kernel stops at the seam if the voice does not loop. With a `region`
    it goes round that instead."""

    def __init__(self, sound: Sound, start: int, region: tuple[int, int]) -> None:
        self._region, self._at = region, start
        self._decoder = Decoder(sound.path)
        if (self._decoder.channels, self._decoder.rate) != (sound.channels, sound.rate):
            raise AssetError(f"{display_path(sound.path)} has changed since it was loaded")
        if start:
            self._decoder.seek(start)
        self._rate = max(sound.rate, CHUNK)
        self._lock = threading.Lock()
        self._closed = False
        self.samples = np.zeros(
            (sound.channels, int(MOST_AHEAD * self._rate) + CHUNK + dsp.TAPS + dsp.HISTORY), np.float32
        )
        self.feed = np.zeros(3, np.int64)
        self.feed[[dsp.WRITTEN, dsp.LENGTH, dsp.CONSUMED]] = start, dsp.NEVER, start
        self.fill(LEAST_AHEAD)

    def close(self) -> None:
        """Closes the file. The feeding thread may be in `fill`, or be about to call it."""
        with self._lock:
            self._closed = True
            self._decoder.close()

    def _read(self) -> Array:
        chunk = self._decoder.read(min(CHUNK, max(self._region[1] - self._at, 0)) if self._region[1] else CHUNK)
        self._at += chunk.shape[1]
        return chunk

    def fill(self, seconds: float) -> None:
        """Decodes until so much is ready. Any Python thread may call it."""
        feed = self.feed
        with self._lock:
            while not self._closed and (written := int(feed[dsp.WRITTEN])) - feed[dsp.CONSUMED] < seconds * self._rate:
                dsp.fence()
                if not (chunk := self._read()).size:
                    feed[dsp.LENGTH] = min(feed[dsp.LENGTH], max(written, 1))
                    self._at = self._region[0]
                    self._decoder.seek(self._at)
                    chunk = self._read()
                count = chunk.shape[1] or CHUNK  # a file that has become unreadable goes on as silence
                self.samples[:, np.arange(written, written + count) % self.samples.shape[1]] = (
                    chunk if chunk.size else 0
                )
                dsp.fence()
                feed[dsp.WRITTEN] = written + count
