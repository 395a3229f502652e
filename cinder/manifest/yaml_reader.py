"""YAML 1.2, built from ruamel's events so that depth and alias expansion are limited as they happen."""

import json
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError
from ruamel.yaml.scanner import Scanner

from cinder.manifest.diagnostics import Code, Diagnostic, ManifestError, Report
from cinder.manifest.document import MAX_BYTES, MAX_DEPTH, Document, Keys, Span, fault_at, too_deep
from cinder.manifest.dotted_keys import with_dotted_keys
from cinder.manifest.paths import BUILTIN_PREFIX, SCHEMA_FOLDER
from cinder.manifest.schema import schema_of
from cinder.manifest.typos import NO_BREAK, cause_near

# Plain scalars, by the core schema of YAML 1.2.
_WORDS: dict[str, Any] = {"": None, "~": None} | {
    spelling: value
    for word, value in [("null", None), ("true", True), ("false", False)]
    for spelling in (word, word.title(), word.upper())
}
_INTEGER = re.compile(r"[-+]?[0-9]{1,300}")
_RADIX = re.compile(r"0x[0-9a-fA-F]{1,200}|0o[0-7]{1,200}")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_NON_FINITE = re.compile(r"[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)")
_UNSPACED = re.compile(r"^[ -]*[\w.-]+:(?=[^\s/])", re.MULTILINE)
_ADD_SPACE = "YAML needs a space after the colon"
_CUT_CALL = re.compile(r"[ \t]*,[^\n]*\)")
_NO_VALUE = re.compile(r"\s*[,}]")
_BLANK = re.compile(r"[ \t]*+(#|$)", re.MULTILINE)


class _TabScanner(Scanner):
    """YAML allows a tab wherever it is not indentation. ruamel takes one only between brackets."""

    def scan_to_next_token(self) -> None:
        super().scan_to_next_token()
        while self.reader.peek() == "\t":
            text, at = self.reader.buffer, self.reader.pointer
            if not (_BLANK.match(text, at) or text[at - self.reader.column : at].strip()):
                return
            while self.reader.peek() in " \t":
                self.reader.forward()
            super().scan_to_next_token()


def yaml_parser() -> Any:
    yaml = YAML(typ="safe", pure=True)
    yaml.Scanner = _TabScanner
    return yaml


class _Node(NamedTuple):
    value: Any
    size: int  # about the bytes it would take if written out without aliases
    depth: int


def parse_yaml(path: Path, text: str, report: Report) -> Document:
    """Duplicate keys go to `report`, since the rest of the file can still be checked."""
    builder = _Builder(Document(path, None, text), report)
    try:
        data = builder.build()
    except MarkedYAMLError as error:
        offset = (error.problem_mark or error.context_mark).index
        hint = (
            "YAML is indented with spaces, not tabs" if text[offset : offset + 1] == "\t" else cause_near(text, offset)
        )
        if not hint and text[offset : offset + 1] == "." and text[offset - 1] in "\"'":
            hint = "YAML cannot go on with a dot after a name in quotes, so nest the rest under it"
        if not hint and re.search(r"^ *[\w.]+ = ", text[max(offset - 200, 0) : offset + 80], re.MULTILINE):
            hint = "YAML has a colon where TOML has `=`"
        if not hint and (slip := _UNSPACED.search(text, text.rfind("\n", 0, max(text.rfind("\n", 0, offset), 0)) + 1)):
            offset, hint = (slip.end(), _ADD_SPACE) if slip.start() <= offset else (offset, hint)
        raise fault_at(path, text, offset, Code.SYNTAX, str(error.problem or error.context), hint) from error
    except ReaderError as error:
        hint = cause_near(text, error.position)
        raise fault_at(path, text, error.position, Code.SYNTAX, "YAML does not allow this character", hint) from error
    except AssertionError as error:  # ruamel's way to refuse a version
        offset = max(text.find("%YAML"), 0)
        raise fault_at(path, text, offset, Code.SYNTAX, "this is not YAML 1.2", "remove the line") from error
    except (ValueError, OverflowError) as error:
        raise fault_at(path, text, builder.offset, Code.SYNTAX, "this escape names no character") from error
    document = Document(path, data, text, lambda: builder.spans)
    if isinstance(data, dict) and (dotted := builder.plain_keys - builder.quoted_keys):
        document.dotted, kind = dotted, str(data.get("kind")).removeprefix(BUILTIN_PREFIX)
        if kind in (each.stem for each in SCHEMA_FOLDER.glob("*.json")):
            return with_dotted_keys(document, _whole_schema(kind), report, is_engines=True)
    return document


@cache
def _whole_schema(kind: str) -> dict[str, Any]:
    """With the keys that built-in plug-ins add, although none is imported."""
    parts = sorted(Path(__file__).parents[1].glob(f"plugins/*/{kind}.schema.json"))
    own = schema_of(kind)
    return own | {"allOf": [*own.get("allOf", ()), *(json.loads(each.read_bytes()) for each in parts)]}


def _scalar(text: str) -> Any:
    if text in _WORDS:
        return _WORDS[text]
    if _INTEGER.fullmatch(text):
        return int(text)
    if _RADIX.fullmatch(text):
        return int(text, 0)
    if _FLOAT.fullmatch(text):
        return float(text)
    return float(text.replace(".", "")) if _NON_FINITE.fullmatch(text) else text


class _Builder:
    def __init__(self, source: Document, report: Report) -> None:
        self.spans: dict[Keys, Span] = {}
        self._source = source
        self._report = report
        self.plain_keys: set[str] = set()
        self.quoted_keys: set[str] = set()
        """Both have only those with a dot."""
        self._events: Iterator[Any] = yaml_parser().parse(source.text)
        self._in_flow = False
        self._anchors: dict[str, _Node] = {}
        self._size = 0

    @property
    def offset(self) -> int:
        """Of the first escape that is past Unicode's end."""
        found = re.search(r"\\U(?!000|0010)[0-9a-fA-F]{8}", self._source.text)
        return found.start() if found else 0

    def build(self) -> Any:
        data = None
        for event in self._events:
            if isinstance(event, events.DocumentStartEvent):
                start = next(self._events)
                found = self._node(start, (), 0).value
                if data is not None and found is not None:
                    raise self._fault(event, Code.SYNTAX, "a manifest holds one YAML document")
                data = data if found is None else found
        return {} if data is None else data

    def _fault(self, event: Any, code: Code, message: str, hint: str = "") -> ManifestError:
        return ManifestError(Diagnostic(code, message, self._source.at(event.start_mark.index), hint))

    def _node(self, event: Any, keys: Keys, key_offset: int) -> _Node:
        offset, size_before = event.start_mark.index, self._size
        is_blank = isinstance(event, events.ScalarEvent) and not (event.value or event.style)  # its mark is the next's
        self.spans[keys] = Span(key_offset, key_offset if is_blank else offset)
        if isinstance(event, events.AliasEvent):
            if event.anchor not in self._anchors:
                raise self._fault(event, Code.SYNTAX, f"no finished anchor is called `{event.anchor}`")
            value, size, depth = self._anchors[event.anchor]
            self._size += size
        elif event.tag not in (None, "!", "tag:yaml.org,2002:str"):
            raise self._fault(event, Code.SYNTAX, f"manifests do not use YAML tags such as `{event.tag}`")
        elif isinstance(event, events.ScalarEvent):
            if not event.style and (event.value.startswith("\xa0") or ":\xa0" in event.value):
                raise self._fault(event, Code.SYNTAX, "YAML takes this space for a part of the text", NO_BREAK)
            value, depth = self._text(event) if event.style or event.tag else _scalar(self._text(event)), 0
            self._size += len(event.value) + 2
        elif len(keys) > MAX_DEPTH:
            raise too_deep(self._source.path, self._source.text, offset)
        else:
            outer, self._in_flow = self._in_flow, bool(event.flow_style)
            value, depth = (self._list if isinstance(event, events.SequenceStartEvent) else self._table)(keys)
            self._size, self._in_flow = self._size + 2, outer
        if len(keys) + depth > MAX_DEPTH + 1:
            raise too_deep(self._source.path, self._source.text, offset)
        if self._size > MAX_BYTES:
            raise self._fault(event, Code.LIMIT, f"aliases expand the file past the limit of {MAX_BYTES >> 20} MB")
        node = _Node(value, self._size - size_before, depth)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _text(self, event: Any) -> str:
        text = str(event.value)
        if event.style == '"' and not text.isascii():
            try:  # JSON writes an emoji as two escapes
                return text.encode("utf-16", "surrogatepass").decode("utf-16")
            except UnicodeError:
                raise self._fault(event, Code.SYNTAX, "an escape in this text is half of a surrogate pair") from None
        is_open = self._in_flow and not event.style and text.count("(") > text.count(")")
        if is_open and _CUT_CALL.match(self._source.text, event.end_mark.index):
            message = f"between brackets or braces, YAML ends `{text[:40]}` at the comma"
            raise self._fault(event, Code.SYNTAX, message, "put the whole value in quotes")
        return text

    def _list(self, keys: Keys) -> tuple[Any, int]:
        items: list[Any] = []
        depth = 0
        while not isinstance(event := next(self._events), events.SequenceEndEvent):
            item = self._node(event, (*keys, len(items)), event.start_mark.index)
            items.append(item.value)
            depth = max(depth, item.depth)
        return items, depth + 1

    def _table(self, keys: Keys) -> tuple[Any, int]:
        table: dict[str, Any] = {}
        merged: list[dict[str, Any]] = []
        depth = 0
        while not isinstance(key := next(self._events), events.MappingEndEvent):
            if not isinstance(key, events.ScalarEvent):
                raise self._fault(key, Code.SYNTAX, "a key must be plain text")
            name = self._text(key)
            if "." in name:
                (self.quoted_keys if key.style else self.plain_keys).add(name)
            if (
                self._in_flow
                and not key.style
                and ":" in name
                and _NO_VALUE.match(self._source.text, key.end_mark.index)
            ):
                raise self._fault(key, Code.SYNTAX, f"`{name[:40]}` is read as one word", _ADD_SPACE)
            self._size += len(name)
            if name in table:
                self._report.add(*self._fault(key, Code.DUPLICATE, f"duplicate key `{name}`").diagnostics)
            item = self._node(next(self._events), (*keys, name), key.start_mark.index)
            depth = max(depth, item.depth)
            if name != "<<" or key.style:
                table[name] = item.value
                continue
            bases = item.value if isinstance(item.value, list) else [item.value]
            for base in bases:
                if not isinstance(base, dict):
                    raise self._fault(key, Code.SYNTAX, "`<<` merges tables only")
            merged += bases
        return {name: value for base in reversed(merged) for name, value in base.items()} | table, depth + 1
