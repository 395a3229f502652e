"""How a surface looks. A `Look` is what a draw must share; `Factors` can differ from instance to instance."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from cinder.assets.image import Image
from cinder.assets.mesh import MeshData
from cinder.assets.optics import OPTICS_TEXTURES, SLOT, Optics
from cinder.core.arrays import Array
from cinder.ecs.component import Record
from cinder.gfx.specs import BufferSpec, TextureSpec
from cinder.gfx.wgsl import ShaderFiles
from cinder.manifest.expression import Expression

STANDARD_TEXTURES = {
    "base_color": True,
    "metallic_roughness": False,
    "normal": False,
    "occlusion": False,
    "emissive": True,
    **OPTICS_TEXTURES,
}
"""glTF's textures, and whether each holds sRGB colours."""
NUMBERS = "numbers"
"""In place of a dimension: a 2D texture of float32, which has no sampler."""
FOLLOW_TANGENTS = ("normal", SLOT + "clearcoat_normal", SLOT + "anisotropy")
_PLAIN = Optics()


class Sampling(NamedTuple):
    """In WebGPU's words. `mips` is None where only the top level is used."""

    wrap_u: str = "repeat"
    wrap_v: str = "repeat"
    magnify: str = "linear"
    minify: str = "linear"
    mips: str | None = "linear"


class LookTexture(NamedTuple):
    image: Image | int
    """An image, or the id of the camera that draws it."""
    sampling: Sampling = Sampling()
    uv_set: int = 0
    transform: tuple[float, ...] = (1, 0, 0, 0, 1, 0)
    """Two rows that act on (u, v, 1)."""


class EntityField(NamedTuple):
    """A component's field, as a member of a struct in WGSL."""

    kind: type[Record]
    name: str
    member: str
    type: str


@dataclass(frozen=True, kw_only=True)
class Form:
    """A plug-in's part in a look. A game's own material applies after it.

    Its shader has `fn shape(v: Vertex, own: Own) -> Vertex` and `fn paint(in: Fragment, standard: Surface) -> Surface`.
    What the first puts in `v.notes`, three vec4f, the second finds in `in.notes`.
    """

    shader: Path
    values: tuple[tuple[str, int], ...]
    """The members of `Own`, which each instance has for itself, with how many floats each is."""
    follows_camera: bool = False
    """Whether its shadows change when nothing but the camera has."""
    shaped: "Callable[[Look, MeshData, Array], Array] | None" = None
    """Does what `shape` does, so that rays can hit it. From a row of `values` for each instance, it makes their
    vertices in the entity's space, with the colours that `paint` gives them from afar."""


@dataclass(frozen=True)
class Look:
    textures: tuple[tuple[str, LookTexture], ...] = ()
    alpha: str | None = None
    """`opaque`, `mask` or `blend`; or `project`, to paint what is inside it. None goes by colour and texture."""
    alpha_cutoff: float = 0.5
    double_sided: bool = False
    unlit: bool = False
    casts_shadows: bool = True
    normal_scale: float = 1.0
    occlusion_strength: float = 1.0
    shader: Path | None = None
    shader_files: ShaderFiles | None = None
    """The shader's text when the material was loaded, which outlasts a broken edit."""
    params: tuple[tuple[str, tuple[float, ...]], ...] = ()
    max_displacement: float = 0.0
    """Above 0 only where the shader moves vertices."""
    fades: str = ""
    """If only a tint makes it blended: what `alpha` was, which still says what the texture's alpha does."""
    formulas: tuple[tuple[str, Expression], ...] = ()
    """For those of `params` that follow settings, the state or the time."""
    instance: tuple[EntityField, ...] = ()
    reads: tuple[tuple[str, TextureSpec | BufferSpec], ...] = ()
    """Resources of the pipeline."""
    form: Form | None = None
    form_params: tuple[tuple[str, tuple[float, ...]], ...] = ()
    """What the form's shader sees as `form.NAME`."""
    optics: Optics = _PLAIN
    effects: tuple[str, ...] = ()
    """The names of those of `EFFECTS` that it uses. The rest of `optics` does not count."""

    @property
    def tangent_uv_set(self) -> int | None:
        """The uvs that a mesh's tangents must follow, or None if it needs no tangents."""
        textures = dict(self.textures)
        followed = (textures[name] for name in FOLLOW_TANGENTS if name in textures)
        return next((each.uv_set for each in followed), 0 if "anisotropy" in self.effects else None)

    @property
    def is_glass(self) -> bool:
        """Whether it shows what is behind it, whatever its alpha."""
        return "transmission" in self.effects and not (self.unlit or self.is_flat)

    @property
    def is_flat(self) -> bool:
        """Whether it is a plug-in's blended surface, which is put in order by its entity's origin, and never culled."""
        return self.form is not None and self.alpha in ("blend", "project")


def dimension_of(slot: str, texture: LookTexture) -> str:
    """How shaders see it. A standard texture is the first picture of an array, a cube map or a volume."""
    if slot in STANDARD_TEXTURES or isinstance(texture.image, int):
        return "2d"
    return NUMBERS if texture.image.holds_numbers else texture.image.dimension


class Factors(NamedTuple):
    """The defaults are glTF's."""

    base_color: tuple[float, ...] = (1.0, 1.0, 1.0, 1.0)
    emissive: tuple[float, ...] = (0.0, 0.0, 0.0)
    metallic: float = 1.0
    roughness: float = 1.0
