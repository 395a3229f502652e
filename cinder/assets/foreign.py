"""The formats that people try and Cinder does not read, each with what to do instead."""

from pathlib import Path

from cinder.core.errors import AssetError
from cinder.core.files import display_path

_THROUGH_BLENDER = "import it into Blender and export it as glTF (.glb)"
_AS_FBX, _AS_PNG = "export it as FBX or glTF (.glb)", "export it as PNG"
_ADVICE = {
    ".blend": ("Blender's own file", "export it with File > Export > glTF 2.0 (.glb)"),
    ".max": ("a 3ds Max scene", _AS_FBX),
    ".ma .mb": ("a Maya scene", _AS_FBX),
    ".c4d": ("a Cinema 4D scene", _AS_FBX),
    ".skp": ("a SketchUp model", _AS_FBX),
    ".uasset": ("an Unreal asset", _AS_FBX),
    ".unitypackage": ("a Unity package", "unpack it, and use the FBX files inside"),
    ".zip .rar .7z": ("an archive", "unpack it, and name a file inside"),
    ".vox": ("a MagicaVoxel model", "export it as OBJ or PLY"),
    ".step .stp .iges .igs .3mf": ("a CAD model", "export it as STL, OBJ or glTF (.glb)"),
    ".dae": ("a COLLADA model", "convert it to glTF (.glb) or FBX"),
    ".egg .bam": ("a Panda3D model", "export its source as glTF (.glb)"),
    ".usd .usda .usdc .usdz": ("a USD scene", _THROUGH_BLENDER),
    ".3ds .abc .bvh .x3d .wrl .lwo .x": ("a model in a format that Cinder does not read", _THROUGH_BLENDER),
    ".psd .psb .xcf .kra .ase .aseprite": ("a painting program's own file", _AS_PNG),
    ".heic .heif .avif .jxl .ico .ktx .basis .pvr": ("an image in a format that Cinder does not read", _AS_PNG),
    ".ai .eps .pdf": ("a drawing", "export it as SVG or PNG"),
}
_BY_SUFFIX = {suffix: advice for suffixes, advice in _ADVICE.items() for suffix in suffixes.split()}


def is_foreign(path: Path) -> bool:
    return path.suffix.lower() in _BY_SUFFIX


def refuse_foreign(path: Path) -> None:
    if found := _BY_SUFFIX.get(path.suffix.lower()):
        raise AssetError(f"{display_path(path)} is {found[0]}; {found[1]}")
