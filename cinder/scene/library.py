"""From a scene's file to its spawn table: migrate it, merge its bases, compile its prefabs and then itself."""

import gc
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from cinder.core.files import display_path
from cinder.manifest.binary import BinaryDocument
from cinder.manifest.columns import Columnar, columnar
from cinder.manifest.diagnostics import Code
from cinder.manifest.dictionary import DictionaryDocument
from cinder.manifest.document import MAX_DEPTH, Document
from cinder.manifest.loader import Loader
from cinder.manifest.manifest import Manifest
from cinder.manifest.settings import PREFIX, Settings
from cinder.scene.compiler import compile_entities
from cinder.scene.entries import Prefab, without_indices
from cinder.scene.migrator import Migrator
from cinder.scene.saved_run import read_run
from cinder.scene.table import MAX_ENTITIES, SpawnTable
from cinder.scene.values import Scope


class Library:
    """A project's scenes."""

    def __init__(self, scope: Scope, settings: Settings) -> None:
        self.scope = scope
        self._settings = settings

    def reading(self, loader: Loader, settings: Mapping[str, Any] | None = None) -> "Reading":
        """Expressions see the settings as they are now, or else these. Faults go to the loader's report."""
        variables = {PREFIX + name: value for name, value in (settings or self._settings).items()}
        self.scope.content.reach.forget()
        return Reading(replace(self.scope, variables=variables), loader)


@dataclass(frozen=True, eq=False)
class _Source:
    manifest: Manifest
    entities: Columnar
    prefabs: dict[str, "_Source | None"]
    """By entry, with None where the file has a fault."""
    size: int
    """At least so many entities."""


class Reading:
    """Reads and compiles each file once."""

    def __init__(self, scope: Scope, loader: Loader) -> None:
        loader.reach = scope.content.reach
        self.migrator = Migrator(scope, loader)
        self._scope = scope
        self._loader = loader
        self._sources: dict[Path, _Source | None] = {}
        self._prefabs: dict[_Source, Prefab | None] = {}

    def scene(self, file: Path | Document) -> SpawnTable:
        was_collecting = gc.isenabled()
        gc.disable()  # it would walk a large file's tables again and again, and none of them is garbage
        try:
            if (source := self._source(file, ())) is None:
                return SpawnTable()
            self._check_states(source.manifest)
            if source.manifest.data.get("snapshot"):
                return self._save(source)
            return self._compiled(source, self._wider(source) if isinstance(file, DictionaryDocument) else None).table
        finally:
            if was_collecting:
                gc.enable()

    def prefab(self, path: Path) -> Prefab | None:
        source = self._source(path, ())
        return self._prefab(source) if source else None

    def _source(self, file: Path | Document, outer: tuple[Path, ...]) -> _Source | None:
        def prepare(document: Document) -> Document | None:
            """Only a binary file that is merged with no other stays in columns."""
            alone = file in (document, document.path) and "extends" not in document.data
            if isinstance(document, BinaryDocument):  # the schema checks these two, which no save has
                alone &= not any(
                    key in block.columns for block in document.entities.blocks for key in ("repeat", "prefab")
                )
            return self.migrator.upgraded(document if alone else self.migrator.lineage.expanded(document))

        manifest = self._loader.load(file, "scene", self._scope.content.folders, prepare=prepare)
        if manifest is None:
            return None
        top = manifest.layers[-1]
        entities = top.entities if isinstance(top, BinaryDocument) else columnar(manifest.data.get("entities", {}))
        repeats, prefabs = entities.given("repeat"), self._prefabs_of(manifest, entities, (*outer, top.path))
        special = repeats | prefabs
        size = len([name for name in entities.names if "/" not in name and name not in special])
        for name in special:
            prefab = prefabs.get(name)
            size += int(repeats.get(name, 1)) * (prefab.size if prefab else 1)
            if size > MAX_ENTITIES:  # known before any is made
                message = f"the scene has {size:,} entities so far; the limit is {MAX_ENTITIES:,}"
                manifest.fault(Code.LIMIT, ("entities", name, "repeat" if name in repeats else "prefab"), message)
                return None
        return _Source(manifest, entities, prefabs, size)

    def _prefabs_of(self, manifest: Manifest, entities: Columnar, chain: tuple[Path, ...]) -> dict[str, _Source | None]:
        found: dict[str, _Source | None] = {}
        paths: dict[tuple[Document, str], Path | None] = {}
        for name, text in entities.given("prefab").items():
            keys = ("entities", name, "prefab")
            key = (manifest.origin(keys), text)
            path = paths[key] = paths.get(key) or manifest.file(keys, text)
            if path is not None and path not in self._sources:
                if (real := path.resolve()) in (reals := [link.resolve() for link in chain]):
                    cycle = " -> ".join(display_path(link) for link in [*chain[reals.index(real) :], path])
                    manifest.fault(Code.CYCLE, keys, f"prefabs form a cycle: {cycle}")
                elif len(chain) > MAX_DEPTH:
                    manifest.fault(Code.LIMIT, keys, f"prefabs are nested deeper than the limit of {MAX_DEPTH} levels")
                else:
                    self._sources[path] = self._source(path, chain)
            found[name] = self._sources.get(path) if path else None
        return found

    def _check_states(self, manifest: Manifest) -> None:
        """Before the world is replaced, which could not be undone."""
        given, states = manifest.data.get("resources", {}).get("CurrentState", {}), self._scope.states
        if states and isinstance(name := given.get("name"), str) and name not in ("", *states):
            manifest.unknown(("resources", "CurrentState", "name"), "state", name, states)

    def _wider(self, source: _Source) -> Scope:
        """A program can use classes that the project's `code` does not list, so its saves and dictionaries can too."""
        names = {key for block in source.entities.blocks for key in block.columns}
        names.update(source.manifest.data.get("resources", ()))
        return replace(self._scope, registry=self._scope.registry.with_imported(names))

    def _save(self, source: _Source) -> SpawnTable:
        table = self._compiled(source, scope := self._wider(source)).table
        run = read_run(source.manifest, scope.registry, source.entities.names, len(table.own_numbers()))
        return replace(table, is_save=True, run=run)

    def _compiled(self, source: _Source, scope: Scope | None = None) -> Prefab:
        prefabs = {name: self._prefab(each) if each else None for name, each in source.prefabs.items()}
        return Prefab(*compile_entities(source.manifest, source.entities, prefabs, scope or self._scope), 0)

    def _prefab(self, source: _Source) -> Prefab | None:
        if source not in self._prefabs:
            prefab = self._rooted(source.manifest, self._compiled(source))
            is_whole = all(each and self._prefabs[each] for each in source.prefabs.values())
            self._prefabs[source] = prefab if is_whole else None
        return self._prefabs[source]

    def _rooted(self, manifest: Manifest, compiled: Prefab) -> Prefab | None:
        table = compiled.table
        roots = np.flatnonzero((table.rows["parent"] == 0) & (table.rows["owner"] == 0) & ~table.rows["removed"])[1:]
        names = [table.name_of(root) for root in roots[:4]]
        if table.resources:
            message = "the scene is used as a prefab, so it cannot set resources"
            manifest.fault(Code.CONFLICT, ("resources",), message, at_key=True)
        elif len(roots) == 1:
            return replace(compiled, root=int(roots[0]))
        elif not manifest.report.count("error"):  # a parent that was not found leaves a second root
            listed = ": " + ", ".join(f"`{name}`" for name in names) if names else ""
            message = f"the scene is used as a prefab, so it needs one root, and it has {len(roots)}{listed}"
            keys = ("entities", without_indices(names[1])) if names else ("kind",)
            manifest.fault(Code.CONFLICT, keys, message, "give all entities but one a `parent`", at_key=True)
        return None
