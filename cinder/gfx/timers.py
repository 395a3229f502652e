"""How long each pass took on the GPU, where the device has timestamps."""

from collections import Counter
from typing import Any

import numpy as np

from cinder.gfx import native
from cinder.gfx.device import Device

_CAPACITY = 1024  # passes a frame; later ones are not timed


class PassTimers:
    def __init__(self, device: Device) -> None:
        self._device = device
        self._names: list[str] = []
        self._queries: Any = None
        self._writes: list[Any] = []
        if "timestamp-query" in device.features:
            self._queries = device.raw.create_query_set(type="timestamp", count=2 * _CAPACITY)

    def begin_frame(self) -> None:
        self._names.clear()

    def writes(self, name: str) -> Any:
        """The timestamps of one pass, whose time is added to `name`; or None."""
        number = len(self._names)
        if self._queries is None or number == _CAPACITY:
            return None
        self._names.append(name)
        if number == len(self._writes):
            self._writes.append(native.timestamp_writes(self._queries, 2 * number))
        return self._writes[number]

    def milliseconds(self) -> dict[str, float]:
        """For the last frame. This waits for the GPU."""
        if not self._names:
            return {}
        buffer = self._device.buffer("timestamps", 16 * len(self._names), "QUERY_RESOLVE|COPY_SRC")
        with self._device.commands("reading timestamps") as encoder:
            encoder.resolve_query_set(self._queries, 0, 2 * len(self._names), buffer.raw, 0)
        stamps = self._device.read_buffer(buffer).view(np.int64).reshape(-1, 2)
        buffer.free()
        totals: Counter[str] = Counter()
        for name, (start, end) in zip(self._names, stamps.tolist(), strict=True):
            totals[name] += max(end - start, 0)
        return {name: ticks * native.timestamp_period(self._device.queue) / 1e6 for name, ticks in totals.items()}

    def close(self) -> None:
        if self._queries is not None:
            self._queries.destroy()
