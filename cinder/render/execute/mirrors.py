"""Arrays that are kept on both sides of the bus. Only what has changed is uploaded."""

from typing import Any

import numpy as np

from cinder.core.arrays import Array, Runs, grown
from cinder.gfx.device import Device, GrowingBuffer
from cinder.render.execute import kernels
from cinder.render.execute.inputs import Poses

_MOST_RUNS = 32  # uploads to one buffer in a frame


class Table:
    """Records in a storage buffer."""

    def __init__(self, device: Device, label: str, dtype: Any) -> None:
        self.rows = np.zeros(0, dtype)
        self.end = 0
        self.gpu = GrowingBuffer(device, label, "STORAGE")
        self.touched: list[Array] = []
        """Add the rows that you write."""
        self._runs = Runs()
        self._longest = 0  # of the runs whose two ends stand for them in `touched`

    def reserve(self, end: int) -> None:
        self.rows, self.end = grown(self.rows, end), max(end, self.end)

    def take(self, count: int, length: int) -> Array:
        """The first rows of `count` runs."""
        firsts = self._runs.take(count, length)
        self.reserve(self._runs.end)
        return firsts

    def release(self, firsts: Array, lengths: Array) -> None:
        self._runs.release(firsts.astype(np.int64), lengths.astype(np.int64))

    def write(self, firsts: Array, values: Array) -> None:
        """A run of floats for each."""
        kernels.write_runs(self.rows, firsts, np.ascontiguousarray(values, np.float32))
        self.touched += [firsts, firsts + (values.shape[1] - 1)]
        self._longest = max(self._longest, values.shape[1])

    def upload(self) -> None:
        rows = np.sort(np.concatenate(self.touched, axis=None), kind="stable")
        self.touched.clear()
        if len(rows):
            ends = np.flatnonzero(rows[1:] - rows[:-1] > max(self.end // _MOST_RUNS + 1, self._longest))
            self.gpu.update(
                self.rows[: self.end], np.column_stack([rows[np.append(0, ends + 1)], rows[np.append(ends, -1)] + 1])
            )


class Transforms:
    """The world matrices as they were in some frame."""

    def __init__(self, device: Device) -> None:
        self.gpu = GrowingBuffer(device, "transforms", "STORAGE")
        self._entities = self._since = 0
        self._runs = np.zeros((_MOST_RUNS + 1, 2), np.int64)

    def is_behind(self, poses: Poses) -> bool:
        return poses.last_changed > self._since or len(poses.matrices) != self._entities

    def catch_up(self, poses: Poses) -> None:
        count = kernels.changed_runs(poses.blocks, poses.stamps[: self._entities], self._since, self._runs[:-1])
        if len(poses.matrices) > self._entities:
            self._runs[count], count = (self._entities, len(poses.matrices)), count + 1
        self.gpu.update(poses.matrices, self._runs[:count])
        self._since, self._entities = poses.last_changed, len(poses.matrices)
