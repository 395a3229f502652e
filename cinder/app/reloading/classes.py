"""Keeps a game's classes the same objects while their modules are imported again.

The world's storage, event queues, `isinstance` and living instances all go by class. So a `class` statement that is run
again gives its body to the class that it made before, and returns that.
"""

import inspect
from abc import ABCMeta
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from enum import Enum
from types import FunctionType
from typing import Any

from cinder.app.reloading.class_statements import passing_classes_through
from cinder.ecs.component import Component, Event, Record, Resource

_UNTOUCHED = ("__dict__", "__weakref__", "_abc_impl")


class Classes:
    def __init__(self) -> None:
        self._known: dict[tuple[str, str], type] = {}  # by module and qualified name
        self._undo: list[tuple[type, tuple[type, ...], dict[str, Any]]] = []

    def learn(self, scope: Mapping[str, Any], module: str) -> None:
        """Notes the classes that a module defines."""
        for value in list(scope.values()):
            if (
                isinstance(value, type)
                and value.__module__ == module
                and (module, value.__qualname__) not in self._known
            ):
                self._known[module, value.__qualname__] = value
                self.learn(vars(value), module)

    @contextmanager
    def renewing(self, modules: Collection[str]) -> Iterator[None]:
        """While these modules are imported. If the block raises, every class is as it was."""
        taken = set()

        def renew(made: Any) -> Any:
            if not isinstance(made, type) or (old := self._predecessor(made, modules)) is None or old in taken:
                return made
            taken.add(old)
            return self._renewed(old, made)

        try:
            with passing_classes_through(renew, modules):
                yield
        except BaseException:
            for kind, bases, members in reversed(self._undo):
                _assign(kind, bases, members)
            raise
        finally:
            self._undo.clear()

    def _predecessor(self, made: type, modules: Collection[str]) -> type | None:
        """A component is known by its name alone, so it may move to another module."""
        old = self._known.get((made.__module__, made.__qualname__))
        if old is None and issubclass(made, Record):
            moved = (
                kind for (module, name), kind in self._known.items() if name == made.__name__ and module in modules
            )
            old = next((kind for kind in moved if issubclass(kind, Record)), None)
        return old if old is not None and old.__module__ in modules and type(old) is type(made) else None

    def _renewed(self, old: type, made: type) -> type:
        members = dict(vars(made))
        if issubclass(old, Enum) and issubclass(made, Enum) and _values(old) == _values(made):
            members = dict(vars(old)) | {name: each for name, each in members.items() if inspect.isfunction(each)}
        elif type(made) not in (type, ABCMeta) or "__slots__" in {*members, *vars(old)} or _role(old) != _role(made):
            self._known[made.__module__, made.__qualname__] = old if issubclass(old, Record) else made
            return made
        self._undo.append((old, old.__bases__, dict(vars(old))))
        try:
            _assign(old, made.__bases__, members)
        except TypeError:  # Python cannot give it these bases
            self._undo.pop()
            return made
        for function in (each for member in members.values() for each in _functions(member)):
            for cell in function.__closure__ or ():
                with suppress(ValueError):  # an empty cell
                    if cell.cell_contents is made:  # what `super()` reads
                        cell.cell_contents = old
        return old


def _values(kind: type[Enum]) -> dict[str, Any]:
    return {name: member.value for name, member in kind.__members__.items()}


def _role(kind: type) -> list[bool]:
    return [issubclass(kind, base) for base in (Component, Resource, Event)]


def _functions(member: Any) -> list[FunctionType]:
    inner = [getattr(member, name, None) for name in ("__func__", "__wrapped__", "func", "fget", "fset")]
    return [each for each in (member, *inner) if isinstance(each, FunctionType)]


def _assign(kind: type, bases: tuple[type, ...], members: Mapping[str, Any]) -> None:
    if kind.__bases__ != bases:
        kind.__bases__ = bases
    own = vars(kind)
    for name, value in members.items():
        if name not in _UNTOUCHED and (name not in own or own[name] is not value):
            setattr(kind, name, value)
    for name in own.keys() - members.keys() - {*_UNTOUCHED}:
        delattr(kind, name)
