import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

from cinder import AudioSource, EcsError
from tests.plugins.audio.signals import (
    DELAY,
    FRAME,
    RATE,
    amplitude,
    frequency,
    largest_jump,
    listen,
    own_jump,
    residue,
    sine,
    wav,
)


def test_sound_at_the_mixers_rate_comes_out_unchanged(game, write):
    samples = np.rint(np.random.default_rng(1).uniform(-0.5, 0.5, (4000, 2)) * 32768) / 32768
    write("noise.wav", wav(samples))
    app = game()
    app.audio.play("noise.wav")
    heard = listen(app, 10)[DELAY:]
    assert np.array_equal(heard[100:3900], samples[100:3900])
    assert not heard[4000:].any()


@pytest.mark.parametrize("rate", [8000, 22050, 44100, 96000, 192000])
@pytest.mark.parametrize("pitch", [1.0, 0.5, 1.7])
def test_resampling_keeps_pitch_and_adds_nothing(game, write, rate, pitch):
    write("a.wav", wav(sine(1000, 0.5, rate), rate))
    app = game()
    app.audio.play("a.wav", pitch=pitch, loop=True)
    heard, hertz = listen(app, 20, skip=1), 1000 * float(np.float32(pitch))
    assert frequency(heard) == pytest.approx(hertz, abs=0.2)
    assert amplitude(heard, hertz) == pytest.approx(0.5, abs=0.005)
    assert residue(heard, hertz) < 0.001


def test_high_notes_survive_resampling_and_ultrasound_does_not_alias(game, write):
    write("high.wav", wav(sine(15_000, rate=44100), 44100))
    write("ultra.wav", wav(sine(40_000, rate=96000), 96000))
    app = game()
    app.audio.play("high.wav")
    app.audio.play("ultra.wav")
    heard = listen(app, 10, skip=1)
    assert amplitude(heard, 15_000) == pytest.approx(0.5, abs=0.005) and residue(heard, 15_000) < 0.002


@pytest.mark.parametrize(("rate", "frames"), [(48000, 480), (44100, 441), (44100, 2205), (8000, 8)])
def test_loop_has_no_seam(game, write, source, rate, frames):
    write("loop.wav", wav(sine(1000, frames / rate, rate, phase=1), rate))
    source(app := game(), sound="loop.wav")
    heard = listen(app, 30, skip=1)
    assert residue(heard, 1000) < 0.001 and amplitude(heard, 1000) == pytest.approx(0.5, abs=0.005)


def test_loop_that_is_switched_off_plays_to_its_end(game, write):
    write("short.wav", wav(sine(1000, 0.1)))
    voice = (app := game()).audio.play("short.wav", loop=True)
    app.run(15)
    voice.loop = False
    app.run(15)
    assert np.flatnonzero(app.heard.read()[:, 0])[-1] == pytest.approx(0.3 * RATE + DELAY, abs=3)


CHANGES = {
    "volume": (lambda app, entity: setattr(entity[AudioSource], "volume", 0.2), 0.1),
    "bus volume": (lambda app, entity: setattr(app.audio.bus("sfx"), "volume", 0.2), 0.1),
    "mute": (lambda app, entity: setattr(app.audio.bus("master"), "mute", True), 0),
    "low-pass": (lambda app, entity: setattr(app.audio.bus("sfx"), "low_pass", 100), 0.5 / np.sqrt(2)),
    "pause": (lambda app, entity: setattr(entity[AudioSource], "playing", False), 0),
    "despawn": (lambda app, entity: app.world.despawn(entity), 0),
    "remove": (lambda app, entity: app.world.remove(entity, AudioSource), 0),
    "clear the sound": (lambda app, entity: setattr(entity[AudioSource], "sound", ""), 0),
    "swap the sound": (lambda app, entity: setattr(entity[AudioSource], "sound", "opposite.wav"), 0.25),
    "seek": (lambda app, entity: setattr(entity[AudioSource], "time", 0.005), 0.5),
    "change the bus": (lambda app, entity: setattr(entity[AudioSource], "bus", "music"), 0.05),
    "lose the voice": (lambda app, entity: app.audio.play("opposite.wav", priority=1), 0.25),
}


@pytest.mark.parametrize("change", CHANGES)
def test_change_at_a_peak_does_not_click(game, write, source, change):
    write("peak.wav", wav(sine(100, phase=np.pi / 2)))
    write("opposite.wav", wav(sine(100, amplitude=0.25, phase=-np.pi / 2)))
    entity = source(app := game("voices = 1\nbuses.music.volume = 0.1"), sound="peak.wav")
    app.run(6)  # ten whole cycles
    act, after = CHANGES[change]
    act(app, entity)
    assert amplitude(listen(app, 6, skip=2), 100) == pytest.approx(after, abs=0.005)
    heard = app.heard.read()
    assert heard[6 * FRAME + DELAY - 1, 0] == pytest.approx(0.5, abs=0.001)
    assert largest_jump(heard) < 1.5 * own_jump(100)


def test_gain_change_and_stop_take_a_few_milliseconds(game, write, source):
    write("steady.wav", wav(np.full(RATE, 0.5)))
    entity = source(app := game(), sound="steady.wav")
    app.run(1)
    entity[AudioSource].volume = 0.2
    changed = listen(app, 1)[DELAY:, 0]
    app.world.despawn(entity)
    stopped = listen(app, 1)[DELAY:, 0]
    assert 0.003 < np.argmax(changed < 0.1001) / RATE < 0.01 and 0.003 < np.argmax(stopped == 0) / RATE < 0.01


def test_sound_that_starts_and_ends_at_a_peak_does_not_click(game, write):
    write("cut.wav", wav(sine(100, 0.1, 44100, phase=np.pi / 2), 44100))
    (app := game()).audio.play("cut.wav")
    heard = listen(app, 10)
    assert heard.max() > 0.49 and largest_jump(heard) < 1.5 * own_jump(100)


def test_paused_voice_goes_on_from_where_it_was(game, write):
    write("slope.wav", wav(np.linspace(0, 0.9, RATE)))
    voice = (app := game()).audio.play("slope.wav")
    app.run(20)
    voice.paused = True
    assert not listen(app, 60, skip=1).any()
    voice.paused = False
    assert listen(app, 20)[-1, 0] == pytest.approx(0.6, abs=0.015)


def test_variation_stays_in_its_range_and_repeats_from_run_to_run(game):
    def shots():
        app, found = game(), []
        for _ in range(8):
            voice = app.audio.play("tone.wav", volume_variation=0.2, pitch_variation=0.1)
            heard = listen(app, 3, skip=1)
            found.append((hertz := frequency(heard), amplitude(heard, hertz)[0]))
            voice.stop()
        return np.array(found)

    first = shots()
    assert (np.abs(first / (1000, 0.5) - 1) <= (0.1, 0.2)).all() and (np.ptp(first, axis=0) > (60, 0.06)).all()
    assert np.array_equal(first, shots())


def test_voice_limit_keeps_the_highest_priority_and_then_the_loudest(game):
    app = game("voices = 2")
    for pitch, volume, priority in [(1, 0.1, 5), (2, 0.5, 0), (3, 0.3, 0), (4, 0.9, -1)]:
        app.audio.play("tone.wav", pitch=pitch, volume=volume, priority=priority, loop=True)
    heard = listen(app, 6, skip=1)
    assert [amplitude(heard, 1000 * n)[0] for n in (1, 2, 3, 4)] == pytest.approx([0.05, 0.25, 0, 0], abs=0.005)


def test_new_sound_takes_the_voice_of_the_oldest_like_it(game):
    app = game("voices = 2")
    for pitch in (1, 1.1, 1.2):
        app.audio.play("tone.wav", pitch=pitch)
        heard = listen(app, 6, skip=1)
    assert [amplitude(heard, hertz)[0] > 0.1 for hertz in (1000, 1100, 1200)] == [False, True, True]


def test_sound_without_a_voice_keeps_time_and_comes_back(game, write):
    write("slope.wav", wav(np.linspace(0, 0.9, RATE)))
    app = game("voices = 1")
    app.audio.play("slope.wav")
    winner = app.audio.play("tone.wav", priority=1)
    app.run(30)
    winner.stop()
    assert listen(app, 10)[-1, 0] == pytest.approx(0.6, abs=0.002)


def test_handle_of_an_ended_sound_does_not_steer_the_next(game, write):
    write("blip.wav", wav(sine(1000, 0.01)))
    old = (app := game()).audio.play("blip.wav")
    app.run(3)
    app.audio.play("tone.wav")
    old.volume = 0
    old.stop()
    assert amplitude(listen(app, 6, skip=1), 1000) == pytest.approx(0.5, abs=0.005)


def test_ended_sounds_give_their_memory_back(game, write):
    write("blip.wav", wav(sine(1000, 0.03)))
    app = game("voices = 4")
    for _ in range(100):
        for _ in range(5):
            app.audio.play("blip.wav", volume=0.1)
        app.run_frame()
    assert app.audio._playback._slots.end <= 25


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"bus": "musik"}, "did you mean `music`"),
        ({"volum": 1}, "did you mean `volume`"),
        ({"pitch": 0}, "must be at least"),
        ({"volume": [1, 2]}, "must be a number"),
        ({"at": (1, 2)}, "`at` must be 3 numbers"),
        ({"fade": -1}, "`fade` must be at least 0"),
    ],
)
@pytest.mark.parametrize("enabled", [True, False])
def test_bad_argument_is_named_with_or_without_audio(game, options, words, enabled):
    with pytest.raises(EcsError, match=words):
        game(audio=enabled).audio.play("tone.wav", **options)


NUMBERS = [name for name, field in AudioSource._fields.items() if field.dtype == np.float32]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(st.lists(st.tuples(st.sampled_from(NUMBERS), st.floats(width=32)), min_size=1, max_size=6))
def test_no_value_that_a_system_writes_breaks_the_mix(game, source, writes):
    entity = source(app := game(), (1, 2, -3))
    for name, value in writes:
        for (columns,) in app.world.query("mut AudioSource"):
            getattr(columns, name)[:] = value
        app.run(2)
    app.world.despawn(entity)
    app.audio.play("tone.wav", volume=0.5, loop=True)
    assert amplitude(listen(app, 3, skip=60), 1000) == pytest.approx(0.25, abs=0.005)
