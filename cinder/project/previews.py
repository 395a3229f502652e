"""How the editor and the overlay show a plug-in's components and assets. Declaring these imports neither."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from cinder.core.arrays import Array


@dataclass(frozen=True)
class Icon:
    """Marks a component that has a place but no surface to click. The editor shows it in the scene and in the tree."""

    glyph: str
    """The character to show."""
    color: str = "#e6e3df"
    """Its colour, such as "#ffcc00"."""

    @property
    def is_valid(self) -> bool:
        is_text = isinstance(self.glyph, str) and isinstance(self.color, str)
        return is_text and len(self.glyph) == 1 and bool(re.fullmatch(r"#[0-9a-fA-F]{6}", self.color))


@dataclass(frozen=True, kw_only=True)
class Preview:
    """What the overlay's list of assets shows of one asset."""

    facts: Mapping[str, object] = field(default_factory=dict)
    """Text to show, by label."""
    wave: Array | None = None
    """A row of samples between -1 and 1."""
