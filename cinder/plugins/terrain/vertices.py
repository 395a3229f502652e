"""What terrain.wgsl does to a patch, on the CPU, so that rays hit the ground that is drawn."""

import numpy as np

from cinder.extend import COLOR, NORMAL, POSITION, UV0, Array, Image, Look, MeshData, srgb_to_linear
from cinder.plugins.terrain.components import LAYERS
from cinder.plugins.terrain.relief import PATCH

_MOST_SAMPLES = 64  # along each side of a layer, for its mean colour


def patch_vertices(look: Look, mesh: MeshData, patches: Array) -> Array:
    """As `Form.shaped`. Each layer has its mean colour."""
    images = {
        name.removeprefix("terrain_"): each.image for name, each in look.textures if isinstance(each.image, Image)
    }
    heights = images["heights"].levels[0][0, ..., 0]
    last, grid = np.array(heights.shape[::-1]) - 1, mesh.vertices[:, UV0].astype(np.int64)
    corners, levels, sides = (
        patches[:, None, part].astype(np.int64) for part in (slice(0, 2), slice(2, 3), slice(3, 4))
    )
    meets = ((grid == 0) & (sides & (1, 4) != 0)) | ((grid == PATCH) & (sides & (2, 8) != 0))
    places = np.minimum(corners + (grid - (grid & meets[..., ::-1]) << levels), last)
    (x, z), low, high = (
        np.moveaxis(places, 2, 0),
        np.maximum(places - (1 << levels), 0),
        np.minimum(places + (1 << levels), last),
    )
    rises = heights[z, high[..., 0]] - heights[z, low[..., 0]], heights[high[..., 1], x] - heights[low[..., 1], x]
    vertices, uv = np.repeat(mesh.vertices[None], len(patches), axis=0), places / last
    vertices[..., POSITION] = np.stack([uv[..., 0] - 0.5, heights[z, x], uv[..., 1] - 0.5], axis=-1)
    vertices[..., NORMAL][..., ::2] = -np.stack(rises, axis=-1) * last / np.maximum(high - low, 1)
    vertices[..., UV0], vertices[..., COLOR][..., :3] = uv, _colors(images, uv)
    return vertices


def _colors(images: dict[str, Image], uv: Array) -> Array:
    base = _mean_color(images["base"]) if "base" in images else np.ones(3)
    if "map" not in images:
        return base
    pixels = images["map"].pixels
    x, y = np.moveaxis(np.rint(uv * (np.array(pixels.shape[1::-1]) - 1)).astype(np.int64), 2, 0)
    weights = pixels[y, x, :3] / (255 if pixels.dtype == np.uint8 else 1) * [name in images for name in LAYERS[1:]]
    layers = np.array([_mean_color(images[name]) if name in images else base for name in LAYERS[1:]])
    total = weights.sum(axis=-1, keepdims=True)
    return np.asarray(base * (1 - total).clip(0, 1) + weights @ layers / np.maximum(total, 1))


def _mean_color(image: Image) -> Array:
    pixels = image.pixels[:: image.height // _MOST_SAMPLES | 1, :: image.width // _MOST_SAMPLES | 1, :3]
    return np.asarray(
        (srgb_to_linear(pixels / 255) if pixels.dtype == np.uint8 else pixels).mean(axis=(0, 1), dtype=float)
    )
