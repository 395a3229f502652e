"""Meshes and pictures that a game makes from arrays. Each has a name, `memory:NAME`, in place of a file."""

from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

import numpy as np

from cinder.assets.image import Image, LiveImage
from cinder.assets.imported import as_image
from cinder.assets.material import Factors, Look
from cinder.assets.mesh import MeshData
from cinder.assets.model import ModelData, Node, Primitive
from cinder.assets.texture import PORTABLE_SIDE, SOLID, is_srgb
from cinder.assets.transparency import bled
from cinder.core.arrays import Array
from cinder.core.errors import AssetError

MEMORY_PREFIX = "memory:"
_CLEAR = np.zeros((1, 1, 4), np.uint8)
_NO_MODEL = ModelData(())
_GREY = Factors(base_color=(0.8, 0.8, 0.8, 1.0), metallic=0.0, roughness=0.5)  # as `Material` is by default

Made = MeshData | Array
"""A mesh, or pixels as they were given. Neither is ever written to."""


def memory_path(reference: str) -> Path:
    """What stands for a file wherever the asset server wants one. It has no folder and no ending."""
    name = quote(reference.removeprefix(MEMORY_PREFIX), safe=" ", errors="surrogatepass")
    return Path(MEMORY_PREFIX + name.replace(".", "%2E"))


def is_in_memory(path: Path) -> bool:
    return str(path).startswith(MEMORY_PREFIX)


def reference_of(path: Path) -> str:
    return unquote(str(path), errors="surrogatepass")


def plain_primitive(mesh: MeshData) -> Primitive:
    """How a mesh looks with no `Material`: grey, unless it has colours of its own."""
    return Primitive(mesh, Look(alpha="opaque"), _GREY._replace(base_color=(1.0,) * 4) if mesh.has_colors else _GREY)


def checked_pixels(pixels: Any) -> Array:
    """A copy. Raises `AssetError`."""
    try:
        given = np.asarray(pixels)
    except ValueError:
        raise AssetError("`pixels` must be an array, with rows of one length") from None
    if given.dtype != np.uint8 and given.dtype.kind != "f":
        hint = "use `.astype(np.uint8)` for colours, `/ 65535` for 16-bit heights, or `.astype(float)` for tiles"
        raise AssetError(f"`pixels` must be uint8 or floats, not {given.dtype}; {hint}")
    if given.ndim not in (2, 3) or given.shape[2:] not in ((), (1,), (3,), (4,)):
        raise AssetError(f"`pixels` must have the shape (height, width, 3 or 4) or (height, width), not {given.shape}")
    if not 0 < min(given.shape[:2]) <= max(given.shape[:2]) <= PORTABLE_SIDE:
        raise AssetError(f"`pixels` is {given.shape[1]} by {len(given)}; the limit is 1 to {PORTABLE_SIDE:,} a side")
    with np.errstate(over="ignore"):
        copy = np.array(np.atleast_3d(given), np.uint8 if given.dtype == np.uint8 else np.float32, order="C")
    if copy.dtype != np.uint8 and not np.isfinite(copy).all():
        raise AssetError("`pixels` has a number that is not finite")
    return copy


class MemoryAssets:
    """A name that has not been added is an empty model, or a clear picture."""

    def __init__(self) -> None:
        self.made: dict[Path, Made] = {}
        self._live: dict[Path, dict[str, LiveImage]] = {}  # by use

    def put(self, path: Path, made: Made | None) -> bool:
        """None removes it. Returns whether a picture that is drawn needs another kind of blending now."""
        if made is None:
            self.made.pop(path, None)
        else:
            self.made[path] = made
        has_changed = False
        for use, image in self._live.get(path, {}).items():
            before = vars(image).get("transparency")
            image.show(self._for_gpu(path, use))
            has_changed |= before is not None and before != image.transparency
        return has_changed

    def model(self, path: Path) -> ModelData:
        if not isinstance(made := self.made.get(path), MeshData | None):
            raise AssetError(f"`{reference_of(path)}` is a texture, where a mesh is needed")
        if made is None or not len(made.lods[0].indices):
            return _NO_MODEL
        pose = np.zeros(3), np.array([0.0, 0.0, 0.0, 1.0]), np.ones(3)
        return ModelData((Node("mesh", -1, *pose, (plain_primitive(made),)),))

    def pixels(self, path: Path) -> Array | None:
        """(height, width, channels), as they were given."""
        if isinstance(made := self.made.get(path), MeshData):
            raise AssetError(f"`{reference_of(path)}` is a mesh, where a texture is needed")
        return made

    def image(self, path: Path) -> Image:
        return as_image(reference_of(path), _CLEAR if (pixels := self.pixels(path)) is None else pixels)

    def texture(self, path: Path, use: str) -> LiveImage:
        """The same object for as long as the game runs."""
        self.pixels(path)
        if use not in (live := self._live.setdefault(path, {})):
            live[use] = LiveImage.showing(self._for_gpu(path, use))
            vars(live[use])["srgb"] = is_srgb(use)
        return live[use]

    def _for_gpu(self, path: Path, use: str) -> Image:
        image = Image.of(reference_of(path), _CLEAR) if isinstance(self.made.get(path), MeshData) else self.image(path)
        is_cut_out = is_srgb(use) and use != SOLID and not image.levels[0][..., 3].all()
        return Image.of(image.name, bled(image.levels[0])[0]) if is_cut_out else image
