"""Components, resources and events: classes of fields. An instance is a window on wherever the values live."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from types import ModuleType
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, Self

from cinder.core.arrays import Array
from cinder.core.errors import EcsError, suggest
from cinder.ecs.fields import Field


class Source(Protocol):
    """Where an instance's values live: in itself, in one entity's row, or in an archetype's columns."""

    def get(self, field: Field) -> Any: ...

    def set(self, field: Field, value: Any) -> None: ...

    def values(self) -> dict[str, Array]:
        """The fields that have a value of their own, as stored."""


class Detached:
    """The values of an instance that is in no world yet."""

    def __init__(self, values: dict[str, Array]) -> None:
        self._values = values

    def get(self, field: Field) -> Any:
        value = self._values.get(field.name)
        if value is None:
            value = self._values[field.name] = field.default.copy()
        return value if value.ndim else field.to_python(value[()])

    def set(self, field: Field, value: Any) -> None:
        self._values[field.name] = field.coerce(value)

    def values(self) -> dict[str, Array]:
        return self._values


class Record:
    _fields: ClassVar[dict[str, Field]] = {}
    _source: Source

    def __init_subclass__(cls) -> None:
        members = {name: value for base in reversed(cls.__mro__) for name, value in vars(base).items()}
        cls._fields = {name: value for name, value in members.items() if isinstance(value, Field)}
        for name in cls._fields:
            if name.startswith("_"):
                raise EcsError(f"field `{cls.__name__}.{name}` cannot start with an underscore")
        for name, hint in vars(cls).get("__annotations__", {}).items():
            if name not in cls._fields and not name.startswith("_") and "ClassVar" not in str(hint):
                raise EcsError(
                    f"`{cls.__name__}.{name}` is not a field; write `{name} = fields.Float(0.0)` or the like"
                )

    def __init__(self, **values: Any) -> None:
        """Each value is for one entity or, with a leading axis, for each of many. Other fields take their defaults."""
        for name, value in values.items():
            values[name] = (self._fields.get(name) or self._field(name)).coerce(value)
        self.__dict__["_source"] = Detached(values)

    @classmethod
    def _over(cls, source: Source) -> Self:
        instance = cls.__new__(cls)
        instance.__dict__["_source"] = source
        return instance

    @classmethod
    def _field(cls, name: str) -> Field:
        if name not in cls._fields:
            raise EcsError(f"{cls.__name__} has no field `{name}`; {suggest(name, cls._fields)}")
        return cls._fields[name]

    if not TYPE_CHECKING:  # a type checker that saw this would let any name be set

        def __setattr__(self, name: str, value: Any) -> None:
            if field := self._fields.get(name):
                self._source.set(field, value)
                return
            if not hasattr(getattr(type(self), name, None), "__set__"):
                self._field(name)  # a misspelt field must not become a plain attribute
            super().__setattr__(name, value)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={getattr(self, name)!r}' for name in self._fields)})"


class Component(Record):
    """Data on an entity. Declare fields from `cinder.fields`; with none it is a tag."""

    _derived: ClassVar[bool] = False
    """True where the engine works the component out, so that it is neither written in a scene nor saved."""


class Resource(Record):
    """Data of which a world has exactly one."""

    _single: ClassVar[bool] = True
    """Tells type checkers that its fields are never columns."""


class Event(Record):
    """A message between systems."""


def fields_of(kind: type[Record]) -> dict[str, Field]:
    """By name. These helpers are functions because any attribute of a record's class could be a game's field."""
    return kind._fields


def field_of(kind: type[Record], name: str) -> Field:
    """Raises `EcsError`, with a suggestion."""
    return kind._field(name)


def given_values(record: Record) -> dict[str, Array]:
    """The fields that have a value of their own, as stored."""
    return record._source.values()


def is_derived(kind: type[Record]) -> bool:
    """Whether it is worked out by the engine or a plug-in, and so is neither written in a scene nor saved."""
    return bool(getattr(kind, "_derived", False))


class MoreRecords(Protocol):
    """Classes that can be named before they have been imported."""

    def record_names(self) -> list[str]: ...

    def records_beside(self, name: str) -> list[type[Record]]:
        """Imports the class of this name, if there is one, and gives it with those that come with it."""


class Registry:
    """The components, resources and events that manifests and queries can name."""

    def __init__(self, kinds: Iterable[type[Record]] = (), *, more: MoreRecords | None = None) -> None:
        self.more: MoreRecords | None = kinds.more if more is None and isinstance(kinds, Registry) else more
        self._kinds: dict[str, type[Record]] = {}
        for kind in kinds:
            self.add(kind)

    def add(self, kind: type[Record]) -> None:
        known = self._kinds.setdefault(kind.__name__, kind)
        if known is not kind:
            raise EcsError(f"two classes are called `{kind.__name__}`, in `{known.__module__}` and `{kind.__module__}`")

    def replace(self, kind: type[Record]) -> None:
        self._kinds[kind.__name__] = kind

    def with_imported(self, names: Iterable[str]) -> "Registry":
        """A copy that also has each of these names which exactly one class of an imported module goes by."""
        wanted = {name for name in names if name[:1].isupper() and self.get(name) is None}
        found = [kind for kind in _descendants(Record) if kind.__name__ in wanted] if wanted else []
        own = [kind for kind in found if getattr(sys.modules.get(kind.__module__), kind.__name__, None) is kind]
        counts = Counter(kind.__name__ for kind in own)
        return Registry([*self, *(kind for kind in own if counts[kind.__name__] == 1)], more=self.more)

    def get(self, name: str) -> type[Record] | None:
        if name not in self._kinds and self.more:
            for kind in self.more.records_beside(name):
                self._kinds.setdefault(kind.__name__, kind)
        return self._kinds.get(name)

    def held(self, name: str) -> type[Record] | None:
        """As `get`, but it imports nothing."""
        return self._kinds.get(name)

    def names(self, base: type[Record]) -> list[str]:
        """Those that have not been imported count as components."""
        more = self.more.record_names() if self.more and issubclass(Component, base) else []
        held = [name for name, kind in self._kinds.items() if issubclass(kind, base)]
        return held + [name for name in more if name not in self._kinds]

    def hint(self, name: str, base: type[Record]) -> str:
        """What to say about a name that is not a `base`."""
        if kind := self.get(name):
            actual = next(each for each in (Component, Resource, Event) if issubclass(kind, each))
            return f"`{name}` is of class {actual.__name__}, not {base.__name__}"
        hint = suggest(name, self.names(base))
        return hint if hint.endswith("?") else "a game's classes are found in the modules under the project's `code`"

    def __iter__(self) -> Iterator[type[Record]]:
        return iter(tuple(self._kinds.values()))


def _descendants(kind: type[Record]) -> set[type[Record]]:
    return {each for child in kind.__subclasses__() for each in (child, *_descendants(child))}


def declared_in(module: ModuleType) -> list[type[Record]]:
    """The component, resource and event classes that a module defines or imports."""
    bases = (Component, Resource, Event)
    return [v for v in vars(module).values() if isinstance(v, type) and issubclass(v, bases) and v not in bases]
