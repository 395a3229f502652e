"""Chooses the patches that draw a terrain: the coarsest that look right, and no two neighbours two levels apart."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cinder.extend import Array, CameraView
from cinder.plugins.terrain.relief import PATCH, Relief, of_fours

_SLACK = 0.25  # of a patch's width, that a camera may move before the choice is made again


class Choice(NamedTuple):
    patches: Array
    """(n, 4) int64: the first sample's column and row, the level, and which of -X, +X, -Z and +Z meet a coarser one."""
    boxes: Array
    slack: float
    """How many metres the cameras may move while it holds."""


def choose(relief: Relief, matrix: Array, cameras: Sequence[CameraView], lod_error: float) -> Choice:
    """`matrix` is the terrain's (3, 4), and `lod_error` is in pixels."""
    scale = np.maximum(np.linalg.norm(matrix[:, :3], axis=0), 1e-9)
    eyes = [(each.position - matrix[:, 3]) @ matrix[:, :3] / scale for each in cameras]  # in metres, along its axes
    cell = scale[::2] / relief.cells
    slack = max(_SLACK * PATCH * cell.min(), _SLACK * min((_gap(relief, scale, eye) for eye in eyes), default=0))
    splits = [np.zeros(relief.levels[0].lows.shape, bool)]
    for level, (_, _, errors) in enumerate(relief.levels[1:], 1):
        # What is needed next to a finer patch comes first.
        split = of_fours(np.logical_or, _beside(splits[-1]))
        for camera, eye in zip(cameras, eyes, strict=True):
            allowed: Array | float = lod_error / camera.view.pixels_per_metre
            if not camera.orthographic:
                allowed = allowed * np.maximum(_distances(relief, level, scale, eye) - slack, 0)
            split |= (errors * scale[1] > allowed) & (cell.max() * 2**level > allowed)
        splits.append(split)
    return Choice(*_leaves(relief, splits), slack)


def _gap(relief: Relief, scale: Array, eye: Array) -> float:
    return float(_distances(relief, len(relief.levels) - 1, scale, eye)[0, 0])


def _edges(relief: Relief, level: int) -> list[Array]:
    """Of a level's patches along X and along Z, from -0.5 to 0.5."""
    counts = relief.levels[level].lows.shape[::-1]
    return [
        np.minimum(np.arange(count + 1) * (PATCH << level) / cells, 1) - 0.5
        for count, cells in zip(counts, relief.cells, strict=True)
    ]


def _distances(relief: Relief, level: int, scale: Array, eye: Array) -> Array:
    (x, z), (lows, highs, _) = _edges(relief, level), relief.levels[level]
    spans = (x[:-1], x[1:]), (lows, highs), (z[:-1, None], z[1:, None])
    gaps = [
        np.maximum(np.maximum(low * size - at, at - high * size), 0)
        for (low, high), size, at in zip(spans, scale, eye, strict=True)
    ]
    return np.asarray(np.sqrt(gaps[0] ** 2 + gaps[1] ** 2 + gaps[2] ** 2))


def _beside(marked: Array) -> Array:
    """With their four neighbours."""
    wider = marked.copy()
    wider[1:] |= marked[:-1]
    wider[:-1] |= marked[1:]
    wider[:, 1:] |= marked[:, :-1]
    wider[:, :-1] |= marked[:, 1:]
    return wider


def _leaves(relief: Relief, splits: list[Array]) -> tuple[Array, Array]:
    patches, boxes, above = [], [], np.ones((1, 1), bool)
    for level, split in reversed(list(enumerate(splits))):
        absent = np.zeros(np.add(split.shape, 2), bool)  # with a border, past which there is nothing coarser
        absent[1:-1, 1:-1] = ~above.repeat(2, axis=0).repeat(2, axis=1)[: split.shape[0], : split.shape[1]]
        (z, x), above = np.nonzero(~(absent[1:-1, 1:-1] | split)), split
        sides = absent[z + 1, x] + 2 * absent[z + 1, x + 2] + 4 * absent[z, x + 1] + 8 * absent[z + 2, x + 1]
        patches.append(np.column_stack([x * (PATCH << level), z * (PATCH << level), np.full(len(x), level), sides]))
        (along, down), (lows, highs, _) = _edges(relief, level), relief.levels[level]
        boxes.append(np.column_stack([along[x], lows[z, x], down[z], along[x + 1], highs[z, x], down[z + 1]]))
    low, high = np.hsplit(np.concatenate(boxes), 2)
    return np.concatenate(patches), np.hstack([low + high, high - low]) / 2
