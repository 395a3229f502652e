"""A model's animations, as keyframes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from cinder.core.arrays import Array


class Channel(NamedTuple):
    node: int
    """A position in the model's `nodes`."""
    path: str
    """`translation`, `rotation`, `scale` or `weights`."""
    interpolation: str
    """`STEP`, `LINEAR` or `CUBICSPLINE`."""
    times: Array
    """(keys,) float32 seconds, which never fall."""
    values: Array
    """(keys, 1, width) float32 or, for a cubic spline, (keys, 3, width): in-tangent, value and out-tangent."""


@dataclass(frozen=True, eq=False)
class Clip:
    name: str
    """The file's or, where it has none, `clipINDEX`."""
    channels: Sequence[Channel]

    @property
    def duration(self) -> float:
        return max((float(channel.times[-1]) for channel in self.channels), default=0.0)
