"""Mistakes of typing and saving, which a parser either misses or describes by their effect."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from cinder.manifest.diagnostics import Code, Diagnostic
from cinder.manifest.document import Document, Keys

POINT = "decimals are written with a point, as in `0.5`"
NO_BREAK = "there is a no-break space here, as text from a web page has; type a plain one"
DECIMAL = re.compile(r"-?\d+,\d+")
_CAUSES = [
    (re.compile(r"\0.\0", re.DOTALL), "the file looks like UTF-16; save it as UTF-8"),
    (re.compile(r"^(<{7} |={7}$|>{7} )", re.MULTILINE), "the file has the marks of a merge conflict"),
    (re.compile(r"^```", re.MULTILINE), "remove the lines of ``` that came with the text when it was copied"),
    (re.compile(r"[=:\n][ ]*\xa0|\xa0[=:]"), NO_BREAK),
]
_UNSPACED = re.compile(r",\d")
_AMONG_SPACED = re.compile(r"(?<=[\[ ])-?\d++,\d++(?=, )|(?<=[,:] )-?\d++,\d++(?= ?[\]}])")
_OUTSIDE_TEXT = re.compile(r"""(?>(?:"(?>(?:[^"\\]|\\.)*)"|'[^']*+'|[^"'#])*)""")
_MOST = 20
_LEAST_BYTE = 16  # a smaller number may be meant to brighten a texture


def cause_near(text: str, offset: int) -> str:
    """A hint for a syntax error, or nothing."""
    near = text[max(offset - 200, 0) : offset + 80]
    return next((hint for pattern, hint in _CAUSES if pattern.search(near)), "")


def decimal_commas(document: Document) -> Iterator[Diagnostic]:
    """Those that parse. `[1, 0,5, 0]` passes for a colour or a quaternion, and a setting takes any type."""
    if not _UNSPACED.search(document.text):
        return
    for found in islice(_AMONG_SPACED.finditer(document.text), _MOST):
        where = document.at(found.start())
        if _OUTSIDE_TEXT.fullmatch(where.text, 0, where.column - 1):
            message = f"`{found[0][:40]}` is read as two numbers"
            yield Diagnostic(Code.DECIMAL_COMMA, message, where, f"{POINT}; for two, add a space")
    for keys in _decimal_texts(document.data.get("settings"), ("settings",)):
        if (where := document.locate(keys)).text[where.column - 1 : where.column] not in "\"'":
            yield Diagnostic(Code.DECIMAL_COMMA, f"`{keys[-1]}` is read as text", where, f"{POINT}; text takes quotes")


def _decimal_texts(value: object, keys: Keys) -> Iterator[Keys]:
    if isinstance(value, str) and DECIMAL.fullmatch(value):
        yield keys
    for key, item in value.items() if isinstance(value, dict) else ():
        yield from _decimal_texts(item, (*keys, key))


def hex_of_bytes(numbers: Sequence[Any], *, may_be_bright: bool = False) -> str:
    """A hint for a colour whose numbers run to 255, or "". No alpha passes 1, but the rest of a light's may."""
    if len(numbers) not in (3, 4) or not all(type(each) in (int, float) and each in range(256) for each in numbers):
        return ""
    alpha = [int(each) for each in numbers[3:] if each > 1]
    if not alpha and (may_be_bright or max(numbers) < _LEAST_BYTE):
        return ""
    return f'write "#{bytes([*map(int, numbers[:3]), *(each for each in alpha if each < 255)]).hex()}"'
