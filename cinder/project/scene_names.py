"""Compiles what a manifest says about one scene: expressions that read it, and the fields that it sets."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from cinder.core.errors import suggest
from cinder.ecs import fields
from cinder.ecs.component import Record, fields_of, is_derived
from cinder.ecs.fields import Field
from cinder.ecs.transform import Transform, WorldTransform
from cinder.manifest.diagnostics import Code, Location, ManifestError
from cinder.manifest.document import Keys
from cinder.manifest.expression import kinds_of
from cinder.manifest.functions import Kind
from cinder.manifest.grammar import TextError
from cinder.manifest.manifest import Manifest
from cinder.manifest.settings import SETTINGS_PREFIX, Settings, Variables
from cinder.project.live_names import ProjectNames
from cinder.project.overrides import setting_overrides
from cinder.project.references import GameExpression, NameCheck, compile_game_expression
from cinder.scene.content import Content
from cinder.scene.model_components import Model
from cinder.scene.table import SpawnTable

LOOK_AT = "look_at"
_SET_BY_PHYSICS = "Set by physics"
_AXES = {axis: number % 4 for number, axis in enumerate("xyzwrgba")}
_INDEX = re.compile(r"\[\d+\]$")


@dataclass(frozen=True, kw_only=True)
class Target:
    """Something to set: `door.Transform.position`, one number of it, `Score.total`, `settings.fog` or `state`."""

    text: str
    kind: Kind
    where: Location
    entities: tuple[str, ...] = ()
    """One name or, for the stem of a repeat, that of each."""
    record: str = ""
    field: str = ""
    axis: int | None = None
    choices: Sequence[Any] = ()


class Awaited(NamedTuple):
    """A component that the scene does not give an entity, and that the game's Python may add."""

    entity: str
    component: str
    keys: Keys
    where: Location


class SceneNames:
    """Faults go to the manifest's report, and give None. In a game that has Python of its own, an entity or a component
    that the scene lacks may still be spawned or added, so only a name that is written nowhere is refused."""

    def __init__(self, manifest: Manifest, content: Content, scene: Path | None) -> None:
        self.manifest, self.content, self.project = manifest, content, content.plan(ProjectNames)
        self.table: SpawnTable | None = None
        """None if the scene is missing or has a fault. Any name then passes."""
        self.awaited: list[Awaited] = []
        try:
            self.table = content.compile_scene(scene) if scene else None
        except ManifestError as error:
            manifest.report.add(*error.diagnostics)

    @cached_property
    def numbers(self) -> dict[str, int]:
        """Each entity's number in `table`, by name."""
        if (table := self.table) is None:
            return {}
        return {table.name_of(number): number for number in np.flatnonzero(~table.rows["removed"])[1:].tolist()}

    @cached_property
    def _repeats(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for name in filter(_INDEX.search, self.numbers):
            found.setdefault(_INDEX.sub("", name), []).append(name)
        return found

    def components_of(self, name: str) -> Mapping[type[Record], Mapping[str, Any]]:
        """What the scene gives an entity, with the fields that it sets."""
        for group in self.table.groups if self.table and name in self.numbers else ():
            if len(rows := np.flatnonzero(group.numbers == self.numbers[name])):
                return group.picked_values(rows[0])
        return {}

    def _is_node(self, name: str) -> bool:
        """Whether it may be a node of a model, of which a scene says little."""
        return any(Model in self.components_of(name[: slash.start()]) for slash in re.finditer("/", name))

    def _hint(self, name: str) -> str | None:
        if self.table is None or name in self.numbers or self._is_node(name):
            return None
        if name in self._repeats:
            return f"it is repeated, so write `{name}[0]`"
        if self.project.has_code and self.project.has_entity(re.split(r"[/\[]", name)[0]):
            return None
        return suggest(name, self.numbers)

    def _check(self, name: str, component: str, keys: Keys, offset: int = 0) -> None:
        """Raises `TextError`."""
        if hint := self._hint(name):
            raise TextError(f"unknown entity `{name}`", offset, hint, Code.UNKNOWN_NAME)
        kind = self.project.registry.get(component) if component else None
        if kind is None or name not in self.numbers or self._is_node(name):
            return
        own = self.components_of(name)
        if (needed := Transform if kind is WorldTransform else kind) in own:
            return
        if not self.project.has_code:
            has = ", ".join(sorted(each.__name__ for each in own)) or "no components"
            hint = f"it has {has}; to give it one, write `{needed.__name__} = {{}}` on it in the scene"
            raise TextError(f"`{name}` has no {kind.__name__}", offset, hint, Code.UNKNOWN_COMPONENT)
        self.awaited.append(Awaited(name, component, keys, self.manifest.locate(keys)))

    def entity(self, keys: Keys, name: str, *components: str) -> str | None:
        """A name, of an entity that must have these components."""
        try:
            for component in components or [""]:
                self._check(name, component, keys)
        except TextError as error:
            self.manifest.fault(error.code or Code.UNKNOWN_NAME, keys, str(error), error.hint)
            return None
        return name

    def entities(self, keys: Keys, name: str) -> tuple[str, ...]:
        """A name or, for the stem of a repeat, that of each."""
        return tuple(self._repeats.get(name) or filter(None, [self.entity(keys, name)]))

    def expression(
        self, keys: Keys, given: Any, wanted: Sequence[Kind], more: Mapping[str, Kind] = MappingProxyType({})
    ) -> GameExpression | None:
        """`given` is a playtest's expression, a number, a truth value, or a list of numbers and expressions."""
        try:
            compiled = self._compile(_text_of(given), wanted, more)
            for reference in compiled.references.values():
                if reference.name and reference.form == "field":
                    self._check(reference.name, reference.record, keys, reference.offset)
        except TextError as error:
            inside = error.offset if isinstance(given, str) else None
            self.manifest.fault(error.code or Code.EXPRESSION, keys, str(error), error.hint, inside=inside)
            return None
        return compiled

    def _compile(
        self, text: str, wanted: Sequence[Kind], more: Mapping[str, Kind], check_name: NameCheck | None = None
    ) -> GameExpression:
        return compile_game_expression(
            text,
            self.project.registry,
            {**kinds_of(self.project.variables), **more},
            wanted=wanted,
            check_name=check_name or self._hint,
            elements=(),
            choices=self.project.choices,
        )

    def target(self, keys: Keys, text: str, *, at_key: bool = False) -> Target | None:
        try:
            return self._target(text, keys, self.manifest.locate(keys, at_key=at_key))
        except TextError as error:
            self.manifest.fault(error.code or Code.UNKNOWN_NAME, keys, str(error), error.hint, at_key=at_key)
            return None

    def _target(self, text: str, keys: Keys, where: Location) -> Target:
        variables = kinds_of(self.project.variables)
        if text in variables and (text == "state" or text.startswith(SETTINGS_PREFIX)):
            return Target(text=text, kind=variables[text], where=where, choices=self.project.choices.get(text, ()))
        aims = text.endswith(f".Transform.{LOOK_AT}")
        read = text.removesuffix(LOOK_AT) + "position" if aims else text
        found = list(self._compile(read, (), {}, check_name=lambda name: None).references.values())
        rest = read.removeprefix(found[0].text) if found else ""
        if not (found and found[0].form == "field" and (not rest or (rest[0] == "." and rest[1:] in _AXES))):
            hint = "what is set is `entity.Component.field`, `Resource.field`, `settings.NAME` or `state`"
            raise TextError(f"`{text}` cannot be set", 0, hint, Code.CONFLICT)
        name, record = found[0].name, found[0].record
        entities = tuple(self._repeats.get(name, [name])) if name else ()
        for entity in entities[:1]:
            self._check(entity, record, keys)
        target = Target(
            text=text,
            kind=Kind.NUMBER if rest else found[0].kind,
            where=where,
            entities=entities,
            record=record,
            field=LOOK_AT if aims else found[0].field,
            axis=_AXES[rest[1:]] if rest else None,
            choices=found[0].choices,
        )
        self._check_writable(target)
        return target

    def _check_writable(self, target: Target) -> None:
        kind, field = self.project.registry.get(target.record), self.field_of(target)
        if kind is WorldTransform or (kind and is_derived(kind)):
            raise TextError(f"`{target.record}` can only be read", 0, "the engine works it out", Code.CONFLICT)
        if field is not None and field.doc.startswith(_SET_BY_PHYSICS) and field.name != "length":
            hint = "for a joint, set its `target` or its body's velocity" * (target.record.endswith("Joint"))
            raise TextError(f"physics sets `{field.label}`, so this would have no effect", 0, hint, Code.CONFLICT)
        if isinstance(field, fields.Entity):
            raise TextError(f"`{field.label}` names an entity, which cannot be set here", 0, "", Code.CONFLICT)
        if isinstance(field, fields.Quat) and target.axis is not None:
            hint = "give three angles, as in `vec3(0, 90, 0)`"
            raise TextError("a rotation is set as a whole", 0, hint, Code.CONFLICT)

    def check_settings(self) -> None:
        """The manifest's table `settings`, as overrides of the project's."""
        choices = {name.removeprefix(SETTINGS_PREFIX): list(each) for name, each in self.project.choices.items()}
        setting_overrides(self.manifest, Settings(Variables(self.project.variables), choices))

    def field_of(self, target: Target) -> Field | None:
        """None for a setting, the state and `look_at`."""
        kind = self.project.registry.get(target.record) if target.record else None
        return fields_of(kind).get(target.field) if kind else None


def _text_of(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_text_of, value))}]"
    return str(value).lower() if isinstance(value, bool) else str(value)
