"""An exception in a system, in a real window and without one."""

import json
import signal

import numpy as np
import pytest
from PIL import ImageGrab

LOGIC = """
def paint(ctx, environment):
    environment.background[:] = ([0, 0, 1, 1] if ctx.tick < 3 else [0, 1 / 0, 0, 1])
"""


@pytest.fixture
def project(write):
    write("logic.py", LOGIC)
    write("scene.toml", 'kind = "scene"\nentities.sky.Environment = {}')
    write(
        "cinder.toml",
        'kind = "project"\nschedule = "jobs.toml"\npipeline = "cinder:fast"\nsettings.render.tonemap = "none"',
    )
    system = 'systems.paint = { run = "logic:paint", query = "mut Environment" }'
    write("jobs.toml", f'kind = "schedule"\nextends = "cinder:schedule"\n{system}')


def test_window_pauses_with_the_traceback_and_goes_on_once_it_is_mended(project, write, windowed, display, wait_for):
    def pixels_of(*color):
        return (np.asarray(ImageGrab.grab(xdisplay=display["DISPLAY"])) == color).all(axis=-1).sum()

    game, printed = windowed("-m", "cinder", "play", "scene.toml", "--width", 400, "--height", 300), ""
    while "raised ZeroDivisionError" not in printed:
        printed += (line := game.stderr.readline())
        assert line, printed
    assert 'logic.py", line 2, in paint' in printed
    wait_for(lambda: 0 < pixels_of(0, 0, 255) < 0.9 * 400 * 300)  # the banner covers the rest
    write("logic.py", LOGIC.replace("1 / 0", "1"))
    wait_for(lambda: pixels_of(0, 255, 0) == 400 * 300)
    game.send_signal(signal.SIGINT)
    assert game.wait(60) == 0


def test_window_that_ends_while_paused_exits_1(project, windowed):
    game = windowed(
        "-m", "cinder", "play", "scene.toml", "--width", 64, "--height", 64, "--frames", 30, "--no-debug-ui"
    )
    assert game.wait(90) == 1 and "system `paint` raised ZeroDivisionError" in game.stderr.read()


def test_window_that_cannot_open_leaves_nothing_running(windowed):
    script = """
import os, threading, cinder
os.environ["SDL_VIDEODRIVER"] = "none of them"
try:
    cinder.App(pipeline="cinder:fast", overrides={"subsystems.jobs.workers": 2})
except cinder.CinderError as error:
    print(type(error).__name__, threading.active_count())
"""
    assert windowed("-c", script).communicate()[0].split() == ["PlatformError", "1"]


def test_headless_run_exits_1(project, cli):
    result = cli("play", "scene.toml", "--no-render")
    assert result.status == 1 and 'logic.py", line 2, in paint' in result.err


def test_signal_while_paused_writes_the_outputs_and_spares_the_last_good_save(project, windowed, cli, tmp_path):
    jobs = tmp_path / "jobs.toml"  # a slow frame runs several ticks, so only a system of the tick fails at a known one
    jobs.write_text(jobs.read_text().replace("query =", 'stage = "fixed_update", query ='))
    assert cli("play", "scene.toml", "--no-render", "--frames", 1, "--save", "run.toml").status == 0
    good = (tmp_path / "run.toml").read_bytes()
    outputs = ("--save", "run.toml", "--stats", "run.json", "--screenshot", "run.png")
    game = windowed("-m", "cinder", "play", "scene.toml", "--width", 64, "--height", 64, "--no-debug-ui", *outputs)
    assert any("raised ZeroDivisionError" in line for line in game.stderr)
    game.send_signal(signal.SIGTERM)
    assert game.wait(60) == 1 and "--save wrote run.crashed.toml, and left run.toml as it was" in game.stderr.read()
    assert (tmp_path / "run.toml").read_bytes() == good and (tmp_path / "run.png").exists()
    assert json.loads((tmp_path / "run.json").read_text())["ticks"] == 3
    assert "ZeroDivisionError" in cli("play", "run.crashed.toml", "--no-render", "--frames", 1).err


def test_run_that_fails_says_which_outputs_it_did_not_write(project, cli, tmp_path):
    result = cli("play", "scene.toml", "--no-render", "--save", "run.toml")
    assert "--save did not write run.toml" in result.err and not list(tmp_path.glob("run*"))
