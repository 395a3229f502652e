"""From a scene's file to its spawn table: migrate it, merge its bases, compile its prefabs and then itself."""

import gc
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from cinder.core.files import display_path
from cinder.ecs.component import imported_class
from cinder.manifest.binary import BinaryDocument
from cinder.manifest.columns import Columnar, columnar
from cinder.manifest.diagnostics import Code
from cinder.manifest.dictionary import DictionaryDocument
from cinder.manifest.document import ENGINE_SCOPE, MAX_DEPTH, Document
from cinder.manifest.loader import Loader
from cinder.manifest.manifest import Manifest
from cinder.manifest.python_code import callers_names
from cinder.manifest.settings import SETTINGS_PREFIX, Settings
from cinder.scene.class_names import PROJECT_SCOPE, class_names, is_save, scopes_in
from cinder.scene.compiler import compile_entities
from cinder.scene.entries import Prefab, without_indices
from cinder.scene.imported import imported_scene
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
        variables = {SETTINGS_PREFIX + name: value for name, value in (settings or self._settings).items()}
        self.scope.content.reach.forget()
        return Reading(replace(self.scope, variables=variables), loader)


@dataclass(frozen=True, eq=False)
class SceneSource:
    """A scene that has been migrated and merged with its bases, with the sources of its prefabs."""

    manifest: Manifest
    entities: Columnar
    prefabs: dict[str, "SceneSource | None"]
    """By entry, with None where the file has a fault."""
    size: int
    """At least so many entities."""


class Reading:
    """Reads and compiles each file once."""

    def __init__(self, scope: Scope, loader: Loader) -> None:
        loader.reach, loader.convert = scope.content.reach, partial(imported_scene, scope.content.assets.importers)
        self.migrator = Migrator(scope, loader)
        self._scope = scope
        self._loader = loader
        self._sources: dict[Path, SceneSource | None] = {}
        self._prefabs: dict[SceneSource, Prefab | None] = {}

    def scene(self, file: Path | Document) -> SpawnTable:
        was_collecting, narrow = gc.isenabled(), (self._scope, self.migrator)
        gc.disable()  # it would walk a large file's tables again and again, and none of them is garbage
        try:
            document = file if isinstance(file, Document) else self._loader.read(file)
            if isinstance(document, DictionaryDocument) or (document and is_save(document)):
                self._widen(document)
            if (source := self.source(file)) is None:
                return SpawnTable()
            self._check_states(source.manifest)
            return self._save(source) if source.manifest.data.get("snapshot") else self.compiled(source).table
        finally:
            self._scope, self.migrator = narrow
            if was_collecting:
                gc.enable()

    def prefab(self, path: Path) -> Prefab | None:
        source = self.source(path)
        return self._prefab(source) if source else None

    def source(self, file: Path | Document, outer: tuple[Path, ...] = ()) -> SceneSource | None:
        """None after a fault. `outer` has the files that use it as a prefab."""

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
        return SceneSource(manifest, entities, prefabs, size)

    def _prefabs_of(
        self, manifest: Manifest, entities: Columnar, chain: tuple[Path, ...]
    ) -> dict[str, SceneSource | None]:
        found: dict[str, SceneSource | None] = {}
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
                    self._sources[path] = self.source(path, chain)
            found[name] = self._sources.get(path) if path else None
        return found

    def _check_states(self, manifest: Manifest) -> None:
        """Before the world is replaced, which could not be undone."""
        key = self._scope.registry.spelling(f"{ENGINE_SCOPE}:CurrentState")
        given, states = manifest.data.get("resources", {}).get(key, {}), self._scope.states
        if states and isinstance(name := given.get("name"), str) and name not in ("", *states):
            manifest.unknown(("resources", key, "name"), "state", name, states)

    def _widen(self, document: Document) -> None:
        """A program can use classes that the project's `code` does not list, so its saves and dictionaries can too."""
        names, registry = class_names(document), self._scope.registry
        if isinstance(document, DictionaryDocument):
            wider = registry.with_imported(names, callers_names())
        else:
            own = [name for name, scope in scopes_in(document).items() if scope == PROJECT_SCOPE]
            visible = callers_names() if own else {}
            wider = registry.with_imported(
                names, {name: visible.get(name) or imported_class(name, registry) for name in own}
            )
        if len([*wider]) > len([*registry]):
            self._scope = replace(self._scope, registry=wider)
            self.migrator = Migrator(self._scope, self._loader)

    def _save(self, source: SceneSource) -> SpawnTable:
        table = self.compiled(source).table
        run = read_run(source.manifest, self._scope.registry, source.entities.names, len(table.own_numbers()))
        return replace(table, is_save=True, run=run)

    def compiled(self, source: SceneSource) -> Prefab:
        """Its table and the index of its names, with no root."""
        prefabs = {name: self._prefab(each) if each else None for name, each in source.prefabs.items()}
        return Prefab(*compile_entities(source.manifest, source.entities, prefabs, self._scope), 0)

    def _prefab(self, source: SceneSource) -> Prefab | None:
        if source not in self._prefabs:
            prefab = self._rooted(source.manifest, self.compiled(source))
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
