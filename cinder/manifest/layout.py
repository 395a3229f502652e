"""Where each key and value starts and ends in a manifest's text, for editing it in place."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from cinder.manifest.document import Keys
from cinder.manifest.toml_reader import Scanner

_ANCHOR = re.compile(r"(?:[&!]\S*\s+)*")
_COLON = re.compile(r"[ \t]*:?")


class Pair(NamedTuple):
    """A key with its value, or an item of a list. Offsets are in characters."""

    keys: Keys
    table: Keys
    """The keys of the table that it is written in."""
    start: int
    value: int
    end: int
    inline: bool
    """Whether it is between braces or brackets."""
    alias: bool = False


class Mention(NamedTuple):
    keys: Keys
    start: int
    end: int


@dataclass
class Layout:
    pairs: dict[Keys, Pair] = field(default_factory=dict)
    names: list[Mention] = field(default_factory=list)
    """Each place where a key is spelt out."""
    headers: list[Mention] = field(default_factory=list)
    """TOML's `[table]` lines."""


def toml_layout(text: str) -> Layout:
    scanner = _TomlScanner(text)
    scanner.scan()
    return scanner.layout


class _TomlScanner(Scanner):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.layout = Layout()
        self._depth = 0
        self._opened: tuple[Keys, int] | None = None  # the table and the start of the pair that is being read

    def _key(self, keys: Keys, match: re.Match[str]) -> None:
        self.layout.names.append(Mention(keys, *match.span(1)))

    def _header(self) -> Keys:
        start, keys = self._at, super()._header()
        self.layout.headers.append(Mention(keys, start, self._at))
        return keys

    def _pair(self, table: Keys) -> None:
        self._opened = table, self._at
        super()._pair(table)

    def _value(self, keys: Keys) -> None:
        self._next()
        value, (table, start), self._opened = self._at, self._opened or (keys[:-1], self._at), None
        self._depth += 1
        super()._value(keys)
        self._depth -= 1
        self.layout.pairs[keys] = Pair(keys, table, start, value, _trimmed(self._text, self._at), self._depth > 0)


def _trimmed(text: str, end: int) -> int:
    while text[end - 1].isspace():
        end -= 1
    return end


def yaml_layout(text: str, as_written: Mapping[Keys, Keys]) -> Layout:
    """`as_written` is the document's, which tells its dotted keys from names."""
    from ruamel.yaml import events  # slow to import

    from cinder.manifest.yaml_reader import yaml_parser

    layout, stream = Layout(), yaml_parser().parse(text)

    def meant(keys: Keys) -> Keys:
        return as_written.get(keys) or (keys and (*meant(keys[:-1]), keys[-1]))

    def add_names(table: Keys, key: Any) -> None:
        keys, start = meant((*table, key.value)), key.start_mark.index
        for length in range(len(meant(table)) + 1, len(keys)):
            layout.names.append(Mention(keys[:length], start, start := start + len(str(keys[length - 1]))))
            start += 1
        layout.names.append(Mention(keys, start, key.end_mark.index))

    def node(event: Any, keys: Keys, key: Any, inline: bool) -> int:
        is_collection = isinstance(event, events.CollectionStartEvent)
        start = value = _matched(_ANCHOR, text, event.start_mark.index)
        end, count = event.end_mark.index, 0
        while is_collection and not isinstance(item := next(stream), events.CollectionEndEvent):
            if isinstance(event, events.MappingStartEvent):
                add_names(keys, item)
                end = node(next(stream), (*keys, item.value), item, bool(event.flow_style))
            else:
                end, count = node(item, (*keys, count), None, bool(event.flow_style)), count + 1
        end = item.end_mark.index if is_collection and event.flow_style else end
        is_empty = isinstance(event, events.ScalarEvent) and not event.value and not event.style
        if key is not None:
            start = key.start_mark.index
            if is_empty or (is_collection and not event.flow_style):
                value = _matched(_COLON, text, key.end_mark.index)
        end = value if is_empty and not event.anchor else _trimmed(text, end)
        is_alias = isinstance(event, events.AliasEvent)
        layout.pairs[meant(keys)] = Pair(meant(keys), meant(keys[:-1]), start, value, end, inline, is_alias)
        return end

    for event in stream:
        if isinstance(event, events.MappingStartEvent):
            node(event, (), None, False)
    return layout


def _matched(pattern: re.Pattern[str], text: str, start: int) -> int:
    match = pattern.match(text, start)
    return match.end() if match else start
