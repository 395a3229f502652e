"""An element as it is shown now, and the rectangles that it has, in the pixels of the manifest's `size`."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, Protocol

from cinder.extend import Bound
from cinder.plugins.ui.plan import CONTROLS, Element, Grasp, Key, Share, clamped

WIDGET_WIDTHS = {"slider": 12.0, "field": 12.0, "choice": 9.0, "binding": 7.0, "toggle": 2.0, "button": 0.0}
"""In font sizes."""


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    @property
    def center(self) -> tuple[float, float]:
        return self.x + self.width / 2, self.y + self.height / 2

    def inset(self, x: float, y: float) -> "Box":
        return Box(self.x + x, self.y + y, max(self.width - 2 * x, 0), max(self.height - 2 * y, 0))

    def within(self, other: "Box") -> "Box":
        x, y = max(self.x, other.x), max(self.y, other.y)
        right, bottom = (
            min(self.x + self.width, other.x + other.width),
            min(self.y + self.height, other.y + other.height),
        )
        return Box(x, y, max(right - x, 0), max(bottom - y, 0))

    def holds(self, x: float, y: float) -> bool:
        return 0 <= x - self.x < self.width and 0 <= y - self.y < self.height


NOWHERE = Box(0, 0, 0, 0)


class Showing(Protocol):
    """What has worked out a node's look."""

    element: Element
    parent: "Node | None"
    node: "Node | None"
    bound: Mapping[str, Bound]
    label: Any
    depth: int
    is_alive: bool

    @property
    def key(self) -> Key: ...


class Node:
    def __init__(self, instance: Showing, look: dict[str, Any]) -> None:
        self.instance, self.element, self.look = instance, instance.element, look
        self.type, self.parent = instance.element.type, instance.parent
        self.parts: list[Any] = []
        """An `Instance` or a `Repeat` for each of the element's children, shown or not."""
        self.children: list[Node] = []
        self.flowing: list[Node] = []
        """The children that have no anchor."""
        self.position = 0
        """Among its parent's `flowing`."""
        self.slot = self.box = self.clip = self.lane = NOWHERE
        """What its parent gave it; that with its offset; what it is cut to; its column."""
        self.overflow = self.scroll = 0.0
        """How far a list can scroll, and has."""
        self.is_placed = False
        self.natural_width: float | None = None
        self.widths: list[float] = []
        """What each flowing child added to that."""
        self.heights: dict[float, float] = {}
        """By width, so that measuring does not multiply with the depth."""
        self.glides: dict[str, tuple[Any, float]] = {}
        """By key, the value that it is moving away from, and since when."""

    def __getitem__(self, key: str) -> Any:
        return self.look[key]

    @property
    def key(self) -> Key:
        return self.instance.key

    @property
    def grasp(self) -> Grasp:
        return Grasp(self.key, (*(self.parent.grasp.labels if self.parent else ()), self.instance.label))

    @property
    def root(self) -> "Node":
        return self.parent.root if self.parent else self

    @property
    def usable(self) -> bool:
        return self.type in CONTROLS and self["enabled"]

    @property
    def opacity(self) -> float:
        return float(self["opacity"] * (self.parent.opacity if self.parent else 1))

    @property
    def blocks(self) -> bool:
        """Whether a click on it is kept from the game. A veil over the frame, or a label on a unit, lets it by."""
        if "blocks" in self.look or self.type in CONTROLS:
            return bool(self.look.get("blocks", True))
        is_veil = self.type == "group" and self.look.get("width") == self.look.get("height") == Share(1)
        is_seen = (self["background"][3] or self.look.get("skin")) and self.opacity > 0
        return "drag" in self.look or bool(is_seen and not is_veil and "pin" not in self.root.look)

    @property
    def inner(self) -> Box:
        return self.box.inset(*self["padding"])

    @property
    def widget(self) -> Box:
        """The part of a control that shows its value, right of its label."""
        inner, wanted = self.inner, WIDGET_WIDTHS[self.type] * self["font_size"]
        width = min(wanted, 0.6 * inner.width) if self["text"] else wanted if self.type == "toggle" else inner.width
        return Box(inner.x + inner.width - width, inner.y, width, inner.height)

    @property
    def track(self) -> Box:
        """A slider's, which leaves room for its caption."""
        widget, size = self.widget, self["font_size"]
        caption = 3.2 * size if self["caption"] else 0.4 * size
        return widget._replace(x=widget.x + 0.4 * size, width=max(widget.width - 0.4 * size - caption, 1))

    @property
    def fraction(self) -> float:
        """How full a bar or a slider is."""
        span = self["max"] - self["min"]
        return clamped((self["value"] - self["min"]) / span, 0, 1) if span > 0 else 0.0

    def walk(self) -> "Iterator[Node]":
        yield self
        for child in self.children:
            yield from child.walk()
