"""What audio adds to the engine."""

from cinder.core.errors import suggest
from cinder.manifest.diagnostics import Code
from cinder.plugins.audio import components
from cinder.plugins.audio.components import AudioSource
from cinder.plugins.audio.library import check_sound, choose_mixer, chosen_mixer, load_mixer
from cinder.plugins.audio.subsystem import Audio
from cinder.scene.feature import EntityEntry, Feature


def _check_bus(entry: EntityEntry) -> None:
    given = entry.values.get(AudioSource, {})
    if "bus" in given and (plan := chosen_mixer(entry.assets)):
        for name in sorted(set(given["bus"].flat) - plan.numbers.keys()):
            hint = suggest(name, plan.numbers)
            entry.fault(AudioSource.bus, Code.UNKNOWN_NAME, f"unknown bus `{name}`", hint)


FEATURE = Feature(
    (components,),
    Audio,
    readers={AudioSource.sound: check_sound},
    manifests={"mixer": load_mixer},
    check_project=choose_mixer,
    check_entity=_check_bus,
)
