"""glTF's materials, textures and samplers."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from cinder.assets.gltf_file import GltfFile, number, numbers
from cinder.assets.image import Image
from cinder.assets.image_files import decode_image
from cinder.assets.material import STANDARD_TEXTURES, Factors, Look, LookTexture, Sampling
from cinder.assets.texture import use_of

T = TypeVar("T")
TextureMaker = Callable[[str, Path | Image, str], Image]
"""Is given the part that names an image, the image or else its file, and its use."""

IMAGE_EXTENSIONS = ("KHR_texture_basisu", "EXT_texture_webp")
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
    def __init__(self, file: GltfFile, make_texture: TextureMaker) -> None:
        self._file = file
        self._make_texture = make_texture
        self._images: dict[tuple[int, str], Image] = {}

    def material(self, index: Any) -> tuple[Look, Factors, list[int]]:
        """With the two sets of uvs that the look calls 0 and 1."""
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
            textures = {name: found for name, slot in slots.items() if slot and (found := self._texture(slot, name))}
            sets = sorted(list(dict.fromkeys([*(texture.uv_set for texture in textures.values()), 0, 1]))[:2])
            for name, texture in textures.items():
                if texture.uv_set not in sets:
                    self._file.warn("a material uses more than two sets of uvs, and is given two")
                textures[name] = texture._replace(uv_set=int(texture.uv_set == sets[1]))
            look = Look(
                textures=tuple(textures.items()),
                alpha=_chosen(source, "alphaMode", _ALPHA_MODES, "OPAQUE"),
                alpha_cutoff=number(source, "alphaCutoff", 0.5),
                double_sided=bool(source.get("doubleSided")),
                unlit="KHR_materials_unlit" in extensions,
                normal_scale=number(slots["normal"], "scale", 1),
                occlusion_strength=number(slots["occlusion"], "strength", 1),
            )
            strength = number(extensions.get("KHR_materials_emissive_strength"), "emissiveStrength", 1)
            factors = Factors(
                numbers(pbr.get("baseColorFactor", (1, 1, 1, 1)), 4),
                tuple(strength * part for part in numbers(source.get("emissiveFactor", (0, 0, 0)), 3)),
                number(pbr, "metallicFactor", 1),
                number(pbr, "roughnessFactor", 1),
            )
            return look, factors, sets

    def _texture(self, slot: Any, name: str) -> LookTexture | None:
        texture = self._file.item("textures", slot["index"])
        required, extensions = self._file.json.get("extensionsRequired", []), texture.get("extensions", {})
        # An optional Basis Universal image has a plain one beside it, which needs no extra.
        order = IMAGE_EXTENSIONS if IMAGE_EXTENSIONS[0] in required or "source" not in texture else IMAGE_EXTENSIONS[1:]
        source = next((extensions[each] for each in order if each in extensions), texture).get("source")
        if source is None:
            return None
        sampler = self._file.item("samplers", texture["sampler"]) if "sampler" in texture else {}
        sampling = Sampling(
            _chosen(sampler, "wrapS", _WRAPS, 10497),
            _chosen(sampler, "wrapT", _WRAPS, 10497),
            _chosen(sampler, "magFilter", _FILTERS, 9729)[0],
            *_chosen(sampler, "minFilter", _FILTERS, 9987),
        )
        moved = slot.get("extensions", {}).get("KHR_texture_transform", {})
        (x, y), (sx, sy) = numbers(moved.get("offset", (0, 0)), 2), numbers(moved.get("scale", (1, 1)), 2)
        cos, sin = math.cos(angle := number(moved, "rotation", 0)), math.sin(angle)
        uv_set = int(moved.get("texCoord", slot.get("texCoord", 0)))
        image = self._image(source, use_of(name, STANDARD_TEXTURES[name]))
        return LookTexture(image, sampling, uv_set, (cos * sx, sin * sy, x, -sin * sx, cos * sy, y))

    def _image(self, index: Any, use: str) -> Image:
        file, image = self._file, self._file.item("images", index)
        if (index, use) not in self._images:
            with file.part(part := f"images[{index}]"):
                source: Path | Image | None = file.local_path(image["uri"]) if "uri" in image else None
                if source is None:
                    data = file.read_uri(image["uri"]) if "uri" in image else file.view(image["bufferView"])
                    source = decode_image("the image", bytes(data))
                self._images[index, use] = self._make_texture(part, source, use)
        return self._images[index, use]


def _chosen(table: Any, key: str, choices: dict[Any, T], default: Any) -> T:
    if (given := table.get(key, default)) not in choices:
        raise ValueError(f"`{key}` is {given}, and glTF allows {', '.join(map(str, choices))}")
    return choices[given]
