"""Finds a project's sounds and its mixer, through the asset server."""

from pathlib import Path
from typing import TYPE_CHECKING

from cinder.assets.server import AssetServer
from cinder.audio.plan import MixerPlan, compile_mixer
from cinder.manifest.diagnostics import ManifestError
from cinder.manifest.manifest import Manifest

if TYPE_CHECKING:
    from cinder.audio.sounds import Sound


def load_sound(assets: AssetServer, path: Path) -> "Sound":
    from cinder.audio.sounds import read_sound  # imports miniaudio

    return assets.load("sound", path, read_sound)


def check_sound(assets: AssetServer, path: Path) -> None:
    """For a scene's files. With audio switched off they only have to exist."""
    if assets.load("audio is on", assets.root, lambda _: True):
        load_sound(assets, path)


def load_mixer(assets: AssetServer, path: Path) -> MixerPlan:
    return assets.manifest("mixer", path, compile_mixer)


def choose_mixer(project: Manifest, assets: AssetServer) -> None:
    """Compiles the mixer that a project names. Only its manifest knows which folder that path is relative to."""
    keys, table = ("subsystems", "audio", "mixer"), project.data.get("subsystems", {}).get("audio", {})
    text = table.get("mixer")
    assets.load("audio is on", assets.root, lambda _: table.get("enabled", True))
    plan = MixerPlan() if text is None and not project.has_fault(keys) else None
    if text is not None and (path := project.file(keys, text)):
        try:
            plan = load_mixer(assets, path)
        except ManifestError as error:
            project.report.add(*error.diagnostics)
    assets.load("chosen mixer", assets.root, lambda _: plan)


def chosen_mixer(assets: AssetServer) -> MixerPlan | None:
    """None where it has faults, which have been reported."""
    plan: MixerPlan | None = assets.load("chosen mixer", assets.root, lambda _: MixerPlan())
    return plan
