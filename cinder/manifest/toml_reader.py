"""TOML, parsed by toml-rs. Its own metadata has no positions for tables, so a small scanner finds them."""

import re
from itertools import chain
from pathlib import Path
from typing import Any

import toml_rs

from cinder.manifest.diagnostics import Code
from cinder.manifest.document import MAX_DEPTH, Document, Keys, Span, fault_at, too_deep
from cinder.manifest.typos import POINT, cause_near

# Groups are atomic, and not possessive, since Python before 3.11.5 matches those wrongly.
_STRING = (
    r'''"""(?>(?:[^"\\]++|\\.|"(?!""))*)"{3,5}|'{3}(?>(?:[^']++|'(?!''))*)'{3,5}'''
    r"""|"(?>(?:[^"\\\n]++|\\.)*)"|'[^'\n]*+\'"""
)
_TEXT = re.compile(  # a string may be left open, so that no quote starts a second search through the same text
    r'''"""(?>(?:[^"\\]++|\\.|"(?!""))*)"{0,5}|'{3}(?>(?:[^']++|'(?!''))*)'{0,5}'''
    r"""|"(?>(?:[^"\\\n]++|\\[^\n])*)"?|'[^'\n]*+'?|#[^\n]*+""",
    re.DOTALL,
)
_BRACKET = re.compile(r"[\[\]{}]")
_LONG_KEY = re.compile(rf"(?:\.[\w \t-]*+){{{MAX_DEPTH}}}")
_SPACE = re.compile(r"(?>(?:[\s,]++|#[^\n]*+)*)")
_KEY = re.compile(rf"[ \t]*+({_STRING}|[\w-]++)[ \t]*+(\.?)", re.DOTALL)
_SCALAR = re.compile(rf"{_STRING}|[^,\]}}#\n]++", re.DOTALL)

_HINTS = [
    (r"\d,\d", POINT),
    (r'"[^"]*\\[^"]*"', "a backslash in double quotes starts an escape; write paths with `/`"),
    (r"[\u201c\u201d\u2018\u2019]", "use straight quotes, not typographic ones"),
    (r"=\s*(True|False)\b", "write `true` and `false` in lower case"),
    (r"[=\[,]\s*-?\.\d", "a number needs a digit before its point, as in `0.5`"),
    (r"=\s*#[0-9a-fA-F]{6}", 'put a colour in quotes, as in "#ff8800"'),
    (r"^[^=\"']*[^\x00-\x7f]", 'put a key with accents in quotes, as in [entities."héros"]'),
]


def parse_toml(path: Path, text: str) -> Document:
    _refuse_deep_nesting(path, text)
    try:
        data = toml_rs.loads(text)
    except toml_rs.TOMLDecodeError as error:
        offset = len(text.encode()[: error.pos].decode(errors="ignore"))  # toml-rs counts bytes
        message = error.msg.rsplit("\n", 1)[-1]
        if message.startswith("duplicate key") and (key := _KEY.match(text, offset)):
            raise fault_at(path, text, offset, Code.DUPLICATE, f"duplicate key `{key[1]}`") from error
        line = Document(path, None, text).at(offset).text[:1000]
        hint = cause_near(text, offset) or next((hint for pattern, hint in _HINTS if re.search(pattern, line)), "")
        raise fault_at(path, text, offset, Code.SYNTAX, message, hint) from error
    except RecursionError as error:
        raise too_deep(path, text, 0) from error
    except ValueError as error:  # a date or an integer that Python cannot hold
        raise fault_at(path, text, 0, Code.SYNTAX, str(error)) from error
    if _is_too_deep(data):
        raise too_deep(path, text, 0)
    return Document(path, data, text, lambda: Scanner(text).scan())


def parse_value(text: str) -> Any:
    """A value typed on the command line: TOML if it parses, and otherwise the text itself."""
    source = f"value = {text}"
    _refuse_deep_nesting(Path("--set"), source)
    try:
        return toml_rs.loads(source)["value"]
    except ValueError:
        return text


def _refuse_deep_nesting(path: Path, text: str) -> None:
    """toml-rs overflows the stack on deep input, so depth is measured first."""
    bare = _TEXT.sub(lambda match: "_" * len(match[0]), text)
    if long_key := _LONG_KEY.search(bare):
        raise too_deep(path, text, long_key.start())
    depth = 0
    for bracket in _BRACKET.finditer(bare):
        depth = depth + 1 if bracket[0] in "[{" else max(depth - 1, 0)
        if depth > MAX_DEPTH:
            raise too_deep(path, text, bracket.start())


def _is_too_deep(data: dict[str, Any]) -> bool:
    """Headers, dotted keys and brackets add up, though each is within the limit."""
    level: list[Any] = [data]
    for _ in range(MAX_DEPTH + 1):
        inner = chain.from_iterable(each.values() if type(each) is dict else each for each in level)
        level = [each for each in inner if type(each) in (dict, list)]
    return bool(level)


class Scanner:
    """Finds the offset of every key and value in text that is known to be valid."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._at = 0
        self._spans: dict[Keys, Span] = {}
        self._last_item: dict[Keys, int] = {}  # for each [[array of tables]]

    def scan(self) -> dict[Keys, Span]:
        table: Keys = ()
        while char := self._next():
            if char == "[":
                table = self._header()
            else:
                self._pair(table)
        return self._spans

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str]:
        match = pattern.match(self._text, self._at)
        assert match, "the text has already been parsed"
        self._at = match.end()
        return match

    def _next(self) -> str:
        self._take(_SPACE)
        return self._text[self._at : self._at + 1]

    def _header(self) -> Keys:
        start = self._at
        brackets = 2 if self._text.startswith("[[", start) else 1
        self._at += brackets
        keys = self._keys(())
        self._at += brackets
        if brackets == 2:
            self._last_item[keys] = self._last_item.get(keys, -1) + 1
            keys = (*keys, self._last_item[keys])
            self._spans[keys] = Span(start, start)
        return keys

    def _keys(self, keys: Keys) -> Keys:
        while True:
            match = self._take(_KEY)
            keys = (*keys, parse_value(match[1]) if match[1][0] in "\"'" else match[1])
            self._key(keys, match)
            if not match[2]:
                return keys
            if keys in self._last_item:
                keys = (*keys, self._last_item[keys])

    def _key(self, keys: Keys, match: re.Match[str]) -> None:
        self._spans.setdefault(keys, Span(match.start(1), match.start(1)))

    def _pair(self, table: Keys) -> None:
        keys = self._keys(table)
        self._at += 1
        self._value(keys)

    def _value(self, keys: Keys) -> None:
        opening = self._next()
        self._spans[keys] = Span(self._spans[keys].key if keys in self._spans else self._at, self._at)
        if opening not in "[{":
            self._take(_SCALAR)
            return
        self._at += 1
        index = 0
        while self._next() not in "]}":
            if opening == "{":
                self._pair(keys)
            else:
                self._value((*keys, index))
                index += 1
        self._at += 1
