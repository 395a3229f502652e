"""The files that components name: models, images, environment maps and material manifests."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from cinder.assets.library import AssetLibrary, reference_to
from cinder.assets.material import Look
from cinder.components.model import Model
from cinder.core.errors import AssetError, CinderError
from cinder.core.log import Level, Log
from cinder.ecs import fields
from cinder.gfx.wgsl import ShaderFiles
from cinder.manifest.diagnostics import ManifestError, Report
from cinder.manifest.loader import Loader
from cinder.manifest.manifest import PROJECT_PREFIX
from cinder.render.components import Environment, Material
from cinder.render.materials import compile_material

T = TypeVar("T")


class Content:
    def __init__(self, root: Path, loader: Loader) -> None:
        self.root = root
        self.assets = AssetLibrary(root)
        self.shaders = ShaderFiles(root)
        self.readers: dict[fields.Field, Callable[[Path], Any]] = {
            Model._fields["source"]: self.assets.model,
            Material._fields["texture"]: self.assets.image,
            Material._fields["source"]: self.look,
            Environment._fields["map"]: self.assets.panorama,
        }
        """How to load the file in each of the engine's own asset fields."""
        self._loader = loader

    @property
    def looks(self) -> list[Look]:
        """Those of the material manifests read so far."""
        return self.assets.loaded("look")

    def look(self, path: Path) -> Look:
        """Raises `ManifestError`."""
        return self.assets.load("look", path, self._compile_look)

    def _compile_look(self, path: Path) -> Look:
        loader = self._loader.reporting_to(Report())
        manifest = loader.load(path, "material", self.root)
        look = compile_material(manifest, self.assets, self.shaders) if manifest else None
        if look is None or loader.report.count("error"):
            raise ManifestError(*loader.report)
        return look

    def in_play(self, read: Callable[[Path], T], reference: str, log: Log) -> T | None:
        """Loads a file that a running game named. A failure is logged once, and gives None."""
        try:
            return read(self.assets.path_of(reference)) if reference else None
        except CinderError as error:
            log.once(str(error), Level.ERROR)
            return None

    def portable(self, field: fields.Asset, reference: str) -> str:
        """An asset field's value as a saved world holds it."""
        if reference in field.keywords:
            return reference
        try:
            return reference_to(self.assets.path_of(reference), self.root)
        except AssetError:
            return PROJECT_PREFIX + reference.removeprefix(PROJECT_PREFIX)
