"""What runs the mixer: a device while there is one, and otherwise the game's clock."""

import math
import time

from cinder import PlatformError, SubsystemContext
from cinder.extend import Array
from cinder.plugins.audio.device import Device
from cinder.plugins.audio.mixer import Mixer
from cinder.plugins.audio.streams import LEAST_AHEAD, MOST_AHEAD, Stream

_FEEDING_PERIOD = 0.1
_SECONDS_BETWEEN_TRIES = 3.0
_DRAIN = 0.09  # a ramp, and the periods that a device holds


class Output:
    def __init__(self, mixer: Mixer, context: SubsystemContext) -> None:
        self.device: Device | None = None
        self.streams: dict[int, Stream] = {}
        """By emitter. Only the main thread changes this."""
        self._mixer = mixer
        self._context = context
        self._feeding = self._is_lost = False
        self._open_at = 0.0  # by the monotonic clock
        self._mixed = 0

    def frames_heard(self, frames: int) -> int:
        """How many frames have been played since the last call, while the game's clock counted `frames`."""
        before, self._mixed = self._mixed, int(self._mixer.state["mixed"])
        return frames if self.device is None else self._mixed - before

    def run(self, frames: int, live: bool) -> Array | None:
        """Without a device, mixes the next frames and returns them. Sounds then still end when they should."""
        if live and self.device is None and time.monotonic() >= self._open_at:
            self._open()
        if self.device is not None and (not live or self.device.is_lost()):
            self.close()
            if live:
                self._is_lost, self._open_at = True, 0.0
                self._context.log.warning("the audio device has gone, so the game has no sound until there is another")
        if self.device is None:
            for stream in self.streams.values():
                stream.fill(LEAST_AHEAD)
            return self._mixer.render(frames)
        if self.streams and not self._feeding:
            self._feeding = True
            self._context.start_thread(self._feed)
        return None

    def drain(self) -> None:
        """Waits until the last commands have been heard."""
        time.sleep(_DRAIN)

    def close(self) -> None:
        if self.device is not None:
            self.device.close()
            self.device = None

    def _open(self) -> None:
        self._open_at = time.monotonic() + _SECONDS_BETWEEN_TRIES if self._is_lost else math.inf
        try:
            self.device = Device(self._mixer, self._context.config.get("backend"))
            self._mixed = int(self._mixer.state["mixed"]) if self._is_lost else self._mixed
            self._context.log.info(f"audio plays through {self.device.backend}")
        except PlatformError as error:
            if not self._is_lost:
                self._context.log.warning(f"{error}, so the game goes on without sound")

    def _feed(self) -> None:
        """On a thread of its own, so that music plays on while the main thread loads a level."""
        while self.device is not None and not self._context.stopping.is_set():
            for stream in self.streams.copy().values():
                stream.fill(MOST_AHEAD)
            self._context.stopping.wait(_FEEDING_PERIOD)
        self._feeding = False
