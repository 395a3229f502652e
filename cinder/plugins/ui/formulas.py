"""Compiles the values of a UI that can change: numbers, colours, and text with `{expressions}` in it."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from cinder.extend import Expression, Kind, TextError, color_from_hex, compile_expression
from cinder.plugins.ui.names import Names, plain
from cinder.plugins.ui.plan import Color, Formula

_PIECE = re.compile(r"""\{\{|\}\}|\{((?:'[^']*'|"[^"]*"|[^{}:'"])*)(?::([^{}]*))?\}|[{}]""")
_SPEC = re.compile(r"([^{}]?[<>^])?[-+ ]?\d{0,2},?(\.\d{1,2})?[dfeg%]?")
_MAGENTA = (1.0, 0.0, 1.0, 1.0)


def expression(text: str, names: Names, wanted: Sequence[Kind], start: int = 0) -> Expression:
    """Raises `TextError`. `start` is where the text stands in a longer one."""
    try:
        return compile_expression(text, names, wanted, choices=names.choices)
    except TextError as error:
        unknown = re.fullmatch(r"unknown name `(.*)`", str(error))
        hint = names.hint(unknown[1]) if unknown else error.hint
        raise TextError(str(error), start + error.offset, hint, error.code) from None


def clamped(number: float, low: float, high: float) -> float:
    """NaN counts as 0."""
    return min(max(number if number == number else 0.0, low), high)


def as_color(value: Any) -> Color:
    """Of `#rrggbb` or linear numbers. A string from an expression may be neither, and is shown as magenta."""
    numbers = (color_from_hex(value) or _MAGENTA) if isinstance(value, str) else value
    red, green, blue, alpha = (clamped(number, 0.0, 1.0) for number in (*numbers, 1.0)[:4])
    return red, green, blue, alpha


def shown(value: Any, spec: str = "") -> str:
    """Numbers have up to two decimals unless `spec`, one of Python's, says otherwise."""
    if isinstance(value, list | tuple):
        return ", ".join(shown(each, spec) for each in value)
    if isinstance(value, str | bool):
        return format(str(value).lower() if isinstance(value, bool) else value, spec)
    if spec.endswith("d"):
        return format(value // 1 + 0.0, spec[:-1] + ".0f")
    return format(value + 0.0, spec) if spec else f"{round(value, 2) + 0.0:.2f}".rstrip("0").rstrip(".")


def template(text: str, names: Names) -> tuple[str, Formula | None]:
    """The literal parts of the text, and a formula for the whole if it has others. Raises `TextError`."""
    parts: list[str | tuple[Expression, str]] = []
    end = 0
    for piece in _PIECE.finditer(text):
        parts.append(text[end : piece.start()])
        end = piece.end()
        if piece[0] in ("{", "}"):
            hint = "a value is written `{Score.points}`, and a brace itself `{{` or `}}`"
            raise TextError(f"this `{piece[0]}` has no partner", piece.start(), hint)
        parts.append(piece[0][0] if piece[1] is None else _field(piece, names))
    parts.append(text[end:])

    def fill(values: Mapping[str, Any]) -> str:
        return "".join(part if isinstance(part, str) else shown(plain(part[0](values)), part[1]) for part in parts)

    literals = [part for part in parts if isinstance(part, str)]
    return "".join(literals), fill if len(literals) < len(parts) else None


def _field(piece: re.Match[str], names: Names) -> tuple[Expression, str]:
    value, spec = expression(piece[1], names, (), piece.start(1)), piece[2] or ""
    try:
        if not _SPEC.fullmatch(spec):
            raise ValueError
        shown(1.0 if value.kind.width else "", spec)
    except ValueError:
        hint = "formats look like `.1f`, `02d`, `,d` or `.0%`"
        raise TextError(f"`{spec[:20]}` is not a format for {value.kind.value}", piece.start(2), hint) from None
    return value, spec
