"""Named, typed, bounded queues between subsystems and their threads."""

import threading
from typing import Any, Generic, TypeVar

from cinder.core.errors import SubsystemError

T = TypeVar("T")


class Channel(Generic[T]):
    """Any thread may send. When the channel is full the new message is refused and counted in `dropped`."""

    def __init__(self, name: str, kind: type[T], capacity: int) -> None:
        self.name = name
        self.kind = kind
        self.capacity = capacity
        self.dropped = 0
        self._messages: list[T] = []
        self._lock = threading.Lock()

    def send(self, message: T) -> bool:
        if not isinstance(message, self.kind):
            raise SubsystemError(f"channel `{self.name}` carries {self.kind.__name__}, not {type(message).__name__}")
        with self._lock:
            if len(self._messages) >= self.capacity:
                self.dropped += 1
                return False
            self._messages.append(message)
            return True

    def drain(self) -> list[T]:
        """Takes every waiting message, oldest first."""
        with self._lock:
            messages, self._messages = self._messages, []
        return messages


class Channels:
    def __init__(self) -> None:
        self._channels: dict[str, Channel[Any]] = {}

    def open(self, name: str, kind: type[T], *, capacity: int = 4096) -> Channel[T]:
        """The channel of this name, made by whichever end asks first."""
        channel = self._channels.setdefault(name, Channel(name, kind, capacity))
        if channel.kind is not kind:
            raise SubsystemError(f"channel `{name}` carries {channel.kind.__name__}, not {kind.__name__}")
        return channel
