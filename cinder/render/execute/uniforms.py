"""The data that every pass can see, as bind group 0. docs/pipelines.md says what each member of `frame` means."""

from typing import Any

from cinder.gfx.specs import Struct
from cinder.render.light_limits import MAX_SHADOWED_SUNS, MAX_SUNS, MAX_TILES

MAX_CASCADES = 4
LIGHT_NEAR = 0.005
"""Metres from a lamp, within which nothing casts a shadow."""
CASCADE_DEPTH = 2**18
"""How many of its radii a cascade reaches towards the sun. A float depth is as fine for any reach."""

FRAME = Struct(
    "Frame",
    {
        "view": "mat4x4f",
        "inverse_view": "mat4x4f",
        "projection": "mat4x4f",
        "view_projection": "mat4x4f",
        "steady_view_projection": "mat4x4f",  # without jitter, like the next
        "previous_view_projection": "mat4x4f",
        "camera_position": "vec3f",
        "exposure": "f32",
        "size": "vec2f",
        "jitter": "vec2f",
        "view_scale": "vec2f",  # half the picture's width and height, one metre away
        "time": "f32",
        "dt": "f32",
        "index": "u32",
        "orthographic": "u32",
        "near": "f32",
        "far": "f32",
        "background": "vec4f",
        "ambient": "vec3f",
        "map_intensity": "f32",
        "fog_color": "vec3f",
        "fog_density": "f32",
        "fog_height": "f32",
        "fog_falloff": "f32",
        "fog_scattering": "f32",
        "fog_anisotropy": "f32",
        "map_rotation": "f32",
        "map_is_sky": "u32",
        "show_map": "u32",
        "sun_count": "u32",
        "cascade_count": "u32",  # of each sun
        "light_count": "u32",
        "time_offset": "f32",
        "scale": "f32",  # the picture's pixels to one of the frame's
        "light_depths": "vec2f",  # the metres where the clusters' first slice ends, and the doublings to the last's end
        "camera_bit": "vec2u",  # the camera's in `Extraction.unseen_by`, with the low half first
        "sun_directions": f"array<vec4f, {MAX_SUNS}>",  # towards each, and half its `angle` in radians
        "sun_colors": f"array<vec4f, {MAX_SUNS}>",  # w is 1 for those that cast shadows, which come first
        "cascades": f"array<mat4x4f, {MAX_CASCADES * MAX_SHADOWED_SUNS}>",  # by layer
    },
)
OUTPUT = Struct(
    "Output", {"view_projection": "mat4x4f", "size": "vec2f", "level": "u32", "layer": "u32", "levels": "u32"}
)
INSTANCE = Struct(
    "Instance",
    {
        "base_color": "vec4f",
        "emissive": "vec3f",
        "metallic": "f32",
        "roughness": "f32",
        "entity": "u32",
        "born": "u32",  # the frame in which it has no earlier place to have moved from
        "deformation": "u32",  # where its run in `deformations` starts, or 0
    },
)
FIRST_JOINT, JOINT_COUNT, FIRST_VERTEX, MORPH_REACH, WEIGHT_COUNT, FORM_COUNT, FIELD_COUNT, WEIGHTS = range(8)
"""The parts of such a run. After the morph weights come a form's numbers, and then the fields that a material reads."""
WEIGHT_FRAMES = 2**24
"""The morph weights are each target's, then what those were, and then the frame in which they changed, modulo this."""
BOX, ORDER, OWN = 0, 6, 7
"""Among a form's numbers: the centre and half size of the instance's own box, its order, and the form's `values`."""
JOINT = Struct(
    "Joint",
    {
        "inverse_bind": "mat3x4f",
        "centre": "vec3f",  # of the box round its vertices, in its own space
        "scale": "f32",  # of `inverse_bind`: negative if that mirrors, and 0 if the joint has no vertices
        "half_size": "vec3f",
        "entity": "u32",
    },
)
LIGHT = Struct(
    "Light",
    {
        "position": "vec3f",
        "range": "f32",
        "color": "vec3f",
        "first_tile": "i32",  # -1 without shadows, or if no camera sees where it shines
        "direction": "vec3f",
        "cone_scale": "f32",  # 0 for a point light
        "cone_offset": "f32",
        "radius": "f32",
        "tile_count": "u32",  # that its shadow takes: 1, or 6 for a cube; 0 if it casts none
    },
)
TILE = Struct("ShadowTile", {"right": "vec3f", "spread": "f32", "corner": "vec2f", "side": "f32"})

SAMPLERS: dict[str, dict[str, Any]] = {
    f"{filter}_{name}": {
        **dict.fromkeys(("address_mode_u", "address_mode_v"), wrap),
        **dict.fromkeys(("mag_filter", "min_filter", "mipmap_filter"), filter),
    }
    for filter in ("linear", "nearest")
    for name, wrap in (("clamp", "clamp-to-edge"), ("repeat", "repeat"))
}
SAMPLERS["shadow_compare"] = {"mag_filter": "linear", "min_filter": "linear", "compare": "greater-equal"}

_ALL, _LIT = "VERTEX|FRAGMENT|COMPUTE", "FRAGMENT|COMPUTE"


def _storage(name: str, element: str, visibility: str) -> tuple[str, dict[str, Any]]:
    return f"var<storage> {name}: array<{element}>", {"visibility": visibility, "buffer": {"type": "read-only-storage"}}


def _sampler(name: str) -> tuple[str, dict[str, Any]]:
    kind = {"linear": "filtering", "nearest": "non-filtering", "shadow": "comparison"}[name.partition("_")[0]]
    return f"var {name}: sampler{'_comparison' * (kind == 'comparison')}", {
        "visibility": _ALL,
        "sampler": {"type": kind},
    }


SHARED_BINDINGS: list[tuple[str, dict[str, Any]]] = [
    ("var<storage> frame: Frame", {"visibility": _ALL, "buffer": {"type": "read-only-storage"}}),
    ("var<uniform> frame_constants: Frame", {"visibility": _ALL, "buffer": {}}),
    ("var<uniform> output: Output", {"visibility": _ALL, "buffer": {"has_dynamic_offset": True}}),
    *map(_sampler, SAMPLERS),
    _storage("transforms", "mat3x4f", "VERTEX"),
    _storage("previous_transforms", "mat3x4f", "VERTEX"),
    _storage("instances", "Instance", "VERTEX"),
    _storage("joints", "Joint", "VERTEX"),
    _storage("deformations", "f32", "VERTEX"),
    _storage("lights", "Light", _LIT),
    (f"var<uniform> shadow_tiles: array<ShadowTile, {MAX_TILES}>", {"visibility": _LIT, "buffer": {}}),
    ("var environment_map: texture_2d<f32>", {"visibility": _LIT, "texture": {}}),
]
"""Each declaration with its layout entry."""
GEOMETRY_BINDINGS = SHARED_BINDINGS[:-1]
"""Without the map, which would take one of the textures that a material may have."""


def declarations(group: int, bindings: list[tuple[str, dict[str, Any]]]) -> str:
    return "".join(f"@group({group}) @binding({number}) {text};\n" for number, (text, _) in enumerate(bindings))


def constants(**values: int) -> str:
    return "".join(f"const {name} = {value}u;\n" for name, value in values.items())


INSTANCE_WGSL = (INSTANCE.wgsl + JOINT.wgsl) + constants(
    FIRST_JOINT=FIRST_JOINT,
    JOINT_COUNT=JOINT_COUNT,
    FIRST_VERTEX=FIRST_VERTEX,
    MORPH_REACH=MORPH_REACH,
    WEIGHT_COUNT=WEIGHT_COUNT,
    FORM_COUNT=FORM_COUNT,
    WEIGHTS=WEIGHTS,
    WEIGHT_FRAMES=WEIGHT_FRAMES,
)
SHARED_WGSL = "".join(each.wgsl for each in (FRAME, OUTPUT, LIGHT, TILE)) + INSTANCE_WGSL
SHARED_WGSL += f"const CASCADE_DEPTH = {CASCADE_DEPTH}.0;\nconst LIGHT_NEAR = {LIGHT_NEAR};\n"
SHARED_WGSL += declarations(0, SHARED_BINDINGS)
