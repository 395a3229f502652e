"""An App's log: a bounded history in memory, echoed to standard error."""

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum

from cinder.core.ring import Ring


class Level(IntEnum):
    DEBUG = 10
    INFO = 20
    WARNING = 30
    ERROR = 40


@dataclass(frozen=True)
class LogRecord:
    level: Level
    message: str
    seconds: float = 0.0
    """Since the log was made."""


class Log:
    """The run's log. It keeps each message for the overlay, and prints warnings and errors."""

    def __init__(self, console: Level = Level.INFO, capacity: int = 4096) -> None:
        self.console = console
        self.records: Ring[LogRecord] = Ring(capacity)
        self.written = 0
        """Counts also the records that `records` has dropped."""
        self._began = time.perf_counter()
        self._said: set[str] = set()
        self._listeners: list[Callable[[LogRecord], None]] = []

    def write(self, level: Level, message: str, *, labelled: bool = True) -> None:
        self.records.append(record := LogRecord(level, message, time.perf_counter() - self._began))
        self.written += 1
        for listener in self._listeners:
            listener(record)
        if level >= self.console:
            print(f"{level.name.lower()}: {message}" if labelled else message, file=sys.stderr)

    def debug(self, message: str) -> None:
        """Logs a detail that only a developer needs."""
        self.write(Level.DEBUG, message)

    def info(self, message: str) -> None:
        """Logs progress."""
        self.write(Level.INFO, message)

    def warning(self, message: str) -> None:
        """Logs something that went wrong, but does not stop the game."""
        self.write(Level.WARNING, message)

    def error(self, message: str) -> None:
        """Logs a failure. It raises nothing."""
        self.write(Level.ERROR, message)

    def once(self, message: str, level: Level = Level.WARNING) -> None:
        """For a condition that would otherwise be reported every frame."""
        if message not in self._said:
            self._said.add(message)
            self.write(level, message)
