"""The names by which a UI, a timeline or a binding reaches the running game, with their types."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from cinder.core.errors import CinderError, suggest
from cinder.ecs import fields
from cinder.ecs.component import Component, Record, Registry, Resource, fields_of, imported_class
from cinder.ecs.fields import Field
from cinder.ecs.transform import WorldTransform
from cinder.manifest.expression import Expression, compile_expression, kinds_of
from cinder.manifest.functions import Kind, kind_of
from cinder.manifest.grammar import TextError
from cinder.project.state_rules import TIME_SCALE
from cinder.scene.content import Content
from cinder.scene.tables.library import TABLE

UI_PREFIX = "ui."
_GENERAL = "names look like `state`, `settings.fog`, `ui.page`, `Score.points` or `player.Health.current`"


@dataclass(frozen=True, kw_only=True)
class ProjectNames:
    """What a project declares. `content.plan(ProjectNames)` finds it."""

    registry: Registry
    variables: Mapping[str, Any]
    choices: Mapping[str, Sequence[Any]]
    actions: Mapping[str, int]
    """Each with its number of axes."""
    has_entity: Callable[[str], bool]
    """Whether the game could ever have one of this name."""
    has_code: bool
    """Whether it may run Python of its own, or a plug-in's."""


class SharedValues:
    """A plan whose plug-in has values under `ui.`."""

    def declared(self, content: Content) -> Mapping[str, Any] | None:
        """Their first values by whole name, or None if a fault hides them."""
        raise NotImplementedError


class Step(NamedTuple):
    kind: type[Record]
    field: Field
    table: str = ""
    """If the step starts from the name of a row."""


class Path(NamedTuple):
    """`Score.points`, `door.Transform.position` or `it.Item.kind.price`. Entity and row fields lead on."""

    root: str
    """An entity's name, a bound name such as `it`, or "" before a resource."""
    steps: tuple[Step, ...]
    field: Field


def row_class(content: Content, table: str) -> type[Record] | None:
    with suppress(CinderError):
        assets = content.assets
        kind: type[Record] = assets.value_of(assets.engine_kinds[TABLE](assets.path_of(table))).kind
        return kind
    return None


def path_of(name: str, registry: Registry, bound: Mapping[str, Field], content: Content) -> Path | None:
    def class_of(text: str, base: type[Record]) -> type[Record] | None:
        kind = registry.get(text) or imported_class(text, registry)
        return kind if kind and issubclass(kind, base) else None

    root, *rest = name.split(".")
    field, steps = bound.get(root, _ENTITY), []
    if root not in bound and rest and (kind := class_of(root, Resource)) and rest[0] in fields_of(kind):
        root, field = "", fields_of(kind)[rest.pop(0)]
        steps.append(Step(kind, field))
    while rest:
        table = field.table if isinstance(field, fields.Row) else ""
        if table:
            kind = row_class(content, table)
        else:
            kind = class_of(rest.pop(0), Component) if isinstance(field, fields.Entity) else None
        if not (kind and rest and rest[0] in fields_of(kind)):
            return None
        steps.append(Step(kind, field := fields_of(kind)[rest.pop(0)], table))
    return Path(root, tuple(steps), field) if steps or root in bound else None


_ENTITY = fields.Entity()


def plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def kind_of_field(field: Field) -> Kind | None:
    """An entity reads as its name, and an array of two to four numbers as a vector."""
    if isinstance(field, fields.Entity):
        return Kind.STRING
    if isinstance(field, fields.FixedArray) and not field.item.computable:
        return None
    return kind_of(plain(field.default))


class Names(Mapping[str, Kind]):
    """Any entity's name passes, since scenes come and go. `bound` has the type of `it` and the like."""

    def __init__(self, content: Content, more: Mapping[str, Any], bound: Mapping[str, Field] | None = None) -> None:
        self.content, self.project = content, content.plan(ProjectNames)
        self.bound = dict(bound or {})
        self.entities: set[str] = set()
        """Those that have been named."""
        self._kinds = kinds_of({**self.project.variables, **more})

    def path(self, name: str) -> Path | None:
        if name in self._kinds and name.partition(".")[0] not in self.bound:
            return None
        path = path_of(name, self.project.registry, self.bound, self.content)
        if path and path.root and path.root not in self.bound:
            self.entities.add(path.root)
        return path

    def __getitem__(self, name: str) -> Kind:
        if (kind := kind_of_field(path.field) if (path := self.path(name)) else self._kinds.get(name)) is None:
            raise KeyError(name)
        return kind

    def __iter__(self) -> Iterator[str]:
        return iter(self._kinds)

    def __len__(self) -> int:
        return len(self._kinds)

    def choices(self, name: str) -> Sequence[Any] | None:
        if path := self.path(name):
            return path.field.choices if isinstance(path.field, fields.Enum) else None
        return self.project.choices.get(name)

    def can_be_written(self, name: str) -> bool:
        if (path := self.path(name)) is None:
            return name in ("state", TIME_SCALE) or name.startswith(("settings.", UI_PREFIX))
        if not path.steps:
            return hasattr(path.field, "owner")  # an array's item, and not a query's entity or a table's row
        return path.steps[-1].kind is not WorldTransform and not path.steps[-1].table

    def hint(self, name: str) -> str:
        parts, known = name.split("."), [*self._kinds, *self.bound]
        above = self.path(owner := ".".join(parts[:-1]))
        if above and above.field.shape:
            return f"`{owner}` is set as a whole"
        if above and isinstance(above.field, fields.Row):
            known += [f"{owner}.{field}" for field in fields_of(row_class(self.content, above.field.table) or Record)]
        for kind in self.project.registry:
            if issubclass(kind, Resource) or (issubclass(kind, Component) and parts[2:]):
                owner = ".".join([*(() if issubclass(kind, Resource) else parts[:-2]), kind.__name__])
                known += [f"{owner}.{field}" for field in fields_of(kind)]
        nearest = suggest(name, known)
        return nearest if nearest.endswith("?") and f"`{name}`" not in nearest else _GENERAL

    def expression(self, text: str, wanted: Sequence[Kind] = (), start: int = 0) -> Expression:
        """Raises `TextError`. `start` is where the text stands in a longer one."""
        try:
            return compile_expression(text, self, wanted, choices=self.choices)
        except TextError as error:
            if unknown := re.fullmatch(r"unknown name `(.*)`", str(error)):
                raise TextError(str(error), start + error.offset, self.hint(unknown[1]), error.code) from None
            name = next(iter(re.findall(r"^\w+(?:\.\w+)+", text[error.offset :])), "")
            if name.partition(".")[0] in self.bound and name not in self and len(name.rpartition(".")[2]) > 1:
                raise TextError(f"unknown name `{name}`", start + error.offset, self.hint(name)) from None
            raise TextError(str(error), start + error.offset, error.hint, error.code) from None
