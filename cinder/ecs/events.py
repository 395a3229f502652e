"""Messages between systems."""

from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import takewhile
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar, cast

from cinder.core.errors import EcsError
from cinder.ecs.component import Event
from cinder.ecs.event_columns import as_columns, one_by_one, rows_in
from cinder.ecs.event_copies import attributes_of, can_change, copy_for, put_back
from cinder.ecs.world import World

E = TypeVar("E")
_TICKS = attrgetter("ticks")

MOST_IN_PAUSE = 100_000
"""Of one class. No tick ends their wait, so the oldest give way."""


class Waiting(NamedTuple):
    """An event as a save holds it."""

    name: str
    """The full name of its class."""
    event: Any
    age: int
    """In ticks."""
    read_by: Collection[str]


class Unmade(NamedTuple):
    """A saved event whose class nobody has asked for yet. A save never chooses a class, which would choose code."""

    values: Mapping[str, Any]
    make: Callable[[type, Mapping[str, Any]], Any]
    """Gives None if the values no longer fit."""


class _Channel:
    """The events of one class. Positions count from the first that was ever sent."""

    def __init__(self, waiting: Sequence[Waiting], now: int) -> None:
        self.events = [each.event for each in waiting]
        self.ticks = [now - each.age for each in waiting]
        self.first = 0
        self.cursors = {
            reader: len(list(takewhile(lambda each: reader in each.read_by, waiting)))  # noqa: B023
            for reader in (waiting[0].read_by if waiting else ())
        }

    @property
    def end(self) -> int:
        return self.first + len(self.events)

    def copy(self) -> "_Channel":
        other = _Channel((), 0)
        other.events, other.ticks, other.cursors = self.events.copy(), self.ticks.copy(), self.cursors.copy()
        other.first = self.first
        return other

    def drop_oldest(self, count: int) -> None:
        del self.events[:count], self.ticks[:count]
        self.first += count

    def waiting(self, name: str, positions: Iterable[int], now: int) -> list[Waiting]:
        return [
            Waiting(
                name,
                self.events[position - self.first],
                now - self.ticks[position - self.first],
                sorted(reader for reader, cursor in self.cursors.items() if cursor > position),
            )
            for position in positions
            if self.first <= position < self.end
        ]


class _Before(NamedTuple):
    """A channel as the running system found it."""

    cursor: int
    end: int


class EventsSnapshot(NamedTuple):
    owner: object
    channels: dict[type, _Channel]
    unclaimed: dict[str, _Channel]
    attributes: dict[int, dict[str, Any]]
    """By its `id`, those of each event that a reader could change."""
    ticks: tuple[int, int]
    idle_until: dict[str, int]


class Events:
    """Carries events between systems. Each system reads each event once, in the order sent.

    An event waits 60 ticks for its readers, or a second if that is longer. Frames do not count, so neither the frame
    rate nor a pause matters.
    """

    def __init__(self, world: World) -> None:
        self.waiting_ticks = 60
        self.touched: dict[_Channel, _Before] = {}
        """What the running system has sent to or read from."""
        self.given: set[_Channel] | None = None
        """What this archetype's call has read. None in a system with no query."""
        self._world = world
        self._name_of = world.registry.full_name
        self._channels: dict[type, _Channel] = {}
        self._unclaimed: dict[str, _Channel] = {}  # from a save, by class name
        self._begun = self._finished = 0  # ticks
        self._idle_until: dict[str, int] = {}  # by system: the tick before which events are not for it
        self._carried: list[tuple[type, int]] | None = None  # sent since a load was asked for
        self._loader = ""
        self._from_anyone = False
        self._identity = object()

    def send(self, event: object) -> None:
        """Sends an event to every system that reads its class."""
        if isinstance(event, type):
            raise EcsError(f"expected an event, not its class; write `{event.__name__}()`")
        if isinstance(event, Event) and rows_in(event) == 0:
            return
        channel, sender = self._use(type(event))
        if self._carried is not None and (self._from_anyone or sender == self._loader):
            self._carried.append((type(event), channel.end))
        channel.events.append(event)
        channel.ticks.append(self._begun)

    def read(self, kind: type[E]) -> list[E]:
        """The events of this class that the calling system has not read yet."""
        unread: list[Any] = self._unread(kind)
        return cast("list[E]", [*one_by_one(unread)]) if unread and issubclass(kind, Event) else unread

    def _unread(self, kind: type[E]) -> list[E]:
        if not isinstance(kind, type):
            raise EcsError(f"expected a class of events, not {kind!r}")
        channel, reader = self._use(kind)
        if self.given is None:
            start, end = channel.cursors.get(reader, 0), channel.end
        elif channel in self.given:
            return []
        else:
            start, end = self.touched[channel]
            self.given.add(channel)
        channel.cursors[reader] = end
        start = max(start - channel.first, 0)
        if reader in self._idle_until:
            start = max(start, bisect_left(channel.ticks, min(self._idle_until[reader], self._finished)))
        return channel.events[start : end - channel.first]

    def read_columns(self, kind: type[E]) -> E:
        """As `read`, but as one event whose fields are columns. An event that was sent with arrays gives a row each."""
        if not (isinstance(kind, type) and issubclass(kind, Event)):
            raise EcsError(f"`read_columns` takes a subclass of cinder.Event, not {kind!r}")
        return cast(E, as_columns(kind, self._unread(kind)))

    def _use(self, kind: type) -> tuple[_Channel, str]:
        channel = self._channels.get(kind) or self._open(kind)
        if (system := self._world.running_system) is None:
            return channel, ""
        if channel not in self.touched:
            self.touched[channel] = _Before(channel.cursors.get(system[0], 0), channel.end)
        return channel, system[0]

    def _open(self, kind: type) -> _Channel:
        saved = self._unclaimed.pop(name := self._name_of(kind), None)
        waiting = saved.waiting(name, range(saved.first, saved.end), self._begun) if saved else []
        made = [each._replace(event=_made(each.event, kind)) for each in waiting]
        self._channels[kind] = _Channel([each for each in made if each.event is not None], self._begun)
        return self._channels[kind]

    # For the runner and the loop

    def undo(self, system: str) -> None:
        """Takes back what the running system has sent and read."""
        for channel, before in self.touched.items():
            del channel.events[before.end - channel.first :], channel.ticks[before.end - channel.first :]
            channel.cursors[system] = before.cursor
        self.touched.clear()
        if system == self._loader:
            self._carried = None

    def idle(self, system: str, *others: str) -> None:
        """They have had no use for events. Each starts again from the last tick's."""
        self._idle_until.update(dict.fromkeys((system, *others), self._begun))

    def begin_tick(self) -> None:
        self._begun += 1
        for channel in filter(_TICKS, (*self._channels.values(), *self._unclaimed.values())):
            if channel.ticks[0] < (oldest := self._begun - self.waiting_ticks):
                channel.drop_oldest(bisect_left(channel.ticks, oldest))

    def end_tick(self) -> None:
        self._finished = self._begun

    def continue_tick(self) -> None:
        """In place of `begin_tick`, for a tick that a save has in part."""
        self._finished = self._begun - 1

    def trim(self) -> list[str]:
        """For each frame of a pause. Returns the classes that had too many."""
        full = [kind for kind, channel in self._channels.items() if len(channel.events) > MOST_IN_PAUSE]
        for kind in full:
            self._channels[kind].drop_oldest(len(self._channels[kind].events) - MOST_IN_PAUSE)
        return [kind.__name__ for kind in full]

    def take_snapshot(self) -> EventsSnapshot:
        changeable = [each.events for kind, each in self._channels.items() if each.events and can_change(kind)]
        return EventsSnapshot(
            owner=self._identity,
            channels={kind: channel.copy() for kind, channel in self._channels.items()},
            unclaimed={name: channel.copy() for name, channel in self._unclaimed.items()},
            attributes={id(each): attributes_of(each, self._world) for events in changeable for each in events},
            ticks=(self._begun, self._finished),
            idle_until=self._idle_until.copy(),
        )

    def restore_snapshot(self, saved: EventsSnapshot) -> None:
        """The events are the same objects with their former values or, from another world, copies."""
        self._channels = {kind: channel.copy() for kind, channel in saved.channels.items()}
        self._unclaimed = {name: channel.copy() for name, channel in saved.unclaimed.items()}
        (self._begun, self._finished), self._idle_until = saved.ticks, saved.idle_until.copy()
        self._carried = None
        self.touched.clear()
        for channel in (*self._channels.values(), *self._unclaimed.values()):
            if saved.owner is not self._identity:
                channel.events = [
                    copy_for(self._world, each, saved.attributes.get(id(each))) for each in channel.events
                ]
            elif channel.events and id(channel.events[0]) in saved.attributes:
                for event in channel.events:
                    put_back(event, saved.attributes[id(event)], self._world)

    # For saves

    def waiting(self) -> list[Waiting]:
        named = [*((self._name_of(kind), each) for kind, each in self._channels.items()), *self._unclaimed.items()]
        return [
            each
            for name, channel in sorted(named, key=lambda pair: pair[0])
            for each in channel.waiting(name, range(channel.first, channel.end), self._begun)
        ]

    def idle_ages(self) -> dict[str, int]:
        """For each system that has lately been idle, how many ticks ago."""
        ages = {system: self._begun - tick for system, tick in sorted(self._idle_until.items())}
        return {system: age for system, age in ages.items() if age < self.waiting_ticks}

    def expect_load(self, *, from_anyone: bool) -> None:
        """What the running system, or any, sends from now on is meant for the world that is about to be loaded."""
        self._carried, self._from_anyone = [], from_anyone
        self._loader = self._world.running_system[0] if self._world.running_system else ""

    def replace(self, waiting: Iterable[Waiting] = (), idle_ages: Mapping[str, int] | None = None) -> None:
        """Drops the old world's events, and takes a save's."""
        carried = [
            each
            for kind, position in self._carried or ()
            for each in self._channels[kind].waiting(self._name_of(kind), [position], self._begun)
        ]
        by_name: dict[str, list[Waiting]] = {}
        for each in [*waiting, *carried]:
            by_name.setdefault(each.name, []).append(each)
        self._channels, self._carried = {}, None
        self._unclaimed = {name: _Channel(own, self._begun) for name, own in by_name.items()}
        self._idle_until = {system: self._begun - age for system, age in (idle_ages or {}).items()}
        self.touched.clear()


def _made(event: Any, kind: type) -> Any:
    return event.make(kind, event.values) if isinstance(event, Unmade) else event
