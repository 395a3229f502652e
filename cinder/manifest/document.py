"""One parsed file: plain data, and the position of any key or value in it."""

from collections.abc import Callable, Collection, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from cinder.manifest.diagnostics import Code, Diagnostic, Location, ManifestError

UNNAMED = "Cinder"
"""The name of a project that gives none. A pack's program needs it before numba may be imported."""
SCENE_FORMAT = 3
"""2 adds `run` and 3 adds `scopes`, which only a save has."""
MAX_BYTES = 64 * 2**20
MAX_DEPTH = 64
ENGINE_SCOPE = "cinder"

Keys = tuple[str | int, ...]


class Span(NamedTuple):
    """Character offsets of a key and of its value."""

    key: int
    value: int


class Document:
    """`find_spans` is called on the first fault only, since a clean file never needs positions."""

    def __init__(
        self, path: Path, data: Any, text: str = "", find_spans: Callable[[], dict[Keys, Span]] = dict
    ) -> None:
        self.path = path
        self.data = data
        self.text = text
        self.scope = ""
        """Whose names it declares: "" for the project's, `ENGINE_SCOPE`, or a plug-in's name."""
        self.plugin = ""
        """The plug-in that it is a fragment of."""
        self.dotted: Collection[str] = ()
        """YAML's keys that have a dot and no quotes, while its kind has yet to say which of them are names."""
        self.as_written: Mapping[Keys, Keys] = {}
        """Once it has: the keys of each value, by those that the text gives it."""
        self._find_spans = find_spans
        self._cursor = (0, 1)  # an offset and its line, so that a run of faults is not quadratic
        self._lines: dict[int, tuple[int, str]] = {}  # offsets and texts, which the faults on one long line share

    @cached_property
    def spans(self) -> dict[Keys, Span]:
        return self._find_spans()

    def holding(self, data: Any, moved: Mapping[Keys, Keys] | None = None) -> "Document":
        """This file with other data. `moved` gives, for keys of that data, where they stand in this."""
        return _Changed(self, data, moved or {})

    def depth_of(self, keys: Keys) -> int:
        """How many of the leading `keys` lead to something in this file."""
        node = self.data
        for depth, key in enumerate(keys):
            in_list = isinstance(node, list) and isinstance(key, int) and key < len(node)
            if not (in_list or (isinstance(node, dict) and key in node)):
                return depth
            node = node[key]
        return len(keys)

    def value_at(self, keys: Keys) -> Any:
        node = self.data
        for key in keys:
            node = node[key]
        return node

    def locate(self, keys: Keys, *, at_key: bool = False, inside: int | None = None) -> Location:
        """Where `keys` stands, or else its nearest parent. `inside` is an offset within a string value."""
        while keys and keys not in self.spans:
            keys, at_key, inside = keys[:-1], True, None
        span = self.spans.get(keys, Span(0, 0))
        offset = span.key if at_key else span.value
        if inside is not None:
            quotes = self.text[offset : offset + 3]
            offset += inside + (3 if quotes in ('"""', "'''") else int(quotes[:1] in ('"', "'")))
        return self.at(offset)

    def at(self, offset: int) -> Location:
        text = self.text
        offset = min(offset, len(text))
        known, line = self._cursor
        line += text.count("\n", known, offset) - text.count("\n", offset, known)
        self._cursor = offset, line
        if line not in self._lines:
            start, end = text.rfind("\n", 0, offset) + 1, text.find("\n", offset)
            self._lines[line] = start, text[start : end if end >= 0 else None]
        start, whole = self._lines[line]
        return Location(self.path, line, offset - start + 1, whole)


class _Changed(Document):
    def __init__(self, before: Document, data: Any, moved: Mapping[Keys, Keys]) -> None:
        super().__init__(before.path, data, before.text)
        self.scope, self.plugin = before.scope, before.plugin
        self._first: Document = before._first if isinstance(before, _Changed) else before
        self._moves: list[Mapping[Keys, Keys]] = [moved, *(before._moves if isinstance(before, _Changed) else ())]

    def locate(self, keys: Keys, *, at_key: bool = False, inside: int | None = None) -> Location:
        for moved in self._moves:
            if length := next((length for length in range(len(keys), 0, -1) if keys[:length] in moved), 0):
                keys = (*moved[keys[:length]], *keys[length:])
        return self._first.locate(keys, at_key=at_key)


def fault_at(path: Path, text: str, offset: int, code: Code, message: str, hint: str = "") -> ManifestError:
    """The error for a file that cannot be parsed."""
    return ManifestError(Diagnostic(code, message, Document(path, None, text).at(offset), hint))


def too_deep(path: Path, text: str, offset: int) -> ManifestError:
    return fault_at(path, text, offset, Code.LIMIT, f"nested deeper than the limit of {MAX_DEPTH} levels")
