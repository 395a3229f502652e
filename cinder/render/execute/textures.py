"""The textures and samplers of materials, each put on the GPU once."""

from collections.abc import Container, Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np

from cinder.assets.image import Image, LiveImage
from cinder.assets.material import Sampling
from cinder.assets.texture_packs import Pack, pack_of
from cinder.gfx.blit import Blitter
from cinder.gfx.commands import Commands
from cinder.gfx.device import Device
from cinder.gfx.resources import Texture
from cinder.gfx.specs import TextureSpec, mip_count

_USAGE = "TEXTURE_BINDING|RENDER_ATTACHMENT|COPY_DST"
_ANISOTROPY = 8
_STRIP_BYTES = 2**18  # the step in which a texture is uploaded


class Textures:
    def __init__(self, device: Device, blitter: Blitter) -> None:
        self._device, self._blitter = device, blitter
        self.live: dict[LiveImage, tuple[int, Commands]] = {}
        """Each with the revision that is on the GPU, and what makes its mips."""
        self._images: dict[Image, tuple[Texture, Iterator[int]]] = {}  # each with what is left of its upload
        self._packs: dict[Pack, Texture] = {}
        self._samplers: dict[Sampling, Any] = {}
        self._black = Image.of("black", np.zeros((1, 1, 3), np.uint8))
        self._panorama = self._black
        self.environment = self.of(self._black)
        self.cameras: dict[int, Texture] = {}
        """What each camera that has a `texture_size` draws into, by its id."""

    def of(self, image: Image | int) -> Texture:
        if isinstance(image, int):
            return self.cameras.get(image) or self.of(self._black)
        sum(self.upload(image))
        return self._images[image][0]

    def upload(self, image: Image) -> Iterator[int]:
        """Each step writes a strip, and gives its bytes."""
        if isinstance(image, LiveImage):
            self._show(image)
        elif image not in self._images:
            usable = image if "texture-compression-bc" in self._device.features else image.unpacked()
            spec = TextureSpec(
                _format_of(usable), *image.size_at(0), image.dimension, len(image.levels[0]), len(image.levels)
            )
            texture = self._device.texture(image.name, spec, "TEXTURE_BINDING|COPY_DST")
            self._images[image] = texture, self._strips(texture, usable)
        return self._images[image][1]

    def packed(self, pack: Pack) -> Texture:
        if pack not in self._packs:
            self._packs[pack] = self._layers_of(pack)
        return self._packs[pack]

    def array_of(self, images: Sequence[Image]) -> Texture:
        """A new texture, which the caller frees. With no images, it has one black layer."""
        return self._layers_of(pack_of(images or [self._black]))

    def _layers_of(self, pack: Pack) -> Texture:
        """Each level of a layer is drawn from the smallest level of its image that is no smaller."""
        size = max(each.width for each in pack.images), max(each.height for each in pack.images)
        spec = TextureSpec(pack.format, *size, "2d-array", len(pack.images), mip_count(*size))
        target, commands = self._device.texture(f"the textures with {pack.images[0].name}", spec, _USAGE), Commands()
        for (layer, image), level in product(enumerate(pack.images), range(spec.mips)):
            source = self.of(image)
            own = min(max(level - spec.mips + mip_count(*image.size_at(0)), 0), source.spec.mips - 1)
            self._blitter.draw(commands, source.view(own, 0), target.view(level, layer), pack.format)
        self._device.submit([commands], "packing textures")
        return target

    def free_packs_but(self, kept: Container[Pack]) -> None:
        for pack in [each for each in self._packs if each not in kept]:
            self._packs.pop(pack).free()

    def follow_live(self) -> bool:
        """Uploads those that have changed. Returns whether any is another texture now."""
        are_new = [self._show(image) for image, (revision, _) in self.live.items() if revision != image.revision]
        return any(are_new)

    def _show(self, image: LiveImage) -> bool:
        revision, mips = self.live.get(image, (-1, Commands()))
        if revision == image.revision:
            return False
        size, old = image.size_at(0), self._images.get(image)
        spec = TextureSpec(_format_of(image), *size, mips=1 if image.holds_numbers else mip_count(*size))
        if is_new := old is None or old[0].spec != spec:
            if old:
                old[0].free()
            self._images[image] = self._device.texture(image.name, spec, _USAGE), iter(())
            self._blitter.make_mips(mips := Commands(), self._images[image][0])
        self._device.write_texture(self._images[image][0], image.levels[0][0], 0, 0, 0, 1)
        if mips:
            self._device.submit([mips], f"making the mips of {image.name}")
        self.live[image] = image.revision, mips
        return is_new

    def _strips(self, texture: Texture, image: Image) -> Iterator[int]:
        for number, level in enumerate(image.levels):
            step = max(_STRIP_BYTES // level[0, 0].nbytes, 1)
            for layer, row in product(range(len(level)), range(0, level.shape[1], step)):
                strip = level[layer, row : row + step]
                self._device.write_texture(texture, strip, number, layer, row, 4 if image.in_blocks else 1)
                yield strip.nbytes

    def free_all_but(self, kept: Container[Any]) -> None:
        for image in self._images.keys() - {self._black, self._panorama}:
            if image not in kept:
                self._images.pop(image)[0].free()
        self.live = {image: state for image, state in self.live.items() if image in self._images}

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

    def set_environment(self, panorama: Image | None) -> None:
        self._panorama = panorama or self._black
        self.environment = self.of(self._panorama)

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

    def close(self) -> None:
        self.free_packs_but(())
        for texture in (*(texture for texture, _ in self._images.values()), *self.cameras.values()):
            texture.free()


def _format_of(image: Image) -> str:
    return image.format + "-srgb" * (image.srgb and "rgba" in image.format and "unorm" in image.format)
