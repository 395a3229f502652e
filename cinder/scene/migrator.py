"""Brings scene files up to date in memory. Each file has its own version.

The law: migrating files and then resolving their prefabs, bases and repeats gives the world that migrating a full
save of the old world gives. Where a file cannot keep it, the step is an error.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from cinder.manifest.binary import BinaryDocument
from cinder.manifest.diagnostics import Code, Diagnostic
from cinder.manifest.document import MAX_DEPTH, Document, Keys
from cinder.manifest.expression import unpinned
from cinder.manifest.grammar import TextError
from cinder.manifest.loader import BINARY, SUFFIXES, Loader
from cinder.manifest.schema import describe
from cinder.scene.calls import call
from cinder.scene.class_names import ClassNames
from cinder.scene.inheritance import UNSET, FileAtStep
from cinder.scene.lineage import Lineage, table_at
from cinder.scene.migrations import Place, Step
from cinder.scene.model_components import Model
from cinder.scene.outline import Outline
from cinder.scene.overrides import RESOURCES, Editing, StepFault, Table, editable, put, tables_of
from cinder.scene.readings import Readings
from cinder.scene.set_field import set_field
from cinder.scene.sketch import Sketch
from cinder.scene.steps import rearrange
from cinder.scene.values import Scope

_PLAIN = {int, float, bool}


class Stage(NamedTuple):
    """A scene after a step."""

    data: Table
    moved: Mapping[Keys, Keys]
    """The keys that the step renamed, with what they were."""


class _Failed(Exception):
    """A file could not be migrated, and that has been reported."""


class Migrator:
    def __init__(self, scope: Scope, loader: Loader) -> None:
        self.scope = scope
        self.lineage = Lineage(loader, scope.content.folders)
        self._report = loader.report
        self._steps = scope.migrations.steps
        self._readings = Readings(scope)
        self._names = ClassNames(scope.registry, steps=self._steps, folders=scope.content.folders, report=loader.report)
        self._model_key = scope.registry.name_of(Model)
        self._stages: dict[Document, list[Stage]] = {}  # before each step, with formulas among their values
        self._outlines: dict[tuple[Document, int], Outline] = {}
        self._implied: dict[Document, set[str]] = {}  # resources that a file did not mention
        self._open: list[Document] = []  # the files in hand, which must not turn up among their own prefabs

    def is_current(self, document: Document) -> bool:
        if "version" not in document.data and document.path.suffix.lower() not in (*SUFFIXES, BINARY):
            return True  # today's code has made it
        migrations = self.scope.migrations
        return migrations.is_version_known and document.data.get("version", 0) == migrations.version

    def upgraded(self, document: Document) -> Document | None:
        """The file as it would be after `cinder migrate`, with its own lines for messages. Its classes have the names
        that `Registry.name_of` gives. None after a fault."""
        if not self._names.check(document):
            return None
        if self.is_current(document):
            return self._names.as_of_today(document)
        stepped = self._stepped(document)
        return stepped and self._names.after_steps(stepped)

    def _stepped(self, document: Document) -> Document | None:
        if isinstance(document, BinaryDocument) and (save := self._in_columns(document)):
            self._note(document)
            return save
        if (data := self._migrated(document)) is None:
            return None
        self._note(document)
        for stage in self._stages[self.lineage.expanded(document)]:
            document = document.holding(*stage) if stage.moved else document
        return document.holding(data)

    def _in_columns(self, save: BinaryDocument) -> BinaryDocument | None:
        """None if it must be taken entity by entity: for a function to see them, or to say where a fault is."""
        migrations, data = self.scope.migrations, save.data
        is_old = migrations.complete and type(data.get("version")) is int and 0 <= data["version"] < migrations.version
        has_calls = any(step.op == "call" and not step.has_run_on(data) for step in self._steps)
        keys = {key for block in save.entities.blocks for key in block.columns}
        if (
            not is_old
            or has_calls
            or data.get("snapshot") is not True
            or {"extends", "prefab", "repeat"} & {*data, *keys}
        ):
            return None
        if not isinstance(respelt := self._names.before_steps(save), BinaryDocument):
            return None
        sketch = Sketch(respelt)
        data = sketch.document.data
        try:
            for position, step in enumerate(self._steps):
                if not step.has_run_on(data):
                    editing = Editing(
                        self, sketch.document, position, self._readings, data, editable(data), is_sketch=True
                    )
                    _apply(step, editing)
                    data = editing.new
            entities = sketch.filled(data.pop("entities"), self._readings.formulas)
        except (StepFault, TextError):
            return None
        rest = self._written(save, data, len(self._steps)) | {"version": migrations.version}
        return BinaryDocument(save.path, rest, entities)

    def stages(self, document: Document) -> list[Stage] | None:
        """What an editor of the file's text must go through: each renaming, and then the result. None after a fault."""
        if (data := self._migrated(document)) is None:
            return None
        stages = self._stages[self.lineage.expanded(document)]
        kept = [at for at in range(1, len(stages)) if any(stage.moved for stage in stages[at : at + 2])]
        kept = [0, *kept] if stages[0].moved else kept
        written = [Stage(self._written(document, stages[at].data, at), stages[at].moved) for at in kept]
        return [*written, Stage(data, {})]

    def _migrated(self, document: Document) -> Table | None:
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
                return self._finished(self.lineage.expanded(document))
            except _Failed:
                return None
        return None

    def _finished(self, document: Document) -> Table:
        end = len(self._steps)
        data = self._without_implied(document, self._written(document, self._stage(document, end).data, end))
        # A file that states no version may be of any, which is safe only if the steps leave it alone.
        if "version" not in document.data and not is_same_data(data, self._names.before_steps(document).data):
            raise self._unversioned(document)
        stamp = {"version": self.scope.migrations.version}
        return {"kind": "scene", **stamp} | self._names.with_scopes_renewed(document, data) | stamp

    def _unversioned(self, document: Document) -> _Failed:
        latest = self.scope.migrations.version
        hint = (
            f"if it is new, add `version = {latest}`; if it is older than the first migration, add `version = 0`; "
            "`cinder migrate --assume-version N` does that for every scene that has none"
        )
        self._fault(document, Code.MIGRATION, "the scene has no `version`, and a migration would change it", hint)
        return _Failed()

    def _note(self, document: Document) -> None:
        latest = self.scope.migrations.version
        if "version" in document.data or not latest:
            message = (
                f"the scene has version {document.data.get('version', 0):g}, and was migrated to {latest} in memory"
            )
            self._fault(document, Code.MIGRATED, f"{message}; `cinder migrate` rewrites it")
        else:
            message = "the scene has no `version`, which it needs once a migration changes it"
            self._fault(document, Code.UNVERSIONED, message, f"add `version = {latest}`, or run `cinder migrate`")

    def _fault(self, document: Document, code: Code, message: str, hint: str = "") -> None:
        self._report.add(Diagnostic(code, message, document.locate(("version",)), hint))

    # The files at each step

    def _stage(self, document: Document, position: int) -> Stage:
        """The file before the step at this position in the chain."""
        if document not in self._stages:
            self._stages[document] = [Stage(*self._names.data_before_steps(document, self._pinned(document)))]
        stages = self._stages[document]
        while len(stages) <= position:
            step, data = self._steps[len(stages) - 1], stages[-1].data
            try:
                with self._opened(document):
                    is_due = not step.has_run_on(document.data)
                    stages.append(self._applied(document, len(stages) - 1, data) if is_due else Stage(data, {}))
            except (StepFault, TextError) as fault:
                if "version" not in document.data:
                    raise self._unversioned(document) from fault
                for stage in stages:
                    document = document.holding(*stage)
                where = document.locate(fault.keys if isinstance(fault, StepFault) else ("version",))
                message = f"migration {step.number} cannot be applied: {fault}"
                self._report.add(Diagnostic(Code.MIGRATION, message, where, f"the step is at {step.locate()}"))
                raise _Failed from fault
        return stages[position]

    def _applied(self, document: Document, position: int, data: Table) -> Stage:
        step = self._steps[position]
        data = self._with_implied(document, position, data)
        editing = Editing(self, document, position, self._readings, data, editable(data))
        moved = _apply(step, editing)
        if step.source.component in (implied := self._implied.get(document, set())):
            implied |= table_at(editing.new, RESOURCES).keys() - table_at(data, RESOURCES).keys()
        return Stage(editing.new, moved)

    @contextmanager
    def _opened(self, document: Document) -> Iterator[None]:
        self._open.append(document)
        try:
            yield
        finally:
            self._open.pop()

    def file(self, document: Document, position: int) -> FileAtStep:
        ahead = [step for step in self._steps[position:] if step.has_run_on(document.data)]
        return FileAtStep(self._stage(document, position).data, ahead, self._readings.exists)

    def outline(self, document: Document, position: int, data: Table) -> Outline:
        def prefab(holder: Document, text: str) -> Outline | None:
            found = self.lineage.named(holder, text)
            if found is None or found in self._open or len(self._open) > MAX_DEPTH:
                return None
            if (found, position) not in self._outlines:
                own = self._stage(found, position).data
                with self._opened(found):
                    self._outlines[found, position] = self.outline(found, position, own)
            return self._outlines[found, position]

        bases = [base for base in self.lineage.layers(document)[:0:-1] if base not in self._open]
        return Outline(
            [*((base, self._stage(base, position).data) for base in bases), (document, data)], prefab, self._model_key
        )

    # Values as steps hold them, and as files do

    def _had(self, document: Document, position: int) -> list[Step]:
        return [step for at, step in enumerate(self._steps) if at < position or step.has_run_on(document.data)]

    def _pinned(self, document: Document) -> Table:
        data: Table = document.data
        if data.get("snapshot") is True and "extends" not in data:
            return data
        had = self._had(document, 0)
        position = next((at for at, step in enumerate(self._steps) if not step.has_run_on(data)), len(self._steps))
        return _mapped(data, lambda keys, value: self._readings.pinned(keys, value, had, position))

    def _written(self, document: Document, data: Table, position: int) -> Table:
        had = self._had(document, position)

        def written(keys: Keys, value: Any) -> Any:
            place, is_last = Place(str(keys[-2]), str(keys[-1])), position == len(self._steps)
            if value is UNSET:
                return self._readings.default(place, position) if is_last else UNSET
            if is_last and isinstance(value, str) and self._readings.is_text(place, position):
                return unpinned(value)  # it only looked like an expression
            return self._readings.written(keys, value, had)

        return _mapped(data, written)

    # A resource exists even if no file mentions it

    def _with_implied(self, document: Document, position: int, data: Table) -> Table:
        step = self._steps[position]
        name, resources = step.source.component, data.get("resources", {})
        if step.op != "set_field" or data.get("snapshot") or not isinstance(resources, dict):
            return data
        if not self._readings.is_resource(name, position):
            return data
        outline = self.outline(document, position, data)
        bases = [self.file(base, position) for base in outline.files[:-1]]
        if name in resources or any(base.presence(RESOURCES, name).value for base in bases):
            return data
        if len(outline.roots) == 1 and not any(table_at(each.data, RESOURCES) for each in bases) and not resources:
            return data  # it may be a prefab, which cannot set resources
        self._implied.setdefault(document, set()).add(name)
        return data | {"resources": resources | {name: {}}}

    def _without_implied(self, document: Document, data: Table) -> Table:
        """They are kept only where the steps give them something other than today's default."""
        if not (implied := self._implied.get(document)):
            return data
        resources = {}
        for name, table in table_at(data, RESOURCES).items():
            if name in implied and isinstance(table, dict):
                defaults = {key: self._readings.default(Place(name, key), len(self._steps)) for key in table}
                table = {key: value for key, value in table.items() if value != defaults[key]}
            if table or name not in implied:
                resources[name] = table
        rest = {key: value for key, value in data.items() if key != "resources" or key in document.data}
        return rest | {"resources": resources} if resources or "resources" in rest else rest


def _apply(step: Step, editing: Editing) -> Mapping[Keys, Keys]:
    """Returns the keys that it renamed, with what they were."""
    if step.op == "call":
        call(step, editing)
    elif step.op == "set_field":
        set_field(step, editing)
    else:
        return rearrange(step, editing)
    return {}


def is_same_data(first: Table, second: Table) -> bool:
    return first == second or repr(first) == repr(second)  # which takes NaN for NaN


def _mapped(data: Table, change: Callable[[Keys, Any], Any]) -> Table:
    """With a change to each field that is not a plain number. One that is changed to `UNSET` is left out."""
    result = editable(data)
    for keys, table in tables_of(data):
        for component, fields in table.items():
            if isinstance(fields, dict) and not _PLAIN.issuperset(map(type, fields.values())):
                changed = {
                    name: value if type(value) in _PLAIN else change((*keys, component, name), value)
                    for name, value in fields.items()
                }
                kept = {name: value for name, value in changed.items() if value is not UNSET}
                put(result, keys, table_at(result, keys) | {component: kept})
    return result
