"""Runs that are recorded in a real window."""

import json
import shutil
import tomllib

from cinder import Model
from tests import gltf_builder
from tests.support import TERRACE, run

LOGIC = """
from cinder import Game, Transform, WorldTransform

class Following(Game):
    def update(self, app, dt):
        camera, target = app.world.entity("camera")[Transform], app.world.entity("player")[WorldTransform]
        camera.position += (target.shown_position - camera.position) * dt * app.random.random()
        if app.input.just_pressed("quit"):
            app.input.rebind("quit", "key.x")
            app.input.save_bindings()
"""


def test_windowed_run_replays_headless_with_any_workers(write, windowed, display, xdotool, wait_for, cli, tmp_path):
    shutil.copytree(TERRACE, tmp_path, dirs_exist_ok=True)
    project = (tmp_path / "cinder.toml").read_text()
    write("cinder.toml", 'game = "logic:Following"\n' + project.replace('"Cinder"', '"My Game!"'))
    write("logic.py", LOGIC)
    saved = write(
        f"{display['XDG_CONFIG_HOME']}/cinder/my-game/bindings.toml",
        'kind = "input"\ncontexts.gameplay.move = "dpad(key.i, key.j, key.k, key.l)"',
    )
    small = ("--width", 64, "--height", 48, "--pipeline", "cinder:fast", "--title", "Recorded")
    game = windowed("-m", "cinder", "play", "level1.toml", *small, "--record", "run.replay", "--stats", "live.json")
    window = xdotool("search", "--sync", "--onlyvisible", "--name", "Recorded").split()[0]
    recording = tmp_path / "run.replay"
    wait_for(lambda: recording.exists() and recording.read_text().count('["frame"') > 2)
    xdotool("windowfocus", "--sync", window, "keydown", "i", "sleep", 0.6, "key", "l", "keyup", "i", "key", "Escape")
    assert game.wait(60) == 0, game.stderr.read()
    assert '"key.i",1.0' in recording.read_text()
    assert tomllib.loads(saved.read_text())["contexts"]["gameplay"].keys() == {"move", "quit"}

    def outcome(name):
        return [json.loads((tmp_path / name).read_text())[key] for key in ("state_hash", "frames", "ticks")]

    for workers, mode in [(1, "--no-render"), (4, "--no-render"), (4, "--headless")]:
        flags = ("--replay", recording, "--stats", "again.json", "--set", f"subsystems.jobs.workers={workers}")
        result = cli("play", "level1.toml", mode, *small, *flags)
        assert result.status == 0 and outcome("again.json") == outcome("live.json"), result.err
    write("run.replay", recording.read_text().replace('"key.i"', '"key.w"'))
    assert "RigidBody.velocity" in cli("play", "level1.toml", "--no-render", "--replay", recording).err


def test_replay_in_a_window_keeps_to_the_recorded_times(write, windowed):
    script = """
        import time, cinder
        with cinder.App(render=False, record="run.replay") as app:
            app.run(13)
        with cinder.App(subsystems=["window", "input"], replay="run.replay", replay_speed=0.5) as app:
            started = time.perf_counter()
            app.run()
            print(app.frames, time.perf_counter() - started >= 12 / 60 / 0.5)
    """
    out, err = windowed(write("script.py", script)).communicate(timeout=120)
    assert out == "13 True\n", err


def test_model_asked_for_in_a_window_arrives_on_the_same_tick_in_a_replay(write, windowed, start, tmp_path):
    gltf_builder.tentacle(tmp_path / "arm.gltf")
    script = """
        import cinder
        with cinder.App(overrides={"subsystems.gpu.enabled": False}, record="run.replay") as app:
            app.world.spawn(cinder.Model(source="arm.gltf"))
            app.run(1)
            print(len(app.world))
    """
    out, err = windowed(write("script.py", script)).communicate(timeout=120)
    app = start(render=False, replay="run.replay")
    app.world.spawn(Model(source="arm.gltf"))
    assert out == f"{len(run(app).world)}\n" and len(app.world) > 1, err


def test_resized_window_replays_in_a_window_headless_and_with_no_rendering(write, windowed):
    script = """
        import cinder
        from cinder.platform.window import Window

        class Picking(cinder.Game):
            def update(self, app, dt):
                app.world.spawn(cinder.Transform(position=(*app.display.rendering.size, 0)))

        options = {"pipeline": "cinder:fast", "debug_ui": False, "audio": False}
        with cinder.App(game=Picking(), width=64, height=48, record="run.replay", **options) as app:
            app.run(2)
            app.get(Window).resize(96, 32)
            while app.read_frame().shape != (32, 96, 4):
                app.run(1)
            expected = app.stats()["state_hash"]
        for mode in ({"replay_speed": 100}, {"headless": True}, {"render": False}):
            with cinder.App(game=Picking(), width=200, height=100, replay="run.replay", **options, **mode) as app:
                app.run()
                print(app.stats()["state_hash"] == expected, *app.display.rendering.size)
    """
    out, err = windowed(write("script.py", script)).communicate(timeout=120)
    assert out == "True 96 32\n" * 3, err
