"""Text with `{expressions}` in it, and its translations. A translation is only ever text: it is never compiled."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from cinder.core.math3d import color_from_text
from cinder.ecs import fields
from cinder.manifest.expression import Expression
from cinder.manifest.grammar import TextError
from cinder.project.live_names import Names, plain
from cinder.scene.content import Content

CATALOG = "<catalog>"
"""The name under which a template reads the present language's."""
ACCENT = "accent"
_PIECE = re.compile(r"""\{\{|\}\}|\{((?:'[^']*'|"[^"]*"|[^{}:'"])*)(?::([^{}]*))?\}|[{}]""")
_SPEC = re.compile(r"([^{}]?[<>^])?[-+ ]?\d{0,2},?(\.\d{1,2})?[dfeg%]?")


@dataclass(frozen=True, eq=False)
class Catalog:
    """One language. With no messages, it is the game's own."""

    messages: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """By the original, or its singular: one form, or each plural form."""
    form_of: Callable[[int], int] = lambda count: int(count != 1)
    path: Path | None = None

    def translated(self, text: str, plural: str | None = None, count: float = 1) -> str:
        whole = int(abs(count)) if count % 1 == 0 else 2  # most languages treat fractions as they do a few
        forms, number = self.messages.get(text, ()), 0 if plural is None else self.form_of(whole)
        return forms[number] if 0 <= number < len(forms) else text if plural is None or whole == 1 else plural


_OWN = Catalog()


@dataclass(frozen=True)
class Catalogs:
    """The plan of a project that has `locales`."""

    by_language: Mapping[str, Catalog]
    language: Expression
    folder: Path


def language_key(name: str) -> str:
    return name.lower().replace("-", "_")


def catalog_of(content: Content, variables: Mapping[str, Any]) -> Catalog:
    """`pt_BR` falls back on `pt`."""
    if (plan := content.hooks.find_plan(Catalogs)) is None:
        return _OWN
    name = language_key(str(plan.language(variables)))
    return plan.by_language.get(name) or plan.by_language.get(name.partition("_")[0]) or _OWN


class Placeholder(NamedTuple):
    text: str
    spec: str
    start: int

    @property
    def name(self) -> str:
        return "".join(self.text.split())


class Tint(NamedTuple):
    """`{color:red}`, or with None `{/color}`."""

    color: tuple[float, ...] | str | None


class Spans(str):
    """Text of which parts have colours of their own."""

    tints: tuple[tuple[int, Tint], ...] = ()
    """Each with the place from which it holds."""

    def __eq__(self, other: object) -> bool:
        return super().__eq__(other) is True and self.tints == getattr(other, "tints", ())

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__


@lru_cache(4096)
def pieces(text: str) -> tuple[str | Placeholder | Tint, ...]:
    """Raises `TextError`."""
    found: list[str | Placeholder | Tint] = []
    end = 0
    for piece in _PIECE.finditer(text):
        found.append(text[end : piece.start()])
        end = piece.end()
        if piece[0] in ("{", "}"):
            hint = "a value is written `{Score.points}`, and a brace itself `{{` or `}}`"
            raise TextError(f"this `{piece[0]}` has no partner", piece.start(), hint)
        if piece[1] is None:
            found.append(piece[0][0])
        elif piece[0] == "{/color}":
            found.append(Tint(None))
        elif piece[1] == "color" and (name := (piece[2] or "").strip()) and not _SPEC.fullmatch(name):
            if (color := color_from_text(name)) is None and name != ACCENT:
                raise TextError(f"`{name[:20]}` is not a colour", piece.start(2), "it is #rrggbb, a name or `accent`")
            found.append(Tint(tuple(color) if color else name))
        else:
            found.append(Placeholder(piece[1], piece[2] or "", piece.start(1)))
    return (*filter(lambda each: each != "", [*found, text[end:]]),)


def placeholders(*texts: str) -> list[Placeholder]:
    return [piece for text in texts for piece in pieces(text) if isinstance(piece, Placeholder)]


def is_format_for(spec: str, original: str) -> bool:
    """Whether a translation's format suits any value that its original's does."""
    return spec in ("", original) or (
        bool(_SPEC.fullmatch(spec)) and original[-1:] in tuple("dfeg%") and "." not in spec * spec.endswith("d")
    )


def has_words(text: str) -> bool:
    """Whether there is anything to translate."""
    try:
        return any(isinstance(piece, str) and any(map(str.isalpha, piece)) for piece in pieces(text))
    except TextError:
        return any(map(str.isalpha, text))


def shown(value: Any, spec: str = "") -> str:
    """Numbers have up to two decimals unless `spec`, one of Python's, says otherwise."""
    if isinstance(value, list | tuple):
        return ", ".join(shown(each, spec) for each in value)
    if isinstance(value, str | bool):
        return format(str(value).lower() if isinstance(value, bool) else value, spec)
    if spec.endswith("d"):
        return format(value // 1 + 0.0, spec[:-1] + ".0f")
    return format(value + 0.0, spec) if spec else f"{round(value, 2) + 0.0:.2f}".rstrip("0").rstrip(".")


def _joined(text: str, value_of: Callable[[Placeholder], str]) -> str:
    parts, tints, length = [], [], 0
    for piece in pieces(text):
        if isinstance(piece, Tint):
            tints.append((length, piece))
        else:
            parts.append(piece if isinstance(piece, str) else value_of(piece))
            length += len(parts[-1])
    if not tints:
        return "".join(parts)
    (spans := Spans("".join(parts))).tints = tuple(tints)
    return spans


def filled(text: str, values: Mapping[str, Any]) -> str:
    """For Python's messages. A placeholder that has no value stays as it is."""

    def value_of(piece: Placeholder) -> str:
        if piece.name not in values:
            return f"{{{piece.text}}}"
        value = plain(values[piece.name])
        return shown(value if isinstance(value, int | float | list | tuple) else str(value), piece.spec)

    try:
        return str(_joined(text, value_of))
    except TextError:
        return text


@dataclass(frozen=True, eq=False)
class Template:
    text: str
    parts: Mapping[str, tuple[Expression, bool]]
    """By a placeholder's name, with whether its value is a message too."""
    is_message: bool
    plural: str | None = None
    count: Callable[[Mapping[Any, Any]], float] | None = None

    @property
    def literal(self) -> str:
        return "".join(piece for piece in pieces(self.text) if isinstance(piece, str))

    def __call__(self, values: Mapping[Any, Any]) -> str:
        def value_of(piece: Placeholder) -> str:
            expression, is_message = self.parts[piece.name]
            value = plain(expression(values))
            return shown(values[CATALOG].translated(value) if is_message else value, piece.spec)

        catalog = values[CATALOG] if self.is_message else _OWN
        return _joined(catalog.translated(self.text, self.plural, self.count(values) if self.count else 1), value_of)


def template(text: str, names: Names, *, is_message: bool) -> Template:
    """Raises `TextError`."""
    parts = {}
    for piece in placeholders(text):
        value = names.expression(piece.text, (), piece.start)
        try:
            if not _SPEC.fullmatch(piece.spec):
                raise ValueError
            shown(1.0 if value.kind.width else "", piece.spec)
        except ValueError:
            message, hint = f"`{piece.spec[:20]}` is not a format for {value.kind.value}", "formats look like"
            raise TextError(message, piece.start + len(piece.text) + 1, f"{hint} `.1f`, `02d`, `,d` or `.0%`") from None
        path = names.path(piece.name) if is_message else None
        parts[piece.name] = value, path is not None and isinstance(path.field, fields.Message)
    is_translated = is_message and has_words(text) and names.content.hooks.find_plan(Catalogs) is not None
    return Template(text, parts, is_translated)
