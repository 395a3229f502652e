"""A real SDL window, on Xvfb."""

import os
import signal
import subprocess
import sys
import tomllib

import numpy as np
from PIL import ImageGrab

SMALL = ("--width", 200, "--height", 120, "--title", "Under test")


def screen(display):
    return np.asarray(ImageGrab.grab(xdisplay=display["DISPLAY"]))


def test_w_moves_the_courtyards_hero_and_ctrl_c_ends_cleanly(shared, windowed, xdotool, display, wait_for, tmp_path):
    game = windowed(
        "-m", "cinder", "play", shared / "courtyard/courtyard.toml", *SMALL, "--save", tmp_path / "end.toml"
    )
    window = xdotool("search", "--sync", "--onlyvisible", "--name", "Under test").split()[0]
    wait_for(lambda: screen(display)[240, 320].any())
    xdotool("windowfocus", "--sync", window, "sleep", 0.3, "keydown", "w", "sleep", 1.5, "keyup", "w")
    game.send_signal(signal.SIGINT)
    assert game.wait(60) == 0 and "Traceback" not in game.stderr.read()
    x, _, z = tomllib.loads((tmp_path / "end.toml").read_text())["entities"]["hero"]["Transform"]["position"]
    assert x == 0 and z < 3.9


def test_window_shows_the_frame_at_each_new_size(write, windowed, xdotool, display, wait_for):
    write("scene.toml", 'kind = "scene"\nentities.sky.Environment.background = "#3366cc"')
    windowed("-m", "cinder", "play", "scene.toml", *SMALL, "--set", "settings.render.tonemap=none")
    window = xdotool("search", "--sync", "--onlyvisible", "--name", "Under test").split()[0]
    for width, height in [(200, 120), (1, 1), (150, 220)]:
        xdotool("windowsize", window, width, height)
        area = width * height
        wait_for(
            lambda area=area: (np.abs(screen(display) - np.array([0x33, 0x66, 0xCC])).max(axis=-1) <= 2).sum() == area
        )


def test_hidden_window_skips_drawing_and_a_pad_and_closing_arrive(write, windowed):
    write("input.toml", 'kind = "input"\ncontexts.a = { jump = "pad.a", move = "pad.left_stick" }')
    script = """
        import sdl2, cinder
        from cinder.platform.window import Window
        from cinder.render.rendering import Rendering
        sdl2.SDL_SetHint(b"SDL_JOYSTICK_ALLOW_BACKGROUND_EVENTS", b"1")
        with cinder.App(width=64, height=48, overrides={"input": "input.toml"}) as app:
            native, renderer = app.get(Window)._native._window, app.get(Rendering).renderer
            for change in (sdl2.SDL_ShowWindow, sdl2.SDL_HideWindow, sdl2.SDL_ShowWindow):
                change(native)
                app.run(2)
                print(renderer.index)
            number = sdl2.SDL_JoystickAttachVirtual(sdl2.SDL_JOYSTICK_TYPE_GAMECONTROLLER, 6, 15, 0)
            pad = sdl2.SDL_JoystickOpen(number)
            app.run(2)
            sdl2.SDL_JoystickSetVirtualButton(pad, 0, 1)
            sdl2.SDL_JoystickSetVirtualAxis(pad, 1, -32767)
            for _ in range(2):
                app.run(2)
                print(app.input.pressed("jump"), *app.input.value("move"))
                sdl2.SDL_JoystickDetachVirtual(number)
            sdl2.SDL_PushEvent(sdl2.SDL_Event(type=sdl2.SDL_QUIT))
            app.run()
    """
    out, err = windowed(write("script.py", script)).communicate(timeout=120)
    assert out.splitlines() == ["1", "1", "3", "True 0.0 1.0", "False 0.0 0.0"], err


def test_no_display_suggests_headless(write):
    write("scene.toml", 'kind = "scene"')
    environment = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
    command = [sys.executable, "-m", "cinder", "play", "scene.toml", "--frames", "1"]
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert result.returncode == 1 and "Traceback" not in result.stderr
    assert "set DISPLAY" in result.stderr and "use --headless" in result.stderr
