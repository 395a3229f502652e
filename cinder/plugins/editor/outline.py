"""The rows of the entity tree. They are arrays, so that Python's work grows only with what is unfolded."""

import re
from itertools import islice

import numpy as np

from cinder import World
from cinder.extend import INDEX, NOWHERE, Array, distinct, grown

ROW = np.dtype([("id", np.int64), ("depth", np.int32), ("count", np.int32)])
"""A row with a `count` stands for so many repeats of one entry, or nameless entities; `id` is the first."""
_NUMBERED = re.compile(r"(.*)\[([0-9]{0,9})\]?")
_MANY, _FRAMES_BETWEEN = 5000, 20  # so that a large world that never rests is not sorted every frame


class Outline:
    def __init__(self, world: World) -> None:
        self._world = world
        self._rows = np.zeros(0, ROW)
        self._open: set[int] = set()
        self._open_groups: set[tuple[int, int]] = set()  # by parent and stem
        self._ids = np.zeros(0, np.int64)  # this and the next are by index
        self._stems = np.zeros(0, np.int64)
        self._codes: dict[str, int] = {"": 0}
        self._ranks = np.zeros(0, np.int64)
        self._matches: dict[str, Array] = {}
        self._made: tuple[object, ...] = ()
        self._query: str | None = None
        self._age = 0

    def rows(self, query: str = "") -> Array:
        """Some may have been despawned since. With a query they are the matches, side by side."""
        world, self._age = self._world, self._age + 1
        state = world.layout_revision, world.hierarchy.revision
        if query != self._query or (state != self._made and (self._age > _FRAMES_BETWEEN or len(self._ids) < _MANY)):
            self._made, self._query, self._age = state, query, 0
            self._learn_names()
            self._rows = self._found(query) if query.split() else self._unfolded()
        return self._rows

    def is_open(self, id: int, is_group: bool) -> bool:
        return self._group_of(id) in self._open_groups if is_group else id in self._open

    def toggle(self, id: int, is_group: bool) -> None:
        self._open_groups ^= {self._group_of(id)} if is_group else set()
        self._open ^= set() if is_group else {id}
        self._query = None

    def reveal(self, id: int) -> None:
        """Unfolds what an entity is under."""
        self._learn_names()
        while id:
            self._open_groups.add(self._group_of(id))
            id = self._group_of(id)[0]
            self._open.add(id)
        self._query = None

    def _group_of(self, id: int) -> tuple[int, int]:
        world = self._world
        return int(world.directory.ids[world.hierarchy.parents[id & INDEX]]), int(self._stems[id & INDEX])

    def _learn_names(self) -> None:
        """Gives each new entity the code of its name's stem."""
        directory, end = self._world.directory, self._world.directory.end
        ids = np.where(directory.archetype[:end] != NOWHERE, directory.ids[:end], 0)
        fresh = np.flatnonzero((ids != grown(self._ids, end)[:end]) & (ids != 0))
        self._ids, self._stems = ids, grown(self._stems, end)[:end]
        stems, which = distinct(self._padded(self._world.names.stems)[fresh])
        codes = [self._codes.setdefault(stem or "", len(self._codes)) for stem in stems]
        self._stems[fresh] = np.array(codes, np.int64)[which]
        if len(self._ranks) != len(self._codes):
            self._lowered = [stem.lower() for stem in self._codes]
            order = sorted(range(1, len(self._codes)), key=self._lowered.__getitem__)
            self._ranks, self._matches = np.argsort([*order, 0]), {}

    def _padded(self, column: Array) -> Array:
        return grown(column, len(self._ids))[: len(self._ids)]

    def _sorted(self, indices: Array) -> Array:
        keys = self._ranks[self._stems[indices]] << 32 | self._padded(self._world.names.numbers)[indices]
        return indices[np.argsort(keys, kind="stable")]

    def _as_rows(self, indices: Array, depth: int) -> Array:
        rows = np.zeros(len(indices), ROW)
        rows["id"], rows["depth"] = self._ids[indices], depth
        return rows

    def _unfolded(self) -> Array:
        self._open = {id for id in self._open if id & INDEX < len(self._ids) and self._ids[id & INDEX] == id}
        opened, done, waiting = np.array([*self._open], np.int64), [np.zeros(0, ROW)], [self._children(0, 0)]
        while waiting:  # without recursion, since a chain can be of any length
            rows = waiting.pop()
            at = next(iter(np.flatnonzero(np.isin(rows["id"], opened) & (rows["count"] == 0))), None)
            done.append(rows if at is None else rows[: at + 1])
            if at is not None:
                waiting += [rows[at + 1 :], self._children(int(rows["id"][at]), rows["depth"][at] + 1)]
        return np.concatenate(done)

    def _children(self, parent: int, depth: int) -> Array:
        is_child = self._world.hierarchy.parents[: len(self._ids)] == parent & INDEX
        indices = self._sorted(np.flatnonzero(is_child & (self._ids != 0)))
        stems = self._stems[indices]
        starts = np.flatnonzero(np.diff(stems, prepend=-1))
        sizes = np.diff(starts, append=len(indices))
        heads = self._as_rows(indices[starts], depth)
        heads["count"] = sizes * (sizes > 1)
        is_open = np.isin(stems[starts], [stem for above, stem in self._open_groups if above == parent]) & (sizes > 1)
        members = np.flatnonzero(is_open.repeat(sizes))
        places = np.arange(1, len(starts) + 1).repeat(sizes)[members]
        return np.insert(heads, places, self._as_rows(indices[members], depth + 1))

    def _found(self, query: str) -> Array:
        """Each word is in the name, or is a component, or is `#INDEX`."""
        world, words, found = self._world, query.lower().split(), self._ids != 0
        self._matches = dict(islice(reversed(self._matches.items()), 16))
        owners = self._padded(self._world.names.owners) & INDEX
        for word in words:
            named = np.ones(len(found), bool)
            for number, piece in enumerate(word.split("/")):
                named = self._named(piece) & (named[owners] & (owners != 0) if number else True)
            kinds = [any(kind.__name__.lower() == word for kind in each.stores) for each in world.archetypes]
            named |= np.array([*kinds, False])[world.directory.archetype[: len(found)]]
            if "/" in word:  # a plain name may have one too
                named |= self._named(word)
            if re.fullmatch(r"#[0-9]{1,10}", word):
                named |= np.arange(len(found)) == int(word[1:])
            found &= named
        return self._as_rows(self._sorted(np.flatnonzero(found)), 0)

    def _named(self, piece: str) -> Array:
        if piece not in self._matches:
            self._matches[piece] = np.array([piece in stem for stem in self._lowered])
        named: Array = self._matches[piece][self._stems]
        if match := _NUMBERED.fullmatch(piece):
            numbers = self._padded(self._world.names.numbers)
            named |= self._named(match[1]) & (numbers == int(match[2]) + 1 if match[2] else numbers > 0)
        return named
