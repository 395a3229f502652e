"""Finds a project's UI, through the asset server."""

from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from cinder.assets.server import AssetServer
from cinder.manifest.diagnostics import ManifestError
from cinder.manifest.manifest import Manifest
from cinder.plugins.ui.plan import UiPlan
from cinder.scene.feature import ProjectNames


class _Choice(NamedTuple):
    names: ProjectNames
    path: Path | None


_CHOICES: WeakKeyDictionary[AssetServer, _Choice] = WeakKeyDictionary()


def load_ui(assets: AssetServer, path: Path) -> UiPlan:
    from cinder.plugins.ui.compiler import compile_ui

    return assets.manifest("ui", path, lambda manifest: compile_ui(_CHOICES[assets].names, assets, manifest))


def choose_ui(project: Manifest, assets: AssetServer, names: ProjectNames) -> None:
    path = project.file(("ui",), project.data["ui"]) if "ui" in project.data else None
    _CHOICES[assets] = _Choice(names, path)
    try:
        chosen_ui(assets)
    except ManifestError as error:
        project.report.add(*error.diagnostics)


def follow_choice(assets: AssetServer, reloaded: AssetServer) -> None:
    """Takes over the UI that a project has been compiled with anew, and the names that it may use."""
    _CHOICES[assets] = _CHOICES[reloaded]
    for entry in [entry for entry in list(assets.entries.values()) if entry.kind == "ui"]:
        assets.fill(entry, entry.latest)
        entry.shown = entry.shown and entry.latest


def first_variables(assets: AssetServer) -> dict[str, Any]:
    """What a playtest can read of the project's UI, as for one with no menu open."""
    try:
        plan = chosen_ui(assets)
    except ManifestError:  # reported with the project
        plan = None
    return {"menu": "", "focus": ""} | {f"ui.{name}": value for name, value in (plan.values if plan else {}).items()}


def chosen_ui(assets: AssetServer) -> UiPlan | None:
    path = _CHOICES[assets].path
    return load_ui(assets, path) if path else None
