"""Compiles a scene manifest into a spawn table. Entries with the same keys are compiled together, by column."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from cinder.core.arrays import Array, distinct, groups
from cinder.core.errors import CycleError, EcsError, suggest
from cinder.ecs import fields
from cinder.ecs.component import Component, Record, Resource, bare_name, fields_of, is_derived, needs_of
from cinder.ecs.transform import Transform, rotation_towards
from cinder.ecs.values import Values
from cinder.manifest.columns import Block, Columnar, items, records
from cinder.manifest.diagnostics import Code, ManifestError
from cinder.manifest.document import ENGINE_SCOPE, Keys
from cinder.manifest.manifest import Manifest
from cinder.manifest.python_code import raised_in
from cinder.manifest.schema import describe, type_hint
from cinder.scene.builder import Builder
from cinder.scene.compiled_scene import CompiledScene
from cinder.scene.content import EntityEntry
from cinder.scene.entries import SEVERAL, Entries, Index, Prefab, without_indices
from cinder.scene.model_checks import check_dresses, check_size, with_model_parents
from cinder.scene.model_components import Model, NoMesh
from cinder.scene.strays import check_strays
from cinder.scene.table import AS_IN_MODEL, Aim, Group, SpawnTable, farthest_above, lack_of, mapped
from cinder.scene.values import Scope, ValueCompiler, scene_fields

OWN_KEYS = ("parent", "repeat", "prefab", "removed")
_PARENT = fields.Entity()
_PARENT.name = _PARENT.label = "parent"
_MOST_CYCLES = 20


def compile_entities(
    manifest: Manifest, entities: Columnar, prefabs: Mapping[str, Prefab | None], scope: Scope
) -> tuple[SpawnTable, Index]:
    """Faults go to the manifest's report. `prefabs` is by entry, with None where the file had a fault."""
    compiler = _SceneCompiler(manifest, entities, prefabs, scope)
    return compiler.table(), compiler.entries.index


class _SceneCompiler:
    def __init__(self, manifest: Manifest, entities: Columnar, prefabs: Mapping[str, Prefab | None], scope: Scope):
        self._manifest = manifest
        self._entities = entities
        self._scope = scope
        self._name_of = scope.registry.name_of
        self._builder = Builder()
        self.entries: Entries = Entries(
            manifest,
            entities,
            prefabs,
            builder=self._builder,
            values=lambda: self._values,
            model_key=scope.registry.name_of(Model),
        )
        self._values: ValueCompiler = ValueCompiler(manifest, scope, self.entries.resolve, self.entries.index.singles)
        self._saved = manifest.data.get("snapshot", False)
        self._is_whole = manifest.complete and scope.complete and all(prefabs.values())
        self._faults = 0  # counts those that checks across components have found
        self._broken_checks: set[object] = set()  # each is reported once

    def table(self) -> SpawnTable:
        errors = self._manifest.report.count("error")
        if not self.entries.number():
            return SpawnTable()
        names, targets, blocks = self._entities.names, self.entries.targets, self._entities.blocks
        if len(self._manifest.layers) > 1:
            check_strays(self._manifest, self.entries.made)
        shared = (targets > 0) & (np.bincount(targets.clip(0))[targets.clip(0)] > 1)  # as `a` and `a[0]` of one repeat
        overlapping = shared | (targets == SEVERAL)
        ordered = [(block, at) for block in blocks for at in np.flatnonzero(overlapping[block.rows])]
        ordered.sort(key=lambda each: (shared[row := each[0].rows[each[1]]], names[row].count("["), row))
        for block, at in ordered:  # `a[1]/b` overrides `a/b`
            self._entry(block.picked(np.array([at])))
        for block in blocks:
            single = np.flatnonzero((targets[block.rows] > 0) & ~shared[block.rows])
            if len(single):
                self._block(block if len(single) == len(block.rows) else block.picked(single))
        resources = self._resources()
        self._find_nodes()
        table = self._builder.table(resources)
        self._check_cycles(table)
        if self._is_whole and not self._saved and self._manifest.report.count("error") == errors:
            self._check_whole(table)
        return table

    def _block(self, block: Block) -> None:
        """If anything is amiss, each entry is compiled by itself, which says where."""
        if len(block.rows) > 1 and self._together(block):
            return
        if len(block.rows) <= 8 or "entities" in self._manifest.data:
            for row in range(len(block.rows)):
                self._entry(block.picked(np.array([row])))
            return
        for half in np.array_split(np.arange(len(block.rows)), 2):  # a binary file's first faults stand for the rest
            faults = self._manifest.report.count("error")
            self._block(block.picked(half))
            if self._manifest.report.count("error") > faults:
                return

    def _together(self, block: Block) -> bool:
        names = [self._entities.names[row] for row in block.rows.tolist()]
        numbers, values, removed = self.entries.targets[block.rows], {}, []
        for key, given in block.columns.items():
            if key in OWN_KEYS:
                continue
            kind = self._scope.registry.get(key)
            if kind is None and bare_name(key)[:1].isupper() and not self._scope.complete:
                continue
            if kind is None or not issubclass(kind, Component) or is_derived(kind):
                return False
            if not isinstance(given, dict):
                removed.append(kind)
                if any(item is not False for item in items(given)):
                    return False
                continue
            known = scene_fields(kind)
            if given.keys() - known.keys() or (kind is Transform and {"look_at", "rotation"} <= given.keys()):
                return False
            found = {name: self._values.column(names, (key, name), known[name], each) for name, each in given.items()}
            values[kind] = {name: column for name, column in found.items() if column is not None}
            if len(values[kind]) < len(given):
                return False
        if "parent" in block.columns:
            given = block.columns["parent"]
            parents = None if isinstance(given, dict) else self._values.column(names, ("parent",), _PARENT, given)
            if parents is None:
                return False
            self._builder.rows["parent"][numbers] = parents
        self._mark_removed(block, numbers)
        return self._apply(None, numbers, values, removed)

    def _entry(self, block: Block) -> None:
        name = self._entities.names[block.rows[0]]
        numbers = self.entries.index.find(name)
        assert numbers is not None
        values: dict[type[Record], dict[str, Array]] = {}
        removed = []
        for key, column in block.columns.items():
            keys, given = (
                ("entities", name, key),
                (records(column, 1) if isinstance(column, dict) else items(column))[0],
            )
            if key == "parent" and (parents := self._values.value(keys, _PARENT, given, len(numbers))) is not None:
                self._builder.rows["parent"][numbers] = parents
            if key in OWN_KEYS or not (kind := self._kind(keys, key, Component)):
                continue
            if given is False:
                removed.append(kind)
            elif isinstance(given, dict):
                values[kind] = self._values.record(keys, kind, given, len(numbers))
                if any(
                    isinstance(fields_of(kind).get(each), fields.Asset) for each in given.keys() - values[kind].keys()
                ):
                    self.entries.unknowable.add(name)  # a feature would take the file for one that is not given
                if kind is Transform:
                    self._choose_aim(keys, given, values[kind])
            else:
                hint = type_hint(given) if given is None else f"write `{key} = {{}}` for its defaults"
                self._manifest.fault(Code.TYPE, keys, f"`{key}` must be a table of fields, not {describe(given)}", hint)
        self._mark_removed(block, numbers)
        self._apply(name, numbers, values, removed)

    def _mark_removed(self, block: Block, numbers: Array) -> None:
        if not isinstance(given := block.columns.get("removed", {}), dict):
            self._builder.rows["removed"][numbers] = [item is True for item in items(given)]

    def _choose_aim(self, keys: Keys, given: dict[str, Any], values: dict[str, Array]) -> None:
        manifest = self._manifest
        if "look_at" in given and "rotation" in given:
            aimed, turned = (manifest.layers.index(manifest.origin((*keys, key))) for key in ("look_at", "rotation"))
            if aimed == turned:
                manifest.fault(Code.CONFLICT, (*keys, "look_at"), "a Transform takes `rotation` or `look_at`, not both")
            values.pop("look_at" if aimed <= turned else "rotation", None)
        if "position" in given and "position" not in values:
            values.pop("look_at", None)

    def _apply(self, name: str | None, numbers: Array, values: dict[Any, Any], removed: list[Any]) -> bool:
        """Sets and checks one entry's components or, with no name, those of many. False if the many have a fault."""
        if self._builder.rows["node"][numbers].any():
            mesh = self._scope.registry.get(f"{ENGINE_SCOPE}:Mesh")
            values = values | ({NoMesh: {}} if mesh in removed else {})
            values, removed = values | {lack_of(kind): {} for kind in removed}, [*removed, *map(lack_of, values)]
        transform = values.get(Transform, {})
        if "look_at" in transform:
            values[Aim] = {"target": transform.pop("look_at")}
        elif "rotation" in transform or Transform in removed:
            removed.append(Aim)
        merged = [self._with_needs(group) for group in self._builder.overridden(Group(numbers, values), removed)]
        faults = self._faults
        for group in merged:
            if Aim in group.values:
                self._aim(name, group.values)
            if name is None or not {name, without_indices(name)} & self.entries.unknowable:
                for each in _alike_in_words(group, {Model, *self._scope.content.hooks.checked_components()}):
                    self._check(name, each, is_node=bool(self._builder.rows["node"][group.numbers].all()))
        if name is None and self._faults > faults:
            return False
        self._builder.put(merged)
        return True

    def _with_needs(self, group: Group) -> Group:
        """A component comes with those that it needs. A model's node has a `Transform` of its own."""
        lacking = [need for kind in group.values for need in needs_of(kind) if need not in group.values]
        if self._saved or not lacking:
            return group
        if self._builder.rows["node"][group.numbers].any():
            lacking = [need for need in lacking if need is not Transform]
        return Group(group.numbers, {**{need: {} for need in lacking}, **group.values})

    def _aim(self, name: str | None, values: Any) -> None:
        try:
            position = values[Transform].get("position", np.zeros(3, np.float32))
            values[Transform]["rotation"] = rotation_towards(position, values[Aim]["target"]).astype(np.float32)
        except EcsError as error:
            self._fault(name, (self._name_of(Transform), "look_at"), Code.RANGE, str(error))

    def _fault(self, name: str | None, keys: Keys, code: Code, message: str, hint: str = "") -> None:
        self._faults += 1
        if name is not None:
            self._manifest.fault(code, ("entities", name, *keys), message, hint)

    def _check(self, name: str | None, values: Values, *, is_node: bool) -> None:
        def fault(field: fields.Field, code: Code, message: str, hint: str = "") -> None:
            owners = (self._name_of(kind) for kind in values if fields_of(kind).get(field.name) is field)
            self._fault(name, (next(owners, field.label.partition(".")[0]), field.name), code, message, hint)

        if self._saved:  # a save opens, whatever a game put in it
            return
        content = self._scope.content
        entry = EntityEntry(values, content, fault, is_node)
        for check in content.hooks.entity_checks():
            try:
                check(entry)
            except ManifestError as error:
                self._manifest.report.add(*error.diagnostics)
            except Exception as error:
                self._faults += 1
                if name is not None and check not in self._broken_checks:
                    self._broken_checks.add(check)
                    where = self._manifest.locate(("entities", name), at_key=True)
                    self._manifest.report.add(raised_in(f"`check_entity` of a plug-in, given `{name}`,", error, where))

    def _whole(self, table: SpawnTable) -> CompiledScene:
        return CompiledScene(table, manifest=self._manifest, content=self._scope.content, registry=self._scope.registry)

    def _check_whole(self, table: SpawnTable) -> None:
        scene = self._whole(table)
        for check in (check_size, check_dresses, *self._scope.content.hooks.scene_checks()):
            try:
                check(scene)
            except ManifestError as error:
                self._manifest.report.add(*error.diagnostics)
            except Exception as error:
                self._manifest.report.add(raised_in("`check_scene` of a plug-in", error, self._manifest.locate(())))

    def _find_nodes(self) -> None:
        """Last, since an instance can change the model whose nodes its prefab names."""
        builder, source = self._builder, Model.source
        rows = builder.rows[: builder.count + 1]
        numbers = np.flatnonzero(rows["node"])
        sources, models = distinct(builder.values_of(rows["owner"][numbers], Model, source))
        for picked in groups(models, rows["stem"][numbers]):
            first = numbers[picked[0]]
            stem, nodes = builder.stems[rows["stem"][first]], self._values.nodes(sources[models[picked[0]]])
            if stem in nodes:
                rows["node"][numbers[picked]] = nodes[stem] + 1
            elif not self._manifest.report.count("error"):
                owner = without_indices(SpawnTable(rows, builder.stems).name_of(rows["owner"][first]))
                message = f"the model of `{owner}` has no node `{stem}`, which its prefab names"
                self._manifest.fault(
                    Code.UNKNOWN_NAME, ("entities", owner, self._name_of(Model)), message, suggest(stem, nodes)
                )

    def _check_cycles(self, table: SpawnTable) -> None:
        above = self._whole(table).parents
        if (table.rows["parent"][table.rows["node"] != 0] != AS_IN_MODEL).any() and not self._saved:
            above = above if self._manifest.report.count("error") else with_model_parents(self._whole(table), table)
        reported: set[str] = set()
        for number in np.unique(farthest_above(above))[1:][:_MOST_CYCLES].tolist():
            cycle = [number]
            while (next_up := int(above[cycle[-1]])) != number:
                cycle.append(next_up)
            start = cycle.index(max(cycle))
            path = [table.name_of(each) for each in [*cycle[start:], *cycle[:start]]]
            moved = self._entities.given("parent")
            entries = (each for name in path for each in (name, without_indices(name)) if each in moved)
            if (entry := next(entries, None)) is not None and entry not in reported:
                reported.add(entry)
                message = f"parents form a cycle: {CycleError([*path, path[0]])}"
                self._manifest.fault(Code.CYCLE, ("entities", entry, "parent"), message)

    def _resources(self) -> Values:
        values = {}
        for name, table in self._manifest.data.get("resources", {}).items():
            if kind := self._kind(("resources", name), name, Resource):
                values[kind] = self._values.record(("resources", name), kind, table, 1)
        return values

    def _kind(self, keys: Keys, name: str, base: type[Record]) -> type[Record] | None:
        manifest, registry = self._manifest, self._scope.registry
        kind = registry.get(name)
        if kind is not None and is_derived(kind):
            manifest.fault(
                Code.CONFLICT, keys, f"`{name}` is derived by the engine or a plug-in, and cannot be set", at_key=True
            )
        elif kind is not None and issubclass(kind, base):
            return kind
        elif base is Component and not bare_name(name)[:1].isupper():
            manifest.fault(Code.UNKNOWN_KEY, keys, f"unknown key `{name}`", self._key_hint(name), at_key=True)
        elif self._scope.complete:
            hint = registry.hint(name, base)
            if kind is None and not hint.endswith("?") and not (registry.more and registry.more.unlisted_hint(name)):
                hint += self._scope.migrations.hint("rename_component", {"from": name, "to": "NEW"})
            manifest.fault(Code.UNKNOWN_COMPONENT, keys, f"unknown {base.__name__.lower()} `{name}`", hint, at_key=True)
        return None

    def _key_hint(self, name: str) -> str:
        kinds = [kind for kind in self._scope.registry if issubclass(kind, Component) and not is_derived(kind)]
        if owner := next((kind for kind in kinds if name in fields_of(kind)), None):
            return f"did you mean `{self._name_of(owner)}.{name}`?"
        return suggest(name, [*OWN_KEYS, *map(self._name_of, kinds)])


def _alike_in_words(group: Group, checked: Collection[type]) -> list[Values]:
    """Plug-ins check runs of entities in which each text field of these components has one value."""
    words = {
        fields_of(kind)[name]: distinct(value)[1]
        for kind, given in group.values.items()
        for name, value in given.items()
        if value.dtype.kind in "OU" and value.ndim and kind in checked
    }
    if not words:
        return [group.values]
    parts = [group.picked_values(rows) for rows in groups(*words.values())]
    return [mapped(part, lambda field, value: value[0, ...] if field in words else value) for part in parts]
