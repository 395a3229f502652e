"""What is wrong with the game's files right now, for showing on screen until it is mended."""

from collections.abc import Callable, Iterator
from typing import NamedTuple


class Fault(NamedTuple):
    source: str
    """What it is about. A source has one fault at a time."""
    text: str
    """The diagnostics or the traceback, in lines."""
    halts: bool = False
    """Whether the game's Python has raised, so that the game stands still until this is cleared."""


class Faults:
    def __init__(self) -> None:
        self.revision = 0
        """Rises with every change."""
        self.on_report: Callable[[], None] = lambda: None
        self._current: dict[str, Fault] = {}

    def report(self, source: str, text: str, *, halts: bool = False) -> bool:
        """Returns whether this is news."""
        fault = Fault(source, text, halts)
        if self._current.get(source) == fault:
            return False
        self._current[source] = fault
        self.revision += 1
        self.on_report()
        return True

    def clear(self, source: str) -> None:
        self.revision += self._current.pop(source, None) is not None

    def __contains__(self, source: object) -> bool:
        return source in self._current

    def __iter__(self) -> Iterator[Fault]:
        """Oldest first. One faulty file can break several things, and its text is then given once."""
        return iter({fault.text: fault for fault in self._current.values()}.values())

    def __bool__(self) -> bool:
        return bool(self._current)
