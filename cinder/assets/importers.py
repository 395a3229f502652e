"""The registry of importers: which one reads a file, by the ending of its name."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, cast

from cinder.assets import fbx, gltf, image_files, mesh_files
from cinder.assets.foreign import refuse_foreign
from cinder.assets.gltf_file import GltfFile
from cinder.assets.gltf_textures import TextureMaker
from cinder.assets.handles import AssetSource, FileReader, reading_as
from cinder.assets.image import Image
from cinder.assets.image_files import decode_image
from cinder.assets.imported import as_image, as_model
from cinder.assets.importer import MODEL, TEXTURE, Importer
from cinder.assets.model import ModelData
from cinder.core.errors import AssetError
from cinder.core.files import display_path


class _ModelSource(AssetSource):
    def __init__(self, path: Path, read: FileReader, *, scene: str, make_texture: TextureMaker) -> None:
        super().__init__(path, read)
        self.scene, self.make_texture = scene, make_texture


def _read_gltf(given: AssetSource) -> ModelData:
    refuse_foreign(given.path)
    source = cast(_ModelSource, given)
    return gltf.import_gltf(GltfFile(source.path, source.read_file), source.make_texture, source.scene)


def _read_fbx(given: AssetSource) -> ModelData:
    source = cast(_ModelSource, given)
    return fbx.import_fbx(source, source.make_texture, source.scene)


def _read_mesh(source: AssetSource) -> ModelData:
    return mesh_files.import_mesh(source, cast(_ModelSource, source).make_texture)


GLTF = Importer(gltf.SUFFIXES, _read_gltf, makes=MODEL)
FBX = Importer(fbx.SUFFIXES, _read_fbx, makes=MODEL)
MESHES = Importer(mesh_files.SUFFIXES, _read_mesh, makes=MODEL)
IMAGES = Importer(
    image_files.SUFFIXES, lambda source: decode_image(display_path(source.path), source.read_bytes()), makes=TEXTURE
)


class Importers:
    """The longest ending wins. Among equals, a listed plug-in's importer comes before the engine's."""

    def __init__(
        self,
        listed: Mapping[Importer, str] | None = None,
        builtin: Mapping[str, Callable[[], Sequence[Importer]]] | None = None,
    ) -> None:
        """`listed` has each with a stamp that follows its code. `builtin` imports a built-in plug-in, by ending."""
        self.listed = dict(listed or {})
        self._builtin = builtin or {}
        self._by_ending = {
            ending: each for each in (GLTF, FBX, MESHES, IMAGES, *self.listed) for ending in each.suffixes
        }
        self.endings = tuple(sorted({*self._by_ending, *self._builtin}, key=lambda ending: (-len(ending), ending)))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Importers) and other.listed == self.listed

    def __hash__(self) -> int:
        return hash(tuple(self.listed))

    def ending_of(self, path: Path) -> str:
        """The one by which it is imported, or ""."""
        name = path.name.lower()
        return next((ending for ending in self.endings if name.endswith(ending)), "")

    def find(self, path: Path) -> Importer | None:
        if (ending := self.ending_of(path)) in self._by_ending or not ending:
            return self._by_ending.get(ending)
        return next((each for each in self._builtin[ending]() if ending in each.suffixes), None)

    def find_listed(self, path: Path) -> Importer | None:
        """None unless it is a listed plug-in's."""
        found = self._by_ending.get(self.ending_of(path)) if self.listed else None
        return found if found in self.listed else None

    def like(self, usual: Importer, path: Path) -> Importer:
        """For a file that is needed as what `usual` makes, which goes by a file's content and so takes any name."""
        found = self.find_listed(path)
        if found is None or found.makes == usual.makes:
            return found or usual
        if self.ending_of(path) in usual.suffixes:
            return usual
        raise AssetError(f"{display_path(path)} is imported as {found.type_name}, where a {usual.type_name} is needed")

    def stamped(self, stamp: str, usual: Importer) -> Importer:
        return next((each for each, own in self.listed.items() if own == stamp), usual)


ENGINE_FORMATS = Importers()


def model_importer(path: Path) -> Importer:
    """The engine's own. glTF is known by its content, whatever its name."""
    return next((each for each in (FBX, MESHES) if path.suffix.lower() in each.suffixes), GLTF)


def import_with(importer: Importer, source: AssetSource) -> Any:
    with reading_as(importer.type_name, source.path):
        return importer.read(source)


def import_image(importer: Importer, path: Path, read: FileReader) -> Image:
    with reading_as(f"a {TEXTURE}", path):
        return as_image(display_path(path), importer.read(AssetSource(path, read)))


def import_model(importer: Importer, path: Path, read: FileReader, *, scene: str, textures: TextureMaker) -> ModelData:
    with reading_as(f"a {MODEL}", path):
        return as_model(path, importer.read(_ModelSource(path, read, scene=scene, make_texture=textures)), textures)
