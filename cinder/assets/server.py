"""Loads each asset file once."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from cinder.assets.gltf import import_gltf
from cinder.assets.image import Image, decode_image
from cinder.assets.model import ModelData
from cinder.assets.panorama import Panorama, decode_panorama
from cinder.core.errors import AssetError, CinderError
from cinder.core.files import display_path, read_bytes
from cinder.manifest.diagnostics import ManifestError, Report
from cinder.manifest.loader import Loader
from cinder.manifest.manifest import PROJECT_PREFIX, Manifest, MissingFile, find_file

T = TypeVar("T")


def reference_to(path: Path, root: Path) -> str:
    """How an `Asset` field names a file, so that it is still found when the project has moved."""
    return PROJECT_PREFIX + Path(os.path.relpath(path.resolve(), root.resolve())).as_posix()


class AssetServer:
    def __init__(self, root: Path, loader: Loader | None = None) -> None:
        self.root = root
        self._loader = loader or Loader(Report())
        self._loaded: dict[tuple[str, Path], Any] = {}

    def path_of(self, reference: str) -> Path:
        """The file that the value of an `Asset` field names. A bare path is relative to the project."""
        try:
            return find_file(reference, self.root, self.root)
        except MissingFile as missing:
            raise AssetError("; ".join(filter(None, [str(missing), missing.hint]))) from None

    def load(self, kind: str, path: Path, read: Callable[[Path], T]) -> T:
        """What `read` made of the file, or the error that it raised, the first time."""
        key = (kind, path.resolve())
        if key not in self._loaded:
            try:
                self._loaded[key] = read(path)
            except CinderError as error:
                self._loaded[key] = error
        asset: T = self._loaded[key]
        if isinstance(asset, CinderError):
            raise asset
        return asset

    def loaded(self, kind: str) -> list[Any]:
        return [each for key, each in self._loaded.items() if key[0] == kind and not isinstance(each, CinderError)]

    def manifest(self, kind: str, path: Path, compile: Callable[[Manifest], T]) -> T:
        """What `compile` made of a manifest. Raises `ManifestError` if either reported an error."""

        def read(path: Path) -> T:
            loader = self._loader.reporting_to(Report())
            manifest = loader.load(path, kind, self.root)
            compiled = [compile(manifest)] if manifest else []
            if not compiled or loader.report.count("error"):
                raise ManifestError(*loader.report)
            self._loader.report.add(*loader.report)
            return compiled[0]

        return self.load(kind, path, read)

    def model(self, path: Path) -> ModelData:
        return self.load("model", path, lambda path: import_gltf(path, self.image))

    def image(self, path: Path) -> Image:
        return self.load("image", path, lambda path: decode_image(display_path(path), read_bytes(path)))

    def panorama(self, path: Path) -> Panorama:
        return self.load("panorama", path, lambda path: decode_panorama(display_path(path), read_bytes(path)))
