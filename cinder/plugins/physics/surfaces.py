"""Reads what colliders are made from: a model's triangles, node by node, and an image's heights."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np

from cinder import AssetError
from cinder.extend import (
    HEIGHT_SUFFIXES,
    TRIANGLES,
    Array,
    AssetServer,
    MeshData,
    ModelData,
    display_path,
    is_in_memory,
    posed_points,
    read_heights,
)
from cinder.plugins.physics.geometry import Surface

MAX_HEIGHTFIELD_SIDE = 1025


def read_surface(assets: AssetServer, path: Path) -> Surface:
    """An image's heights, or a model's triangles at rest. A name that has not been added has neither."""
    if is_in_memory(path):
        return assets.load("surface", path, partial(_in_memory, assets))
    if path.suffix.lower() in HEIGHT_SUFFIXES:
        return assets.load("heights", path, partial(_heights, assets))
    return assets.load("triangles", path, lambda path: _at_rest(assets, path))


def triangles_of(model: ModelData, matrices: Mapping[int, Array], skin_frame: Array | None = None) -> Array:
    """(n, 3, 3): those of these nodes, each under its matrix. A skinned one is at rest, under `skin_frame` alone."""
    rest, found = model.rest_matrices(), [np.zeros((0, 3, 3))]
    for number, matrix in matrices.items():
        node = model.nodes[number]
        for mesh in (primitive.mesh for primitive in node.primitives if primitive.mesh.topology == TRIANGLES):
            points = posed_points(node, mesh, matrix, rest if skin_frame is None else skin_frame @ rest)
            found.append(points[mesh.lods[0].indices.reshape(-1, 3)])
    triangles = np.concatenate(found)
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    return np.asarray(triangles[normals.any(axis=1) & np.isfinite(normals).all(axis=1)])


def _at_rest(assets: AssetServer, path: Path) -> Surface:
    model = assets.model(path)
    if not len(triangles := triangles_of(model, dict(enumerate(model.rest_matrices())))):
        raise AssetError(f"{display_path(path)} has no triangles to collide with")
    return Surface(triangles)


def _heights(assets: AssetServer, path: Path) -> Surface:
    samples, white = read_heights(assets, path, of="a heightfield", most=MAX_HEIGHTFIELD_SIDE)
    return Surface(samples.astype(np.float64) / white)


def _in_memory(assets: AssetServer, path: Path) -> Surface:
    if not isinstance(assets.memory.made.get(path), MeshData):
        return _heights(assets, path)
    model = assets.memory.model(path)
    return Surface(triangles_of(model, dict.fromkeys(range(len(model.nodes)), np.eye(4))))
