"""Sound."""

from cinder.plugins.audio.components import AudioListener, AudioSource
from cinder.plugins.audio.library import SOUND_FILES, check_sound, check_source, choose_mixer, load_mixer
from cinder.plugins.audio.sounds import Sound, preview_of
from cinder.plugins.audio.subsystem import Audio
from cinder.project.plugin import ManifestKind, PackNeeds, Plugin
from cinder.project.previews import Icon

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
    pack=lambda config: PackNeeds(suffixes=[".wav", ".flac", ".mp3", ".ogg"]),
    kernels=[f"{__name__}.dsp", f"{__name__}.emitters"],
)
