"""Levels of detail for imported meshes, by vertex clustering (Rossignac and Borrel, 1993)."""

import numpy as np

from cinder.assets.mesh import MAX_LODS, NORMAL, POSITION, TRIANGLES, UV0, Lod, MeshData
from cinder.core.arrays import Array

_FEWEST_TRIANGLES = 512  # a smaller mesh costs less to draw whole than as one more draw
_GRIDS = (128, 48, 16, 6)  # cells across the longest side
_UV_CELLS = 16


def with_lods(mesh: MeshData) -> MeshData:
    """Adds each coarser level that at least halves the triangles. A mesh that deforms is left alone."""
    triangles = mesh.lods[0].indices.reshape(-1, 3) if mesh.topology == TRIANGLES else np.zeros((0, 3), np.uint32)
    side = float(np.ptp(mesh.bounds, axis=0).max())
    if len(triangles) < _FEWEST_TRIANGLES or mesh.skin is not None or mesh.morphs is not None or side == 0:
        return mesh
    positions = mesh.vertices[:, POSITION]
    # Vertices in one cell move to one point, so no cracks open, but those that face or map differently stay distinct.
    attributes: Array = np.column_stack(
        [np.round(mesh.vertices[:, NORMAL]), np.floor(mesh.vertices[:, UV0] * _UV_CELLS)]
    )
    kind = _numbered(np.clip(attributes, -1000, 1000).astype(np.int64) + 1000, 2001)
    lods, rows, moved = list(mesh.lods), [np.arange(len(positions))], [positions]
    for grid in _GRIDS:
        cell = _numbered(((positions - mesh.bounds[0]) * (grid / side)).astype(np.int64), grid + 1)
        corners = cell[triangles]
        kept = triangles[(corners != np.roll(corners, 1, axis=1)).all(axis=1)].ravel()
        if not 0 < 2 * len(kept) <= len(lods[-1].indices) or len(lods) == MAX_LODS:
            continue
        means = np.stack([np.bincount(cell, axis) for axis in positions.T], axis=-1) / np.bincount(cell)[:, None]
        _, first, indices = np.unique(cell[kept] * len(positions) + kind[kept], return_index=True, return_inverse=True)
        error = float(np.linalg.norm(means[cell] - positions, axis=1).max())
        lods.append(Lod((indices + sum(map(len, rows))).astype(np.uint32), max(error, lods[-1].error)))
        rows.append(kept[first])
        moved.append(means[cell[kept[first]]])
    result = mesh.with_rows(np.concatenate(rows), tuple(lods))
    result.vertices[:, POSITION] = np.concatenate(moved)
    return result


def _numbered(digits: Array, base: int) -> Array:
    """The same small number for equal rows."""
    return np.unique(digits @ base ** np.arange(digits.shape[1]), return_inverse=True)[1]
