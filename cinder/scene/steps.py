"""What each step of a migration does to a scene's data. The data is never changed in place."""

import math
from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple, Protocol

import numpy as np

from cinder.core.errors import GameError
from cinder.core.math3d import color_from_hex
from cinder.manifest.document import Keys
from cinder.manifest.expression import CONSTANTS, Expression, compile_expression, kinds_of, name_spans
from cinder.manifest.functions import Kind, kind_of
from cinder.manifest.grammar import TextError
from cinder.manifest.schema import describe
from cinder.scene.migrations import Place, Step

Table = dict[str, Any]


class StepFault(Exception):
    """A step does not fit the value at `keys`."""

    def __init__(self, keys: Keys, message: str) -> None:
        super().__init__(message)
        self.keys = keys


class Stage(NamedTuple):
    """A scene after a step."""

    data: Table
    moved: Mapping[Keys, Keys]
    """The keys that the step renamed, with what they were."""


class Surroundings(Protocol):
    """What a step may need to know besides the entry at `keys`."""

    def inherits(self, keys: Keys, component: str) -> bool:
        """Whether the entry has the component from a prefab or a base."""

    def inherits_field(self, keys: Keys, place: Place) -> bool: ...

    def inherits_besides(self, keys: Keys, place: Place) -> bool:
        """Whether the entry would inherit the component even without this field."""

    def fallback(self, keys: Keys, place: Place) -> Any:
        """The value of a field that the entry does not hold. Raises `StepFault`."""

    def is_expression(self, place: Place, text: str) -> bool: ...


def applied(step: Step, data: Table, around: Surroundings) -> Stage:
    """Raises `StepFault`."""
    if step.function is not None:
        return Stage(_called(step, step.function, data), {})
    job, result = _Job(step, around, {}), dict(data)
    if isinstance(entities := data.get("entities"), dict):
        result["entities"] = {name: job.entry(("entities", name), table) for name, table in entities.items()}
    if "resources" in data:
        result["resources"] = job.entry(("resources",), data["resources"])
    return Stage(result, job.moved)


def _called(step: Step, function: Callable[[Table], Any], data: Table) -> Table:
    scene = _plain(data)  # a copy in which no two tables are one, as they are after a YAML alias
    try:
        result = function(scene)
        return dict(_plain(scene if result is None else result))
    except Exception as error:
        raise GameError(f"migration `{step.given['run']}` raised {type(error).__name__}: {error}") from error


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value


def _renamed(table: Table, old: str, new: str | None) -> Table:
    return {new if key == old else key: value for key, value in table.items() if key != old or new}  # type: ignore[misc]


@dataclass
class _Job:
    step: Step
    around: Surroundings
    moved: dict[Keys, Keys]

    def entry(self, keys: Keys, table: Any) -> Any:
        source, target = self.step.source, self.step.target
        if not isinstance(table, dict) or source.component not in table:
            return table
        if source.field is None:
            if target is not None:
                self._move(keys, (source.component,), (target.component,), target.component in table)
            return _renamed(table, source.component, target and target.component)
        fields = table[source.component]
        if isinstance(fields, dict) and self.step.op == "set_field":
            return table | {source.component: self._set(keys, source.field, fields)}
        if fields is False and target is not None and target.component != source.component:
            return self._without_moved(keys, table, target)
        if not isinstance(fields, dict) or source.field not in fields:
            return table
        if target is None or target.field is None:
            return table | {source.component: _renamed(fields, source.field, None)}
        there = table.get(target.component, {})
        taken = not isinstance(there, dict) or target.field in there
        self._move(keys, (source.component, source.field), (target.component, target.field), taken)
        if target.component == source.component:
            return table | {source.component: _renamed(fields, source.field, target.field)}
        arrived = there | {target.field: fields[source.field]}
        return table | {source.component: _renamed(fields, source.field, None), target.component: arrived}

    def _without_moved(self, keys: Keys, table: Table, target: Place) -> Table:
        """An override that takes a component away must not get a field of it back in another."""
        source, there = self.step.source, table.get(target.component)
        is_settled = there is False or (isinstance(there, dict) and target.field in there)
        if is_settled or not self.around.inherits_field(keys, source):
            return table
        if there is not None or self.around.inherits_besides(keys, target):
            message = f"`{source.component}` is taken away here, but its `{source.field}` would come back"
            raise StepFault((*keys, source.component), f"{message} as `{target.component}.{target.field}`; give that")
        return table | {target.component: False}

    def _move(self, keys: Keys, old: tuple[str, ...], new: tuple[str, ...], taken: bool) -> None:
        if taken:
            raise StepFault((*keys, *old), f"`{'.'.join(old)}` cannot become `{'.'.join(new)}`, which is also given")
        self.moved[(*keys, *new)] = (*keys, *old)

    def _set(self, keys: Keys, field: str, fields: Table) -> Table:
        given, component = self.step.given, self.step.source.component
        if field not in fields:
            if "default" not in given or self.around.inherits(keys, component):
                return fields
            fields = fields | {field: deepcopy(given["default"])}
        value = given.get("value", fields[field])
        if isinstance(given.get("value"), str):
            value = self._computed(keys, value, fields)
        return fields | {field: deepcopy(value)}

    def _computed(self, keys: Keys, text: str, fields: Table) -> Any:
        component, spans = self.step.source.component, name_spans(text)
        where = (*keys, component, str(self.step.source.field))
        values, deferred = {}, set()
        for name in dict.fromkeys(text[span] for span in spans):
            if name in fields or name not in CONSTANTS:
                place = Place(component, name)
                value = fields[name] if name in fields else self.around.fallback(keys, place)
                if (isinstance(value, str) and self.around.is_expression(place, value)) or (
                    isinstance(value, list) and str in map(type, value)
                ):
                    deferred.add(name)
                elif kind_of(value := (color_from_hex(value) or value) if isinstance(value, str) else value) is None:
                    raise StepFault(where, f"an expression cannot read `{name}`, which is {describe(value)}")
                values[name] = value
        if deferred:
            return _wrapped(text, spans, {name: _source(value, name in deferred) for name, value in values.items()})
        try:
            result = np.asarray(_compiled(text, tuple(kinds_of(values).items()))(values)).tolist()
        except TextError as error:
            raise StepFault(where, f"`{text}` does not fit this value: {error}") from error
        whole = not any(float in map(type, v if isinstance(v, list) else [v]) for v in values.values())
        return [_tidy(item, whole) for item in result] if isinstance(result, list) else _tidy(result, whole)


@lru_cache(256)
def _compiled(text: str, kinds: tuple[tuple[str, Kind], ...]) -> Expression:
    return compile_expression(text, dict(kinds))


def _tidy(value: Any, whole: bool) -> Any:
    """Whole numbers stay whole, and 0.1 * 3 is written as 0.3."""
    if not isinstance(value, float) or not math.isfinite(value):
        return value
    if value.is_integer():
        return int(value) if whole and abs(value) < 2**63 else value
    return float(f"{value:.15g}")


def _source(value: Any, is_expression: bool) -> str:
    """A value as a term of an expression."""
    if isinstance(value, list):
        return f"[{', '.join(map(str, value))}]"
    if isinstance(value, str) and not is_expression:
        return f'"{value}"' if "'" in value else f"'{value}'"
    return str(value).lower() if isinstance(value, bool) else f"({value})"


def _wrapped(text: str, spans: tuple[slice, ...], terms: Mapping[str, str]) -> str:
    for span in reversed(spans):
        text = text[: span.start] + terms.get(text[span], text[span]) + text[span.stop :]
    return text
