"""Notices changed files by polling, which sees a rename, a new folder or a network drive as it sees any write."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from queue import SimpleQueue
from threading import Lock
from time import time_ns
from typing import Generic, TypeVar

from cinder.assets.sources import stamp_of

T = TypeVar("T")
Stamps = dict[Path, tuple[int, ...]]

_ROUND_SECONDS = 0.18  # between looks at everything
_SLOW_SECONDS = 0.09  # between two frames, of which the second can afford to wait for a round
_SETTLE_SECONDS = 0.15  # a changed file is read once it has stayed the same for so long
_MOST_FOLDERS = 500


class Looker:
    """The thread on which watches look at files, so that a frame pays only for those that have changed."""

    def __init__(self, start_thread: Callable[[Callable[[], None]], object]) -> None:
        self.jobs: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        start_thread(self._serve)

    def _serve(self) -> None:
        while job := self.jobs.get():
            job()

    def close(self) -> None:
        self.jobs.put(None)


class Watch(Generic[T]):
    """`files_of` gives what a subject was made from, with the stamps that the files had then. It and `needs_a_look`,
    which picks subjects for other reasons, are also called on the looker's thread, so they only read."""

    def __init__(
        self,
        subjects: Callable[[], list[T]],
        files_of: Callable[[T], Mapping[Path, object]],
        needs_a_look: Callable[[T], bool] = lambda subject: False,
    ) -> None:
        self._subjects, self._files_of, self._needs_a_look = subjects, files_of, needs_a_look
        self._found: dict[T, list[tuple[int, ...]]] = {}  # by the last round, with the stamps that it saw
        self._looking = Lock()  # held during a round
        self._began = self._polled = -math.inf
        self._changing: dict[T, tuple[list[tuple[int, ...]], float]] = {}

    def is_due(self, now: float) -> bool:
        return bool(self._looking.locked() or self._found or self._changing) or now >= self._began + _ROUND_SECONDS

    def poll(self, now: float, looker: Looker) -> list[tuple[T, bool]]:
        """Those that need attention and whose files are at rest, each with whether they have changed."""
        is_slow, self._polled = now > self._polled + _SLOW_SECONDS, now
        if not self._looking.acquire(timeout=1 if is_slow else 0):
            return []
        self._changing = {subject: (seen, self._began) for subject, seen in self._found.items()} | self._changing
        self._found = {}
        if now >= self._began + _ROUND_SECONDS:
            self._began = now
            looker.jobs.put(partial(self._look, self._subjects()))
        else:
            self._looking.release()
        return list(self._at_rest(now)) if self._changing else []

    def _look(self, subjects: list[T]) -> None:
        try:
            with suppress(RuntimeError):  # the main thread has changed a dictionary, so the next round tries again
                found = [each for each in subjects if self._differs(each) or self._needs_a_look(each)]
                self._found = {each: list(map(stamp_of, self._files_of(each))) for each in found}
        finally:
            subjects.clear()
            self._looking.release()

    def _differs(self, subject: T) -> bool:
        return any(stamp_of(path) != stamp for path, stamp in self._files_of(subject).items())

    def _at_rest(self, now: float) -> Iterator[tuple[T, bool]]:
        for subject in list(self._changing):
            seen, since = self._changing.pop(subject)
            files = self._files_of(subject)
            stamps = [stamp_of(path) for path in files]
            if stamps == list(files.values()):
                yield subject, False
            elif stamps != seen or now < since + _SETTLE_SECONDS:
                self._changing[subject] = (stamps, since if stamps == seen else now)
            else:
                yield subject, True

    def forget_others(self) -> None:
        """Lets go of what is a subject no longer."""
        with self._looking:
            if self._found:
                subjects = set(self._subjects())
                self._found = {subject: seen for subject, seen in self._found.items() if subject in subjects}


def stamped(paths: Iterable[Path], read_after: int) -> Stamps:
    """For files that have been read already. One that was written since that `time_ns` counts as changed."""
    stamps, now = {path: stamp_of(path) for path in paths}, time_ns()
    return {path: (0,) if any(read_after < at <= now for at in own[2:]) else own for path, own in stamps.items()}


def folders_in(*roots: Path) -> list[Path]:
    """A folder's stamp changes when a file appears in it, so these are what to watch for one that is missing."""

    def walk(root: Path) -> Iterator[Path]:
        for folder, inner, _ in os.walk(root):
            inner[:] = [name for name in inner if not name.startswith((".", "__"))]
            yield Path(folder)

    return list(dict.fromkeys(folder for root in roots for folder in islice(walk(root), _MOST_FOLDERS)))
