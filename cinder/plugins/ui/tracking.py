"""Finds what has changed among the values that a UI has read. Entities' fields and variables are compared in bulk."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import compress
from operator import ne
from typing import Any

import numpy as np

from cinder import Component
from cinder.extend import Array, GameValues, Source, bound_value, fields_of


class Reader:
    """Something that is worked out from sources."""

    def __init__(self) -> None:
        self.sources: set[Source] = set()


class _Group:
    """Sources of one kind. `suspects` gives those that may have changed since `settle`."""

    def __init__(self, game: GameValues) -> None:
        self.game, self.sources = game, dict[Source, None]()

    def settle(self) -> None:
        """After sources have come or gone."""

    def suspects(self) -> Iterable[Source]:
        return [*self.sources]


class _Table(_Group):
    def __init__(self, game: GameValues, read: Callable[[list[str]], tuple[Any, ...]]) -> None:
        super().__init__(game)
        self._read = read

    def settle(self) -> None:
        self._names = [source[1] for source in self.sources]
        self._last = self._read(self._names)

    def suspects(self) -> Iterable[Source]:
        before, self._last = self._last, self._read(self._names)
        return () if before == self._last else [*compress(self.sources, map(ne, before, self._last))]


class _Column(_Group):
    """One field of many entities."""

    def __init__(self, game: GameValues, kind: type[Component], name: str) -> None:
        super().__init__(game)
        self._kind, self._name = kind, name
        self._layout: int | None = None
        self._has: Array = np.zeros(0, bool)

    def settle(self) -> None:
        self._ids = np.fromiter((source[3] for source in self.sources), np.int64, len(self.sources))
        self._layout, self._last = None, np.zeros(0)
        self.suspects()

    def suspects(self) -> Iterable[Source]:
        world, kind, name = self.game.world, self._kind, self._name
        if name not in fields_of(kind):
            return [*self.sources]
        changed: Array = self._ids[:0]
        if self._layout != (layout := world.changes_of(kind).layout):
            has, had = world.has(self._ids, kind), self._layout is not None and self._has
            self._layout, self._has, self._living = layout, has, self._ids[has]
            if not np.array_equal(has, had):
                changed = self._ids[has != had]
                last = np.zeros((len(has), *self._last.shape[1:]), self._last.dtype)
                last[had] = self._last if np.ndim(had) else 0
                self._last = last[has]
        before, self._last = self._last, world.read_columns(kind, self._living, (name,))[name]
        if before.shape != self._last.shape:
            return [*self.sources]
        if (differs := before != self._last).any():
            changed = np.append(changed, self._living[differs.reshape(len(differs), -1).any(axis=1)])
        return [(GameValues.cell, kind, name, id) for id in changed.tolist()] if len(changed) else ()


class _Names(_Group):
    def settle(self) -> None:
        self._revision = self.game.world.names.revision
        self._ids = np.array([source[1] for source in self.sources if source[0] is GameValues.name_of], np.int64)
        self._alive = self.game.world.has(self._ids) if len(self._ids) else self._ids

    def suspects(self) -> Iterable[Source]:
        world = self.game.world
        if self._revision == world.names.revision and not (
            len(self._ids) and (world.has(self._ids) != self._alive).any()
        ):
            return ()
        self.settle()
        return [*self.sources]


class Tracker:
    def __init__(self, game: GameValues) -> None:
        self._game = game
        self._values: dict[Source, Any] = {}
        self._readers: dict[Source, dict[Reader, None]] = {}
        self._group_of: dict[Source, _Group] = {}
        self._groups: dict[Any, _Group] = {}
        self._unsettled: set[_Group] = set()

    def fetcher(self, reader: Reader) -> Callable[[Source], Any]:
        """For a `Reading`. Call `release` with what the reader has stopped reading."""
        return partial(self._fetch, reader)

    def _fetch(self, reader: Reader, source: Source) -> Any:
        if source not in self._readers:
            self._values[source], self._readers[source] = self._game.fetch(source), {}
            if source[0] is not bound_value:
                group = self._group_of[source] = self._group_for(source)
                group.sources[source] = None
                self._unsettled.add(group)
        self._readers[source][reader] = None
        reader.sources.add(source)
        return self._values[source]

    def _group_for(self, source: Source) -> _Group:
        game, read = self._game, source[0]
        make: Callable[[], _Group]
        if read is GameValues.cell and issubclass(source[1], Component):
            key, make = source[:3], partial(_Column, game, *source[1:3])
        elif read is GameValues.variable and not isinstance(self._values[source], list):
            key, make = (read,), partial(_Table, game, lambda names: (*map(game.variables.get, names),))
        elif read is GameValues.shared_value:
            key, make = (read,), partial(_Table, game, game.shared.many)  # type: ignore[attr-defined]
        elif read in (GameValues.named, GameValues.name_of):
            key, make = (GameValues.named,), partial(_Names, game)
        else:
            key, make = (), partial(_Group, game)
        return self._groups.get(key) or self._groups.setdefault(key, make())

    def release(self, reader: Reader, sources: Iterable[Source]) -> None:
        for source in sources:
            del self._readers[source][reader]
            if not self._readers[source]:
                del self._readers[source], self._values[source]
                if group := self._group_of.pop(source, None):
                    del group.sources[source]
                    self._unsettled.add(group)

    def settle(self) -> None:
        """After a round of reading, and before the game goes on."""
        if self._unsettled:
            self._groups = {key: group for key, group in self._groups.items() if group.sources}
            while self._unsettled:
                self._unsettled.pop().settle()

    def changed(self) -> dict[Reader, None]:
        readers: dict[Reader, None] = {}
        for group in self._groups.values():
            for source in group.suspects():
                readers |= self.renew(source)
        return readers

    def renew(self, source: Source) -> dict[Reader, None]:
        """Returns its readers, if it has another value now."""
        if source not in self._values or (now := self._game.fetch(source)) == self._values[source]:
            return {}
        self._values[source] = now
        return self._readers[source]


class Memo(Reader):
    """Works something out, and again only when a value that it read has changed."""

    def __init__(self, game: GameValues, work: Callable[[Callable[[Source], Any]], Any]) -> None:
        super().__init__()
        self._tracker, self._work, self._result = Tracker(game), work, list[Any]()

    def __call__(self) -> Any:
        if self._tracker.changed() or not self._result:
            before, self.sources = self.sources, set()
            self._result = [self._work(self._tracker.fetcher(self))]
            self._tracker.release(self, before - self.sources)
            self._tracker.settle()
        return self._result[0]
