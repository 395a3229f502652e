"""What the debug overlay has changed of a pipeline. It goes by declaration, so a reloaded pipeline starts afresh."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from cinder.render.graph.pipeline import PassDecl

TUNING = "the tuning"
"""Its place among a frame's variables. No expression can spell it."""


class Tuning(NamedTuple):
    """Replace it to change it."""

    switches: Mapping[PassDecl, bool] = {}
    """In place of `when`."""
    params: Mapping[PassDecl, Mapping[str, Any]] = {}
    previewed: frozenset[str] = frozenset()
    """Resources to keep until the frame's end."""


UNTUNED = Tuning()
