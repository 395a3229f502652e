"""The Animator, and the events that its graph sends."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from cinder import Component, Entity, fields
from cinder.extend import Array, DoubleWeights, Number, Texts, Weights, names_a_file
from cinder.plugins.animation.tables import LAG, LAYER, MAX_LAYERS, MAX_PARAMETERS, MODES, PARAMETER


class _Parameters(fields.String):
    """Takes a table of numbers and truth values, and holds it as JSON."""

    expected = "a table of numbers and truth values"

    if TYPE_CHECKING:

        def __set__(self, instance: Any, value: Mapping[str, Number | np.bool_] | Texts) -> None: ...

    def coerce(self, value: Any, *, in_range: bool = True) -> Array:
        if isinstance(value, Mapping):
            plain = {name: item.item() if isinstance(item, np.generic) else item for name, item in value.items()}
            texts = super().coerce(json.dumps(plain, sort_keys=True, default=str))
        else:
            texts = super().coerce(value)
        if any(parse_parameters(text) is None for text in set(texts.flat)):
            raise self.wrong_type(value)
        return texts


class _OwnClips:
    def __contains__(self, text: object) -> bool:
        return not (isinstance(text, str) and names_a_file(text))


class _Clip(fields.Asset):
    """A name, which is a path only if it names a model's file."""

    expected, keywords = fields.String.expected, _OwnClips()


def parse_parameters(text: str) -> dict[str, float | bool] | None:
    try:
        table = json.loads(text or "{}")
    except (ValueError, RecursionError):
        return None
    fits = isinstance(table, dict) and all(isinstance(v, int | float) and abs(v) < 3e38 for v in table.values())
    return table if fits else None


@fields.checked
class Animator(Component):
    """Animates the entity's `Model` once a tick, with one of its clips or with a graph of states."""

    clip: _Clip = _Clip(
        doc="One of the model's clips, or `FILE#NAME`. Changing it crossfades, and none is the rest pose."
    )
    graph: fields.Asset = fields.Asset(doc="An animation manifest, in place of `clip`.")
    state: fields.String = fields.String(
        doc="The graph's current state. Setting it starts in, or crossfades to, another."
    )
    initial: _Parameters = _Parameters(doc="The graph's parameters at the start, where they differ: `{ speed = 2 }`.")
    mode: fields.Enum = fields.Enum(MODES, doc="What `clip` does at its end. Each state of a graph has its own.")
    speed: fields.Float = fields.Float(
        1.0, doc="Multiplies the rate of play. 0 pauses, and a negative speed plays backwards."
    )
    time: fields.Float = fields.Float(0.0, min=0, doc="Seconds into the clip or state. Setting it seeks.")
    fade: fields.Float = fields.Float(0.2, min=0, doc="Seconds of crossfade when the game sets `clip` or `state`.")
    finished: fields.Bool = fields.Bool(False, doc="Whether the clip or state has played to its end.")
    stored_parameters: Weights = Weights(MAX_PARAMETERS * PARAMETER.itemsize // 4, doc="The engine's own, for saves.")
    stored_layers: Weights = Weights(MAX_LAYERS * LAYER.itemsize // 4, doc="The engine's own, for saves.")
    stored_lags: DoubleWeights = DoubleWeights(MAX_LAYERS * LAG.itemsize // 8, doc="The engine's own, for saves.")
    stored_clips: fields.String = fields.String(doc="The engine's own, for saves.")


@dataclass(frozen=True)
class AnimationEvent:
    """Sent when a graph plays across one of the moments under its `events`."""

    entity: Entity
    """The entity that has the `Animator`."""
    name: str
    """The event's name in the graph."""
    clip: str
    """The clip that was playing."""
