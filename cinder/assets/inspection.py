"""What `cinder inspect` says of a file."""

from pathlib import Path
from typing import Any

import numpy as np

from cinder.assets import gltf
from cinder.assets.foreign import refuse_foreign
from cinder.assets.gltf_file import GltfFile
from cinder.assets.image import Image
from cinder.assets.importer import MODEL, TEXTURE, Importer
from cinder.assets.importers import ENGINE_FORMATS, GLTF, IMAGES, Importers, import_image, import_model
from cinder.assets.server import AssetServer
from cinder.assets.texture import plainly
from cinder.core.errors import AssetError
from cinder.core.files import absolute, display_path, read_bytes

_OF_OTHER_KINDS = (".csv", ".ttf", ".otf", ".ttc", ".toml", ".yaml", ".yml", ".wgsl")


def describe(path: Path, assets: AssetServer | None = None) -> dict[str, Any]:
    """`assets` has the importers of a project's plug-ins."""
    path, scene = gltf.split_scene(absolute(path))
    importers = assets.importers if assets else ENGINE_FORMATS
    if path.suffix.lower() in _OF_OTHER_KINDS and not importers.find(path):
        raise AssetError(f"{display_path(path)} is not a model, an image or a sound; `cinder validate` checks it")
    if not importers.find(path):
        refuse_foreign(path)
    importer = importers.find(path) or (GLTF if read_bytes(path).lstrip()[:1] in b"g{" else IMAGES)
    if importer.makes == MODEL:
        return _describe_model(importer, path, scene, importers)
    if assets and importer.makes != TEXTURE:
        return {"kind": importer.type_name, "loads_as": type(assets.value_of(assets.entry_by_name(path))).__name__}
    image = import_image(importer, path, read_bytes)
    counts = {"levels": len(image.levels), "layers": image.layers, "faces": image.faces, "depth": image.depth}
    return {"kind": "texture", "width": image.width, "height": image.height, **counts, "loads_as": image.format}


def _describe_model(importer: Importer, path: Path, scene: str, importers: Importers) -> dict[str, Any]:
    textures: list[str] = []

    def note_texture(part: str, source: Path | Image, use: str) -> Image:
        image = (
            source if isinstance(source, Image) else import_image(importers.like(IMAGES, source), source, read_bytes)
        )
        textures.append(
            f"{source.name if isinstance(source, Path) else part} ({image.width}x{image.height} {plainly(use)})"
        )
        return Image.of(part, np.zeros((1, 1, 4), np.uint8))

    model = import_model(importer, path, read_bytes, scene=scene, textures=note_texture)
    file = GltfFile(path) if importer is GLTF else None
    with np.errstate(all="ignore"):
        bounds = model.bounds()
    if bounds is not None and not np.isfinite(bounds).all():
        raise AssetError(f"{display_path(path)}: the nodes' transforms overflow")
    fitted = [
        (each.component == "Camera", node.name)
        for node in model.nodes
        for each in node.fittings
        if each.component != "MaterialFactors"
    ]
    return {
        "kind": "model",
        "triangles": model.triangles(instanced=False),
        "triangles_instanced": model.triangles(instanced=True),
        "bounds": None if bounds is None else {"min": bounds[0].tolist(), "max": bounds[1].tolist()},
        "animations": [clip.name for clip in model.clips],
        "variants": [*model.variants],
        "scenes": gltf.scene_names(file) if file else [],
        "nodes": [node.name for node in model.nodes if not node.instance],
        "cameras": [name for is_camera, name in fitted if is_camera],
        "lights": [name for is_camera, name in fitted if not is_camera],
        "textures": textures,
        "warnings": list(model.warnings),
    }
