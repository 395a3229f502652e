"""The settings that a user has changed, kept as TOML of format 1: `format`, and a table `settings` by dotted name."""

import time
import tomllib
from collections.abc import Collection
from copy import deepcopy
from pathlib import Path
from typing import Any

from cinder.core.errors import FileError, SettingError
from cinder.core.files import display_path, read_bytes, read_text, write_atomic
from cinder.core.log import Log
from cinder.manifest.diagnostics import printable
from cinder.manifest.manifest import Manifest, as_list
from cinder.manifest.settings import Settings, flattened
from cinder.manifest.writer import write_manifest

FORMAT = 1
_QUIET_SECONDS = 0.5  # so that dragging a slider does not write a file every frame


def persistent_names(project: Manifest, settings: Settings) -> tuple[str, ...]:
    """The settings that the project's `persistent` names, alone or by their table."""
    names: list[str] = []
    for index, given in enumerate(as_list(project.data.get("persistent", []))):
        names += (found := [name for name in settings if name == given or name.startswith(f"{given}.")])
        if not found and not project.has_fault(("settings",)):
            project.unknown(("persistent", index), "setting", given, settings)
    return tuple(dict.fromkeys(names))


class Preferences:
    """A fault in the file never stops the game, and writing loses nothing that the file held."""

    def __init__(self, path: Path, settings: Settings, names: Collection[str], log: Log) -> None:
        self._path, self._settings, self._names, self._log = path, settings, names, log
        self._written = self._seen = self._current()
        self._changed_at = 0.0

    def load(self, overridden: Collection[str]) -> dict[str, Any]:
        """Applies the file's values, but for the names in `overridden`, and returns those that it applied."""
        kept, problem = self._read()
        problems, applied = [problem] if problem else [], {}
        for name, value in kept.items():
            if name in self._names and name not in overridden:
                try:
                    self._settings[name] = applied[name] = value
                except SettingError as error:
                    problems.append(str(error))
        for problem in problems:
            self._log.warning(printable(f"{display_path(self._path)}: ignoring saved settings: {problem}"))
        self._written = self._seen = self._current()
        return applied

    def poll(self) -> None:
        """Writes once the settings have changed and then been left alone for a moment."""
        if any(self._settings[name] != value for name, value in self._seen.items()):
            self._seen, self._changed_at = self._current(), time.monotonic()
        elif self._seen is not self._written and time.monotonic() - self._changed_at > _QUIET_SECONDS:
            self.flush()

    def flush(self) -> None:
        """Only what the game changed is written, so that `--set` is never kept and new defaults reach the user."""
        before, self._written = self._written, self._current()
        self._seen = self._written
        if not (changed := {name: value for name, value in self._written.items() if value != before[name]}):
            return
        kept, problem = self._read()
        try:
            if problem:
                write_atomic(self._path.with_name(f"{self._path.name}.bak"), read_bytes(self._path))
            write_manifest(self._path, {"format": FORMAT, "settings": kept | changed})
        except FileError as error:
            self._log.warning(f"the settings are not kept: {error}")

    def _current(self) -> dict[str, Any]:
        return {name: _plain(self._settings[name]) for name in self._names}

    def _read(self) -> tuple[dict[str, Any], str]:
        """The file's values, or why it has none."""
        try:
            data = tomllib.loads(read_text(self._path)) if self._path.exists() else {}
        except (FileError, ValueError, RecursionError) as error:
            return {}, str(error)
        if data.get("format", FORMAT) != FORMAT:
            return {}, f"the file has format {data['format']}, and this engine reads format {FORMAT}"
        if not isinstance(table := data.get("settings", {}), dict):
            return {}, "`settings` is not a table"
        return {name: value for name, _, value in flattened(table)}, ""


def _plain(value: Any) -> Any:
    """A copy that TOML can hold, though the game may have given numpy's numbers."""
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(map(_plain, value))
    return value.item() if hasattr(value, "item") else deepcopy(value)
