"""How a surface looks. A `Look` is what a draw must share; `Factors` can differ from instance to instance."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from cinder.assets.image import Image
from cinder.gfx.wgsl import ShaderFiles

STANDARD_TEXTURES = {
    "base_color": True,
    "metallic_roughness": False,
    "normal": False,
    "occlusion": False,
    "emissive": True,
}
"""glTF's textures, and whether each holds sRGB colours."""


class Sampling(NamedTuple):
    """In WebGPU's words. `mips` is None where only the top level is used."""

    wrap_u: str = "repeat"
    wrap_v: str = "repeat"
    magnify: str = "linear"
    minify: str = "linear"
    mips: str | None = "linear"


class Texture(NamedTuple):
    image: Image | int
    """An image, or the id of the camera that draws it."""
    sampling: Sampling = Sampling()
    uv_set: int = 0
    transform: tuple[float, ...] = (1, 0, 0, 0, 1, 0)
    """Two rows that act on (u, v, 1)."""


@dataclass(frozen=True)
class Look:
    textures: tuple[tuple[str, Texture], ...] = ()
    alpha: str | None = None
    """`opaque`, `mask` or `blend`. None leaves it to the base colour's alpha."""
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


def dimension_of(slot: str, texture: Texture) -> str:
    """How shaders see it. A standard texture is the first picture of an array, a cube map or a volume."""
    return "2d" if slot in STANDARD_TEXTURES or isinstance(texture.image, int) else texture.image.dimension


class Factors(NamedTuple):
    """The defaults are glTF's."""

    base_color: tuple[float, ...] = (1.0, 1.0, 1.0, 1.0)
    emissive: tuple[float, ...] = (0.0, 0.0, 0.0)
    metallic: float = 1.0
    roughness: float = 1.0
