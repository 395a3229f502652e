"""What a geometry shader is specialised to, and the bindings (group 2) that follow from it."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cinder.assets.material import FOLLOW_TANGENTS, NUMBERS, STANDARD_TEXTURES, Form, Look, dimension_of
from cinder.assets.mesh import TRIANGLES, MeshData
from cinder.assets.optics import Optics
from cinder.assets.texture_packs import Place, packing_of
from cinder.gfx.specs import MAX_BUFFER_BYTES, BufferSpec, Struct, TextureSpec, float_type
from cinder.gfx.wgsl import ShaderFiles

STANDARD = Struct(
    "StandardMaterial",
    {
        "alpha_cutoff": "f32",
        "normal_scale": "f32",
        "occlusion_strength": "f32",
        **{name: float_type(np.size(value)) for name, value in Optics._field_defaults.items()},
        "uv_rows": f"array<vec4f, {2 * len(STANDARD_TEXTURES)}>",  # two for each texture; w is the uv set
    },
)
_STAGES = "VERTEX|FRAGMENT"


def _is_layered(look: Look, mesh: MeshData) -> bool:
    has_room = max(2 * mesh.vertices.nbytes, 6 * mesh.lods[0].indices.nbytes) <= MAX_BUFFER_BYTES
    return look.alpha == "blend" and look.form is None and mesh.topology == TRIANGLES and has_room


class Variant(NamedTuple):
    topology: str = TRIANGLES
    colored: bool = False
    skinned: bool = False
    morphed: bool = False
    textures: tuple[tuple[str, str], ...] = ()
    """Each name with its dimension."""
    alpha: str = "opaque"
    unlit: bool = False
    double_sided: bool = False
    shader: Path | None = None
    shader_files: ShaderFiles | None = None
    params: tuple[tuple[str, int], ...] = ()
    """Each name with its number of components."""
    closed: bool = False
    """Whether back faces can be left out even where the pass asks for them."""
    instance: tuple[tuple[str, str], ...] = ()
    """The entity's fields that the material reads, each with its type."""
    reads: tuple[tuple[str, TextureSpec | BufferSpec], ...] = ()
    displaces: bool = False
    fades: str = ""
    form: Form | None = None
    form_params: tuple[tuple[str, int], ...] = ()
    effects: tuple[str, ...] = ()
    places: tuple[Place, ...] = ()
    """Where its standard textures are if it `is_packed`."""
    is_packed: bool = False
    is_layered: bool = False
    """Whether its mesh has `layers`."""
    is_glass: bool = False

    @staticmethod
    def of(look: Look, mesh: MeshData, skinned: bool = False) -> "Variant":
        return Variant(
            topology=mesh.topology,
            colored=mesh.has_colors,
            skinned=skinned,
            morphed=mesh.morphs is not None,
            textures=tuple((name, dimension_of(name, texture)) for name, texture in look.textures),
            alpha=look.alpha or "opaque",
            unlit=look.unlit or not mesh.has_normals,
            double_sided=look.double_sided,
            shader=look.shader,
            shader_files=look.shader_files,
            params=tuple((name, len(numbers)) for name, numbers in look.params),
            instance=tuple((each.member, each.type) for each in look.instance),
            reads=look.reads,
            displaces=look.max_displacement > 0,
            fades=look.fades,
            form=look.form,
            form_params=tuple((name, len(numbers)) for name, numbers in look.form_params),
            effects=look.effects,
            is_layered=_is_layered(look, mesh),
            is_glass=look.is_glass,
            places=packing_of(look).places if len(look.textures) > 1 else (),
        )

    @property
    def is_blended(self) -> bool:
        return self.alpha == "blend" or self.is_glass

    @property
    def follows_tangents(self) -> bool:
        return "anisotropy" in self.effects or any(name in FOLLOW_TANGENTS for name, _ in self.textures)

    @property
    def packed(self) -> dict[str, Place]:
        return {place.slot: place for place in self.places if self.is_packed}

    @property
    def textures_apart(self) -> list[tuple[str, str]]:
        """Those that are bound one by one."""
        return [(name, dimension) for name, dimension in self.textures if name not in self.packed]

    @property
    def pack_count(self) -> int:
        return len({place.pack for place in self.packed.values()})

    def is_drawn_by(self, draw: str) -> bool:
        """By a pass with this `draw`."""
        if self.is_glass:
            return draw in ("all", "transparent", "glass")
        if self.alpha == "blend":
            return draw in ("all", "transparent") or (draw == "flat" and self.form is not None)
        return draw == "projected" if self.alpha == "project" else draw in ("all", "opaque")

    def for_depth(self) -> "Variant":
        """Without what cannot change the depth, so that most materials share one shader."""
        if self.alpha == "mask" or self.is_blended or self.shader or self.form:
            return self
        return Variant(self.topology, False, self.skinned, self.morphed, double_sided=self.double_sided)

    @property
    def params_struct(self) -> Struct:
        return Struct("CinderMaterial", {name: float_type(width) for name, width in self.params})

    @property
    def form_struct(self) -> Struct:
        return Struct("CinderForm", {name: float_type(width) for name, width in self.form_params})

    def defines(self) -> dict[str, bool]:
        mesh = {"skinned": self.skinned, "morphed": self.morphed}
        look = {"masked": self.alpha == "mask", "blended": self.alpha in ("blend", "project"), "unlit": self.unlit}
        look["glass"] = self.is_glass
        look |= {"formed": self.form is not None, "instance": bool(self.instance), f"fades_{self.fades}": True}
        look |= {f"{name}_texture": True for name, _ in self.textures} | dict.fromkeys(self.effects, True)
        return {f"mesh.{k}": v for k, v in mesh.items()} | {f"look.{k}": v for k, v in look.items()}

    def bindings(self) -> list[tuple[str, dict[str, Any]]]:
        """Each declaration with its layout entry."""
        uniform: dict[str, Any] = {"visibility": _STAGES, "buffer": {}}
        found = [("var<uniform> standard_material: StandardMaterial", uniform)]
        if self.params:
            found.append(("var<uniform> material: CinderMaterial", uniform))
        if self.form_params:
            found.append(("var<uniform> form: CinderForm", uniform))
        for name, dimension in self.textures_apart:
            if dimension == NUMBERS:
                entry = {"visibility": _STAGES, "texture": {"sample_type": "unfilterable-float"}}
                found.append((f"var {name}_texture: texture_2d<f32>", entry))
                continue
            entry = {"visibility": _STAGES, "texture": {"view_dimension": dimension}}
            found.append((f"var {name}_texture: texture_{dimension.replace('-', '_')}<f32>", entry))
            found.append((f"var {name}_sampler: sampler", {"visibility": _STAGES, "sampler": {}}))
        entry = {"visibility": _STAGES, "texture": {"view_dimension": "2d-array"}}
        found += [(f"var cinder_pack_{number}: texture_2d_array<f32>", entry) for number in range(self.pack_count)]
        for number in sorted({place.sampler for place in self.packed.values()}):
            found.append((f"var cinder_sampler_{number}: sampler", {"visibility": _STAGES, "sampler": {}}))
        if self.morphed:
            storage = {"visibility": "VERTEX", "buffer": {"type": "read-only-storage"}}
            found.append(("var<storage> morph_targets: array<u32>", storage))
        return found
