"""Named zones of time, counters, messages and frame marks: kept for a trace, summed, and passed on to Tracy."""

import math
import threading
from collections import deque
from contextlib import AbstractContextManager
from time import perf_counter
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from cinder.core.log import LogRecord

if TYPE_CHECKING:
    from cinder.core.tracy import Tracy

MOST_EVENTS = 200_000
MOST_NAMES = 4096  # so that a name made from an entity's id cannot fill memory
OTHER_NAMES = "(other names)"
LONGEST_TEXT = 200

Event = tuple[Literal["zone", "counter", "message", "frame"], str, str, float, float]
"""Its kind, name, thread and time, then a zone's seconds, a counter's value, a level or a frame's number."""


class Zone(NamedTuple):
    name: str
    thread: str
    start: float
    seconds: float


class Cost(NamedTuple):
    """Sums, in seconds. `own` leaves out the zones inside."""

    name: str
    calls: int
    total: float
    own: float


class _NoZone:
    # A built-in that takes any arguments and returns something false: half the cost of two Python methods.
    __enter__: Any = "".format
    __exit__: Any = "".format


_NO_ZONE = _NoZone()


class _Thread(threading.local):
    def __init__(self) -> None:
        self.name = threading.current_thread().name
        self.inside = [0.0]
        """For each open zone, the seconds of the zones that have closed inside it."""


class Profiler:
    """Times zones and graphs counters. It is `ctx.profiler` and `app.profiler`, and any thread may use it.

    It records nothing while profiling is off.
    """

    def __init__(self, enabled: bool = False, capacity: int = MOST_EVENTS, tracy: "Tracy | None" = None) -> None:
        self.enabled = enabled
        self._tracy = tracy
        self._thread = _Thread()
        self._names: dict[str, str] = {}
        self._frames = 0
        self._events: deque[Event] = deque(maxlen=capacity)
        self._sums: dict[str, list[float]] = {}
        self._lock = threading.Lock()  # over `_sums`
        self._start_events: list[Event] = []
        self._start_sums = self._sums

    def zone(self, name: str) -> AbstractContextManager[object]:
        """Times a `with` block."""
        return _OpenZone(self, self._names.get(name) or self._admit(name)) if self.enabled else _NO_ZONE

    def count(self, name: str, value: float) -> None:
        """Adds a point to the graph of that name. One that is not finite is left out."""
        if self.enabled and math.isfinite(value):
            name, value = self._names.get(name) or self._admit(name), float(value)
            self._events.append(("counter", name, self._thread.name, perf_counter(), value))
            if self._tracy:
                self._tracy.plot(name, value)

    @property
    def zones(self) -> list[Zone]:
        """The zones that are still kept, in the order in which they closed."""
        return [Zone(*event[1:]) for event in self._history() if event[0] == "zone"]

    def _log(self, record: LogRecord) -> None:
        if self.enabled:
            text = record.message[:LONGEST_TEXT]
            self._events.append(("message", text, self._thread.name, perf_counter(), record.level))
            if self._tracy:
                self._tracy.message(f"{record.level.name.lower()}: {record.message}")

    def end_frame(self) -> None:
        """Everything up to the end of the first frame is start-up, which is summed apart and is not forgotten."""
        self._events.append(("frame", "frame", self._thread.name, perf_counter(), self._frames))
        if self._frames == 0:
            for _ in range(min(len(self._events), (self._events.maxlen or 0) // 10)):
                self._start_events.append(self._events.popleft())
            with self._lock:
                self._sums = {}
        self._frames += 1
        if self._tracy:
            self._tracy.end_frame()

    def _history(self) -> list[Event]:
        return [*self._start_events, *self._events.copy()]

    def _costs(self, *, start_up: bool) -> list[Cost]:
        """Of start-up or of all the frames since, however many events have been forgotten. Costliest first."""
        with self._lock:
            sums = self._start_sums if start_up else self._sums if self._frames else {}
            costs = [Cost(name, int(calls), total, own) for name, (calls, total, own) in sums.items()]
        return sorted(costs, key=lambda cost: -cost.own)

    def _admit(self, name: str) -> str:
        if len(self._names) >= MOST_NAMES:
            return OTHER_NAMES
        return self._names.setdefault(name, str(name)[:LONGEST_TEXT] or "(no name)")


class _OpenZone:
    __slots__ = ("_name", "_profiler", "_start", "_token")

    def __init__(self, profiler: Profiler, name: str) -> None:
        self._profiler = profiler
        self._name = name

    def __enter__(self) -> None:
        profiler = self._profiler
        profiler._thread.inside.append(0.0)
        if profiler._tracy:
            self._token = profiler._tracy.begin(self._name)
        self._start = perf_counter()

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        seconds = perf_counter() - self._start
        profiler, name = self._profiler, self._name
        if profiler._tracy:
            profiler._tracy.end(self._token)
        inside = profiler._thread.inside
        own = seconds - inside.pop()
        inside[-1] += seconds
        profiler._events.append(("zone", name, profiler._thread.name, self._start, seconds))
        with profiler._lock:
            sums = profiler._sums.get(name) or profiler._sums.setdefault(name, [0, 0.0, 0.0])
            sums[0] += 1
            sums[1] += seconds
            sums[2] += own
