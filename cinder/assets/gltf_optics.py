"""glTF's extensions for glass, coats, cloth, brushed metal and thin films."""

import math
from typing import Any

from cinder.assets.gltf_file import number, numbers
from cinder.assets.optics import EFFECTS, SLOT, Optics, effects_of

OPTICS_EXTENSIONS = {name: f"KHR_materials_{name}" for name in EFFECTS}
_UNBOUNDED = 1e30
_FACTORS = {  # each with its name in the file, and its largest value
    "transmission": ("transmissionFactor", 1),
    "thickness": ("thicknessFactor", _UNBOUNDED),
    "attenuation_color": ("attenuationColor", 1),
    "attenuation_distance": ("attenuationDistance", _UNBOUNDED),
    "ior": ("ior", _UNBOUNDED),
    "specular": ("specularFactor", 1),
    "specular_color": ("specularColorFactor", _UNBOUNDED),
    "clearcoat": ("clearcoatFactor", 1),
    "clearcoat_roughness": ("clearcoatRoughnessFactor", 1),
    "sheen_color": ("sheenColorFactor", 1),
    "sheen_roughness": ("sheenRoughnessFactor", 1),
    "anisotropy": ("anisotropyStrength", 1),
    "iridescence": ("iridescenceFactor", 1),
    "iridescence_ior": ("iridescenceIor", _UNBOUNDED),
}


def read_optics(extensions: Any) -> tuple[Optics, tuple[str, ...], dict[str, Any]]:
    """From a material's `extensions`: its numbers, the effects that it uses, and their textures' slots."""
    tables = {name: extensions.get(extension, {}) for name, extension in OPTICS_EXTENSIONS.items()}
    values: dict[str, Any] = {
        key: _factor(tables[name], key)
        for name, effect in EFFECTS.items()
        for key in effect.keys
        if key in _FACTORS and _FACTORS[key][0] in tables[name]
    }
    film, (thinnest, thickest) = tables["iridescence"], Optics().iridescence_thickness
    optics = Optics(
        **values,
        clearcoat_normal_scale=number(tables["clearcoat"].get("clearcoatNormalTexture"), "scale", 1),
        anisotropy_rotation=number(tables["anisotropy"], "anisotropyRotation", 0),
        iridescence_thickness=(
            number(film, "iridescenceThicknessMinimum", thinnest),
            number(film, "iridescenceThicknessMaximum", thickest),
        ),
    )
    optics = optics._replace(attenuation_distance=optics.attenuation_distance or math.inf)  # as some exporters say it
    slots = {
        texture: slot
        for name, effect in EFFECTS.items()
        for texture in effect.textures
        if (slot := tables[name].get(_camel_case(f"{texture}_texture")))
    }
    effects = effects_of(optics, slots)
    used = [texture for name in effects for texture in EFFECTS[name].textures]
    return optics if effects else Optics(), effects, {SLOT + name: slots[name] for name in used if name in slots}


def _factor(table: Any, key: str) -> float | tuple[float, ...]:
    name, most = _FACTORS[key]
    if key.endswith("_color"):
        return tuple(min(max(part, 0.0), most) for part in numbers(table[name], 3))
    return min(max(number(table, name, 0), 0.0), most)


def _camel_case(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word.title() for word in rest)
