"""Which entities a pass or a camera draws: those that are visible, and that its query picks."""

from collections.abc import Collection

import numpy as np

from cinder.core.arrays import Array
from cinder.ecs.directory import INDEX
from cinder.ecs.terms import QuerySpec
from cinder.ecs.world import World
from cinder.render.extract.appearances import Appearances

_MOST_KEPT = 64
_PICKED, _LEFT_OUT = 1, -1


class Selections:
    def __init__(self, world: World, appearances: Appearances) -> None:
        self._world, self._appearances = world, appearances
        self._known: dict[tuple[QuerySpec, ...], tuple[object, Array | None, Array]] = {}
        self._bits: dict[QuerySpec, int] = {}

    def select(self, queries: tuple[QuerySpec, ...]) -> Array | None:
        """As `FrameInput.select`. Index 0 stands for what belongs to no entity."""
        world, hidden = self._world, self._appearances.hidden
        if not queries and hidden is None:
            return None
        layouts = [world.changes_of(term.kind).layout for query in queries for term in query.terms]
        key = (len(world.directory.ids), layouts, world.hierarchy.revision if queries else 0)
        before, was_hidden, selected = self._known.get(queries, (None, None, np.zeros(0, bool)))
        if key != before or hidden is not was_hidden:
            fresh = np.logical_and.reduce([np.ones(key[0], bool), *map(self._picked, queries)])
            if hidden is not None:
                fresh[hidden[hidden < len(fresh)]] = False
            selected = selected if np.array_equal(selected, fresh) else fresh
            self._known = self._known if len(self._known) < _MOST_KEPT else {}
            self._known[queries] = key, hidden, selected
        return selected

    def bit_of(self, query: QuerySpec | None) -> int:
        """The first is that of cameras with no query. Past 62 queries, bits are shared."""
        return 1 if query is None else self._bits.setdefault(query, 2 << len(self._bits) % 62)

    def unseen_by(self, queries: Collection[QuerySpec], indices: Array) -> Array | None:
        """As `Extraction.unseen_by`."""
        if (visible := self.select(())) is None and not queries:
            return None
        masks = np.zeros(len(indices), np.int64)
        for query in queries:
            selected = self.select((query,))
            assert selected is not None
            masks[~selected[indices]] |= self.bit_of(query)
        return masks if visible is None else np.where(visible[indices], masks, -1)

    def _picked(self, query: QuerySpec) -> Array:
        """An entity with any of the `without` tags is left out, and else one with all of the `with` tags is picked.
        Any other follows its nearest ancestor that is either."""
        world = self._world
        verdicts = np.zeros(len(world.directory.ids), np.int8)
        if query.required:
            verdicts[world.ids_with(query.required) & INDEX] = _PICKED
        for kind in query.excluded:
            verdicts[world.ids_with((kind,)) & INDEX] = _LEFT_OUT
        indices = np.sort(world.hierarchy.with_descendants(np.flatnonzero(verdicts)))
        verdicts[indices] = world.hierarchy.handed_down(indices, verdicts[indices], _nearest)[0]
        return np.asarray(verdicts == _PICKED if query.required else verdicts != _LEFT_OUT)


def _nearest(own: Array, above: Array) -> Array:
    return np.where(own != 0, own, above)
