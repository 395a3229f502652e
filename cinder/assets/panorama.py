"""Environment maps, as equirectangular pictures of linear radiance. The middle is towards -Z and the top is +Y."""

import math

import numpy as np

from cinder.assets.image import BYTES, LARGEST_HALF, Image
from cinder.assets.texture import with_mips
from cinder.core.arrays import Array
from cinder.core.errors import AssetError
from cinder.core.math3d import srgb_to_linear

_WIDEST = 4096

# For each face, the directions of its centre, its right and its bottom (Vulkan, "Cube Map Face Selection").
_FACES = np.array(
    [
        [[1, 0, 0], [0, 0, -1], [0, -1, 0]],
        [[-1, 0, 0], [0, 0, 1], [0, -1, 0]],
        [[0, 1, 0], [1, 0, 0], [0, 0, 1]],
        [[0, -1, 0], [1, 0, 0], [0, 0, -1]],
        [[0, 0, 1], [1, 0, 0], [0, -1, 0]],
        [[0, 0, -1], [-1, 0, 0], [0, -1, 0]],
    ],
    np.float32,
)


def as_panorama(image: Image) -> Image:
    """From one picture or one cube map, to half floats with mips. One that is too bright for those is dimmed, and its
    alpha is 1 more than the number of stops."""
    if image.depth > 1 or image.layers > 1:
        raise AssetError(f"{image.name} is neither one picture nor one cube map, as an environment map must be")
    faces = (image := image.unclipped or image.unpacked()).levels[0][..., :3]
    if image.format == BYTES:
        shares = np.arange(256, dtype=np.float32) / 255
        faces = (srgb_to_linear(shares) if image.srgb else shares)[faces]
    colors = faces[0] if len(faces) == 1 else _unwrapped(faces)
    while max(colors.shape) > _WIDEST and min(colors.shape[:2]) > 1:
        height, width = colors.shape[0] // 2, colors.shape[1] // 2
        colors = colors[: 2 * height, : 2 * width].reshape(height, 2, width, 2, 3).mean(axis=(1, 3), dtype=np.float32)
    stops = math.ceil(math.log2(max(float(colors.max()) / LARGEST_HALF, 1))) if colors.itemsize > 2 else 0
    dimmed = Image.of(image.name, (colors * np.float32(0.5**stops) if stops else colors).clip(0))
    dimmed.levels[0][..., 3] += stops
    return with_mips(dimmed)


def gain_of(panorama: Image) -> float:
    """What its colours are multiplied by to give radiance."""
    return float(2 ** (int(panorama.levels[0][0, 0, 0, 3]) - 1))


def _unwrapped(faces: Array) -> Array:
    """A cube map's nearest texels, on a grid at least as fine as theirs."""
    side = faces.shape[1]
    height = min(max(3 * side, 128), _WIDEST // 2)
    turn = ((np.arange(2 * height, dtype=np.float32) + 0.5) / height - 1) * math.pi
    tilt = (np.arange(height, dtype=np.float32)[:, None] + 0.5) / height * math.pi
    parts = np.sin(tilt) * np.sin(turn), np.cos(tilt) + 0 * turn, -np.sin(tilt) * np.cos(turn)
    directions = np.stack(parts, axis=-1)
    face = (directions @ _FACES[:, 0].T).argmax(axis=-1)
    forward, right, down = ((directions * _FACES[face, axis]).sum(axis=-1) for axis in range(3))
    row, column = (((part / forward + 1) * side / 2).astype(int).clip(0, side - 1) for part in (down, right))
    picked: Array = faces[face, row, column]
    return picked
