"""The textures and samplers of materials, each put on the GPU once."""

from typing import Any

import numpy as np

from cinder.assets.image import Image
from cinder.assets.material import Sampling
from cinder.assets.panorama import Panorama
from cinder.core.arrays import Array
from cinder.gfx.blit import Blitter
from cinder.gfx.device import Device, Texture
from cinder.gfx.specs import TextureSpec, mip_count

_USAGE = "TEXTURE_BINDING|RENDER_ATTACHMENT|COPY_DST"
_ANISOTROPY = 8


class Textures:
    def __init__(self, device: Device, blitter: Blitter) -> None:
        self._device = device
        self._blitter = blitter
        self._images: dict[tuple[Image, bool], Texture] = {}
        self._samplers: dict[Sampling, Any] = {}
        self._black = self._upload("black", np.array([[[0, 0, 0, 255]]], np.uint8), "rgba8unorm")
        self._panorama: Panorama | None = None
        self.environment = self._black
        self.cameras: dict[int, Texture] = {}
        """What each camera that has a `texture_size` draws into, by its id."""

    def of(self, image: Image | int, srgb: bool) -> Texture:
        if isinstance(image, int):
            return self.cameras.get(image, self._black)
        if (image, srgb) not in self._images:
            self._images[image, srgb] = self._upload(image.name, image.pixels, "rgba8unorm" + "-srgb" * srgb)
        return self._images[image, srgb]

    def sampler(self, sampling: Sampling) -> Any:
        if sampling not in self._samplers:
            self._samplers[sampling] = self._device.raw.create_sampler(
                address_mode_u=sampling.wrap_u,
                address_mode_v=sampling.wrap_v,
                mag_filter=sampling.magnify,
                min_filter=sampling.minify,
                mipmap_filter=sampling.mips or "nearest",
                lod_max_clamp=32 if sampling.mips else 0.25,  # above 0, or the minifying filter would never be used
                max_anisotropy=_ANISOTROPY if set(sampling[2:]) == {"linear"} and not self._device.is_software else 1,
            )
        return self._samplers[sampling]

    def set_environment(self, panorama: Panorama | None) -> None:
        if panorama is not self._panorama:
            if self._panorama is not None:
                self.environment.free()
            self._panorama = panorama
            self.environment = (
                self._upload("environment map", panorama.pixels, "rgba16float") if panorama else self._black
            )

    def set_cameras(self, sizes: dict[int, tuple[int, int]]) -> bool:
        """Makes and frees the cameras' textures. Returns whether any changed."""
        stale = [id for id, texture in self.cameras.items() if texture.spec.size_at(0) != sizes.get(id)]
        for id in stale:
            self.cameras.pop(id).free()
        new = sizes.keys() - self.cameras.keys()
        for id in new:
            spec = TextureSpec("rgba8unorm-srgb", *sizes[id], mips=mip_count(*sizes[id]))
            self.cameras[id] = self._device.texture("a camera's picture", spec, _USAGE)
        return bool(stale or new)

    def _upload(self, label: str, pixels: Array, format: str) -> Texture:
        height, width = pixels.shape[:2]
        texture = self._device.texture(label, TextureSpec(format, width, height, mips=mip_count(width, height)), _USAGE)
        with self._device.commands(f"uploading {label}") as encoder:
            self._device.write_texture(texture, pixels)
            self._blitter.make_mips(encoder, texture)
        return texture

    def close(self) -> None:
        self.set_environment(None)
        for texture in (self._black, *self._images.values(), *self.cameras.values()):
            texture.free()
