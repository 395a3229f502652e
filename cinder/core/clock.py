"""Time sources, and the accumulator that turns frame times into fixed steps."""

import time
from typing import Protocol

TICK_RATE = 60
TICK = 1 / TICK_RATE
MAX_TICKS_PER_FRAME = 8
SLOWEST_REPLAY = 0.01


class Clock(Protocol):
    def now(self) -> float:
        """Seconds since any fixed moment."""


class RealClock:
    def now(self) -> float:
        return time.perf_counter()


class ManualClock:
    """A clock that moves only when told to, for running a game at a chosen frame rate in a test."""

    def __init__(self) -> None:
        self._now = 0.0

    def now(self) -> float:
        return self._now

    def advance(self, seconds: float) -> None:
        self._now += seconds


class Stepper:
    """Says how many ticks each frame owes. With no clock, every frame is exactly one tick."""

    def __init__(self, clock: Clock | None, *, owed: float = 0.0) -> None:
        self._clock = clock
        self._last = clock.now() if clock else 0.0
        self.owed = owed if clock else 0.0
        self.alpha = 1.0
        """How far the display is from the last tick but one (0) to the last (1)."""

    def advance(self) -> tuple[float, int]:
        """This frame's `dt` and number of ticks. Time past the cap is dropped, so slow ticks cannot pile up."""
        if self._clock is None:
            return TICK, 1
        now = self._clock.now()
        dt = min(max(now - self._last, 0.0), MAX_TICKS_PER_FRAME * TICK)
        self._last = now
        self.owed += dt * TICK_RATE
        ticks = min(int(self.owed + 1e-6), MAX_TICKS_PER_FRAME)  # four 240 Hz frames must add up to a whole tick
        self.owed -= ticks
        self.alpha = min(max(self.owed, 0.0), 1.0)
        return dt, ticks
