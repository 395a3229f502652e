"""Makes a mesh of a game's arrays, quickly enough to do so in every frame. What does not fit raises `AssetError`."""

from typing import Any

import numpy as np

from cinder.assets import mesh_kernels
from cinder.assets.mesh import LINES, NORMAL, VERTEX_FLOATS, Lod, MeshData
from cinder.core.arrays import Array
from cinder.core.errors import AssetError
from cinder.core.math3d import srgb_to_linear
from cinder.gfx.specs import MAX_BUFFER_BYTES

MAX_VERTICES = 2 * MAX_BUFFER_BYTES // (4 * VERTEX_FLOATS)
_MAX_INDICES = 2 * MAX_BUFFER_BYTES // 4
_WIDTHS = {"positions": (3,), "normals": (3,), "uvs": (2,), "colors": (3, 4)}  # in the kernel's order
_ABSENT = np.zeros((0, 4), np.float32)


def mesh_of_arrays(positions: Any, indices: Any, *, normals: Any, uvs: Any, colors: Any) -> MeshData:
    vertices, bounds = _vertices(positions=positions, normals=normals, uvs=uvs, colors=colors)
    corners = _corners(indices, len(vertices))
    if normals is None and len(corners):
        vertices = _with_normals(vertices, corners)
    return _bounded(MeshData(vertices, (Lod(corners),), has_colors=colors is not None, is_passing=True), bounds)


def line_of_arrays(points: Any, *, colors: Any) -> MeshData:
    """Through each point in turn."""
    vertices, bounds = _vertices(points=points, normals=None, uvs=None, colors=colors)
    ends = np.arange(len(vertices), dtype=np.uint32).repeat(2)[1:-1]
    has_colors = colors is not None
    return _bounded(MeshData(vertices, (Lod(ends),), LINES, has_colors, has_normals=False, is_passing=True), bounds)


def _bounded(mesh: MeshData, bounds: Array) -> MeshData:
    vars(mesh)["bounds"] = bounds  # which the kernel has found on its way
    return mesh


def _array(name: str, given: Any, kinds: str) -> Array:
    try:
        array = np.asarray(given)
    except ValueError:
        raise AssetError(f"`{name}` must be an array, with rows of one length") from None
    if array.size and array.dtype.kind not in kinds:
        raise AssetError(f"`{name}` must hold {'numbers' if 'f' in kinds else 'whole numbers'}, not {array.dtype}")
    return array


def _vertices(**given: Any) -> tuple[Array, Array]:
    parts: list[Array] = []
    for (name, value), widths in zip(given.items(), _WIDTHS.values(), strict=True):
        if value is None and parts:
            parts.append(_ABSENT)
            continue
        rows = _array(name, value, "iuf")
        rows = rows.reshape(0, widths[0]) if rows.shape == (0,) else rows
        if rows.ndim != 2 or rows.shape[1] not in widths or (parts and len(rows) != len(parts[0])):
            wanted = f"({len(parts[0]) if parts else 'n'}, {' or '.join(map(str, widths))})"
            raise AssetError(f"`{name}` must have the shape {wanted}, not {rows.shape}")
        _check_size(name, len(rows))
        if name == "colors" and rows.dtype == np.uint8:
            rows = np.column_stack([srgb_to_linear(rows[:, :3] / 255), rows[:, 3:] / 255])
        with np.errstate(over="ignore"):
            parts.append(np.require(rows, np.float32, ["C", "W"]))
    vertices, bounds = np.empty((len(parts[0]), VERTEX_FLOATS), np.float32), np.zeros((2, 3), np.float32)
    if not mesh_kernels.interleave(parts[0], parts[1], parts[2], parts[3], vertices, bounds):
        name, rows = next((name, rows) for name, rows in zip(given, parts, strict=True) if not np.isfinite(rows).all())
        raise AssetError(f"`{name}` has a number that is not finite, in row {np.isfinite(rows).all(axis=1).argmin()}")
    return vertices, bounds


def _check_size(name: str, count: int) -> None:
    if count > MAX_VERTICES:
        raise AssetError(f"`{name}` makes {count:,} vertices; the limit is {MAX_VERTICES:,} in one mesh")


def _corners(indices: Any, count: int) -> Array:
    given = np.arange(count) if indices is None else _array("indices", indices, "iu")
    if given.ndim not in (1, 2) or given.shape[1:] not in ((), (3,)) or given.size % 3:
        if indices is None:
            raise AssetError(f"without `indices`, each three `positions` are a triangle, but there are {count}")
        raise AssetError(f"`indices` must have the shape (triangles, 3) or (3 * triangles,), not {given.shape}")
    if given.size > _MAX_INDICES:
        raise AssetError(f"`indices` has {given.size // 3:,} triangles; the limit is {_MAX_INDICES // 3:,}")
    if given.size and (given.max() >= count or (given.dtype.kind == "i" and given.min() < 0)):
        raise AssetError(f"`indices` runs from {given.min()} to {given.max()}, but there are {count} `positions`")
    return given.astype(np.uint32, order="C").reshape(-1)


def _with_normals(vertices: Array, corners: Array) -> Array:
    """Smooth, but for the corners on a crease, each of which is pointed at a vertex of its own."""
    faces, creased = np.empty((len(corners) // 3, 3), np.float32), np.empty(len(corners), np.int64)
    creased = creased[: mesh_kernels.find_normals(vertices, corners, faces, creased)]
    if not len(creased):
        return vertices
    _check_size("positions", len(vertices) + len(creased))
    more = vertices[corners[creased]]
    more[:, NORMAL], corners[creased] = faces[creased // 3], len(vertices) + np.arange(len(creased))
    return np.concatenate([vertices, more])
