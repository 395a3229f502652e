"""Named zones of time. Switched off, a zone is one attribute test."""

import json
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import NamedTuple

from cinder.core.ring import Ring

_NO_ZONE = nullcontext()


class Zone(NamedTuple):
    name: str
    thread: str
    start: float
    seconds: float


class Profiler:
    """Keeps the most recent zones of every thread."""

    def __init__(self, enabled: bool = False, capacity: int = 200_000) -> None:
        self.enabled = enabled
        self.zones: Ring[Zone] = Ring(capacity)

    def zone(self, name: str) -> AbstractContextManager[None]:
        return self._measure(name) if self.enabled else _NO_ZONE

    @contextmanager
    def _measure(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        try:
            yield
        finally:
            self.zones.append(Zone(name, threading.current_thread().name, start, time.perf_counter() - start))

    def costliest(self, count: int) -> list[tuple[str, int]]:
        """Zone names with their total nanoseconds, largest first."""
        totals: Counter[str] = Counter()
        for zone in self.zones:
            totals[zone.name] += round(zone.seconds * 1e9)
        return totals.most_common(count)

    def chrome_trace(self) -> str:
        """The zones in the Trace Event Format, which Perfetto and Chrome open."""
        threads: dict[str, int] = {}
        events: list[dict[str, object]] = []
        for name, thread, start, seconds in self.zones:
            number = threads.setdefault(thread, len(threads))
            events.append({"name": name, "ph": "X", "pid": 0, "tid": number, "ts": start * 1e6, "dur": seconds * 1e6})
        for thread, number in threads.items():
            events.append({"name": "thread_name", "ph": "M", "pid": 0, "tid": number, "args": {"name": thread}})
        return json.dumps({"traceEvents": events})
