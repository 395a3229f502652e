"""How each kind of asset is cooked. What is drawn always comes through the cooked form, cached or not."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cinder.assets import gltf, image_files
from cinder.assets.cooked_model import encode_model
from cinder.assets.gltf_file import GltfFile
from cinder.assets.image import Image
from cinder.assets.image_files import decode_image
from cinder.assets.ktx2_writer import encode_ktx2
from cinder.assets.mesh import TRIANGLES, Lod
from cinder.assets.model import ModelData, Primitive
from cinder.assets.panorama import as_panorama
from cinder.assets.simplify import with_lods
from cinder.assets.sources import Fingerprint, fingerprinted
from cinder.assets.texture import COLOR, prepared
from cinder.core.arrays import Array
from cinder.core.files import display_path

MODEL, PANORAMA = "model", "panorama"


class Job(NamedTuple):
    kind: str
    """`MODEL`, `PANORAMA` or a texture's use."""
    path: Path
    compress: bool = False
    scene: str = ""


class Cooked(NamedTuple):
    parts: list[memoryview]
    """The asset and then, for a model, the textures that were inside its file. All but a model are KTX2."""
    sources: dict[Path, Fingerprint]
    links: list[Job]
    """The textures in files of their own that a model needs."""


def kind_by_name(path: Path) -> str | None:
    """What a file is cooked as, where nothing says what it is for."""
    kinds = dict.fromkeys(image_files.SUFFIXES, COLOR) | {".hdr": PANORAMA, ".exr": PANORAMA}
    suffix = gltf.split_scene(path)[0].suffix.lower()
    return MODEL if suffix in gltf.SUFFIXES else kinds.get(suffix)


def cook(job: Job, reading: Callable[[Path], None] = lambda path: None) -> Cooked:
    """`reading` is told of each file before it is read. Raises `AssetError` or `FileError`."""
    sources: dict[Path, Fingerprint] = {}
    links: list[Job] = []

    def read(path: Path) -> bytes:
        reading(path)
        data, sources[path] = fingerprinted(path)
        return data

    if job.kind == MODEL:
        parts = _cook_model(job, read, links)
    else:
        image = decode_image(display_path(job.path), read(job.path))
        ready = as_panorama(image) if job.kind == PANORAMA else prepared(image, job.kind, compress=job.compress)
        parts = [encode_ktx2(ready)]
    return Cooked([memoryview(bytearray(part)) for part in parts], sources, links)


def _cook_model(job: Job, read: Callable[[Path], bytes], links: list[Job]) -> list[bytes]:
    textures: list[bytes] = []
    places: dict[Image, Any] = {}

    def make_texture(part: str, source: Path | Image, use: str) -> Image:
        stand_in = Image.of(part, np.zeros((1, 1, 4), np.uint8))
        if isinstance(source, Path):
            places[stand_in] = (part, "link", len(links))
            links.append(Job(use, source, job.compress))
        else:
            textures.append(encode_ktx2(prepared(source, use, compress=job.compress)))
            places[stand_in] = (part, "inside", len(textures))
        return stand_in

    model = gltf.import_gltf(GltfFile(job.path, read), make_texture, job.scene)
    return [encode_model(_optimised(model), places), *textures]


def _optimised(model: ModelData) -> ModelData:
    groups = {group: tuple(map(_optimise, group)) for group in dict.fromkeys(n.primitives for n in model.nodes)}
    return replace(model, nodes=tuple(replace(node, primitives=groups[node.primitives]) for node in model.nodes))


def _optimise(primitive: Primitive) -> Primitive:
    """Adds levels of detail, and orders triangles for the vertex cache and vertices by first use."""
    if primitive.mesh.topology != TRIANGLES:
        return primitive
    import meshopt

    with np.errstate(all="ignore"):
        mesh = with_lods(primitive.mesh)
    rows: list[Array] = []
    lods = []
    for indices, error in mesh.lods:  # no two levels share a vertex
        if primitive.look.alpha == "blend":  # the order of its triangles shows
            used, ordered = np.unique(indices, return_inverse=True)
        else:
            ordered, places, count = meshopt.reorder_mesh(indices, True, False)
            used = np.argsort(places)[:count]
        lods.append(Lod((ordered + sum(map(len, rows))).astype(np.uint32), error))
        rows.append(used)
    return primitive._replace(mesh=mesh.with_rows(np.concatenate(rows), tuple(lods)))
