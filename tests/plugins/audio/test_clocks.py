"""`AudioSource.time` is what is heard, and nothing is kept that is no longer played."""

import gc
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

from cinder import AudioSource, ManualClock
from cinder.core.hold import Hold
from cinder.plugins.audio.output import Output
from tests.plugins.audio.signals import DELAY, RATE, listen, sine, wav
from tests.support import run

MONTH = 30 * 86_400


@pytest.fixture(params=[8, 12], ids=["whole", "streamed"])
def ramp(request, write):
    """A sound whose level is a twentieth of the seconds played."""
    write("ramp.wav", wav(np.arange(request.param * RATE) / RATE / 20, kind="<f4"))
    return request.param


def position(app):
    return 20 * app.heard.read()[-1, 0] + DELAY / RATE


def pausing(write, start, **options):
    write("cinder.toml", 'kind = "project"\nstate = "playing"\nstates = { playing = {}, paused.pause = true }')
    write("scene.toml", 'kind = "scene"\nentities.a.AudioSource = { sound = "ramp.wav", loop = true }')
    app = start("scene.toml", render=False, **options)
    app.heard = app.audio.record()
    return app, app.world.entity("a")[AudioSource]


@pytest.mark.parametrize("seconds", [5 * 3600, MONTH])
def test_time_keeps_pace_far_on(game, source, ramp, seconds):
    playing = source(app := game(), sound="ramp.wav", time=seconds + 0.01, pitch=1.5)[AudioSource]
    run(app, 40)
    assert playing.time == pytest.approx(seconds + 1.01, abs=1e-6)
    assert position(app) == pytest.approx(playing.time % ramp, abs=0.003)


@pytest.mark.parametrize("rate", [25, 60, 144])
@pytest.mark.parametrize("way", ["source", "state", "hold"])
def test_time_is_what_is_heard_across_pauses(write, start, ramp, way, rate):
    app, source = pausing(write, start, clock=(clock := ManualClock()))
    for paused in [False, True] * 20 + [False]:
        if way == "source":
            source.playing = not paused
        elif way == "state":
            app.state = "paused" if paused else "playing"
        else:
            app.get(Hold).reasons = {"test"} if paused else set()
        for _ in range(3 + paused):
            clock.advance(1 / rate)
            app.run_frame()
    assert source.time == pytest.approx((143 if way == "state" else 63) / rate, abs=0.1 if way == "source" else 0.017)
    assert position(app) == pytest.approx(source.time, abs=0.02)


def test_paused_voice_resumes_where_it_stopped(game, ramp):
    voice = (app := game()).audio.play("ramp.wav")
    for voice.paused in [False, True] * 20 + [False]:
        run(app, 3)
    assert position(app) == pytest.approx(63 / 60, abs=0.001)


def fast_device(monkeypatch, extra):
    """The mixer runs on by `extra(frames)` more than the game's clock, as a device's own clock makes it."""

    def play(self, frames, live):
        for stream in self.streams.values():
            stream.fill(3)
        self.played = frames + extra(frames)
        return self._mixer.render(self.played)

    monkeypatch.setattr(Output, "run", play)
    monkeypatch.setattr(Output, "frames_heard", lambda self, frames: getattr(self, "played", frames))


def test_source_is_led_back_to_its_time_after_a_stall(game, source, ramp, monkeypatch):
    stalls = iter([0, 0, RATE // 10])
    fast_device(monkeypatch, lambda _: next(stalls, 0))
    playing = source(app := game(), sound="ramp.wav")[AudioSource]
    assert position(run(app, 10)) - playing.time == pytest.approx(0.1, abs=0.003)
    assert position(run(app, 1300)) - playing.time % ramp == pytest.approx(0.05, abs=0.003)


def test_pause_after_a_long_stall_resumes_at_the_sources_time(game, source, ramp, monkeypatch):
    stalls = iter([0, 0, RATE])
    fast_device(monkeypatch, lambda _: next(stalls, 0))
    playing = source(app := game(), sound="ramp.wav")[AudioSource]
    for playing.playing in (True, False, True):
        run(app, 6)
    assert position(app) == pytest.approx(playing.time, abs=0.003)


@pytest.mark.parametrize("name", ["save.toml", "save.cscene"])
def test_save_carries_on_far_on_and_in_a_pause(write, start, ramp, name):
    app, source = pausing(write, start)
    source.time, source.pitch, app.state = MONTH + 0.3, 0.7, "paused"
    run(app, 7).save(name)
    loaded = start(name, render=False)
    loaded.heard = loaded.audio.record()
    assert run(loaded, 9).stats()["state_hash"] == run(app, 9).stats()["state_hash"]
    assert position(loaded) == pytest.approx(position(app), abs=0.001)


def test_loading_in_the_same_run_plays_from_the_saved_time(write, start, ramp):
    app, source = pausing(write, start)
    run(app, 30).saves.write("auto")
    write("other.wav", wav(sine(100)))
    source.sound = "other.wav"
    run(app, 30).saves.load("auto")
    assert position(run(app, 6)) == pytest.approx(0.6, abs=0.001)


def open_files():
    return {path.resolve().name for path in Path("/proc/self/fd").iterdir()}


@pytest.mark.parametrize("way", ["close", "restart"])
def test_stream_is_closed_with_audio_though_the_game_keeps_its_voice(game, write, way):
    write("long.wav", wav(sine(100, 12)))
    voice = (app := game()).audio.play_music("long.wav")
    assert listen(app, 3).any() and "long.wav" in open_files()
    gc.disable()
    try:
        app.close() if way == "close" else app.simulation.subsystems.stop(["audio"])
        assert "long.wav" not in open_files()
    finally:
        gc.enable()
    voice.volume = 0.5


@pytest.mark.parametrize("way", ["play", "load", "source"])
def test_sounds_that_have_been_played_are_let_go(game, write, source, way):
    app, content, sizes = game(), wav(sine(100, 3)), []
    tracemalloc.start()
    try:
        for number in range(120):
            write(name := f"{number}.wav", content)
            if way == "source":
                entity = source(app, sound=name)
                run(app).world.despawn(entity)
            else:
                voice = app.audio.play(name)
                run(app)
                voice.stop()
            if way == "load":
                assert run(app, 2).audio.load(name) == 3
            run(app, 2)
            if number % 40 == 39:
                run(app, 30)
                sizes.append(tracemalloc.get_traced_memory()[0])
    finally:
        tracemalloc.stop()
    assert max(sizes) < 10e6 and sizes[2] - sizes[0] < 0.5e6  # one sound is 0.58 MB


def test_sound_loaded_ahead_or_still_playing_is_not_read_again(game, write):
    app, content = game(), wav(sine(100, 3))
    app.audio.load("tone.wav")
    app.audio.play("low.wav", loop=True)
    for number in range(20):
        write(f"{number}.wav", content)
        app.audio.play(f"{number}.wav").stop()
        run(app, 2)
    run(app, 700)
    assert {"tone.wav", "low.wav"} <= {sound.path.name for sound in app.audio._assets.loaded("sound")}


@pytest.mark.parametrize("how", ["between frames", "fixed_update", "update"])
def test_save_just_after_a_change_of_sound_has_the_new_one_at_its_start(write, start, how):
    write("a.wav", wav(sine(100)))
    write("b.wav", wav(sine(200)))
    write("cinder.toml", 'kind = "project"\nschedule = "schedule.toml"')
    stage = f'stage = "{how}", when = "tick == 30"' if how != "between frames" else "when = false"
    system = f'systems.swap = {{ run = "logic:swap", access = "mut World", {stage} }}'
    write("schedule.toml", f'kind = "schedule"\nextends = "cinder:schedule"\n{system}')
    write(
        "logic.py",
        """
        import cinder

        def swap(ctx):
            ctx.world.entity("a")[cinder.AudioSource].sound = "b.wav"
            ctx.saves.write("auto")
        """,
    )
    write("scene.toml", 'kind = "scene"\nentities.a.AudioSource.sound = "a.wav"')
    app = run(start("scene.toml", render=False), 31)
    if how == "between frames":
        sys.modules["logic"].swap(app)
    app.saves.load("auto")
    source = app.world.entity("a")[AudioSource]
    assert source.sound.endswith("b.wav") and source.time < 0.02
