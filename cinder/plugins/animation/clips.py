"""Clips packed into flat arrays for the kernels."""

from collections.abc import Sequence

import numpy as np

from cinder.extend import Array, Clip, ModelData
from cinder.plugins.animation.baking import rest_value, unit_keys
from cinder.plugins.animation.tables import CHANNEL, INTERPOLATIONS, PATHS, TARGET


class PackedClips:
    """A pose of these clips holds only the targets that some of them animate, and ends with a zero."""

    def __init__(self, model: ModelData, clips: Sequence[Clip]) -> None:
        widths: dict[tuple[int, str], int] = {}
        for clip in clips:
            for node, path, _, _, values in clip.channels:
                widths[node, path] = max(widths.get((node, path), 0), values.shape[2])
        offsets = np.cumsum([0, *widths.values()]).tolist()
        rows = [
            (node, PATHS.index("weights" if "." in path else path), at, widths[node, path])
            for (node, path), at in zip(widths, offsets, strict=False)
        ]
        self.targets = np.array(rows, TARGET)
        self.paths = [path for _, path in widths]
        """Of each target. To the kernels, a fitting's numbers are like morph weights."""
        self.rest = _joined([*(rest_value(model, *target, width) for target, width in widths.items()), np.zeros(1)])
        self._pack(clips, {target: number for number, target in enumerate(widths)})

    def _pack(self, clips: Sequence[Clip], numbers: dict[tuple[int, str], int]) -> None:
        timelines: dict[bytes, int] = {}
        channels, values, firsts, time_count, value_count = [], [], [0], 0, 0
        for clip in clips:
            own = {}  # of two channels for one target, the later counts
            for channel in clip.channels:
                target, keys = numbers[channel.node, channel.path], unit_keys(channel)
                if (timeline := channel.times.tobytes()) not in timelines:
                    timelines[timeline], time_count = time_count, time_count + len(keys)
                if missing := self.targets["width"][target] - keys.shape[2]:
                    keys = np.pad(keys, ((0, 0), (0, 0), (0, missing)))
                interpolation = INTERPOLATIONS.index(channel.interpolation)
                own[target] = (target, interpolation, timelines[timeline], len(keys), value_count)
                values.append(keys.ravel())
                value_count += keys.size
            channels += sorted(own.values(), key=lambda row: row[2])
            firsts.append(len(channels))
        self.firsts = np.array(firsts, np.int64)
        self.channels = np.array(channels, CHANNEL)
        self.times = _joined([np.frombuffer(timeline, np.float32) for timeline in timelines])
        self.values = _joined(values)


def _joined(parts: Sequence[Array]) -> Array:
    return np.concatenate([np.zeros(0, np.float32), *parts], dtype=np.float32)
