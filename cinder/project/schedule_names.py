"""Keeps apart the stages and systems that the project and its plug-ins have given one name.

The project's has the bare name, or else a listed plug-in's. One that is shadowed is called `SCOPE:NAME`.
"""

from collections.abc import Iterator
from typing import Any

from cinder.ecs.component import precedence
from cinder.manifest.diagnostics import Code, Diagnostic
from cinder.manifest.document import ENGINE_SCOPE, Document, Keys
from cinder.manifest.manifest import Manifest
from cinder.manifest.schema import check_schema
from cinder.project.plugins import Plugins

ENGINE_PREFIX = "cinder_"
"""A system with such a name is the engine's, wherever the name stands."""
_NOUNS = {"stages": "stage", "systems": "system"}
_REFERENCES = {
    "stages": {"after": "stages", "before": "stages"},
    "systems": {"stage": "stages", "after": "systems", "before": "systems"},
}
"""For each section, the keys that hold names, and of what."""


def with_scoped_names(schedule: Manifest, plugins: Plugins) -> Manifest:
    """The schedule, merged again if any of its layers has to spell a name otherwise."""
    names = _Names(schedule, plugins)
    layers = [names.respelt(layer) for layer in schedule.layers]
    if layers == list(schedule.layers):
        return schedule
    scoped = Manifest(layers, schedule.report, schedule.folders)
    scoped.complete = schedule.complete
    check_schema(scoped, "schedule")
    return scoped


def can_be_shadowed(schedule: Manifest, system: str) -> bool:
    """Whether the project could declare one of its own with this name."""
    return (
        bool(schedule.introducer(("systems", system)).plugin)
        and ":" not in system
        and not system.startswith(ENGINE_PREFIX)
    )


class _Names:
    def __init__(self, schedule: Manifest, plugins: Plugins) -> None:
        self._layers, self._report, self._plugins = schedule.layers, schedule.report, plugins
        self._owners: dict[tuple[str, str], list[str]] = {}  # the scopes that declare each, by section and name
        self._of_bases: set[tuple[str, str]] = set()
        for layer in self._layers:
            for section in _NOUNS:
                for key, table in _tables(layer, section):
                    self._declare(layer, section, key, table)

    def _declare(self, layer: Document, section: str, key: str, table: dict[str, Any]) -> None:
        scope = _scope_of(layer)
        name = key.removeprefix(f"{scope}:") if scope else key
        if self._split(name)[0]:
            return
        owners = self._owners.setdefault((section, name), [])
        if scope in owners or (owners and not self._is_its_own(scope, section, name, table)):
            return
        if rivals := [other for other in owners if precedence(other) == precedence(scope)]:
            message = f"plug-ins `{rivals[0]}` and `{scope}` both declare the {_NOUNS[section]} `{name}`"
            hint = f'give it another name or, to change the other one, write `[{section}."{rivals[0]}:{name}"]`'
            self._report.add(Diagnostic(Code.DUPLICATE, message, layer.locate((section, key), at_key=True), hint))
        owners.append(scope)
        if not layer.plugin:
            self._of_bases.add((section, name))

    def _is_its_own(self, scope: str, section: str, name: str, table: dict[str, Any]) -> bool:
        """If not, the table changes the one that has the name already, as the keys of a base are changed."""
        if (section, name) in self._of_bases or name.startswith(ENGINE_PREFIX):
            return False
        if section == "systems":
            return "run" in table
        own = [layer for layer in self._layers if _scope_of(layer) == scope]
        stages = [each.get("stage") for layer in own for _, each in _tables(layer, "systems")]
        anchors = [
            each.get(side) for layer in own for _, each in _tables(layer, "stages") for side in ("after", "before")
        ]
        return name in stages or name in anchors

    def _split(self, name: str) -> tuple[str, str]:
        """A colon may also be part of a name."""
        scope, _, rest = name.partition(":")
        return (scope, rest) if rest and scope in self._plugins.loaded else ("", name)

    def _spelling(self, section: str, written: Any, seen_from: str) -> Any:
        if not isinstance(written, str):
            return written
        scope, name = self._split(written)
        owners = sorted(self._owners.get((section, name), ()), key=precedence)
        wanted = [scope] if scope else self._plugins.scopes_seen_from(seen_from) if seen_from else []
        meant = next((each for each in wanted if each in owners), None)
        if meant is None:
            return written
        return name if meant == owners[0] else f"{meant}:{name}"

    def respelt(self, layer: Document) -> Document:
        scope, data, moved = _scope_of(layer), dict(layer.data), dict[Keys, Keys]()
        for section, references in _REFERENCES.items():
            if not isinstance(layer.data.get(section), dict):
                continue
            data[section] = {}
            for key, table in layer.data[section].items():
                name = self._spelling(section, key, scope)
                if name in data[section]:
                    message = f"{_NOUNS[section]} `{name}` is given twice, with its scope and without"
                    self._report.add(Diagnostic(Code.DUPLICATE, message, layer.locate((section, key), at_key=True)))
                    continue
                data[section][name] = self._with_references(table, references, scope)
                moved[section, name] = (section, key)
        is_same = all(repr(data.get(section)) == repr(layer.data.get(section)) for section in _REFERENCES)
        return layer if is_same else layer.holding(data, moved)

    def _with_references(self, table: Any, references: dict[str, str], scope: str) -> Any:
        def spelt(section: str, value: Any) -> Any:
            if isinstance(value, list):
                return [self._spelling(section, item, scope) for item in value]
            return self._spelling(section, value, scope)

        if not isinstance(table, dict):
            return table
        return table | {key: spelt(section, table[key]) for key, section in references.items() if key in table}


def _scope_of(layer: Document) -> str:
    """A plug-in's file that the project extends is a part of the project's schedule."""
    return layer.scope if layer.plugin or layer.scope == ENGINE_SCOPE else ""


def _tables(layer: Document, section: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """A layer keeps the values that break the schema."""
    found = layer.data.get(section)
    if isinstance(found, dict):
        yield from ((key, table) for key, table in found.items() if isinstance(table, dict))
