"""Levels of detail for imported meshes, by collapsing edges (Hoppe, 1996).

Borders stay whole and seams stay closed. A level's error counts how far its uvs, colours, shading, skin and morph
targets have slid as well as its surface. Of the simplifiers that have wheels everywhere, none keeps seams or skins.
"""

from collections.abc import Iterator

import numpy as np

from cinder.assets.mesh import COLOR, MAX_LODS, NORMAL, POSITION, TANGENT, TRIANGLES, UV0, UV1, Lod, MeshData, same_rows
from cinder.core.arrays import Array
from cinder.core.math3d import normalized

_FEWEST_TRIANGLES = 512  # a smaller mesh costs less to draw whole than as one more draw
_SHARES = (1 / 3, 1 / 12, 1 / 48)  # of the triangles
_SHARE_A_ROUND = 0.4  # of the possible moves, the cheapest
_STALLED = 0.002
_NORMALS, _COLORS, _WEIGHTS = 0.01, 0.05, 0.1  # what a whole change of each is worth, in the mesh's size


def with_lods(mesh: MeshData) -> MeshData:
    """Adds each coarser level that at least halves the triangles. They all use the first level's vertices."""
    size = float(np.ptp(mesh.bounds, axis=0).max())
    if mesh.topology != TRIANGLES or len(mesh.lods[0].indices) < 3 * _FEWEST_TRIANGLES or not 0 < size < 1e15:
        return mesh
    lods = [mesh.lods[0]]
    for level in _levels(mesh, size):
        if 0 < 2 * len(level.indices) <= len(lods[-1].indices) and len(lods) < MAX_LODS:
            lods.append(level._replace(error=max(level.error, lods[-1].error)))
    return mesh.with_rows(np.arange(len(mesh.vertices)), tuple(lods))


def _levels(mesh: MeshData, size: float) -> Iterator[Lod]:
    from cinder.assets import simplify_kernels as kernels

    traits = _traits(mesh, size)
    firsts, wedge_of = same_rows(traits, mesh.vertices[:, UV0.start : UV1.stop], mesh.vertices[:, TANGENT][:, 3])
    normals = np.ascontiguousarray(mesh.vertices[:, NORMAL])
    means = normalized(np.column_stack([np.bincount(wedge_of, part) for part in normals.T]))
    traits = np.hstack([traits[firsts], means * (_NORMALS * size)], dtype=np.float32)
    places = same_rows(mesh.vertices[firsts, POSITION])[1]
    members, member_starts = np.argsort(wedge_of, kind="stable"), np.append(0, np.bincount(wedge_of).cumsum())
    origins = mesh.lods[0].indices.reshape(-1, 3).astype(np.int64)
    origins = origins[(places[wedge_of[origins]] != places[wedge_of[origins[:, [1, 2, 0]]]]).all(axis=1)]
    triangles, errors, count = wedge_of[origins], np.zeros(len(origins), np.float32), int(places.max()) + 1
    starts, corners = np.zeros(count + 1, np.int64), np.zeros(triangles.size, np.int64)
    state = np.ones(count, bool), np.zeros(count, np.float32), np.zeros((count, 3), np.int64)
    for wanted in (int(share * len(mesh.lods[0].indices) / 3) for share in _SHARES):
        while (before := len(triangles)) > wanted:
            kernels.list_corners(triangles, places, starts, corners)
            kernels.appraise(triangles, errors, places, traits, starts, corners, *state)
            possible = np.flatnonzero(np.isfinite(state[1]))
            order = possible[np.argsort(state[1][possible], kind="stable")][: int(_SHARE_A_ROUND * len(possible)) + 1]
            kernels.collapse(triangles, errors, places, starts, corners, *state, order, (before - wanted + 1) // 2)
            triangles, origins, errors = (each.compress(errors >= 0, axis=0) for each in (triangles, origins, errors))
            if before - len(triangles) <= _STALLED * before:
                break
        chosen = np.zeros(triangles.size, np.int64)
        kernels.choose_vertices(triangles.ravel(), origins.ravel(), member_starts, members, normals, chosen)
        yield Lod(chosen.astype(np.uint32), float(errors.max(initial=0)))


def _traits(mesh: MeshData, size: float) -> Array:
    """For each vertex, its position and whatever else varies but for its normal, in metres."""
    vertices, random = mesh.vertices, np.random.default_rng(0)
    sides = np.diff(vertices[mesh.lods[0].indices.reshape(-1, 3)[:, :2], : UV0.stop], axis=1)[:, 0]
    stretch = np.linalg.norm(sides[:, POSITION], axis=1).sum() / max(np.linalg.norm(sides[:, UV0], axis=1).sum(), 1e-9)
    found = [vertices[:, UV0] * min(stretch, size), vertices[:, COLOR] * (_COLORS * size)]
    if mesh.skin is not None:  # as if each joint had moved some way of its own
        joints = mesh.skin[:, :4].astype(np.int64)
        ways = normalized(random.normal(size=(joints.max() + 1, 3))) * (_WEIGHTS * size)
        found.append((ways[joints] * mesh.skin[:, 4:, None]).sum(axis=1))
    if mesh.morphs:
        found += [mesh.morphs.mixed(random.choice((-1.0, 1.0), mesh.morphs.count)) for _ in range(2)]
    others = np.nan_to_num(np.hstack(found, dtype=np.float32))
    return np.hstack([vertices[:, POSITION] - mesh.bounds.mean(axis=0), others[:, np.ptp(others, axis=0) > 0]])
