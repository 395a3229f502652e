"""Expressions that read a running game: `player.Transform.position.z`, `Score.total`, `count(Coin)`, `exists(gate)`."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from cinder.core.errors import suggest
from cinder.ecs import fields
from cinder.ecs.component import Component, Record, Registry, Resource, bare_name, fields_of
from cinder.manifest.diagnostics import Code
from cinder.manifest.expression import Expression, compile_expression
from cinder.manifest.functions import NUMERIC, Kind
from cinder.manifest.grammar import MAX_LENGTH, TextError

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

NameCheck = Callable[[str], str | None]
"""Gives a hint if no entity can have this name."""


class Reference(NamedTuple):
    """Classes are held by name, since every App imports the game's code for itself."""

    text: str
    offset: int
    kind: Kind
    form: str
    """`field`, or the function: `count`, `exists`, `visible` or `text`."""
    name: str = ""
    """Of an entity or an element of the UI. A resource's field has none."""
    record: str = ""
    field: str = ""
    choices: Sequence[str] = ()


@dataclass(frozen=True)
class GameExpression:
    text: str
    expression: Expression
    references: Mapping[str, Reference]
    """By the name that stands for each in `expression`."""


def compile_game_expression(
    text: str,
    registry: Registry,
    variables: Mapping[str, Kind],
    *,
    wanted: Sequence[Kind],
    check_name: NameCheck,
    elements: Collection[str] | None,
    choices: Mapping[str, Sequence[Any]],
) -> GameExpression:
    """Raises `TextError`. Each reference gives way to a name of the same length, so that offsets stay true."""
    references: dict[str, Reference] = {}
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
        expression = compile_expression(plain, {**variables, **kinds}, wanted, choices=known.get)
    except TextError as error:
        message = re.sub(r"`(_\w+)`", lambda m: f"`{getattr(references.get(m[1]), 'text', m[1])}`", str(error))
        hint = "a field is read as `entity.Component.field` or `Resource.field`" if "`_" in error.hint else error.hint
        raise TextError(message, error.offset, hint, error.code) from None
    return GameExpression(text, expression, references)


def _reference(match: re.Match[str], registry: Registry, check_name: NameCheck) -> Reference:
    if counted := match["counted"]:
        _kind(counted, Component, registry, match.start("counted"))
        return Reference(match[0], match.start(), Kind.NUMBER, "count", record=counted)
    if match["sought"]:
        return Reference(match[0], match.start(), Kind.BOOL, "exists", _entity_name(match, "sought", check_name))
    head, (first, *rest), start = match["head"], match["members"].split(".")[1:], match.start("members") + 1
    if registry.spelling(head) in registry.names(Resource) or (not rest and not registry.get(first)):
        if not bare_name(head)[0].isupper():
            hint = "a field is read as `entity.Component.field`, `Resource.field` or `settings.NAME`"
            raise TextError(f"unknown name `{match[0]}`", match.start(), hint)
        kind, choices = _field(_kind(head, Resource, registry, match.start()), first, start)
        return Reference(f"{head}.{first}", match.start(), kind, "field", "", head, first, choices)
    component, entity = _kind(first, Component, registry, start), _entity_name(match, "head", check_name)
    if not rest:
        raise TextError(f"`{match[0]}` needs a field", match.end(), suggest("", fields_of(component)))
    kind, choices = _field(component, rest[0], start + len(first) + 1)
    return Reference(f"{head}.{first}.{rest[0]}", match.start(), kind, "field", entity, first, rest[0], choices)


def names_element(name: str, elements: Collection[str]) -> bool:
    """A repeat has its number, as in `slot[2]`."""
    return name in elements or re.sub(r"(\[\d+\])+$", "", name) in elements


def _element(match: re.Match[str], elements: Collection[str] | None) -> Reference:
    """`elements` is None where the UI has a fault."""
    name = match["element"][1:-1] if match["element"][0] in "'\"" else match["element"]
    if elements is not None and not names_element(name, elements):
        message = f"unknown UI element `{name}`"
        raise TextError(message, match.start("element"), suggest(name, elements), Code.UNKNOWN_NAME)
    kind = Kind.BOOL if match["asked"] == "visible" else Kind.STRING
    return Reference(match[0], match.start(), kind, match["asked"], name)


def _entity_name(match: re.Match[str], group: str, check_name: NameCheck) -> str:
    if quoted := re.search(_STRING, match[group]):
        return quoted[0][1:-1]
    if hint := check_name(match[group]):
        raise TextError(f"unknown entity `{match[group]}`", match.start(group), hint, Code.UNKNOWN_NAME)
    return match[group]


def _kind(name: str, base: type[Record], registry: Registry, offset: int) -> type[Record]:
    kind = registry.get(name)
    if kind is None or not issubclass(kind, base):
        message = f"unknown {base.__name__.lower()} `{name}`"
        raise TextError(message, offset, registry.hint(name, base), Code.UNKNOWN_COMPONENT)
    return kind


def _field(kind: type[Record], name: str, offset: int) -> tuple[Kind, Sequence[str]]:
    """Its type in an expression, and any choices."""
    if (field := fields_of(kind).get(name)) is None:
        raise TextError(
            f"{kind.__name__} has no field `{name}`", offset, suggest(name, fields_of(kind)), Code.UNKNOWN_FIELD
        )
    if isinstance(field, fields.Bool):
        return Kind.BOOL, ()
    if isinstance(field, fields.Entity | fields.String | fields.Enum):
        return Kind.STRING, getattr(field, "choices", ())
    if isinstance(field, fields.FixedArray) and not (field.item.computable and field.shape in ((2,), (3,), (4,))):
        raise TextError(f"`{field.label}` is an array, which an expression cannot hold", offset)
    if field.shape not in ((), (2,), (3,), (4,)):
        raise TextError(f"`{field.label}` has more numbers than an expression can hold", offset)
    return NUMERIC[max(field.shape, default=1) - 1], ()
