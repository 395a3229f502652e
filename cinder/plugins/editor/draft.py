"""One version of the edited scene: its data, and what that compiles to."""

from typing import Any

import numpy as np

from cinder.extend import AS_IN_MODEL, Array, Keys, Library, Loader, Record, Report, Values, fields_of, table_at
from cinder.plugins.editor.data import Data, Refusal
from cinder.plugins.editor.scene_file import SceneFile

_MOST_FAULTS = 3


class Draft:
    """Raises `Refusal` if the data has a fault, so nothing can be saved that would not load."""

    def __init__(self, library: Library, file: SceneFile, data: Data) -> None:
        self.library, self.file, self.data = library, file, data
        reading, document = library.reading(Loader(report := Report())), file.holding(data)
        source = reading.source(document)
        compiled = source and reading.compiled(source)
        if not (source and compiled) or report.count("error"):
            faults = [each for each in report if each.severity == "error"][:_MOST_FAULTS]
            raise Refusal("\n".join("; ".join(filter(None, (each.message, each.hint))) for each in faults))
        self.table, self.index, self.manifest = compiled.table, compiled.index, source.manifest
        self.needs_migration = not reading.migrator.is_current(document)

    def holding(self, data: Data) -> "Draft":
        return Draft(self.library, self.file, data)

    def entry(self, name: str) -> Data:
        """What the file itself says of an entity. It is empty if it says nothing."""
        return table_at(self.data, ("entities", name))

    def key_of(self, kind: type[Record], table: Data) -> str:
        """What an entry calls a class, or else would call it. That is `SCOPE:NAME` if another class shadows it."""
        registry = self.library.scope.registry
        return next((key for key in table if registry.held(key) is kind), registry.name_of(kind))

    def keys_of(self, name: str | None, kind: type[Record]) -> Keys:
        """Those of an entity's component or, with no name, of a resource."""
        above = ("resources",) if name is None else ("entities", name)
        return (*above, self.key_of(kind, table_at(self.data, above)))

    def is_in_base(self, name: str) -> bool:
        return any(name in table_at(layer.data, ("entities",)) for layer in self.manifest.layers[:-1])

    def numbers(self, name: str) -> Array:
        found = self.index.find(name)
        return np.zeros(0, np.int64) if found is None else found

    def number(self, name: str) -> int:
        """0 if the scene has no such entity, or it is a node that no file names."""
        found = self.numbers(name)
        return int(found[0]) if len(found) == 1 else 0

    def values(self, number: int) -> Values:
        """The components that the files give an entity, with those of their fields that they set."""
        for group in self.table.groups if number else ():
            if len(rows := np.flatnonzero(group.numbers == number)):
                return {kind: _row(kind, given, rows[0]) for kind, given in group.values.items()}
        return {}

    def resource(self, kind: type[Record]) -> dict[str, Array]:
        return _row(kind, self.table.resources.get(kind, {}), 0)

    def family(self, number: int) -> Array:
        """For each number, whether it is this entity, a descendant, or a part of one of them."""
        rows = self.table.rows
        parents = np.where(rows["parent"] == AS_IN_MODEL, rows["owner"], rows["parent"])
        marked: Array = np.arange(len(rows)) == number
        while (more := (marked[parents] | marked[rows["owner"]]) & ~marked).any():
            marked |= more
        return marked

    def free_name(self, name: str, taken: set[str]) -> str:
        """`crate`, or else `crate_2` and so on. It is added to `taken`."""
        stem, _, digits = name.rpartition("_")
        stem, number = (stem, int(digits)) if stem and digits.isdecimal() and len(digits) < 9 else (name, 1)
        while name in taken or self.index.find(name) is not None:
            number += 1
            name = f"{stem}_{number}"
        taken.add(name)
        return name


def _row(kind: type[Record], given: Any, row: int) -> dict[str, Array]:
    return {name: v if v.shape == fields_of(kind)[name].shape else v[row, ...] for name, v in given.items()}
