"""The WGSL that a material and a form bring to a geometry pass. Each has names of its own."""

from collections.abc import Callable
from pathlib import Path

from cinder.assets.material import STANDARD_TEXTURES
from cinder.gfx.specs import float_type
from cinder.gfx.wgsl import Apart, Generated, ShaderFiles, declared_names
from cinder.manifest.diagnostics import Location
from cinder.render.entity_fields import floats_in
from cinder.render.execute.uniforms import OWN
from cinder.render.execute.variant import Variant

_CALLS = {
    "displace": "fn cinder_displace(cinder_v: Vertex) -> Vertex { return displace(cinder_v); }\n",
    "surface": "fn cinder_surface(cinder_in: Fragment, cinder_s: Surface) -> Surface {\n"
    "    return surface(cinder_in, cinder_s);\n}\n",
}
_FORM_CALLS = """fn cinder_shape(cinder_v: Vertex, cinder_at: u32) -> Vertex { return shape(cinder_v, Own(VALUES)); }
fn cinder_paint(cinder_in: Fragment, cinder_s: Surface) -> Surface { return paint(cinder_in, cinder_s); }
"""


def look_parts(variant: Variant, files: ShaderFiles) -> tuple[list[Generated | Apart], dict[str, bool]]:
    """With the flags that say which hooks there are."""
    parts: list[Generated | Apart] = [Generated(_instance_code(variant.instance))] if variant.instance else []
    parts += [Generated(_texel_code(variant, name)) for name, _ in variant.textures if name in STANDARD_TEXTURES]
    defines = {f"look.instance_{row}": True for row in range(_rows_of(variant.instance))}
    if form := variant.form:
        members = "".join(f"{name}: {float_type(width)}, " for name, width in form.values)
        values = _values(
            [float_type(width) for _, width in form.values], lambda at: f"deformations[cinder_at + {OWN + at}u]"
        )
        code = f"struct Own {{ {members}}}\n" + _FORM_CALLS.replace("VALUES", values)
        parts += [Generated(variant.form_struct.wgsl)] if variant.form_params else []
        parts.append(Apart([form.shader, Generated(code)], files, "_of_form"))
    if variant.shader:
        files = variant.shader_files or files
        hooks = sorted(declared_names(files.outline(variant.shader)) & _CALLS.keys())
        defines |= {f"look.{hook}": True for hook in hooks}
        own: list[Path | Generated] = [variant.shader, Generated("".join(map(_CALLS.__getitem__, hooks)))]
        parts += [Generated(variant.params_struct.wgsl, Location(variant.shader))] if variant.params else []
        parts.append(Apart(own, files, "_of_material"))
    return parts, defines


def _texel_code(variant: Variant, slot: str) -> str:
    uv = f"texture_uv(in, {list(STANDARD_TEXTURES).index(slot)})"
    arguments = f"{slot}_texture, {slot}_sampler, {uv}"
    if place := variant.packed.get(slot):
        arguments = f"cinder_pack_{place.pack}, cinder_sampler_{place.sampler}, {uv}, {place.layer}"
    return f"fn cinder_{slot}_texel(in: Fragment) -> vec4f {{ return textureSample({arguments}); }}\n"


def _rows_of(instance: tuple[tuple[str, str], ...]) -> int:
    return -(-sum(floats_in(type) for _, type in instance) // 4)


def _instance_code(instance: tuple[tuple[str, str], ...]) -> str:
    """The fields travel from the vertices to the fragments as the columns of a matrix."""
    members = "".join(f"    {name}: {type},\n" for name, type in instance)
    types = [type for _, type in instance]
    loads = [f"deformations[at + {number}u]" for number in range(sum(map(floats_in, types)))]
    return (
        f"struct InstanceFields {{\n{members}}}\n"
        f"fn cinder_load_fields(at: u32) -> mat4x4f {{ return mat4x4f({', '.join((loads + ['0.0'] * 16)[:16])}); }}\n"
        "fn cinder_fields(floats: mat4x4f) -> InstanceFields {\n"
        f"    return InstanceFields({_values(types, lambda at: f'floats[{at // 4}][{at % 4}]')});\n}}\n"
    )


def _values(types: list[str], float_at: Callable[[int], str]) -> str:
    """A value of each type, from consecutive floats, as `as_floats` has written them."""
    values, at = [], 0
    for type in types:
        parts = [float_at(at + number) for number in range(floats_in(type))]
        is_whole = type in ("u32", "i32")
        values.append(
            f"bitcast<{type}>((u32({parts[0]}) << 16u) | u32({parts[1]}))"
            if is_whole
            else f"{type}({', '.join(parts)})"
        )
        at += len(parts)
    return ", ".join(values)
