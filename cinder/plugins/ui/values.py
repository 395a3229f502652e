"""Reads and writes the game's values by the names that a UI gives them."""

from collections.abc import Iterator, Mapping, MutableMapping
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any

from cinder import SettingError, fields
from cinder.extend import SETTINGS_PREFIX, Variables, describe, kind_of, suggest
from cinder.plugins.ui.host import Host
from cinder.plugins.ui.names import place_of, plain
from cinder.plugins.ui.plan import Slot


class UiValues(MutableMapping[str, Any]):
    """Those under the manifest's `values`. Each keeps its type, and a list is read as a tuple."""

    def __init__(self) -> None:
        self._values: dict[str, Any] = {}
        self._declared: Mapping[str, Any] = {}

    def __getitem__(self, name: str) -> Any:
        if name not in self._values:
            hint = suggest(name, self) if self._values else "declare it under `values` in the UI's manifest"
            raise SettingError(f"the UI has no value `{name}`; {hint}")
        return self._values[name]

    def __setitem__(self, name: str, value: Any) -> None:
        self[name]
        kind, value = kind_of(self._declared[name]), plain(value)
        if not (kind_of(value) is kind if kind else _is_texts(value)):
            wanted = kind.value if kind else "a list of strings"
            raise SettingError(f"the UI's value `{name}` must be {wanted}, not {describe(value)}")
        self._values[name] = tuple(value) if isinstance(value, list) else value

    def __delitem__(self, name: str) -> None:
        raise SettingError(f"the UI's value `{name}` cannot be removed, since expressions may read it")

    def __contains__(self, name: object) -> bool:
        return name in self._values

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def _restore(self, saved: Mapping[str, Any]) -> None:
        """A value that the manifest has since dropped, or given another type, is passed over."""
        for name, first in self._declared.items():
            self[name] = first
            with suppress(SettingError):
                self[name] = saved.get(name, first)

    def _declare(self, declared: Mapping[str, Any]) -> None:
        """After a reload, a value that is declared as it was before carries on."""
        kept = {
            name: self._values[name] for name in self._values if repr(declared.get(name)) == repr(self._declared[name])
        }
        self._declared = declared
        self._values = {
            name: tuple(value) if isinstance(value, list) else value for name, value in declared.items()
        } | kept


def _is_texts(value: Any) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(item, str) for item in value)


class GameValues:
    def __init__(self, host: Host, own: UiValues) -> None:
        self._host = host
        self._own = own
        self._variables: Mapping[Any, Any] = host.get(Variables)
        self._place = lru_cache(None)(partial(place_of, registry=host.world.registry))

    def read(self, name: str | Slot) -> Any:
        """Raises `Absent`."""
        if name in self._variables:
            return (
                list(value) if isinstance(value := self._variables[name], list) else value
            )  # so a change in place shows
        if isinstance(name, Slot):
            return self._host.input.caption(*name)
        if place := self._place(name):
            return place.read(self._host.world)
        group, _, rest = name.partition(".")
        return self._own[rest] if group == "ui" else self.read(Slot(rest))

    def is_whole(self, name: str) -> bool:
        return bool((place := self._place(name)) and isinstance(place.field, fields.Int))

    def write(self, name: str, value: Any) -> None:
        """Raises `Absent`, or a `CinderError` if the value is not allowed there."""
        if name == "state":
            self._host.state = value
        elif place := self._place(name):
            setattr(place.record(self._host.world), place.field.name, round(value) if self.is_whole(name) else value)
        else:
            whole = isinstance(value, float) and value.is_integer() and isinstance(self.read(name), int)
            table = self._host.settings if name.startswith(SETTINGS_PREFIX) else self._own
            table[name.partition(".")[2]] = int(value) if whole else value
