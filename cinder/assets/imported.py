"""Checks the arrays that an importer returns, and makes the engine's images and models of them.

Whatever does not fit raises `ValueError`.
"""

from pathlib import Path
from typing import Any

import numpy as np

from cinder.assets import mesh as meshes
from cinder.assets.gltf_textures import TextureMaker
from cinder.assets.image import Image, check_size
from cinder.assets.importer import ImportedMesh
from cinder.assets.material import Factors, Look, LookTexture
from cinder.assets.mesh import Lod, MeshData
from cinder.assets.model import ModelData, Node, Primitive
from cinder.assets.texture import COLOR
from cinder.core.arrays import Array
from cinder.core.files import absolute, forward_slashes
from cinder.core.math3d import normalized

_GREY_AS_COLOR = {1: [0, 0, 0], 2: [0, 0, 0, 1]}


def as_image(name: str, made: Any) -> Image:
    """From (height, width) or (height, width, 1 to 4) of sRGB bytes or linear floats, top row first."""
    if isinstance(made, Image):
        return made
    pixels = np.asarray(made)
    if pixels.dtype != np.uint8 and pixels.dtype.kind != "f":
        found = pixels.dtype if pixels.ndim else type(made).__name__
        raise ValueError(f"a texture is an array of uint8 or of floats, not {found}")
    if pixels.ndim not in (2, 3) or not 1 <= np.atleast_3d(pixels).shape[2] <= 4:
        raise ValueError(f"a texture has the shape (height, width, 1 to 4 channels), not {pixels.shape}")
    check_size(name, pixels.shape[1], len(pixels))
    pixels = np.atleast_3d(pixels)
    return Image.of(name, np.ascontiguousarray(pixels[..., _GREY_AS_COLOR.get(pixels.shape[2], slice(None))]))


def as_model(path: Path, made: Any, make_texture: TextureMaker) -> ModelData:
    if isinstance(made, ModelData):
        return made
    nodes: dict[str, Node] = {}
    for index, part in enumerate(made if isinstance(made, list | tuple) else [made]):
        if not isinstance(part, ImportedMesh):
            raise ValueError(f"a model is a cinder.ImportedMesh or a list of them, not {type(part).__name__}")
        name = str(part.name) or f"node{index}"
        while name in nodes:
            name = f"{name}.{index}"
        primitive = Primitive(_mesh(part), _look(path, part, make_texture), _factors(part))
        nodes[name] = Node(name, -1, np.zeros(3), np.array([0.0, 0.0, 0.0, 1.0]), np.ones(3), (primitive,))
    if not nodes:
        raise ValueError("the model has no meshes")
    return ModelData(tuple(nodes.values()))


def _rows(name: str, given: Any, widths: tuple[int, ...], count: int | None = None) -> Array:
    with np.errstate(over="ignore"):
        rows = np.asarray(given, np.float32)
    if rows.ndim != 2 or rows.shape[1] not in widths or not len(rows) or count not in (None, len(rows)):
        wanted = f"({count or 'vertices'}, {' or '.join(map(str, widths))})"
        raise ValueError(f"`{name}` must have the shape {wanted}, not {rows.shape}")
    if not np.isfinite(rows).all():
        raise ValueError(f"`{name}` has a number that is not finite")
    return rows


def _mesh(part: ImportedMesh) -> MeshData:
    vertices = meshes.blank_vertices(_rows("positions", part.positions, (3,)))
    count = len(vertices)
    if part.normals is not None:
        vertices[:, meshes.NORMAL] = normalized(_rows("normals", part.normals, (3,), count))
    if part.uvs is not None:
        vertices[:, meshes.UV0] = _rows("uvs", part.uvs, (2,), count)
    if part.colors is not None:
        colors = _rows("colors", part.colors, (3, 4), count)
        vertices[:, meshes.COLOR][:, : colors.shape[1]] = colors
    indices = np.arange(count) if part.indices is None else np.asarray(part.indices).ravel()
    if indices.dtype.kind not in "iu" or not len(indices) or len(indices) % 3:
        raise ValueError(
            f"a mesh needs three whole indices for each triangle, and has {len(indices)} of {indices.dtype}"
        )
    if indices.min() < 0 or indices.max() >= count:
        raise ValueError(f"`indices` runs from {indices.min()} to {indices.max()}, but there are {count} vertices")
    mesh = MeshData(vertices, (Lod(indices.astype(np.uint32)),), has_colors=part.colors is not None)
    return meshes.with_flat_normals(mesh) if part.normals is None else mesh


def _factors(part: ImportedMesh) -> Factors:
    color = (*_rows("color", [part.color], (3, 4))[0].tolist(), 1.0)[:4]
    if not (0 <= part.metallic <= 1 and 0 <= part.roughness <= 1):
        raise ValueError("`metallic` and `roughness` are from 0 to 1")
    return Factors(base_color=color, metallic=float(part.metallic), roughness=float(part.roughness))


def _look(path: Path, part: ImportedMesh, make_texture: TextureMaker) -> Look:
    alpha = "blend" if len(part.color) == 4 and part.color[3] < 1 else "opaque"
    textures, name = [], f"the texture of `{part.name}`"
    if isinstance(part.texture, str):
        textures = [make_texture(name, absolute(path.parent / forward_slashes(part.texture)), COLOR)]
    elif part.texture is not None:
        textures = [make_texture(name, as_image(name, part.texture), COLOR)]
    slots = tuple(("base_color", LookTexture(image)) for image in textures)
    return Look(slots, alpha=alpha, double_sided=bool(part.double_sided))
