"""What is asked of a worker, and what it answers. Both are plain data, the same on every system."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from cinder.core.errors import CinderError


class BatchError(CinderError):
    """The work could not be handed out, or a worker could not do it."""


@dataclass(frozen=True)
class Task:
    function: str
    """`MODULE:NAME`. It is called with an `Attempt`, and then the arguments."""
    arguments: Mapping[str, Any]
    folder: str | None = None
    """Where it writes, if it does."""


@dataclass(frozen=True)
class Attempt:
    scratch: str
    """A folder of the task's own. It is empty, unless the task has crashed."""
    crash: str | None = None
    """How the task has ended its process, twice. It is then called once more, only to report that."""


@dataclass(frozen=True)
class Result:
    value: Any
    printed: str
    """What the game and the engine printed meanwhile."""
    files: Mapping[str, bytes] = field(default_factory=dict)
    """From another machine, what the task wrote, by its path in the task's folder."""
