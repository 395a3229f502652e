"""The schemas that plug-ins bring: those of their kinds of manifest, and their parts of the project's."""

import json
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from cinder.manifest.diagnostics import Code, Diagnostic, ManifestError
from cinder.manifest.document import ENGINE_SCOPE, Document
from cinder.manifest.kinds import Kinds, KnownKind
from cinder.manifest.manifest import Manifest
from cinder.manifest.paths import BUILTIN_PREFIX, PROJECT_SCHEMA, MissingFile
from cinder.manifest.schema import schema_of
from cinder.manifest.schema_files import read_schema, with_header
from cinder.manifest.schema_parts import subschemas
from cinder.project.plugins import Engine, Loaded, Plugins, builtin_folder

_SUBSYSTEMS = "subsystems"
_ENABLED = {"description": "False switches it off, with everything that depends on it.", "type": "boolean"}
_OF_A_PART = ("properties", "required", "$defs", "definitions")
_WITHOUT_EFFECT = ("$schema", "$id", "$comment", "title", "description", "type", "additionalProperties")


def engine_kinds(engine: Engine) -> Kinds:
    """A built-in plug-in's kind has its schema in `cinder:KIND.json`, so the plug-in can stay dormant."""
    files = {kind.name: kind.schema for kind in engine.core.kinds}
    files |= {name: f"{BUILTIN_PREFIX}{name}.json" for entry in engine.builtin for name in entry.kinds}
    stems = {name: file.removeprefix(BUILTIN_PREFIX).removesuffix(".json") for name, file in files.items()}
    return Kinds([KnownKind(name=name, schema=schema_of(stem)) for name, stem in stems.items()])


class PluginSchemas:
    """Faults go to the report of the project's manifest."""

    def __init__(self, engine: Engine, plugins: Plugins, project: Manifest) -> None:
        self._engine, self._plugins, self._project = engine, plugins, project
        self._listed = [each for each in plugins if each.scope != ENGINE_SCOPE]
        self._files: list[Path] = []
        self._complete = plugins.complete
        self._owners: dict[str, str] = {}  # by key of the project, the listed plug-in that declares it

    def kinds(self) -> Kinds:
        """All that the project knows, its own with every plug-in's keys."""
        schema = self._project_schema()
        builtin = [
            replace(each, schema=schema) if each.name == "project" else each for each in engine_kinds(self._engine)
        ]
        listed = [kind for each in self._listed for kind in self._kinds_of(each)]
        sound = self._complete and not any(kind.faults for kind in listed)
        return Kinds([*builtin, *listed], complete=self._plugins.complete, files=self._files, sound=sound)

    @property
    def listed_keys(self) -> list[str]:
        """Those of the project that the listed plug-ins declare."""
        return list(self._owners)

    def _kinds_of(self, loaded: Loaded) -> Iterator[KnownKind]:
        reserved = [kind.name for kind in self._engine.core.kinds if kind.reader is None]
        for kind in loaded.plugin.kinds:
            if kind.name in reserved:
                message = f"plug-in `{loaded.name}` declares the kind `{kind.name}`, which every project is made of"
                self._project.fault(Code.PLUGIN, loaded.keys, message, "give it another name")
                continue
            known = KnownKind(name=kind.name, scope=loaded.scope, schema={}, compile=kind.compile)
            try:
                schema = self._read(loaded, kind.schema).data
                yield replace(known, schema=with_header(schema, [known.name, known.full_name]))
            except ManifestError as error:
                self._project.report.add(*error.diagnostics)
                yield replace(known, faults=error.diagnostics)

    def _read(self, loaded: Loaded, text: str) -> Document:
        try:
            self._files.append(self._project.folders.join(text, loaded.folder))
            return read_schema(self._project.folders.find(text, loaded.folder))
        except MissingFile as missing:
            message, where = f"in plug-in `{loaded.name}`, {missing}", self._project.locate(loaded.keys)
            raise ManifestError(Diagnostic(Code.MISSING_FILE, message, where, missing.hint)) from missing

    # The project's own

    def _project_schema(self) -> dict[str, Any]:
        core = schema_of("project")
        keys, tables = dict(core["properties"]), dict(core["properties"][_SUBSYSTEMS]["properties"])
        schema = core | {"properties": keys, "required": list(core["required"]), "$defs": dict(core["$defs"])}
        keys[_SUBSYSTEMS] = keys[_SUBSYSTEMS] | {"properties": tables}
        for entry in self._plugins.builtin.values():
            tables |= {id: _table({"description": "A built-in subsystem."}) for id in entry.subsystems}
            _add(schema, _builtin_part(builtin_folder(entry)))
        for each in self._listed:
            try:
                _add(schema, self._part_of(each) if each.plugin.project_schema else {})
            except ManifestError as error:
                self._project.report.add(*error.diagnostics)
                self._complete = False
        return schema | {"additionalProperties": not self._complete}

    def _part_of(self, loaded: Loaded) -> dict[str, Any]:
        document = self._read(loaded, str(loaded.plugin.project_schema))
        part, faults = document.data, []

        def fault(code: Code, keys: tuple[str, ...], message: str, hint: str) -> None:
            faults.append(Diagnostic(code, message, document.locate(keys, at_key=True), hint))

        for key in part.keys() - {*_OF_A_PART, *_WITHOUT_EFFECT}:
            fault(
                Code.PLUGIN, (key,), f"a part of the project's schema cannot have `{key}`", "list keys in `properties`"
            )
        for key in [key for key in part.get("properties", {}) if key != _SUBSYSTEMS]:
            if key in schema_of("project")["properties"]:
                fault(Code.DUPLICATE, ("properties", key), f"every project has the key `{key}`", "give it another name")
            elif (first := self._owners.setdefault(key, loaded.name)) != loaded.name:
                message = f"plug-ins `{first}` and `{loaded.name}` both declare the project's key `{key}`"
                self._project.fault(Code.DUPLICATE, loaded.keys, message, "a project can use only one of them")
        for id in _tables_in(part).keys() - {kind.id for kind in loaded.plugin.subsystems}:
            keys = ("properties", _SUBSYSTEMS, "properties", id)
            fault(Code.PLUGIN, keys, f"plug-in `{loaded.name}` has no subsystem `{id}`", "list it in `subsystems`")
        if faults:
            raise ManifestError(*faults)
        for _, inner in subschemas(part):  # the whole part goes among the project's definitions
            if (reference := str(inner.get("$ref"))) == "#" or reference.startswith("#/"):
                inner["$ref"] = f"#/$defs/plugin.{loaded.name}{reference[1:]}"
        own = {key: part[key] for key in _OF_A_PART if key in part}
        return own | {"$defs": {f"plugin.{loaded.name}": deepcopy(own)}}


@cache
def _builtin_part(folder: Path) -> dict[str, Any]:
    """Read as data, so that a dormant plug-in's keys are checked without importing it."""
    path = folder / PROJECT_SCHEMA
    return dict(json.loads(path.read_bytes())) if path.is_file() else {}


def _add(schema: dict[str, Any], part: dict[str, Any]) -> None:
    keys = schema["properties"]
    keys |= {key: value for key, value in part.get("properties", {}).items() if key != _SUBSYSTEMS}
    keys[_SUBSYSTEMS]["properties"] |= {id: _table(table) for id, table in _tables_in(part).items()}
    schema["required"] = list(dict.fromkeys([*schema["required"], *part.get("required", ())]))
    schema["$defs"] |= part.get("$defs", {})


def _tables_in(part: dict[str, Any]) -> dict[str, Any]:
    subsystems = part.get("properties", {}).get(_SUBSYSTEMS)
    return dict(subsystems.get("properties", {})) if isinstance(subsystems, dict) else {}


def _table(own: Any) -> Any:
    """A subsystem's table can always have `enabled`, and has no other keys than its schema's."""
    if not isinstance(own, dict):
        return own
    closed = {} if "$ref" in own else {"additionalProperties": False}
    return {"type": "object", **closed, **own, "properties": {"enabled": _ENABLED, **own.get("properties", {})}}
