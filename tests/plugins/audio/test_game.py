import json
import subprocess
import sys
import wave

import numpy as np
import pytest

from cinder import AudioListener, AudioSource
from tests.plugins.audio.signals import DELAY, FRAME, RATE, amplitude, listen, sine, wav
from tests.support import ROOT

QUIET = ("--headless", "--no-render")


@pytest.fixture
def slope(write):
    """A sound whose level tells where it is: 0.9 after its one second."""
    write("slope.wav", wav(np.linspace(0, 0.9, RATE)))
    return write("scene.toml", 'kind = "scene"\nentities.a.AudioSource.sound = "slope.wav"')


@pytest.fixture
def noisy_game(write):
    write("tone.wav", wav(sine(1000)))
    write("cinder.toml", 'kind = "project"\nschedule = "schedule.toml"')
    write(
        "schedule.toml",
        """
        kind = "schedule"
        extends = "cinder:schedule"
        systems.a = { run = "logic:shout", stage = "fixed_update", access = "mut AudioSource" }
        """,
    )
    write(
        "logic.py",
        """
        from cinder import AudioSource

        def shout(ctx):
            entity, bus = ctx.world.entity("a"), ctx.audio.bus("music")
            voice = ctx.audio.play("tone.wav", at=entity, volume=0.01, pitch_variation=0.2)
            ctx.audio.play_music("tone.wav", volume=0.01)
            bus.volume *= 0.9
            entity[AudioSource].volume = bus.volume + voice.pitch / 10
        """,
    )
    write("scene.toml", 'kind = "scene"\n[entities.a]\nAudioSource.sound = "tone.wav"\nTransform.position = [1, 0, 0]')


def read_wav(path):
    with wave.open(path) as file:
        assert (file.getnchannels(), file.getsampwidth(), file.getframerate()) == (2, 2, RATE)
        return np.frombuffer(file.readframes(file.getnframes()), "<i2").reshape(-1, 2) / 32768


def test_audio_out_holds_the_mix_from_the_first_sample(cli, slope):
    assert cli("play", slope, *QUIET, "--frames", 30, "--audio-out", "out.wav").status == 0
    heard = read_wav("out.wav")
    assert len(heard) == RATE // 2
    assert heard[DELAY + 100 :, 0] == pytest.approx(np.linspace(0, 0.9, RATE)[100 : RATE // 2 - DELAY], abs=1e-4)


def test_sound_that_starts_later_is_in_step_with_the_clock(game):
    (app := game()).run(10)
    app.audio.play("tone.wav")
    app.run(1)
    assert np.flatnonzero(app.heard.read()[:, 0])[0] == 10 * FRAME + DELAY + 1  # a sine's first sample is 0


def test_audio_out_and_no_audio_are_refused_together(cli, slope):
    assert cli("play", slope, *QUIET, "--no-audio", "--audio-out", "out.wav").status == 2


@pytest.mark.usefixtures("noisy_game")
def test_world_is_the_same_whether_audio_runs_or_not(cli, tmp_path):
    hashes = set()
    for flags in (["--audio-out", "out.wav"], ["--no-audio"], ["--set", "subsystems.audio.backend=null"]):
        result = cli("play", "scene.toml", *QUIET, "--frames", 20, "--stats", "stats.json", *flags)
        assert result.status == 0 and "warning" not in result.err and "error" not in result.err
        hashes.add(json.loads((tmp_path / "stats.json").read_text())["state_hash"])
    assert len(hashes) == 1 and amplitude(read_wav("out.wav"), 1000)[1] > 0.05


@pytest.mark.usefixtures("noisy_game")
def test_silent_game_and_no_audio_import_nothing_for_it(write):
    write("silent/scene.toml", 'kind = "scene"')
    write("silent/cinder.toml", 'kind = "project"')
    script = """if True:
        import sys
        from cinder.cli.main import main
        assert main("play silent/scene.toml --no-render --frames 7 --audio-out out.wav".split()) == 0
        assert main("play scene.toml --no-render --frames 7 --no-audio".split()) == 0
        assert not {"miniaudio", "cinder.plugins.audio.dsp"} & set(sys.modules)
    """
    subprocess.run([sys.executable, "-c", script], check=True)
    assert np.array_equal(read_wav("out.wav"), np.zeros((7 * FRAME, 2)))


def test_saved_game_goes_on_from_where_its_sounds_were(game, slope):
    (app := game(scene=slope)).run(30)
    app.save("half.toml")
    app.run(40)
    app.save("over.toml")
    assert listen(game(scene="half.toml"), 10)[-1, 0] == pytest.approx(0.6, abs=0.002)
    assert not listen(game(scene="over.toml"), 10).any()


def test_mixer_and_save_of_format_1_sound_the_same_in_every_release(game, write):
    write("slope.wav", wav(np.linspace(0, 0.9, RATE)))
    for name in ("format1.mixer.toml", "format1.toml"):
        write(name, (ROOT / "tests" / "plugins" / "audio" / "fixtures" / name).read_bytes())
    heard = listen(game('extends = "format1.mixer.toml"', scene="format1.toml"), 10)
    assert heard[-1] == pytest.approx((0, 0.6 * 0.8 * 0.5 * 2 / 4), abs=0.001)  # the sound, source, bus and distance


def test_time_counts_the_sound_played_and_setting_it_replays(game, slope):
    source = (app := game(scene=slope)).world.entity("a")[AudioSource]
    source.pitch = 2
    assert not listen(app, 5, skip=31).any() and source.time == pytest.approx(1.2)
    source.time = 0
    assert listen(app, 10)[-1, 0] == pytest.approx(0.3, abs=0.003)


def test_new_sound_starts_at_its_beginning(game, slope, source):
    entity = source(app := game(), loop=False)
    app.run(70)
    entity[AudioSource].sound = "slope.wav"
    assert listen(app, 20)[-1, 0] == pytest.approx(0.3, abs=0.002)
    assert entity[AudioSource].time == pytest.approx(1 / 3)


def test_source_spawned_paused_waits(game, slope, source):
    entity = source(app := game(), sound="slope.wav", playing=False)
    assert not listen(app, 20).any()
    entity[AudioSource].playing = True
    assert listen(app, 20)[-1, 0] == pytest.approx(0.3, abs=0.002)


def test_gaining_another_component_does_not_restart_a_source(game, slope):
    entity = (app := game(scene=slope)).world.entity("a")
    app.run(10)
    app.world.add(entity, AudioListener())
    assert np.diff(listen(app, 10)[:, 0]).min() >= 0
