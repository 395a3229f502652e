"""Checks a table manifest, and compiles it."""

import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from cinder.core.errors import FileError
from cinder.core.files import display_path
from cinder.ecs import fields
from cinder.ecs.component import Record, fields_of
from cinder.manifest.diagnostics import Code, ManifestError, Report
from cinder.manifest.document import Document
from cinder.manifest.loader import Loader
from cinder.manifest.manifest import Manifest
from cinder.scene.migrations import Place, followed
from cinder.scene.migrator import Migrator
from cinder.scene.tables.as_scenes import AsScene, as_scene, class_of_today
from cinder.scene.tables.spreadsheets import Sheet
from cinder.scene.tables.table import Table
from cinder.scene.values import Scope, ValueCompiler


def row_names(manifest: Manifest, scope: Scope) -> Collection[str]:
    """Nothing else is checked, so tables can name each other's rows."""
    sheet = _sheet(manifest, scope)
    return dict.fromkeys(sheet.rows if sheet else manifest.data.get("rows", ()))


def compile_table(manifest: Manifest, scope: Scope) -> Table[Any] | None:
    """Faults go to the manifest's report."""
    data, migrator = manifest.data, Migrator(scope, Loader(report := Report()))
    if not manifest.require((), "row", 'name a subclass of cinder.Record, as in `row = "Wave"`'):
        return None
    if "source" in data and "rows" in data:
        manifest.fault(Code.CONFLICT, ("source",), "a table takes either a `source` or `rows`", at_key=True)
    if "decimal" in data and "source" not in data:
        manifest.fault(Code.CONFLICT, ("decimal",), "`decimal` has no effect without a `source`", at_key=True)
    if (kind := _row_class(manifest, class_of_today(data, migrator), scope)) is None:
        return None
    holder = manifest.layers[-1].holding(data)
    if sheet := _sheet(manifest, scope):
        holder = sheet.document(_headings(data, kind, scope), data.get("decimal"))
    scene = as_scene(data, holder)
    upgraded = migrator.upgraded(scene.document)
    manifest.report.add(*(_of_a_table(each, manifest) for each in report))
    return _compiled(manifest, scope, kind, scene._replace(document=upgraded)) if upgraded else None


def _row_class(manifest: Manifest, name: str, scope: Scope) -> type[Record] | None:
    registry = scope.registry.with_imported([name])
    if (kind := registry.get(name, manifest.origin(("row",)).scope)) is None:
        if scope.complete:
            manifest.fault(Code.UNKNOWN_COMPONENT, ("row",), f"unknown class `{name}`", registry.hint(name, Record))
        return None
    for field in filter(fields.refers, fields_of(kind).values()):
        manifest.fault(
            Code.CONFLICT, ("row",), f"`{field.label}` holds an entity, and a table has none", "use a String"
        )
        return None
    return kind


def _sheet(manifest: Manifest, scope: Scope) -> Sheet | None:
    if "source" not in manifest.data or not (path := manifest.file(("source",), manifest.data["source"])):
        return None
    scope.content.assets.depend_on(path)
    try:
        return Sheet(path)
    except FileError as error:
        manifest.fault(Code.UNREADABLE, ("source",), str(error), "in a spreadsheet, save it as `CSV UTF-8`")
        raise ManifestError(*manifest.report) from None


def _headings(data: dict[str, Any], kind: type[Record], scope: Scope) -> dict[str, fields.Field | None]:
    """What a file of its version calls each field. One that a migration changes may have had another type."""
    steps = [step for step in scope.migrations.steps if not step.has_run_on(data)]
    known: dict[str, fields.Field | None] = {}
    for name in [*fields_of(kind), *(step.source.field for step in steps if step.source.field)]:
        place, is_same = followed(Place(data["row"], name), steps)
        field = fields_of(kind).get(place.field or "") if place else None
        known[name] = (
            field
            if is_same or (field and (item := fields.item_of(field)).computable and not isinstance(item, fields.Bool))
            else None
        )
        aliases = {
            each.field for at in range(len(steps) + 1) if (each := followed(Place(data["row"], name), steps[:at])[0])
        }
        tested = rf"\b(?:if|not|and|or)\s+(?:{'|'.join(map(str, aliases))})\s*(?:\b(?:else|and|or)\b|\)|$)"
        if aliases and not is_same and any(re.search(tested, str(step.given.get("value"))) for step in steps):
            known[name] = fields.Bool()  # its 0 and 1 are truth values
    return known


def _of_a_table(fault: Any, manifest: Manifest) -> Any:
    """The migrator speaks of scenes, and has not seen the manifest of a CSV file."""
    message, hint = (re.sub(r"\bscene\b", "table", text) for text in (fault.message, fault.hint))
    if "version" not in fault.message:
        return replace(fault, message=message, hint=hint)
    if "source" in manifest.data:
        message, hint = (re.sub(r"(;|, or run) `cinder migrate.*", "", text) for text in (message, hint))
    return replace(fault, message=message, hint=hint, location=manifest.locate(("version",)))


def _compiled(manifest: Manifest, scope: Scope, kind: type[Record], scene: AsScene) -> Table[Any]:
    document: Document = scene.document
    values = ValueCompiler(manifest.over(document), scope, lambda keys, name, count: None, {})
    columns = {name: field.default[None].repeat(len(scene.rows), axis=0) for name, field in fields_of(kind).items()}
    for row, entity in enumerate(scene.rows):
        for key, given in document.data.get("entities", {}).get(entity, {}).items():
            if scope.registry.get(key) not in (kind, None):
                manifest.fault(
                    Code.MIGRATION, ("row",), f"a migration moves a field to `{key}`, which a row cannot have"
                )
                continue
            for name, value in values.record(("entities", entity, key), kind, given, 1).items():
                columns[name][row : row + 1] = np.asarray(value)
    return Table(display_path(Path(manifest.layers[-1].path)), kind, list(scene.rows.values()), columns)
