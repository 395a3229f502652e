"""What the UI tells the game."""

from dataclasses import dataclass


@dataclass(frozen=True)
class UiEvent:
    """Sent after the control has written what it writes."""

    kind: str
    """`press` (a button or a list's row), `change` (any other control), `back` (a menu) or `focus`."""
    name: str
    """The element's."""
    action: str
    """Its `action`, which is its name unless the manifest says otherwise."""
    index: int | None = None
    """Which of a list's `items`."""
