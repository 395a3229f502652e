"""Shows how far a long run has got: a bar on a terminal, and now and then a line in a log."""

import sys
import threading
import time
from datetime import timedelta
from typing import TextIO

SECONDS_BETWEEN = {True: 0.5, False: 10.0}
"""On a terminal, and in a log."""
_BAR = 20


class Progress:
    """Use it in a `with` block, and print through it meanwhile."""

    def __init__(self, total: int, things: str, *, done: int = 0) -> None:
        self.done = self._done_before = done
        self._total, self._things, self._stream = total, things, sys.stderr
        self._is_terminal, self._shown = self._stream.isatty(), ""
        self._said: set[int] = set()
        self._lock, self._ended, self._started = threading.Lock(), threading.Event(), time.monotonic()
        self._thread = threading.Thread(target=self._keep_showing, daemon=True)

    def __enter__(self) -> "Progress":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        self._thread.join()
        self._erase()

    def print(self, text: str, file: TextIO) -> None:
        with self._lock:
            self._erase()
            print(text, file=file, flush=True)

    def pass_on(self, printed: str) -> None:
        """What a task printed, unless another has printed the same, as each does a warning about the project."""
        if printed and hash(printed) not in self._said:
            self._said.add(hash(printed))
            self.print(printed.removesuffix("\n"), self._stream)

    def _keep_showing(self) -> None:
        while not self._ended.wait(SECONDS_BETWEEN[self._is_terminal]):
            if not self._is_terminal:
                self.print(f"cinder: {self._line()}", self._stream)
                continue
            with self._lock:
                self._erase()
                self._shown = f"[{'#' * (_BAR * self.done // max(self._total, 1)):{_BAR}}] {self._line()}"
                print(self._shown, end="", file=self._stream, flush=True)

    def _line(self) -> str:
        line = f"{self.done:,} of {self._total:,} {self._things}"
        if self.done == self._done_before:
            return line
        each = (time.monotonic() - self._started) / (self.done - self._done_before)
        return f"{line}, {timedelta(seconds=round(each * (self._total - self.done)))} left"

    def _erase(self) -> None:
        if self._shown:
            print(f"\r{' ' * len(self._shown)}\r", end="", file=self._stream, flush=True)
            self._shown = ""
