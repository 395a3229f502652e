"""A project's tables, through the asset server."""

from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path
from typing import Any

from cinder.assets.handles import AssetHandle, Entry
from cinder.core.errors import AssetError
from cinder.core.log import Log
from cinder.manifest.loader import SUFFIXES
from cinder.manifest.manifest import Manifest
from cinder.scene.library import Library
from cinder.scene.tables.compiler import compile_table, row_names
from cinder.scene.tables.table import Table
from cinder.scene.values import Scope

TABLE = "table"


class Tables:
    def __init__(self, library: Library) -> None:
        self._library, self._assets = library, library.scope.content.assets
        self._handles: dict[str, AssetHandle[Table[Any]]] = {}

    def get(self, reference: str, log: Log) -> Table[Any]:
        """Raises `AssetError` or `ManifestError`, unless an earlier version has loaded."""
        if reference not in self._handles:
            if not reference.lower().endswith(SUFFIXES):
                hint = f'for a CSV file, write one with `kind = "table"`, a `row` and `source = "{reference}"`'
                raise AssetError(f"`{reference}` is not a manifest; {hint}")
            self._assets.value_of(self.entry(self._assets.path_of(reference)))
            self._handles[reference] = self._assets.request(reference, self.entry, log, wait=True)
        table = self._handles[reference].value
        assert table is not None
        return table

    def entry(self, path: Path) -> Entry:
        return self._entry(TABLE, path, compile_table)

    def row_names(self, path: Path) -> Collection[str]:
        names: Collection[str] = self._assets.value_of(self._entry("row names", path, row_names))
        return names

    def _entry(self, kind: str, path: Path, compile: Callable[[Manifest, Scope], Any]) -> Entry:
        read = partial(self._assets.read_manifest, TABLE, lambda manifest: compile(manifest, self._library.scope))
        return self._assets.entry(kind, path, read, shareable=False)
