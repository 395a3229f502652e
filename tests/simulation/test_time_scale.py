import numpy as np
import pytest

from cinder import ManualClock, SettingError, Transform, WorldTransform
from tests.support import run

SCENE = {"entities": {"a": {"Transform": {}}}}


def moving(start, scene=SCENE, **options):
    def move(ctx, transform):
        transform.position[:, 0] += 60 * ctx.dt

    app = start(scene, render=False, **options)
    app.add_system(move, stage="fixed_update", query="mut Transform")
    return app


def shown(app):
    return float(app.world.entity("a")[WorldTransform].shown_position[0])


@pytest.mark.parametrize("rate", [None, 50, 144])
@pytest.mark.parametrize("scale", [0.25, 3])
def test_ticks_keep_their_length_and_movement_is_even(start, rate, scale):
    app, places = moving(start, clock=(clock := ManualClock()) if rate else None), []
    app.time_scale = scale
    for _ in range(2 * (rate or 60)):
        rate and clock.advance(1 / rate), places.append(shown(run(app)))
    assert app.ticks == 120 * scale == app.world.entity("a")[Transform].position[0]
    assert np.diff(places).min() >= 0 and np.diff(places)[12:] == pytest.approx(scale * 60 / (rate or 60), abs=1e-3)


def test_frame_systems_have_scaled_and_real_time(start):
    app, seen = moving(start), []
    app.add_system(lambda ctx: seen.append((60 * ctx.dt, 60 * ctx.real_dt, 60 * ctx.time)), name="watch")
    app.scale_time(0.5, seconds=2 / 60), app.step(3)
    assert np.array(seen) == pytest.approx(np.array([(0.5, 1, 0.5), (0.5, 1, 1), (1, 1, 2)]))


def test_hit_stop_gives_slow_motion_back_also_across_a_save(start):
    (app := moving(start)).time_scale = 0.25
    app.scale_time(0, seconds=0.1), app.step(2), app.scale_time(0, seconds=0.1), app.save("a.toml")
    for each in (app, moving(start, "a.toml")):
        assert run(each, 5).time_scale == 0 and run(each, 2).time_scale == 0.25


def test_it_is_saved_restored_and_replayed(start):
    app = moving(start, record="a.replay")
    app.step(3), app.scale_time(0.3, seconds=0.5), app.step(9), app.save("a.toml")
    expected = [(run(app).ticks, round(shown(app), 4)) for _ in range(40)]
    app.close()
    replayed, loaded = run(moving(start, replay="a.replay"), 12), moving(start, "a.toml")
    assert [(run(replayed).ticks, round(shown(replayed), 4)) for _ in range(40)] == expected
    snapshot = run(loaded, 5).snapshot()
    for _ in range(2):
        assert [(run(loaded).ticks, round(shown(loaded), 4)) for _ in range(35)] == expected[5:]
        loaded.restore(snapshot)


@pytest.mark.parametrize("scale", [-1, 65, float("nan"), "slow"])
def test_senseless_scale_is_refused(start, scale):
    with pytest.raises(SettingError, match="from 0 to 64"):
        start(render=False).time_scale = scale
