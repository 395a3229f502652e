"""Compiles a scene manifest into a spawn table."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from cinder.components.feature import EntityEntry
from cinder.components.model import Model
from cinder.core.errors import CycleError, suggest
from cinder.core.ordering import topological_order
from cinder.ecs.component import Component, Record, Registry, Resource
from cinder.ecs.fields import Field
from cinder.ecs.names import split_repeat
from cinder.ecs.values import Values, joined
from cinder.manifest.diagnostics import Code, ManifestError
from cinder.manifest.document import Keys
from cinder.manifest.manifest import Manifest
from cinder.scene.content import Content
from cinder.scene.table import MAX_ENTITIES, Group, Part, Run, SpawnTable
from cinder.scene.values import ValueCompiler

_OWN_KEYS = ("parent", "repeat", "removed")
_MOST_CYCLES = 20  # that are reported, since finding each takes a sort


def compile_scene(
    manifest: Manifest, registry: Registry, content: Content, variables: Mapping[str, Any], *, complete: bool = True
) -> SpawnTable:
    """Faults go to the manifest's report. `complete` is false where the registry may lack the game's classes."""
    return _SceneCompiler(manifest, registry, content, variables, complete).table()


class _SceneCompiler:
    def __init__(
        self, manifest: Manifest, registry: Registry, content: Content, variables: Mapping[str, Any], complete: bool
    ) -> None:
        self._manifest = manifest
        self._registry = registry
        self._content = content
        self._complete = complete
        self._values = ValueCompiler(manifest, content, variables, self._resolve)
        self._tables: dict[str, dict[str, Any]] = manifest.data.get("entities", {})
        self._runs: dict[str, Run] = {}
        self._parts: dict[str, Part] = {}
        self._above: dict[str, str] = {}  # the entry that holds each entry's parent
        self._nodes: dict[str, dict[str, int]] = {}  # by model
        self._count = 0

    def table(self) -> SpawnTable:
        manifest = self._manifest
        if (version := manifest.data.get("version", 0)) > 0:
            message = f"the scene has version {version:g}, and the project has no migrations, so its version is 0"
            manifest.fault(Code.NEWER, ("version",), message)
        if not self._number_entities():
            return SpawnTable()
        runs: dict[frozenset[type[Record]], list[tuple[Run, Values]]] = {}
        parents = []
        for name, table in self._tables.items():
            if name not in self._runs:
                continue
            run, values = self._runs[name], self._components(name, table)
            if name in self._parts:
                self._parts[name] = self._parts[name]._replace(values=values, removed=table.get("removed", False))
            elif run.length:
                runs.setdefault(frozenset(values), []).append((run, values))
            if "parent" in table and (parent := self._parent(name, table["parent"])):
                parents.append((run, parent))
        self._check_cycles()
        resources = self._resources()
        own = {name: run for name, run in self._runs.items() if name not in self._parts}
        groups = [
            Group(np.concatenate([run.numbers for run, _ in each]), joined([(run.length, v) for run, v in each]))
            for each in runs.values()
        ]
        return SpawnTable(
            self._count,
            tuple(groups),
            tuple(self._parts.values()),
            {name: run.first for name, run in own.items() if "repeat" not in self._tables[name]},
            {name: run for name, run in own.items() if "repeat" in self._tables[name]},
            tuple(parents),
            resources,
        )

    def _number_entities(self) -> bool:
        """Returns whether the scene is within the limit."""
        manifest = self._manifest
        for name in sorted(self._tables, key=lambda name: name.count("/")):  # an owner comes before its parts
            keys, table = ("entities", name), self._tables[name]
            repeat = split_repeat(name)
            if not name:
                manifest.fault(Code.TYPE, keys, "an entity's name cannot be empty", at_key=True)
            elif repeat and repeat[1] < self._tables.get(repeat[0], {}).get("repeat", 0):
                message = f"`{name}` is also one of the repeats of `{repeat[0]}`"
                manifest.fault(Code.DUPLICATE, keys, message, at_key=True)
            elif self._is_part(name):
                if self._part(keys, name) and "repeat" in table:
                    manifest.fault(Code.CONFLICT, (*keys, "repeat"), "a model's node cannot be repeated", at_key=True)
            else:
                self._runs[name] = self._take(int(table.get("repeat", 1)))
                if "removed" in table:
                    message = "`removed` is for a model's node, named `OWNER/NODE`"
                    manifest.fault(Code.CONFLICT, (*keys, "removed"), message, at_key=True)
            if self._count > MAX_ENTITIES:
                message = f"the scene has {self._count:,} entities so far; the limit is {MAX_ENTITIES:,}"
                manifest.fault(Code.LIMIT, (*keys, "repeat"), message)
                return False
        return True

    def _take(self, count: int) -> Run:
        self._count += count
        return Run(self._count - count + 1, count)

    def _entry(self, name: str) -> tuple[str, Run] | None:
        """The entry that holds the entity or the repeats of this name, and their numbers."""
        if name in self._runs:
            return name, self._runs[name]
        stem, index = split_repeat(name) or ("", 0)
        if "repeat" in self._tables.get(stem, ()) and stem in self._runs and index < self._runs[stem].length:
            return stem, Run(self._runs[stem].first + index)
        return None

    def _owners(self, name: str) -> list[tuple[str, Run, str]]:
        """Each way to read a name as `OWNER/NODE`: the owner's entry and numbers, and the node's name."""
        found = ((self._entry(name[: slash.start()]), name[slash.end() :]) for slash in re.finditer("/", name))
        return [(*owner, node) for owner, node in found if owner and "Model" in self._tables.get(owner[0], ())]

    def _is_part(self, name: str) -> bool:
        return "/" in name and bool(self._owners(name))

    def _part(self, keys: Keys, name: str) -> Run | None:
        known: dict[str, int] = {}
        for entry, owners, node in self._owners(name):
            nodes = self._nodes_of(entry)
            if nodes is None:
                return None
            if node in nodes:
                self._runs[name], self._above[name] = self._take(owners.length), entry
                self._parts[name] = Part(self._runs[name], owners, nodes[node], {})
                return self._runs[name]
            known = nodes
        message = f"the model of `{entry}` has no node `{node}`"
        self._manifest.fault(Code.UNKNOWN_NAME, keys, message, suggest(node, known), at_key=len(keys) == 2)
        return None

    def _nodes_of(self, entry: str) -> dict[str, int] | None:
        """None where the model has a fault of its own."""
        model = self._tables[entry]["Model"]
        source = model.get("source", "") if isinstance(model, dict) else None
        if not isinstance(source, str) or not source:
            return {} if source == "" else None
        reference = self._values.asset(("entities", entry, "Model", "source"), Model._fields["source"], source)
        if reference and reference not in self._nodes:
            nodes = self._content.assets.model(self._content.assets.path_of(reference)).nodes
            self._nodes[reference] = {node.name: number for number, node in enumerate(nodes)}
        return self._nodes[reference] if reference else None

    def _resolve(self, keys: Keys, name: str, referrers: int) -> Run | None:
        manifest, entry = self._manifest, self._entry(name)
        if entry is None and not self._is_part(name):
            stem = (split_repeat(name) or [""])[0]
            if "repeat" in self._tables.get(stem, ()) and stem in self._runs:
                message = f"there is no `{name}`: `{stem}` has {self._runs[stem].length} repeats, counted from 0"
                manifest.fault(Code.UNKNOWN_NAME, keys, message)
            elif name not in self._tables and not manifest.has_fault(("entities", name)):
                manifest.unknown(keys, "entity", name, self._tables)
            return None
        run = entry[1] if entry else self._part(keys, name)
        if run and run.length not in (1, referrers):
            hint = "name one of them, as in `NAME[0]`, or repeat this entity as often, to pair them off"
            manifest.fault(Code.CONFLICT, keys, f"`{name}` is {run.length} entities", hint)
            return None
        return run

    def _parent(self, name: str, parent: str) -> Run | None:
        self._above.pop(name, None)
        run = self._resolve(("entities", name, "parent"), parent, self._runs[name].length) if parent else Run(0)
        if entry := self._entry(parent):
            self._above[name] = entry[0]
        return run

    def _check_cycles(self) -> None:
        above = self._above
        for _ in range(_MOST_CYCLES):
            try:
                topological_order({name: [] for name in above.values()} | {name: [up] for name, up in above.items()})
                return
            except CycleError as cycle:
                name = next(name for name in cycle.path if "parent" in self._tables.get(name, ()))
                self._manifest.fault(Code.CYCLE, ("entities", name, "parent"), f"parents form a cycle: {cycle}")
                del above[name]

    def _components(self, name: str, table: dict[str, Any]) -> Values:
        values = {}
        for key, given in table.items():
            keys = ("entities", name, key)
            if key not in _OWN_KEYS and (kind := self._kind(keys, key, Component)):
                values[kind] = self._values.record(keys, kind, given, self._runs[name].length)

        def fault(field: Field, code: Code, message: str, hint: str = "") -> None:
            self._manifest.fault(code, ("entities", name, *field.label.split(".")), message, hint)

        entry = EntityEntry(values, self._content.assets, self._content.config, fault)
        for feature in self._content.features:
            if feature.check_entity:
                try:
                    feature.check_entity(entry)
                except ManifestError as error:
                    self._manifest.report.add(*error.diagnostics)
        return values

    def _resources(self) -> Values:
        values = {}
        for name, table in self._manifest.data.get("resources", {}).items():
            if kind := self._kind(("resources", name), name, Resource):
                values[kind] = self._values.record(("resources", name), kind, table, 1)
        return values

    def _kind(self, keys: Keys, name: str, base: type[Record]) -> type[Record] | None:
        manifest, kind = self._manifest, self._registry.get(name)
        if kind is not None and getattr(kind, "_derived", False):
            manifest.fault(Code.CONFLICT, keys, f"`{name}` is derived by the engine, and cannot be set", at_key=True)
        elif kind is not None and issubclass(kind, base):
            return kind
        elif base is Component and not name[:1].isupper():
            manifest.fault(Code.UNKNOWN_KEY, keys, f"unknown key `{name}`", self._key_hint(name), at_key=True)
        elif self._complete:
            message = f"unknown {base.__name__.lower()} `{name}`"
            manifest.fault(Code.UNKNOWN_COMPONENT, keys, message, self._registry.hint(name, base), at_key=True)
        return None

    def _key_hint(self, name: str) -> str:
        owner = next((kind for kind in self._registry if issubclass(kind, Component) and name in kind._fields), None)
        if owner is not None:
            return f"did you mean `{owner.__name__}.{name}`?"
        return suggest(name, [*_OWN_KEYS, *self._registry.names(Component)])
