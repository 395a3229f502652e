"""Which settings are kept for the user, and the values that their file can hold."""

from collections.abc import Collection, Mapping
from typing import Any

from cinder.manifest.manifest import Manifest, as_list
from cinder.manifest.settings import Check, Settings, plain_value

CANNOT_KEEP = "it is persistent, so it holds only numbers, truth values, Unicode text and lists of those"


def persistent_names(project: Manifest, settings: Settings) -> tuple[str, ...]:
    """The settings that the project's `persistent` names, alone or by their table."""
    names: list[str] = []
    for index, given in enumerate(as_list(project.data.get("persistent", []))):
        names += (found := [name for name in settings if name == given or name.startswith(f"{given}.")])
        if not found and not project.has_fault(("settings",)):
            project.unknown(("persistent", index), "setting", given, settings)
    return tuple(dict.fromkeys(names))


def keep_check(names: Collection[str]) -> Check:
    def check(changes: Mapping[str, Any]) -> str:
        return "" if all(can_keep(value) for name, value in changes.items() if name in names) else CANNOT_KEEP

    return check


def can_keep(value: Any, *, in_list: bool = False) -> bool:
    """Whether TOML gives it back. Outside a list, a table would come back as settings of its own."""
    match value := plain_value(value):
        case list():
            return all(can_keep(item, in_list=True) for item in value)
        case dict():
            return (
                in_list and all(isinstance(key, str) and can_keep(key) for key in value) and can_keep([*value.values()])
            )
        case str():
            return not any("\ud800" <= character <= "\udfff" for character in value)
    return isinstance(value, int | float)
