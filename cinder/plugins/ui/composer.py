"""Keeps every node's quads in one array, and paints again only those that have changed."""

from collections.abc import Mapping
from itertools import accumulate, count, pairwise
from typing import NamedTuple

import numpy as np

from cinder.extend import Array
from cinder.plugins.ui.atlas import LARGEST_SIDE, Atlas
from cinder.plugins.ui.nodes import Box, Node
from cinder.plugins.ui.painter import Mark, Painter
from cinder.plugins.ui.plan import Key
from cinder.plugins.ui.quads import QUAD_PARTS, Overlay
from cinder.plugins.ui.tree import Tree, glided, progress

_NO_QUADS = np.zeros((0, QUAD_PARTS, 4), np.float32)
_RECT, _FILL, _BORDER, _CLIP = 0, 2, 3, 4
_CARRIED_OPACITY = 0.85


class Marks(NamedTuple):
    controls: Mapping[Key, Mark]
    tooltips: tuple[Key, ...]
    carried: tuple[tuple[Key, tuple[float, float]], ...]
    """What is being dragged, each with how far it has been."""


def _moved(quads: Array, by: Array, opacity: float, still_clip: Array | None) -> Array:
    """A copy. What is cut by `still_clip` goes on being cut there."""
    quads = quads.copy()
    quads[:, _RECT] += np.tile(by, 2)
    quads[slice(None) if still_clip is None else (quads[:, _CLIP] != still_clip).any(axis=1), _CLIP] += np.tile(by, 2)
    quads[:, _FILL : _BORDER + 1, 3] *= opacity
    return quads


class Composer:
    def __init__(self) -> None:
        self._atlas = Atlas()
        self._tree: Tree | None = None

    def _start(self, tree: Tree) -> None:
        self._tree, self._painter, self._revision = tree, Painter(self._atlas, tree.scale), -1
        self._quads: dict[Node, Array] = {}
        self._spans: dict[Node, tuple[int, int]] = {}
        self._all = self._shown = _NO_QUADS
        self._marks, self._marked = Marks({}, (), ()), dict[Node, Mark]()
        self._gliding: dict[Node, None] = {}
        self._ghosts: dict[Node, Array] = {}  # as they were last shown
        self._overlay: Overlay | None = None
        self._was_moving = False

    def compose(self, tree: Tree, marks: Marks) -> Overlay:
        """The same object for as long as nothing changes."""
        if tree is not self._tree:
            self._start(tree)
        is_moving = bool(tree.entering or tree.leaving or self._gliding or tree.has_pins)
        is_same = not tree.repaints and (tree.revision, marks) == (self._revision, self._marks)
        if self._overlay and is_same and not (is_moving or self._was_moving):
            return self._overlay
        for node in tree.leaving.keys() - self._ghosts.keys() & self._spans.keys():
            self._ghosts[node] = self._shown[self._span_of(node)].copy()
        for attempt in count():
            self._paint(tree, marks)
            above = [*self._above(tree, marks)]
            if not self._atlas.full:
                break
            if not self._atlas.make_room(grow=attempt > 0):
                tree.warn(f"the UI's text and images need over {LARGEST_SIDE} pixels square, so some are left out")
                break
            self._start(tree)
        self._atlas.settle()
        quads, self._was_moving = np.concatenate([self._shown, *above]) if above else self._shown, is_moving
        self._overlay = Overlay(quads, self._atlas.pixels, self._atlas.stamps)
        return self._overlay

    def _span_of(self, node: Node) -> slice:
        """With its descendants."""
        spans = [self._spans[each] for each in node.walk() if each in self._spans]
        return slice(spans[0][0], max(end for _, end in spans))

    def _paint(self, tree: Tree, marks: Marks) -> None:
        marked = {node: mark for key, mark in marks.controls.items() if (node := tree.find(key))}
        due = tree.repaints | dict.fromkeys(node for node, _ in marked.items() ^ self._marked.items())
        self._gliding |= dict.fromkeys(node for node in due if node.glides)
        for node in [*self._gliding]:
            due |= dict.fromkeys(node.walk() if "opacity" in node.glides else [node])
            node.glides = {key: each for key, each in node.glides.items() if progress(node, each[1], tree.now) < 1}
        self._gliding = {node: None for node in self._gliding if node.glides}
        self._marks, self._marked = marks, marked
        tree.repaints.clear()
        is_reordered = tree.revision != self._revision
        if is_reordered:
            self._revision, before = tree.revision, self._quads
            self._quads = {
                node: before[node] if node in before and node not in due else self._one(node) for node in tree.walk()
            }
        for node in () if is_reordered else filter(self._quads.__contains__, due):
            quads, (start, end) = self._one(node), self._spans[node]
            self._quads[node] = quads
            if len(quads) == end - start:
                self._all[start:end] = quads
            else:
                is_reordered = True
        if is_reordered:
            ends = [0, *accumulate(map(len, self._quads.values()))]
            self._spans = dict(zip(self._quads, pairwise(ends), strict=True))
            self._all = np.concatenate([_NO_QUADS, *self._quads.values()])
            self._roots: tuple[Array, Array] | None = None
        self._shown = self._pinned(tree) if tree.has_pins else self._all.copy() if tree.entering else self._all
        for node, since in [*tree.entering.items()]:
            share, span = progress(node, since, tree.now), self._span_of(node)
            self._shown[span] = self._slid(node, self._shown[span], share)
            if share == 1:
                del tree.entering[node]

    def _one(self, node: Node) -> Array:
        assert self._tree is not None
        now, look, opacity, above = self._tree.now, node.look, 1.0, node
        while True:
            opacity *= glided(above, "opacity", now)
            if above.parent is None:
                break
            above = above.parent
        if node.glides:
            node.look = look | {key: glided(node, key, now) for key in node.glides}
        quads, node.look = self._painter.paint(node, self._marked.get(node, Mark()), opacity), look
        return quads

    def _pinned(self, tree: Tree) -> Array:
        """Every root moves to its entity at once, by whole pixels, and is cut to its part of the frame."""
        if self._roots is None:
            counts = np.diff([*(self._spans[root][0] for root in tree.roots), len(self._all)])
            self._roots = (
                np.arange(len(counts)).repeat(counts),
                np.array([self._painter.pixels(root["area"]) for root in tree.roots]),
            )
        owners, areas = self._roots
        by = np.tile(np.nan_to_num(np.rint(tree.shifts() * tree.scale), nan=-1e5).clip(-1e5, 1e5), 2)[owners]
        quads = self._all.copy()
        quads[:, _RECT] += by
        quads[:, _CLIP] = (quads[:, _CLIP] + by).clip(np.tile(areas[owners, :2], 2), np.tile(areas[owners, 2:], 2))
        return quads

    def _slid(self, node: Node, quads: Array, share: float) -> Array:
        assert self._tree is not None
        by = np.rint(np.multiply(node.look.get("slide", (0, 0)), (1 - share) * self._tree.scale))
        return _moved(quads, by, share, np.array(self._painter.pixels(node.clip.within(node.root["area"]))))

    def _above(self, tree: Tree, marks: Marks) -> list[Array]:
        """What has gone and is fading, what is carried, and tooltips."""
        for node in [node for node, since in tree.leaving.items() if progress(node, since, tree.now) == 1]:
            del tree.leaving[node]
        self._ghosts = {node: quads for node, quads in self._ghosts.items() if node in tree.leaving}
        found = [
            self._slid(node, quads, 1 - progress(node, tree.leaving[node], tree.now))
            for node, quads in self._ghosts.items()
        ]
        for key, by in marks.carried:
            if carried := tree.find(key):
                found.append(
                    _moved(
                        self._shown[self._span_of(carried)],
                        np.rint(np.multiply(by, tree.scale)),
                        _CARRIED_OPACITY,
                        None,
                    )
                )
        for key in marks.tooltips:
            if (owner := tree.find(key)) and np.isfinite(box := tree.box_of(owner)).all():
                found.append(self._painter.tooltip(owner, Box(*box), tree.plan.theme["panel"]))
        return found
