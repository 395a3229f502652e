"""In YAML, `Transform.position: [1, 2, 3]` means what it does in TOML, wherever the key cannot be a name."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import accumulate
from typing import Any

from cinder.manifest.diagnostics import Code, Diagnostic, Report
from cinder.manifest.document import MAX_DEPTH, Document, Keys, Span, too_deep
from cinder.manifest.schema_parts import allows, describes, entry_of, parts_of, takes_name


def with_dotted_keys(document: Document, schema: Mapping[str, Any], report: Report, *, is_engines: bool) -> Document:
    """A key in quotes is always a name. In a table of any values, so is a key of a plug-in's kind."""
    if not document.dotted or document.data.get("snapshot") is True:  # the engine writes none in a save
        return document
    splitter = _Splitter(document, schema, report, is_engines)
    data = splitter.value(document.data, [schema], (), ())
    spans: dict[Keys, Span] = {}
    for old, span in document.spans.items():
        if (new := splitter.moves.get(old)) is not None:
            for length in range(len(splitter.moves[old[:-1]]) + 1, len(new)):
                spans.setdefault(new[:length], Span(span.key, span.key))
            spans[new] = span
    split = Document(document.path, data, document.text, lambda: spans)
    split.scope, split.plugin, split.as_written = document.scope, document.plugin, splitter.moves
    return split


class _Splitter:
    def __init__(self, document: Document, schema: Mapping[str, Any], report: Report, is_engines: bool) -> None:
        self.moves: dict[Keys, Keys] = {}
        self._document, self._root, self._report, self._is_engines = document, schema, report, is_engines

    def value(self, value: Any, schemas: list[Any], old: Keys, new: Keys) -> Any:
        if len(new) > MAX_DEPTH + 1:
            raise too_deep(self._document.path, self._document.text, self._document.spans.get(old, (0,))[0])
        self.moves[old], parts = new, parts_of(schemas, self._root)
        if isinstance(value, list):
            items = [part["items"] for part in parts if "items" in part]
            return [self.value(item, items, (*old, at), (*new, at)) for at, item in enumerate(value)]
        if not isinstance(value, dict):
            return value
        table: dict[str, Any] = {}
        starts = Counter(start for key in value for start in _starts_of(key))
        for key, item in value.items():
            keys, inner = self._segments(key, item, parts, starts, (*old, key))
            nested = self.value(item, inner, (*old, key), (*new, *keys))
            for segment in reversed(keys[1:]):
                nested = {segment: nested}
            self._put(table, keys[0], nested, (*old, key))
        return table

    def _segments(
        self, key: str, value: Any, parts: list[Any], starts: Counter[str], where: Keys
    ) -> tuple[list[str], list[Any]]:
        """Also gives the schemas of the value. `starts` counts how the keys of its table begin."""
        keys: list[str] = []
        may_split = key in self._document.dotted and all(key.split(".")) and key.count(".") <= MAX_DEPTH
        while may_split and "." in key:
            head, _, rest = key.partition(".")
            is_shared = starts[".".join([*keys, head])] > 1
            if (not keys or any(map(describes, parts))) and self._is_name(key, value, parts, is_shared, where):
                break
            key = rest
            keys.append(head)
            parts = parts_of(entry_of(parts, head), self._root)
        return [*keys, key], entry_of(parts, key)

    def _is_name(self, key: str, value: Any, parts: list[Any], is_shared: bool, where: Keys) -> bool:
        head, last = key.partition(".")[0], key.rpartition(".")[2]
        if any(key in part.get("properties", ()) for part in parts) or not any(map(describes, parts)):
            return True
        if any(head in part.get("properties", ()) for part in parts) or not takes_name(parts, key):
            return False
        entries = parts_of(entry_of(parts, key), self._root)
        if not any(map(describes, entries)) or any(entry is part for entry in entries for part in parts):
            is_typed = any("type" in entry for entry in entries) and not allows(entries, {})
            return allows(entries, value) if is_typed else not self._is_engines
        known = {name for entry in entries for name in entry.get("properties", ())}
        if not (isinstance(value, dict) and known):
            return allows(entries, value) and known.isdisjoint(key.split(".")[1:])
        is_open = all(entry.get("additionalProperties", True) is not False for entry in entries)

        def is_inner(name: str) -> bool:
            """A scene's entity also takes the names of classes."""
            return name in known or (is_open and name.rpartition(":")[2][:1].isupper())

        segments, is_valid = (
            key.split(".")[1:],
            (any if is_open else all)(is_inner(each.split(".")[0]) for each in value),
        )
        if value and not (is_valid and segments[-1] in known):
            return is_valid or not any(map(is_inner, segments))
        if not is_inner(last) or len(last) == 1:  # as in Blender's `Hand.L`
            return True
        if value and not is_shared:
            hint = f"for a name, put it in quotes; otherwise write `{key.rpartition('.')[0]}: {{{last}: ...}}`"
            at = self._document.locate(where, at_key=True)
            self._report.add(Diagnostic(Code.DOTTED_NAME, f"`{key}` is read as one name", at, hint))
        return bool(value) and not is_shared

    def _put(self, table: dict[str, Any], key: str, value: Any, where: Keys) -> None:
        if isinstance(table.get(key), dict) and isinstance(value, dict):
            for name, item in value.items():
                self._put(table[key], name, item, where)
            return
        is_merged = (*where[:-1], "<<") in self._document.spans or where not in self._document.spans
        if key in table and not is_merged:
            at = self._document.locate(where, at_key=True)
            self._report.add(Diagnostic(Code.DUPLICATE, f"duplicate key `{key}`", at))
        table[key] = value


def _starts_of(key: str) -> Iterator[str]:
    return accumulate(key.split(".", MAX_DEPTH), "{}.{}".format)
