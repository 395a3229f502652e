"""The names in a UI's expressions: their types when it is compiled, and their values while it runs."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from operator import eq
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from cinder import Component, Resource, World, fields
from cinder.extend import Field, Kind, Record, Registry, fields_of, kind_of, suggest

T = TypeVar("T")


class Absent(Exception):
    """An expression named an entity that does not exist now, or that lacks the component."""


class Place(NamedTuple):
    """`entity.Component.field`, or `Resource.field` with no entity."""

    entity: str | None
    kind: type[Record]
    field: Field

    @property
    def value_kind(self) -> Kind | None:
        return None if isinstance(self.field, fields.Entity | fields.Array) else kind_of(plain(self.field.default))

    def read(self, world: World) -> Any:
        """By way of the shortest decimal, so that a float32 that was set to 0.1 equals 0.1."""
        value = getattr(self.record(world), self.field.name)
        if self.field.dtype is not np.float32:
            return plain(value)
        return _shortest(value) if type(value) is float else list(map(_shortest, value.tolist()))

    def record(self, world: World) -> Any:
        if self.entity is None:
            return world.resource(self.kind)  # type: ignore[type-var]
        assert issubclass(self.kind, Component)
        if world.names.find(self.entity) is None or self.kind not in (entity := world.entity(self.entity)):
            raise Absent(f"no entity called `{self.entity}` has a {self.kind.__name__}")
        return entity[self.kind]


@lru_cache(256)
def _shortest(value: float) -> float:
    return float(str(np.float32(value)))


def place_of(name: str, registry: Registry) -> Place | None:
    *owners, last = name.split(".")
    kind = registry.get(owners[-1]) if 1 <= len(owners) <= 2 else None
    if kind and issubclass(kind, Component if owners[1:] else Resource) and last in fields_of(kind):
        return Place(owners[0] if owners[1:] else None, kind, fields_of(kind)[last])
    return None


def plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


class Names(Mapping[str, Kind]):
    """Any entity's name passes, since a UI outlives scenes."""

    def __init__(self, kinds: Mapping[str, Kind], registry: Registry, choices: Mapping[str, Sequence[Any]]) -> None:
        self.entities: set[str] = set()
        """Those that have been named."""
        self._choices = choices
        self._kinds = kinds
        self._registry = registry

    def __getitem__(self, name: str) -> Kind:
        place = place_of(name, self._registry)
        kind = self._kinds.get(name) or (place and place.value_kind)
        if kind is None:
            raise KeyError(name)
        if place and place.entity and name not in self._kinds:
            self.entities.add(place.entity)
        return kind

    def choices(self, name: str) -> Sequence[Any] | None:
        place = place_of(name, self._registry)
        return place.field.choices if place and isinstance(place.field, fields.Enum) else self._choices.get(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._kinds)

    def __len__(self) -> int:
        return len(self._kinds)

    def hint(self, name: str) -> str:
        entity = name.partition(".")[0]
        known = [*self._kinds]
        for kind in self._registry:
            if issubclass(kind, Resource) or (issubclass(kind, Component) and name.count(".") > 1):
                owner = kind.__name__ if issubclass(kind, Resource) else f"{entity}.{kind.__name__}"
                known += [f"{owner}.{field}" for field in fields_of(kind)]
        nearest = suggest(name, known)
        general = "names look like `state`, `settings.fog`, `ui.page`, `Score.points` or `player.Health.current`"
        return nearest if nearest.endswith("?") else general


class _Reads(dict[Any, Any]):
    """Fetches each value when it is first asked for, and so ends up as a list of what was needed."""

    def __init__(self, read: Callable[[Any], Any]) -> None:
        self._read = read

    def __missing__(self, name: Any) -> Any:
        self[name] = value = self._read(name)
        return value


class Memo(Generic[T]):
    """Works something out from live values, and again only when one of those that it read has changed."""

    def __init__(self, read: Callable[[Any], Any], work: Callable[[Mapping[Any, Any]], T]) -> None:
        self._read = read
        self._work = work
        self._last: tuple[_Reads, list[Any], T] | None = None

    def __call__(self) -> T:
        if self._last is None or not self._holds(*self._last[:2]):
            absent = []

            def read(name: Any) -> Any:
                try:
                    return self._read(name)
                except Absent:
                    absent.append(name)
                    raise

            reads = _Reads(read)
            self._last = (reads, absent, self._work(reads))
        return self._last[2]

    def _holds(self, reads: _Reads, absent: list[Any]) -> bool:
        try:
            if not all(map(eq, map(self._read, reads), reads.values())):
                return False
        except Absent:
            return False
        return not absent or all(self._now(name) is Absent for name in absent)

    def _now(self, name: Any) -> Any:
        try:
            return self._read(name)
        except Absent:
            return Absent
