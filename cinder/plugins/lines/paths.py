"""The points of lines, as textures for their shader."""

from functools import partial
from pathlib import Path

import numpy as np

from cinder import AssetError
from cinder.extend import COLOR, LINES, POSITION, Array, AssetServer, Entry, Image, MeshData, is_in_memory

_WIDTH = 2048  # texels in a row


def path_entry(assets: AssetServer, path: Path) -> Entry:
    """(n, 8): each point, a 0, and its colour."""
    return assets.entry("line", path, partial(_read_path, assets))


def _read_path(assets: AssetServer, path: Path) -> Array:
    made = assets.memory.made.get(path)
    if not is_in_memory(path) or not (made is None or (isinstance(made, MeshData) and made.topology == LINES)):
        raise AssetError(f"`{assets.reference_to(path)}` is not a name that `add_line` has given")
    if not isinstance(made, MeshData):
        return np.zeros((0, 8), np.float32)
    vertices = made.vertices
    is_new = np.append(True, np.diff(vertices[:, POSITION], axis=0).any(axis=1))[: len(vertices)]
    return np.insert(np.hstack([vertices[is_new, POSITION], vertices[is_new, COLOR]]), 3, 0, axis=1)


def as_image(name: str, numbers: Array) -> Image:
    """Four numbers to a texel. Its size is a power of two, so that it seldom changes."""
    count = 1 << max(numbers.size // 4 - 1, 0).bit_length()
    texels = np.zeros(4 * count, np.float32)
    texels[: numbers.size] = numbers.ravel()
    return Image.of_numbers(name, texels.reshape(-1, min(count, _WIDTH), 4))
