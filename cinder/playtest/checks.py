"""Expressions that read a running game: `player.Transform.position.z`, `Score.total`, `count(Coin)`, `exists(gate)`."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cinder.core.errors import CinderError, suggest
from cinder.ecs import fields
from cinder.ecs.component import Component, Record, Registry, Resource, bare_name, fields_of
from cinder.ecs.entity import Entity
from cinder.manifest.diagnostics import Code
from cinder.manifest.expression import Expression, compile_expression
from cinder.manifest.functions import NUMERIC, Kind
from cinder.manifest.grammar import MAX_LENGTH, TextError

if TYPE_CHECKING:
    from cinder.app.app import App

_WORD = r"[^\W\d]\w*"
_CLASS = rf"(?:{_WORD}:)?{_WORD}"
_PART = rf"{_WORD}(?:\[\d+\])?"
_STRING = r"""'[^']*'|"[^"]*" """.strip()
_ENTITY = rf"entity\(\s*(?:{_STRING})\s*\)|{_PART}(?:/{_PART})*"
_REFERENCE = re.compile(
    rf"{_STRING}|(?<![\w.])(?:count\(\s*(?P<counted>{_CLASS})\s*\)|exists\(\s*(?P<sought>{_STRING}|{_ENTITY})\s*\)"
    rf"|(?P<asked>visible|text)\(\s*(?P<element>{_STRING}|{_WORD}(?:/{_WORD})*(?:\[\d+\])*)\s*\)"
    rf"|(?P<head>{_WORD}:{_WORD}|{_ENTITY})(?P<members>(?:\.{_CLASS})+)|\w+)"
)

Read = Callable[["App"], Any]
NameCheck = Callable[[str], str | None]
"""Gives a hint if no entity can have this name."""


class _Reference(NamedTuple):
    text: str
    kind: Kind
    read: Read
    choices: Sequence[str] = ()


@dataclass(frozen=True)
class Check:
    text: str
    _expression: Expression
    _references: Mapping[str, _Reference]
    """By the name that stands for each in the expression."""

    @property
    def reads_ui(self) -> bool:
        return any(name.partition(".")[0] in ("ui", "menu", "focus") for name in self._expression.names)

    def holds(self, app: "App", variables: Mapping[str, Any]) -> bool:
        """False while an entity, a component or a text that it reads is absent."""
        try:
            values = {name: reference.read(app) for name, reference in self._references.items()}
        except CinderError:
            return False
        return bool(self._expression({**variables, **values}))

    def values(self, app: "App", variables: Mapping[str, Any]) -> list[str]:
        """A line for everything that it reads."""
        lines = []
        for reference in self._references.values():
            try:
                lines.append(f"{reference.text} = {shown(reference.read(app))}")
            except CinderError as error:
                lines.append(f"{reference.text}: {error}")
        lines += [f"{name} = {shown(variables[name])}" for name in sorted(self._expression.names & variables.keys())]
        return list(dict.fromkeys(lines))


def shown(value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, str):
        return repr(str(value))
    return f"[{', '.join(map(shown, value))}]" if np.ndim(value) else f"{value + 0.0:.7g}"


def compile_check(
    text: str,
    registry: Registry,
    variables: Mapping[str, Kind],
    *,
    check_name: NameCheck,
    elements: Collection[str] | None,
    choices: Mapping[str, Sequence[Any]],
) -> Check:
    """Raises `TextError`. Each reference gives way to a name of the same length, so that offsets stay true."""
    references: dict[str, _Reference] = {}
    roots = {name.partition(".")[0] for name in variables}

    def replaced(match: re.Match[str]) -> str:
        is_variable = match["head"] in roots and not registry.get(match["members"].split(".")[1])
        if is_variable or not (match["counted"] or match["sought"] or match["asked"] or match["head"]):
            return match[0]
        reference = _element(match, elements) if match["asked"] else _reference(match, registry, check_name)
        name = f"_{np.base_repr(len(references), 36)}".ljust(len(reference.text), "_")
        references[name] = reference
        return name + match[0][len(reference.text) :]

    plain = _REFERENCE.sub(replaced, text) if len(text) <= MAX_LENGTH else text
    kinds = {name: reference.kind for name, reference in references.items()}
    known = {**choices, **{name: reference.choices for name, reference in references.items()}}
    try:
        return Check(
            text, compile_expression(plain, {**variables, **kinds}, [Kind.BOOL], choices=known.get), references
        )
    except TextError as error:
        message = re.sub(r"`(_\w+)`", lambda m: f"`{getattr(references.get(m[1]), 'text', m[1])}`", str(error))
        hint = "a field is read as `entity.Component.field` or `Resource.field`" if "`_" in error.hint else error.hint
        raise TextError(message, error.offset, hint, error.code) from None


def _reference(match: re.Match[str], registry: Registry, check_name: NameCheck) -> _Reference:
    """Classes are looked up by name when they are read, since every App imports the game's code for itself."""
    if counted := match["counted"]:
        _kind(counted, Component, registry, match.start("counted"))
        return _Reference(
            match[0], Kind.NUMBER, lambda app: sum(each.count for each in app.world.matching((_own(app, counted),)))
        )
    if match["sought"]:
        sought = _entity_name(match, "sought", check_name)
        return _Reference(match[0], Kind.BOOL, lambda app: app.world.names.find(sought) is not None)
    head, (first, *rest), start = match["head"], match["members"].split(".")[1:], match.start("members") + 1
    if registry.spelling(head) in registry.names(Resource) or (not rest and not registry.get(first)):
        if not bare_name(head)[0].isupper():
            hint = "a field is read as `entity.Component.field`, `Resource.field` or `settings.NAME`"
            raise TextError(f"unknown name `{match[0]}`", match.start(), hint)
        kind = _kind(head, Resource, registry, match.start())
        return _field(f"{head}.{first}", kind, start, lambda app: app.world.resource(_own(app, head)))
    kind, entity = _kind(first, Component, registry, start), _entity_name(match, "head", check_name)
    if not rest:
        raise TextError(f"`{match[0]}` needs a field", match.end(), suggest("", fields_of(kind)))
    text = f"{head}.{first}.{rest[0]}"
    return _field(text, kind, start + len(first) + 1, lambda app: app.world.entity(entity)[_own(app, first)])


def names_element(name: str, elements: Collection[str]) -> bool:
    """A repeat has its number, as in `slot[2]`."""
    return name in elements or re.sub(r"(\[\d+\])+$", "", name) in elements


def _element(match: re.Match[str], elements: Collection[str] | None) -> _Reference:
    """`elements` is None where the UI has a fault."""
    name = match["element"][1:-1] if match["element"][0] in "'\"" else match["element"]
    if elements is not None and not names_element(name, elements):
        message = f"unknown UI element `{name}`"
        raise TextError(message, match.start("element"), suggest(name, elements), Code.UNKNOWN_NAME)
    if match["asked"] == "visible":
        return _Reference(match[0], Kind.BOOL, lambda app: app.ui.visible(name))
    return _Reference(match[0], Kind.STRING, lambda app: app.ui.text(name))


def _entity_name(match: re.Match[str], group: str, check_name: NameCheck) -> str:
    if quoted := re.search(_STRING, match[group]):
        return quoted[0][1:-1]
    if hint := check_name(match[group]):
        raise TextError(f"unknown entity `{match[group]}`", match.start(group), hint, Code.UNKNOWN_NAME)
    return match[group]


def _name_of(entity: Entity | None) -> str:
    return (entity.name or "") if entity is not None and entity.alive else ""


def _own(app: "App", name: str) -> Any:
    return app.world.registry.get(name)


def _kind(name: str, base: type[Record], registry: Registry, offset: int) -> type[Record]:
    kind = registry.get(name)
    if kind is None or not issubclass(kind, base):
        message = f"unknown {base.__name__.lower()} `{name}`"
        raise TextError(message, offset, registry.hint(name, base), Code.UNKNOWN_COMPONENT)
    return kind


def _field(text: str, kind: type[Record], offset: int, holder: Read) -> _Reference:
    name = text.rpartition(".")[2]
    if (field := fields_of(kind).get(name)) is None:
        raise TextError(
            f"{kind.__name__} has no field `{name}`", offset, suggest(name, fields_of(kind)), Code.UNKNOWN_FIELD
        )

    def read(app: "App") -> Any:
        return getattr(holder(app), name)

    if isinstance(field, fields.Entity):
        return _Reference(text, Kind.STRING, lambda app: _name_of(read(app)))
    if isinstance(field, fields.Bool | fields.String | fields.Enum):
        return _Reference(
            text, Kind.BOOL if isinstance(field, fields.Bool) else Kind.STRING, read, getattr(field, "choices", ())
        )
    if isinstance(field, fields.FixedArray) and not (field.item.computable and field.shape in ((2,), (3,), (4,))):
        raise TextError(f"`{field.label}` is an array, which an expression cannot hold", offset)
    if field.shape not in ((), (2,), (3,), (4,)):
        raise TextError(f"`{field.label}` has more numbers than an expression can hold", offset)
    if isinstance(field, fields.Int):
        return _Reference(text, Kind.NUMBER, read)
    # By way of the shortest decimal, so that a float32 written as 0.1 equals 0.1.
    numeric = NUMERIC[max(field.shape, default=1) - 1]
    return _Reference(text, numeric, lambda app: np.array(read(app), field.dtype).astype(str).astype(float))
