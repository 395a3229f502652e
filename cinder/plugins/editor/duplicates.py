"""Copies an entity and its descendants as new entries. An instance stays an instance, with its overrides."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from cinder import Transform, fields
from cinder.extend import (
    AS_IN_MODEL,
    Aim,
    Field,
    Lack,
    Record,
    fields_of,
    item_of,
    merge,
    refers,
    scene_fields,
    table_at,
)
from cinder.plugins.editor.changes import with_references
from cinder.plugins.editor.data import ABSENT, Data, Refusal, with_value
from cinder.plugins.editor.draft import Draft
from cinder.plugins.editor.spelling import has_text, plain, rerooted, spelt

MAX_ENTRIES = 1000
_BOUNDARY = re.compile(r"[/\[]|$")


def duplicated(draft: Draft, name: str) -> tuple[Data, str]:
    """The scene's data with the copy, and the copy's name."""
    copier = _Copier(draft, draft.number(name))
    entries = copier.entries()
    return with_value(draft.data, ("entities",), table_at(draft.data, ("entities",)) | entries), copier.renamed(name)


class _Copier:
    def __init__(self, draft: Draft, root: int) -> None:
        self._draft, self._root, self._rows, self._name_of = draft, root, draft.table.rows, draft.table.name_of
        self._inside = draft.family(root)
        self._names: dict[str, str] = {}  # new ones, by how old ones start
        self._taken: set[str] = set()
        self._entries: dict[str, Data] = {}
        makers = np.arange(len(self._rows))
        while (owners := self._rows["owner"][makers]).any():
            makers = np.where(owners, owners, makers)
        self._loose = self._inside & ~self._inside[makers]  # parts that are copied without their instance

    def renamed(self, name: str) -> str:
        for end in reversed([match.start() for match in _BOUNDARY.finditer(name)]):
            if name[:end] in self._names:
                return self._names[name[:end]] + name[end:]
        return name

    def entries(self) -> dict[str, Data]:
        self._copy_loose_parts()
        draft, copied = self._draft, self._inside & ~self._loose
        found = {name: draft.numbers(name) for name in table_at(draft.manifest.data, ("entities",))}
        touched = [name for name, numbers in found.items() if copied[numbers].any()]
        # As the compiler does, it takes an entry for several entities before one that overrides some of them.
        for name in sorted(touched, key=lambda name: (name.count("/"), len(found[name]) == 1, name.count("["))):
            numbers, entry = found[name], self._merged(name)
            is_maker = not self._rows["owner"][numbers[0]] and not draft.index.repeat(name)
            whole = copied[numbers].all() and self._root not in numbers
            if whole and is_maker:
                self._rename(name)
            if whole and name in draft.index.several and self.renamed(name) != name:
                self._put(name, entry)
                continue
            for number in numbers[copied[numbers]].tolist():
                if is_maker and self.renamed(self._name_of(number)) == self._name_of(number):
                    self._rename(self._name_of(number))
                self._put(self._name_of(number), self._narrowed(entry, number))
        return {self.renamed(name): with_references(draft, each, self.renamed) for name, each in self._entries.items()}

    def _rename(self, name: str) -> None:
        stem = re.sub(r"\[\d+\]$", "", name).rpartition("/")[2] or "entity"
        self._names[name] = self._draft.free_name(stem, self._taken)

    def _put(self, name: str, entry: Data) -> None:
        self._entries[name] = self._over(self._entries.get(name, {}), entry)
        if len(self._entries) > MAX_ENTRIES:
            raise Refusal(f"The copy would take more than {MAX_ENTRIES} entries. Make a prefab of it instead.")

    def _merged(self, name: str) -> Data:
        """An entry over those of its bases, with paths that hold in the edited file."""
        merged: Data = {}
        for layer in self._draft.manifest.layers:
            merged = self._over(merged, self._moved(table_at(layer.data, ("entities", name)), layer.path.parent))
        return merged

    def _moved(self, entry: Data, folder: Path) -> Data:
        here = self._draft.file.path.parent
        if "prefab" in entry:
            entry = entry | {"prefab": rerooted(entry["prefab"], folder, here)}
        for kind, field, given in self._given(entry):
            if isinstance(field, fields.Asset) and given not in field.keywords:
                entry = with_value(entry, (self._draft.key_of(kind, entry), field.name), rerooted(given, folder, here))
            elif isinstance(field, fields.Array) and isinstance(field.item, fields.Asset):
                paths = [each and rerooted(each, folder, here) for each in given]
                entry = with_value(entry, (self._draft.key_of(kind, entry), field.name), paths)
        return entry

    def _given(self, entry: Data) -> list[tuple[type[Record], Field, Any]]:
        kinds = [(self._draft.library.scope.registry.get(key), table) for key, table in entry.items()]
        tables = [(kind, table) for kind, table in kinds if kind and isinstance(table, dict)]
        return [(kind, scene_fields(kind)[name], given) for kind, table in tables for name, given in table.items()]

    def _narrowed(self, entry: Data, number: int) -> Data:
        """An entry for one of its entities. Expressions become values, since `i` and `random` would differ."""
        values = self._draft.values(number)
        entry = with_value(entry, ("repeat",), ABSENT)
        if "parent" in entry:
            entry["parent"] = self._reference(self._rows["parent"][number])
        for kind, field, given in self._given(entry):
            if has_text(given) and (item_of(field).computable or refers(field)):
                is_aim = kind is Transform and field.name == "look_at"
                value = values.get(Aim if is_aim else kind, {}).get("target" if is_aim else field.name)
                entry = with_value(entry, (self._draft.key_of(kind, entry), field.name), self._spelt(field, value))
        return entry

    def _copy_loose_parts(self) -> None:
        """They are written out in full, since they will have no prefab."""
        rows, gone = self._rows, np.zeros(len(self._rows), bool)
        for number in np.flatnonzero(self._loose & (rows["removed"] | (rows["node"] > 0))).tolist():
            if not (rows["node"][number] and self._inside[rows["owner"][number]]):
                gone |= self._draft.family(number)
        self._inside &= ~gone
        for number in np.flatnonzero(self._loose & ~gone).tolist():
            row, values, entry = rows[number], self._draft.values(number), {}
            if not row["node"]:
                self._rename(self._name_of(number))
            if row["parent"] != (AS_IN_MODEL if row["node"] else 0):
                entry["parent"] = self._reference(row["parent"])
            table: Data = entry | ({"removed": True} if row["removed"] else {})
            for kind, given in values.items():
                if issubclass(kind, Lack):
                    table[self._draft.key_of(kind.component, {})] = False
                elif kind is not Aim:
                    table[self._draft.key_of(kind, {})] = {
                        name: self._spelt(fields_of(kind)[name], value)
                        for name, value in given.items()
                        if row["node"] or not np.array_equal(value, fields_of(kind)[name].default)
                    }
            if Aim in values:
                aim = {"look_at": spelt(Aim.target, values[Aim]["target"])}
                table = self._over(table, {self._draft.key_of(Transform, {}): aim})
            self._put(self._name_of(number), table)

    def _reference(self, number: Any) -> str:
        return self._name_of(int(number)) if number > 0 else ""

    def _spelt(self, field: Field, value: Any) -> Any:
        if value is None:  # a later entry has taken it away
            return ABSENT
        if refers(field):
            return list(map(self._reference, value)) if field.shape else self._reference(value)
        written = spelt(field, value)
        return written if np.array_equal(field.coerce(written, in_range=False), value) else plain(field, value)

    def _over(self, entry: Data, override: Data) -> Data:
        """One entry cannot have both `rotation` and `look_at`."""
        transform = self._draft.key_of(Transform, entry)
        for key, other in (("rotation", "look_at"), ("look_at", "rotation")):
            if key in table_at(override, (transform,)) and other in table_at(entry, (transform,)):
                entry = with_value(entry, (transform, other), ABSENT)
        merged: Data = merge(entry, override)
        return merged
