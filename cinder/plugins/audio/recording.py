"""Keeps the mix, in a temporary file so that a long run needs no more memory than a short one."""

import os
import struct
import tempfile
import weakref
from pathlib import Path

import numpy as np

from cinder import FileError
from cinder.extend import Array, write_atomic
from cinder.plugins.audio.plan import RATE

_FULL_SCALE = 32768
_MADE_BY = b"LIST\x14\0\0\0INFOISFT\x08\0\0\0Cinder\0\0"  # the standard chunk that names the software
_MOST_BYTES = 2**32 - 40 - len(_MADE_BY)  # a WAV header's sizes have 32 bits


def is_mix(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - len(_MADE_BY), 0))
        return file.read() == _MADE_BY


class Recording:
    """What has been mixed since `Audio.record`: 16-bit stereo at 48,000 Hz."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def read(self, start: int = 0) -> Array:
        """(frames, 2) float32, from -1 to 1, from the frame `start` on."""
        return (
            np.frombuffer(self._bytes(min(4 * start, self._file.tell())), "<i2").reshape(-1, 2).astype(np.float32)
            / _FULL_SCALE
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a WAV file."""
        if (size := self._file.tell()) > _MOST_BYTES:
            raise FileError(f"cannot write {os.fspath(path)}: the mix is past a WAV file's limit of six hours")
        form = struct.pack("<4sIHHIIHH", b"fmt ", 16, 1, 2, RATE, 4 * RATE, 4, 16)
        header = struct.pack("<4sI4s24s4sI", b"RIFF", 36 + size + len(_MADE_BY), b"WAVE", form, b"data", size)
        write_atomic(Path(path), header + self._bytes() + _MADE_BY)

    def _bytes(self, start: int = 0) -> bytes:
        self._file.seek(start)
        return self._file.read()

    def _append(self, samples: Array) -> None:
        try:
            self._file.write(np.minimum(np.rint(samples * _FULL_SCALE), _FULL_SCALE - 1).astype("<i2").tobytes())
        except OSError as error:
            raise FileError(f"cannot keep the mix in {tempfile.gettempdir()}: {error.strerror}") from error
