"""Time sources, and the accumulator that turns frame times into fixed steps."""

import math
import time
from dataclasses import dataclass
from typing import Protocol

USUAL_TICK_RATE = 60
TICK_RATES = range(10, 1001)
_MOST_TICKS = 8  # in a frame, at the usual rate
SLOWEST_REPLAY = 0.01
MOST_TIME_SCALE = 64


@dataclass(frozen=True)
class TickRate:
    """`context.get(TickRate)`: how often this simulation ticks."""

    per_second: int = USUAL_TICK_RATE

    @property
    def seconds(self) -> float:
        """The length of a tick."""
        return 1 / self.per_second

    @property
    def waiting_ticks(self) -> int:
        """For which an event waits: never less than a second."""
        return max(USUAL_TICK_RATE, self.per_second)

    @property
    def most_in_frame(self) -> int:
        """A higher rate allows more, so that a game slows down at the same frame rate."""
        return max(_MOST_TICKS, math.ceil(_MOST_TICKS * self.per_second / USUAL_TICK_RATE))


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
        """Moves the clock on. Call it before each frame."""
        self._now += seconds


class Stepper:
    """Says how many ticks each frame owes. With no clock, every frame is exactly one tick."""

    def __init__(self, clock: Clock | None, rate: TickRate, *, owed: float = 0.0) -> None:
        self._clock = clock
        self._rate, self._tick, self._most = rate.per_second, rate.seconds, rate.most_in_frame
        self._last = clock.now() if clock else 0.0
        self.owed = owed
        self.alpha = 1.0
        """How far the display is from the last tick but one (0) to the last (1)."""

    def advance(self, scale: float = 1.0) -> tuple[float, int]:
        """This frame's real seconds and its ticks. Time past the cap is dropped, so slow ticks cannot pile up."""
        if self._clock is None:
            if scale == 1:
                self.owed, self.alpha = 0.0, 1.0
                return self._tick, 1
            dt = self._tick
        else:
            now = self._clock.now()
            dt, self._last = min(max(now - self._last, 0.0), self._most * self._tick), now
        self.owed += dt * self._rate * scale
        ticks = min(int(self.owed + 1e-6), math.ceil(self._most * scale))  # four 240 Hz frames add up to a whole tick
        self.owed -= ticks
        if self._clock or ticks or self.alpha < 1:  # what has been shown at its last tick must not go back
            self.alpha = min(max(self.owed, 0.0), 1.0)
        return dt, ticks
