import pytest

from cinder import Collider, GameTimer, ManualClock, RigidBody, Transform
from cinder.extend import TickRate
from tests.support import faults, run

RATES = [10, 30, 144, 1000]


def at_rate(start, rate, *scene, **options):
    return start(*scene, render=False, overrides={"tick_rate": rate}, **options)


@pytest.mark.parametrize("rate", RATES)
def test_a_second_has_that_many_ticks_for_systems_timers_and_bodies(start, rate):
    app, seen = at_rate(start, rate, clock=(clock := ManualClock())), []
    app.add_system(lambda ctx: seen.append((ctx.dt, ctx.time)), stage="fixed_update", name="note")
    timer, ball = app.world.spawn(GameTimer(remaining=1.5)), app.world.spawn(Transform(), Collider(), RigidBody())
    for _ in range(10):
        clock.advance(0.1)
        app.run_frame()
    assert app.ticks == rate and seen[-1] == pytest.approx((1 / rate, 1 - 1 / rate))
    assert timer[GameTimer].remaining == pytest.approx(0.5)
    assert ball[RigidBody].velocity[1] == pytest.approx(-9.81, rel=1e-3)


def test_a_system_that_runs_once_a_second_misses_no_event(start):
    class Ping:
        pass

    app, heard = at_rate(start, 240), []

    def listen(ctx):
        if ctx.tick % 240 == 0:
            heard.extend(ctx.events.read(Ping))

    app.add_system(listen, stage="fixed_update")
    run(app, 5).events.send(Ping())
    assert run(app, 240) and len(heard) == 1


@pytest.mark.parametrize(("then", "now"), [(60, 120), (120, 60), (30, 30)])
def test_a_save_goes_on_from_the_same_second_at_another_rate(start, tmp_path, then, now):
    played = at_rate(start, then)
    played.world.spawn(GameTimer(remaining=3), name="fuse")
    run(played, then).save(tmp_path / "save.toml")
    loaded = run(at_rate(start, now, tmp_path / "save.toml"), now)
    assert loaded.ticks == 2 * now and loaded.world.entity("fuse")[GameTimer].remaining == pytest.approx(1)


def test_a_recording_replays_at_its_own_rate(start, write):
    scene = write("scene.toml", 'kind = "scene"\nentities.fuse.GameTimer.remaining = 9')
    recorded = at_rate(start, 240, scene, record="run.replay", clock=(clock := ManualClock()))
    clock.advance(0.125)
    run(recorded).close()
    replayed = run(start(scene, render=False, replay="run.replay"), None)
    assert replayed.ticks == 30 and replayed.world.entity("fuse")[GameTimer].remaining == pytest.approx(8.875)


@pytest.mark.parametrize("text", ["0", "59.5", "5000", '"60"'])
def test_an_impossible_rate_is_located(write, text):
    write("cinder.toml", f'kind = "project"\ntick_rate = {text}')
    assert [fault.split()[0] for fault in faults()] == ["cinder.toml:2"]


def test_a_rate_typed_with_a_point_is_that_whole_number(start, write):
    write("cinder.toml", 'kind = "project"\ntick_rate = 120.0')
    assert start(render=False, project="cinder.toml").get(TickRate).per_second == 120
