"""The keys of a material manifest that stand for glTF's extensions."""

import math
from collections.abc import Collection
from typing import Any

from cinder.assets.optics import EFFECTS, Optics, effects_of
from cinder.core.math3d import color_from_text
from cinder.manifest.diagnostics import Code
from cinder.manifest.manifest import Manifest


def optics_of(manifest: Manifest, textures: Collection[str], *, has_surface: bool) -> tuple[Optics, tuple[str, ...]]:
    """With the effects in use. A `surface` function may change the numbers, so then any key turns its effect on."""
    data = manifest.data
    optics = Optics(**{key: _value(manifest, key) for key in Optics._fields if key in data})
    named = []
    for name, effect in EFFECTS.items():
        given = [(key,) for key in effect.keys if key in data]
        given += [("textures", texture) for texture in effect.textures if texture in textures]  # type: ignore[misc]
        needed = [effect.needs] * bool(effect.needs) + ["transmission"] * (name == "volume")
        missing = [key for key in needed if key not in data and not manifest.has_fault((key,))]
        for keys in given if missing else ():
            manifest.fault(Code.CONFLICT, keys, f"this has no effect without the key `{missing[0]}`", at_key=True)
        named += [name] * bool(given and not missing)
    return optics, tuple(named) if has_surface else effects_of(optics, textures)


def _value(manifest: Manifest, key: str) -> Any:
    value = manifest.data[key]
    if isinstance(value, str):
        if (color := color_from_text(value)) is None:
            manifest.fault(Code.TYPE, (key,), f'`{key}` must be three numbers, "#rrggbb" or a colour\'s name')
            return Optics._field_defaults[key]
        value = list(color[:3])
    if isinstance(value, list | tuple):
        return tuple(map(float, value))
    if key == "iridescence_thickness":
        return 0.0, float(value)
    return math.radians(value) if key == "anisotropy_rotation" else float(value)
