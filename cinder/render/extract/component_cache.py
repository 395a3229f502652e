"""Reads the few entities that have some component, such as lights or cameras, again only when they change."""

from typing import Any

import numpy as np

from cinder.core.arrays import Array
from cinder.ecs.component import Component, fields_of
from cinder.ecs.directory import INDEX
from cinder.ecs.fields import Field
from cinder.ecs.query import Watcher
from cinder.ecs.world import World


class ComponentCache:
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
        self._read_for: Array | None = None  # the indices that the fields are for
        self._read_at = 0
        self._placed: Array | None = None  # the indices that the matrices are for
        self._since, self._layout = 0, -1

    def refresh(self) -> bool:
        """Returns whether anything changed."""
        world, shown = self._world, self._world.transforms.shown
        changed = len(self._watcher.poll()) or not self.values
        if changed:
            if self._layout != world.layout_revision:
                self._layout, self._indices = world.layout_revision, np.sort(world.ids_with((self._kind,)) & INDEX)
            self._read_fields()
        if not shown.any_moved(self._indices, self._since):
            if not changed:
                return False
            if len(self.ids) == len(self._indices) and self._placed is self._indices:
                self.values = self._fields | {"matrix": self.values["matrix"]}
                return True
        self._placed = self._indices
        self._since, matrices = shown.last_changed, shown.values[self._indices]
        ids = world.directory.ids[self._indices]
        if np.count_nonzero(is_finite := np.isfinite(matrices)) == matrices.size:
            self.ids, self.values = ids, self._fields | {"matrix": matrices}
            return True
        finite = np.asarray(is_finite.all(axis=(1, 2)))
        if self.values:
            _, now, before = np.intersect1d(np.where(finite, 0, ids), self.ids, return_indices=True)
            matrices[now], finite[now] = self.values["matrix"][before], True
        self.ids, self.values = ids, self._fields | {"matrix": matrices}
        if not finite.all():
            self.ids, self.values = ids[finite], {name: column[finite] for name, column in self.values.items()}
        return True

    def _read_fields(self) -> None:
        ids = self._world.directory.ids[self._indices]
        changes, names = self._world.changes_of(self._kind), [*fields_of(self._kind)]
        if self._read_for is self._indices and changes.last_unchecked <= self._read_at:
            names = [name for name, tick in changes.last_by_field.items() if tick > self._read_at]
        fresh = self._world.read_columns(self._kind, ids, names)
        if changes.last_unchecked > self._read_at or self._read_for is None:
            self._world.finite.fields(self._kind, ids, fresh)
        self._fields = self._fields | {
            name: in_range(fields_of(self._kind)[name], each) for name, each in fresh.items()
        }
        self._read_for, self._read_at = self._indices, self._world.advance_change_tick()


def in_range(field: Field, column: Array) -> Array:
    """A system writes columns directly, past the checks that a field makes. What is not finite takes the default."""
    if column.dtype.kind != "f":
        return column
    bounds: Any = getattr(field, "min", None), getattr(field, "max", None)
    clipped: Array = np.where(np.isfinite(column), column, field.default).clip(*bounds)
    return clipped
