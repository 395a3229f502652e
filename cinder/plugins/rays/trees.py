"""Bounding volume hierarchies: the shape of any one, and those over the world's instances."""

import numpy as np

from cinder.extend import Array
from cinder.plugins.rays import kernels
from cinder.plugins.rays.layout import INSTANCE_TEXELS, MOST_DEPTH, tree_texels
from cinder.plugins.rays.texels import Region, Texels

_OUTLYING = 300  # times the reach of most instances


def children_of(boxes: Array) -> Array:
    """A tree's nodes, as the kernels take them. A lone leaf is both children of the root."""
    children = np.full((max(len(boxes) - 1, 1), 2), -1, np.int64)
    if len(boxes) > 1:
        room = np.empty((MOST_DEPTH + 1, 4), np.int64), np.empty((kernels.BINS + 2, 6), np.float32)
        kernels.build_tree(boxes, np.arange(len(boxes)), *room, np.empty(2 * kernels.BINS), children)
    return children


class WorldTrees:
    """Over some of the instances. Those that are vast, or far from the rest, have a tree of their own, since they
    would make the cells of the other too coarse."""

    def __init__(self, texels: Texels) -> None:
        self._texels = texels
        self._regions = Region(texels), Region(texels)
        self._trees: list[tuple[Region, Array, Array]] = []  # each with its slots and its children
        self.slots = np.zeros(0, np.int64)

    @property
    def addresses(self) -> list[int]:
        return [region.start for region, _, _ in self._trees]

    def build(self, slots: Array, boxes: Array, first_instance: int) -> None:
        """`boxes` are by slot."""
        self.slots, self._trees = slots, []
        if len(slots):
            corners = boxes[slots].reshape(-1, 2, 3)
            reach = np.abs(corners - np.median(corners, axis=(0, 1))).max(axis=(1, 2))
            is_outlying = reach > _OUTLYING * np.median(reach)
            for region, own in zip(self._regions, (slots[~is_outlying], slots[is_outlying]), strict=True):
                if len(own):
                    region.reserve(tree_texels(len(own)), spare=0.5)
                    self._trees.append((region, own, children_of(boxes[own])))
        self.fit(boxes, first_instance)

    def fit(self, boxes: Array, first_instance: int) -> None:
        """Keeps the trees' shapes, which suit the boxes less the further those move."""
        texels = self._texels
        for region, slots, children in self._trees:
            addresses = first_instance + INSTANCE_TEXELS * slots
            kernels.write_world_tree(
                texels.words, texels.floats, texels.changed, region.start, children, boxes[slots], addresses
            )
