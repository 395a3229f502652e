"""Facts about the machine and the process."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

import psutil

CPU_CLOCK_IS_COARSE = sys.platform == "win32"
"""There `thread_time` moves in steps of 15.6 ms, so only its sum over many frames means anything."""
MAPS_LOCK_FILES = CHANGES_CAN_HIDE = sys.platform == "win32"
"""There a mapped file cannot be replaced, and `st_ctime` is when it was made (see `os.stat_result`)."""


def physical_cores() -> int:
    return psutil.cpu_count(logical=False) or 1


def process_age() -> float:
    """Seconds since this process started."""
    if sys.platform == "linux":  # the start is known exactly only against the boot clock
        return time.clock_gettime(time.CLOCK_BOOTTIME) - (psutil.Process().create_time() - psutil.boot_time())
    return time.time() - psutil.Process().create_time()


def peak_memory_mb() -> float:
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset / 2**20
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


@contextmanager
def native_stderr_muted() -> Iterator[None]:
    """For C libraries that print a banner, or complain about a display that nobody asked for."""
    if sys.stderr is None:  # Windows gives none to a program without a console
        yield
        return
    sys.stderr.flush()
    try:
        saved = os.dup(2)
    except OSError:  # the program has put a file of its own in the place of the one that it lacks
        yield
        return
    try:
        with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
