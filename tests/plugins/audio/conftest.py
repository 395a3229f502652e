import pytest

from cinder import AudioSource, Transform
from tests.plugins.audio.signals import sine, wav


@pytest.fixture
def game(write, start):
    """Starts an App that records. `tone.wav` is a second of 1 kHz, and `low.wav` of 100 Hz, at amplitude 0.5."""
    write("tone.wav", wav(sine(1000)))
    write("low.wav", wav(sine(100)))

    def game(mixer="", scene=None, **options):
        write("mixer.toml", f'kind = "mixer"\n{mixer}')
        write("cinder.toml", 'kind = "project"\nsubsystems.audio.mixer = "mixer.toml"')
        app = start(scene, **{"project": "cinder.toml", "render": False} | options)
        app.heard = app.audio.record() if "audio" in app.simulation.subsystems.running else None
        return app

    return game


@pytest.fixture
def source():
    def source(app, position=None, rotation=(0, 0, 0), **fields):
        placed = [] if position is None else [Transform(position=position, rotation=rotation)]
        return app.world.spawn(AudioSource(**{"sound": "tone.wav", "loop": True} | fields), *placed)

    return source
