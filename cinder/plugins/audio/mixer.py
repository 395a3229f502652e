"""The memory that the mixer's kernel works on, and the main thread's end of its command ring."""

import numpy as np

from cinder.extend import Array
from cinder.plugins.audio import dsp
from cinder.plugins.audio.plan import RATE, BusPlan, MixerPlan

_KAISER_BETA = 6.5  # about 65 dB between what passes and what does not


class Mixer:
    """Either a device calls the kernel or `render` does, never both. Close the device before letting go of this."""

    def __init__(self, plan: MixerPlan, settings: Array) -> None:
        """`settings` is each bus's gain and cut-off, as they are at the start."""
        count = 2 * plan.voices + 8  # those that lose their place need a moment to fade out
        self.ring, self.voices = np.zeros(dsp.RING, dsp.COMMAND), np.zeros(count, dsp.VOICE)
        buses = np.concatenate([_bus(bus, plan.numbers) for bus in plan.buses])
        buses["volume"] = buses["gain"] = settings[:, 0]
        self._arrays = {
            "ring": self.ring,
            "orders": np.zeros(count, dsp.COMMAND),
            "voices": self.voices,
            "buses": buses,
            "blocks": np.zeros((len(buses), 2, dsp.BLOCK), np.float32),
            "scratch": np.zeros(dsp.WINDOW + 2 * dsp.BLOCK, np.float32),
            "filters": _filters(),
        }
        self._memory = np.zeros(1, dsp.STATE)
        self.state = state = self._memory[0]
        for name, array in self._arrays.items():
            state[name] = array.ctypes.data
        state["voice_count"], state["bus_count"] = count, len(buses)
        state["ceiling"], state["release"] = plan.ceiling, plan.release * RATE
        state["limit"], state["total"], state["delayed"][:, 2] = 1, dsp.LOOKAHEAD, 1
        self.address: int = self._memory.ctypes.data
        self._stand_in = np.full(dsp.USER_DATA + 1, self.address, np.int64)  # all that the kernel reads of a device
        self._most_commands = count + len(buses)

    def begin(self) -> int | None:
        """Where the next command goes, or None if the ring has no room for one to every voice and bus."""
        head, tail = int(self.state["head"]), int(self.state["tail"])
        dsp.fence()
        return head if head - tail + self._most_commands <= dsp.RING else None

    def publish(self, head: int) -> None:
        """The kernel sees the commands all at once, so sounds that start in one frame start on one sample."""
        dsp.fence()
        self.state["head"] = head

    def render(self, frames: int) -> Array:
        """Mixes on this thread, giving (frames, 2) float32."""
        output = np.empty((frames, 2), np.float32)
        dsp.render.ctypes(self._stand_in.ctypes.data, output.ctypes.data, 0, frames)
        return output


def _bus(plan: BusPlan, numbers: dict[str, int]) -> Array:
    bus, duck = np.zeros(1, dsp.BUS), plan.duck
    bus["parent"] = numbers[plan.parent]
    bus["ducked_by"] = np.uint64(sum({1 << numbers[name] for name in duck.by})).view(np.int64)
    bus["duck_volume"], bus["threshold"] = duck.volume, duck.threshold
    bus["attack"], bus["release"] = max(duck.attack * RATE, dsp.RAMP), max(duck.release * RATE, dsp.RAMP)
    return bus


def _filters() -> Array:
    """Steps by phases by taps: a sinc under a Kaiser window, for each place between two frames. Each sums to 1."""
    offsets = np.arange(dsp.TAPS) + 1 - dsp.TAPS // 2 - np.arange(dsp.PHASES)[:, None] / dsp.PHASES
    window = np.i0(_KAISER_BETA * np.sqrt(1 - (2 * offsets / dsp.TAPS) ** 2))
    filters = np.sinc(offsets / np.reshape(dsp.FILTER_STEPS, (-1, 1, 1))) * window
    spare = np.empty(filters.size + dsp.TAPS, np.float32)
    aligned = spare[-spare.ctypes.data % 64 // 4 :][: filters.size]  # so that each filter is one cache line
    aligned[:] = (filters / filters.sum(axis=-1, keepdims=True)).ravel()
    return aligned
