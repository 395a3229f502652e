"""What other contexts had on a control when the player chose it, which tells it from what an update brought later.

It is kept beside the bindings as TOML of format 1: `shared.ACTION.CONTROL` lists pairs of a context and an action.
"""

import tomllib
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from cinder.core.errors import FileError
from cinder.core.files import display_path, read_text
from cinder.core.log import Log
from cinder.input.bindings import Slot
from cinder.manifest.diagnostics import printable
from cinder.manifest.user_file import UserFile

FORMAT = 1

Shared = Mapping[str, Mapping[str, list[Slot]]]
"""By the action that was bound, and then by physical control."""


def parse_shared(data: Any) -> Shared:
    """Raises `ValueError`."""
    if not (isinstance(data, dict) and all(isinstance(controls, dict) for controls in data.values())):
        raise ValueError("`shared` must have a table for each action")
    return {action: {control: _slots(pairs) for control, pairs in data[action].items()} for action in data}


def _slots(pairs: Any) -> list[Slot]:
    def slot(pair: Any) -> Slot:
        match pair:
            case [str(context), str(action)]:
                return context, action
        raise ValueError("a control must have a list of pairs of a context and an action")

    return [slot(pair) for pair in (pairs if isinstance(pairs, list) else [None])]


class SharedFile:
    """A fault in the file never stops the game."""

    def __init__(self, bindings_file: Path, log: Log) -> None:
        self._path, self._log = bindings_file.with_suffix(".shared.toml"), log
        self.file = UserFile(self._path, "shared controls", log, is_usable=lambda: not self._read()[1])
        self._known: Shared = {}

    def load(self) -> Shared:
        self._known, problem = self._read()
        if problem:
            self._log.warning(printable(f"{display_path(self._path)}: ignoring this file: {problem}"))
        return self._known

    def save(self, shared: Shared) -> None:
        """Only what this run has changed is written."""
        before, self._known = self._known, dict(shared)
        actions = [action for action in {**before, **shared} if before.get(action) != shared.get(action)]
        if actions:
            self.file.edit(partial(_set_actions, actions, self._known))

    def _read(self) -> tuple[Shared, str]:
        """What the file holds, or why it holds nothing."""
        try:
            data = tomllib.loads(read_text(self._path)) if self._path.exists() else {}
            if data.get("format", FORMAT) != FORMAT:
                return {}, f"`format` must be the number {FORMAT}"
            return parse_shared(data.get("shared", {})), ""
        except (FileError, OSError, ValueError, RecursionError) as error:
            return {}, str(error)


def _set_actions(actions: list[str], shared: Shared, data: dict[str, Any]) -> None:
    data.setdefault("format", FORMAT)
    table = data.setdefault("shared", {})
    for action in actions:
        if action in shared:
            table[action] = {control: [list(slot) for slot in slots] for control, slots in shared[action].items()}
        else:
            table.pop(action, None)
