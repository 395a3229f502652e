"""An animation manifest, compiled. It names clips and joints, and fits any model that has them."""

import math
import zlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from cinder import AssetError, FileError
from cinder.extend import (
    AssetServer,
    Code,
    Diagnostic,
    Expression,
    Keys,
    Manifest,
    ModelData,
    constant,
    names_a_file,
    suggest,
)
from cinder.plugins.animation.borrowing import borrowed

BASE = "base"
ZERO, ONE = constant(0), constant(1)


class Parameter(NamedTuple):
    default: float | bool
    trigger: bool = False
    smoothing: float = 0.0


@dataclass(frozen=True)
class Motion:
    """A clip, or a blend of `points` at (`x`, `y`)."""

    clip: str | None = None
    points: tuple["Motion", ...] = ()
    x: Expression = ZERO
    y: Expression = ZERO
    at: tuple[float, float] = (0.0, 0.0)
    speed: float = 1.0


class Transition(NamedTuple):
    target: str
    when: Expression
    fade: float
    interruptible: bool
    sync: bool


@dataclass(frozen=True)
class State:
    motion: Motion | None = None
    mode: str | None = None
    """None leaves it to the animator."""
    speed: Expression = ONE
    root_motion: bool = True
    transitions: tuple[Transition, ...] = ()


@dataclass(frozen=True)
class Layer:
    name: str
    states: Mapping[str, State]
    start: str
    from_any: tuple[Transition, ...] = ()
    weight: Expression = ONE
    mask: Mapping[str, float] | None = None
    additive: bool = False
    reference: str | None = None


class RootMotion(NamedTuple):
    joint: str
    yaw: bool


class Mention(NamedTuple):
    """A place where the manifest names a `clip` or a `joint`, or gives the time of an `event` in a clip."""

    what: str
    name: str
    keys: Keys
    at_key: bool = False
    time: float = 0.0


@dataclass(frozen=True, eq=False)
class Graph:
    layers: tuple[Layer, ...]
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    events: Mapping[str, tuple[tuple[float, str], ...]] = field(default_factory=dict)
    """By clip: seconds and name, in order."""
    root: RootMotion | None = None
    mentions: tuple[Mention, ...] = ()
    manifest: Manifest | None = None

    @cached_property
    def parameter_keys(self) -> list[int]:
        return keys_of(self.parameters)

    @cached_property
    def state_keys(self) -> dict[tuple[str, str], int]:
        """By the names of the layer and the state."""
        names = [(layer.name, name) for layer in self.layers for name in layer.states]
        return dict(zip(names, keys_of(map("/".join, names)), strict=True))

    @cached_property
    def borrowed(self) -> list[str]:
        """The clips of other files."""
        return sorted({each.name for each in self.mentions if each.what == "clip" and names_a_file(each.name)})

    def faults_with(self, model: ModelData, file: str, assets: AssetServer) -> Iterator[Diagnostic]:
        """What the manifest asks of the model, from the file of this name, that it does not have."""
        durations = {clip.name: clip.duration for clip in reversed(model.clips)}
        for name in self.borrowed:
            assert self.manifest is not None
            try:
                durations[name] = borrowed(assets, model, name).duration
            except (AssetError, FileError) as error:
                durations[name], first = math.inf, next(each for each in self.mentions if each.name == name)
                yield Diagnostic(Code.ASSET, str(error), self.manifest.locate(first.keys, at_key=first.at_key))
        known = {"clip": list(durations)[::-1], "joint": [node.name for node in model.nodes]}
        for what, name, keys, at_key, time in self.mentions:
            assert self.manifest is not None
            if what != "event" and name not in known[what]:
                where = self.manifest.locate(keys, at_key=at_key)
                yield Diagnostic(Code.UNKNOWN_NAME, f"{file} has no {what} `{name}`", where, suggest(name, known[what]))
            elif time > durations.get(name, time) + 0.005:  # a duration rounded to hundredths means the end
                message = f"the event is at {time:g} s, and `{name}` of {file} lasts {durations[name]:.3f} s"
                yield Diagnostic(Code.RANGE, message, self.manifest.locate(keys))


def graph_of_clips(model: ModelData) -> Graph:
    """What an animator with no graph plays: a state for each clip, and one with no name for the rest pose."""
    states = {"": State()} | {clip.name: State(Motion(clip.name)) for clip in model.clips}
    return Graph((Layer(BASE, states, ""),))


def keys_of(names: Iterable[str]) -> list[int]:
    """Distinct numbers from 1 that depend on the names, and that a float32 holds exactly. Saves store them."""
    keys: dict[int, None] = {}
    for name in names:
        key = zlib.crc32(name.encode(errors="replace")) % 0xFFFFFF + 1
        while key in keys:
            key = key % 0xFFFFFF + 1
        keys[key] = None
    return list(keys)
