"""Settings: values from manifests that expressions read, and that a game may change while it runs."""

import math
from collections.abc import Iterator, Mapping, MutableMapping
from copy import deepcopy
from typing import Any

from cinder.core.errors import SettingError, suggest
from cinder.manifest.diagnostics import Code
from cinder.manifest.document import Keys
from cinder.manifest.functions import kind_of
from cinder.manifest.manifest import Manifest
from cinder.manifest.schema import describe, type_hint

PREFIX = "settings."
RESERVED = "render."
"""The built-in pipelines keep their settings under this name, so that a game's own never collide with them."""


def flattened(table: Mapping[str, Any], keys: Keys = ()) -> Iterator[tuple[str, Keys, Any]]:
    """Each value in nested tables, with its dotted name and its keys."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from flattened(value, (*keys, key))
        else:
            yield ".".join(map(str, (*keys, key))), (*keys, key), value


class Settings(MutableMapping[str, Any]):
    """By dotted name, such as `render.taa`. A setting keeps the type that its manifest gave it."""

    def __init__(self) -> None:
        self._variables: dict[str, Any] = {}  # what expressions read: these under `settings.`, and others beside them
        self._choices: dict[str, list[Any]] = {}

    def __getitem__(self, name: str) -> Any:
        if PREFIX + name not in self._variables:
            raise SettingError(f"there is no setting `{name}`; {suggest(name, self)}")
        return self._variables[PREFIX + name]

    def __setitem__(self, name: str, value: Any) -> None:
        if problem := self._problem(name, value):
            raise SettingError("; ".join(filter(None, problem[1:])))
        self._variables[PREFIX + name] = value

    def __delitem__(self, name: str) -> None:
        raise SettingError(f"setting `{name}` cannot be removed, since expressions may read it")

    def __iter__(self) -> Iterator[str]:
        return (name.removeprefix(PREFIX) for name in self._variables if name.startswith(PREFIX))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        return f"Settings({dict(self)})"

    def _problem(self, name: str, value: Any) -> tuple[Code, str, str] | None:
        kind = kind_of(self[name])
        if kind is not None and kind_of(value) is not kind:
            return Code.TYPE, f"setting `{name}` must be {kind.value}, not {describe(value)}", type_hint(value)
        if isinstance(value, float) and not math.isfinite(value):
            return Code.RANGE, f"setting `{name}` must be finite, not {value}", ""
        if name in self._choices and value not in self._choices[name]:
            hint = suggest(str(value), map(str, self._choices[name]))
            return Code.CHOICE, f"setting `{name}` cannot be {describe(value)}", hint
        return None

    def _declare(self, manifest: Manifest, *, may_reserve: bool = False) -> None:
        """Takes in a manifest's `settings` and `choices`. A name that is already here is overridden."""
        self._choices |= {name: v for name, _, v in flattened(manifest.data.get("choices", {})) if isinstance(v, list)}
        for name, keys, value in flattened(manifest.data.get("settings", {})):
            keys = ("settings", *keys)
            if name not in self and name.startswith(RESERVED) and not (may_reserve and manifest.is_builtin(keys)):
                message = f"the pipeline has no setting `{name}`"
                manifest.fault(Code.UNKNOWN_KEY, keys, message, suggest(name, self), at_key=True)
                continue
            first = next(layer for layer in manifest.layers if layer.depth_of(keys) == len(keys))
            self._variables.setdefault(PREFIX + name, deepcopy(first.value_at(keys)))
            if problem := self._problem(name, value):
                manifest.fault(problem[0], keys, *problem[1:])
            else:
                self._variables[PREFIX + name] = deepcopy(value)
        for name, keys, choices in flattened(manifest.data.get("choices", {})):
            if name not in self:
                manifest.unknown(("choices", *keys), "setting", name, self)
            elif not isinstance(choices, list):
                manifest.fault(Code.TYPE, ("choices", *keys), f"the choices of `{name}` must be a list")
