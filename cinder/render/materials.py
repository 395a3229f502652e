"""Compiles a material manifest into a `Look`."""

from functools import partial
from pathlib import Path
from typing import Any

from cinder.assets.handles import Entry
from cinder.assets.material import STANDARD_TEXTURES, Look, Sampling, Texture
from cinder.assets.server import AssetServer
from cinder.assets.texture import use_of
from cinder.core.errors import AssetError, FileError
from cinder.core.math3d import color_from_hex
from cinder.gfx.wgsl import ShaderFiles, declared_names
from cinder.manifest.diagnostics import Code, ManifestError
from cinder.manifest.manifest import Manifest, as_list
from cinder.scene.content import Content

MAX_TEXTURES = 9  # of the 16 that a shader may sample, lighting takes the rest
_WRAPS = {"repeat": "repeat", "clamp": "clamp-to-edge", "mirror": "mirror-repeat"}


def read_look(content: Content, path: Path) -> Look:
    """Raises `ManifestError`."""
    look: Look = content.assets.value_of(look_entry(content, path))
    return look


def look_entry(content: Content, path: Path) -> Entry:
    compile = partial(compile_material, assets=content.assets, files=content.shaders)
    read = partial(content.assets.read_manifest, "material", compile)
    return content.assets.entry("material", path, read, shareable=False)  # it follows this game's shaders


def compile_material(manifest: Manifest, assets: AssetServer, files: ShaderFiles) -> Look:
    data = manifest.data
    shader = manifest.file(("shader",), data["shader"]) if "shader" in data else None
    hooks: frozenset[str] = frozenset()
    try:
        if shader:
            files = files.snapshot(shader, assets.depend_on)
            hooks = declared_names(files.outline(shader)) & {"surface", "displace"}
        if shader and not hooks:
            hint = (
                "write `fn surface(in: Fragment, standard: Surface) -> Surface` or `fn displace(v: Vertex) -> Vertex`"
            )
            manifest.fault(Code.SHADER, ("shader",), "the shader has no function `surface` or `displace`", hint)
    except ManifestError as error:
        manifest.report.add(*error.diagnostics)
    tables = data.get("textures", {})
    if len(tables) > MAX_TEXTURES:
        manifest.fault(Code.LIMIT, ("textures",), f"a material has at most {MAX_TEXTURES} textures", at_key=True)
    _check_each_key_is_used(manifest, hooks)
    textures = {name: _texture(manifest, name, table, assets) for name, table in tables.items()}
    params = {name: _param(manifest, name, value) for name, value in data.get("params", {}).items()}
    return Look(
        textures=tuple((name, texture) for name, texture in textures.items() if texture),
        alpha=data.get("alpha"),
        alpha_cutoff=data.get("alpha_cutoff", 0.5),
        shader=shader if hooks else None,
        shader_files=files if hooks else None,
        params=tuple(params.items()),
        max_displacement=max(data.get("max_displacement", 1.0), 1e-6) if "displace" in hooks else 0.0,
    )


def _check_each_key_is_used(manifest: Manifest, hooks: frozenset[str]) -> None:
    data = manifest.data
    idle: dict[tuple[str, ...], str] = {}
    if "alpha_cutoff" in data and data.get("alpha") != "mask" and not manifest.has_fault(("alpha",)):
        idle["alpha_cutoff",] = '`alpha = "mask"`'
    if "max_displacement" in data and "displace" not in hooks and (hooks or "shader" not in data):
        idle["max_displacement",] = "a shader with `displace`"
    if "shader" not in data and not manifest.has_fault(("shader",)):
        idle |= {("params", name): "a `shader`" for name in data.get("params", {})}
        own = data.get("textures", {}).keys() - STANDARD_TEXTURES.keys()
        idle |= {("textures", name): f"a `shader`, or one of the names {', '.join(STANDARD_TEXTURES)}" for name in own}
    for keys, need in idle.items():
        manifest.fault(Code.CONFLICT, keys, f"`{keys[-1]}` has no effect without {need}", at_key=True)


def _param(manifest: Manifest, name: str, value: Any) -> tuple[float, ...]:
    numbers = color_from_hex(value) if isinstance(value, str) else as_list(value)
    if numbers is None:
        manifest.fault(Code.TYPE, ("params", name), f'`{name}` must be numbers or "#rrggbb"')
    return tuple(map(float, numbers or [0]))


def _texture(manifest: Manifest, name: str, given: Any, assets: AssetServer) -> Texture | None:
    keys, table = ("textures", name), given if isinstance(given, dict) else {"file": given}
    if table is given and not manifest.require(keys, "file"):
        return None
    place = (*keys, "file") if table is given else keys
    path = manifest.file(place, table["file"])
    wrap, filter = _WRAPS[table.get("wrap", "repeat")], table.get("filter", "linear")
    srgb = table.get("srgb", STANDARD_TEXTURES.get(name, True))
    if path is None:
        assets.depend_on(manifest.origin(place).path.parent / table["file"])
        return None
    try:
        image = assets.texture(path, use_of(name, srgb))
        return Texture(image.flat if name in STANDARD_TEXTURES else image, Sampling(wrap, wrap, filter, filter))
    except (AssetError, FileError) as error:
        manifest.fault(Code.ASSET, place, str(error))
        return None
