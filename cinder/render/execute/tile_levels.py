"""Chooses, for every copy's view at once, what `cull_test.wgsl` does for a camera that remembers nothing."""

from typing import NamedTuple

import numpy as np

from cinder.core.arrays import Array
from cinder.render.execute.bound_kernels import COARSER_BELOW
from cinder.render.execute.views import View

_INDEX_COUNT, _INSTANCES, _FIRST_INDEX, _FIRST_INSTANCE = 2, 3, 4, 6  # in the row of a draw


class Detailed(NamedTuple):
    """The instances that have levels of detail. Each has a draw of its own, and an entry for each level."""

    entities: Array
    boxes: Array
    """As `Batches.boxes`."""
    errors: Array
    """By level, like the next two. One that a mesh lacks is infinite."""
    first_indices: Array
    index_counts: Array


def set_levels(
    table: Array,
    rows: Array,
    meshes: Detailed,
    *,
    transforms: Array,
    eyes: Array,
    matrices: Array,
    like: View,
    lod_error: float,
) -> None:
    """Rewrites the draws at `rows`, which is (copies, instances). `matrices` has each copy's view, transposed."""
    placed = transforms[:, meshes.entities]
    axes = placed[..., :3]
    centres = (axes @ meshes.boxes[:, :3, None])[..., 0] + placed[..., 3]
    halves = (np.abs(axes) @ meshes.boxes[:, 3:6, None])[..., 0] + meshes.boxes[:, 6:]
    worth = np.linalg.norm(axes, axis=2).max(axis=2) * like.detail(lod_error)
    if like.perspective:
        gaps = np.maximum(np.abs(centres - eyes[:, None]) - halves, 0)
        worth /= np.maximum(np.linalg.norm(gaps, axis=2), 1e-6)
    with np.errstate(invalid="ignore"):
        is_fine = meshes.errors * worth[..., None] < COARSER_BELOW
    levels, own = (is_fine * np.arange(is_fine.shape[2])).max(axis=2), np.arange(len(meshes.entities))
    sides = np.concatenate([matrices[..., 3:] + matrices[..., :2], matrices[..., 3:] - matrices[..., :2]], axis=2)
    room = centres @ sides[:, :3] + sides[:, 3:] + 1.001 * halves @ np.abs(sides[:, :3])
    table[rows, _INDEX_COUNT], table[rows, _FIRST_INDEX] = (
        meshes.index_counts[own, levels],
        meshes.first_indices[own, levels],
    )
    table[rows, _INSTANCES], table[rows, _FIRST_INSTANCE] = (room >= 0).all(axis=2), own * is_fine.shape[2] + levels
