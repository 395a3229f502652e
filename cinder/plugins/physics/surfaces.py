"""Reads what colliders are made from: a model's triangles, node by node, and an image's heights."""

import io
import warnings
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from cinder import AssetError
from cinder.extend import TRIANGLES, Array, AssetServer, ModelData, display_path, posed_points, read_bytes
from cinder.plugins.physics.geometry import Surface

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp")
MAX_HEIGHTFIELD_SIDE = 1025


def read_surface(assets: AssetServer, path: Path) -> Surface:
    """An image's heights, or a model's triangles at rest."""
    if path.suffix.lower() in IMAGE_SUFFIXES:
        return assets.load("heights", path, _heights)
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


def _heights(path: Path) -> Surface:
    import PIL.Image  # slow to import

    name = display_path(path)
    try:
        with warnings.catch_warnings(action="ignore", category=PIL.Image.DecompressionBombWarning):
            picture = PIL.Image.open(io.BytesIO(read_bytes(path)), formats=["PNG", "JPEG", "WEBP"])
        if not 2 <= min(picture.size) <= max(picture.size) <= MAX_HEIGHTFIELD_SIDE:
            size = f"{picture.width} by {picture.height} pixels"
            raise AssetError(f"{name} is {size}; a heightfield has 2 to {MAX_HEIGHTFIELD_SIDE:,} a side")
        return Surface(
            np.asarray(picture) / 65535 if picture.mode == "I;16" else np.asarray(picture.convert("L")) / 255
        )
    except PIL.UnidentifiedImageError as error:
        raise AssetError(f"{name} is not a PNG, JPEG or WebP image") from error
    except (OSError, SyntaxError, ValueError, PIL.Image.DecompressionBombError) as error:
        raise AssetError(f"{name} cannot be decoded: {error}") from error
