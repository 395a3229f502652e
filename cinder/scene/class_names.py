"""The names of classes in a scene's file, where more than one class can have a name.

A bare name means the class that wins today. A save must go on meaning the classes that it was written with, so its
`scopes` says whose each bare name was, where that is not what `_scope_by_default` gives.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from cinder.ecs.component import Registry, bare_name, fields_of, precedence
from cinder.manifest.binary import BinaryDocument
from cinder.manifest.columns import Block, Columnar
from cinder.manifest.diagnostics import Code, Diagnostic, Report
from cinder.manifest.document import ENGINE_SCOPE, SCENE_FORMAT, Document, Keys
from cinder.manifest.paths import Folders
from cinder.scene.migrations import Place, Step, followed, given_up_names

Table = dict[str, Any]
Renaming = Mapping[str, str]

PROJECT_SCOPE = "project"
"""Stands for the scope "" in a save."""
_IN_FORMAT_2 = frozenset(
    """AddedScene AnimationEvent Animator AudioListener AudioSource Camera CharacterController Collider CollisionEnter
    CollisionExit CurrentState DirectionalLight Environment GameTimer Joint Material Mesh Model ModelNode Morph
    ParticleEmitter PointLight RandomState RigidBody SaveFailed SpotLight Transform TriggerEnter TriggerExit UiEvent
    WorldTransform""".split()  # noqa: SIM905
)
"""The classes that the engine had before saves had `scopes`. This is part of the format, and never changes."""
_NOT_CLASSES = frozenset(("parent", "repeat", "prefab", "removed", "age", "read_by"))


def _scope_by_default(name: str) -> str:
    return ENGINE_SCOPE if name in _IN_FORMAT_2 else PROJECT_SCOPE


def is_save(document: Document) -> bool:
    return isinstance(document.data, dict) and document.data.get("snapshot") is True


def scopes_in(document: Document) -> dict[str, str]:
    """A save's `scopes`, less whatever the schema will refuse."""
    return {name: scope for name, scope in _table(document.data, "scopes").items() if isinstance(scope, str)}


def class_names(document: Document) -> set[str]:
    """As the file spells them."""
    names: set[str] = set()
    names.update(*_tables(document))
    return {name for name in names - _NOT_CLASSES if isinstance(name, str)}


class ClassNames:
    """Respells a file's classes, so that one class has one name in every file and migration."""

    def __init__(self, registry: Registry, *, steps: Sequence[Step], folders: Folders, report: Report) -> None:
        self._registry, self._steps, self._folders, self._report = registry, steps, folders, report
        self._given_up = given_up_names(steps)

    def check(self, document: Document) -> bool:
        """False after reporting that a save's class is gone, and that its name now means one which it shadowed."""
        due, is_sound = [step for step in self._steps if not step.has_run_on(document.data)], True
        for name, scope in scopes_in(document).items():
            if self._registry.get(f"{scope}:{name}") or followed(Place(name), due)[0] != Place(name):
                continue
            winner = self._registry.get(name)
            if winner and precedence(self._registry.scope_of(winner)) > precedence(_unspelt(scope)):
                whose = "the game's own" if scope == PROJECT_SCOPE else f"plug-in `{scope}`'s"
                message = f"the save has {whose} `{name}`, which is gone; that name now means another class"
                full = self._registry.full_name(winner)
                hint = f"add a migration with `remove_component`, or with `rename_component` to `{full}`"
                where = document.locate(("scopes", name), at_key=True)
                self._report.add(Diagnostic(Code.UNKNOWN_COMPONENT, message, where, hint))
                is_sound = False
        return is_sound

    def as_of_today(self, document: Document) -> Document:
        """For a file that needs no migration."""
        return self._respelt(document, self._renaming(document, keep_apart=set()))

    def before_steps(self, document: Document) -> Document:
        return self._respelt(document, self._renaming(document, keep_apart=self._given_up))

    def data_before_steps(self, document: Document, data: Table) -> tuple[Table, Mapping[Keys, Keys]]:
        """Also gives the keys that it renamed, with what they were."""
        return self._renamed(document, data, self._renaming(document, keep_apart=self._given_up))

    def after_steps(self, document: Document) -> Document:
        names = [name for name in class_names(document) if ":" in name]
        return self._respelt(document, _changes({name: self._registry.spelling(name) for name in names}))

    def with_scopes_renewed(self, document: Document, data: Table) -> Table:
        """A migrated save is written in today's names, and must say so."""
        if not is_save(document):
            return data
        scopes, before = dict[str, str](), scopes_in(document)
        for name in sorted(class_names(Document(document.path, data))):
            kind = None if ":" in name else self._registry.get(name)
            scope = _scope_to_record(name, kind, self._registry) if kind else before.get(name)
            scopes |= {name: scope} if scope else {}
        rest = {key: value for key, value in data.items() if key != "scopes" or scopes}
        return rest | {"format": SCENE_FORMAT, "scopes": scopes} if scopes else rest

    def _renaming(self, document: Document, *, keep_apart: set[str]) -> Renaming:
        registry, names, found = self._registry, class_names(document), {}
        for name in names:
            if ":" in name:
                found[name] = name if bare_name(name) in keep_apart else registry.spelling(name)
            elif is_save(document):
                found[name] = self._in_save(document, name, names)
            elif name in registry.contested:
                found[name] = registry.spelling(name, document.scope or self._folders.plugin_of(document.path))
        return _changes(found)

    def _in_save(self, save: Document, name: str, names: set[str]) -> str:
        scope = scopes_in(save).get(name, _scope_by_default(name))
        full, winner = f"{scope}:{name}", self._registry.held(name)
        if scope == PROJECT_SCOPE or full in names or winner is None or self._registry.full_name(winner) == full:
            return name
        given = {key for table in _tables(save) for key in _table(table, name)}
        if meant := self._registry.get(full):
            # With no `scopes`, the save may be older than the built-in class. Its fields tell, as it has all of them.
            is_winners = given - fields_of(meant).keys() or given == fields_of(winner).keys() != fields_of(meant).keys()
            return name if is_winners and "scopes" not in save.data else full
        return name if given <= fields_of(winner).keys() or name not in _event_names(save.data) else full

    def _respelt(self, document: Document, renaming: Renaming) -> Document:
        if not renaming:
            return document
        data, moved = self._renamed(document, document.data, renaming)
        if not isinstance(document, BinaryDocument):
            return document.holding(data, moved)
        names, blocks = document.entities
        blocks = [
            Block(rows, self._rekeyed(document, ("entities", names[rows[0]]), columns, renaming, {}))
            for rows, columns in blocks
        ]
        return BinaryDocument(document.path, data, Columnar(names, blocks))

    def _renamed(self, document: Document, data: Table, renaming: Renaming) -> tuple[Table, Mapping[Keys, Keys]]:
        if not renaming:
            return data, {}
        moved: dict[Keys, Keys] = {}

        def rekeyed(keys: Keys, table: Any) -> Any:
            return self._rekeyed(document, keys, table, renaming, moved) if isinstance(table, dict) else table

        data = dict(data)
        if entities := _table(data, "entities"):
            data["entities"] = {name: rekeyed(("entities", name), table) for name, table in entities.items()}
        if "resources" in data:
            data["resources"] = rekeyed(("resources",), data["resources"])
        if run := _table(data, "run"):
            data["run"] = _run_renamed(run, renaming)
            if events := _list(run, "events"):
                data["run"]["events"] = [rekeyed(("run", "events", at), each) for at, each in enumerate(events)]
        return data, moved

    def _rekeyed(
        self, document: Document, keys: Keys, table: Table, renaming: Renaming, moved: dict[Keys, Keys]
    ) -> Table:
        result: Table = {}
        for key, value in table.items():
            if (new := renaming.get(key, key)) in result:
                message = f"`{bare_name(key)}` is given twice, with its scope and without"
                where = document.locate((*keys, key), at_key=True)
                self._report.add(Diagnostic(Code.DUPLICATE, message, where, "both names mean the same class here"))
                continue
            result[new] = value
            if new != key:
                moved[*keys, new] = (*keys, key)
        return result


def with_scopes(data: Table, entities: Columnar, registry: Registry) -> Table:
    """Completes a save that is being written. Its events come with their full names."""
    events, scopes = _event_names(data), {}
    for name in sorted({*data["resources"], *(key for block in entities.blocks for key in block.columns)}):
        if ":" not in name and (kind := registry.held(name)) and (scope := _scope_to_record(name, kind, registry)):
            scopes[name] = scope
    shortened = {}
    for full in sorted(events):
        scope, _, name = full.rpartition(":")
        winner, has_rival = registry.held(name), any(bare_name(other) == name for other in events - {full})
        if scope and (has_rival or (winner and registry.full_name(winner) != full)):
            continue
        shortened[full] = name
        if (scope or PROJECT_SCOPE) != _scope_by_default(name):
            scopes[name] = scope or PROJECT_SCOPE
    if events:
        tables = [{shortened.get(key, key): value for key, value in each.items()} for each in data["run"]["events"]]
        data = data | {"run": data["run"] | {"events": tables}}
    return data | {"format": SCENE_FORMAT, "scopes": scopes} if scopes else data


def events_in_full(data: Table, registry: Registry) -> list[Table]:
    """A save's events under the full names of their classes, which need not be in the registry."""

    def in_full(name: str) -> str:
        if ":" in name or name in _NOT_CLASSES:
            return name
        if kind := registry.held(name):
            return registry.full_name(kind)
        scope = data.get("scopes", {}).get(name, _scope_by_default(name))
        return name if scope == PROJECT_SCOPE else f"{scope}:{name}"

    return [{in_full(key): value for key, value in each.items()} for each in data["run"].get("events", ())]


def _scope_to_record(name: str, kind: type, registry: Registry) -> str | None:
    scope = registry.scope_of(kind) or PROJECT_SCOPE
    return scope if scope != _scope_by_default(name) or (scope != ENGINE_SCOPE and registry.shadowed_by(kind)) else None


def _run_renamed(run: Table, renaming: Renaming) -> Table:
    """The parts of a save's `run` that have names among their values."""

    def field(label: str) -> str:
        name, dot, rest = label.rpartition(".")
        return renaming.get(name, name) + dot + rest

    def changed(items: list[Any], key: str, change: Any) -> list[Any]:
        return [each | {key: change(each[key])} if _has_text(each, key) else each for each in items]

    def words(text: str) -> str:
        return " ".join(renaming.get(name, name) for name in text.split())

    run, slots = dict(run), dict(_table(run, "slots"))
    if unseen := _list(run, "unseen"):
        run["unseen"] = changed(unseen, "component", words)
    if dangling := _list(slots, "dangling"):
        slots["dangling"] = changed(dangling, "field", field)
    if archetypes := _list(slots, "archetypes"):
        slots["archetypes"] = [words(each) if isinstance(each, str) else each for each in archetypes]
    return run | {"slots": slots} if slots else run


def _unspelt(scope: str) -> str:
    return "" if scope == PROJECT_SCOPE else scope


def _changes(renaming: Renaming) -> Renaming:
    return {old: new for old, new in renaming.items() if old != new}


def _event_names(data: Table) -> set[str]:
    events = _list(_table(data, "run"), "events")
    return {key for each in events if isinstance(each, dict) for key in each} - _NOT_CLASSES


def _tables(document: Document) -> Iterator[Table]:
    """Each whose keys are names of classes. The file has not been checked yet."""
    data = document.data
    if isinstance(document, BinaryDocument):
        yield from (block.columns for block in document.entities.blocks)
    found = [*_table(data, "entities").values(), _table(data, "resources"), *_list(_table(data, "run"), "events")]
    yield from (table for table in found if isinstance(table, dict))


def _table(holder: Any, key: str) -> Table:
    return holder[key] if isinstance(holder, dict) and isinstance(holder.get(key), dict) else {}


def _list(holder: Table, key: str) -> list[Any]:
    return holder[key] if isinstance(holder.get(key), list) else []


def _has_text(table: Any, key: str) -> bool:
    return isinstance(table, dict) and isinstance(table.get(key), str)
