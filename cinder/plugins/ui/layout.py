"""Measures nodes and places them. A change moves only as many of them as it must."""

from typing import Any, NamedTuple

from cinder.extend import LINE_HEIGHT
from cinder.plugins.ui.nodes import WIDGET_WIDTHS, Box, Node
from cinder.plugins.ui.plan import CONTAINERS, Share, clamped

SCROLL_BAR = 12.0
_BAR_SIZE = (200.0, 16.0)
_SIDES = {"left": 0.0, "top": 0.0, "center": 0.5, "right": 1.0, "bottom": 1.0}
_EVERYWHERE = Box(-1e6, -1e6, 2e6, 2e6)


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


def _columns(node: Node) -> int:
    return int(node["columns"]) if node["layout"] == "grid" else 1


def _outer_width(node: Node) -> float:
    return _width(node) + 2 * _margin(node)[0]


def _content_width(node: Node) -> float:
    if node.type in CONTAINERS:
        widths = node.widths = [*map(_outer_width, node.flowing)] or [0.0]
        if node["layout"] == "row":
            return float(sum(widths) + node["gap"] * (len(widths) - 1))
        columns = _columns(node)
        return float(max(widths) * columns + node["gap"] * (columns - 1) + SCROLL_BAR * (node.type == "list"))
    if node.type == "image":
        image, height = node["source"], node.look.get("height")
        return float(height * image.width / image.height if isinstance(height, float | int) else image.width)
    if node.type == "bar":
        return _BAR_SIZE[0]
    font = node["font"]
    widget = WIDGET_WIDTHS.get(node.type, 0.0)
    width = max(font.width(line) for line in font.prepared(node["text"]).split("\n"))
    return float(node["font_size"] * (max(width + widget + 1, widget / 0.6) if widget else width))


def _height(node: Node, width: float, whole: float | None = None) -> float:
    if "height" in node.look and (whole is not None or not isinstance(node["height"], Share)):
        return _given(node, "height", whole or 0) or 0.0
    return _content_height(node, width - 2 * node["padding"][0]) + 2 * float(node["padding"][1])


def _content_height(node: Node, width: float) -> float:
    if width not in node.heights:
        if node.type in CONTAINERS:
            pairs = zip(node.flowing, _child_widths(node, width), strict=True)
            heights = [_height(child, own) + 2 * _margin(child)[1] for child, own in pairs] or [0.0]
            heights = _tallest(heights, len(heights) if node["layout"] == "row" else _columns(node))
            node.heights[width] = sum(heights) + node["gap"] * (len(heights) - 1)
        elif node.type == "image":
            node.heights[width] = width * node["source"].height / node["source"].width
        else:
            lines = len(lines_of(node, width)) if node.type == "text" else 1
            node.heights[width] = _BAR_SIZE[1] if node.type == "bar" else lines * LINE_HEIGHT * node["font_size"]
    return node.heights[width]


def _tallest(heights: list[float], columns: int) -> list[float]:
    """Of each row."""
    return heights if columns == 1 else [max(heights[at : at + columns]) for at in range(0, len(heights), columns)]


def _lane_width(node: Node, width: float) -> float:
    return float((width - node["gap"] * (_columns(node) - 1)) / _columns(node))


def _in_lane(node: Node, width: float) -> float:
    """What has no width of its own is stretched, unless it is an image."""
    return _width(node, width) if node.type == "image" or "width" in node.look else width - 2 * _margin(node)[0]


def _child_widths(node: Node, width: float) -> list[float]:
    if node["layout"] == "row":
        return _grown(node, [_width(child, width) for child in node.flowing], width, 0)
    lane = _lane_width(node, width)
    return [_in_lane(child, lane) for child in node.flowing]


def _spare(node: Node, lengths: list[float], room: float, axis: int) -> float:
    margins = sum(2 * _margin(child)[axis] for child in node.flowing)
    return float(room - sum(lengths) - margins - node["gap"] * (len(lengths) - 1))


def _grown(node: Node, lengths: list[float], room: float, axis: int) -> list[float]:
    """Children with `grow` share equally what the others leave."""
    growing = [child["grow"] for child in node.flowing]
    lengths = [0.0 if grows else length for grows, length in zip(growing, lengths, strict=True)]
    share = max(_spare(node, lengths, room, axis), 0) / max(sum(growing), 1)
    return [share if grows else length for grows, length in zip(growing, lengths, strict=True)]


class Demand(NamedTuple):
    """What a node has told its parent of its size."""

    keys: tuple[Any, ...]
    width: Any
    natural_width: float | None
    heights: dict[float, float]


def demand_of(node: Node) -> Demand:
    keys = tuple(map(node.look.get, ("height", "margin", "padding", "grow")))
    return Demand(keys, node.look.get("width"), node.natural_width, node.heights)


def _forget(node: Node) -> None:
    node.natural_width, node.heights, node.is_placed = None, {}, False


def _depth(node: Node) -> int:
    return node.instance.depth


class Placer:
    """Each node that gets another place goes into `moved`."""

    def __init__(self, moved: dict[Node, None]) -> None:
        self._moved = moved

    def refit(self, changed: dict[Node, Demand | None]) -> None:
        """Each has changed in a way that may change its size. None stands for anything, as for a new node."""
        levels: dict[int, dict[Node, Demand | None]] = {}
        for node, before in changed.items():
            levels.setdefault(_depth(node), {})[node] = before
        fitted: list[Node] = []
        while levels:
            for node, before in levels.pop(max(levels)).items():
                _forget(node)
                parent = node.parent
                if parent is None or "anchor" in node.look or (before and _fits_as_before(node, parent, before)):
                    fitted.append(node)
                else:
                    levels.setdefault(_depth(parent), {}).setdefault(
                        parent, demand_of(parent) if parent.is_placed else None
                    )
        for node in reversed(fitted):
            if not node.is_placed:
                self._place_again(node)

    def _place_again(self, node: Node) -> None:
        if (parent := node.parent) is None:
            self._anchor(node, node["area"], _EVERYWHERE if "pin" in node.look else node["area"])
        elif "anchor" in node.look:
            self._anchor(node, parent.inner, parent.inner.within(parent.clip) if parent.type == "list" else parent.clip)
        elif parent["layout"] == "row":
            self._place(node, node.slot, node.clip)
        else:
            self._place_in_lane(node, node.lane, node.clip)

    def _anchor(self, node: Node, area: Box, clip: Box) -> None:
        """A pinned node has its anchor at the origin, from where it is moved as it is drawn."""
        words = node["anchor"].split("_")
        across = _SIDES[words[-1]] if words[-1] in ("left", "right") else 0.5
        down = _SIDES[words[0]] if words[0] in ("top", "bottom") else 0.5
        room = area.inset(*_margin(node))
        width = _width(node, room.width) if "width" in node.look else min(_width(node), room.width or _width(node))
        height, room = _height(node, width, room.height), Box(0, 0, 0, 0) if "pin" in node.look else room
        self._place(
            node,
            Box(room.x + across * (room.width - width), room.y + down * (room.height - height), width, height),
            clip,
        )

    def _place(self, node: Node, slot: Box, clip: Box) -> None:
        if node.is_placed and node.slot == slot and node.clip == clip:
            return
        x, y = node["offset"]
        node.slot, node.box, node.clip = slot, Box(slot.x + x, slot.y + y, slot.width, slot.height), clip
        node.is_placed, self._moved[node] = True, None
        if node.type not in CONTAINERS:
            return
        inner = node.inner
        if node.type == "list":
            clip, node.overflow = inner.within(clip), 0.0
            if _content_height(node, inner.width) > inner.height + 1e-6:
                inner = inner._replace(width=inner.width - SCROLL_BAR)
                node.overflow = _content_height(node, inner.width) - inner.height
            node.scroll = clamped(node["scrolled"], 0, node.overflow)
            inner = inner._replace(y=inner.y - node.scroll)
        (self._place_row if node["layout"] == "row" else self._place_lanes)(node, inner, clip)
        for child in node.children if len(node.children) > len(node.flowing) else ():
            if "anchor" in child.look:
                self._anchor(child, node.inner, clip)

    def _place_row(self, node: Node, inner: Box, clip: Box) -> None:
        widths = _child_widths(node, inner.width)
        x = inner.x + _SIDES[node["align"]] * max(_spare(node, widths, inner.width, 0), 0)
        for child, width in zip(node.flowing, widths, strict=True):
            height, margin = _height(child, width, inner.height), _margin(child)[0]
            self._place(child, Box(x + margin, inner.y + (inner.height - height) / 2, width, height), clip)
            x += width + 2 * margin + node["gap"]

    def _place_lanes(self, node: Node, inner: Box, clip: Box) -> None:
        """A column is a grid of one lane. In a row of a grid, what has no height of its own is as tall as the rest."""
        children, columns, lane, y = node.flowing, _columns(node), _lane_width(node, inner.width), inner.y
        heights = [_height(child, _in_lane(child, lane), inner.height) for child in children]
        if columns == 1 and ("height" in node.look or node["grow"]):
            heights = _grown(node, heights, inner.height, 1)
        rows = _tallest(
            [height + 2 * _margin(child)[1] for child, height in zip(children, heights, strict=True)], columns
        )
        for number, (child, height) in enumerate(zip(children, heights, strict=True)):
            row, column = divmod(number, columns)
            if columns > 1 and "height" not in child.look and child.type not in ("image", "bar"):
                height = rows[row] - 2 * _margin(child)[1]
            self._place_in_lane(child, Box(inner.x + column * (lane + node["gap"]), y, lane, height), clip)
            y += (rows[row] + node["gap"]) * (column == columns - 1)

    def _place_in_lane(self, node: Node, lane: Box, clip: Box) -> None:
        assert node.parent is not None
        (across, down), width, node.lane = _margin(node), _in_lane(node, lane.width), lane
        x = lane.x + across + _SIDES[node.parent["align"]] * (lane.width - 2 * across - width)
        self._place(node, Box(x, lane.y + down, width, lane.height), clip)


def _fits_as_before(node: Node, parent: Node, before: Demand) -> bool:
    """Whether its parent and its siblings can stay as they are."""
    if demand_of(node).keys != before.keys or any(
        _content_height(node, at) != was for at, was in before.heights.items()
    ):
        return False
    is_as_wide = node.look.get("width") == before.width
    if before.natural_width is not None:
        is_as_wide &= _width(node) == before.natural_width
    if is_as_wide:
        return True
    keeps_height = node.type == "bar" or isinstance(node.look.get("height"), float | int)
    if parent["layout"] == "row" or not (keeps_height or (node.type != "image" and "width" not in node.look)):
        return False
    if parent.natural_width is None or node.position >= len(parent.widths):
        return parent.natural_width is None
    widest, parent.widths[node.position] = max(parent.widths), _outer_width(node)
    return max(parent.widths) == widest
