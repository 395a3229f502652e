"""glTF's materials, textures and samplers."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

from cinder.assets.gltf_file import GltfFile, numbers
from cinder.assets.image import Image, decode_image
from cinder.assets.material import STANDARD_TEXTURES, Factors, Look, Sampling, Texture
from cinder.core.errors import AssetError

_WRAPS = {10497: "repeat", 33071: "clamp-to-edge", 33648: "mirror-repeat"}
_FILTERS = {
    9728: ("nearest", None),
    9729: ("linear", None),
    9984: ("nearest", "nearest"),
    9985: ("linear", "nearest"),
    9986: ("nearest", "linear"),
    9987: ("linear", "linear"),
}
_ALPHA_MODES = {"OPAQUE": "opaque", "MASK": "mask", "BLEND": "blend"}


class GltfMaterials:
    """`load_image` reads image files, so that models which share one share its texture."""

    def __init__(self, file: GltfFile, load_image: Callable[[Path], Image]) -> None:
        self._file = file
        self._load_image = load_image
        self._images: dict[int, Image] = {}

    def material(self, index: Any) -> tuple[Look, Factors]:
        source = {} if index is None else self._file.item("materials", index)
        with self._file.part(f"materials[{index}]"):
            pbr, extensions = source.get("pbrMetallicRoughness", {}), source.get("extensions", {})
            slots = {
                "base_color": pbr.get("baseColorTexture"),
                "metallic_roughness": pbr.get("metallicRoughnessTexture"),
                "normal": source.get("normalTexture"),
                "occlusion": source.get("occlusionTexture"),
                "emissive": source.get("emissiveTexture"),
            }
            textures = {name: self._texture(slot, STANDARD_TEXTURES[name]) for name, slot in slots.items() if slot}
            look = Look(
                textures=tuple((name, texture) for name, texture in textures.items() if texture),
                alpha=_ALPHA_MODES[source.get("alphaMode", "OPAQUE")],
                alpha_cutoff=_number(source, "alphaCutoff", 0.5),
                double_sided=bool(source.get("doubleSided")),
                unlit="KHR_materials_unlit" in extensions,
                normal_scale=_number(slots["normal"], "scale", 1),
                occlusion_strength=_number(slots["occlusion"], "strength", 1),
            )
            strength = _number(extensions.get("KHR_materials_emissive_strength"), "emissiveStrength", 1)
            return look, Factors(
                numbers(pbr.get("baseColorFactor", (1, 1, 1, 1)), 4),
                tuple(strength * part for part in numbers(source.get("emissiveFactor", (0, 0, 0)), 3)),
                _number(pbr, "metallicFactor", 1),
                _number(pbr, "roughnessFactor", 1),
            )

    def _texture(self, slot: Any, srgb: bool) -> Texture | None:
        texture = self._file.item("textures", slot["index"])
        source = texture.get("extensions", {}).get("EXT_texture_webp", texture).get("source")
        if source is None:
            return None
        sampler = self._file.item("samplers", texture["sampler"]) if "sampler" in texture else {}
        sampling = Sampling(
            _WRAPS[sampler.get("wrapS", 10497)],
            _WRAPS[sampler.get("wrapT", 10497)],
            _FILTERS[sampler.get("magFilter", 9729)][0],
            *_FILTERS[sampler.get("minFilter", 9987)],
        )
        moved = slot.get("extensions", {}).get("KHR_texture_transform", {})
        (x, y), (sx, sy) = numbers(moved.get("offset", (0, 0)), 2), numbers(moved.get("scale", (1, 1)), 2)
        cos, sin = math.cos(angle := _number(moved, "rotation", 0)), math.sin(angle)
        uv_set = int(moved.get("texCoord", slot.get("texCoord", 0)))
        return Texture(self._image(source), srgb, sampling, uv_set, (cos * sx, sin * sy, x, -sin * sx, cos * sy, y))

    def _image(self, index: Any) -> Image:
        file, image = self._file, self._file.item("images", index)
        if index not in self._images:
            with file.part(f"images[{index}]"):
                path = file.local_path(image["uri"]) if "uri" in image else None
                data = (
                    b"" if path else file.read_uri(image["uri"]) if "uri" in image else file.view(image["bufferView"])
                )
                try:
                    self._images[index] = self._load_image(path) if path else decode_image("it", bytes(data))
                except AssetError as error:
                    raise ValueError(error) from error
        return self._images[index]


def _number(table: Any, key: str, default: float) -> float:
    return numbers([(table or {}).get(key, default)], 1)[0]
