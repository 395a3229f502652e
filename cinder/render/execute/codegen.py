"""Writes the WGSL around a pass's shader: its bindings (group 1), its constants and its entry points."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from cinder.assets.optics import EFFECTS
from cinder.gfx.specs import Struct, TextureSpec, float_type
from cinder.gfx.wgsl import Apart, Generated, Line, ShaderFiles, engine_shader, members_in
from cinder.manifest.diagnostics import Location
from cinder.render.execute.bindings import pass_bindings, read_bindings, structs_of
from cinder.render.execute.look_code import look_parts
from cinder.render.execute.uniforms import MAX_CASCADES, SHARED_WGSL, declarations
from cinder.render.execute.variant import STANDARD, Variant
from cinder.render.graph.pipeline import SUN_SHADOWS, PassDecl, Supplier, name_in_wgsl
from cinder.render.graph.plan import Step

WORKGROUP = {1: (64, 1, 1), 2: (8, 8, 1), 3: (8, 8, 1)}
"""By the number of axes that the threads have."""
# NaN becomes 0. It is told by its bits, since what `clamp` makes of it is undefined.
_AS_HALF = """fn cinder_as_half(value: vec4f) -> vec4f {
    let size = bitcast<vec4u>(value) & vec4u(0x7fffffffu);
    let sign = bitcast<vec4u>(value) & vec4u(0x80000000u);
    return select(bitcast<vec4f>(sign | min(size, vec4u(0x477fe000u))), vec4f(0.0), size > vec4u(0x7f800000u));
}
"""
_ALL_EFFECTS = "ALL_EFFECTS"  # for a pass that learns only as it runs which material it has
_LIGHTING_DEFAULTS = {  # so that any pass can include the lighting
    **dict.fromkeys(("SOFT_SHADOWS", "BLENDED_SHADOWS", "WIDE_LAMPS", "FOG", "FINISH", "BEHIND_GLASS"), False),
    **{"SUNS": 2, "SUN_SHADOWS": True},
}


def params_struct(declared: PassDecl) -> Struct:
    return Struct("CinderParams", {name: float_type(value.kind.width) for name, value in declared.params.items()})


def thread_counts(step: Step) -> tuple[int, ...]:
    if step.choice.threads or step.declared.supplier:
        return step.choice.threads or (1,)
    spec = next(each.spec for each in step.bindings if each.writable and isinstance(each.spec, TextureSpec))
    return spec.width, spec.height, spec.layers


def has_fragment(step: Step, variant: Variant | None) -> bool:
    if variant is None or step.colors:
        return True
    return variant.alpha == "mask" or _filters_depth(step, variant) or _casts_partly(step, variant)


def _casts_partly(step: Step, variant: Variant) -> bool:
    return variant.is_blended and step.declared.view != "camera" and not step.colors


def _filters_depth(step: Step, variant: Variant) -> bool:
    """A game's shader may `discard`, and so decide the depth even when no colour is wanted."""
    return bool(variant.shader) or ("discard" in step.declared.words and "fragment" in step.declared.hooks)


def draws_layers(step: Step) -> bool:
    """Whether it takes blended meshes' triangles from far to near."""
    return step.declared.draw == "transparent" and step.declared.cull == "material" and not step.declared.wireframe


def turns_over(step: Step, variant: Variant) -> bool:
    """Whether it draws the backs of faces as triangles of their own."""
    return variant.is_layered and variant.double_sided and draws_layers(step)


def vertex_parts(step: Step, variant: Variant) -> dict[str, bool]:
    """Which parts of a mesh's vertices the shader reads. A material's own shader may read any."""
    own, members = bool(variant.shader or variant.form), step.declared.members
    return {
        "normals": own or "normal" in members or "tangent" in members or has_fragment(step, variant),
        "uvs": own or "uv" in members or "uv1" in members or bool(variant.textures),
        "tangents": own or "tangent" in members or variant.follows_tangents or turns_over(step, variant),
        "colored": variant.colored,
    }


def assemble(step: Step, variant: Variant | None, files: ShaderFiles, features: Collection[str]) -> list[Line]:
    """The whole shader. `variant` is None but for a geometry pass."""
    declared = step.declared
    defines: dict[str, Any] = _LIGHTING_DEFAULTS | dict(step.choice.defines)
    if declared.type == "compute" and defines.get(_ALL_EFFECTS) is True:
        defines |= {f"look.{name}": True for name in EFFECTS}
    reads = dict(variant.reads) if variant else {}
    defines |= {f"has.{name_in_wgsl(name)}": True for name in (*(each.name for each in step.bindings), *reads)}
    defines |= {f"wanted.{name_in_wgsl(each.name)}": True for each in step.colors}
    defines["has.params"] = bool(declared.params)
    own = "".join(_constant(name, value) for name, value in step.choice.defines if not isinstance(value, str))
    for name, _, spec, _ in step.bindings:
        if name == SUN_SHADOWS and isinstance(spec, TextureSpec):
            suns, cascades = step.choice.suns, min(spec.layers // step.choice.suns, MAX_CASCADES)
            own += _constant("cinder_cascades", cascades) + _constant("cinder_shadowed_suns", suns)
            defines |= {"has.one_cascade": cascades == 1, "has.several_shadowed_suns": suns > 1}
    if declared.shader and declared.supplier and is_overlay(declared):  # it has its own entry points
        return files.assemble(
            [Generated(own, declared.origin), *_of_type(declared.supplier, 0), declared.shader], defines
        )
    own += params_struct(declared).wgsl if declared.params else ""
    own += _resources(step, variant, features)
    parts: list[Path | Generated | Apart] = [Generated(SHARED_WGSL), Generated(own, declared.origin)]
    if variant is not None:
        defines |= {f"mesh.{part}": used for part, used in vertex_parts(step, variant).items()}
        defines |= variant.defines() | {
            "mesh.shaded": has_fragment(step, variant),
            "mesh.steady": declared.view == "camera" and variant.is_drawn_by("flat"),
            "mesh.turned_over": turns_over(step, variant),
            "mesh.wireframe": declared.wireframe,
            "mesh.adjusted": "vertex" in declared.hooks,
            "mesh.copied": declared.mesh is not None,
        }
        defines["mesh.moving"] = _reads_last_position(declared, files, defines)
        parts += [Generated(STANDARD.wgsl + declarations(2, variant.bindings())), engine_shader("geometry.wgsl")]
        of_look, flags = look_parts(variant, files)
        parts, defines = [*parts, *of_look], defines | flags
        parts += [engine_shader("blended_shadow.wgsl")] * _casts_partly(step, variant)
    elif declared.type == "fullscreen":
        parts.append(engine_shader("fullscreen.wgsl"))
    elif declared.supplier:
        parts += _of_type(declared.supplier, 2)
    parts += [declared.shader] if declared.shader else []
    if declared.type == "compute":
        parts += _compute_entry(step, hook_location(declared.shader, "compute", files) or declared.origin)
    elif has_fragment(step, variant):
        parts += _fragment_entry(step, variant, hook_location(declared.shader, "fragment", files) or declared.origin)
    elif len(step.targets) > 1:
        parts.append(Generated(_targets_struct(step), declared.origin))
    return files.assemble(parts, defines)


def _resources(step: Step, variant: Variant | None, features: Collection[str]) -> str:
    """What both the pass and the material read is declared as the material's."""
    of_material = read_bindings(variant, features) if variant else []
    specs = [(each.spec, each.writable) for each in step.bindings]
    structs = structs_of([*specs, *((spec, False) for _, spec in (variant.reads if variant else ()))])
    taken = tuple(f" {text.partition(':')[0].rpartition(' ')[2]}:" for text, _ in of_material)
    of_pass = declarations(1, pass_bindings(step, features)).splitlines(keepends=True)
    return (
        structs
        + "".join(line for line in of_pass if not any(map(line.__contains__, taken)))
        + declarations(3, of_material)
    )


def is_overlay(declared: PassDecl) -> bool:
    return declared.supplier is not None and declared.supplier.pass_type.runs == "overlay"


def _of_type(supplier: Supplier, group: int) -> list[Path | Generated]:
    generated = Generated(supplier.pass_type.wgsl + "\n" + declarations(group, supplier.pass_type.layout))
    return [generated, supplier.shader] if supplier.shader else [generated]


def _reads_last_position(declared: PassDecl, files: ShaderFiles, defines: Mapping[str, Any]) -> bool:
    """That doubles the work for each vertex, so a mention under an `#if` that is false does not count."""
    if declared.shader is None or "previous_position" not in declared.members:
        return False
    lines = files.assemble([declared.shader], {**defines, "mesh.moving": True})
    return "previous_position" in members_in("\n".join(line.code for line in lines))


def entry_point(lines: Sequence[Line], stage: str) -> str:
    """The last function of a stage, so that a pass's own comes before that of its type."""
    found = re.findall(rf"@{stage}\s+fn\s+(\w+)", "\n".join(line.code for line in lines))
    return str(found[-1]) if found else stage


def hook_location(shader: Path | None, hook: str, files: ShaderFiles) -> Location | None:
    lines = files.lines(shader) if shader else []
    found = (line.origin for line in lines if re.search(rf"\bfn\s+(?:{hook})\b", line.code))
    return next(found, Location(shader) if shader else None)


def _constant(name: str, value: bool | float) -> str:
    """A whole number has no point, so that WGSL takes it as any type of number."""
    whole = isinstance(value, bool) or float(value).is_integer()
    return f"const {name} = {str(value).lower() if isinstance(value, bool) else int(value) if whole else value};\n"


def _compute_entry(step: Step, origin: Location) -> list[Generated]:
    counts = thread_counts(step)
    bound = f"vec3u{(*counts, 1, 1)[:3]}" if step.choice.threads else "vec3u(vec2u(output.size), 256u)"
    if supplier := step.declared.supplier:
        bound = f"vec3u({supplier.pass_type.threads}, 1u, 1u)"
    elif step.declared.counted_by:
        bound = f"vec3u({name_in_wgsl(step.declared.counted_by)}_count, 1u, 1u)"
    head = f"@compute @workgroup_size{WORKGROUP[len(counts)]}\n"
    head += f"fn cinder_compute(@builtin(global_invocation_id) id: vec3u) {{\nif all(id < {bound}) {{"
    return [Generated(head), Generated("compute(id);", origin), Generated("}\n}")]


def _vector(spec: TextureSpec) -> str:
    return f"vec4{spec.scalar[0]}"


def _targets_struct(step: Step) -> str:
    return (
        "struct Targets {\n"
        + "".join(f"    {name_in_wgsl(name)}: {_vector(spec)},\n" for name, spec in step.targets)
        + "}\n"
    )


def _fragment_entry(step: Step, variant: Variant | None, origin: Location) -> list[Generated]:
    several = len(step.targets) > 1
    members, values = [], []
    for number, (name, _, spec, _, _) in enumerate(step.colors):
        value = f"result.{name_in_wgsl(name)}" if several else "result"
        if name == step.declared.marks:
            value = f"vec4f(vec3f({float(bool(variant and variant.form))}), shaded.base_color.a)"
        elif name == "hdr" and step.choice.keeps_alpha:
            value = f"vec4f({value}.rgb, textureLoad(hdr, vec2i(pixel.xy), 0).a)"
        members.append(f"@location({number}) color{number}: {_vector(spec)}")
        values.append(f"cinder_as_half({value})" if "16" in spec.format else value)
    if step.declared.type == "fullscreen" and step.writes_depth:
        members, values = ["@builtin(frag_depth) depth: f32"], ["result.x"]
    returns = "-> CinderResult " * bool(members)
    head = f"struct CinderResult {{ {', '.join(members)} }}\n" * bool(members)
    head += _AS_HALF * any("16" in color.spec.format for color in step.colors)
    if supplier := step.declared.supplier:
        head += f"@fragment\nfn cinder_fragment(in: {supplier.pass_type.varyings}) {returns}{{"
        finishes = supplier.pass_type.finish and [spec.scalar for _, spec in step.targets] == ["f32"]
        call = f"{supplier.pass_type.finish}(in, fragment(in))" if finishes else "fragment(in)"
    elif variant is None:
        head += f"@fragment\nfn cinder_fragment(@builtin(position) pixel: vec4f) {returns}{{"
        head += "\nlet uv = pixel.xy / output.size;"
        call = "fragment(uv)"
    else:
        head += f"@fragment\nfn cinder_fragment(varyings: Varyings, @builtin(front_facing) front: bool) {returns}{{\n"
        head += "let in = fragment_of(varyings, front);\nlet shaded = surface_of(in);"
        if _casts_partly(step, variant):
            head += f"\nif lets_light_pass(in, shaded, {str(variant.double_sided).lower()}) {{\ndiscard;\n}}"
        call = "fragment(in, shaded)"
    kind = "Targets" if several else _vector(step.targets[0][1]) if step.targets else "vec4f"
    statement = f"let result: {kind} = {call};" if variant is None or "fragment" in step.declared.hooks else ""
    return [
        Generated(_targets_struct(step) * several, step.declared.origin),
        Generated(head),
        Generated(statement, origin),
        Generated(f"return CinderResult({', '.join(values)});\n" * bool(members) + "}"),
    ]
