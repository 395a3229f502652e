"""How long each pass took on the GPU, where the device has timestamps."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from cinder.gfx import native
from cinder.gfx.device import MOST_TIMED, Device


class PassTimers:
    def __init__(self, device: Device) -> None:
        self._device = device
        self._queries: Any = None
        self.timestamps: native.Timestamps | None = None

    def start(self) -> None:
        """From the next frame on. Timestamps slow some GPUs, so a window has none until somebody asks."""
        if self._queries is None and "timestamp-query" in self._device.features:
            self._queries = self._device.raw.create_query_set(type="timestamp", count=2 * (MOST_TIMED + 1))
            self.timestamps = native.Timestamps(self._queries)

    def milliseconds(self, names: Sequence[str]) -> dict[str, float]:
        """For the last frame, whose timed passes had these names. This waits for the GPU."""
        if not (names := names[:MOST_TIMED]):
            return {}
        buffer = self._device.buffer("timestamps", 16 * len(names), "QUERY_RESOLVE|COPY_SRC")
        with self._device.commands("reading timestamps") as encoder:
            encoder.resolve_query_set(self._queries, 0, 2 * len(names), buffer.raw, 0)
        stamps = self._device.read_buffer(buffer).view(np.int64).reshape(-1, 2)
        buffer.free()
        totals: Counter[str] = Counter()
        for name, (start, end) in zip(names, stamps.tolist(), strict=True):
            totals[name] += max(end - start, 0)
        if not any(totals.values()):  # Metal may write none
            return {}
        return {name: ticks * native.timestamp_period(self._device.queue) / 1e6 for name, ticks in totals.items()}

    def close(self) -> None:
        if self._queries is not None:
            self._queries.destroy()
