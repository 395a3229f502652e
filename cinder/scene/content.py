"""The files that components name: models, images, environment maps and material manifests."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from cinder.assets.material import Look
from cinder.assets.server import AssetServer, reference_to
from cinder.components.feature import Feature
from cinder.components.model import Model
from cinder.core.errors import AssetError, CinderError
from cinder.core.log import Level, Log
from cinder.ecs import fields
from cinder.gfx.wgsl import ShaderFiles
from cinder.manifest.loader import Loader
from cinder.manifest.manifest import PROJECT_PREFIX
from cinder.render.components import Environment, Material
from cinder.render.materials import compile_material

T = TypeVar("T")


class Content:
    def __init__(self, root: Path, loader: Loader, features: Sequence[Feature], config: Mapping[str, Any]) -> None:
        self.root = root
        self.features = features
        self.config = config
        self.assets = AssetServer(root, loader)
        self.shaders = ShaderFiles(root)
        self.readers: dict[fields.Field, Callable[[Path], Any]] = {
            Model._fields["source"]: self.assets.model,
            Material._fields["texture"]: self.assets.image,
            Material._fields["source"]: self.look,
            Environment._fields["map"]: self.assets.panorama,
        }
        """How to load the file in each of the engine's own asset fields."""
        self.manifests: dict[str, Callable[[Path], Any]] = {"material": self.look}
        """How to compile each kind of manifest that is an asset."""
        for feature in features:
            self.readers |= {field: partial(read, self.assets) for field, read in feature.readers.items()}
            self.manifests |= {kind: partial(read, self.assets) for kind, read in feature.manifests.items()}

    @property
    def looks(self) -> list[Look]:
        """Those of the material manifests read so far."""
        return self.assets.loaded("material")

    def look(self, path: Path) -> Look:
        """Raises `ManifestError`."""
        return self.assets.manifest("material", path, lambda found: compile_material(found, self.assets, self.shaders))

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
