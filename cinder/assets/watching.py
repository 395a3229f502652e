"""Notices changed files by polling, which sees a rename, a new folder or a network drive as it sees any write."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from time import time_ns
from typing import Generic, TypeVar

from cinder.assets.sources import stamp_of

T = TypeVar("T")
Stamps = dict[Path, tuple[int, ...]]

_ROUND_SECONDS = 0.1  # in which everything is looked at once, a share in each frame
_MOST_A_FRAME = 64
_SETTLE_SECONDS = 0.15  # a changed file is read once it has stayed the same for so long
_MOST_FOLDERS = 500


class Watch(Generic[T]):
    """`files_of` gives what a subject was made from, with the stamps that the files had then."""

    def __init__(self, subjects: Callable[[], Iterable[T]], files_of: Callable[[T], Mapping[Path, object]]) -> None:
        self._subjects, self._files_of = subjects, files_of
        self._waiting: list[T] = []
        self._count = 0
        self._owed = 0.0
        self._last = -math.inf
        self._changing: dict[T, tuple[list[tuple[int, ...]], float]] = {}

    def poll(self, now: float) -> Iterator[tuple[T, bool]]:
        """Those whose turn it is and whose files are at rest, each with whether they have changed."""
        for subject in dict.fromkeys([*self._turn(now), *self._changing]):
            seen, since = self._changing.pop(subject, ([], 0.0))
            files = self._files_of(subject)
            stamps = [stamp_of(path) for path in files]
            if stamps == list(files.values()):
                yield subject, False
            elif stamps != seen or now < since + _SETTLE_SECONDS:
                self._changing[subject] = (stamps, since if stamps == seen else now)
            else:
                yield subject, True

    def forget_others(self) -> None:
        """Lets go of what awaits its turn but is a subject no longer."""
        if self._waiting:
            subjects = set(self._subjects())
            self._waiting = [subject for subject in self._waiting if subject in subjects]

    def _turn(self, now: float) -> list[T]:
        self._owed, self._last = min(self._owed + (now - self._last) / _ROUND_SECONDS, 1.0), now
        if not self._waiting:
            self._waiting = list(self._subjects())
            self._count = max(len(self._waiting), 1)
        if (due := min(int(self._owed * self._count), _MOST_A_FRAME)) <= 0:
            return []
        turn, self._waiting[-due:] = self._waiting[-due:], []
        self._owed -= len(turn) / self._count
        return turn


def stamped(paths: Iterable[Path], read_after: int) -> Stamps:
    """For files that have been read already. One that was written since that `time_ns` counts as changed."""
    stamps, now = {path: stamp_of(path) for path in paths}, time_ns()
    return {path: (0,) if stamp and read_after < stamp[-1] <= now else stamp for path, stamp in stamps.items()}


def folders_in(*roots: Path) -> list[Path]:
    """A folder's stamp changes when a file appears in it, so these are what to watch for one that is missing."""

    def walk(root: Path) -> Iterator[Path]:
        for folder, inner, _ in os.walk(root):
            inner[:] = [name for name in inner if not name.startswith((".", "__"))]
            yield Path(folder)

    return list(dict.fromkeys(folder for root in roots for folder in islice(walk(root), _MOST_FOLDERS)))
