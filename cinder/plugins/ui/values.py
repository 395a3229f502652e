"""The UI's own values."""

from collections.abc import Iterator, Mapping, MutableMapping
from contextlib import suppress
from typing import Any

from cinder import SettingError
from cinder.extend import describe, kind_of, plain, suggest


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

    def many(self, names: list[str]) -> tuple[Any, ...]:
        return (*map(self._values.get, names),)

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
    return isinstance(value, list | tuple) and all(issubclass(kind, str) for kind in set(map(type, value)))
