"""Makes an image ready for the GPU: mips, a size that every device takes and, if asked, block compression."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from cinder.assets.extras import codec
from cinder.assets.image import BYTES, HALVES, Image, as_rgba
from cinder.assets.optics import OPTICS_TEXTURES, SLOT
from cinder.assets.transparency import bled, covering
from cinder.core.arrays import Array
from cinder.core.errors import AssetError
from cinder.core.math3d import srgb_to_linear

COLOR, SOLID, DATA, NORMALS, _MASK = "color", "solid", "data", "normals", "mask "
"""What a texture is used for. `COLOR` is sRGB with alpha as coverage, and `SOLID` sRGB whose alpha does not count.
A mask is a `COLOR` that is cut where its alpha is under the number that follows the word."""
PORTABLE_SIDE, _PORTABLE_DEPTH_SIDE, _PORTABLE_LAYERS = 8192, 2048, 256
_LINEAR_STEPS = 65535


def use_of(slot: str, srgb: bool, alpha: str | None = None, cutoff: float = 0.5) -> str:
    """`alpha` and `cutoff` are the material's."""
    if not srgb:
        return NORMALS if slot in ("normal", SLOT + "clearcoat_normal") else DATA
    if slot == "emissive" or slot in OPTICS_TEXTURES or alpha == "opaque":
        return SOLID
    return f"{_MASK}{cutoff:g}" if (slot, alpha) == ("base_color", "mask") and 0 < cutoff < 1 else COLOR


def plainly(use: str) -> str:
    """As a person would call it."""
    return COLOR if use == SOLID or use.startswith(_MASK) else use


def is_srgb(use: str) -> bool:
    return use not in (DATA, NORMALS)


def prepared(image: Image, use: str, *, compress: bool = False) -> Image:
    """The file's own mips and blocks are kept where WebGPU allows. What had blocks is never compressed again."""
    if image.layers * image.faces > _PORTABLE_LAYERS or (image.depth > 1 and image.layers > 1):
        raise AssetError(f"{image.name}: a texture has at most {_PORTABLE_LAYERS} layers and faces, and a 3D one none")
    compress, image = compress and not image.in_blocks, replace(image, srgb=is_srgb(use))
    image = replace(image.fine, srgb=False) if image.fine and not is_srgb(use) else image
    if use == NORMALS and image.signed:
        image = image.unpacked()
        image = replace(image, format=HALVES, levels=tuple(as_rgba(each[..., :3] / 2 + 0.5) for each in image.levels))
    side = PORTABLE_SIDE if image.depth == 1 else _PORTABLE_DEPTH_SIDE
    lacks_srgb = is_srgb(use) and image.format in ("bc4-r-unorm", "bc5-rg-unorm")
    if not _whole_blocks(image) or lacks_srgb or max(image.size_at(0)) > side:
        image = image.unpacked()
    if len(image.levels) == 1 and image.depth == 1 and not image.in_blocks:
        alpha = image.levels[0][..., 3]
        image = (
            _cut_out(image, use) if is_srgb(use) and use != SOLID and alpha.min() < alpha.max() else with_mips(image)
        )
    while max(image.size_at(0)) > side:
        if len(image.levels) == 1 or image.depth > 1:
            raise AssetError(f"{image.name} is larger than the limit of {side} texels a side")
        image = replace(image, width=image.size_at(1)[0], height=image.size_at(1)[1], levels=image.levels[1:])
    return _compressed(image, use) if compress and image.format == BYTES and _whole_blocks(image) else image


def _cut_out(image: Image, use: str) -> Image:
    top, *smaller = map(bled, with_mips(image, by_alpha=True).levels)
    if use.startswith(_MASK):
        smaller = [covering(each, like=top, cutoff=float(use.removeprefix(_MASK))) for each in smaller]
    return replace(image, levels=(top, *smaller))


def with_mips(image: Image, *, by_alpha: bool = False) -> Image:
    """Each texel is the mean, in linear light, of those that it covers. `by_alpha` leaves clear ones out."""
    top, count = image.levels[0], max(image.size_at(0)).bit_length()
    levels = [top, *(np.empty((len(top), *image.size_at(n)[::-1], 4), top.dtype) for n in range(1, count))]
    for layer, channel in np.ndindex(len(top), 4):
        plane, srgb = top[layer, :, :, channel], image.srgb and channel < 3 and image.format == BYTES
        if plane.min() == plane.max():
            for level in levels[1:]:
                level[layer, :, :, channel] = plane[0, 0]
            continue
        linear = _srgb_tables()[0][plane] if srgb else plane.astype(np.float32)
        means = _means(linear, image)
        if by_alpha and channel < 3:
            weights = top[layer, :, :, 3].astype(np.float32) + np.float32(1e-6)
            means = map(np.divide, _means(linear * weights, image), _means(weights, image))
        for level, mean in zip(levels[1:], means, strict=True):
            values = mean + np.float32(0.5 * (image.format == BYTES))
            level[layer, :, :, channel] = _srgb_tables()[1][values.astype(np.uint16)] if srgb else values
    return replace(image, levels=tuple(levels))


def _means(plane: Array, image: Image) -> Iterator[Array]:
    """For each level below the first."""
    import PIL.Image  # slow to import

    picture = PIL.Image.fromarray(plane)
    for number in range(1, max(image.size_at(0)).bit_length()):
        picture = picture.resize(image.size_at(number), PIL.Image.Resampling.BOX)
        yield np.asarray(picture)


@cache
def _srgb_tables() -> tuple[Array, Array]:
    """From a byte to linear steps, and back."""
    values, edges = (srgb_to_linear(np.arange(start, 255.5) / 255) * _LINEAR_STEPS for start in (0, 0.5))
    return values.astype(np.float32), np.searchsorted(edges, np.arange(_LINEAR_STEPS + 1)).astype(np.uint8)


def _whole_blocks(image: Image) -> bool:
    return image.width % 4 == image.height % 4 == 0 and image.depth == 1


def _compressed(image: Image, use: str) -> Image:
    encoder = codec("ispc_texcomp", f"compressing {image.name}")
    settings = encoder.BC7EncSettings.from_profile("alpha_fast" if image.levels[0][..., 3].min() < 255 else "fast")

    def blocks(texels: Array) -> Array:
        texels = np.pad(texels, [(0, -len(texels) % 4), (0, -texels.shape[1] % 4), (0, 0)], mode="edge")
        height, width = texels.shape[:2]
        if use == NORMALS:  # the encoder reads two bytes a texel, but its wrapper wants four bytes' worth of room
            surface = encoder.RGBASurface(texels[..., :2].tobytes().ljust(texels.nbytes), width, height, 2 * width)
            data = encoder.compress_blocks_bc5(surface)
        else:
            data = encoder.compress_blocks_bc7(encoder.RGBASurface(texels.tobytes(), width, height), settings)
        return np.frombuffer(data, np.uint8, height * width).reshape(height // 4, width // 4, 16)

    levels = tuple(np.stack([blocks(texels) for texels in level]) for level in image.levels)
    return replace(image, format="bc5-rg-unorm" if use == NORMALS else "bc7-rgba-unorm", levels=levels)
