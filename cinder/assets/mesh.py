"""Meshes in the form that the renderer takes, and what is worked out for those that lack it."""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from cinder.assets.morphs import Morphs
from cinder.core.arrays import Array, mix
from cinder.core.math3d import normalized

POSITION, NORMAL, UV0, UV1, TANGENT, COLOR = (
    slice(*at) for at in [(0, 3), (3, 6), (6, 8), (8, 10), (10, 14), (14, 18)]
)
VERTEX_FLOATS = 18
MAX_LODS = 4
_MOST_HULL_VERTICES = 1024  # small meshes are the ones drawn by the thousand, and take no time to weld
_BLANK_TANGENT = (1, 0, 0, 1)
TRIANGLES, LINES, POINTS = "triangle-list", "line-list", "point-list"


class Lod(NamedTuple):
    indices: Array
    error: float = 0.0
    """How far, in the mesh's units, its surface may be from the first level's."""


class Hull(NamedTuple):
    indices: Array
    """Those of every level of detail, with one vertex for each position."""
    is_closed: bool
    """Whether, from outside, every back face is hidden."""


@dataclass(frozen=True, eq=False)
class MeshData:
    vertices: Array
    """(n, VERTEX_FLOATS) float32."""
    lods: tuple[Lod, ...]
    topology: str = TRIANGLES
    has_colors: bool = False
    has_normals: bool = True
    skin: Array | None = None
    """(n, 8) float32: four joints, and their weights."""
    morphs: Morphs | None = None
    is_passing: bool = False
    """Whether it may soon be replaced, so that no time goes into making it quicker to draw."""
    layers: tuple[Array, ...] = ()
    """For each level of detail, its indices in the order to blend them in. `mesh_layers` makes them."""

    @cached_property
    def bounds(self) -> Array:
        """(2, 3): the least and the greatest corner."""
        positions = self.vertices[:, POSITION]
        return np.stack([positions.min(axis=0), positions.max(axis=0)])

    @cached_property
    def morph_reach(self) -> Array:
        """For each target, the furthest that it moves a vertex."""
        return np.zeros(0) if self.morphs is None else self.morphs.reach

    @cached_property
    def normal_mappable(self) -> "MeshData":
        """Itself or, if it was loaded without tangents since its own material needed none, a copy with them."""
        lacking = self.topology == TRIANGLES and (self.vertices[:, TANGENT] == _BLANK_TANGENT).all()
        return with_tangents(self) if lacking else self

    @cached_property
    def hull(self) -> Hull | None:
        """A cheaper way to draw the depth alone of a small, rigid mesh."""
        rigid = self.topology == TRIANGLES and self.skin is None and self.morphs is None
        if not rigid or self.is_passing or len(self.vertices) > _MOST_HULL_VERTICES:
            return None
        positions = self.vertices[:, POSITION] + np.float32(0)  # no -0
        _, firsts, places = np.unique(positions.view("V12")[:, 0], return_index=True, return_inverse=True)
        levels = [firsts[places[lod.indices]] for lod in self.lods]
        centred = positions - self.bounds.mean(axis=0)
        return Hull(np.concatenate(levels).astype(np.uint32), all(_is_closed(centred, each) for each in levels))

    def with_rows(self, rows: Array, lods: tuple[Lod, ...]) -> "MeshData":
        """A mesh whose vertices are copies of these rows."""
        skin, morphs = None if self.skin is None else self.skin[rows], self.morphs and self.morphs.of_rows(rows)
        return MeshData(self.vertices[rows], lods, self.topology, self.has_colors, self.has_normals, skin, morphs)


def _is_closed(positions: Array, indices: Array) -> bool:
    """Whether each edge is run along once in each direction, and no triangle faces the origin."""
    starts = indices.reshape(-1, 3)
    ends = starts[:, [1, 2, 0]]
    forth, back = (np.sort(a * len(positions) + b, axis=None) for a, b in ((starts, ends), (ends, starts)))
    return np.array_equal(forth, back) and bool((np.linalg.det(positions[starts]) >= 0).all())


def blank_vertices(positions: Array) -> Array:
    vertices = np.zeros((len(positions), VERTEX_FLOATS), np.float32)
    vertices[:, POSITION], vertices[:, COLOR], vertices[:, TANGENT] = positions, 1, _BLANK_TANGENT
    return vertices


@cache
def grid_mesh(columns: int, rows: int) -> MeshData:
    """For a form to shape. A vertex is at (column, 0, row), with the same `uv`. Each cell faces +Y, and is cut from
    its least corner to its greatest."""
    z, x = np.indices((rows + 1, columns + 1)).reshape(2, -1)
    vertices = blank_vertices(np.column_stack([x, 0 * x, z]))
    vertices[:, NORMAL], vertices[:, UV0] = (0, 1, 0), np.column_stack([x, z])
    firsts, below = np.flatnonzero((x < columns) & (z < rows)), columns + 1
    indices = firsts[:, None] + (0, below, below + 1, 0, below + 1, 1)
    return MeshData(vertices, (Lod(indices.ravel().astype(np.uint32)),), is_passing=True)


def _face_normals(corners: Array) -> Array:
    return normalized(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))


def with_flat_normals(mesh: MeshData) -> MeshData:
    indices = mesh.lods[0].indices
    flat = mesh.with_rows(indices, (Lod(np.arange(len(indices), dtype=np.uint32)),))
    corners = flat.vertices[:, POSITION].astype(np.float64).reshape(-1, 3, 3)
    normals = _face_normals(corners)
    flat.vertices[:, NORMAL] = np.repeat(normals, 3, axis=0)
    if flat.morphs is None:
        return flat

    def turned(target: Array) -> Array:
        target[:, 3:6] = np.repeat(_face_normals(corners + target[:, :3].reshape(-1, 3, 3)) - normals, 3, axis=0)
        return target

    targets = map(turned, map(flat.morphs.target, range(flat.morphs.count)))
    return replace(flat, morphs=Morphs.of(targets, len(indices)))


def same_rows(*columns: Array) -> tuple[Array, Array]:
    """The first of each set of equal rows, in order, and each row's set. They are told by a hash of 64 bits."""
    hashes = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        words = (column + np.float32(0)).astype(np.float32).view(np.uint32) if column.dtype.kind == "f" else column
        for part in words.reshape(len(words), -1).T:
            hashes = mix(hashes ^ part.astype(np.uint64)) + np.uint64(1)
    _, firsts, sets = np.unique(hashes, return_index=True, return_inverse=True)
    is_first = np.zeros(len(hashes), bool)
    is_first[firsts] = True
    return np.flatnonzero(is_first), (is_first.cumsum() - 1)[firsts][sets]


def with_tangents(mesh: MeshData, uv: slice = UV0) -> MeshData:
    """MikkTSpace (Mikkelsen, 2008): each triangle's direction of rising u, flattened against the normal and averaged
    by corner angle over the vertices of one position, normal and uv. A vertex on a mirror seam is split in two."""
    indices = np.concatenate([lod.indices for lod in mesh.lods]).astype(np.int64)
    corners = mesh.vertices[indices].astype(np.float64).reshape(-1, 3, VERTEX_FLOATS)
    edges = corners[:, 1:] - corners[:, :1]
    (du1, dv1), (du2, dv2) = edges[:, 0, uv].T, edges[:, 1, uv].T
    area = du1 * dv2 - du2 * dv1
    along_u = (edges[:, 0, POSITION] * dv2[:, None] - edges[:, 1, POSITION] * dv1[:, None]) * np.sign(area)[:, None]
    positions, normals = corners[:, :, POSITION], normalized(corners[:, :, NORMAL])
    sides = [normalized(_rejected(np.roll(positions, shift, axis=1) - positions, normals)) for shift in (1, -1)]
    angles = np.arccos(np.clip((sides[0] * sides[1]).sum(axis=-1, keepdims=True), -1, 1))
    weighted = normalized(_rejected(along_u[:, None], normals)) * angles
    # glTF's v runs down the image and its bitangent up, so an unmirrored triangle has a negative area in uv.
    keys, new_indices = np.unique(indices * 2 + np.repeat(area > 0, 3), return_inverse=True)
    parts = np.split(new_indices.astype(np.uint32), np.cumsum([len(lod.indices) for lod in mesh.lods])[:-1])
    result = mesh.with_rows(keys // 2, tuple(Lod(p, lod.error) for p, lod in zip(parts, mesh.lods, strict=True)))
    shared = np.column_stack([result.vertices[:, : NORMAL.stop], result.vertices[:, uv], keys % 2]) + 0.0  # no -0
    welded = np.unique(np.ascontiguousarray(shared).view(f"V{shared[0].nbytes}")[:, 0], return_inverse=True)[1]
    sums = np.stack([np.bincount(welded[new_indices], part) for part in weighted.reshape(-1, 3).T], axis=-1)[welded]
    normals = normalized(result.vertices[:, NORMAL].astype(np.float64))
    any_direction = _rejected(np.eye(3)[np.abs(normals).argmin(axis=1)], normals)
    tangents = normalized(np.where(np.linalg.norm(sums, axis=1, keepdims=True) > 1e-9, sums, any_direction))
    result.vertices[:, TANGENT] = np.column_stack([tangents, 1 - 2 * (keys % 2)])
    return result


def _rejected(vectors: Array, normals: Array) -> Array:
    flattened: Array = vectors - normals * (vectors * normals).sum(axis=-1, keepdims=True)
    return flattened
