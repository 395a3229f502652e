"""A compiled `ui` manifest."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from cinder.extend import Effects, Field, Formula, color_from_text

Color = tuple[float, float, float, float]
"""Linear, and not premultiplied."""
Key = tuple[str, tuple[int, ...]]
"""An element's name, and its number in each repetition that it is part of."""

CONTAINERS = frozenset({"group", "panel", "menu", "list"})
CONTROLS = frozenset({"button", "slider", "toggle", "choice", "binding", "field"})
INHERITED = ("font", "font_size", "bold", "color", "accent", "shadow", "enabled", "player")
MOST_ELEMENTS = 2000
"""In a manifest, with its templates expanded."""
MOST_NODES = 100_000
"""With every repetition."""
_MAGENTA = (1.0, 0.0, 1.0, 1.0)


def clamped(number: float, low: float, high: float) -> float:
    """NaN counts as 0."""
    return min(max(number if number == number else 0.0, low), high)


def as_color(value: Any) -> Color:
    """Of `#rrggbb`, a name or linear numbers. A string from an expression may be none, and is shown as magenta."""
    numbers = (color_from_text(value) or _MAGENTA) if isinstance(value, str) else value
    red, green, blue, alpha = (clamped(number, 0.0, 1.0) for number in (*numbers, 1.0)[:4])
    return red, green, blue, alpha


def spelt(key: Key) -> str:
    return key[0] + "".join(f"[{number}]" for number in key[1])


class Share(NamedTuple):
    """A length written as a percentage of the parent's."""

    fraction: float


class Grasp(NamedTuple):
    """What is dragged. Its key changes as others come and go, and the labels of its repeats do not."""

    key: Key
    labels: tuple[Any, ...]


class Slot(NamedTuple):
    """One of the player's bindings. It is also the name under which its label is read."""

    action: str
    number: int = 0
    part: str | None = None
    context: str | None = None


class Each(NamedTuple):
    """What an element is repeated for."""

    over: str
    """`query`, `table`, `array` or `strings`."""
    source: Any
    """The query, the table's path or the value's name."""
    item: Field
    """The type of `it`."""
    sort: Formula | None = None


@dataclass(frozen=True, eq=False)
class Element:
    name: str
    type: str
    when: Any
    """A truth value, or a formula for one."""
    fixed: Mapping[str, Any]
    """Its keys that are constants, over its style's and its type's."""
    formulas: Mapping[str, Formula]
    """The rest."""
    effects: Effects
    """What pressing a button, or going back from a menu, does."""
    children: "tuple[Element, ...]" = ()
    each: Each | None = None
    dropped: Effects | None = None

    def walk(self) -> "list[Element]":
        return [self, *(each for child in self.children for each in child.walk())]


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
        elements = [each for root in self.roots if root.type != "menu" for each in root.walk()]
        keys = {key for each in elements for key in (*each.fixed, *each.formulas)}
        return any(each.type in (*CONTROLS, "list") for each in elements) or bool(keys & {"tooltip", "drag"})

    @cached_property
    def has_transitions(self) -> bool:
        return any("transition" in each.fixed for each in self.elements.values())

    @cached_property
    def routes(self) -> dict[str, tuple[int, ...]]:
        """For each name, which child to take at each level."""
        found: dict[str, tuple[int, ...]] = {}
        waiting = [(each, (number,)) for number, each in enumerate(self.roots)]
        for element, route in waiting:
            found.setdefault(element.name, route)
            waiting += [(each, (*route, number)) for number, each in enumerate(element.children)]  # type: ignore[misc]
        return found
