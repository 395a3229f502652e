"""Turns one node into the quads that ui.wgsl draws."""

from bisect import bisect_right
from functools import partial
from itertools import groupby, pairwise, product
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from cinder.extend import ACCENT, LINE_HEIGHT, Array, Image, colored_line, line_mask, linear_to_srgb
from cinder.plugins.ui.atlas import LARGEST_SIDE, Atlas, Picture, Sprite
from cinder.plugins.ui.defaults import CLEAR
from cinder.plugins.ui.layout import lines_of
from cinder.plugins.ui.nodes import Box, Node
from cinder.plugins.ui.plan import CONTROLS, Color, clamped
from cinder.plugins.ui.quads import QUAD_PARTS

_ALIGNMENTS = {"left": 0.0, "center": 0.5, "right": 1.0}
_INK, _WHITE, _WARNING = (0.008, 0.008, 0.012, 1.0), (1.0, 1.0, 1.0, 1.0), (1.0, 0.17, 0.15, 1.0)
_DISABLED = 0.4
_LARGEST_IMAGE = 2048  # pixels a side in the atlas; the GPU stretches it from there
_LARGEST_TEXT = 1024
_NOWHERE = (0, 0, 0, 0)
_TOOLTIP_WIDTH = 18  # font sizes
_MARKS = "\u200e\u200f\u202a\u202b\u202c\u2066\u2067\u2068\u2069"  # that wrapping may add to a line

Tints = list[tuple[int, Color]]
"""Colours, each with the character of a line from which it holds."""


class Mark(NamedTuple):
    """How a control stands out."""

    is_focused: bool = False
    is_held: bool = False
    is_waiting: bool = False
    """For a key to bind, or for text."""
    is_clashing: bool = False
    is_target: bool = False
    """Of what is being dragged."""


def _faded(color: Color, share: float) -> Color:
    return (*color[:3], color[3] * share)


def _resized(image: Image, width: int, height: int, is_nearest: bool) -> Picture:
    import PIL.Image

    pixels, resampling = image.pixels, PIL.Image.Resampling
    if pixels.dtype != np.uint8:
        pixels = pixels.astype(np.float32).clip(0, 1)
        pixels = (np.dstack([linear_to_srgb(pixels[..., :3]), pixels[..., 3]]) * 255 + 0.5).astype(np.uint8)
    return np.asarray(
        PIL.Image.fromarray(pixels).resize((width, height), resampling.NEAREST if is_nearest else resampling.LANCZOS)
    ), (0, 0)


class Painter:
    def __init__(self, atlas: Atlas, scale: float) -> None:
        self._atlas, self._scale = atlas, scale
        self._quads: list[Any] = []
        self._mark, self._opacity = Mark(), 1.0
        self._clip: tuple[float, ...] = _NOWHERE

    def paint(self, node: Node, mark: Mark, opacity: float) -> Array:
        self._mark, self._opacity = mark, opacity * (_DISABLED if node.type in CONTROLS and not node["enabled"] else 1)
        if self._opacity and (node.box.within(node.clip).height or node.type == "menu"):
            self._clip = self.pixels(node.clip)
            self._node(node)
        return self._taken()

    def tooltip(self, node: Node, beside: Box, panel: Color) -> Array:
        """Under a box, or over it where there is no room."""
        font, size, area = node["font"], 0.8 * node["font_size"], node.root["area"]
        lines = font.wrapped(font.prepared(node["tooltip"]), _TOOLTIP_WIDTH)
        width, height = (max(map(font.width, lines)) + 1.2) * size, (LINE_HEIGHT * len(lines) + 0.7) * size
        x = max(min(beside.center[0] - width / 2, area.x + area.width - width - 4), area.x + 4)
        y = beside.y + beside.height + 6
        box = Box(x, y if y + height < area.y + area.height else beside.y - height - 6, width, height)
        self._opacity, self._clip = 1.0, self.pixels(area)
        self._shape(box, (*panel[:3], 1), 0.35 * size, (1, 1, 1, 0.25), 1)
        look, node.look = node.look, node.look | {"font_size": size, "shadow": CLEAR, "bold": False}
        self._paragraph(node, node["tooltip"], lines, box.inset(0.6 * size, 0), "left")
        node.look = look
        return self._taken()

    def _taken(self) -> Array:
        quads, self._quads = self._quads, []
        return np.array(quads, np.float32).reshape(-1, QUAD_PARTS, 4)

    def _node(self, node: Node) -> None:
        if node.type == "menu":
            self._shape(node.clip.inset(-LARGEST_SIDE, -LARGEST_SIDE), node["backdrop"])  # whole while the menu slides
            shade = (0, 0, 0, 0.5 * node["background"][3] * (not node.look.get("skin")))
            self._shape(node.box._replace(y=node.box.y + 10), shade, node["radius"], softness=28)
        if node.look.get("skin"):
            self._skin(node, node["skin"])
        else:
            self._shape(node.box, node["background"], node["radius"], node["border"], node["border_width"])
        if self._mark.is_target:
            self._shape(node.box, _faded(node["accent"], 0.2), node["radius"], node["accent"], 2)
        if node.type in CONTROLS:
            self._control(node)
        elif draw := getattr(self, f"_{node.type}", None):
            draw(node)

    def _picture(self, node: Node, image: Image, width: int, height: int) -> Sprite | None:
        """Pixel art is kept at its own size, and the GPU enlarges it."""
        if is_nearest := node.look.get("filter") == "nearest":
            width, height = min(width, image.width), min(height, image.height)
        size = min(width, _LARGEST_IMAGE), min(height, _LARGEST_IMAGE), is_nearest
        return self._atlas.sprite((image, size), partial(_resized, image, *size)) if min(width, height) > 0 else None

    def _skin(self, node: Node, image: Image) -> None:
        """Nine slices: the corners keep their size, the edges are stretched one way and the middle both."""
        scale, rect, slices = self._scale, self.pixels(node.box), node.look.get("slice", (0, 0))
        if sprite := self._picture(node, image, *(max(round(side * scale), 1) for side in (image.width, image.height))):
            across = _slices(slices[0], image.width, sprite.width, rect[0], rect[2], scale)
            down = _slices(slices[1], image.height, sprite.height, rect[1], rect[3], scale)
            for ((left, right), (x, x_end)), ((top, bottom), (y, y_end)) in product(across, down):
                piece = Sprite(sprite.x + x, sprite.y + y, x_end - x, y_end - y, (0, 0))
                self._sprite((left, top, right, bottom), piece, _WHITE, is_nearest=node.look.get("filter") == "nearest")

    # Each type

    def _text(self, node: Node) -> None:
        self._paragraph(node, node["text"], lines_of(node, node.inner.width), node.inner, node["align"])

    def _paragraph(self, node: Node, text: str, lines: list[str], inner: Box, align: str) -> None:
        height, tints, whole, start = (
            LINE_HEIGHT * node["font_size"],
            _tints(node, text),
            node["font"].prepared(text),
            0,
        )
        top = inner.y + (inner.height - height * len(lines)) / 2
        for number, line in enumerate(lines):
            bare = line.strip(_MARKS)
            start = max(whole.find(bare.removesuffix("-"), start), start)
            own = [(at - start + line.find(bare), color) for at, color in tints]
            y, start = top + number * height, start + len(bare.removesuffix("-"))
            if self._clip[1] < (y + height) * self._scale and y * self._scale < self._clip[3]:
                self._line(node, line, Box(inner.x, y, inner.width, height), align, node["color"], own)

    def _image(self, node: Node) -> None:
        left, top, right, bottom = rect = self.pixels(node.inner)
        sprite, is_nearest = (
            self._picture(node, node["source"], right - left, bottom - top),
            node.look.get("filter") == "nearest",
        )
        self._sprite(rect, sprite, node["tint"], node["radius"] * self._scale, is_nearest=is_nearest)

    def _bar(self, node: Node) -> None:
        """The filling is cut off, not squeezed, so that its area is true however little is left."""
        inner = node.inner.inset(*[2 * node["border_width"]] * 2)
        self._clip = self.pixels(inner._replace(width=inner.width * node.fraction).within(node.clip))
        self._shape(inner, node["accent"], max(node["radius"] - 2 * node["border_width"], 0))

    def _list(self, node: Node) -> None:
        if node.overflow > 0 and (inner := node.inner).height:
            track = Box(inner.x + inner.width - 4, inner.y, 4, inner.height)
            length = max(inner.height**2 / (inner.height + node.overflow), min(24, inner.height))
            top = inner.y + (inner.height - length) * node.scroll / node.overflow
            self._shape(track, _faded(node["color"], 0.1), 2)
            self._shape(track._replace(y=top, height=length), _faded(node["color"], 0.55), 2)

    def _control(self, node: Node) -> None:
        box, accent, radius, ink = node.box, node["accent"], node["radius"], node["color"]
        focused, label = self._mark.is_focused, node.inner
        if focused and node.type == "button" and not (node.look.get("skin") or hasattr(node["text"], "tints")):
            self._shape(box, _faded(accent, 0.75 if self._mark.is_held else 1), radius)
            ink = _INK if np.dot(accent[:3], (0.21, 0.72, 0.07)) > 0.18 else _WHITE
        elif focused:
            self._shape(box, _faded(accent, 0.12), radius, accent, 2)
        if node.type != "button":
            getattr(self, f"_{node.type}")(node, focused)
            label = label._replace(width=label.width - node.widget.width)
        self._label(node, node["text"], label, node["align"] if node.type == "button" else "left", ink)

    def _slider(self, node: Node, focused: bool) -> None:
        track, size = node.track, node["font_size"]
        track = track.inset(0, track.height / 2 - 0.14 * size)
        filled, knob = track._replace(width=track.width * node.fraction), (0.42 if focused else 0.36) * size
        self._shape(track, _faded(node["color"], 0.2), size)
        self._shape(filled, node["accent"], size)
        self._disc((filled.x + filled.width, track.center[1]), knob, node["color"])
        self._line(node, node["font"].prepared(node["caption"]), node.widget, "right", _faded(node["color"], 0.8))

    def _toggle(self, node: Node, focused: bool) -> None:
        size = node["font_size"]
        pill = node.widget.inset(0, node.widget.height / 2 - 0.55 * size)
        self._shape(pill, node["accent"] if node["value"] else _faded(node["color"], 0.2), size)
        x = pill.x + (pill.width - 0.55 * size if node["value"] else 0.55 * size)
        self._disc((x, pill.center[1]), 0.42 * size, _INK if node["value"] else node["color"])

    def _choice(self, node: Node, focused: bool) -> None:
        widget, arrows = node.widget, node["accent"] if focused else _faded(node["color"], 0.5)
        self._label(node, node["caption"], widget.inset(node["font_size"], 0), "center", node["color"])
        for side, direction in ((widget.x, 1), (widget.x + widget.width, -1)):
            side_length = max(round(0.6 * node["font_size"] * self._scale), 2)
            sprite = self._atlas.sprite(("arrow", side_length, direction), partial(_arrow, side_length, direction))
            left = round(side * self._scale) - side_length * (direction < 0)
            top = round(widget.center[1] * self._scale - side_length / 2)
            self._sprite((left, top, left + side_length, top + side_length), sprite, arrows)

    def _binding(self, node: Node, focused: bool) -> None:
        widget, text, color = node.widget, node["caption"] or "-", node["color"]
        if self._mark.is_waiting:
            text, color = node["prompt"], node["accent"]
        elif self._mark.is_clashing:
            color = _WARNING
        self._shape(widget.inset(0, -2), (0, 0, 0, 0.35), 0.6 * node["radius"], _faded(color, 0.25), 1)
        self._label(node, text, widget.inset(4, 0), "center", color)

    def _field(self, node: Node, focused: bool) -> None:
        """A long text shows its end, where the typing is."""
        widget, font, size, color = node.widget, node["font"], node["font_size"], node["color"]
        edge, room = node["accent"] if self._mark.is_waiting else _faded(color, 0.25), widget.inset(8, 0)
        self._shape(widget.inset(0, -2), (0, 0, 0, 0.35), 0.6 * node["radius"], edge, 1)
        line = font.prepared(node["caption"]).replace("\n", " ")
        if not self._mark.is_waiting:
            self._label(node, line or node["prompt"], room, "left", color if line else _faded(color, 0.45))
            return
        width, clip = font.width(line) * size, self._clip
        self._clip = self.pixels(widget.inset(4, -2).within(node.clip))
        self._line(node, line, room._replace(x=room.x + min(room.width - width, 0)), "left", color)
        self._shape(Box(room.x + min(width, room.width) + 1, room.center[1] - 0.5 * size, 2, size), node["accent"])
        self._clip = clip

    # Quads

    def pixels(self, box: Box) -> tuple[int, int, int, int]:
        """Left, top, right and bottom, on whole pixels so that edges are sharp."""
        scale, (x, y, width, height) = self._scale, box
        return round(x * scale), round(y * scale), round((x + width) * scale), round((y + height) * scale)

    def _shape(
        self, box: Box, fill: Color, radius: float = 0, border: Color = CLEAR, width: float = 0, softness: float = 0
    ) -> None:
        if (fill[3] or (border[3] and width)) and box.width and box.height:
            form = (radius * self._scale, width and max(round(width * self._scale), 1), softness * self._scale, 0)
            colors = _faded(fill, self._opacity), _faded(border, self._opacity)
            self._quads.append((self.pixels(box), _NOWHERE, *colors, self._clip, form))

    def _disc(self, center: tuple[float, float], radius: float, color: Color) -> None:
        side = max(round(2 * radius * self._scale), 1)
        left, top = (round(each * self._scale - side / 2) for each in center)
        self._shape(Box(*(each / self._scale for each in (left, top, side, side))), color, 2 * radius)

    def _sprite(
        self, rect: tuple[int, ...], sprite: Sprite | None, color: Color, radius: float = 0, *, is_nearest: bool = False
    ) -> None:
        if sprite:
            form = (radius, 0, 0, 1 + is_nearest)
            self._quads.append((rect, sprite[:4], _faded(color, self._opacity), CLEAR, self._clip, form))

    def _label(self, node: Node, text: str, box: Box, align: str, color: Color) -> None:
        line = node["font"].shortened(node["font"].prepared(text).replace("\n", " "), box.width / node["font_size"])
        self._line(node, line, box, align, color, _tints(node, text))

    def _line(self, node: Node, line: str, box: Box, align: str, color: Color, tints: Tints | None = None) -> None:
        """Capitals are centred in the box's height."""
        font, size = node["font"], min(round(4 * node["font_size"] * self._scale) / 4, _LARGEST_TEXT)
        if not line.strip() or size < 1:
            return
        if font.width(line) * size > LARGEST_SIDE - size:
            line = font.shortened(line, LARGEST_SIDE / size - 1)
        x = round(box.x * self._scale + _ALIGNMENTS[align] * (box.width * self._scale - font.width(line) * size))
        y = round(box.center[1] * self._scale + font.capital_height * size / 2)
        shadow = [(_faded(node["shadow"], color[3]), 0.07 * size, max(round(0.05 * size), 1))] * bool(node["shadow"][3])
        layers: list[tuple[Color, int, tuple[Any, ...]]] = [
            (tint, drop, (line_mask, font, line, size, node["bold"], blur))
            for tint, blur, drop in [*shadow, (color, 0.0, 0)]
        ]
        if any(face.has_colors for face in font.faces):
            layers.append(((1, 1, 1, color[3]), 0, (colored_line, font, line, size)))
        clip = self._clip
        for number, (tint, drop, call) in enumerate(layers):
            if sprite := self._atlas.sprite(call, partial(call[0], *call[1:])):
                left, top = x + sprite.offset[0], y + sprite.offset[1] + drop
                for start, end, own in _spans(font, line, tint, tints if number == len(shadow) else None):
                    self._clip = (
                        max(clip[0], np.rint(x + start * size)),
                        clip[1],
                        min(clip[2], np.rint(x + end * size)),
                        clip[3],
                    )
                    self._sprite((left, top, left + sprite.width, top + sprite.height), sprite, own)
        self._clip = clip


def _slices(
    cut: float, side: int, texels: int, start: int, end: int, scale: float
) -> list[tuple[tuple[int, int], ...]]:
    """Along one axis of a skin, each stretch of the frame with the texels that fill it."""
    cut = clamped(cut, 0, (side - 1) / 2)
    edge, inset = min(round(cut * scale), (end - start) // 2), min(round(cut * texels / side), (texels - 1) // 2)
    pairs = zip(
        pairwise((start, start + edge, end - edge, end)), pairwise((0, inset, texels - inset, texels)), strict=True
    )
    return [pair for pair in pairs if all(low < high for low, high in pair)]


def _tints(node: Node, text: str) -> Tints:
    colors = {None: node["color"], ACCENT: node["accent"]}
    given = getattr(text, "tints", ())
    return [(len(node["font"].prepared(text[:at])), colors.get(tint.color, tint.color)) for at, tint in given]


def _spans(font: Any, line: str, color: Color, tints: Tints | None) -> list[tuple[float, float, Color]]:
    """The line is shaped whole, so that letters join and kern, and each colour gets stretches of it, in font sizes."""
    starts = {0: color} | {max(at, 0): own for at, own in tints or () if at < len(line)}
    if len(starts) == 1:
        return [(-np.inf, np.inf, starts[0])]
    firsts, colors = [*starts], [*starts.values()]
    places = [(left, colors[bisect_right(firsts, at) - 1]) for at, left in font.left_edges(line)]
    runs = [next(run) for _, run in groupby(places, itemgetter(1))] or [(0, color)]
    edges = [-np.inf, *(left for left, _ in runs[1:]), np.inf]
    return [(*ends, own) for ends, (_, own) in zip(pairwise(edges), runs, strict=True)]


def _arrow(side: int, direction: int) -> Picture:
    """A triangle that points left, or right for -1. It is no glyph, since a font may have none."""
    y, x = np.mgrid[:side, :side] + 0.5
    inside = np.minimum((0.6 * x - abs(y - side / 2)) / np.hypot(1, 0.6), 0.8 * side - x)
    return (255 * (inside + 0.5).clip(0, 1)).astype(np.uint8)[:, ::direction], (0, 0)
