"""The files that components name: models, images, environment maps and material manifests."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

from cinder.assets.handles import Entry, TypedField
from cinder.assets.material import Look
from cinder.assets.recipes import PANORAMA
from cinder.assets.server import AssetServer, reference_to
from cinder.core.errors import AssetError
from cinder.ecs import fields
from cinder.gfx.wgsl import ShaderFiles
from cinder.manifest.loader import Loader
from cinder.manifest.manifest import PROJECT_PREFIX
from cinder.manifest.reach import Reach
from cinder.render.components import Environment, Material
from cinder.render.materials import compile_material
from cinder.scene.feature import Feature
from cinder.scene.model_components import Model


class _Readers(dict[fields.Field, Callable[[Path], Any]]):
    """It also has one for every field that a game's `AssetType` made."""

    def __init__(self, assets: AssetServer) -> None:
        self._assets = assets

    def __contains__(self, field: object) -> bool:
        return isinstance(field, TypedField) or super().__contains__(field)

    def __missing__(self, field: TypedField) -> Callable[[Path], Any]:
        return partial(field.asset_type.load_in, self._assets)


class Content:
    def __init__(self, root: Path, loader: Loader, features: Sequence[Feature], config: Mapping[str, Any]) -> None:
        self.root = root
        self.reach = Reach(root)
        self.features = features
        self.config = config
        self.assets = AssetServer(root, loader, config.get("assets"))
        self.shaders = ShaderFiles(root)
        self.readers = _Readers(self.assets)
        self.readers |= {
            Model.source: self.assets.model,
            Material.texture: self.assets.texture,
            Material.source: self.look,
            Environment.map: partial(self.assets.texture, use=PANORAMA),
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
        look: Look = self.assets.value_of(self.look_entry(path))
        return look

    def look_entry(self, path: Path) -> Entry:
        compile = partial(compile_material, assets=self.assets, files=self.shaders)
        return self.assets.entry("material", path, partial(self.assets.read_manifest, "material", compile))

    def within_reach(self, reference: str) -> str:
        """A path from a save or, if that leads outside the game, one that names no file."""
        return reference if self.reach.allows(reference, self.root) else unreachable(reference)

    def portable(self, field: fields.Asset, reference: str) -> str:
        """An asset field's value as a saved world holds it."""
        if reference in field.keywords:
            return reference
        try:
            return reference_to(self.assets.path_of(reference), self.root)
        except AssetError:
            return PROJECT_PREFIX + reference.removeprefix(PROJECT_PREFIX)


def unreachable(text: str) -> str:
    """A reference to no file, which still shows what was meant."""
    return f"{PROJECT_PREFIX}outside the game/{quote(text, safe='', errors='replace').replace('..', '%2E%2E')}"
