"""Sound."""

from cinder import Icon, ManifestKind, Plugin
from cinder.plugins.audio.components import AudioListener, AudioSource
from cinder.plugins.audio.library import SOUND_FILES, check_sound, check_source, choose_mixer, load_mixer
from cinder.plugins.audio.sounds import Sound, preview_of
from cinder.plugins.audio.subsystem import Audio

plugin = Plugin(
    components=[AudioSource, AudioListener],
    subsystems=[Audio],
    schedule="schedule.toml",
    kinds=[ManifestKind("mixer", schema="cinder:mixer.json", read=load_mixer)],
    importers=[SOUND_FILES],
    compile=choose_mixer,
    readers={AudioSource.sound: check_sound},
    check_entity=check_source,
    icons={AudioSource: Icon("\uf028", "#7ed491")},
    previews={Sound: preview_of},
    kernels=[f"{__name__}.dsp", f"{__name__}.emitters"],
)
