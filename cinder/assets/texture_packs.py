"""Lays a material's standard textures out as the layers of a few arrays, for a pass that has no room for them all."""

from collections.abc import Sequence
from typing import NamedTuple

from cinder.assets.image import HALVES, Image, LiveImage
from cinder.assets.material import STANDARD_TEXTURES, Look, Sampling
from cinder.gfx.wgsl import words_in

MAX_TEXTURES = 9
"""That a material may bind once it is packed. Lighting cannot do without the rest of a shader's 16."""
MAX_SAMPLERS = 11
"""Every pass has the rest of the 16."""


class Place(NamedTuple):
    slot: str
    pack: int
    layer: int
    sampler: int


class Pack(NamedTuple):
    """Its layers are as large as the largest of its images."""

    format: str
    images: tuple[Image, ...]


class Packing(NamedTuple):
    places: tuple[Place, ...]
    packs: tuple[Pack, ...]
    samplings: tuple[Sampling, ...]


def packing_of(look: Look) -> Packing:
    """It leaves out the pictures that change, and those that the material's shader or its form samples by name."""
    named = words_in(look.shader_files.outline(look.shader)) if look.shader and look.shader_files else frozenset()
    layers: dict[tuple[str, object], dict[Image, int]] = {}
    samplers: dict[Sampling, int] = {}
    places = []
    for slot, (image, sampling, *_) in look.textures:
        is_named = f"{slot}_texture" in named or f"{slot}_sampler" in named or (look.form and slot == "base_color")
        if slot in STANDARD_TEXTURES and not is_named and not isinstance(image, int | LiveImage):
            unstretched = image.size_at(0) if sampling.magnify == "nearest" else None  # stretching would blur it
            own = layers.setdefault(key := (_format_for(image), unstretched), {})
            layer, sampler = own.setdefault(image, len(own)), samplers.setdefault(sampling, len(samplers))
            places.append(Place(slot, list(layers).index(key), layer, sampler))
    packs = tuple(Pack(format, tuple(own)) for (format, _), own in layers.items())
    return Packing(tuple(places), packs, tuple(samplers))


def pack_of(images: Sequence[Image]) -> Pack:
    """In a format that holds any of them."""
    formats = set(map(_format_for, images))
    return Pack(formats.pop() if len(formats) == 1 else HALVES, tuple(images))


def _format_for(image: Image) -> str:
    if "float" in image.format or image.signed:
        return HALVES
    return "rgba8unorm-srgb" if image.srgb else "rgba8unorm"
