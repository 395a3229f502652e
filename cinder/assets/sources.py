"""Telling whether a file has changed."""

import hashlib
import time
from pathlib import Path
from typing import NamedTuple

from cinder.core.errors import FileError
from cinder.core.files import read_bytes
from cinder.platform.machine import CHANGES_CAN_HIDE

_SETTLED_NS = 2 * 10**9  # the coarsest step of a file system's clock


def stamp_of(path: Path) -> tuple[int, ...]:
    """Differs after a write, a rename or a removal. Empty if there is no such file."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return ()
    return status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns


class Fingerprint(NamedTuple):
    digest: str
    stamp: tuple[int, ...]
    """Empty if the file was so new that it could have been written again without a new stamp."""

    def matches(self, path: Path) -> bool:
        try:
            return bool(self.stamp and tuple(self.stamp) == stamp_of(path)) or fingerprinted(path)[1][0] == self.digest
        except FileError:
            return False


def fingerprinted(path: Path) -> tuple[bytes, Fingerprint]:
    stamp = stamp_of(path)
    if stamp and not path.is_file():
        raise FileError(f"`{path.name}` is not an ordinary file")
    settled = stamp and not CHANGES_CAN_HIDE and max(stamp[2:]) < time.time_ns() - _SETTLED_NS
    data = read_bytes(path)
    return data, Fingerprint(hashlib.sha256(data).hexdigest(), stamp if settled else ())
