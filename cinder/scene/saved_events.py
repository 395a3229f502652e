"""Waiting events as plain data. A value that a manifest has no form for is a table whose one key says what it is."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping
from enum import Enum
from typing import Any

import numpy as np

from cinder.core.errors import CinderError
from cinder.core.log import Log
from cinder.ecs import fields
from cinder.ecs.component import Record, fields_of, given_values
from cinder.ecs.entity import Entity
from cinder.ecs.events import Unmade, Waiting
from cinder.ecs.world import World

_OWN_KEYS = ("age", "read_by")
_DEEPEST = 12
_NUMBERS = {np.dtype(code).name for code in "?" + np.typecodes["AllInteger"] + "efd"}
_WHOLE = ("str", "int", "float")  # such an event is its own value


class EventWriter:
    """`name_of` gives a living entity's name in the save."""

    def __init__(self, world: World, name_of: Callable[[int], str], log: Log) -> None:
        self._world, self._name_of, self._log = world, name_of, log

    def tables(self, waiting: Iterable[Waiting]) -> list[dict[str, Any]]:
        tables = []
        for name, event, age, read_by in waiting:
            try:
                values = {key: self._plain(value, 0) for key, value in self._values(event).items()}
            except ValueError as error:
                self._log.once(f"a save cannot hold `{name}` events, which have {error}; use a cinder.Event")
                continue
            readers = [each for each in read_by if each or not age]  # loading assumes the rest
            tables.append({"age": age, **({"read_by": readers} if readers else {}), name: values})
        return tables

    def _values(self, event: Any) -> Mapping[str, Any]:
        if isinstance(event, Unmade):
            return dict(event.values)
        if isinstance(event, Record):
            given = given_values(event)
            return {
                name: self._field(field, given.get(name, field.default))
                for name, field in fields_of(type(event)).items()
            }
        if dataclasses.is_dataclass(event):
            return {each.name: getattr(event, each.name) for each in dataclasses.fields(event)}
        if isinstance(event, tuple) and hasattr(event, "_asdict"):
            return dict(event._asdict())
        if type(event).__name__ in _WHOLE:
            return {"value": event}
        if isinstance(event, Enum):
            return {"value": event.value}
        if not hasattr(event, "__dict__"):
            raise ValueError("no fields")
        return dict(vars(event))

    def _field(self, field: fields.Field, value: np.ndarray[Any, Any]) -> Any:
        if fields.refers(field):
            if value.ndim:
                return [self._field(field, each) for each in value]
            return Entity(self._world, int(value)) if value else None
        return field.dump(value[None])[0] if value.shape == field.shape else field.dump(value)

    def _plain(self, value: Any, depth: int) -> Any:
        if depth > _DEEPEST:
            raise ValueError("values nested too deeply")
        if isinstance(value, np.generic):
            value = value.item()
        if type(value) in (bool, float, str) or (type(value) is int and abs(value) < 2**63):
            return value
        if value is None:
            return {"none": True}
        if isinstance(value, Entity):
            portable = self._world.directory.portable(np.array(value.id))
            return {"entity": self._name_of(value.id)} if value.alive else {"despawned": int(portable)}
        if isinstance(value, np.ndarray) and value.dtype.name in _NUMBERS:
            return {"array": {"type": value.dtype.name, "shape": list(value.shape), "items": value.ravel().tolist()}}
        if type(value) in (list, tuple):
            items = [self._plain(item, depth + 1) for item in value]
            return items if type(value) is list else {"tuple": items}
        if type(value) is dict:
            return {"pairs": [[self._plain(part, depth + 1) for part in pair] for pair in value.items()]}
        raise ValueError(f"a value of the class `{type(value).__name__}`")


class EventReader:
    """For a world that has just been loaded. `asset` makes a path safe.

    An event lasts a second, so one that no longer fits the game is passed over, and the save still loads.
    """

    def __init__(self, world: World, asset: Callable[[str], str], log: Log) -> None:
        self._world, self._asset, self._log = world, asset, log

    def waiting(self, tables: Iterable[Mapping[str, Any]]) -> list[Waiting]:
        found = []
        for table in tables:
            for name in table.keys() - _OWN_KEYS:
                try:
                    values = {key: self._value(value, 0) for key, value in table[name].items()}
                except (ValueError, TypeError, LookupError, OverflowError) as error:
                    self._pass_over(name, error)
                    continue
                found.append(Waiting(name, Unmade(values, self._made), table.get("age", 0), table.get("read_by", ())))
        return found

    def _pass_over(self, name: str, error: Exception) -> None:
        self._log.once(f"the save's `{name}` events no longer fit their class, and are passed over: {error}")

    def _value(self, plain: Any, depth: int) -> Any:
        if depth > _DEEPEST:
            raise ValueError("values are nested too deeply")
        match plain:
            case list():
                return [self._value(item, depth + 1) for item in plain]
            case {"none": _}:
                return None
            case {"entity": str(name)}:
                return Entity(self._world, self._world.names.find(name) or self._despawned(0))
            case {"despawned": int(id)}:
                return Entity(self._world, self._despawned(id))
            case {"array": {"type": str(type), "shape": list(shape), "items": list(items)}} if type in _NUMBERS:
                return np.array(items, type).reshape(shape)
            case {"tuple": list(items)}:
                return tuple(self._value(item, depth + 1) for item in items)
            case {"pairs": list(pairs)}:
                return {self._value(key, depth + 1): self._value(item, depth + 1) for key, item in pairs}
            case dict():
                raise ValueError("a table is of no known form")
        return plain

    def _despawned(self, portable: int) -> int:
        return int(self._world.directory.despawned(np.array([portable], np.int64))[0])

    def _made(self, kind: Any, values: Mapping[str, Any]) -> Any:
        try:
            if issubclass(kind, Record):
                return self._record(kind, values)
            if kind.__name__ in _WHOLE or issubclass(kind, Enum):
                return kind(values["value"])
            if issubclass(kind, tuple):
                return kind(**values)
            return _instance(kind, values)
        except (CinderError, ValueError, TypeError, LookupError, AttributeError) as error:
            self._pass_over(kind.__name__, error)
            return None

    def _record(self, kind: type[Record], values: Mapping[str, Any]) -> Record:
        event = kind()
        for name, value in values.items():
            if (field := fields_of(kind).get(name)) is None:
                self._log.once(f"the save's events have `{kind.__name__}.{name}`, which no longer exists")
                continue
            array = field.coerce(value, in_range=False)
            if isinstance(item := fields.item_of(field), fields.Asset):
                array.flat[:] = [text if text in item.keywords else self._asset(text) for text in array.flat]
            given_values(event)[name] = array
        return event


def _instance(kind: type, values: Mapping[str, Any]) -> Any:
    """As it was, without its `__init__`."""
    if dataclasses.is_dataclass(kind):
        declared = dataclasses.fields(kind)
        defaults = {each.name: each.default for each in declared if each.default is not dataclasses.MISSING}
        values = {each.name: (defaults | dict(values))[each.name] for each in declared}
    event: Any = object.__new__(kind)
    for name, value in values.items():
        if not name.startswith("__"):
            object.__setattr__(event, name, value)
    return event
