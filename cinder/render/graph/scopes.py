"""Keeps apart the passes, resources and settings that the project, its plug-ins and the engine happen to name alike.

The bare name goes to the project, or else to a plug-in. One that is shadowed is called `SCOPE:NAME`, and the files of
its own scope are rewritten to say so.
"""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from cinder.core.errors import suggest
from cinder.core.ordering import anchored_order
from cinder.manifest.diagnostics import Code, Diagnostic
from cinder.manifest.document import ENGINE_SCOPE, Document, Keys
from cinder.manifest.expression import Expression
from cinder.manifest.functions import kind_of
from cinder.manifest.manifest import Manifest, as_list
from cinder.manifest.schema import check_schema
from cinder.manifest.settings import RESERVED, SETTINGS_PREFIX, flattened
from cinder.render.graph.additions import Additions
from cinder.render.graph.pipeline import OUTPUTS, PREVIOUS, SCENE, SCENE_VARIABLES

PROJECT = ""
ROLES = ("reads", "optional", "writes", "modifies", "depth_test", "marks")
SIDES = ("after", "before")
_WHAT = {"passes": "pass", "resources": "resource", "settings": "setting"}


def owner_of(layer: Document) -> str:
    """Whose names a file declares. One that the project has chosen to extend is the project's, wherever it lies."""
    return layer.scope if layer.plugin or layer.scope == ENGINE_SCOPE else PROJECT


@dataclass
class Scopes:
    """By scope, and then by the name as its files write it, the name in the pipeline. Only those that differ."""

    variables: dict[str, dict[str, str]] = field(default_factory=dict)
    """Of expressions."""
    resources: dict[str, dict[str, str]] = field(default_factory=dict)


def scoped_pipeline(manifest: Manifest, additions: Sequence[Additions], project: Manifest) -> tuple[Manifest, Scopes]:
    """Faults go to the manifest's report."""
    own = {each.scope: each for each in additions if each.scope != ENGINE_SCOPE}
    fitted = _fitted_to_own_pipeline(manifest.layers)
    names = _Names(manifest, fitted, own, project, supplied={each.plugin: each.supplies for each in additions})
    layers = [names.rewritten(layer) for layer in fitted]
    if layers != list(manifest.layers):
        complete, manifest = manifest.complete, Manifest(layers, manifest.report, manifest.folders)
        manifest.complete = complete
        check_schema(manifest, "pipeline")
    _settle_order(manifest)
    return manifest, names.scopes()


def with_aliases(expression: Expression, aliases: Mapping[str, str]) -> Expression:
    """The expression, reading each of these variables under its other name."""
    if not (read := {name: aliases[name] for name in expression.names if name in aliases}):
        return expression
    names = frozenset(aliases.get(name, name) for name in expression.names)
    return Expression(
        expression.text,
        expression.kind,
        names,
        lambda values: expression({**values, **{name: values[meant] for name, meant in read.items()}}),
    )


def _tables(layer: Document, section: str) -> dict[str, dict[str, Any]]:
    """The schema has reported what is left out here."""
    found = layer.data.get(section)
    items = found.items() if isinstance(found, dict) else ()
    return {name: table for name, table in items if isinstance(name, str) and isinstance(table, dict)}


def _named(table: Mapping[str, Any], *keys: str) -> list[str]:
    return [name for key in keys for name in as_list(table.get(key, [])) if isinstance(name, str)]


def _values(layer: Document, section: str) -> Iterator[tuple[str, Keys, Any]]:
    return flattened(found if isinstance(found := layer.data.get(section), dict) else {})


def _fitted_to_own_pipeline(layers: Sequence[Document]) -> list[Document]:
    """A pipeline that extends no built-in one has none of the engine's passes or settings for a fragment to retune.
    It may lack what a fragment's pass needs too, so one that it switches off is left out unchecked."""
    if any(layer.scope == ENGINE_SCOPE for layer in layers):
        return list(layers)
    declared: dict[bool, set[str]] = {True: set(), False: set()}  # by whether a fragment does it
    switches: dict[str, Any] = {}
    for layer in layers:
        for name, table in _tables(layer, "passes").items():
            declared[bool(layer.plugin)] |= {name} if "type" in table else set()
            switches |= {name: table["when"]} if "when" in table and not layer.plugin else {}
    off = {name for name, when in switches.items() if when is False and name not in declared[False]}

    def is_left_out(name: str, layer: Document) -> bool:
        scope, _, bare = name.rpartition(":")
        if layer.plugin:
            return bare not in declared[True] or not off.isdisjoint((name, f"{layer.scope}:{name}"))
        return name in off and any(
            "type" in _tables(each, "passes").get(bare, {}) and scope in ("", each.scope) for each in layers
        )

    fitted = []
    for layer in layers:
        data = dict(layer.data)
        if gone := [name for name in _tables(layer, "passes") if is_left_out(name, layer)]:
            data["passes"] = {name: table for name, table in data["passes"].items() if name not in gone}
        for section in ("settings", "choices") if layer.plugin else ():
            if reserved := [keys for name, keys, _ in _values(layer, section) if name.startswith(RESERVED)]:
                data[section] = _without(data[section], reserved)
        fitted.append(layer if data == layer.data else layer.holding(data))
    return fitted


def _without(table: dict[Any, Any], gone: Sequence[Keys]) -> dict[Any, Any]:
    """A table that is left empty goes too."""
    kept = {}
    for key, value in table.items():
        inner = [keys[1:] for keys in gone if keys[0] == key]
        if not inner or (() not in inner and (value := _without(value, inner))):
            kept[key] = value
    return kept


def _settle_order(manifest: Manifest) -> None:
    """A built-in plug-in's passes take their places for good, as if the engine's pipeline had listed them there.
    Those of any other that name no place come after the pipeline that they are added to."""
    tables = dict(manifest.data.get("passes", {}))
    anchors = {}
    for layer in (layer for layer in manifest.layers if layer.plugin and layer.scope == ENGINE_SCOPE):
        for name, table in _tables(layer, "passes").items():
            for side in (side for side in SIDES if name in tables and table.get(side) in tables):
                anchors[name] = (side, table[side])
                if manifest.origin(("passes", name, side)) is layer:
                    tables[name] = {key: value for key, value in tables[name].items() if key != side}
    order = anchored_order(tables, anchors)
    if not any(layer.scope == ENGINE_SCOPE for layer in manifest.layers):
        order.sort(key=lambda name: bool(manifest.introducer(("passes", name)).plugin))
    if tables:
        manifest.data = manifest.data | {"passes": {name: tables[name] for name in order}}


class _Names:
    def __init__(
        self,
        manifest: Manifest,
        layers: Sequence[Document],
        plugins: Mapping[str, Additions],
        project: Manifest,
        *,
        supplied: Mapping[str, Collection[str]],
    ) -> None:
        self._manifest, self._plugins, self._supplied = manifest, plugins, supplied
        self._owners: dict[str, dict[str, list[str]]] = {section: {} for section in _WHAT}
        """For each name, the scopes that have one of their own. The last has the bare name."""
        self._shared = {"passes": set[str](), "resources": set(OUTPUTS)}
        self._defaults: dict[str, Any] = {}
        self._types: dict[str, Any] = {}
        for layer in layers:
            self._take_passes(layer)
            self._take_resources(layer)
            self._take_settings(layer)
            shared = layer.data.get("shared")
            for section, names in self._shared.items():
                names.update(_named(shared, section) if isinstance(shared, dict) else ())
        for layer in project.layers:
            self._take_settings(layer, is_projects=True)

    # Who has what

    def _claim(self, section: str, name: str, layer: Document, keys: Keys) -> None:
        owners, scope = self._owners[section].setdefault(name, []), owner_of(layer)
        if ":" in name or scope in owners or (owners and name in self._shared.get(section, ())):
            return
        rivals = [other for other in owners if other in self._plugins] if scope in self._plugins else []
        if rivals and rivals[0] not in self._plugins[scope].requires:
            message = f"plug-ins `{rivals[0]}` and `{scope}` both declare the {_WHAT[section]} `{name}`"
            hint = "one of them must rename it, or list the other in its `requires`"
            self._manifest.report.add(Diagnostic(Code.DUPLICATE, message, layer.locate(keys, at_key=True), hint))
        owners.append(scope)
        owners.sort(key=lambda each: (each == PROJECT) - (each == ENGINE_SCOPE))

    def _take_passes(self, layer: Document) -> None:
        """A table with a `type` declares a pass, and one without changes another's."""
        for name, table in _tables(layer, "passes").items():
            if "type" in table:
                if self._types.setdefault(name, table["type"]) != table["type"]:  # so it cannot stand in for the first
                    self._shared["passes"].discard(name)
                self._claim("passes", name, layer, ("passes", name))

    def _take_resources(self, layer: Document) -> None:
        """A scope has those that its own passes write or that it fills or gives, and those that it keeps for them."""
        scope, tables = owner_of(layer), _tables(layer, "resources")
        given = [name for name, table in tables.items() if "file" in table or "query" in table]
        given += [name for name in self._supplied.get(layer.plugin, ()) if name in tables]
        for name in (*(self._plugins[scope].resources if scope in self._plugins else ()), *given):
            self._claim("resources", name, layer, ("resources", name))
        for name, table in _tables(layer, "passes").items():
            is_own = scope in self._owners["passes"].get(name, ())
            theirs = self._owners["passes"].get(name.rpartition(":")[2], [])
            for resource in _named(table, "writes", "marks"):
                if is_own or set(theirs).isdisjoint(self._owners["resources"].get(resource, ())):
                    self._claim("resources", resource, layer, ("passes", name, "writes"))
            for resource in _named(table, "modifies") if is_own else ():
                if tables.get(resource, {}).get("keep") is True:
                    self._claim("resources", resource, layer, ("resources", resource))

    def _take_settings(self, layer: Document, *, is_projects: bool = False) -> None:
        """Giving a value to another's setting overrides it. The project's is its own if it could be no such thing, and
        does not stand under the other's name."""
        scope = PROJECT if is_projects else owner_of(layer)
        choices = {name for name, _, _ in _values(layer, "choices")}
        for name, keys, value in _values(layer, "settings") if layer.path.is_absolute() else ():
            owners = self._owners["settings"].get(name, [])
            if not owners:
                self._defaults[name] = value
                self._owners["settings"][name] = [scope]
            elif (first := owners[0]) not in self._plugins or scope in owners:
                continue
            elif scope != PROJECT:
                if scope in self._plugins and first not in self._plugins[scope].requires:
                    self._claim("settings", name, layer, ("settings", *keys))
            elif not name.startswith(f"{first}.") and (
                kind_of(value) is not kind_of(self._defaults[name]) or name in choices
            ):
                owners.append(PROJECT)

    # What a name means

    def _meant(self, section: str, name: str, scope: str) -> str:
        """A scope sees its own names, then those of what it requires, then the engine's. The project sees all."""
        wanted, _, bare = name.rpartition(":")
        owners = self._owners[section].get(bare, [])
        if wanted:
            seen = [wanted]
        elif scope in self._plugins:
            required = self._plugins[scope].requires
            seen = [scope, *(each for each in owners[::-1] if each in required), ENGINE_SCOPE]
        else:
            seen = [scope]
        owner = next((each for each in seen if each in owners), None)
        return name if owner is None else bare if owner == owners[-1] else f"{owner}:{bare}"

    def _resource(self, name: str, scope: str) -> str:
        bare = name.removeprefix(PREVIOUS)
        return name.removesuffix(bare) + self._meant("resources", bare, scope)

    def scopes(self) -> Scopes:
        found = Scopes()
        for scope in (ENGINE_SCOPE, *self._plugins):
            variables = found.variables[scope] = {}
            for section, prefix in (("passes", "passes."), ("settings", SETTINGS_PREFIX)):
                variables |= {prefix + name: prefix + meant for name, meant in self._changed(section, scope).items()}
            found.resources[scope] = self._changed("resources", scope)
        return found

    def _changed(self, section: str, scope: str) -> dict[str, str]:
        shadowed = (name for name, owners in self._owners[section].items() if len(owners) > 1)
        return {name: meant for name in shadowed if (meant := self._meant(section, name, scope)) != name}

    def rewritten(self, layer: Document) -> Document:
        """The same document if nothing in it changes."""
        scope, data, moved = owner_of(layer), dict(layer.data), dict[Keys, Keys]()
        for section in ("passes", "resources"):
            if tables := _tables(layer, section):
                data[section] = {}
                for name, table in layer.data[section].items():
                    meant = self._meant(section, name, scope) if name in tables else name
                    if meant == name and name in tables and not self._exists(section, name, layer):
                        continue
                    moved |= {(section, meant): (section, name)} if meant != name else {}
                    data[section][meant] = self._pass(table, scope) if section == "passes" and name in tables else table
        for section in ("settings", "choices") if scope in self._plugins else ():
            for name, keys, value in _values(layer, section):
                if (meant := self._meant("settings", name, scope)) != name or self._is_in_the_way(name, scope):
                    data[section] = _without(data[section], [keys]) | {meant: value}
                    moved[section, meant] = (section, *keys)
        return layer if data == layer.data else layer.holding(data, moved)

    def _exists(self, section: str, name: str, layer: Document) -> bool:
        """Reports a full name that leads nowhere."""
        scope, _, bare = name.rpartition(":")
        if scope and scope not in self._owners[section].get(bare, ()):
            known = [f"{owner}:{each}" for each, owners in self._owners[section].items() for owner in owners if owner]
            message, where = f"unknown {_WHAT[section]} `{name}`", layer.locate((section, name), at_key=True)
            self._manifest.report.add(Diagnostic(Code.UNKNOWN_NAME, message, where, suggest(name, known)))
            return False
        return True

    def _is_in_the_way(self, name: str, scope: str) -> bool:
        """Whether merging would put a value of the project's in the place of the table that holds this setting."""
        tables = (name[: found.start()] for found in re.finditer(r"\.", name))
        return any(self._owners["settings"].get(table, [scope]) != [scope] for table in tables)

    def _pass(self, table: dict[str, Any], scope: str) -> dict[str, Any]:
        renamers: dict[str, Callable[[str], str]] = dict.fromkeys(ROLES, lambda name: self._resource(name, scope))
        renamers |= dict.fromkeys(SIDES, lambda name: self._meant("passes", name, scope))

        def renamed(key: str, value: Any) -> Any:
            if isinstance(value, list):
                return [renamed(key, item) for item in value]
            return renamers[key](value) if isinstance(value, str) else value

        return {key: renamed(key, value) if key in renamers else value for key, value in table.items()}


def scene_variables(
    additions: Sequence[Additions], scopes: Scopes
) -> tuple[dict[str, Any], dict[tuple[str, str], str]]:
    """Every `scene.` variable with its value for an empty world, and the name of each by its plug-in and its own name.

    Where a plug-in's has the name of one of the engine's, `scopes` is told that only the engine's files mean that one.
    """
    values, names = dict[str, Any](SCENE_VARIABLES), {}
    for each in additions:
        for own_name, value in each.variables.items():
            name = SCENE + own_name
            if name in values:
                name = f"{SCENE}{each.scope}:{own_name}"
                for scope in {PROJECT, *scopes.variables} - {ENGINE_SCOPE}:
                    scopes.variables.setdefault(scope, {})[SCENE + own_name] = name
            values[name], names[each.plugin, own_name] = value, name
    return values, names
