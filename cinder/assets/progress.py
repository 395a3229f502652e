"""Says what is being cooked, once that has taken long enough for someone to wonder."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cinder.core.files import display_path
from cinder.manifest.diagnostics import printable

PATIENCE = {True: 2.0, False: 15.0}
"""Seconds before the first line, on a terminal and in a log. Each later one waits twice as long."""


@contextmanager
def showing_progress(path: Path) -> Iterator[None]:
    done, started = threading.Event(), time.monotonic()

    def report(wait: float) -> None:
        while not done.wait(wait):
            print(
                printable(f"cinder: cooking {display_path(path)} ({time.monotonic() - started:.0f} s so far)"),
                file=sys.stderr,
            )
            wait *= 2

    thread = threading.Thread(target=report, args=[PATIENCE[bool(sys.stderr and sys.stderr.isatty())]], daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
