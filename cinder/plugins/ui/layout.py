"""Evaluates the visible elements and places them, in the pixels of the manifest's `size`."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple
from weakref import ref

from cinder.extend import LINE_HEIGHT
from cinder.plugins.ui import defaults
from cinder.plugins.ui.formulas import clamped, shown
from cinder.plugins.ui.names import Absent, Memo
from cinder.plugins.ui.plan import CONTAINERS, CONTROLS, INHERITED, MOST_ELEMENTS, Element, Share, UiPlan

SCROLL_BAR = 12.0
_ROOT_MARGIN = 24.0
_BAR_SIZE = (200.0, 16.0)
_WIDGET_WIDTHS = {"slider": 12.0, "choice": 9.0, "binding": 7.0, "toggle": 2.0, "button": 0.0}  # in font sizes
_SIDES = {"left": 0.0, "top": 0.0, "center": 0.5, "right": 1.0, "bottom": 1.0}

Key = tuple[str, int | None]
"""An element's name and, for a row that a list made, its number."""


class Scroll(NamedTuple):
    """The name under which a list's position is read."""

    name: str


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


@dataclass(eq=False)
class Node:
    """An element as it is now."""

    element: Element
    key: Key
    type: str
    look: dict[str, Any]
    above: "ref[Node] | None"
    """Weak, so that a tree which has been replaced is freed at once."""
    children: "list[Node]" = field(default_factory=list)
    box: Box = field(default=Box(0, 0, 0, 0))
    clip: Box = field(default=Box(0, 0, 0, 0))
    overflow: float = 0.0
    """How far a list can scroll."""
    scroll: float = 0.0
    heights: dict[float, float] = field(default_factory=dict)
    """By width, so that measuring does not multiply with the depth."""
    natural_width: float | None = None

    def __getitem__(self, key: str) -> Any:
        return self.look[key]

    @property
    def parent(self) -> "Node | None":
        return self.above() if self.above else None

    @property
    def inner(self) -> Box:
        return self.box.inset(*self["padding"])

    @property
    def usable(self) -> bool:
        return self.type in CONTROLS and self["enabled"]

    @property
    def flowing(self) -> "list[Node]":
        return [child for child in self.children if "anchor" not in child.look]

    @property
    def widget(self) -> Box:
        """The part of a control that shows its value, right of its label."""
        inner, wanted = self.inner, _WIDGET_WIDTHS[self.type] * self["font_size"]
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


@dataclass(frozen=True, eq=False)
class Tree:
    roots: list[Node]
    nodes: Mapping[Key, Node]
    """In the order that they are drawn."""
    scale: float
    """Pixels of the frame in one of the design's."""


def is_shown(element: Element, values: Mapping[Any, Any]) -> bool:
    try:
        return element.when is None or bool(element.when(values))
    except Absent:
        return False


class Layout:
    """For one size of frame. Each element with no parent is laid out again only when a value that it read changes."""

    def __init__(
        self, plan: UiPlan, read: Callable[[Any], Any], warn: Callable[[str], None], size: tuple[int, int]
    ) -> None:
        scale = max(min(size[0] / plan.size[0], size[1] / plan.size[1]), 1e-6)
        screen = Box(0, 0, size[0] / scale, size[1] / scale)
        self._roots = [Memo(read, partial(_root, plan, element, screen, warn)) for element in plan.roots]
        self._tree = Tree([], {}, scale)

    def tree(self) -> Tree:
        roots = [node for memo in self._roots for node in memo()]
        if roots != self._tree.roots:
            self._tree = Tree(roots, {node.key: node for root in roots for node in root.walk()}, self._tree.scale)
        return self._tree


def _root(
    plan: UiPlan, element: Element, screen: Box, warn: Callable[[str], None], values: Mapping[Any, Any]
) -> list[Node]:
    """Empty while it is hidden."""
    roots = _Evaluator(plan, values, warn).nodes((element,), None)
    for root in roots:
        whole = [isinstance(root.look.get(key), Share) and root[key].fraction >= 1 for key in ("width", "height")]
        root.look.setdefault("margin", [0.0 if fills else _ROOT_MARGIN for fills in whole])
        root.look.setdefault("anchor", "center" if root.type == "menu" else "top_left")
        _anchor(root, screen, screen)
    return roots


class _Evaluator:
    def __init__(self, plan: UiPlan, values: Mapping[Any, Any], warn: Callable[[str], None]) -> None:
        self._theme = plan.theme
        self._values = values
        self._warn = warn

    def nodes(self, elements: tuple[Element, ...], parent: Node | None) -> list[Node]:
        nodes = []
        for element in elements:
            try:
                nodes += [self._node(element, parent)] if is_shown(element, self._values) else []
            except Absent as absent:
                self._warn(f"the UI hides `{element.name}` while {absent}")
        return nodes

    def _node(self, element: Element, parent: Node | None) -> Node:
        above = parent.look if parent else self._theme
        look = {key: above[key] for key in INHERITED} | dict(element.fixed)
        look |= {key: formula(self._values) for key, formula in element.formulas.items()}
        look["enabled"] &= above["enabled"]
        look["opacity"] *= above.get("opacity", 1.0)
        if element.type == "slider" and "caption" not in look:
            look["caption"] = shown(look["value"], ".0%" if (look["min"], look["max"]) == (0, 1) else "")
        elif element.type == "choice":
            labels = (
                label for label, each in zip(look["labels"], look["options"], strict=True) if each == look["value"]
            )
            look["caption"] = next(labels, shown(look["value"]))
        node = Node(element, (element.name, None), element.type, look, ref(parent) if parent else None)
        node.children = self.nodes(element.children, node)
        if element.type == "list":
            node.scroll, look["layout"] = self._values[Scroll(element.name)], "column"
            row = {key: look[key] for key in (*INHERITED, "action")} | defaults.look_of("button", self._theme)
            row |= {"align": look["align"], "opacity": look["opacity"]}
            for index, item in enumerate(look.get("items", ())[:MOST_ELEMENTS]):
                node.children.append(
                    Node(element, (element.name, index), "button", row | {"text": shown(item)}, ref(node))
                )
        return node


def lines_of(node: Node, width: float) -> list[str]:
    font = node["font"]
    lines: list[str] = font.wrapped(font.prepared(node["text"]), width / node["font_size"])
    return lines


def _given(node: Node, key: str, whole: float) -> float | None:
    length: float | Share | None = node.look.get(key)
    return length.fraction * whole if isinstance(length, Share) else length


def _margin(node: Node) -> tuple[float, float]:
    margin: tuple[float, float] = node.look.get("margin", (0.0, 0.0))
    return margin


def _width(node: Node, whole: float | None = None) -> float:
    """What it asks for, or else what its content needs. A share counts only once `whole` is known."""
    if "width" in node.look and (whole is not None or not isinstance(node["width"], Share)):
        return _given(node, "width", whole or 0) or 0.0
    if node.natural_width is None:
        node.natural_width = _content_width(node) + 2 * node["padding"][0]
    return node.natural_width


def _content_width(node: Node) -> float:
    if node.type in CONTAINERS:
        widths = [_width(child) + 2 * _margin(child)[0] for child in node.flowing] or [0.0]
        along = sum(widths) + node["gap"] * (len(widths) - 1)
        return float(along if node["layout"] == "row" else max(widths) + SCROLL_BAR * (node.type == "list"))
    if node.type == "image":
        image, height = node["source"], node.look.get("height")
        return float(height * image.width / image.height if isinstance(height, float | int) else image.width)
    if node.type == "bar":
        return _BAR_SIZE[0]
    font = node["font"]
    widget = _WIDGET_WIDTHS.get(node.type, 0.0)
    width = max(font.width(line) for line in font.prepared(node["text"]).split("\n"))
    return float(node["font_size"] * (max(width + widget + 1, widget / 0.6) if widget else width))


def _height(node: Node, width: float, whole: float | None = None) -> float:
    if "height" in node.look and (whole is not None or not isinstance(node["height"], Share)):
        return _given(node, "height", whole or 0) or 0.0
    return _content_height(node, width - 2 * node["padding"][0]) + 2 * float(node["padding"][1])


def _content_height(node: Node, width: float) -> float:
    if node.type == "image":
        return float(width * node["source"].height / node["source"].width)
    if node.type == "bar":
        return _BAR_SIZE[1]
    if width not in node.heights:
        if node.type in CONTAINERS:
            pairs = zip(node.flowing, _child_widths(node, width), strict=True)
            heights = [_height(child, own) + 2 * _margin(child)[1] for child, own in pairs] or [0.0]
            along = sum(heights) + node["gap"] * (len(heights) - 1)
            node.heights[width] = max(heights) if node["layout"] == "row" else along
        else:
            lines = len(lines_of(node, width)) if node.type == "text" else 1
            node.heights[width] = lines * LINE_HEIGHT * node["font_size"]
    return node.heights[width]


def _child_widths(node: Node, width: float) -> list[float]:
    """In a column, what has no width of its own is stretched, unless it is an image."""
    if node["layout"] == "row":
        return _grown(node, [_width(child, width) for child in node.flowing], width, 0)
    own = [child.type == "image" or "width" in child.look for child in node.flowing]
    return [
        _width(c, width) if keeps else width - 2 * _margin(c)[0] for c, keeps in zip(node.flowing, own, strict=True)
    ]


def _spare(node: Node, lengths: list[float], room: float, axis: int) -> float:
    margins = sum(2 * _margin(child)[axis] for child in node.flowing)
    return float(room - sum(lengths) - margins - node["gap"] * (len(lengths) - 1))


def _grown(node: Node, lengths: list[float], room: float, axis: int) -> list[float]:
    """Children with `grow` share equally what the others leave."""
    growing = [child["grow"] for child in node.flowing]
    lengths = [0.0 if grows else length for grows, length in zip(growing, lengths, strict=True)]
    share = max(_spare(node, lengths, room, axis), 0) / max(sum(growing), 1)
    return [share if grows else length for grows, length in zip(growing, lengths, strict=True)]


def _anchor(node: Node, area: Box, clip: Box) -> None:
    words = node["anchor"].split("_")
    across = _SIDES[words[-1]] if words[-1] in ("left", "right") else 0.5
    down = _SIDES[words[0]] if words[0] in ("top", "bottom") else 0.5
    room = area.inset(*_margin(node))
    width = _width(node, room.width) if "width" in node.look else min(_width(node), room.width or _width(node))
    height = _height(node, width, room.height)
    _place(
        node, Box(room.x + across * (room.width - width), room.y + down * (room.height - height), width, height), clip
    )


def _place(node: Node, box: Box, clip: Box) -> None:
    node.box, node.clip = box._replace(x=box.x + node["offset"][0], y=box.y + node["offset"][1]), clip
    if node.type not in CONTAINERS:
        return
    inner = node.inner
    if node.type == "list":
        clip = inner.within(clip)
        if _content_height(node, inner.width) > inner.height + 1e-6:
            inner = inner._replace(width=inner.width - SCROLL_BAR)
            node.overflow = _content_height(node, inner.width) - inner.height
        node.scroll = clamped(node.scroll, 0, node.overflow)
        inner = inner._replace(y=inner.y - node.scroll)
    (_place_row if node["layout"] == "row" else _place_column)(node, inner, clip)
    for child in node.children:
        if "anchor" in child.look:
            _anchor(child, node.inner, clip)


def _place_row(node: Node, inner: Box, clip: Box) -> None:
    widths = _child_widths(node, inner.width)
    x = inner.x + _SIDES[node["align"]] * max(_spare(node, widths, inner.width, 0), 0)
    for child, width in zip(node.flowing, widths, strict=True):
        height, margin = _height(child, width, inner.height), _margin(child)[0]
        _place(child, Box(x + margin, inner.y + (inner.height - height) / 2, width, height), clip)
        x += width + 2 * margin + node["gap"]


def _place_column(node: Node, inner: Box, clip: Box) -> None:
    widths, y = _child_widths(node, inner.width), inner.y
    heights = [_height(child, width, inner.height) for child, width in zip(node.flowing, widths, strict=True)]
    heights = _grown(node, heights, inner.height, 1) if "height" in node.look or node["grow"] else heights
    for child, width, height in zip(node.flowing, widths, heights, strict=True):
        across, down = _margin(child)
        x = inner.x + across + _SIDES[node["align"]] * (inner.width - 2 * across - width)
        _place(child, Box(x, y + down, width, height), clip)
        y += height + 2 * down + node["gap"]
