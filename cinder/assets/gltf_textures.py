"""glTF's textures, samplers and images."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import unquote

import numpy as np

from cinder.assets.beside import find_beside
from cinder.assets.gltf_file import GltfFile, number, numbers
from cinder.assets.image import Image
from cinder.assets.image_files import decode_image
from cinder.assets.material import LookTexture, Sampling
from cinder.core.arrays import Array
from cinder.core.math3d import linear_to_srgb, srgb_to_linear

T = TypeVar("T")
TextureMaker = Callable[[str, Path | Image, str], Image]
"""Is given the part that names an image, the image or else its file, and its use."""

IMAGE_EXTENSIONS = ("KHR_texture_basisu", "EXT_texture_webp", "MSFT_texture_dds")
_WRAPS = {10497: "repeat", 33071: "clamp-to-edge", 33648: "mirror-repeat"}
_FILTERS = {
    9728: ("nearest", None),
    9729: ("linear", None),
    9984: ("nearest", "nearest"),
    9985: ("linear", "nearest"),
    9986: ("nearest", "linear"),
    9987: ("linear", "linear"),
}


class GltfTextures:
    """A slot is a material's table with a texture's `index`."""

    def __init__(self, file: GltfFile, make_texture: TextureMaker) -> None:
        self._file = file
        self._make_texture = make_texture
        self._images: dict[tuple[Any, str], Image] = {}
        self._paths: dict[str, Path | None] = {}

    def has(self, slot: Any) -> bool:
        return bool(slot) and self._image_of(slot) is not None

    def texture(self, slot: Any, use: str) -> LookTexture:
        if (key := (index := self._image_of(slot), use)) not in self._images:
            with self._file.part(part := f"images[{index}]"):
                self._images[key] = self._make_texture(part, self._path(index) or self._decoded(index), use)
        return self._placed(slot, self._images[key])

    def worked_out(self, slot: Any, use: str, pixels: Array, *, srgb: bool) -> LookTexture:
        """From (height, width, 4) linear floats, in the place of a slot's own image."""
        encoded = np.dstack([linear_to_srgb(pixels[..., :3]), pixels[..., 3]]) if srgb else pixels
        image = Image.of(part := f"images[{self._image_of(slot)}]", np.rint(encoded.clip(0, 1) * 255).astype(np.uint8))
        return self._placed(slot, self._make_texture(part, image, use))

    def pixels(self, *slots: tuple[Any, bool]) -> list[Array]:
        """Of each slot, and whether it is sRGB: linear floats, all at one size. One with no image is white."""
        import PIL.Image  # slow to import

        found = []
        for slot, srgb in slots:
            with self._file.part(f"images[{self._image_of(slot) if slot else 0}]"):
                given = self._decoded(self._image_of(slot)).pixels if self.has(slot) else np.ones((1, 1, 4))
            own = given.astype(np.float32) / (255 if given.dtype == np.uint8 else 1)
            own[..., :3] = srgb_to_linear(own[..., :3]) if srgb and given.dtype == np.uint8 else own[..., :3]
            found.append(own)
        size = max(each.shape[1] for each in found), max(map(len, found))
        return [
            np.dstack(
                [
                    np.asarray(PIL.Image.fromarray(each[..., part]).resize(size, PIL.Image.Resampling.BILINEAR))
                    for part in range(4)
                ]
            )
            for each in found
        ]

    def _image_of(self, slot: Any) -> Any:
        texture = self._file.item("textures", slot["index"])
        required, extensions = self._file.json.get("extensionsRequired", []), texture.get("extensions", {})
        # An optional Basis Universal image has a plain one beside it, which needs no extra.
        order = (
            IMAGE_EXTENSIONS if IMAGE_EXTENSIONS[0] in required or "source" not in texture else IMAGE_EXTENSIONS[1:2]
        )
        index = next((extensions[each] for each in order if each in extensions), texture).get("source")
        if index is not None and "uri" in self._file.item("images", index) and self._file.is_converted:
            return index if self._path(index) else None
        return index

    def _path(self, index: Any) -> Path | None:
        """Other formats than glTF often name a picture that was never shipped, so for them that is only a warning."""
        file, uri = self._file, self._file.item("images", index).get("uri")
        if uri is None or (exact := file.local_path(uri)) is None:
            return None
        if uri not in self._paths:
            is_right = exact.is_file() and not file.is_converted
            found = exact if is_right else find_beside(file.path, unquote(uri), any_image=file.is_converted)
            if file.is_converted and not found:
                file.sought.append(unquote(uri))
                file.warn(f"the texture `{exact.name}` is not beside the model, so it is drawn without")
            self._paths[uri] = found or (None if file.is_converted else exact)
        return self._paths[uri]

    def _decoded(self, index: Any) -> Image:
        file, image = self._file, self._file.item("images", index)
        if path := self._path(index):
            return decode_image(path.name, file.read(path), upright=False)
        data = file.read_uri(image["uri"]) if "uri" in image else file.view(image["bufferView"])
        return decode_image("the image", bytes(data), upright=False)

    def _placed(self, slot: Any, image: Image) -> LookTexture:
        texture = self._file.item("textures", slot["index"])
        sampler = self._file.item("samplers", texture["sampler"]) if "sampler" in texture else {}
        sampling = Sampling(
            chosen(sampler, "wrapS", _WRAPS, 10497),
            chosen(sampler, "wrapT", _WRAPS, 10497),
            chosen(sampler, "magFilter", _FILTERS, 9729)[0],
            *chosen(sampler, "minFilter", _FILTERS, 9987),
        )
        moved = slot.get("extensions", {}).get("KHR_texture_transform", {})
        (x, y), (sx, sy) = numbers(moved.get("offset", (0, 0)), 2), numbers(moved.get("scale", (1, 1)), 2)
        cos, sin = math.cos(angle := number(moved, "rotation", 0)), math.sin(angle)
        uv_set = int(moved.get("texCoord", slot.get("texCoord", 0)))
        return LookTexture(image, sampling, uv_set, (cos * sx, sin * sy, x, -sin * sx, cos * sy, y))


def chosen(table: Any, key: str, choices: dict[Any, T], default: Any) -> T:
    if (given := table.get(key, default)) not in choices:
        raise ValueError(f"`{key}` is {given}, and glTF allows {', '.join(map(str, choices))}")
    return choices[given]
