"""Changes a TOML or YAML text so that it holds other data. What it need not touch stays as it is, byte for byte.

tomlkit cannot rename a key where it stands, and ruamel's round trip lays a file out anew, so this edits the text
itself, and parses it again until it holds what is wanted.
"""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any, NamedTuple

from cinder.manifest.diagnostics import Code, Diagnostic, Location, ManifestError, Report
from cinder.manifest.document import Keys
from cinder.manifest.layout import Layout, Mention, Pair, toml_layout, yaml_layout
from cinder.manifest.toml_reader import parse_toml

Change = tuple[Any, Mapping[Keys, Keys]]
"""The data that is wanted, and those of its keys that had other names, with what they were."""

_MOST_PASSES = 64
_ABSENT = object()
_MERGE = "<<"
_COMMENT = re.compile(r""""{3}[\s\S]*?"{3}|'{3}[\s\S]*?'{3}|"(?:[^"\\\n]|\\.)*"|(?<!\w)'[^'\n]*'|(#[^\r\n]*)""")
_JSON_START = re.compile(r'(?>(?:\s|#.*+|---)*)\{\s*"')
_BARE_KEY = re.compile(r"[A-Za-z_][A-Za-z0-9_-]*")
_COMMA_AFTER = re.compile(r"[ \t]*,[ \t]*")
_REST_OF_LINE = re.compile(r"[^\r\n]*")


class _Edit(NamedTuple):
    start: int
    end: int
    text: str


class _Stuck(Exception):
    pass


def rewritten(path: Path, text: str, changes: Iterable[Change]) -> str:
    """`text` has its own line ends and BOM. Raises `ManifestError` if the result would not hold the data exactly."""
    bom = "\ufeff" if text.startswith("\ufeff") else ""
    if "\r" in text and "\n" not in text:
        return rewritten(path, text.replace("\r", "\n"), changes).replace("\n", "\r")
    changes = list(changes)
    for keep_aliases in (True, False):  # an alias cannot outlive its anchor
        try:
            editor = _Editor(path, text[len(bom) :])
            if not keep_aliases:
                editor.expand_aliases()
            for data, moved in changes:
                editor.change(data, moved)
            return bom + editor.text
        except (_Stuck, ManifestError):
            continue
    message = "the file cannot be rewritten in its own layout"
    raise ManifestError(
        Diagnostic(Code.MIGRATION, message, Location(path), "make the changes by hand, and set `version`")
    )


def _differences(old: Any, new: Any, keys: Keys = ()) -> Iterator[tuple[Keys, Any, Any]]:
    if repr(old) == repr(new):  # which tells 1 from true, and takes NaN for NaN
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _differences(old.get(key, _ABSENT), new.get(key, _ABSENT), (*keys, key))
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, (before, after) in enumerate(zip(old, new, strict=True)):
            yield from _differences(before, after, (*keys, index))
    else:
        yield keys, old, new


def _at(data: Any, keys: Keys) -> Any:
    return reduce(getitem, keys, data)


class _Editor:
    def __init__(self, path: Path, text: str) -> None:
        self._path = path
        self._is_toml = path.suffix.lower() == ".toml"
        self._is_json = not self._is_toml and bool(_JSON_START.match(text))  # whose keys are all in quotes
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self._read(text)

    def _read(self, text: str) -> None:
        self.text = text
        self._found: Layout | None = None
        if self._is_toml:
            self._data = parse_toml(self._path, text.replace("\r\n", "\n")).data
        else:
            from cinder.manifest.yaml_reader import parse_yaml  # ruamel is slow to import

            document = parse_yaml(self._path, text.replace("\r\n", "\n"), report := Report())
            self._data, self._as_written = document.data, document.as_written
            report.raise_errors()

    @property
    def _layout(self) -> Layout:
        if self._found is None:
            layout = toml_layout(self.text) if self._is_toml else yaml_layout(self.text, self._as_written)
            self._under: dict[Keys, list[Pair | Mention]] = {}  # the outermost pairs and the headers that a key is in
            items: list[Pair | Mention] = [*layout.pairs.values(), *layout.headers]
            for item in sorted(items, key=lambda item: item.start):
                within = len(item.table) if isinstance(item, Pair) and (item.inline or not self._is_toml) else 0
                for length in range(within + 1, len(item.keys) + 1):
                    self._under.setdefault(item.keys[:length], []).append(item)
            self._found = layout
        return self._found

    def _apply(self, edits: list[_Edit]) -> None:
        """An edit that overlaps an earlier one is left to the next pass."""
        parts, done = [], 0
        for start, end, text in sorted(edits, key=lambda edit: edit[:2]):
            if start >= done:
                parts += [self.text[done:start], text]
                done = end
        if edits:
            self._read("".join([*parts, self.text[done:]]))

    def change(self, wanted: Any, moved: Mapping[Keys, Keys]) -> None:
        if renames := {old: new[-1] for new, old in moved.items() if new[:-1] == old[:-1]}:
            names = self._layout.names
            self._apply([_Edit(start, end, self._key(renames[keys])) for keys, start, end in names if keys in renames])
        for _ in range(_MOST_PASSES):
            if not (differences := list(_differences(self._data, wanted))):
                return
            self._apply(self._edits(differences, wanted))
        raise _Stuck

    def _edits(self, differences: list[tuple[Keys, Any, Any]], wanted: Any) -> list[_Edit]:
        """New keys go in before old ones go, since they are placed by their neighbours. Aliases come last, since
        most follow their anchors."""
        pairs, direct, removed, indirect = self._layout.pairs, [], [], []
        for keys, old, new in differences:
            pair = pairs.get(keys)
            written = keys[:-1] if old is _ABSENT else keys
            if self._alias_over(keys) or (written and written not in self._under):
                indirect.append(keys)
            elif new is _ABSENT or (pair is None and old is not _ABSENT):
                removed.append(keys)
            elif pair is None:
                direct.append(self._insert(keys, wanted))
            else:
                direct.append(self._replace(pair, new))
        emptied: set[Keys] = set()
        edits = direct or [edit for keys in removed for edit in self._remove(keys, wanted, emptied)]
        edits = edits or [self._expand(pair) for keys in indirect if (pair := self._alias_over(keys, merged=True))]
        if not edits:
            raise _Stuck
        return edits

    def _alias_over(self, keys: Keys, *, merged: bool = False) -> Pair | None:
        pairs = self._layout.pairs
        for length in range(len(keys), -1, -1):
            if (pair := pairs.get(keys[:length])) and pair.alias:
                return pair
            if merged and (*keys[:length], _MERGE) in pairs:
                return pairs[(*keys[:length], _MERGE)]
        return None

    def expand_aliases(self) -> None:
        pairs = self._layout.pairs
        aliases = [pair for keys, pair in pairs.items() if pair.alias and _MERGE not in keys]
        self._apply(
            [self._expand(pair) for pair in [*aliases, *(pairs[keys] for keys in pairs if keys[-1:] == (_MERGE,))]]
        )

    def _expand(self, pair: Pair) -> _Edit:
        if pair.keys[-1] != _MERGE:
            return self._replace(pair, _at(self._data, pair.keys))
        table = _at(self._data, pair.table)
        merged = [self._pair([key], table[key]) for key in table if (*pair.table, key) not in self._layout.pairs]
        return _Edit(pair.start, pair.end, self._separator(pair).join(merged)) if merged else self._cut(pair)

    def _replace(self, pair: Pair, value: Any) -> _Edit:
        """Comments in the old value go above the key."""
        comments = [] if pair.inline or isinstance(pair.keys[-1], int) else self._comments(pair.value, pair.end)
        key = self.text[pair.start : pair.value] + " " * (self.text[pair.value - 1] == ":")
        return _Edit(
            pair.start, pair.end, "".join(each + self._separator(pair) for each in comments) + key + self._value(value)
        )

    def _comments(self, start: int, end: int) -> list[str]:
        return [found for found in _COMMENT.findall(self.text, start, end) if found]

    def _insert(self, keys: Keys, wanted: Any) -> _Edit:
        parent, value = keys[:-1], _at(wanted, keys)
        siblings = list(_at(wanted, parent))
        place = siblings.index(keys[-1])
        if len(keys) <= 2 and isinstance(value, dict) and (edit := self._section(keys, value, siblings[:place])):
            return edit
        for sibling in [*siblings[:place][::-1], *_at(self._data, parent), _MERGE]:
            for item in reversed(self._under.get((*parent, sibling), [])):
                if isinstance(item, Pair) and len(item.table) <= len(parent):
                    at = item.end if item.inline else self._line_end(item.end)
                    return _Edit(at, at, self._separator(item) + self._pair(keys[len(item.table) :], value))
        line = self._pair(keys[-1:], value)
        if pair := self._layout.pairs.get(parent):  # an empty table between braces
            return _Edit(pair.value, pair.end, self._value({keys[-1]: value}))
        first = self._under[parent][0]
        if header := next((item for item in self._under[parent] if item.keys == parent), None):
            return _Edit(self._line_end(header.end), self._line_end(header.end), self._newline + line)
        # This covers the next header's bracket, so that a second key waits for the next pass and finds the new one.
        return _Edit(first.start, first.start + 1, self._newline.join([f"[{self._keys(parent)}]", line, "", "["]))

    def _section(self, keys: Keys, table: dict[str, Any], earlier: list[str]) -> _Edit | None:
        """A table of the first two levels, such as a scene's entry, gets lines of its own if its neighbour has."""
        parent = keys[:-1]
        near = (self._under.get((*parent, name)) for name in [*earlier[::-1], *_at(self._data, parent)])
        items = next(filter(None, near), None)
        if items is None:
            return None
        if not self._is_toml:
            pair = items[-1]
            is_nested = isinstance(pair, Pair) and pair.table == parent and len(pair.keys) == len(keys)
            if not (
                parent and table and isinstance(pair, Pair) and is_nested and "\n" in self.text[pair.start : pair.end]
            ):
                return None
            lines = [f"{self._key(keys[-1])}:", *(self._indent(pair.start) + self._pair([k], table[k]) for k in table)]
            at = self._line_end(pair.end)
            return None if pair.inline else _Edit(at, at, "".join(self._separator(pair) + line for line in lines))
        if parent and isinstance(items[-1], Pair) and len(items[-1].table) < len(keys):
            return None
        at = self._line_end(items[-1].end if parent else len(self.text.rstrip()))
        lines = ["", f"[{self._keys(keys)}]", *(self._dotted([key], value) for key, value in table.items())]
        return _Edit(at, at, "".join(self._newline + line for line in lines))

    def _dotted(self, keys: list[str], value: Any) -> str:
        if isinstance(value, dict) and len(value) == 1:
            return self._dotted([*keys, *value], *value.values())
        return self._pair(keys, value)

    def _remove(self, keys: Keys, wanted: Any, emptied: set[Keys]) -> list[_Edit]:
        """A table that is only implied by what is removed must not go with it."""
        parent, (first, *others) = keys[:-1], self._under[keys]
        edits = [self._cut(item) for item in others]
        stays = not parent or any(item.keys == parent for item in self._under[parent])
        if stays or _at(wanted, parent) or parent in emptied:
            return [self._cut(first), *edits]
        emptied.add(parent)
        text = self._pair(parent[len(first.table) :], {}) if isinstance(first, Pair) else f"[{self._keys(parent)}]"
        return [_Edit(first.start, first.end, text), *edits]

    def _cut(self, item: Pair | Mention) -> _Edit:
        """Comments in and beside what is cut are kept."""
        text = self.text
        if isinstance(item, Pair) and item.inline:
            if comma := _COMMA_AFTER.match(text, item.end):
                return _Edit(item.start, comma.end(), "")
            start = item.start
            while text[start - 1] in " \t":
                start -= 1
            closes = text[start - 1] == "{" and text[item.end : item.end + 2] == " }"
            return _Edit(start - (text[start - 1] == ","), item.end + closes, "")
        indent, end = self._indent(item.start), self._line_end(item.end)
        comments = [indent + found for found in self._comments(item.start, end)]
        start = item.start - len(indent)
        if comments:
            return _Edit(start, end, self._newline.join(comments))
        if isinstance(item, Mention) and len(item.keys) <= 2 and text.endswith(self._newline * 2, 0, start):
            start -= len(self._newline)  # the empty line that set the section off
        return _Edit(start, (text.find("\n", end) + 1) or len(text), "")

    def _indent(self, offset: int) -> str:
        return self.text[self.text.rfind("\n", 0, offset) + 1 : offset]

    def _line_end(self, offset: int) -> int:
        match = _REST_OF_LINE.match(self.text, offset)
        return match.end() if match else offset

    def _separator(self, pair: Pair) -> str:
        return ", " if pair.inline else self._newline + self._indent(pair.start)

    def _key(self, key: str | int) -> str:
        is_word = not self._is_toml and str(key).lower() in ("true", "false", "null")
        is_bare = not (self._is_json or is_word) and _BARE_KEY.fullmatch(str(key))
        return str(key) if is_bare else self._value(key)

    def _keys(self, keys: Iterable[str | int]) -> str:
        return ".".join(map(self._key, keys))

    def _pair(self, keys: Iterable[str | int], value: Any) -> str:
        keys = list(keys)
        while not self._is_toml and keys[1:] and (isinstance(value, dict) or self._keys(keys).count('"')):
            value = {keys.pop(): value}  # which as a dotted key would be taken for a name, or is not YAML
        return f"{self._keys(keys)}{' = ' if self._is_toml else ': '}{self._value(value)}"

    def _value(self, value: Any) -> str:
        if isinstance(value, dict):
            inside = ", ".join(self._pair([key], item) for key, item in value.items())
            return f"{{ {inside} }}" if inside and self._is_toml else f"{{{inside}}}"
        if isinstance(value, list):
            return f"[{', '.join(map(self._value, value))}]"
        if isinstance(value, float) and not math.isfinite(value):
            return str(value) if self._is_toml else str(value).replace("inf", ".inf").replace("nan", ".nan")
        text = json.dumps(value, ensure_ascii=False, default=str)
        return "".join(char if char.isprintable() else f"\\U{ord(char):08x}" for char in text)
