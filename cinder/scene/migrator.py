"""Brings scene files up to date in memory. Each file has its own version, and is migrated once, by itself."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from cinder.ecs import fields
from cinder.manifest.diagnostics import Code, Diagnostic
from cinder.manifest.document import Document, Keys
from cinder.manifest.expression import compile_expression, kinds_of
from cinder.manifest.functions import Kind
from cinder.manifest.grammar import TextError
from cinder.manifest.loader import FORMAT, Loader
from cinder.manifest.schema import describe
from cinder.scene.lineage import Lineage, table_at
from cinder.scene.migrations import Place, followed
from cinder.scene.steps import Stage, StepFault, applied
from cinder.scene.values import Scope, fields_of


class _Failed(Exception):
    """A file could not be migrated, and that has been reported."""


class Migrator:
    def __init__(self, scope: Scope, loader: Loader) -> None:
        self.scope = scope
        self.lineage = Lineage(loader, scope.content.root)
        self._report = loader.report
        self._stages: dict[Document, list[Stage]] = {}

    def is_current(self, document: Document) -> bool:
        migrations = self.scope.migrations
        has_run = all(step.has_run_on(document.data) for step in migrations.steps)
        return has_run and document.data.get("version", 0) == migrations.version

    def upgraded(self, document: Document) -> Document | None:
        """The file as it would be after `cinder migrate`, with its own lines for messages. None after a fault."""
        if self.is_current(document):
            return document
        if (stages := self.stages(document)) is None:
            return None
        self._note(document)
        for stage in stages:
            document = document.holding(*stage)
        return document

    def stages(self, document: Document) -> list[Stage] | None:
        """The file after each step that it needs and, last, with its new version. None after a fault."""
        migrations, version = self.scope.migrations, document.data.get("version", 0)
        if not migrations.complete:
            return None
        if type(version) not in (int, float) or version < 0 or version % 1 != 0:
            self._fault(document, Code.TYPE, f"`version` must be a whole number from 0, not {describe(version)}")
        elif version > migrations.version:
            last = f"the project's last migration is {migrations.version}"
            last = last if migrations.version else "the project has no migrations"
            message = f"the scene has version {version}, and {last}"
            self._fault(document, Code.NEWER, message, "it was written by a newer version of the game")
        else:
            try:
                data = self.stage(document, len(migrations.steps)).data
            except _Failed:
                return None
            due = zip(migrations.steps, self._stages[self.lineage.expanded(document)][1:], strict=True)
            return [
                *(stage for step, stage in due if not step.has_run_on(document.data)),
                Stage(self._stamped(data), {}),
            ]
        return None

    def _stamped(self, data: dict[str, Any]) -> dict[str, Any]:
        stamp = {"format": FORMAT} if "format" in data or FORMAT > 1 else {}
        stamp["version"] = self.scope.migrations.version
        return {"kind": "scene", **stamp} | data | stamp

    def _note(self, document: Document) -> None:
        latest = self.scope.migrations.version
        if "version" in document.data or not latest:
            message = (
                f"the scene has version {document.data.get('version', 0):g}, and was migrated to {latest} in memory"
            )
            self._fault(document, Code.MIGRATED, f"{message}; `cinder migrate` rewrites it")
        else:
            hint = f"if it is new, add `version = {latest}`; if it is old, run `cinder migrate`"
            self._fault(document, Code.UNVERSIONED, "the scene has no `version`, so every migration is applied", hint)

    def _fault(self, document: Document, code: Code, message: str, hint: str = "") -> None:
        self._report.add(Diagnostic(code, message, document.locate(("version",)), hint))

    def stage(self, document: Document, position: int) -> Stage:
        """The file before the step at this position in the chain."""
        document = self.lineage.expanded(document)
        stages = self._stages.setdefault(document, [Stage(document.data, {})])
        while len(stages) <= position:
            step, data = self.scope.migrations.steps[len(stages) - 1], stages[-1].data
            around = _Surroundings(self, document, len(stages) - 1)
            try:
                stages.append(Stage(data, {}) if step.has_run_on(document.data) else applied(step, data, around))
            except StepFault as fault:
                for stage in stages:
                    document = document.holding(*stage)
                where, message = document.locate(fault.keys), f"migration {step.number} cannot be applied: {fault}"
                self._report.add(Diagnostic(Code.MIGRATION, message, where, f"the step is at {step.locate()}"))
                raise _Failed from fault
        return stages[position]


@dataclass(frozen=True)
class _Surroundings:
    migrator: Migrator
    document: Document
    position: int

    def _inherited(self, keys: Keys, place: Place) -> Iterator[tuple[dict[str, Any], Place | None, bool]]:
        """Each entry that this one inherits from, as it is at this step. If its file is already past the step, then
        `followed` says what has become of the place."""
        for document, at in self.migrator.lineage.sources(self.document, keys):
            if (document, at) != (self.document, keys):
                ahead = [
                    s for s in self.migrator.scope.migrations.steps[self.position :] if s.has_run_on(document.data)
                ]
                table = table_at(self.migrator.stage(document, self.position).data, at)
                now, same = followed(place, ahead)
                if now is not None and table.get(now.component) is False:
                    return
                yield table, now, same

    def inherits(self, keys: Keys, component: str) -> bool:
        return any(now and now.component in table for table, now, _ in self._inherited(keys, Place(component)))

    def inherits_field(self, keys: Keys, place: Place) -> bool:
        found = self._inherited(keys, place)
        return any(now and now.field in table_at(table, (now.component,)) for table, now, _ in found)

    def inherits_besides(self, keys: Keys, place: Place) -> bool:
        found = ((table, now) for table, now, _ in self._inherited(keys, place) if now and now.component in table)
        return any(table_at(table, (now.component,)).keys() != {now.field} for table, now in found)

    def fallback(self, keys: Keys, place: Place) -> Any:
        where, reads = (*keys, place.component), f"it reads `{place.component}.{place.field}`, which is not given here"
        for table, now, same in self._inherited(keys, place):
            held = table_at(table, (now.component,)) if now else {}
            if now is None or (now.field in held and not same):
                raise StepFault(where, f"{reads}, and the file that it comes from has already been migrated; give it")
            if now.field in held:
                return held[now.field]
        field, same = self._field(place)
        if field is None or not same or isinstance(field, fields.Entity):
            raise StepFault(
                where, f"{reads} and has no default any more; set one first, with `set_field` and `default`"
            )
        return field.dump(field.default[None])[0]

    def _field(self, place: Place) -> tuple[fields.Field | None, bool]:
        """What the field is in today's code."""
        scope = self.migrator.scope
        now, same = followed(place, scope.migrations.steps[self.position :])
        kind = scope.registry.get(now.component) if now else None
        return fields_of(kind).get(now.field or "") if now and kind else None, same

    def is_expression(self, place: Place, text: str) -> bool:
        field, _ = self._field(place)
        if field is not None and not field.computable:
            return False
        try:
            compile_expression(text, kinds_of(self.migrator.scope.variables) | {"i": Kind.NUMBER, "count": Kind.NUMBER})
        except TextError:
            return False
        return True
