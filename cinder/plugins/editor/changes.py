"""What each edit does to the scene's data. An entity that another file or a `repeat` makes gets an overriding entry."""

import re
from collections.abc import Callable
from typing import Any

from cinder import Transform
from cinder.extend import Record, fields_of, refers, table_at
from cinder.plugins.editor.data import ABSENT, Data, with_value
from cinder.plugins.editor.draft import Draft

_STEM = re.compile(r"[/\[]")


def with_field(draft: Draft, name: str | None, kind: type[Record], field: str, written: Any) -> Data:
    keys, data = draft.keys_of(name, kind), draft.data if name is None else _with_entry(draft.data, name)
    if kind is Transform and field == "rotation":
        data = with_value(data, (*keys, "look_at"), ABSENT)
    return with_value(data, (*keys, field), written)


def with_key(data: Data, name: str, key: str, value: Any) -> Data:
    return with_value(_with_entry(data, name), ("entities", name, key), value)


def _with_entry(data: Data, name: str) -> Data:
    """A new override goes after the entry that it overrides."""
    entries = table_at(data, ("entities",))
    if name in entries:
        return data
    pairs, stem = list(entries.items()), _STEM.split(name)[0]
    related = [at for at, other in enumerate(entries) if other.startswith(stem) and _STEM.split(other)[0] == stem]
    pairs.insert(related[-1] + 1 if related else len(pairs), (name, {}))
    return with_value(data, ("entities",), dict(pairs))


def without_component(draft: Draft, name: str, kind: type[Record], *, is_node: bool) -> Draft:
    """The key goes if that is enough, and otherwise becomes `false`."""
    keys, key = draft.keys_of(name, kind), draft.key_of(kind, draft.entry(name))
    if key in draft.entry(name) and not is_node:
        data = with_value(draft.data, keys, ABSENT)
        if not table_at(data, keys[:2]) and not _makes_entity(draft, name):
            data = with_value(data, keys[:2], ABSENT)
        if kind not in (tried := draft.holding(data)).values(tried.number(name)):
            return tried
    return draft.holding(with_key(draft.data, name, key, False))


def _makes_entity(draft: Draft, name: str) -> bool:
    """Whether the file's entry of this name is what brings the entity about."""
    number = draft.number(name)
    if not number or name not in table_at(draft.data, ("entities",)) or draft.is_in_base(name):
        return False
    row = draft.table.rows[number]
    return not (row["node"] or row["repeat"] or (row["owner"] and not draft.data.get("snapshot")))


def without_entity(draft: Draft, name: str) -> Data:
    """The file's own entries go, with those of descendants and parts, and references to them become none."""
    if not _makes_entity(draft, name):
        return with_key(draft.data, name, "removed", True)
    family, rows, entries = draft.family(draft.number(name)), draft.table.rows, {}

    def is_gone(other: str) -> bool:
        numbers = draft.numbers(other)
        return len(numbers) > 0 and bool(family[numbers].all())

    def kept(reference: str) -> str:
        return "" if is_gone(reference) else reference

    for other, entry in table_at(draft.data, ("entities",)).items():
        if not is_gone(other):
            entries[other] = with_references(draft, entry, kept)
            continue
        first = rows[draft.numbers(other)[0]]
        is_pick = (repeat := draft.index.repeat(other)) and not is_gone(repeat[0])
        if is_pick or draft.is_in_base(other) or (first["owner"] and not family[first["owner"]]):
            entries[other] = {"removed": True}  # something that stays would make it again
    data = with_value(draft.data, ("entities",), entries)
    if "resources" in data:
        data["resources"] = with_references(draft, data["resources"], kept)
    return data


def with_references(draft: Draft, entry: Data, change: Callable[[str], str]) -> Data:
    """An entry, or the resources, with each name of an entity changed."""
    if entry.get("parent") and (parent := change(entry["parent"])) != entry["parent"]:
        entry = with_value(entry, ("parent",), parent)
    for key, table in entry.items():
        kind = draft.library.scope.registry.get(key)
        for name, given in table.items() if kind and isinstance(table, dict) else ():
            if kind and refers(fields_of(kind).get(name)) and given:
                new = [each and change(each) for each in given] if isinstance(given, list) else change(given)
                entry = with_value(entry, (key, name), new) if new != given else entry
    return entry
