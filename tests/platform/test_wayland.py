"""A real window under Wayland, on a headless Weston whose screen has two pixels to the point."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

from tests.support import ROOT

pytestmark = pytest.mark.slow

GAME = """
    import sys, sdl2, cinder
    from cinder.platform.window import Window
    with cinder.App("scene.toml", width=100, height=60, overrides={"settings.render.tonemap": "none"}) as app:
        window = app.get(Window)
        for size in [(100, 60), (70, 90)]:
            window.resize(*size)
            app.run(10)
            print(window.surface_info()["platform"], *window.size, flush=True)
            sys.stdin.readline()
        motion = sdl2.SDL_Event(type=sdl2.SDL_MOUSEMOTION)
        motion.motion.x, motion.motion.y = 10, 20
        sdl2.SDL_PushEvent(motion)
        print(*[event.value for event in window.poll() if getattr(event, "control", "") == "mouse.position"])
"""


@pytest.fixture
def wayland(wait_for):
    if not shutil.which("weston"):
        subprocess.run([ROOT / "run", "--apt", "weston"], check=True)
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        environment = {name: value for name, value in os.environ.items() if name not in ("DISPLAY", "SDL_VIDEODRIVER")}
        environment |= {"XDG_RUNTIME_DIR": folder, "WAYLAND_DISPLAY": "test"}
        flags = "--backend=headless-backend.so --use-pixman --debug --no-config --socket=test --scale=2 --idle-time=0"
        with subprocess.Popen(["weston", *flags.split()], env=environment, stderr=subprocess.DEVNULL) as server:
            wait_for(Path(folder, "test").exists)
            yield environment
            server.terminate()


def blue_pixels(environment):
    subprocess.run(["weston-screenshooter"], env=environment, check=True, timeout=60)
    (path,) = Path().glob("wayland-screenshot*.png")
    picture = np.asarray(PIL.Image.open(path).convert("RGB"))
    path.unlink()
    return (np.abs(picture - np.array([0x33, 0x66, 0xCC])).max(axis=-1) <= 2).sum()


def test_window_shows_every_pixel_at_each_size_and_the_pointer_counts_pixels(write, wayland, wait_for):
    write("scene.toml", 'kind = "scene"\nentities.sky.Environment.background = "#3366cc"')
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, write("game.py", GAME)], env=wayland, **pipes) as game:
        for width, height in [(200, 120), (140, 180)]:
            assert game.stdout.readline() == f"wayland {width} {height}\n"
            wait_for(lambda area=width * height: blue_pixels(wayland) == area)
            print(file=game.stdin, flush=True)
        assert game.stdout.read() == "(20.0, 40.0)\n"
    assert game.returncode == 0
