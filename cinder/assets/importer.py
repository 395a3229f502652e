"""What a plug-in declares to read one more format of file, and what it returns for a model."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from numpy.typing import ArrayLike

from cinder.assets.handles import AssetSource, AssetType

MODEL, TEXTURE = "model", "texture"
"""The types of asset that are cooked."""
SCENE = "scene"


@dataclass(frozen=True, eq=False)
class Importer:
    """Reads the files whose names have one of these endings. `read` may run on another thread."""

    endings: str | Sequence[str]
    """Such as ".obj". Letter case does not count."""
    read: Callable[[AssetSource], Any]
    _: KW_ONLY
    makes: str | AssetType[Any] = "data"
    """For "texture", `read` returns an array of pixels; for "model", an `ImportedMesh` or a list of them; for "scene",
    what a scene's file would hold, as a dictionary. A plug-in may have more types,
    and with an `AssetType` this is one more format of that. Anything else is kept as it is."""
    version: str = ""
    """What is cooked follows the plug-in's Python. This is for whatever else it depends on, such as a library."""

    @property
    def suffixes(self) -> list[str]:
        return [each.lower() for each in ([self.endings] if isinstance(self.endings, str) else self.endings)]

    @property
    def type_name(self) -> str:
        return self.makes if isinstance(self.makes, str) else self.makes.name


@dataclass(frozen=True, eq=False)
class ImportedMesh:
    """One node of a model: triangles, with their surface."""

    positions: ArrayLike
    """(vertices, 3), in metres, with y up."""
    indices: ArrayLike | None = None
    """Three for each triangle, anticlockwise from outside. Without them, each three vertices are one."""
    _: KW_ONLY
    name: str = "mesh"
    normals: ArrayLike | None = None
    """Without them it is shaded flat."""
    uvs: ArrayLike | None = None
    """(vertices, 2), from the top left of the texture."""
    colors: ArrayLike | None = None
    """(vertices, 3 or 4), linear."""
    color: Sequence[float] = (1.0, 1.0, 1.0, 1.0)
    """Linear, with or without alpha."""
    texture: str | ArrayLike | None = None
    """Of the base colour: a file named relative to the model's, or an array of pixels."""
    metallic: float = 0.0
    roughness: float = 0.5
    double_sided: bool = False
