"""Compiles a material manifest into a `Look`."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from cinder.assets.handles import Entry
from cinder.assets.material import STANDARD_TEXTURES, Look, LookTexture, Sampling
from cinder.assets.optics import EFFECTS, OPTICS_TEXTURES, SLOT
from cinder.assets.server import AssetServer
from cinder.assets.texture import use_of
from cinder.assets.texture_packs import MAX_SAMPLERS, MAX_TEXTURES, packing_of
from cinder.core.errors import AssetError, FileError, suggest
from cinder.core.math3d import color_from_text, is_color_text
from cinder.gfx.specs import BufferSpec, TextureSpec, for_shaders
from cinder.gfx.wgsl import ShaderFiles, declared_names, words_in
from cinder.manifest.diagnostics import Code, ManifestError
from cinder.manifest.expression import Expression, constant, expression_at, kinds_of
from cinder.manifest.functions import NUMERIC, Kind
from cinder.manifest.manifest import Manifest
from cinder.render.entity_fields import fields_at, floats_in
from cinder.render.graph.choices import size_variables, spec_of
from cinder.render.graph.material_reads import comes_too_late
from cinder.render.graph.pipeline import Pipeline
from cinder.render.graph.plan import Spec
from cinder.render.material_optics import optics_of
from cinder.render.names import DrawingNames
from cinder.scene.content import Content

MAX_BUFFERS = 2  # of the 8 that a vertex shader may have
MAX_INSTANCE_FLOATS = 16
_WRAPS = {"repeat": "repeat", "clamp": "clamp-to-edge", "mirror": "mirror-repeat"}


def read_look(content: Content, path: Path) -> Look:
    """Raises `ManifestError`."""
    look: Look = content.assets.value_of(look_entry(content, path))
    return look


def look_entry(content: Content, path: Path) -> Entry:
    compile = partial(compile_material, content=content)
    read = partial(content.assets.read_manifest, "material", compile)
    return content.assets.entry("material", path, read, shareable=False)  # it follows this game's shaders


def compile_material(manifest: Manifest, content: Content) -> Look:
    data, assets, files, names = manifest.data, content.assets, content.shaders, content.plan(DrawingNames)
    manifest.choices = names.choices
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
    reads = _reads(manifest, names, files, shader if hooks else None)
    tables = data.get("textures", {})
    sampled = words_in(files.outline(shader)) if shader and hooks else frozenset()
    of_optics = [name for name in tables if SLOT + name in OPTICS_TEXTURES and f"{name}_texture" not in sampled]
    optics, effects = optics_of(manifest, of_optics, has_surface="surface" in hooks)
    idle = set(of_optics) - {texture for name in effects for texture in EFFECTS[name].textures}
    slots = {name: SLOT * (name in of_optics) + name for name in tables}
    if "displace" in hooks and sum(isinstance(spec, BufferSpec) for spec in reads.values()) > MAX_BUFFERS:
        message = f"a material with `displace` reads at most {MAX_BUFFERS} buffers"
        manifest.fault(Code.LIMIT, ("reads" if "reads" in data else "shader",), message, at_key=True)
    instance = fields_at(manifest, ("instance",), data.get("instance", []), names.registry)
    if (floats := sum(floats_in(each.type) for each in instance)) > MAX_INSTANCE_FLOATS:
        message = (
            f"`instance` has {floats} numbers; the limit is {MAX_INSTANCE_FLOATS}, and a whole number counts twice"
        )
        manifest.fault(Code.LIMIT, ("instance",), message, at_key=True)
    _check_each_key_is_used(manifest, hooks)
    textures = {name: _texture(manifest, name, slots[name], assets) for name in tables}
    params = {name: _param(manifest, name, value, names) for name, value in data.get("params", {}).items()}
    look = Look(
        textures=tuple((slots[name], texture) for name, texture in textures.items() if texture and name not in idle),
        alpha=data.get("alpha"),
        alpha_cutoff=data.get("alpha_cutoff", 0.5),
        shader=shader if hooks else None,
        shader_files=files if hooks else None,
        params=tuple(
            (name, tuple(np.ravel(each(names.variables)).astype(float).tolist())) for name, each in params.items()
        ),
        formulas=tuple((name, each) for name, each in params.items() if each.names),
        instance=instance,
        reads=tuple(reads.items()),
        max_displacement=max(data.get("max_displacement", 1.0), 1e-6) if "displace" in hooks else 0.0,
        optics=optics,
        effects=effects,
    )
    _check_textures_fit(manifest, look, missing=list(textures.values()).count(None))
    return look


def _check_textures_fit(manifest: Manifest, look: Look, *, missing: int) -> None:
    packing, read = packing_of(look), sum(isinstance(spec, TextureSpec) for _, spec in look.reads)
    apart = len(look.textures) + missing - len(packing.places)
    keys = ("textures" if "textures" in manifest.data else "reads",)
    if apart + len(packing.packs) + read > MAX_TEXTURES:
        message = f"a material has at most {MAX_TEXTURES} textures" + ", with those that it reads" * bool(look.reads)
        hint = "glTF's textures count as one for the colours and one for the rest, unless the shader samples them"
        manifest.fault(Code.LIMIT, keys, message, hint, at_key=True)
    elif apart + len(packing.samplings) > MAX_SAMPLERS:
        message = f"the material's textures need more than {MAX_SAMPLERS} samplers"
        manifest.fault(Code.LIMIT, keys, message, "give glTF's textures the same `wrap` and `filter`", at_key=True)


def _reads(manifest: Manifest, names: DrawingNames, files: ShaderFiles, shader: Path | None) -> dict[str, Spec]:
    if (pipeline := names.pipeline) is None:
        return {}
    found = list(_taken_from_passes(pipeline, files, shader)) if shader else []
    for keys, name in manifest.items("reads"):
        if name not in pipeline.resources:
            hint = suggest(name, pipeline.resources)
            manifest.fault(Code.UNKNOWN_NAME, keys, f"the project's pipeline has no resource `{name}`", hint)
        elif not pipeline.resources[name].lasts and comes_too_late(pipeline.passes, name):
            hint = "give it `keep = true` to read the last frame's, or move the pass that writes it"
            manifest.fault(Code.NEVER_WRITTEN, keys, f"`{name}` is written after the world has been drawn", hint)
        else:
            found.append(name)
    variables = {**names.variables, **pipeline.scene, **size_variables(1, 1)}
    return {name: for_shaders(spec_of(pipeline.resources[name], variables)) for name in sorted(set(found))}


def _taken_from_passes(pipeline: Pipeline, files: ShaderFiles, shader: Path) -> Iterator[str]:
    """The resources of geometry passes that the shader uses. Each other pass that draws it then gets them too."""
    code, directives = files.own_code(shader), "\n".join(line.code for line in files.lines(shader))
    for name in {name for each in pipeline.passes if each.draws_world for name in (*each.reads, *each.optional)}:
        word = re.escape(name)
        is_own = re.search(rf"\b(?:let|var|const|fn|struct)\s+{word}\b|\b{word}\s*:", code)
        if name in pipeline.resources and re.search(rf"(?<![.\w]){word}\b", code) and not is_own:
            is_for_vertices = pipeline.resources[name].type == "buffer" and "displace" in declared_names(code)
            yield from [name] * (is_for_vertices or not re.search(rf"\bhas\.{word}\b", directives))


def _check_each_key_is_used(manifest: Manifest, hooks: frozenset[str]) -> None:
    data = manifest.data
    idle: dict[tuple[str, ...], str] = {}
    if "alpha_cutoff" in data and data.get("alpha") != "mask" and not manifest.has_fault(("alpha",)):
        idle["alpha_cutoff",] = '`alpha = "mask"`'
    if "max_displacement" in data and "displace" not in hooks and (hooks or "shader" not in data):
        idle["max_displacement",] = "a shader with `displace`"
    if "shader" not in data and not manifest.has_fault(("shader",)):
        idle |= {("params", name): "a `shader`" for name in data.get("params", {})}
        idle |= {(key,): "a `shader`" for key in ("instance", "reads") if data.get(key)}
        names = [slot.removeprefix(SLOT) for slot in STANDARD_TEXTURES]
        own = data.get("textures", {}).keys() - set(names)
        idle |= {("textures", name): f"a `shader`, or one of the names {', '.join(names)}" for name in own}
    for keys, need in idle.items():
        manifest.fault(Code.CONFLICT, keys, f"`{keys[-1]}` has no effect without {need}", at_key=True)


def _param(manifest: Manifest, name: str, value: Any, names: DrawingNames) -> Expression:
    keys, kinds = ("params", name), [Kind.BOOL, *NUMERIC]
    if is_color_text(value) and (value := color_from_text(value)) is None:
        manifest.fault(Code.TYPE, keys, f'`{name}` must be numbers, "#rrggbb" or an expression')
        return constant(0)
    return expression_at(manifest, keys, value, kinds_of(names.variables), kinds) or constant(0)


def _texture(manifest: Manifest, name: str, slot: str, assets: AssetServer) -> LookTexture | None:
    given = manifest.data["textures"][name]
    keys, table = ("textures", name), given if isinstance(given, dict) else {"file": given}
    if table is given and not manifest.require(keys, "file"):
        return None
    place = (*keys, "file") if table is given else keys
    path = assets.locate(table["file"], partial(manifest.file, place))
    wrap, filter = _WRAPS[table.get("wrap", "repeat")], table.get("filter", "linear")
    srgb = table.get("srgb", STANDARD_TEXTURES.get(slot, True))
    if path is None:
        assets.depend_on(manifest.origin(place).path.parent / table["file"])
        return None
    try:
        alpha, cutoff = manifest.data.get("alpha"), manifest.data.get("alpha_cutoff", 0.5)
        image = assets.texture(path, use_of(slot, srgb, alpha, cutoff))
        return LookTexture(image.flat if slot in STANDARD_TEXTURES else image, Sampling(wrap, wrap, filter, filter))
    except (AssetError, FileError) as error:
        manifest.fault(Code.ASSET, place, str(error))
        return None
