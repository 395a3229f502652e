"""The settings that a user has changed, kept as TOML of format 1: `format`, and a table `settings` by dotted name."""

import time
import tomllib
from collections.abc import Collection, Mapping
from functools import partial, reduce
from operator import getitem
from pathlib import Path
from typing import Any

from cinder.core.errors import FileError
from cinder.core.files import display_path, read_text
from cinder.core.log import Log
from cinder.manifest.diagnostics import printable
from cinder.manifest.schema import describe
from cinder.manifest.settings import Settings, flattened, plain_value
from cinder.manifest.user_file import UserFile
from cinder.project.persistence import can_keep

FORMAT = 1
_QUIET_SECONDS = 0.5  # so that dragging a slider does not write a file every frame


class Preferences:
    """A fault in the file never stops the game, and writing loses nothing that the file held."""

    def __init__(self, path: Path, settings: Settings, names: Collection[str], log: Log) -> None:
        self._path, self._settings, self._names, self._log = path, settings, names, log
        self._file = UserFile(path, "settings", log, is_usable=lambda: not self._read()[1])
        self._written = self._seen = self._current()
        self._changed_at = 0.0

    def load(self, overridden: Collection[str]) -> dict[str, Any]:
        """Applies the file's values, but for the names in `overridden`, and returns those that it applied."""
        kept, problem = self._read()
        if problem:
            self._warn(problem)
        values = {name: value for name, value in kept.items() if name in self._names and name not in overridden}
        self._settings.restore(values, self._pass_over)
        self._written = self._seen = self._current()
        return dict(self._settings.restored)

    def poll(self) -> None:
        """Writes once the settings have changed and then been left alone for a moment."""
        if (current := self._current()) != self._seen:
            self._seen, self._changed_at = current, time.monotonic()
        elif self._seen is not self._written and time.monotonic() - self._changed_at > _QUIET_SECONDS:
            self.flush()
        self._file.poll()

    def flush(self) -> None:
        """Only what the game changed is written, so that `--set` is never kept and new defaults reach the user."""
        before, self._written = self._written, self._current()
        self._seen = self._written
        changed = {name: value for name, value in self._written.items() if value != before[name]}
        # A list that was changed in place has passed no check.
        if changed := {name: value for name, value in changed.items() if can_keep(value)}:
            self._file.edit(partial(_set_values, changed))
        else:
            self._file.flush()

    def _pass_over(self, name: str, problem: str) -> None:
        """The default that takes its place is no choice of the user's."""
        self._written[name] = self._seen[name] = plain_value(self._settings[name])
        self._warn(problem)

    def _warn(self, problem: str) -> None:
        self._log.warning(printable(f"{display_path(self._path)}: ignoring saved settings: {problem}"))

    def _current(self) -> dict[str, Any]:
        return {name: plain_value(self._settings[name]) for name in self._names}

    def _read(self) -> tuple[dict[str, Any], str]:
        """The file's values, or why it has none."""
        try:
            data = tomllib.loads(read_text(self._path)) if self._path.exists() else {}
        except (FileError, OSError, ValueError, RecursionError) as error:
            return {}, str(error)
        if type(given := data.get("format", FORMAT)) not in (int, float):
            return {}, f"`format` must be the number {FORMAT}, not {describe(given)}"
        if given != FORMAT:
            return {}, f"the file has format {given}, and this engine reads format {FORMAT}"
        if not isinstance(table := data.get("settings", {}), dict):
            return {}, "`settings` is not a table"
        return {name: value for name, _, value in flattened(table)}, ""


def _set_values(values: Mapping[str, Any], data: dict[str, Any]) -> None:
    """A name that the file has is changed where it stands, whether as `"a.b"`, as `a.b` or in a table."""
    data.setdefault("format", FORMAT)
    table = data.setdefault("settings", {})
    places = {name: keys for name, keys, _ in flattened(table)}
    for name, value in values.items():
        *outer, last = places.get(name, (name,))
        reduce(getitem, outer, table)[last] = value
