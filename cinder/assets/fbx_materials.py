"""Turns ufbx's materials into glTF's. Maps that glTF would have packed into one picture are passed on loose."""

import math
from typing import Any
from urllib.parse import quote

import numpy as np

from cinder.assets.glb_writer import GlbWriter
from cinder.core.math3d import srgb_to_linear

_GREY = (0.8, 0.8, 0.8)
_WRAPS = (10497, 33071)


class FbxMaterials:
    def __init__(self, glb: GlbWriter, *, is_obj: bool) -> None:
        self._glb, self._is_obj = glb, is_obj
        self._made: dict[Any, int] = {}

    def of(self, material: Any, uv_sets: list[str], *, is_colored: bool) -> int:
        """`is_colored` says that the vertices have colours."""
        if (key := (material and material.typed_id, *uv_sets, is_colored)) not in self._made:
            plain = {
                "baseColorFactor": [*((1, 1, 1) if is_colored else _GREY), 1],
                "metallicFactor": 0,
                "roughnessFactor": 0.5,
            }
            made = self._material(material, uv_sets, plain) if material else {"pbrMetallicRoughness": plain}
            self._made[key] = self._glb.add("materials", made)
        return self._made[key]

    def _material(self, material: Any, uv_sets: list[str], plain: dict[str, Any]) -> dict[str, Any]:
        def slot(*maps: Any) -> Any:
            return next((self._slot(each.texture, uv_sets) for each in maps if each.texture), None)

        pbr, fbx, texture = material.pbr, material.fbx, slot(material.pbr.base_color)
        if pbr.base_color.has_value or texture:
            color = self._color(pbr.base_color, pbr.base_factor)
            plain["baseColorFactor"][:3] = (1, 1, 1) if texture and not any(color) else color  # Maya writes black there
        alpha = plain["baseColorFactor"][3] = self._alpha(material)
        plain |= {"baseColorTexture": texture, "metallicFactor": _share(pbr.metalness, 0.0)}
        plain["roughnessFactor"] = _share(pbr.roughness, 0.5)
        if self._is_obj and not material.props.find_prop("Pr") and (shine := material.props.find_real("Ns", -1)) >= 0:
            plain["roughnessFactor"] = 1 - math.sqrt(min(shine, 1000) / 1000)  # as Blender writes it
        glow, glow_map = self._color(pbr.emission_color, pbr.emission_factor), slot(pbr.emission_color)
        bump = next((each.texture for each in material.textures if "bump" in each.material_prop.lower()), None)
        normal = slot(pbr.normal_map) if not bump or fbx.normal_map.texture else None
        loose = {
            "opacity": slot(pbr.opacity, fbx.transparency_factor, fbx.transparency_color),
            "roughness": slot(pbr.roughness),
            "glossiness": slot(pbr.glossiness),
            "metalness": slot(pbr.metalness),
            "bump": bump and self._slot(bump, uv_sets),
        }
        return {
            "pbrMetallicRoughness": plain,
            "alphaMode": "BLEND" if alpha < 1 else "OPAQUE",
            "normalTexture": normal,
            "occlusionTexture": slot(pbr.ambient_occlusion),
            "emissiveTexture": glow_map,
            "emissiveFactor": [_factor(pbr.emission_factor)] * 3 if glow_map else glow,
            "extensions": {"CINDER_loose_maps": loose},
        }

    def _color(self, color: Any, factor: Any) -> list[float]:
        parts = np.array(color.value_vec4[:3]).clip(0) * color.has_value
        return [*((srgb_to_linear(parts) if self._is_obj else parts) * _factor(factor)).tolist()]

    def _alpha(self, material: Any) -> float:
        """Exporters disagree on how to say it, and one that is wholly clear is taken for such a disagreement."""
        props, fbx = material.props, material.fbx
        clear = fbx.transparency_factor.value_vec4.x * sum(fbx.transparency_color.value_vec4[:3]) / 3
        if self._is_obj:
            alpha = props.find_real("d", 1 - props.find_real("Tr", 0))
        else:
            alpha = _share(material.pbr.opacity, props.find_real("Opacity", 1 - clear))
        return float(alpha) if 0 < alpha < 1 else 1.0

    def _slot(self, texture: Any, uv_sets: list[str]) -> dict[str, Any] | None:
        if not len(texture.file_textures):
            return None
        glb, own = self._glb, texture.file_textures[0]  # of a layered one
        named = own.relative_filename or own.absolute_filename or own.filename
        if (key := (named or own.typed_id, own.wrap_u, own.wrap_v)) not in self._made:
            uri = quote(named.replace("%20", " ") if self._is_obj else named, safe="")
            image = {"bufferView": glb.view(own.content)} if own.content else {"uri": uri}
            if not (own.content or named):
                return None
            sampler = glb.add("samplers", {"wrapS": _WRAPS[own.wrap_u], "wrapT": _WRAPS[own.wrap_v]})
            self._made[key] = glb.add("textures", {"source": glb.add("images", image), "sampler": sampler})
        (x, y, _), (_, _, z, w), (across, up, _) = own.uv_transform
        if self._is_obj:
            (x, y, _), (across, up, _) = _option(own, "o", 0), _option(own, "s", 1)
        turn = 2 * math.atan2(z, w)  # glTF's v runs down
        moved = {
            "offset": [x - math.sin(turn) * up, 1 - y - math.cos(turn) * up],
            "rotation": turn,
            "scale": [across, up],
        }
        uv_set = uv_sets.index(own.uv_set) if own.uv_set in uv_sets else 0
        return {"index": self._made[key], "texCoord": uv_set, "extensions": {"KHR_texture_transform": moved}}


def _option(texture: Any, name: str, default: float) -> tuple[float, ...]:
    """Of a map in an MTL file."""
    return tuple(found.value_vec4[:3]) if (found := texture.props.find_prop(name)) else (default,) * 3


def _factor(given: Any) -> float:
    return float(max(given.value_vec4.x, 0)) if given.has_value else 1.0


def _share(given: Any, default: float) -> float:
    return float(min(max(given.value_vec4.x, 0), 1)) if given.has_value else default
