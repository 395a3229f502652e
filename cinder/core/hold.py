"""Stopping the game while the engine's frames go on."""

from cinder.core.clock import Clock, TickRate


class Hold:
    """While it has a reason, frames poll events, propagate and render, and run none of the game's code."""

    def __init__(self) -> None:
        self.reasons: set[str] = set()
        """Each tool adds and discards its own. A change counts from the next frame."""
        self.active = False
        """Whether the frame under way is held."""
        self._steps = 0

    def step(self) -> None:
        """Lets one whole frame of one tick through."""
        self._steps += 1

    def begin_frame(self) -> bool:
        """Settles `active`, and returns whether this frame is a step."""
        stepping = bool(self.reasons) and self._steps > 0
        self._steps = self._steps - 1 if stepping else 0
        self.active = bool(self.reasons) and not stepping
        return stepping


class GameClock:
    """A clock less the time spent held, so that no ticks are owed when a hold ends."""

    def __init__(self, clock: Clock, rate: TickRate) -> None:
        self._clock, self._tick = clock, rate.seconds
        self._read = clock.now()
        self._withheld = 0.0

    def now(self) -> float:
        return self._read - self._withheld

    def follow(self, *, held: bool, stepping: bool) -> float:
        """Reads the real clock, and returns the seconds since it last did."""
        before, self._read = self._read, self._clock.now()
        if held or stepping:
            self._withheld += self._read - before - self._tick * stepping
        return self._read - before
