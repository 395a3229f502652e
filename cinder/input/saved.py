"""The bindings that a user has changed: an input manifest of format 1 that holds only those actions."""

from pathlib import Path
from typing import Any

from cinder.core.files import absolute, read_bytes, write_atomic
from cinder.core.log import Log
from cinder.input.bindings import Bindings, InputMap, compile_action
from cinder.manifest.diagnostics import Code, Report, printable
from cinder.manifest.loader import FORMAT, Loader
from cinder.manifest.writer import write_manifest


def as_contexts(bindings: Bindings) -> dict[str, dict[str, list[str]]]:
    contexts: dict[str, dict[str, list[str]]] = {}
    for (context, action), own in bindings.items():
        contexts.setdefault(context, {})[action] = [str(binding) for binding in own]
    return contexts


class SavedBindings:
    """A fault in the file never stops the game, and saving loses nothing that the file held."""

    def __init__(self, path: Path, defaults: InputMap) -> None:
        self._path = absolute(path)
        self.defaults = defaults

    def load(self, log: Log) -> Bindings:
        bindings, _, report = self._read()
        for fault in report:
            reason = "; ".join(filter(None, [fault.message, fault.hint]))
            log.warning(printable(f"{fault.location}: ignoring saved bindings: {reason}"))
        return bindings

    def save(self, bindings: Bindings) -> None:
        _, contexts, report = self._read()
        if report.count("error"):
            write_atomic(self._path.with_name(f"{self._path.name}.bak"), read_bytes(self._path))
        for context, actions in as_contexts(bindings).items():
            contexts.setdefault(context, {}).update(actions)
        write_manifest(self._path, {"kind": "input", "format": FORMAT, "contexts": contexts})

    def _read(self) -> tuple[Bindings, dict[str, dict[str, Any]], Report]:
        """The sound entries; those of actions that this version of the game lacks; and the faults."""
        report, bindings = Report(), {}
        foreign: dict[str, dict[str, Any]] = {}
        manifest = Loader(report).load(self._path, "input", self._path.parent) if self._path.is_file() else None
        if manifest is None:
            return {}, {}, report
        for key in manifest.data.keys() - {"kind", "format", "extends", "contexts"}:
            manifest.fault(Code.CONFLICT, (key,), f"`{key}` is the game's to set", at_key=True)
        for context, actions in manifest.data.get("contexts", {}).items():
            for action, texts in actions.items():
                if (context, action) not in self.defaults.bindings:
                    foreign.setdefault(context, {})[action] = texts
                    continue
                faults = report.count("error")
                found = compile_action(manifest, (context, action), dict(self.defaults.widths))
                if report.count("error") == faults:
                    bindings[context, action] = tuple(found.values())
        return bindings, foreign, report
