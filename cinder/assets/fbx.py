"""Reads FBX and OBJ with ufbx, which runs apart and hands back glTF."""

import re
from dataclasses import replace

from cinder.assets.apart import run_apart
from cinder.assets.beside import find_beside
from cinder.assets.gltf import import_gltf
from cinder.assets.gltf_file import GltfFile
from cinder.assets.gltf_textures import TextureMaker
from cinder.assets.handles import AssetSource
from cinder.assets.image_files import LFS_POINTER
from cinder.assets.model import ModelData
from cinder.core.errors import AssetError
from cinder.core.files import display_path

SUFFIXES = (".fbx", ".obj")
_BOM = b"\xef\xbb\xbf"
_OPTIONS = rb"(?:[ \t]+-[a-z]+(?:[ \t]+(?:[-+.\de]+|on|off|[rgbmlz])(?=[ \t]))*)*"
_MAP = re.compile(rb"(?im)^([ \t]*(?:map_\w+|bump|norm|disp)%s[ \t]+)(\S.*?)[ \t]*$" % _OPTIONS)


def import_fbx(source: AssetSource, make_texture: TextureMaker, scene: str) -> ModelData:
    name, data, sought = display_path(source.path), source.read_bytes().removeprefix(_BOM), list[str]()
    if data.startswith(LFS_POINTER):
        raise AssetError(f"{name} is a Git LFS pointer, not the model; run `git lfs pull`")
    if source.path.suffix.lower() == ".obj":
        data = _plain(name, data)
        libraries, sought = _libraries(source, data)
        converted = run_apart(name, "cinder.assets.fbx_scene:convert_obj", data, libraries)
    else:
        converted = run_apart(name, "cinder.assets.fbx_scene:convert_fbx", data)
    file = GltfFile(source.path, source.read_file, converted=converted)
    for warning in [
        *file.json.get("warnings", ()),
        *(f"`{each}` is not beside the model, so it is drawn grey" for each in sought),
    ]:
        file.warn(warning)
    model = import_gltf(file, make_texture, scene)
    if not model.clips and not any(node.primitives for node in model.nodes):
        raise AssetError(f"{name} has no faces and no clips, and may be damaged or cut short")
    return replace(model, sought=(*model.sought, *sought))


def _plain(name: str, data: bytes) -> bytes:
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise AssetError(f"{name} is in UTF-16; save it as UTF-8")
    return data.removeprefix(_BOM).replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _libraries(source: AssetSource, data: bytes) -> tuple[bytes, list[str]]:
    """The text of an OBJ's MTL files, and the names of those that are missing."""
    texts, sought = [], []
    for line in dict.fromkeys(re.findall(rb"(?m)^[ \t]*mtllib[ \t]+(\S.*?)[ \t]*$", data)):
        for name in re.split(r"(?i)(?<=\.mtl)\s+", line.decode(errors="replace").replace('"', "")):
            if path := find_beside(source.path, name) or find_beside(source.path, f"{source.path.stem}.mtl"):
                texts.append(_plain(display_path(path), source.read_file(path)))
            else:
                sought.append(name)
    # ufbx would keep only the last word of a file's name.
    return _MAP.sub(lambda found: found[1] + found[2].strip(b'"').replace(b" ", b"%20"), b"\n".join(texts)), sought
