"""Checks persistent settings against the scenes that read them, since a bad value would stop every later run."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from cinder.core.content_files import content_files
from cinder.core.errors import FileError
from cinder.core.files import read_bytes
from cinder.manifest.diagnostics import Report
from cinder.manifest.document import Document
from cinder.manifest.loader import SUFFIXES, Loader
from cinder.manifest.settings import SETTINGS_PREFIX
from cinder.project.workspace import Workspace


class SceneCheck:
    """For `Settings.add_check`. It reads no file until a persistent setting changes."""

    def __init__(self, workspace: Workspace, first_scene: Path | Document | None) -> None:
        self._workspace, self._first_scene = workspace, first_scene

    def __call__(self, changes: Mapping[str, Any]) -> str:
        names = [SETTINGS_PREFIX + name for name in changes if name in self._workspace.project.persistent]
        for scene in self._scenes if names else ():
            # The excerpt is quick and loads few assets, but only the whole scene shows that a fault is real.
            excerpt = _excerpt(scene, names)
            if excerpt and self._new_fault(excerpt, changes) and (fault := self._new_fault(scene, changes)):
                return fault
        return ""

    @cached_property
    def _scenes(self) -> list[Document]:
        """The scenes and prefabs that name a persistent setting."""
        first, loader = self._first_scene, Loader(Report())
        names = [(SETTINGS_PREFIX + name).encode() for name in self._workspace.project.persistent]
        paths = [*content_files(self._workspace.content.root, SUFFIXES), *([first] if isinstance(first, Path) else [])]
        found = [first] if isinstance(first, Document) else []
        for path in dict.fromkeys(paths):
            with suppress(FileError):
                if any(map(read_bytes(path).__contains__, names)) and (document := loader.read(path)):
                    found.append(document)
        return [each for each in found if isinstance(each.data, dict) and each.data.get("kind") == "scene"]

    def _new_fault(self, scene: Document, changes: Mapping[str, Any]) -> str:
        settings = self._workspace.settings
        faults = self._faults(scene, {**settings, **changes})
        known = self._faults(scene, settings) if faults else []
        return next((fault for fault in faults if fault not in known), "")

    def _faults(self, scene: Document, settings: Mapping[str, Any]) -> list[str]:
        self._workspace.library.reading(Loader(report := Report()), settings).scene(scene)
        return [f"{fault.location}: {fault.message}" for fault in report if fault.severity == "error"]


def _excerpt(scene: Document, names: list[str]) -> Document | None:
    """A scene of only the resources and components that name these variables, each entity standing alone."""

    def reading(table: Any) -> dict[str, Any]:
        items = table.items() if isinstance(table, dict) else ()
        return {key: value for key, value in items if any(name in str(value) for name in names)}

    resources = reading(scene.data.get("resources"))
    entities = {
        f"entity_{number}": reading(entry) | ({"repeat": entry["repeat"]} if "repeat" in entry else {})
        for number, entry in enumerate(reading(scene.data.get("entities")).values())
        if isinstance(entry, dict)
    }
    head = {key: value for key, value in scene.data.items() if key in ("kind", "version")}
    return (
        Document(scene.path, head | {"resources": resources, "entities": entities}) if resources or entities else None
    )
