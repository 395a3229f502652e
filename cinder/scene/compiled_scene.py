"""A whole scene as a plug-in's `check_scene` sees it."""

import numpy as np

from cinder.core.arrays import Array
from cinder.ecs.component import Record, Registry
from cinder.ecs.fields import Field
from cinder.manifest.diagnostics import Code
from cinder.manifest.manifest import Manifest
from cinder.scene.content import Content
from cinder.scene.entries import without_indices
from cinder.scene.table import AS_IN_MODEL, SpawnTable


class CompiledScene:
    """For checks that span entities, with its prefabs in place. Entities are numbers, from 1."""

    def __init__(self, table: SpawnTable, *, manifest: Manifest, content: Content, registry: Registry) -> None:
        self.content = content
        self.parents: Array = np.where(table.rows["parent"] == AS_IN_MODEL, table.rows["owner"], table.rows["parent"])
        """By number, with 0 for none. A model's node counts as a child of the model's entity."""
        self.registry, self.is_a_save = registry, bool(manifest.data.get("snapshot"))
        self._table, self._manifest = table, manifest

    def having(self, kind: type[Record]) -> Array:
        """The numbers of the entities to which the scene gives this component, in order."""
        found = [group.numbers for group in self._table.groups if kind in group.values]
        numbers = np.sort(np.concatenate([np.zeros(0, np.int64), *found]))
        return np.asarray(numbers[~self._table.rows["removed"][numbers]])

    def values(self, numbers: Array, field: Field) -> Array:
        """A field such as `Transform.position`, with its default for those that lack it."""
        column = field.default[None].repeat(len(self.parents), axis=0)
        for group in self._table.groups:
            for kind, given in group.values.items():
                if field.name in given and getattr(kind, field.name) is field:
                    column[group.numbers] = given[field.name]
        return np.asarray(column[numbers])

    def fault(self, number: int, kind: type[Record], code: Code, message: str, hint: str = "") -> None:
        """At that component of the entity's entry, or of the entry whose prefab it comes from."""
        name, entries = self._table.name_of(number), self._manifest.data.get("entities", {})
        while name not in entries and without_indices(name) not in entries and "/" in name:
            name = name.rpartition("/")[0]
        keys = ("entities", name if name in entries else without_indices(name), self.registry.name_of(kind))
        self._manifest.fault(code, keys, message, hint, at_key=True)
