"""Ctrl-C, SIGTERM and a closed terminal end a run as `quit` does, so that what it saves is whole."""

import os
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_HANG_UP = getattr(signal, "SIGHUP", None)


@contextmanager
def stopping_gently(quit: Callable[[], None]) -> Iterator[list[int]]:
    """Gives the signals that have come. The first calls `quit`, and a second stops at once.

    A hang-up never counts as the second: both the terminal and its shell send one.
    """
    received: list[int] = []
    terminals = [stream for stream in (1, 2) if os.isatty(stream)]

    def stop(number: int, _frame: object) -> None:
        if number == _HANG_UP:
            _silence([stream for stream in terminals if not os.isatty(stream)])
        elif set(received) - {_HANG_UP}:
            raise KeyboardInterrupt
        received.append(number)
        quit()

    numbers = [signal.SIGINT, signal.SIGTERM]
    if _HANG_UP and signal.getsignal(_HANG_UP) != signal.SIG_IGN:  # as it is under `nohup`
        numbers.append(_HANG_UP)
    handlers = {number: signal.signal(number, stop) for number in numbers}
    try:
        yield received
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def _silence(streams: list[int]) -> None:
    """Printing to a terminal that is gone raises."""
    for stream in streams:
        nowhere = os.open(os.devnull, os.O_WRONLY)
        os.dup2(nowhere, stream)
        os.close(nowhere)
