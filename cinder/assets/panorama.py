"""Environment maps, as equirectangular pictures of linear radiance. The middle is towards -Z and the top is +Y."""

import math
from dataclasses import dataclass

import numpy as np

from cinder.assets import ktx2
from cinder.assets.image import decode_image
from cinder.core.arrays import Array
from cinder.core.errors import AssetError
from cinder.core.math3d import srgb_to_linear

_WIDEST = 4096
_BRIGHTEST = 65000.0  # what a half float holds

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


@dataclass(frozen=True, eq=False)
class Panorama:
    pixels: Array
    """(height, width, 4) float16."""


def decode_panorama(name: str, data: bytes) -> Panorama:
    if data.startswith(b"#?"):
        from cinder.assets.radiance import decode_radiance  # it has a kernel

        colors = decode_radiance(name, data)
    elif data.startswith(ktx2.MAGIC):
        faces = ktx2.decode_faces(name, data)
        colors = faces[0] if len(faces) == 1 else _unwrapped(faces)
    else:
        try:
            colors = srgb_to_linear(np.arange(256, dtype=np.float32) / 255)[decode_image(name, data).pixels[..., :3]]
        except AssetError as error:
            raise AssetError(f"{error}; an environment map can also be a Radiance .hdr or a KTX2 file") from error
    while max(colors.shape) > _WIDEST and min(colors.shape[:2]) > 1:
        height, width = colors.shape[0] // 2, colors.shape[1] // 2
        colors = colors[: 2 * height, : 2 * width].reshape(height, 2, width, 2, 3).mean(axis=(1, 3))
    pixels = np.ones((*colors.shape[:2], 4), np.float16)
    pixels[..., :3] = np.nan_to_num(colors).clip(0, _BRIGHTEST)
    return Panorama(pixels)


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
