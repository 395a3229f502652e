"""A compiled `ui` manifest."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from cinder.extend import Registry

Color = tuple[float, float, float, float]
"""Linear, and not premultiplied."""
Formula = Callable[[Mapping[Any, Any]], Any]

CONTAINERS = frozenset({"group", "panel", "menu", "list"})
CONTROLS = frozenset({"button", "slider", "toggle", "choice", "binding"})
INHERITED = ("font", "font_size", "bold", "color", "accent", "shadow", "enabled")
MOST_ELEMENTS = 2000
"""In a manifest, and also the most rows that a list shows."""


class Share(NamedTuple):
    """A length written as a percentage of the parent's."""

    fraction: float


class Slot(NamedTuple):
    """One of the player's bindings. It is also the name under which its label is read."""

    action: str
    number: int = 0
    part: str | None = None
    context: str | None = None


@dataclass(frozen=True, eq=False)
class Element:
    name: str
    type: str
    when: Formula | None
    fixed: Mapping[str, Any]
    """Its keys that are constants, over its style's and its type's."""
    formulas: Mapping[str, Formula]
    """The rest."""
    sets: Mapping[str, Formula]
    """What pressing a button, or going back from a menu, writes."""
    children: "tuple[Element, ...]"


@dataclass(frozen=True, eq=False)
class UiPlan:
    size: tuple[float, float]
    theme: Mapping[str, Any]
    values: Mapping[str, Any]
    controls: Mapping[str, str]
    """The command that each physical control gives."""
    roots: tuple[Element, ...]
    elements: Mapping[str, Element]

    @cached_property
    def has_pointer_targets(self) -> bool:
        """Whether the mouse can use anything outside the menus. If not, moving it in the game costs nothing."""
        waiting = [root for root in self.roots if root.type != "menu"]
        for element in waiting:
            waiting += element.children
        return any(element.type in CONTROLS or element.type == "list" for element in waiting)


@dataclass(frozen=True)
class ProjectNames:
    """What a project declares, which a UI can refer to."""

    registry: Registry
    variables: Mapping[str, Any]
    choices: Mapping[str, Sequence[Any]]
    bindings: Mapping[tuple[str, str], list[tuple[str, ...]]]
    """By context and action: each binding's parts, which it has if it is a `dpad` or an `axis`."""
    has_entity: Callable[[str], bool] = field(compare=False)
    """Whether the game could ever have one of this name."""
