"""What a frame costs, counted in lines, bytes and objects. Its time is measured in `bench/`."""

import gc
import threading
import tracemalloc

import numpy as np
import pytest

import cinder
from cinder import Animator, Camera, Collider, DirectionalLight, GameTimer, Mesh, Model, RigidBody, Transform
from cinder.assets import watching
from cinder.gfx.subsystem import Gpu
from tests import gltf_builder
from tests.support import ROOT, lines_of, lines_run, run

QUIET = {"overrides": {"subsystems.assets.hot_reload": False, "subsystems.jobs.workers": 0}}
TAGS = [type(f"CostTag{number}", (cinder.Component,), {}) for number in range(8)]


def tags_of(number):
    return [tag() for bit, tag in enumerate(TAGS) if number >> bit & 1]


def peak_bytes(work):
    """The most that it has allocated at one time, numpy's arrays included."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_steady_frames_of_the_sample_game_make_nothing_on_the_gpu_and_no_garbage(start):
    app = start(ROOT / "content" / "level1.toml", overrides={"settings.render.shadow_size": 128})
    device = app.get(Gpu).device

    def play(frames):
        for _ in range(frames):
            app.input.inject("mouse.delta", (20, 0))
            app.run_frame()

    app.input.inject("key.w")
    play(70)
    gc.collect()
    gc.disable()
    try:
        created = device.created
        play(70)
        assert (device.created - created, gc.collect()) == (0, 0)
    finally:
        gc.enable()


@pytest.mark.parametrize("moving", [0, 10, None], ids=["still", "a few move", "all move"])
def test_steady_frame_makes_no_array_that_grows_with_the_world(start, moving):
    def cost(count):
        app = start(pipeline="cinder:fast", overrides={"settings.render.shadow_size": 128})
        camera = app.world.spawn(Transform(position=(0, 0, 9)), Camera())
        app.world.spawn(Transform(), DirectionalLight(shadows=True))
        places = np.random.default_rng(0).uniform(-900, 900, (count, 3))
        ids = app.world.spawn_many(count, Transform(position=places), Mesh())
        app.world.add(ids[:moving], TAGS[0]())

        def frames():
            for _ in range(3):
                camera[Transform].position[0] += 0.1
                for (transform,) in app.world.query("mut Transform, with CostTag0"):
                    transform.position[:, 1] += np.float32(0.1)
                app.run_frame()

        frames(), frames()
        return peak_bytes(frames)

    assert cost(101_000) - cost(1000) < 20_000  # a fifth of a byte for each


def test_systems_with_no_entities_cost_nothing_and_start_with_their_first(start, write):
    write("logic.py", "seen = []\ndef look(ctx, timer):\n    seen.append(ctx.tick)\n    ctx.log.info('looked')")
    write("cinder.toml", 'kind = "project"\ncode = ["logic"]\nschedule = "schedule.toml"')
    lines = []
    for count in (1, 200):
        entry = 'systems.s{} = {{ run = "logic:look", stage = "fixed_update", query = "GameTimer" }}\n'
        write(
            "schedule.toml",
            'kind = "schedule"\nextends = "cinder:schedule"\n' + "".join(map(entry.format, range(count))),
        )
        app = start(project="cinder.toml", render=False, **QUIET)
        lines.append(lines_run(run(app, 3)))
    assert lines[0] == lines[1]
    seen = app.simulation.project.code.own_modules()["logic"].seen
    timer = app.world.spawn(GameTimer())
    run(app).world.despawn(timer)
    assert run(app, 2) and seen == [8] * 200


def test_spawning_costs_no_more_after_many_archetypes_have_come_and_gone(start):
    def cost(mixes):
        app = start(render=False, **QUIET)
        app.world.despawn([app.world.spawn(Transform(), *tags_of(number)).id for number in range(mixes)])

        def frame():
            app.world.spawn(Transform(position=(3 * app.frames, 0, 0)), RigidBody(), Collider())
            app.run_frame()

        frame(), frame(), frame()
        return lines_of(frame)

    assert cost(256) <= cost(4) * 1.02


def test_timers_cost_no_more_for_being_in_many_archetypes(start):
    def cost(mixes):
        app = start(render=False, **QUIET)
        for number in range(mixes):
            app.world.spawn_many(256 // mixes, GameTimer(remaining=100), *tags_of(number))
        return lines_run(run(app, 3))

    assert cost(256) <= cost(4) * 1.02


def test_setting_a_parent_and_finding_a_name_make_nothing_as_large_as_the_world(start, tmp_path):
    source = gltf_builder.tentacle(tmp_path / "arm.gltf")

    def cost(count):
        world = start(render=False).world
        world.spawn_many(count, Transform())
        arm = world.spawn(Transform(), Model(source=source))
        first, second = world.spawn(Transform()), world.spawn(Transform())
        world.set_parent(first, arm.find("root"))
        return peak_bytes(lambda: world.set_parent(second, arm.find("root")))

    assert cost(201_000) - cost(1000) < 20_000


@pytest.mark.parametrize("kind", ["animated model", "body"])
def test_one_more_costs_no_more_python_beside_many(start, tmp_path, kind):
    arm = gltf_builder.tentacle(tmp_path / "arm.gltf")

    def cost(count):
        app = start(render=False, **QUIET)
        parts = [Collider()] if kind == "body" else [Model(source=arm), Animator()]
        app.world.spawn_many(count, Transform(position=np.arange(count)[:, None] * (3, 0, 0)), *parts)

        def frame():
            app.world.spawn(Transform(position=(0, 9, 3 * app.frames)), *parts, *[RigidBody()] * (kind == "body"))
            app.run_frame()

        frame(), frame(), frame()
        return lines_of(frame)

    assert cost(900) <= cost(10) * 1.05


def test_frames_look_at_no_unchanged_file(start, write, monkeypatch):
    threads, stamp_of = set(), watching.stamp_of
    monkeypatch.setattr(watching, "stamp_of", lambda path: threads.add(threading.current_thread()) or stamp_of(path))
    monkeypatch.setattr(watching, "_ROUND_SECONDS", 0)
    app = start(write("level.toml", 'kind = "scene"'), render=False)
    threads.clear()
    while not threads:
        app.run_frame()
    assert run(app, 20) and threading.main_thread() not in threads


def test_many_moves_of_the_mouse_add_up_and_cost_the_frame_one(start, write):
    write("input.toml", 'kind = "input"\ncontexts.game.look = "mouse.delta"')
    app = start(project=write("cinder.toml", 'kind = "project"\ninput = "input.toml"'), render=False, **QUIET)

    def cost(moves):
        for _ in range(moves):
            app.input.inject("mouse.delta", (2, -1))
        return lines_of(app.run_frame)

    cost(1), cost(1), cost(1)
    assert cost(1) == cost(133) and tuple(app.input.value("look")) == (266, -133)
