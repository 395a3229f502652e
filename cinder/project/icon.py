"""The picture on a game's window and, once it is packed, on its program."""

from io import BytesIO
from typing import TYPE_CHECKING

import numpy as np

from cinder.core.arrays import Array
from cinder.core.errors import FileError
from cinder.core.files import read_bytes
from cinder.manifest.diagnostics import Code
from cinder.manifest.manifest import Manifest

if TYPE_CHECKING:
    from PIL.Image import Image

SIDE = 256
_MOST_PIXELS = 4096**2


def icon_of(project: Manifest) -> "Image":
    """Square, in RGBA. A fault is reported, and gives the engine's own."""
    from PIL import Image, ImageOps  # slow to import

    if "icon" in project.data and (path := project.file(("icon",), project.data["icon"])):
        try:
            with Image.open(BytesIO(read_bytes(path)), formats=("PNG", "JPEG", "ICO", "WEBP")) as image:
                if image.width * image.height > _MOST_PIXELS:
                    raise ValueError("it has more than 4,096 by 4,096 pixels")
                upright = ImageOps.exif_transpose(image)
                if upright.mode.startswith("I"):  # 16 bits of grey, which converting would clip
                    upright = Image.fromarray((np.asarray(upright) >> 8).astype(np.uint8))
                return ImageOps.pad(upright.convert("RGBA"), (SIDE, SIDE))
        except (FileError, OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
            reason = "it is no PNG, JPEG, ICO or WebP image" if "cannot identify" in str(error) else error
            project.fault(Code.ASSET, ("icon",), f"`{path.name}` cannot be the icon: {reason}")
    return Image.fromarray(_ember())


def _ember() -> Array:
    """A flame: a teardrop that is yellow at its heart."""
    down, across = np.mgrid[-1 : 1 : SIDE * 1j, -1 : 1 : SIDE * 1j]
    width = 0.62 * np.clip((down + 0.95) / 1.25, 1e-3, 1) ** 0.75
    reach = np.hypot((across - 0.18 * np.minimum(down, 0) ** 2) / width, np.maximum(down - 0.3, 0) / 0.62)
    heat = np.clip(1.15 - 1.5 * np.hypot(across, (down - 0.45) / 1.3), 0, 1)
    cover = np.clip((1 - reach) * width * SIDE / 2, 0, 1)
    colors = np.stack([0.9 + 0.1 * heat, 0.3 + 0.6 * heat, 0.08 + 0.4 * heat**3, cover], axis=-1)
    return np.asarray(255 * colors).astype(np.uint8)
