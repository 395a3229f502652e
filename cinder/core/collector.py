"""Starting up makes a great many objects that stay, and looking for garbage among them is a tenth of its time."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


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
