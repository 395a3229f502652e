"""The bindings that a user has changed: an input manifest of format 1 that holds only those actions."""

from functools import partial
from pathlib import Path
from typing import Any

from cinder.core.errors import FileError
from cinder.core.files import absolute
from cinder.core.log import Log
from cinder.input.bindings import Bindings, InputMap, compile_action
from cinder.input.choices import Choices, present_slots
from cinder.input.shared import SharedFile
from cinder.manifest.diagnostics import Code, Report, printable
from cinder.manifest.loader import FORMAT, SUFFIXES, Loader
from cinder.manifest.manifest import Manifest, as_list
from cinder.manifest.paths import Folders
from cinder.manifest.user_file import UserFile


def as_contexts(bindings: Bindings) -> dict[str, dict[str, list[str]]]:
    contexts: dict[str, dict[str, list[str]]] = {}
    for (context, action), own in bindings.items():
        contexts.setdefault(context, {})[action] = [str(binding) for binding in own]
    return contexts


class SavedBindings:
    """A fault in the file never stops the game, and saving loses nothing that the file held."""

    def __init__(self, path: Path, log: Log) -> None:
        if path.suffix.lower() not in SUFFIXES:
            raise FileError(f"cannot keep bindings in `{path.name}`: the name must end in .toml, .yaml or .yml")
        self._path, self._log = absolute(path), log
        self._file = UserFile(self._path, "bindings", log, is_usable=self._is_usable)
        self.shared = SharedFile(self._path, log)
        self.known: Bindings = {}
        """What this run has read from the file or given to it. Only what differs from that is written."""

    def load(self, defaults: InputMap, *, warn: bool = True) -> Bindings:
        bindings = self._read(defaults, report := Report())
        for fault in report if warn else ():
            reason = "; ".join(filter(None, [fault.message, fault.hint]))
            self._log.warning(printable(f"{fault.location}: ignoring saved bindings: {reason}"))
        return bindings

    def save(self, choices: Choices) -> None:
        self.shared.save(choices.shared)  # first, so that no choice is ever stored without it
        before, self.known = self.known, dict(choices.chosen)
        self._file.edit(partial(self._edit, before, self.known, choices.defaults))

    def poll(self) -> None:
        self.shared.file.poll()
        self._file.poll()

    def flush(self) -> None:
        self.shared.file.flush()
        self._file.flush()

    def _edit(self, before: Bindings, after: Bindings, defaults: InputMap, data: dict[str, Any]) -> None:
        report = Report()
        stored = dict(self._read(defaults, report))
        if data and report.count("error"):
            self._file.back_up()
        data.setdefault("kind", "input")
        data.setdefault("format", FORMAT)
        contexts = _table(data, "contexts")
        for slot, default in defaults.bindings.items():
            if before.get(slot) == after.get(slot):
                continue
            # An entry that only spells out the default gives way to another run's change.
            if before.get(slot, default) == after.get(slot, default) != stored.get(slot, default):
                continue
            _settle_action(contexts, slot[1], stored, defaults)
            if slot in after or "extends" in data:
                _table(contexts, slot[0])[slot[1]] = [str(binding) for binding in after.get(slot, default)]
            else:
                _table(contexts, slot[0]).pop(slot[1], None)

    def _manifest(self, report: Report) -> Manifest | None:
        """None after a fault, and for a file that is missing or has only comments."""
        loader = Loader(report)
        document = loader.read(self._path) if self._path.is_file() else None
        if document is None or document.data in (None, {}):
            return None
        return loader.load(document, "input", Folders(self._path.parent))

    def _is_usable(self) -> bool:
        return self._manifest(report := Report()) is not None or not report.count("error")

    def _read(self, defaults: InputMap, report: Report) -> Bindings:
        """The sound entries, under the contexts that the game now has."""
        if (manifest := self._manifest(report)) is None:
            return {}
        for key in manifest.data.keys() - {"kind", "format", "extends", "contexts"}:
            manifest.fault(Code.CONFLICT, (key,), f"`{key}` is the game's to set", at_key=True)
        bindings = {}
        for slot, stored in present_slots(manifest.data.get("contexts", {}), defaults).items():
            found = compile_action(manifest, stored, dict(defaults.widths))
            if len(found) == len(as_list(manifest.data["contexts"][stored[0]][stored[1]])):
                bindings[slot] = tuple(found.values())
        return bindings


def _settle_action(contexts: dict[str, Any], action: str, stored: Bindings, defaults: InputMap) -> None:
    """Moves an action's entries to the contexts that it is in now, and names them all, for the next renaming."""
    homes = [context for context in defaults.contexts if (context, action) in defaults.bindings]
    left = [
        name for name, table in contexts.items() if name not in homes and isinstance(table, dict) and action in table
    ]
    for context in homes:
        table = _table(contexts, context)
        if left and action not in table and (context, action) in stored:
            table[action] = [str(binding) for binding in stored[context, action]]
    for context in left:
        del contexts[context][action]


def _table(parent: dict[str, Any], key: str) -> dict[str, Any]:
    if not isinstance(parent.get(key), dict):
        parent[key] = {}
    table: dict[str, Any] = parent[key]
    return table
