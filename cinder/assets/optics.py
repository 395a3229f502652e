"""What glTF's extensions add to a material: glass, a clear coat, sheen and the like."""

import math
from collections.abc import Iterable
from typing import NamedTuple


class Optics(NamedTuple):
    """The names are a material manifest's keys and the members of `Surface`. The defaults are glTF's."""

    transmission: float = 0.0
    thickness: float = 0.0
    """In the mesh's own units. Above 0 the mesh is a solid, and at 0 a thin wall."""
    attenuation_color: tuple[float, ...] = (1.0, 1.0, 1.0)
    attenuation_distance: float = math.inf
    """Metres."""
    ior: float = 1.5
    specular: float = 1.0
    specular_color: tuple[float, ...] = (1.0, 1.0, 1.0)
    clearcoat: float = 0.0
    clearcoat_roughness: float = 0.0
    clearcoat_normal_scale: float = 1.0
    sheen_color: tuple[float, ...] = (0.0, 0.0, 0.0)
    sheen_roughness: float = 0.0
    anisotropy: float = 0.0
    anisotropy_rotation: float = 0.0
    """Radians, from the tangent towards the bitangent."""
    iridescence: float = 0.0
    iridescence_ior: float = 1.3
    iridescence_thickness: tuple[float, ...] = (100.0, 400.0)
    """Nanometres, where its texture is 0 and where that is 1 or absent."""


class Effect(NamedTuple):
    """The extension `KHR_materials_NAME`."""

    keys: tuple[str, ...]
    """Of `Optics`."""
    textures: tuple[str, ...]
    needs: str = ""
    """The key that leaves it without effect at its default."""


EFFECTS = {
    "transmission": Effect(("transmission",), ("transmission",), "transmission"),
    "volume": Effect(("thickness", "attenuation_color", "attenuation_distance"), ("thickness",), "thickness"),
    "ior": Effect(("ior",), (), "ior"),
    "specular": Effect(("specular", "specular_color"), ("specular", "specular_color")),
    "clearcoat": Effect(
        ("clearcoat", "clearcoat_roughness", "clearcoat_normal_scale"),
        ("clearcoat", "clearcoat_roughness", "clearcoat_normal"),
        "clearcoat",
    ),
    "sheen": Effect(("sheen_color", "sheen_roughness"), ("sheen_color", "sheen_roughness"), "sheen_color"),
    "anisotropy": Effect(("anisotropy", "anisotropy_rotation"), ("anisotropy",), "anisotropy"),
    "iridescence": Effect(
        ("iridescence", "iridescence_ior", "iridescence_thickness"),
        ("iridescence", "iridescence_thickness"),
        "iridescence",
    ),
}
SLOT = "optics_"
"""Goes before the name of such a texture in a look, so that a shader's own `specular` is another texture."""
OPTICS_TEXTURES = {SLOT + name: name.endswith("_color") for effect in EFFECTS.values() for name in effect.textures}
"""Each with whether it holds sRGB colours."""


def effects_of(optics: Optics, textures: Iterable[str]) -> tuple[str, ...]:
    """Those that change the picture. `textures` are names without `SLOT`."""
    used = {key for key, value in optics._asdict().items() if value != Optics._field_defaults[key]}
    found = [
        name
        for name, effect in EFFECTS.items()
        if (effect.needs in used if effect.needs else not {*used, *textures}.isdisjoint(effect.keys))
    ]
    return tuple(name for name in found if name != "volume" or "transmission" in found)
