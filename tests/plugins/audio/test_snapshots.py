"""After a restore, each sound goes on from where it was."""

import numpy as np
import pytest

from tests.plugins.audio.signals import amplitude, listen, sine, wav


@pytest.fixture
def midway(game, write, source):
    """A sweep, which sounds unlike at any two times, is playing as a voice, as music or from an entity."""
    write("sweep.wav", wav(0.5 * np.sin(2 * np.pi * 400 * np.linspace(0, 2, len(sine(1, 2))) ** 2)))

    def midway(how):
        app = game()
        source(app, sound="sweep.wav") if how == "source" else getattr(app.audio, how)("sweep.wav")
        app.audio.bus("master").volume = 0.5
        app.run(30)
        return app

    return midway


@pytest.mark.parametrize("how", ["play", "play_music", "source"])
def test_the_same_samples_follow(midway, game, how):
    app = midway(how)
    snapshot, expected = app.snapshot(), listen(app, 10, skip=5)
    assert np.abs(expected).max() > 0.05
    for each in (app, game()):
        each.audio.play("low.wav", loop=True, volume=0.3)
        each.audio.bus("master").volume = 1
        each.run(4)
        each.restore(snapshot)
        assert listen(each, 10, skip=5) == pytest.approx(expected, abs=1e-3)


def test_a_voice_that_had_ended_is_in_hand_again(game):
    app = game()
    voice = app.audio.play("tone.wav")
    app.run(10)
    snapshot = app.snapshot()
    app.run(70)
    assert amplitude(listen(app, 6), 1000)[0] < 1e-3
    app.restore(snapshot)
    assert amplitude(listen(app, 6, skip=3), 1000)[0] > 0.2
    voice.stop()
    assert amplitude(listen(app, 6, skip=3), 1000)[0] < 1e-3
