"""Components, resources and events: classes of fields. An instance is a window on wherever the values live."""

import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from types import ModuleType
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, Self, TypeGuard, TypeVar

from cinder.core.arrays import Array
from cinder.core.errors import EcsError, suggest
from cinder.ecs.fields import Field
from cinder.manifest.document import ENGINE_SCOPE

R = TypeVar("R", bound="Record")
_WHERE_CLASSES_ARE = "a game's classes are found in the modules under the project's `code`, and in its `plugins`"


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
    """A class of fields, and the base of `Component`, `Resource` and `Event`. Derive from it for a table's rows."""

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
    """The base class of data on an entity. Declare its fields with `cinder.fields`. With none, it is a tag."""

    _derived: ClassVar[bool] = False
    _sealed: ClassVar[bool] = False
    _needs: ClassVar[tuple[type["Component"], ...]] = ()

    def __init_subclass__(
        cls, *, derived: bool | None = None, sealed: bool = False, needs: Sequence[type["Component"]] = ()
    ) -> None:
        """A `derived` component is worked out by code, so it is neither written in a scene nor saved. One that is also
        `sealed` cannot be given to `spawn` or `add`. In a scene, an entity that lacks one of `needs` is given it."""
        super().__init_subclass__()
        if not isinstance(needs, list | tuple) or not all(_can_be_needed(kind) for kind in needs):
            raise EcsError(f"`needs` of `{cls.__name__}` must be a list of components that are not derived")
        cls._derived = cls._derived if derived is None else derived
        cls._sealed = cls._sealed or sealed
        cls._needs = tuple(dict.fromkeys([*cls._needs, *(each for kind in needs for each in (kind, *kind._needs))]))


def _can_be_needed(kind: object) -> bool:
    return isinstance(kind, type) and issubclass(kind, Component) and not kind._derived


class Resource(Record):
    """The base class of data that a world has exactly one of, such as a score."""

    _single: ClassVar[bool] = True
    """Tells type checkers that its fields are never columns."""


class Event(Record):
    """The base class of a message between systems. Send and read it with `ctx.events`."""


def fields_of(kind: type[Record]) -> dict[str, Field]:
    """By name. These helpers are functions because any attribute of a record's class could be a game's field."""
    return kind._fields


def field_of(kind: type[Record], name: str) -> Field:
    """Raises `EcsError`, with a suggestion."""
    return kind._field(name)


def record_over(kind: type[R], source: Source) -> R:
    return kind._over(source)


def given_values(record: Record) -> dict[str, Array]:
    """The fields that have a value of their own, as stored."""
    return record._source.values()


def is_derived(kind: type[Record]) -> bool:
    """Whether it is worked out by the engine or a plug-in, and so is neither written in a scene nor saved."""
    return bool(getattr(kind, "_derived", False))


def needs_of(kind: type[Record]) -> tuple[type[Component], ...]:
    """The components that a scene gives to an entity with this one."""
    return kind._needs if issubclass(kind, Component) else ()


def bare_name(name: str) -> str:
    """`Camera` for `cinder:Camera`."""
    return name.rpartition(":")[2]


class PluginRecords(Protocol):
    """The classes that the engine and the plug-ins declare. Some can be named before they have been imported."""

    def record_names(self) -> list[str]: ...

    def records_beside(self, name: str) -> list[type[Record]]:
        """Imports the built-in class of this name, if there is one, and gives it with those that come with it."""

    def unlisted_hint(self, name: str) -> str:
        """Names the plug-in that has this class, if the project could use it and does not. Otherwise it is ""."""

    def scope_of_class(self, kind: type) -> str:
        """That of whoever declares it, or "" if none does."""

    def scope_of_module(self, module: str) -> str:
        """That of the plug-in whose Python it is, or "" if it is none's."""

    def scopes_seen_from(self, scope: str) -> Sequence[str]:
        """Those in which a name is looked for first, in order."""


class Registry:
    """The components, resources and events that manifests and queries can name.

    A bare name is the project's class, or else a plug-in's, or else the engine's. `SCOPE:NAME` picks one of them.
    """

    def __init__(self, kinds: Iterable[type[Record]] = (), *, more: PluginRecords | None = None) -> None:
        self.more: PluginRecords | None = kinds.more if more is None and isinstance(kinds, Registry) else more
        self.revision = 0
        """Counts the times that a name has changed its meaning."""
        self.contested: set[str] = set()
        """The names that more than one class may have."""
        self._scopes: dict[Any, str] = {}
        self._respelt: dict[tuple[str, str, int], str] = {}
        self._named: dict[str, dict[str, type[Record]]] = {}  # by name and scope; the one that wins is first
        self._builtin_names = frozenset(self.more.record_names() if self.more else ())
        for kind in kinds:
            self._put(kind, kinds.scope_of(kind) if isinstance(kinds, Registry) else self.scope_of(kind))

    def add(self, kind: type[Record], scope: str | None = None) -> None:
        """Raises `EcsError` if its scope has another class of that name."""
        if kind not in self._scopes:
            self._put(kind, self.scope_of(kind) if scope is None else scope)

    def _put(self, kind: type[Record], scope: str) -> None:
        name, rivals = kind.__name__, self._named.get(kind.__name__, {})
        if (known := rivals.get(scope, kind)) is not kind:
            raise EcsError(f"two classes are called `{name}`, in `{known.__module__}` and `{kind.__module__}`")
        self._scopes[kind] = scope
        self._named[name] = dict(sorted((rivals | {scope: kind}).items(), key=lambda item: precedence(item[0])))
        if len(self._named[name]) > 1 or (scope != ENGINE_SCOPE and name in self._builtin_names):
            self.contested.add(name)
            self.revision += 1

    def remove(self, kind: type[Record]) -> None:
        rivals = self._named[kind.__name__]
        del rivals[self._scopes.pop(kind)]
        if not rivals:
            del self._named[kind.__name__]
        self.revision += 1

    def replace(self, old: type[Record], new: type[Record]) -> None:
        """The new class has the same name, and takes the old one's place."""
        self._named[old.__name__][self._scopes[old]] = new
        self._scopes = {new if kind is old else kind: scope for kind, scope in self._scopes.items()}

    def with_imported(self, names: Iterable[str], shadowing: Mapping[str, object] | None = None) -> "Registry":
        """A copy that also has a program's own classes of these names.

        One in `shadowing`, a namespace, is taken though the engine has that name. Otherwise the name must be unknown,
        and exactly one class of an imported module must go by it.
        """
        wider, names = Registry(self), {name for name in names if name[:1].isupper()}
        for name in sorted(names):
            kind = (shadowing or {}).get(name)
            if _is_declared_class(kind) and kind.__name__ == name and "" not in self._named.get(name, ()):
                wider.add(kind)
        for name in sorted(names):
            if wider.get(name) is None and (kind := imported_class(name, self)):
                wider.add(kind)
        return wider

    # From names to classes

    def get(self, name: str, seen_from: str = "") -> type[Record] | None:
        """`seen_from` is the scope in which the name is written."""
        if seen_from and self.more and name in self.contested:
            for scope in self.more.scopes_seen_from(seen_from):
                if kind := self.get(f"{scope}:{name}"):
                    return kind
        if (kind := self.held(name)) is None and self.more and name.rpartition(":")[0] in ("", ENGINE_SCOPE):
            for each in self.more.records_beside(bare_name(name)):
                self.add(each)
            return self.held(name)
        return kind

    def held(self, name: str) -> type[Record] | None:
        """As `get`, but it imports nothing."""
        if rivals := self._named.get(name):
            return next(iter(rivals.values()))
        scope, _, name = name.rpartition(":")
        return self._named.get(name, {}).get(scope) if scope else None

    def rival_of(self, kind: type[Record]) -> type[Record] | None:
        """The class that has its name in its scope."""
        return self._named.get(kind.__name__, {}).get(self.scope_of(kind))

    # From classes to names

    def scope_of(self, kind: type) -> str:
        """`cinder`, a plug-in's name, or "" for the game's own."""
        if kind in self._scopes:
            return self._scopes[kind]
        return self.more.scope_of_class(kind) if self.more else ""

    def name_of(self, kind: type) -> str:
        """What files and messages call it: the bare name, or `SCOPE:NAME` if another class has that."""
        name = kind.__name__
        if (rivals := self._named.get(name)) is None or next(iter(rivals.values())) is kind:
            return name
        is_shadowed = precedence(next(iter(rivals))) < precedence(self.scope_of(kind))
        return self.full_name(kind) if is_shadowed else name

    def spelling(self, name: str, seen_from: str = "") -> str:
        """`name_of` for the class that a name means. An unknown name stays as it is."""
        return self.name_of(kind) if (kind := self.get(name, seen_from)) else name

    def respelt(self, text: str, module: str) -> str:
        """A query that the Python of this module has written, in the project's names."""
        if (text, module, self.revision) not in self._respelt:
            scope = self.more.scope_of_module(module) if self.more else ""

            def spelt(word: re.Match[str]) -> str:
                return self.spelling(word[0], scope) if word[0] in self.contested else word[0]

            result = re.sub(r"[\w.:]+", spelt, text)
            self._respelt[text, module, self.revision] = result
        return self._respelt[text, module, self.revision]

    def sort_key(self, kind: type) -> tuple[str, str]:
        """Orders classes alike on every run."""
        return kind.__name__, self.scope_of(kind)

    def full_name(self, kind: type) -> str:
        """A name that means it whatever else arrives."""
        return f"{scope}:{kind.__name__}" if (scope := self.scope_of(kind)) else kind.__name__

    def names(self, base: type[Record]) -> list[str]:
        """Those that have not been imported count as components."""
        held = [self.name_of(kind) for kind in self if issubclass(kind, base)]
        more = self.more.record_names() if self.more and issubclass(Component, base) else []
        dormant = [name for name in more if ENGINE_SCOPE not in self._named.get(name, ())]
        return held + [f"{ENGINE_SCOPE}:{name}" if name in self._named else name for name in dormant]

    def shadowed_by(self, kind: type) -> list[str]:
        """The full names of the other classes that its bare name could have meant."""
        name = kind.__name__
        scopes = [*self._named.get(name, ()), *([ENGINE_SCOPE] if name in self._builtin_names else [])]
        below = [scope for scope in scopes if precedence(scope) > precedence(self.scope_of(kind))]
        return [f"{scope}:{name}" for scope in dict.fromkeys(below)]

    def hint(self, name: str, base: type[Record]) -> str:
        """What to say about a name that is not a `base`."""
        if kind := self.get(name):
            actual = next(each for each in (Component, Resource, Event, Record) if issubclass(kind, each))
            others = "".join(f"; it shadows `{other}`" for other in self.shadowed_by(kind))
            return f"`{name}` is of class {actual.__name__}, not {base.__name__}{others}"
        if self.more and (unlisted := self.more.unlisted_hint(name)):
            return unlisted
        if ":" in name and (kind := self.get(bare_name(name))):
            return f"did you mean `{self.full_name(kind)}`?"
        hint = suggest(bare_name(name), self.names(base))
        return hint if hint.endswith("?") else _WHERE_CLASSES_ARE

    def __iter__(self) -> Iterator[type[Record]]:
        return iter(tuple(self._scopes))


def precedence(scope: str) -> int:
    """The lower one wins a name: the project, then a plug-in, then the engine."""
    return 2 if scope == ENGINE_SCOPE else 1 if scope else 0


def imported_class(name: str, registry: Registry) -> type[Record] | None:
    """The one class of this name that an imported module has and no plug-in declares."""
    found = [kind for kind in _descendants(Record) if kind.__name__ == name and not registry.scope_of(kind)]
    own = [kind for kind in found if getattr(sys.modules.get(kind.__module__), name, None) is kind]
    return own[0] if len(own) == 1 else None


def _descendants(kind: type[Record]) -> set[type[Record]]:
    return {each for child in kind.__subclasses__() for each in (child, *_descendants(child))}


def _is_declared_class(value: object) -> TypeGuard[type[Record]]:
    bases = (Component, Resource, Event, Record)
    return isinstance(value, type) and issubclass(value, bases) and value not in bases


def declared_in(module: ModuleType) -> list[type[Record]]:
    """The classes of components, resources, events and rows that a module defines or imports."""
    return [value for value in vars(module).values() if _is_declared_class(value)]
