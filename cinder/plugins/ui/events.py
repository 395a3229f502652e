"""What the UI tells the game."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class UiEvent:
    """An event: the player has used a control. It is sent after the control has written its value."""

    kind: str
    """`press` (a button or a list's row), `change` (any other control), `back` (a menu), `focus` or `drop`."""
    name: str
    """The element's name."""
    action: str
    """Its `action`, which is its name unless the manifest says otherwise."""
    index: int | None = None
    """Which of a list's `items`, or of the repeats of an `each`."""
    player: int = field(default=0, compare=False)
    """The number of the player who did it."""
    item: str = field(default="", compare=False)
    """What `it` is there, as text: an entity's or a row's name, or an array's item."""
    entity: int = field(default=0, compare=False)
    """The id of `it`, where that is an entity."""
    dragged: str = field(default="", compare=False)
    """For a `drop`, the element that was dragged, as in `slot[2]`."""
