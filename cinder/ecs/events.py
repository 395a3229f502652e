"""Messages between systems."""

from collections import deque
from typing import TYPE_CHECKING, Any, TypeVar

from cinder.core.errors import EcsError

if TYPE_CHECKING:
    from cinder.ecs.world import World

E = TypeVar("E")


class Events:
    """Each system reads each event once, in the order sent. Any object can be an event; its class is its channel.

    An event is kept until a whole later frame and a whole later tick have passed, so that no system which runs every
    frame or every tick can miss it, whatever the frame rate.
    """

    def __init__(self, world: "World") -> None:
        self._world = world
        self._queues: dict[type, deque[tuple[int, int, int, Any]]] = {}
        self._read: dict[tuple[str, type], int] = {}
        self._sent = 0
        self._frames = 0
        self._ticks = 0

    def send(self, event: object) -> None:
        if isinstance(event, type):
            raise EcsError(f"expected an event, not its class; write `{event.__name__}()`")
        self._sent += 1
        self._queues.setdefault(type(event), deque()).append((self._sent, self._frames, self._ticks, event))

    def read(self, kind: type[E]) -> list[E]:
        """The events of this class that the calling system has not read yet."""
        reader = (self._world._system[0] if self._world._system else "", kind)
        seen, self._read[reader] = self._read.get(reader, 0), self._sent
        queue = self._queues.get(kind)
        return [event for number, _, _, event in queue if number > seen] if queue else []

    def _begin_tick(self) -> None:
        self._ticks += 1

    def _begin_frame(self) -> None:
        for queue in self._queues.values():
            while queue and queue[0][1] < self._frames and queue[0][2] < self._ticks:
                queue.popleft()
        self._frames += 1
