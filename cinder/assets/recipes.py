"""How each kind of asset is cooked. What is drawn always comes through the cooked form, cached or not."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cinder.assets import gltf
from cinder.assets.cooked_model import encode_model
from cinder.assets.image import Image
from cinder.assets.image_files import decode_image
from cinder.assets.importer import MODEL, TEXTURE
from cinder.assets.importers import ENGINE_FORMATS, IMAGES, Importers, import_image, import_model, model_importer
from cinder.assets.ktx2_writer import encode_ktx2
from cinder.assets.mesh import TRIANGLES, Lod, MeshData
from cinder.assets.model import ModelData, Primitive
from cinder.assets.panorama import as_panorama
from cinder.assets.pillow_files import is_turned
from cinder.assets.simplify import with_lods
from cinder.assets.sources import Fingerprint, fingerprinted
from cinder.assets.texture import COLOR, plainly, prepared
from cinder.core.arrays import Array
from cinder.core.errors import FileError
from cinder.core.files import display_path, read_bytes, real_path

__all__ = ["MODEL", "PANORAMA", "Cooked", "Job", "cook", "job_for", "kind_by_name"]

PANORAMA = "panorama"
_PANORAMAS = (".hdr", ".exr")


class Job(NamedTuple):
    kind: str
    """`MODEL`, `PANORAMA` or a texture's use."""
    path: Path
    compress: bool = False
    scene: str = ""
    importer: str = ""
    """The stamp of a listed plug-in's, so that what it made is outdated with its code. Empty for the engine's."""
    importers: Importers = ENGINE_FORMATS

    @property
    def stored(self) -> list[Any]:
        """What tells it from another, for JSON."""
        return list(self[:-1])


def job_for(kind: str, path: Path, importers: Importers, *, compress: bool, scene: str = "") -> Job:
    """The importer goes by the name that was given, whatever a link leads to."""
    stamp = importers.listed.get(importers.like(model_importer(path) if kind == MODEL else IMAGES, path), "")
    return Job(kind, real_path(path), compress and kind != PANORAMA, scene, stamp, importers)


class Cooked(NamedTuple):
    parts: list[memoryview]
    """The asset and then, for a model, the textures that were inside its file. All but a model are KTX2."""
    sources: dict[Path, Fingerprint]
    links: list[Job]
    """The textures in files of their own that a model needs."""
    sought: Sequence[str] = ()
    """The files that a model names and does without. It is outdated once one is there."""
    is_opaque: bool = False
    """Whether it is a colour texture with no alpha, which is cooked alike for every such use."""


def kind_by_name(path: Path, importers: Importers = ENGINE_FORMATS) -> str | None:
    """What a file is cooked as, where nothing says what it is for. None if it is not cooked."""
    path = gltf.split_scene(path)[0]
    importer = importers.find_listed(path) or ENGINE_FORMATS.find(path)
    if importer is None or importer.makes not in (MODEL, TEXTURE):
        return None
    return MODEL if importer.makes == MODEL else PANORAMA if path.suffix.lower() in _PANORAMAS else COLOR


def cook(job: Job, reading: Callable[[Path], None] = lambda path: None) -> Cooked:
    """`reading` is told of each file before it is read. Raises `AssetError` or `FileError`."""
    sources: dict[Path, Fingerprint] = {}
    links: list[Job] = []

    def read(path: Path) -> bytes:
        reading(path)
        data, sources[path] = fingerprinted(path)
        return data

    if job.importer:  # it may open the file by itself
        read(job.path)
    if job.kind == MODEL:
        (parts, sought), is_opaque = _cook_model(job, read, links), False
    else:
        image = import_image(job.importers.stamped(job.importer, IMAGES), job.path, read)
        ready = as_panorama(image) if job.kind == PANORAMA else prepared(image, job.kind, compress=job.compress)
        parts, sought = [encode_ktx2(ready)], ()
        is_opaque = plainly(job.kind) == COLOR and not image.in_blocks and bool(np.ptp(image.levels[0][..., 3]) == 0)
    return Cooked([memoryview(bytearray(part)) for part in parts], sources, links, sought, is_opaque)


def _cook_model(job: Job, read: Callable[[Path], bytes], links: list[Job]) -> tuple[list[bytes], Sequence[str]]:
    textures: list[bytes] = []
    places: dict[Image, Any] = {}

    def make_texture(part: str, source: Path | Image, use: str) -> Image:
        stand_in = Image.of(part, np.zeros((1, 1, 4), np.uint8))
        if isinstance(source, Path) and _is_turned(source):  # as a file of its own it would be cooked upright
            source = decode_image(display_path(source), read(source), upright=False)
        if isinstance(source, Path):
            places[stand_in] = (part, "link", len(links))
            links.append(Job(use, source, job.compress, importers=job.importers))
        else:
            textures.append(encode_ktx2(prepared(source, use, compress=job.compress)))
            places[stand_in] = (part, "inside", len(textures))
        return stand_in

    importer = job.importers.stamped(job.importer, model_importer(job.path))
    model = import_model(importer, job.path, read, scene=job.scene, textures=make_texture)
    return [encode_model(_optimised(model), places), *textures], model.sought


def _is_turned(path: Path) -> bool:
    with suppress(FileError):
        return path.suffix.lower() in (".jpg", ".jpeg", ".webp") and is_turned(path.name, read_bytes(path))
    return False


def _optimised(model: ModelData) -> ModelData:
    optimise = cache(_optimise)

    @cache
    def group(primitives: tuple[Primitive, ...]) -> tuple[Primitive, ...]:
        return tuple(each._replace(mesh=optimise(each.mesh, each.look.alpha == "blend")) for each in primitives)

    variants = {name: {at: group(each) for at, each in own.items()} for name, own in model.variants.items()}
    nodes = tuple(replace(node, primitives=group(node.primitives)) for node in model.nodes)
    return replace(model, nodes=nodes, variants=variants)


def _optimise(whole: MeshData, is_blended: bool) -> MeshData:
    """Adds levels of detail, and orders triangles for the vertex cache and vertices by first use."""
    if whole.topology != TRIANGLES:
        return whole
    import meshopt

    with np.errstate(all="ignore"):
        mesh = with_lods(whole)
    rows: list[Array] = []
    lods = []
    for indices, error in mesh.lods:  # no two levels share a vertex
        if is_blended:  # the order of its triangles shows
            used, ordered = np.unique(indices, return_inverse=True)
        else:
            ordered, places, count = meshopt.reorder_mesh(indices, True, False)
            used = np.argsort(places)[:count]
        lods.append(Lod((ordered + sum(map(len, rows))).astype(np.uint32), error))
        rows.append(used)
    mesh = mesh.with_rows(np.concatenate(rows), tuple(lods))
    return mesh if not mesh.morphs or mesh.morphs.fits_the_gpu else whole
