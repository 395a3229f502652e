"""How much each pass drew, of which only the GPU knows most."""

from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np

from cinder.gfx.commands import INDIRECT_BYTES
from cinder.gfx.device import Device
from cinder.render.execute.steps import ReadyStep


class DrawCounts(NamedTuple):
    """By pass."""

    draws: Counter[str]
    meshes: Counter[str]


def count_draws(device: Device, steps: Iterable[ReadyStep], *, waits: bool) -> DrawCounts:
    counts, read = DrawCounts(Counter(), Counter()), cache(device.read_buffer)
    for step in steps:
        name, drawn = step.step.name, step.recording.drawn
        counts.draws[name] += drawn.draws + (0 if waits else len(drawn.indirect))
        counts.meshes[name] += drawn.meshes
        for buffer, first, count in drawn.indirect if waits else ():
            own = read(buffer)[first * INDIRECT_BYTES : (first + count) * INDIRECT_BYTES]
            instances = own.view(np.uint32).reshape(count, -1)[:, 1]
            counts.draws[name] += int(np.count_nonzero(instances))
            counts.meshes[name] += int(instances.sum())
    return counts
