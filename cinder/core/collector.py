"""Starting up makes a great many objects that stay, and looking for garbage among them is a tenth of its time."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_GROWTH = 1.25  # as in Python's own rule for a full collection
_blocks_kept: list[int] = []


@contextmanager
def collector_paused() -> Iterator[None]:
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            if not gc.get_freeze_count():  # this makes them all old, where the collector seldom looks
                gc.freeze()
                gc.unfreeze()
            gc.enable()


@contextmanager
def starting_an_app() -> Iterator[None]:
    """Python does not count what a pause makes old, so it would keep every App of a program that opens many in turn."""
    if gc.isenabled() and _blocks_kept and sys.getallocatedblocks() > _GROWTH * _blocks_kept[0]:
        gc.collect()
        _blocks_kept.clear()
    with collector_paused():
        yield
    _blocks_kept[:] = _blocks_kept or [sys.getallocatedblocks()]
