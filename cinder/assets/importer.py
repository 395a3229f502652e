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
    """Adds a file format. It reads the files whose names have one of its endings."""

    endings: str | Sequence[str]
    """Such as ".obj". Letter case does not count."""
    read: Callable[[AssetSource], Any]
    """A function that is given an `AssetSource` and returns the content. It may run on another thread."""
    _: KW_ONLY
    makes: str | AssetType[Any] = "data"
    """For "texture", `read` returns an array of pixels; for "model", an `ImportedMesh` or a list of them; for "scene",
    what a scene's file would hold, as a dictionary. A plug-in may have more types,
    and with an `AssetType` this is one more format of that. Anything else is kept as it is."""
    version: str = ""
    """Change it to have files cooked again, as after a library's update. A change to the plug-in's Python does too."""

    @property
    def suffixes(self) -> list[str]:
        return [each.lower() for each in ([self.endings] if isinstance(self.endings, str) else self.endings)]

    @property
    def type_name(self) -> str:
        return self.makes if isinstance(self.makes, str) else self.makes.name


@dataclass(frozen=True, eq=False)
class ImportedMesh:
    """One node of a model, as an `Importer` returns it: triangles, with their surface."""

    positions: ArrayLike
    """(vertices, 3), in metres, with y up."""
    indices: ArrayLike | None = None
    """Three for each triangle, anticlockwise from outside. Without them, each three vertices are one."""
    _: KW_ONLY
    name: str = "mesh"
    """The node's name."""
    normals: ArrayLike | None = None
    """(vertices, 3). Without them, the mesh is shaded flat."""
    uvs: ArrayLike | None = None
    """(vertices, 2), from the top left of the texture."""
    colors: ArrayLike | None = None
    """(vertices, 3 or 4), linear."""
    color: Sequence[float] = (1.0, 1.0, 1.0, 1.0)
    """The base colour: linear, with or without alpha."""
    texture: str | ArrayLike | None = None
    """The base colour's texture: a file named relative to the model's, or an array of pixels."""
    metallic: float = 0.0
    """From 0 to 1, where 1 is a metal."""
    roughness: float = 0.5
    """From 0 to 1, where 0 is a mirror."""
    double_sided: bool = False
    """Whether the backs of the triangles are drawn too."""
