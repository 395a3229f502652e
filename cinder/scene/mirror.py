"""Reads the few entities that have some component, such as lights or cameras, again only when they change."""

from typing import Any

import numpy as np

from cinder.core.arrays import Array
from cinder.ecs.component import Component
from cinder.ecs.directory import INDEX
from cinder.ecs.fields import Field
from cinder.ecs.query import Watcher
from cinder.ecs.world import World


class Mirror:
    """`values` holds the fields, forced into their ranges, and `matrix`.

    An entity whose matrix is not finite stays where it last was, or is left out if it never had a place.
    """

    def __init__(self, world: World, kind: type[Component]) -> None:
        self.ids = self._indices = np.zeros(0, np.int64)
        self.values: dict[str, Any] = {}
        self._world = world
        self._kind = kind
        self._watcher = Watcher(world, kind)
        self._fields: dict[str, Any] = {}
        self._since = 0

    def refresh(self) -> bool:
        """Returns whether anything changed."""
        world, shown = self._world, self._world._transforms.shown
        if len(self._watcher.poll()) or not self.values:
            self._indices = np.sort(world._ids_with((self._kind,)) & INDEX)
            columns = world._gather(self._kind, world._directory.ids[self._indices])
            world._finite.fields(self._kind, world._directory.ids[self._indices], columns)
            self._fields = {name: in_range(self._kind._fields[name], column) for name, column in columns.items()}
        elif not len(self._indices) or shown.stamps[self._indices].max() <= self._since:
            return False
        self._since, matrices = shown.last_changed, shown.values[self._indices]
        finite = np.asarray(np.isfinite(matrices).all(axis=(1, 2)))
        ids = world._directory.ids[self._indices]
        if self.values and not finite.all():
            _, now, before = np.intersect1d(np.where(finite, 0, ids), self.ids, return_indices=True)
            matrices[now], finite[now] = self.values["matrix"][before], True
        self.ids = ids[finite]
        self.values = {name: column[finite] for name, column in (self._fields | {"matrix": matrices}).items()}
        return True


def in_range(field: Field, column: Array) -> Array:
    """A system writes columns directly, past the checks that a field makes. What is not finite takes the default."""
    if column.dtype.kind != "f":
        return column
    bounds: Any = getattr(field, "min", None), getattr(field, "max", None)
    clipped: Array = np.where(np.isfinite(column), column, field.default).clip(*bounds)
    return clipped
