"""Settings: values from manifests that expressions read, and that a game may change while it runs."""

import sys
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from copy import deepcopy
from typing import Any

import numpy as np

from cinder.core.errors import SettingError, suggest
from cinder.manifest.diagnostics import Code
from cinder.manifest.document import Keys
from cinder.manifest.functions import Kind, kind_of
from cinder.manifest.manifest import Manifest
from cinder.manifest.schema import describe, type_hint

SETTINGS_PREFIX = "settings."
RESERVED = "render."
"""The built-in pipelines keep their settings under this name, so that a game's own never collide with them."""

Check = Callable[[Mapping[str, Any]], str]
"""Given new values by name, it says why its part of the game cannot take them, or returns ""."""


def flattened(table: Mapping[str, Any], keys: Keys = ()) -> Iterator[tuple[str, Keys, Any]]:
    """Each value in nested tables, with its dotted name and its keys."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from flattened(value, (*keys, key))
        else:
            yield ".".join(map(str, (*keys, key))), (*keys, key), value


def plain_value(value: Any) -> Any:
    """A copy with lists in place of tuples and arrays, and Python's numbers in place of numpy's."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, list | tuple):
        return [plain_value(item) for item in value]
    return {key: plain_value(item) for key, item in value.items()} if isinstance(value, dict) else value


class Variables(dict[str, Any]):
    """What expressions read: the settings under `settings.`, and the game's state and time beside them."""


class Settings(MutableMapping[str, Any]):
    """The game's settings, as a dictionary by dotted name, such as `ctx.settings["render.taa"]`.

    A setting keeps the type that its manifest gave it.
    """

    def __init__(self, variables: Variables, choices: Mapping[str, list[Any]] | None = None) -> None:
        """It keeps its values in `variables`."""
        self._variables = variables
        self._kinds = {name: kind_of(self[name]) for name in self}  # as declared: a list can change in place
        self.choices = dict(choices or {})
        self.changed_by_tool = False
        """True while a tool is running, whose changes a replay could not make again by itself."""
        self._checks: dict[str, Check] = {}
        self.restored: dict[str, Any] = {}
        """The values that `restore` took."""
        self._replaced: dict[str, Any] = {}  # the value that each restored one took the place of
        self._report: Callable[[str, str], None] = lambda name, problem: None
        self.on_change: Callable[[Mapping[str, Any]], None] | None = None
        """Is told of the values that `update` and assignments change."""

    def __getitem__(self, name: str) -> Any:
        if SETTINGS_PREFIX + name not in self._variables:
            raise SettingError(f"there is no setting `{name}`; {suggest(name, self)}")
        return self._variables[SETTINGS_PREFIX + name]

    def __setitem__(self, name: str, value: Any) -> None:
        self.update({name: value})

    def update(self, other: Any = (), /, **named: Any) -> None:
        """Changes several settings together. If one value is wrong, it raises `SettingError` and changes none."""
        changes = self._store(dict(other, **named))
        for name in changes:
            self._replaced.pop(name, None)
        if changes and self.on_change:
            self.on_change(changes)

    def add_check(self, owner: str, check: Check) -> None:
        """From now on, values must pass it. So must those that were restored. It replaces the owner's last."""
        self._checks[owner] = check
        values = {name: self.restored.pop(name) for name in self._replaced}
        self._variables |= {SETTINGS_PREFIX + name: value for name, value in self._replaced.items()}
        self._replaced = {}
        self.restore(values, self._report)

    def restore(self, values: Mapping[str, Any], report: Callable[[str, str], None]) -> None:
        """Takes the values of an earlier run, as far as they fit. `report` gets each other's name and problem."""
        self._report = report
        # A value may fit only together with the others, or only after one of them.
        problems = dict.fromkeys(values, "") if self._try_restoring(values) else {}
        while problems:
            tried = {name: self._try_restoring({name: values[name]}) for name in problems}
            problems = {name: problem for name, problem in tried.items() if problem}
            if len(problems) == len(tried):
                break
        for name, problem in problems.items():
            report(name, problem)

    def _try_restoring(self, values: Mapping[str, Any]) -> str:
        try:
            before = {name: self[name] for name in values}
            self._store(deepcopy(values))
        except SettingError as error:
            return str(error)
        self._replaced = before | self._replaced
        self.restored |= values
        return ""

    def redeclare(self, values: Mapping[str, Any], choices: Mapping[str, list[Any]]) -> None:
        """Takes what a reloaded project declares, which its compiler has checked."""
        self._variables |= {SETTINGS_PREFIX + name: value for name, value in values.items()}
        self._kinds |= {name: kind_of(value) for name, value in values.items()}
        self.choices = dict(choices)

    def keep_restored(self) -> None:
        """Once the game has started, no later check takes them back."""
        self._replaced = {}

    def _store(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Returns those that differ from the present ones."""
        for name, value in values.items():
            if problem := self.problem_with(name, value):
                raise SettingError("; ".join(filter(None, problem[1:])))
        changes = {name: value for name, value in values.items() if repr(value) != repr(self[name])}
        for check in self._checks.values() if changes else ():
            if reason := check(changes):
                refused = ", ".join(f"`{name}` cannot be {describe(plain_value(changes[name]))}" for name in changes)
                raise SettingError(f"setting {refused}: {reason}")
        self._variables |= {SETTINGS_PREFIX + name: value for name, value in values.items()}
        return changes

    def __delitem__(self, name: str) -> None:
        raise SettingError(f"setting `{name}` cannot be removed, since expressions may read it")

    def __iter__(self) -> Iterator[str]:
        return (name.removeprefix(SETTINGS_PREFIX) for name in self._variables if name.startswith(SETTINGS_PREFIX))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        return f"Settings({dict(self)})"

    def problem_with(self, name: str, value: Any) -> tuple[Code, str, str] | None:
        kind = self._kinds[name] if name in self._kinds else kind_of(self[name])
        if kind is not None and kind_of(value) is not kind:
            hint = type_hint(value, wants_text=kind is Kind.STRING)
            return Code.TYPE, f"setting `{name}` must be {kind.value}, not {describe(value)}", hint
        numbers = [each for each in (value if isinstance(value, list | tuple) else [value]) if _is_number(each)]
        if not all(abs(plain_value(number)) <= sys.float_info.max for number in numbers):
            return Code.RANGE, f"setting `{name}` must be finite, not {describe(plain_value(value))}", ""
        if name in self.choices and value not in self.choices[name]:
            hint = suggest(str(value), map(str, self.choices[name]))
            return Code.CHOICE, f"setting `{name}` cannot be {describe(value)}", hint
        return None

    def declare(self, manifest: Manifest, *, may_reserve: bool = False) -> None:
        """Takes in a manifest's `settings` and `choices`. A name that is already here is overridden."""
        self.choices |= {name: v for name, _, v in flattened(manifest.data.get("choices", {})) if isinstance(v, list)}
        for name, keys, value in flattened(manifest.data.get("settings", {})):
            keys = ("settings", *keys)
            in_base = may_reserve and manifest.introducer(keys) is manifest.layers[0]  # or else it is a typo
            if name not in self and name.startswith(RESERVED) and not in_base:
                message = f"the pipeline has no setting `{name}`"
                manifest.fault(Code.UNKNOWN_KEY, keys, message, suggest(name, self), at_key=True)
                continue
            first = next(layer for layer in manifest.layers if layer.depth_of(keys) == len(keys))
            self._variables.setdefault(SETTINGS_PREFIX + name, deepcopy(first.value_at(keys)))
            self._kinds.setdefault(name, kind_of(self[name]))
            if problem := self.problem_with(name, value):
                manifest.fault(problem[0], keys, *problem[1:])
            else:
                self._variables[SETTINGS_PREFIX + name] = deepcopy(value)
        for name, keys, choices in flattened(manifest.data.get("choices", {})):
            if name not in self:
                manifest.unknown(("choices", *keys), "setting", name, self)
            elif not isinstance(choices, list):
                manifest.fault(Code.TYPE, ("choices", *keys), f"the choices of `{name}` must be a list")


def _is_number(value: Any) -> bool:
    return kind_of(value) is Kind.NUMBER
