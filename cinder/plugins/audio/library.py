"""Finds a project's sounds and its mixer, through the asset server."""

from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary

from cinder.assets.handles import Entry
from cinder.assets.server import AssetServer
from cinder.manifest.diagnostics import ManifestError
from cinder.manifest.manifest import Manifest
from cinder.plugins.audio.plan import MixerPlan, compile_mixer


class _Choice(NamedTuple):
    mixer: MixerPlan | None = MixerPlan()
    enabled: bool = True
    path: Path | None = None


_CHOICES: WeakKeyDictionary[AssetServer, _Choice] = WeakKeyDictionary()
"""What each project's manifest chose. Its server is all that the later checks and the running game have in common."""


def sound_entry(assets: AssetServer, path: Path) -> Entry:
    from cinder.plugins.audio.sounds import read_sound  # imports miniaudio

    return assets.entry("sound", path, read_sound)


def check_sound(assets: AssetServer, path: Path) -> None:
    """For a scene's files. With audio switched off they only have to exist."""
    if _CHOICES.get(assets, _Choice()).enabled:
        assets.value_of(sound_entry(assets, path))


def load_mixer(assets: AssetServer, path: Path) -> MixerPlan:
    return assets.manifest("mixer", path, compile_mixer)


def choose_mixer(project: Manifest, assets: AssetServer) -> None:
    """Compiles the mixer that a project names. Only its manifest knows which folder that path is relative to."""
    keys, table = ("subsystems", "audio", "mixer"), project.data.get("subsystems", {}).get("audio", {})
    text = table.get("mixer")
    plan = MixerPlan() if text is None and not project.has_fault(keys) else None
    if path := None if text is None else project.file(keys, text):
        try:
            plan = load_mixer(assets, path)
        except ManifestError as error:
            project.report.add(*error.diagnostics)
    _CHOICES[assets] = _Choice(plan, table.get("enabled", True), path)


def chosen_mixer(assets: AssetServer) -> MixerPlan | None:
    """Its last good version. None where it has faults, which have been reported."""
    choice = _CHOICES.get(assets, _Choice())
    return load_mixer(assets, choice.path) if choice.path and choice.mixer else choice.mixer
