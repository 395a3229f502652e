"""Reads OBJ and STL, which are what robots' descriptions name. Units and axes are kept as the file has them."""

import io
from contextlib import suppress
from importlib import import_module
from typing import Any

import numpy as np

from cinder.assets.handles import AssetSource
from cinder.assets.importer import ImportedMesh
from cinder.core.errors import CinderError
from cinder.core.math3d import srgb_to_linear

SUFFIXES = (".obj", ".stl")
_GREY = (0.8, 0.8, 0.8, 1.0)


class _Beside(dict[str, bytes]):
    """The files that an OBJ names, as trimesh asks for them. Exporters often name one that they do not write."""

    def __init__(self, source: AssetSource) -> None:
        super().__init__()
        self._source = source

    def __missing__(self, name: str) -> bytes:
        with suppress(CinderError):
            return self._source.read_bytes(name.strip())
        raise OSError(name)

    get = __missing__  # type: ignore[assignment]


def read_meshes(source: AssetSource) -> list[ImportedMesh]:
    trimesh = import_module("trimesh")  # by name, so that a packed game, whose models are cooked, leaves it out
    kind, data = source.path.suffix.lower()[1:], source.read_bytes()
    text = io.StringIO(data.decode("utf-8-sig", errors="replace"), newline=None) if kind == "obj" else None
    file = text or io.BytesIO(data.removeprefix(b"\xef\xbb\xbf"))
    scene = trimesh.load_scene(file, file_type=kind, resolver=_Beside(source), process=False)
    meshes = [each for each in scene.geometry.values() if len(getattr(each, "faces", ()))]
    return [
        _imported(mesh, f"mesh{number}", is_smooth=kind == "obj" and b"\nvn" in data)
        for number, mesh in enumerate(meshes)
    ]


def _imported(mesh: Any, name: str, *, is_smooth: bool) -> ImportedMesh:
    material, uvs = getattr(mesh.visual, "material", None), getattr(mesh.visual, "uv", None)
    has_material = material is not None and "kd" in getattr(material, "kwargs", {})
    color = np.array(material.diffuse) / 255 if material and has_material else None
    image = material.image if material and uvs is not None and getattr(material.image, "format", None) else None
    return ImportedMesh(
        mesh.vertices,
        mesh.faces,
        name=name,
        normals=mesh.vertex_normals if is_smooth else None,
        uvs=None if uvs is None else uvs[:, :2] * (1, -1) + (0, 1),
        color=(1.0,) * 4 if image and color is None else _GREY if color is None else [*srgb_to_linear(color[:3]), 1.0],
        texture=image and np.asarray(image.convert("RGBA")),
    )
