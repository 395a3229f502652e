"""Waiting for a file to be saved, for `validate --watch`."""

import os
import time
from collections.abc import Collection
from itertools import chain
from pathlib import Path

from cinder.assets.sources import stamp_of
from cinder.assets.watching import Stamps, stamped
from cinder.core.content_files import content_files
from cinder.core.files import absolute

_SECONDS_BETWEEN_LOOKS = 0.25


def wait_for_change(paths: Collection[Path], *, since: int) -> Path:
    """One that has been written, added or removed after that `time_ns`. Returns once nothing more changes."""

    def files() -> list[Path]:
        """Not the file that the command's own output goes to."""
        found = (content_files(path) if path.is_dir() else [path] for path in set(map(absolute, paths)))
        return [file for file in chain.from_iterable(found) if stamp_of(file)[1:2] not in outputs]

    def look() -> Stamps:
        time.sleep(_SECONDS_BETWEEN_LOOKS)
        return {file: stamp_of(file) for file in files()}

    outputs = [(os.fstat(descriptor).st_ino,) for descriptor in (1, 2)]
    before = stamped(files(), since)
    while (now := look()) == before:
        pass
    changed = min(file for file, _ in now.items() ^ before.items())
    while now != (now := look()):
        pass
    return changed
