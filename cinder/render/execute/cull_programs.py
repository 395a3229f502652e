"""What the culling shaders read and write."""

from typing import Any, NamedTuple

from cinder.gfx.specs import Struct
from cinder.render.execute.uniforms import INSTANCE_WGSL, constants, declarations

EVERYTHING, IN_FRUSTUM, EARLY, LATE = range(4)
"""What a list holds. `EARLY` is what was visible last time. `LATE` is the rest of what is visible behind that; all that
is visible goes into the next list."""
MOST_VIEWS = 16
"""In one dispatch."""
THREADS = 128
PYRAMID_TILE = 8

GROUP = Struct(
    "Group",
    {
        "centre": "vec3f",
        "padding": "f32",
        "half_size": "vec3f",
        "levels": "u32",
        "lod_errors": "vec4f",
        "first_entries": "vec4u",
        "first_indices": "vec4u",
        "index_counts": "vec4u",
        "first_item": "u32",
        "end_item": "u32",
        "first_draw": "u32",
    },
)
_ITEM = Struct("Item", dict.fromkeys(("first_slot", "used", "moving", "group"), "u32"))
CULL_VIEW = Struct(
    "CullView",
    {
        "matrix": "mat4x4f",
        "eye": "vec3f",
        "detail": "f32",  # how many allowed errors a metre is worth, one metre from the eye; 0 keeps the finest level
        "depth_size": "vec2u",
        "reach": "f32",  # the far plane of a perspective view, or 0
        "perspective": "u32",
        "phase": "u32",
        "still": "u32",  # all ones if it lists such instances; likewise the next
        "moving": "u32",
        "is_camera": "u32",
        "remembers": "u32",  # whether `memory` has a word for each slot
        "seen_bit": "u32",
        "item_count": "u32",
        "group_count": "u32",
        "list_words": "u32",
        "first_word": "u32",
        "first_entry": "u32",
        "first_draw": "u32",
        "unused": "array<vec4u, 7>",  # up to the stride of a dynamic offset
    },
)
_WGSL = GROUP.wgsl + _ITEM.wgsl + CULL_VIEW.wgsl + INSTANCE_WGSL
_WGSL += constants(EVERYTHING=EVERYTHING, EARLY=EARLY, LATE=LATE)

Binding = tuple[str, dict[str, Any]]


def _storage(name: str, element: str, *, writable: bool = False) -> Binding:
    entry = {"visibility": "COMPUTE", "buffer": {"type": "storage" if writable else "read-only-storage"}}
    return f"var<storage{', read_write' * writable}> {name}: array<{element}>", entry


_SHARED = [
    (
        f"var<uniform> views: array<CullView, {MOST_VIEWS}>",
        {"visibility": "COMPUTE", "buffer": {"has_dynamic_offset": True}},
    ),
    _storage("items", "Item"),
    _storage("groups", "Group"),
    _WORK := _storage("work", "u32", writable=True),
]


class CullProgram(NamedTuple):
    shader: str
    entry_point: str
    samples: int = 1
    """Of the depth that it reads."""

    @property
    def bindings(self) -> list[Binding]:
        if self.shader == "cull_test.wgsl":
            read = {"transforms": "mat3x4f", "instances": "Instance", "joints": "Joint", "deformations": "f32"}
            return [*_SHARED, _storage("memory", "u32", writable=True), *map(_storage, read, read.values())]
        if self.shader == "cull_list.wgsl":
            return [*_SHARED, _storage("draws", "u32", writable=True), _storage("entries", "u32", writable=True)]
        texture = {"sample_type": "depth", "multisampled": self.samples > 1}
        kind = f"texture_depth_{'multisampled_' * (self.samples > 1)}2d"
        return [_WORK, (f"var depth: {kind}", {"visibility": "COMPUTE", "texture": texture})]

    def header(self, *, has_first_instance: bool) -> str:
        own = f"const SAMPLES = {self.samples};\nconst HAS_FIRST_INSTANCE = {str(has_first_instance).lower()};\n"
        return _WGSL + own + declarations(0, self.bindings)


TEST = CullProgram("cull_test.wgsl", "test")
COUNT, LIST = CullProgram("cull_list.wgsl", "count"), CullProgram("cull_list.wgsl", "list")


def pyramid_programs(samples: int) -> list[CullProgram]:
    return [CullProgram("cull_pyramid.wgsl", entry_point, samples) for entry_point in ("first_level", "other_levels")]
