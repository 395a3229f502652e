"""Turns laid-out elements into the quads that ui.wgsl draws."""

from collections.abc import Callable
from functools import partial
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from cinder.extend import LINE_HEIGHT, Array, Image, colored_line, line_mask, linear_to_srgb
from cinder.plugins.ui.atlas import LARGEST_SIDE, Atlas, Picture, Sprite
from cinder.plugins.ui.defaults import CLEAR
from cinder.plugins.ui.layout import Box, Key, Node, Tree, lines_of
from cinder.plugins.ui.plan import CONTROLS, Color
from cinder.plugins.ui.quads import QUAD_PARTS, Overlay

_ALIGNMENTS = {"left": 0.0, "center": 0.5, "right": 1.0}
_INK, _WHITE, _WARNING = (0.008, 0.008, 0.012, 1.0), (1.0, 1.0, 1.0, 1.0), (1.0, 0.17, 0.15, 1.0)
_DISABLED = 0.4
_LARGEST_IMAGE = 2048  # pixels a side in the atlas; the GPU stretches it from there
_LARGEST_TEXT = 1024
_NOWHERE = (0, 0, 0, 0)
_NO_QUADS = np.zeros((0, QUAD_PARTS, 4), np.float32)


class Marks(NamedTuple):
    """The controls that stand out."""

    focus: Key | None
    held: Key | None
    listening: Key | None
    clashing: Key | None


def _faded(color: Color, share: float) -> Color:
    return (*color[:3], color[3] * share)


def _resized(image: Image, width: int, height: int) -> Picture:
    import PIL.Image

    pixels = image.pixels
    if pixels.dtype != np.uint8:
        pixels = pixels.astype(np.float32).clip(0, 1)
        pixels = (np.dstack([linear_to_srgb(pixels[..., :3]), pixels[..., 3]]) * 255 + 0.5).astype(np.uint8)
    return np.asarray(PIL.Image.fromarray(pixels).resize((width, height), PIL.Image.Resampling.LANCZOS)), (0, 0)


class Painter:
    def __init__(self, warn: Callable[[str], None]) -> None:
        self._warn = warn
        self._atlas = Atlas()
        self._quads: list[Any] = []
        self._painted: dict[Node, Array] = {}
        self._marks = Marks(None, None, None, None)
        self._opacity = 1.0
        self._clip: tuple[float, ...] = _NOWHERE

    def paint(self, tree: Tree, marks: Marks) -> Overlay:
        kept = self._painted if marks == self._marks else {}
        self._scale, self._marks, atlas = tree.scale, marks, self._atlas
        for attempt in count():
            self._painted = {root: kept[root] if root in kept else self._root(root) for root in tree.roots}
            if not atlas.full:
                break
            if not atlas.make_room(grow=attempt > 0):
                self._warn(f"the UI's text and images need over {LARGEST_SIDE} pixels square, so some are left out")
                break
            kept = {}
        atlas.settle()
        return Overlay(np.concatenate([_NO_QUADS, *self._painted.values()]), atlas.pixels, atlas.stamps)

    def _root(self, root: Node) -> Array:
        self._quads = []
        for node in root.walk():
            self._node(node)
        return np.array(self._quads, np.float32).reshape(-1, QUAD_PARTS, 4)

    def _node(self, node: Node) -> None:
        self._opacity = node["opacity"] * (_DISABLED if node.type in CONTROLS and not node["enabled"] else 1)
        seen = node.box.within(node.clip)
        if not self._opacity or not (seen.height or node.type == "menu"):
            return
        self._clip = self._pixels(node.clip)
        if node.type == "menu":
            self._shape(node.clip, node["backdrop"])
            shade = (0, 0, 0, 0.5 * node["background"][3])
            self._shape(node.box._replace(y=node.box.y + 10), shade, node["radius"], softness=28)
        if node.type in CONTROLS:
            self._control(node)
            return
        self._shape(node.box, node["background"], node["radius"], node["border"], node["border_width"])
        if draw := getattr(self, f"_{node.type}", None):
            draw(node)

    # Each type

    def _text(self, node: Node) -> None:
        inner, height = node.inner, LINE_HEIGHT * node["font_size"]
        lines = lines_of(node, inner.width)
        top = inner.y + (inner.height - height * len(lines)) / 2
        for number, line in enumerate(lines):
            box = Box(inner.x, top + number * height, inner.width, height)
            if box.within(node.clip).height:
                self._line(node, line, box, node["align"], node["color"])

    def _image(self, node: Node) -> None:
        left, top, right, bottom = rect = self._pixels(node.inner)
        size = (min(right - left, _LARGEST_IMAGE), min(bottom - top, _LARGEST_IMAGE))
        if min(size) > 0:
            sprite = self._atlas.sprite((node["source"], size), partial(_resized, node["source"], *size))
            self._sprite(rect, sprite, node["tint"], node["radius"] * self._scale)

    def _bar(self, node: Node) -> None:
        """The filling is cut off, not squeezed, so that its area is true however little is left."""
        inner = node.inner.inset(*[2 * node["border_width"]] * 2)
        self._clip = self._pixels(inner._replace(width=inner.width * node.fraction).within(node.clip))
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
        focused, label = node.key == self._marks.focus, node.inner
        self._shape(box, node["background"], radius, node["border"], node["border_width"])
        if focused and node.type == "button":
            self._shape(box, _faded(accent, 0.75 if node.key == self._marks.held else 1), radius)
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
        if node.key == self._marks.listening:
            text, color = node["prompt"], node["accent"]
        elif node.key == self._marks.clashing:
            color = _WARNING
        self._shape(widget.inset(0, -2), (0, 0, 0, 0.35), 0.6 * node["radius"], _faded(color, 0.25), 1)
        self._label(node, text, widget.inset(4, 0), "center", color)

    # Quads

    def _pixels(self, box: Box) -> tuple[int, int, int, int]:
        """Left, top, right and bottom, on whole pixels so that edges are sharp."""
        scale, (x, y, width, height) = self._scale, box
        return round(x * scale), round(y * scale), round((x + width) * scale), round((y + height) * scale)

    def _shape(
        self, box: Box, fill: Color, radius: float = 0, border: Color = CLEAR, width: float = 0, softness: float = 0
    ) -> None:
        if (fill[3] or (border[3] and width)) and box.width and box.height:
            form = (radius * self._scale, width and max(round(width * self._scale), 1), softness * self._scale, 0)
            colors = _faded(fill, self._opacity), _faded(border, self._opacity)
            self._quads.append((self._pixels(box), _NOWHERE, *colors, self._clip, form))

    def _disc(self, center: tuple[float, float], radius: float, color: Color) -> None:
        side = max(round(2 * radius * self._scale), 1)
        left, top = (round(each * self._scale - side / 2) for each in center)
        self._shape(Box(*(each / self._scale for each in (left, top, side, side))), color, 2 * radius)

    def _sprite(self, rect: tuple[int, ...], sprite: Sprite | None, color: Color, radius: float = 0) -> None:
        if sprite:
            self._quads.append((rect, sprite[:4], _faded(color, self._opacity), CLEAR, self._clip, (radius, 0, 0, 1)))

    def _label(self, node: Node, text: str, box: Box, align: str, color: Color) -> None:
        line = node["font"].prepared(text).replace("\n", " ")
        self._line(node, node["font"].shortened(line, box.width / node["font_size"]), box, align, color)

    def _line(self, node: Node, line: str, box: Box, align: str, color: Color) -> None:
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
        for tint, drop, call in layers:
            if sprite := self._atlas.sprite(call, partial(call[0], *call[1:])):
                left, top = x + sprite.offset[0], y + sprite.offset[1] + drop
                self._sprite((left, top, left + sprite.width, top + sprite.height), sprite, tint)


def _arrow(side: int, direction: int) -> Picture:
    """A triangle that points left, or right for -1. It is no glyph, since a font may have none."""
    y, x = np.mgrid[:side, :side] + 0.5
    inside = np.minimum((0.6 * x - abs(y - side / 2)) / np.hypot(1, 0.6), 0.8 * side - x)
    return (255 * (inside + 0.5).clip(0, 1)).astype(np.uint8)[:, ::direction], (0, 0)
