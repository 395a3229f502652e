"""Finds a project's sounds and its mixer, through the asset server."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from cinder import AssetSource, Importer, ManifestError
from cinder.extend import AssetServer, Code, Content, EntityEntry, Entry, ProjectSource, suggest
from cinder.plugins.audio.components import AudioSource
from cinder.plugins.audio.plan import MixerPlan, compile_mixer
from cinder.plugins.audio.sounds import as_sound


@dataclass(frozen=True)
class AudioPlan:
    mixer: Path | None
    has_fault: bool
    """Whether the project names a mixer that cannot be found."""
    enabled: bool


def _read_file(source: AssetSource) -> Any:
    from cinder.plugins.audio.decoder import read_sound  # imports miniaudio

    return read_sound(source.path)


SOUND_FILES = Importer((".wav", ".flac", ".mp3", ".ogg"), _read_file, makes="sound")


def sound_entry(assets: AssetServer, path: Path) -> Entry:
    return assets.entry("sound", path, lambda path: as_sound(path, assets.imported(path, SOUND_FILES)))


def check_sound(content: Content, path: Path) -> None:
    """For a scene's files. With audio switched off they only have to exist."""
    if content.plan(AudioPlan).enabled:
        content.assets.value_of(sound_entry(content.assets, path))


def check_source(entry: EntityEntry) -> None:
    entry.check_ascending(AudioSource, "min_distance", "max_distance")
    given = entry.values.get(AudioSource, {})
    if np.any((given.get("loop_end", 0) > 0) & (given.get("loop_end", 0) <= given.get("loop_start", 0))):
        entry.fault(AudioSource.loop_end, Code.RANGE, "`loop_end` must be after `loop_start`")
    if np.any(given.get("loop_start", 0)) and np.size(file := given.get("sound", "")) == 1 and np.ravel(file)[0]:
        sound = entry.assets.value_of(sound_entry(entry.assets, entry.assets.path_of(np.ravel(file)[0])))
        if np.max(given["loop_start"]) >= (length := sound.frames / sound.rate):
            entry.fault(AudioSource.loop_start, Code.RANGE, f"`loop_start` is past the sound's end, at {length:g} s")
    if "bus" in given and (plan := chosen_mixer(entry.content)):
        for name in sorted(set(given["bus"].flat) - plan.numbers.keys()):
            entry.fault(AudioSource.bus, Code.UNKNOWN_NAME, f"unknown bus `{name}`", suggest(name, plan.numbers))


def load_mixer(content: Content, path: Path) -> MixerPlan:
    return content.assets.manifest("mixer", path, compile_mixer)


def choose_mixer(project: ProjectSource) -> AudioPlan:
    keys, table = ("subsystems", "audio", "mixer"), project.manifest.data.get("subsystems", {}).get("audio", {})
    path = project.manifest_at(keys, "mixer")
    has_fault = path is None and ("mixer" in table or project.manifest.has_fault(keys))
    return AudioPlan(mixer=path, has_fault=has_fault, enabled=table.get("enabled", True))


def chosen_mixer(content: Content) -> MixerPlan | None:
    """Its last good version. None where it has faults, which have been reported."""
    plan = content.plan(AudioPlan)
    try:
        return load_mixer(content, plan.mixer) if plan.mixer else None if plan.has_fault else MixerPlan()
    except ManifestError:
        return None
