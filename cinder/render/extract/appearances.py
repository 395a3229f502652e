"""Which entities are hidden, and how each is tinted, by its own `Appearance` and those above it."""

import numpy as np

from cinder.core.arrays import Array, grown
from cinder.ecs.directory import INDEX
from cinder.ecs.query import Watcher
from cinder.ecs.world import World
from cinder.render.components import Appearance
from cinder.render.extract.component_cache import in_range

_NONE = np.zeros(0, np.int64)
_VISIBLE = 4  # the column after the tint's


class Appearances:
    def __init__(self, world: World) -> None:
        self._world = world
        self._watcher = Watcher(world, Appearance)
        self._factors: Array | None = None  # by entity index, once any entity has had one
        self._linked = -1
        self.hidden: Array | None = None
        """The indices of the entities that are, or None if none is. It is replaced when they change."""

    def poll(self) -> Array:
        """Returns the indices whose tint has changed."""
        world, touched = self._world, self._watcher.poll()
        if not len(touched) and (self._factors is None or self._linked == world.hierarchy.revision):
            return _NONE
        tops = np.concatenate([touched & INDEX, world.hierarchy.linked_since(self._linked)])
        factors = grown(
            np.ones((1, 5), np.float32) if self._factors is None else self._factors, len(world.directory.ids), 1
        )
        self._factors, self._linked = factors, world.hierarchy.revision
        indices = np.sort(world.hierarchy.with_descendants(tops))
        ids, own = world.directory.ids[indices], np.ones((len(indices), 5), np.float32)
        values = world.read_columns(Appearance, ids[has := world.having(Appearance, ids)])
        own[has, :_VISIBLE], own[has, _VISIBLE] = in_range(Appearance.tint, values["tint"]), values["visible"]
        with np.errstate(over="ignore", invalid="ignore"):
            combined, above = world.hierarchy.handed_down(indices, own, np.multiply)
            combined = np.nan_to_num(combined * factors[above])
        differs, factors[indices] = combined != factors[indices], combined
        if differs[:, _VISIBLE].any():
            self.hidden = hidden if len(hidden := np.flatnonzero(factors[:, _VISIBLE] == 0)) else None
        return np.asarray(indices[differs[:, :_VISIBLE].any(axis=1)])

    def tints(self, indices: Array) -> Array | None:
        """None while no entity has had an `Appearance`."""
        if self._factors is None:
            return None
        self._factors = grown(self._factors, len(self._world.directory.ids), 1)
        return self._factors[indices, :_VISIBLE]
