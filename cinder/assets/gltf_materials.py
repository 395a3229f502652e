"""glTF's materials. Those of another kind become metallic and rough."""

from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from cinder.assets.gltf_file import GltfFile, number, numbers
from cinder.assets.gltf_optics import read_optics
from cinder.assets.gltf_textures import GltfTextures, TextureMaker, chosen
from cinder.assets.material import STANDARD_TEXTURES, Factors, Look, LookTexture, Sampling
from cinder.assets.texture import DATA, NORMALS, use_of
from cinder.assets.texture_packs import MAX_SAMPLERS
from cinder.assets.transparency import transparency_of
from cinder.core.arrays import Array

GLOSSINESS, STRENGTH = "KHR_materials_pbrSpecularGlossiness", "KHR_materials_emissive_strength"
LOOSE_MAPS = "CINDER_loose_maps"
"""From `fbx_materials`: slots for `opacity`, `roughness`, `glossiness`, `metalness` and `bump`."""
_ALPHA_MODES = {"OPAQUE": "opaque", "MASK": "mask", "BLEND": "blend"}
_DIELECTRIC = 0.04
_BRIGHTNESS = np.array([0.299, 0.587, 0.114], np.float32)

Textures = dict[str, LookTexture]


class GltfMaterials:
    def __init__(self, file: GltfFile, make_texture: TextureMaker) -> None:
        self._file = file
        self._textures = GltfTextures(file, make_texture)
        self.material = cache(self._material)

    def _material(self, index: Any) -> tuple[Look, Factors, list[int]]:
        """With the two sets of uvs that the look calls 0 and 1."""
        source = {} if index is None else self._file.item("materials", index)
        with self._file.part(f"materials[{index}]"):
            pbr, extensions = source.get("pbrMetallicRoughness", {}), source.get("extensions", {})
            look = Look(
                alpha=chosen(source, "alphaMode", _ALPHA_MODES, "OPAQUE"),
                alpha_cutoff=number(source, "alphaCutoff", 0.5),
                double_sided=bool(source.get("doubleSided")),
                unlit="KHR_materials_unlit" in extensions,
                normal_scale=number(source.get("normalTexture"), "scale", 1),
                occlusion_strength=number(source.get("occlusionTexture"), "strength", 1),
            )
            strength = 0 if look.unlit else number(extensions.get(STRENGTH), "emissiveStrength", 1)
            factors = Factors(
                numbers(pbr.get("baseColorFactor", (1, 1, 1, 1)), 4),
                tuple(strength * part for part in numbers(source.get("emissiveFactor", (0, 0, 0)), 3)),
                number(pbr, "metallicFactor", 1),
                number(pbr, "roughnessFactor", 1),
            )
            slots = {
                "base_color": pbr.get("baseColorTexture"),
                "metallic_roughness": pbr.get("metallicRoughnessTexture"),
                "normal": source.get("normalTexture"),
                "occlusion": source.get("occlusionTexture"),
                "emissive": source.get("emissiveTexture"),
            }
            if not look.unlit:
                optics, effects, more = read_optics(extensions)
                look, slots = replace(look, optics=optics, effects=effects), slots | more
            made: Textures = {}
            if GLOSSINESS in extensions:
                slots |= {"base_color": extensions[GLOSSINESS].get("diffuseTexture"), "metallic_roughness": None}
                factors = self._from_glossiness(extensions[GLOSSINESS], look, factors, made)
            elif self._file.is_converted:
                look, factors = self._from_loose_maps(extensions.get(LOOSE_MAPS, {}), slots, look, factors, made)
            textures = {
                name: made.get(name) or self._textures.texture(slot, _use(name, look))
                for name, slot in slots.items()
                if name in made or self._textures.has(slot)
            }
            sets = sorted(list(dict.fromkeys([*(texture.uv_set for texture in textures.values()), 0, 1]))[:2])
            for name, texture in textures.items():
                if texture.uv_set not in sets:
                    self._file.warn("a material uses more than two sets of uvs, and is given two")
                textures[name] = texture._replace(uv_set=int(texture.uv_set == sets[1]))
            if len({texture.sampling for texture in textures.values()}) > MAX_SAMPLERS:
                self._file.warn(f"a material has more than {MAX_SAMPLERS} kinds of sampler, and is filtered linearly")
                textures = {
                    name: each._replace(sampling=Sampling(*each.sampling[:2])) for name, each in textures.items()
                }
            return replace(look, textures=tuple(textures.items())), factors, sets

    def _from_glossiness(self, given: Any, look: Look, factors: Factors, made: Textures) -> Factors:
        """A material that says nothing of its specular colour is taken for a dielectric, not for a white mirror."""
        textures, diffuse_slot, slot = (
            self._textures,
            given.get("diffuseTexture"),
            given.get("specularGlossinessTexture"),
        )
        diffuse = np.array(numbers(given.get("diffuseFactor", (1, 1, 1, 1)), 4), np.float32)
        specular = numbers(given.get("specularFactor", [1 if slot else _DIELECTRIC] * 3), 3)
        shine = np.array([*specular, number(given, "glossinessFactor", 1)], np.float32)
        color, metallic = _as_metal(diffuse, shine)
        if not textures.has(slot) and not (textures.has(diffuse_slot) and metallic > 0.01):
            plain = {"base_color": tuple(color.tolist()), "metallic": float(metallic), "roughness": float(1 - shine[3])}
            return factors._replace(**plain)  # type: ignore[arg-type]
        diffuses, shines = textures.pixels((diffuse_slot, True), (slot, True))
        color, metallic = _as_metal(diffuses * diffuse, shines * shine)
        place = diffuse_slot if textures.has(diffuse_slot) else slot
        made["base_color"] = textures.worked_out(place, _use("base_color", look), color, srgb=True)
        made["metallic_roughness"] = self._packed(slot or place, 1 - shines[..., 3] * shine[3], metallic)
        return Factors(emissive=factors.emissive)

    def _from_loose_maps(
        self, given: Any, slots: Any, look: Look, factors: Factors, made: Textures
    ) -> tuple[Look, Factors]:
        textures = self._textures
        own = {name: slot for name, slot in given.items() if textures.has(slot)}
        if textures.has(slots["base_color"]) and not self._file.path.name.lower().endswith(".obj"):
            factors = factors._replace(base_color=(1.0, 1.0, 1.0, factors.base_color[3]))  # FBX's replaces the colour
        if "opacity" in own:
            color, opacity = textures.pixels((slots["base_color"], True), (own["opacity"], False))
            if opacity[..., 3].min() < 1 or own["opacity"] != slots["base_color"]:
                color[..., 3] = opacity[..., 3 if opacity[..., 3].min() < 1 else 0]
            if (alpha := transparency_of(color[..., 3])) != "opaque":
                look, factors = (
                    replace(look, alpha=alpha, double_sided=True),
                    factors._replace(base_color=(*factors.base_color[:3], 1.0)),
                )
                place = slots["base_color"] if textures.has(slots["base_color"]) else own["opacity"]
                made["base_color"] = textures.worked_out(place, _use("base_color", look), color, srgb=True)
        rough = own.get("roughness") or own.get("glossiness")
        if rough or "metalness" in own:
            roughness, metallic = (
                each[..., 0] for each in textures.pixels((rough, False), (own.get("metalness"), False))
            )
            roughness = 1 - roughness if rough and "roughness" not in own else roughness
            made["metallic_roughness"] = self._packed(rough or own["metalness"], roughness, metallic)
            factors = factors._replace(roughness=1.0 if rough else factors.roughness)
            factors = factors._replace(metallic=1.0 if "metalness" in own else factors.metallic)
        if "bump" in own and not slots["normal"]:  # exporters put normal maps there too
            red, _, blue, _ = textures.pixels((own["bump"], False))[0].mean(axis=(0, 1))
            if blue - red > 0.2:
                made["normal"] = textures.texture(own["bump"], NORMALS)
            else:
                self._file.warn("a bump map of heights is ignored; bake it into a normal map")
        return look, factors if textures.has(slots["emissive"]) or not slots["emissive"] else factors._replace(
            emissive=(0.0,) * 3
        )

    def _packed(self, slot: Any, roughness: Array, metallic: Array) -> LookTexture:
        ones = np.ones_like(roughness)
        return self._textures.worked_out(slot, DATA, np.dstack([ones, roughness, metallic, ones]), srgb=False)


def _use(name: str, look: Look) -> str:
    return use_of(name, STANDARD_TEXTURES[name], look.alpha, look.alpha_cutoff)


def _as_metal(diffuse: Array, shine: Array) -> tuple[Array, Array]:
    """The base colour and metalness that reflect as much, diffusely and specularly, as (..., 4) of each colour do."""
    specular = shine[..., :3]
    scattered = diffuse[..., :3] * (1 - specular.max(axis=-1, keepdims=True)) / (1 - _DIELECTRIC)
    dull, bright = (np.sqrt((each * each) @ _BRIGHTNESS)[..., None] for each in (scattered, specular))
    b, c = dull + bright - 2 * _DIELECTRIC, _DIELECTRIC - bright
    roots = (np.sqrt(np.maximum(b * b - 4 * _DIELECTRIC * c, 0)) - b) / (2 * _DIELECTRIC)
    metallic = np.where(bright > _DIELECTRIC * 1.001, roots, 0).clip(0, 1)
    as_dielectric = scattered / np.maximum(1 - metallic, 1e-4)
    as_metal = (specular - _DIELECTRIC * (1 - metallic)) / np.maximum(metallic, 1e-4)
    color = (as_dielectric * (1 - metallic**2) + as_metal * metallic**2).clip(0, 1)
    return np.concatenate([color, diffuse[..., 3:]], axis=-1), metallic[..., 0]
