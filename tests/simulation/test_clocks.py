"""Timers and a game's own clocks, set far on."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from cinder import AudioSource, Component, GameTimer, ManualClock, fields
from tests.plugins.animation.puppet import write_puppet
from tests.plugins.audio.signals import sine, wav
from tests.support import run

FROZEN = Path(__file__).with_name("fixtures") / "clocks"
DAY = 86_400
MONTH = 30 * DAY


class Aging(Component):
    age = fields.Double(min=0)


def counted(app, ticks):
    """For each tick, how often each timer ran out."""
    return np.array([next(iter(run(app).world.query("GameTimer")))[0].times.copy() for _ in range(ticks)])


def test_repeating_timer_runs_out_once_for_each_whole_period(start):
    app, milliseconds = start(render=False), np.array([40, 1, 10, 17, 25, 100, 333, 1001])
    app.world.spawn_many(len(milliseconds), GameTimer(remaining=milliseconds / 1000, repeat=milliseconds / 1000))
    totals = counted(app, 3600).cumsum(axis=0)
    assert totals[-1, 0] == 1500
    assert np.array_equal(totals, np.arange(1, 3601)[:, None] * 1000 // (60 * milliseconds))


@pytest.mark.parametrize("rate", [25, 144])
def test_timer_fires_alike_at_any_frame_rate(start, write, rate):
    write("cinder.toml", 'kind = "project"\ngame = "logic:Counting"')
    write(
        "logic.py",
        """
        import cinder

        class Counting(cinder.Game):
            def fixed_update(self, app, dt):
                app.fired += app.world.single(cinder.GameTimer)[cinder.GameTimer].finished
        """,
    )
    write("scene.toml", 'kind = "scene"\nentities.a.GameTimer = { remaining = 0.04, repeat = 0.04 }')
    app = start("scene.toml", render=False, clock=(clock := ManualClock()))
    app.fired = 0
    for _ in range(2 * rate):
        clock.advance(1 / rate)
        app.run_frame()
    assert app.fired == 50


@pytest.mark.parametrize("repeat", [0, 0.04])
@pytest.mark.parametrize("seconds", [7 * DAY, MONTH])
def test_long_timer_counts_each_tick(start, seconds, repeat):
    timer = (app := start(render=False)).world.spawn(GameTimer(remaining=seconds, repeat=repeat))[GameTimer]
    run(app, 90)
    assert timer.remaining == pytest.approx(seconds - 1.5, abs=1e-6)


def test_stopped_timer_stays_stopped(start):
    (app := start(render=False)).world.spawn_many(2, GameTimer(remaining=[0, 0.1], repeat=[0.04, 0]))
    assert counted(app, 20).sum(axis=0).tolist() == [0, 1]


@pytest.mark.parametrize("name", ["save.toml", "save.yaml", "save.cscene"])
def test_timers_carry_their_fractions_through_a_save(start, write, name):
    write("cinder.toml", 'kind = "project"')
    app = start(project="cinder.toml", render=False)
    app.world.spawn_many(3, GameTimer(remaining=[0.04, 0.001, MONTH + 0.01], repeat=[0.04, 1 / 7, 0.3001]))
    run(app, 7).save(name)
    loaded = start(name, render=False)
    assert np.array_equal(counted(app, 40), counted(loaded, 40))
    assert loaded.stats()["state_hash"] == app.stats()["state_hash"]


def test_double_gains_each_tick_after_a_month(start):
    aging = start(render=False).world.spawn(Aging(age=MONTH))[Aging]
    for _ in range(60):
        aging.age += 1 / 60
    assert aging.age == pytest.approx(MONTH + 1, abs=1e-6)


def test_first_format_of_recording_verifies_with_timers_sounds_and_animators(start, write, tmp_path):
    shutil.copytree(FROZEN, tmp_path, dirs_exist_ok=True)
    write_puppet(tmp_path / "puppet.gltf")
    write("hum.wav", wav(sine(100)))
    app = start("scene.toml", render=False, replay="format1.replay")
    app.run()
    assert app.ticks == 200


def test_first_format_of_save_gives_its_clocks_the_numbers_as_written(start, write):
    app = start(write("save.cscene", (FROZEN / "save.format1.cscene").read_bytes()), render=False)
    timer, source = app.world.entity("gun")[GameTimer], app.world.entity("hum")[AudioSource]
    assert (timer.remaining, timer.repeat, source.time) == (0.5, 0.04, 0.3)
    assert counted(app, 150).sum() == 51
