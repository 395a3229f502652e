import numpy as np
import pytest

from tests.plugins.audio.signals import (
    DELAY,
    FRAME,
    RATE,
    amplitude,
    largest_jump,
    listen,
    own_jump,
    residue,
    sine,
    wav,
)
from tests.support import faults, only_fault

NESTED = """
[buses]
steps = { parent = "world", volume = 0.5 }
world = { parent = "sfx", volume = 0.8 }
master = { volume = 0.5 }
"""
DUCKING = """
[buses]
radio = {}
speech = { parent = "radio" }
music.duck = { by = "speech", volume = 0.25, attack = 0.1, release = 0.2 }
"""


@pytest.mark.parametrize(("bus", "gain"), [("steps", 0.2), ("world", 0.4), ("music", 0.5), ("master", 0.5)])
def test_nested_volumes_multiply(game, source, bus, gain):
    source(app := game(NESTED), bus=bus)
    assert amplitude(listen(app, 3, skip=1), 1000) == pytest.approx(0.5 * gain, abs=0.001)


def test_muted_bus_silences_those_under_it_from_the_first_sample(game, source):
    source(app := game(NESTED + "sfx.mute = true"), bus="steps")
    assert not listen(app, 3).any()
    app.audio.bus("sfx").mute = False
    assert amplitude(listen(app, 3, skip=1), 1000) == pytest.approx(0.1, abs=0.001)


@pytest.mark.parametrize("hertz", [100, 1000, 4000])
def test_low_pass_is_a_two_pole_butterworth(game, write, source, hertz):
    write("a.wav", wav(sine(hertz)))
    source(app := game("buses.sfx.low_pass = 1000"), sound="a.wav")
    ratio = np.tan(np.pi * hertz / RATE) / np.tan(np.pi * 1000 / RATE)
    assert amplitude(listen(app, 6, skip=2), hertz) == pytest.approx(0.5 / np.sqrt(1 + ratio**4), rel=0.01)
    app.audio.bus("sfx").low_pass = 0
    assert amplitude(listen(app, 6, skip=2), hertz) == pytest.approx(0.5, rel=0.001)


def test_moving_the_cut_off_does_not_click(game, source):
    source(app := game("buses.sfx.low_pass = 20"), sound="low.wav")
    for hertz in (20_000, 30, 0, 5000, 20):
        app.run(7)
        app.audio.bus("sfx").low_pass = hertz
    assert largest_jump(app.heard.read()) < 2 * own_jump(100)


def test_ducking_goes_down_and_comes_back_in_its_times(game, write, source):
    write("steady.wav", wav(np.full((RATE, 2), (0.4, 0))))
    write("speech.wav", wav(sine(100, 0.5)[:, None] * (0, 1)))
    source(app := game(DUCKING), sound="steady.wav", bus="music")
    app.run(6)
    app.audio.play("speech.wav", bus="speech")
    music = listen(app, 60)[DELAY:, 0] / 0.4
    at = (np.array([0.05, 0.12, 0.49, 0.65, 0.8]) * RATE).astype(int)  # it waits 50 ms before it lets go
    assert music[at] == pytest.approx([0.625, 0.25, 0.25, 0.625, 1], abs=0.04)
    assert np.ptp(music[at[1] : at[2]]) == 0 and np.abs(np.diff(music)).max() < 0.001


@pytest.mark.parametrize(
    ("extra", "volume"), [("", 0.01), ("music.duck.threshold = 0.3", 0.5), ("radio.mute = true", 1)]
)
def test_what_is_quiet_or_muted_ducks_nothing(game, source, extra, volume):
    mixer = '[buses]\nspeech.parent = "radio"\nradio.volume = 1\nmusic.duck.by = ["speech"]\n'
    source(app := game(mixer + extra), bus="music")
    source(app, sound="low.wav", bus="speech", volume=volume)
    assert amplitude(listen(app, 6, skip=10), 1000) == pytest.approx(0.5, abs=0.001)


@pytest.mark.parametrize(("mixer", "ceiling"), [("", 0.98), ("limiter.ceiling = 0.5", 0.5)])
def test_limiter_turns_down_what_would_clip_and_does_not_distort(game, source, mixer, ceiling):
    source(app := game(mixer), sound="low.wav", volume=20)
    heard = listen(app, 12, skip=3)
    assert np.abs(app.heard.read()).max() <= ceiling + 1e-4
    assert amplitude(heard, 100) == pytest.approx(ceiling, abs=0.01) and residue(heard, 100) < 0.005


def test_limiter_is_down_before_a_sudden_peak_arrives(game, write):
    write("burst.wav", wav(np.concatenate([np.zeros(1000), sine(2000, 0.1, amplitude=8)]), kind="<f4"))
    (app := game()).audio.play("burst.wav")
    burst = listen(app, 3)[1000 + DELAY :, 0]
    assert burst[:200] == pytest.approx(sine(2000, amplitude=0.98)[:200], abs=0.1)  # cut tops would be off by 0.7


@pytest.mark.parametrize("release", [0.05, 0.3])
def test_limiter_recovers_in_its_release_time(game, write, source, release):
    write("steady.wav", wav(np.full(RATE, 0.1)))
    source(app := game(f"limiter = {{ ceiling = 0.5, release = {release} }}"), sound="steady.wav")
    voice = app.audio.play("steady.wav", volume=9)
    app.run(6)
    voice.stop()
    gains = listen(app, 24)[:, 0] / 0.1
    assert (1 - gains[9 * FRAME]) / (1 - gains[6 * FRAME]) == pytest.approx(np.exp(-0.05 / release), rel=0.02)


@pytest.mark.parametrize(
    ("text", "code", "words"),
    [
        ('buses.a.parent = "musik"', "E202", "did you mean `music`?"),
        ('buses = { a.parent = "b", b.parent = "a" }', "E203", "form a cycle"),
        ('buses.master.parent = "sfx"', "E106", "has no parent"),
        ("buses.sfx.volum = 1", "E101", "did you mean `volume`?"),
        ("buses.sfx.volume = -6", "E104", "at least 0"),
        ("buses = { a = 3, b.parent = 'a' }", "E103", "must be a table"),
        ("buses.music.duck.volume = 0.5", "E102", "needs the key `by`"),
        ('buses.music.duck.by = ["sfx", "speech"]', "E202", "unknown bus `speech`"),
        ('buses.music.duck.by = "master"', "E106", "passes through both"),
        ("voices = 0", "E104", "at least 1"),
        ("buses = { " + ", ".join(f"b{n} = {{}}" for n in range(62)) + " }", "E004", "the limit is 64"),
    ],
)
def test_fault_in_a_mixer_is_located(write, text, code, words):
    write("mixer.toml", f'kind = "mixer"\n{text}')
    assert faults() == [f"mixer.toml:2 {code}"] and words in str(only_fault())


def test_last_of_the_most_buses_can_duck(game, source):
    buses = "\n".join(f"buses.b{number} = {{}}" for number in range(61))
    source(app := game(buses + '\nbuses.music.duck.by = "b60"'), bus="music")
    source(app, sound="low.wav", bus="b60")
    assert amplitude(listen(app, 6, skip=6), 1000) == pytest.approx(0.15, abs=0.001)


def test_unknown_bus_in_a_scene_is_located(write):
    write("base/mixer.yaml", "kind: mixer\nbuses: {speech: {}}")
    write("base/project.toml", 'kind = "project"\nsubsystems.audio.mixer = "mixer.yaml"')
    write("cinder.toml", 'kind = "project"\nextends = "base/project.toml"')
    write("scene.toml", 'kind = "scene"\n[entities]\na.AudioSource.bus = "speech"\nb.AudioSource.bus = "speach"')
    assert faults() == ["scene.toml:4 E202"] and "did you mean `speech`?" in str(only_fault())


def test_missing_mixer_is_the_only_fault(write):
    write("cinder.toml", 'kind = "project"\nsubsystems.audio.mixer = "mixer.toml"')
    write("scene.toml", 'kind = "scene"\nentities.a.AudioSource.bus = "speech"')
    assert faults() == ["cinder.toml:2 E201"]


def test_unknown_bus_set_while_running_warns_once_and_plays(game, source, capsys):
    source(app := game(), bus="musik")
    assert amplitude(listen(app, 3, skip=1), 1000) == pytest.approx(0.5, abs=0.001)
    assert capsys.readouterr().err.count("did you mean `music`?") == 1
