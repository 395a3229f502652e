import time
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, strategies as st

from cinder import AssetError, Camera, EcsError, ParticleEmitter, Particles, Transform
from cinder.gfx.subsystem import Gpu
from cinder.plugins.particles.kernels import stream
from cinder.plugins.particles.releases import MEMORY
from cinder.plugins.particles.subsystem import basis_with_up
from cinder.render.rendering import Rendering
from tests.support import run


def count(app):
    return app.stats()["counters"]["live_particles"]


def test_count_rises_to_rate_times_lifetime(play):
    app = play("rate = 120\nlifetime = 0.204\nburst = 7")
    assert [count(run(app, 6)) for _ in range(4)] == [12 + 7, 24 + 7, 25, 25]  # one is born as the frame ends


def test_prewarm_starts_full(play, alive):
    ages = alive(run(play("rate = 60\nlifetime = 3\nprewarm = true")))["age"]
    assert ages == pytest.approx(np.arange(180)[::-1] / 60, abs=1e-4)


def test_each_emitter_has_its_own_rate_and_all_share_a_draw(play):
    app = play("rate = 60")
    app.world.spawn_many(3, Transform(), ParticleEmitter(effect="effect.toml", rate=[0, 0.5, 3]))
    assert count(run(app, 10)) == 10 + 0 + 5 + 30 and app.stats()["draws"]["particles"] == 1


def test_burst_comes_again_when_age_is_reset_or_emitting_resumes(play):
    app, counts = play("burst = 5"), []
    for name, value in [("rate", 1), ("age", 0), ("emitting", False), ("emitting", True)]:
        setattr(app.emitter[ParticleEmitter], name, value)
        counts.append(count(run(app, 2)))
    assert counts == [5, 10, 10, 15]


def test_particles_outlive_their_emitter_and_then_cost_no_pass(play):
    app = run(play("rate = 60\nlifetime = 0.11"), 5)
    app.world.despawn(app.emitter)
    assert count(run(app)) == 5 and "particles" in app.stats()["passes"]
    assert count(run(app, 7)) == 0 and not any("particles" in name for name in app.stats()["passes"])


def test_more_cameras_and_drawing_again_do_not_advance_them(play, alive):
    app = play("rate = 60\nburst = 1")
    app.world.spawn(Transform(position=(0, 0, 5)), Camera(viewport=(0, 0, 0.5, 0.5)))
    run(app, 6).read_frame("hdr")
    app.get(Rendering).draw(0, 1)
    assert sorted(alive(app)["position"][:, 1]) == pytest.approx(np.arange(7) / 60, abs=1e-4)
    assert count(app) == 7 and app.stats()["draws"]["particles"] == 2
    assert app.get(Rendering).renderer.gpu_scene.runs["simulate_particles"] == 6


def test_pause_stops_them(play, alive, write):
    write("cinder.toml", 'kind = "project"\nstates = { playing = {}, paused.pause = true }')
    app = run(play("rate = 60\nturbulence = 5", project="cinder.toml"), 5)
    before, app.state = alive(app), "paused"
    assert len(before) == 5 and (alive(run(app, 5)) == before).all()
    app.state = "playing"
    assert count(run(app, 2)) == 7


def test_frames_that_were_not_drawn_are_caught_up(play, alive):
    app = run(play("rate = 60\nlifetime = 0.51\nburst = 9"))
    app.resize(0, 0)
    run(app, 100).resize(64, 64)
    assert alive(run(app))["position"][:, 1] == pytest.approx(np.arange(31)[::-1] / 60, abs=1e-4)


def test_loaded_save_has_its_streams_running_and_repeats_no_burst(play):
    app = run(play("rate = 60\nlifetime = 0.11\nburst = 100"), 10)
    app.save("save.toml")
    app.get(Particles).burst("effect.toml", (0, 0, 0))
    assert count(run(app)) == 107
    app.scenes.load("save.toml")
    assert count(run(app)) == 7


def test_burst_requested_before_a_scene_change_goes_with_the_old_scene(play, write):
    write("empty.toml", 'kind = "scene"')
    app = run(play("burst = 3"))
    app.get(Particles).burst("effect.toml", (0, 0, 0))
    app.scenes.switch("empty.toml")
    app.get(Particles).burst("effect.toml", np.zeros((2, 3)))
    assert count(run(app)) == 6


def test_world_is_the_same_without_rendering(play):
    apps = [play("rate = 60\nburst = 3", render=render) for render in (True, False)]
    for app in apps:
        app.get(Particles).burst("effect.toml", (0, 0, 0))
    assert len({run(app, 5).stats()["state_hash"] for app in apps}) == 1
    assert apps[1].emitter[ParticleEmitter].age == 5
    assert not run(apps[1], 60).get(Particles)._requests  # they do not pile up


def test_steady_frames_and_repeated_bursts_create_nothing_on_the_gpu(play):
    app, created = play("rate = 20\nburst = 30\nlifetime = 0.02"), []
    for _ in range(5):
        app.get(Particles).burst("effect.toml", (0, 0, 0))
        created.append(run(app, 6).get(Gpu).device.created)
    assert len(set(created[1:])) == 1


def test_pool_is_freed_after_a_minute_empty(play):
    app = run(play("burst = 1\nlifetime = 0.04"), 5)
    buffers = len(list(app.get(Gpu).device.buffers))
    app.resize(0, 0)
    run(app, 3600).resize(64, 64)
    assert len(list(run(app).get(Gpu).device.buffers)) == buffers - 4


def test_oldest_give_way_at_the_limit(play, alive, monkeypatch):
    monkeypatch.setattr("cinder.plugins.particles.pools.MAX_PARTICLES", 2048)
    app = play("burst = 1000\nspeed = 0\nsize = 0")
    app.get(Particles).burst("effect.toml", [(1, 0, 0), (2, 0, 0), (3, 0, 0)])
    assert np.bincount(alive(run(app))["position"][:, 0].astype(int)).tolist() == [0, 48, 1000, 1000]


def test_edited_effect_takes_over(play, effect, alive):
    app, deadline = run(play("rate = 60\nlifetime = 0.05")), time.monotonic() + 60
    effect("rate = 60\nlifetime = 0.05\nspeed = 7")
    while set(alive(run(app))["velocity"][:, 1]) != {7}:
        assert time.monotonic() < deadline, "it was never reloaded"
        time.sleep(0.02)


def test_missing_effect_is_logged_once_and_the_others_play(play, capsys):
    app = play("burst = 2")
    app.world.spawn_many(2, Transform(), ParticleEmitter(effect=["efect.toml", ""]))
    assert count(run(app, 3)) == 2 and capsys.readouterr().err.count("did you mean `effect.toml`") == 1


def test_unfit_numbers_in_columns_do_no_harm(play):
    app = play("rate = 60\nburst = 1")
    app.world.spawn(Transform(), ParticleEmitter(effect="effect.toml"))
    for transform, emitter in app.world.query("mut Transform, mut ParticleEmitter"):
        transform.position[0], emitter.rate[1], emitter.scale[1], emitter.age[1] = np.nan, np.inf, np.nan, -5
    assert count(run(app, 7)) > 0 and np.isfinite(app.read_frame("hdr")).all()


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"effect": "efect.toml"}, AssetError, "did you mean `effect.toml`"),
        ({"effect": "stream.toml"}, EcsError, "no emitter of `stream.toml` has a `burst`"),
        ({"position": (1, 2)}, EcsError, "`position` must be 3 numbers"),
        ({"position": np.zeros((3, 3)), "scale": [1, 2]}, EcsError, "not 2 and 3"),
        ({"tint": "reddish"}, EcsError, "tint` must be"),
    ],
)
def test_faulty_request_is_refused_even_without_rendering(play, effect, arguments, error, message):
    effect("rate = 1", "stream.toml")
    with pytest.raises(error, match=message):
        play("burst = 1", render=False).get(Particles).burst(
            **{"effect": "effect.toml", "position": (0, 0, 0)} | arguments
        )


@given(st.floats(0.1, 5000), st.lists(st.floats(0, 8), min_size=1, max_size=20))
def test_births_do_not_depend_on_how_time_is_cut_into_frames(rate, lengths):
    clocks, births, one = np.cumsum([0, *lengths])[:, None], [], np.zeros(1, np.int64)
    for (before,), (after,) in pairwise(clocks):
        memory, counts, ages = np.zeros(1, MEMORY), one.copy(), np.zeros(1)
        memory["before"], memory["clock"] = before, after
        if stream(one, one, np.ones(1), memory, rate / 60, 60.0, False, 2**20, one.copy(), counts, ages):
            births += list(after - ages[0] + 60 / rate * np.arange(counts[0]))
    assert births == pytest.approx(np.arange(1, int(clocks[-1, 0] * rate / 60 + 1e-6) + 1) * 60 / rate)


@given(st.lists(st.integers(-3, 3), min_size=3, max_size=3).filter(any))
def test_basis_is_a_rotation_that_takes_up_to_the_direction(direction):
    (basis,) = basis_with_up(np.array([direction]))
    assert basis @ basis.T == pytest.approx(np.eye(3)) and np.linalg.det(basis) == pytest.approx(1)
    assert basis[:, 1] == pytest.approx(direction / np.linalg.norm(direction))


def test_restore_drops_later_particles_and_the_emitter_goes_on_from_its_age(play, alive):
    app = run(play("rate = 60\nlifetime = 5"), 10)
    snapshot = app.snapshot()
    run(app, 50).restore(snapshot)
    assert app.emitter[ParticleEmitter].age == 10
    assert len(alive(run(app, 5))) == pytest.approx(15, abs=1)


def test_count_is_0_after_a_restore_to_no_particles(play):
    app = run(play("rate = 60\nlifetime = 5", fields={"emitting": False}))
    snapshot = app.snapshot()
    app.emitter[ParticleEmitter].emitting = True
    assert run(app, 20).stats()["counters"]["live_particles"] > 10
    app.restore(snapshot)
    assert run(app, 3).stats()["counters"]["live_particles"] == 0
