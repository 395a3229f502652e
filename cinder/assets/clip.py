"""A model's animations, as keyframes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from cinder.core.arrays import Array


class Channel(NamedTuple):
    node: int
    """A position in the model's `nodes`."""
    path: str
    """`translation`, `rotation`, `scale` or `weights`; or `COMPONENT.FIELD.N`, for a fitting's numbers from the Nth."""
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


def clip_called(clips: Sequence[Clip], name: str) -> Clip | None:
    """Blender's `OBJECT|ACTION` finds `ACTION` too, and no name finds a file's only clip."""
    named = {clip.name: clip for clip in clips}
    return clips[0] if not name and len(clips) == 1 else named.get(name) or named.get(name.rpartition("|")[2])


def names_a_file(clip: str) -> bool:
    """Whether a clip is given as `FILE#NAME` or `FILE`."""
    return bool(re.search(r"(?i)\.(gltf|glb|fbx)(#|$)", clip))
