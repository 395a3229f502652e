"""Each level is measured against the true surface."""

import numpy as np
import pytest

from cinder.assets import mesh as meshes
from cinder.assets.mesh import Lod, MeshData
from cinder.assets.morphs import Morphs
from cinder.assets.simplify import with_lods


def sheet(place, columns=64, rows=48, **more):
    """`place` gives the positions for u and v from 0 to 1."""
    v, u = (np.indices((rows + 1, columns + 1)).reshape(2, -1).T / (rows, columns)).T
    vertices = meshes.blank_vertices(np.column_stack(place(u, v)).round(6))
    vertices[:, meshes.UV0], vertices[:, meshes.NORMAL] = np.column_stack([u, v]), (0, 1, 0)
    deformers = {name: make(u, v) for name, make in more.items()}
    return MeshData(vertices, (Lod(meshes.grid_mesh(columns, rows).lods[0].indices),), **deformers)


def torus(u, v):
    ring = 2 + np.cos(2 * np.pi * v)
    return ring * np.cos(2 * np.pi * u), np.sin(2 * np.pi * v), ring * np.sin(2 * np.pi * u)


def samples(mesh, lod, column=None):
    """At the middle of each triangle and of each edge."""
    corners = (mesh.vertices if column is None else column)[lod.indices.reshape(-1, 3)]
    return np.concatenate([corners.mean(axis=1), *((corners + np.roll(corners, 1, axis=1)) / 2)])


def open_edges(mesh, lod):
    corners = [[*map(tuple, each)] for each in (mesh.vertices[lod.indices, :3] + 0).reshape(-1, 3, 3).tolist()]
    edges = {(each[at - 1], each[at]) for each in corners for at in range(3)}
    return {(a, b) for a, b in edges if (b, a) not in edges}


@pytest.mark.parametrize("is_flat_shaded", [False, True])
def test_torus_stays_closed_and_mapped_and_within_each_levels_error(is_flat_shaded):
    mesh = with_lods(meshes.with_flat_normals(sheet(torus)) if is_flat_shaded else sheet(torus))
    assert [len(lod.indices) // 3 for lod in mesh.lods] == pytest.approx([6144, 2048, 512, 128], rel=0.1)
    for lod in mesh.lods[1:]:
        points = samples(mesh, lod)
        x, y, z = points[:, :3].T
        furthest = np.abs(np.hypot(np.hypot(x, z) - 2, y) - 1).max()
        assert furthest <= lod.error <= 6 * furthest and not open_edges(mesh, lod)
        assert (
            np.linalg.norm(np.column_stack(torus(*points[:, meshes.UV0].T)) - points[:, :3], axis=1).max()
            <= 1.5 * lod.error
        )


def test_border_is_kept_and_a_plane_loses_nothing():
    mesh = with_lods(sheet(lambda u, v: (u, 0 * u, v)))
    assert len(mesh.lods) > 2 and mesh.lods[2].error < 1e-3
    assert all(open_edges(mesh, lod) == open_edges(mesh, mesh.lods[0]) for lod in mesh.lods)


def test_flat_sheet_keeps_the_vertices_that_its_skin_and_its_morph_need():
    def share(u):
        return np.clip((u - 0.4375) * 8, 0, 1)

    def bump(u, v):
        return 0.2 * np.exp(-99 * ((u - 0.2) ** 2 + (v - 0.5) ** 2))

    skin = lambda u, v: np.column_stack([0 * u, 0 * u + 1, 0 * u, 0 * u, 1 - share(u), share(u), 0 * u, 0 * u])  # noqa: E731
    morphs = lambda u, v: Morphs.of([np.outer(bump(u, v), np.eye(9)[1])], len(u))  # noqa: E731
    mesh = with_lods(sheet(lambda u, v: (u, 0 * u, v), skin=skin, morphs=morphs))
    u, _, v = samples(mesh, lod := mesh.lods[2])[:, :3].T
    assert np.abs(samples(mesh, lod, mesh.skin)[:, 5] - share(u)).max() < 0.05
    assert np.abs(samples(mesh, lod, mesh.morphs.target(0))[:, 1] - bump(u, v)).max() < 0.015
