"""What `cinder inspect` says of a file."""

from pathlib import Path
from typing import Any

import numpy as np

from cinder.assets import gltf, image_files
from cinder.assets.gltf_clips import clip_names
from cinder.assets.gltf_file import GltfFile
from cinder.assets.image import Image
from cinder.assets.image_files import decode_image
from cinder.core.errors import AssetError
from cinder.core.files import absolute, display_path, read_bytes


def describe(path: Path) -> dict[str, Any]:
    path, scene = gltf.split_scene(absolute(path))
    data, suffix = read_bytes(path), path.suffix.lower()
    if suffix in gltf.SUFFIXES or (suffix not in image_files.SUFFIXES and data.lstrip()[:1] in b"g{"):
        return _describe_model(GltfFile(path), scene)
    image = decode_image(display_path(path), data)
    counts = {"levels": len(image.levels), "layers": image.layers, "faces": image.faces, "depth": image.depth}
    return {"kind": "texture", "width": image.width, "height": image.height, **counts, "loads_as": image.format}


def _describe_model(file: GltfFile, scene: str) -> dict[str, Any]:
    textures: list[str] = []

    def note_texture(part: str, source: Path | Image, use: str) -> Image:
        image = source if isinstance(source, Image) else decode_image(display_path(source), read_bytes(source))
        textures.append(f"{source.name if isinstance(source, Path) else part} ({image.width}x{image.height} {use})")
        return Image.of(part, np.zeros((1, 1, 4), np.uint8))

    model = gltf.import_gltf(file, note_texture, scene)
    with np.errstate(all="ignore"):
        bounds = model.bounds()
    if bounds is not None and not np.isfinite(bounds).all():
        raise AssetError(f"{display_path(file.path)}: the nodes' transforms overflow")
    fitted = [(each.component == "Camera", node.name) for node in model.nodes for each in node.fittings]
    return {
        "kind": "model",
        "triangles": model.triangles(instanced=False),
        "triangles_instanced": model.triangles(instanced=True),
        "bounds": None if bounds is None else {"min": bounds[0].tolist(), "max": bounds[1].tolist()},
        "animations": clip_names(file),
        "scenes": gltf.scene_names(file),
        "nodes": [node.name for node in model.nodes if not node.instance],
        "cameras": [name for is_camera, name in fitted if is_camera],
        "lights": [name for is_camera, name in fitted if not is_camera],
        "textures": textures,
        "warnings": list(model.warnings),
    }
