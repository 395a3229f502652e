"""Keys and the mouse through xdotool, and pads through SDL's virtual joystick, in a real window."""

import textwrap

import pytest

from tests.support import ROOT

INPUT = """
kind = "input"

[contexts.play]
jump = ["key.space", "pad.a"]
move = ["dpad(key.w, key.a, key.s, key.d)", "pad.left_stick | deadzone(0.2)"]
look = "mouse.delta"
map = "key.semicolon"
odd = "key.code_127"
"""
PRELUDE = f"""
import subprocess, sys
sys.path.insert(0, {str(ROOT)!r})
import cinder, sdl2
from tests.platform.devices import *

def open_app(**options):
    overrides = {{"input": "input.toml", "subsystems.gpu.enabled": False}}
    return cinder.App(title="Devices", width=200, height=120, overrides=overrides, **options)
"""


@pytest.fixture
def script(write, windowed):
    """Runs a script that makes its own assertions."""
    write("input.toml", INPUT)

    def script(text):
        process = windowed(write("script.py", PRELUDE + textwrap.dedent(text) + "\nprint('done')"))
        out, err = process.communicate(timeout=120)
        assert (process.returncode, out) == (0, "done\n"), err

    return script


def test_pads_keep_their_players_through_unplugging_and_rumble_apart(script):
    script("""
        with open_app() as app:
            controls, first, second = app.input, app.input.player(0), app.input.player(1)
            a, b = VirtualPad("A"), VirtualPad("B")
            run_until(app, lambda: controls.pads == {0: "A", 1: "B"})
            a.press(0), a.tilt(0, 1), b.tilt(1, -1)
            run_until(app, lambda: first.pressed("jump"))
            assert (first.value("move"), second.value("move"), second.pressed("jump")) == ((1, 0), (0, 1), False)
            a.unplug()
            run_until(app, lambda: first.just_released("jump"))
            assert (first.value("move"), second.value("move"), controls.pads) == ((0, 0), (0, 1), {1: "B"})
            a = VirtualPad("A")
            run_until(app, lambda: controls.pads == {0: "A", 1: "B"})
            b.press(0)
            run_until(app, lambda: second.just_pressed("jump"))
            assert not first.pressed("jump")
            a.press(0)
            run_until(app, lambda: first.just_pressed("jump"))
            second.rumble(1, 0.5, seconds=0.05)
            run_until(app, lambda: len(b.rumbles) == 2)
            assert (a.rumbles, b.rumbles) == ([], [(65535, 32768), (0, 0)])
    """)


def test_mapping_file_lays_out_a_pad_and_lines_for_other_systems_do_not(script):
    script("""
        from pathlib import Path
        with open_app():
            pad = VirtualPad("Odd", sdl2.SDL_JOYSTICK_TYPE_UNKNOWN)
            pad.unplug()
        lines = ["# Pads", f"{pad.guid},Mapped,a:b7,platform:Linux,", f"{pad.guid},Other,a:b2,platform:Windows,"]
        Path("pads.txt").write_text("\\r\\n".join(lines), "utf-8-sig")
        Path("input.toml").write_text('pad_mappings = "pads.txt"\\n' + Path("input.toml").read_text())
        with open_app() as app:
            pad = VirtualPad("Odd", sdl2.SDL_JOYSTICK_TYPE_UNKNOWN)
            run_until(app, lambda: app.input.pads == {0: "Mapped"})
            pad.press(7)
            run_until(app, lambda: app.input.just_pressed("jump"))
    """)


def test_losing_focus_releases_each_action_once(script):
    script("""
        class Counting(cinder.Game):
            releases = 0
            def update(self, app, dt):
                self.releases += app.input.just_released("move") + app.input.just_released("jump")

        with open_app(game=Counting()) as app, cinder.App(title="Other", subsystems=["window"]) as other:
            window = focus(app, "Devices")
            xdotool("keydown", "w", "keydown", "space")
            run_until(app, lambda: app.input.pressed("jump") and app.input.pressed("move"))
            focus(other, "Other")
            run_until(app, lambda: not app.input.pressed("move"))
            xdotool("keyup", "w", "keyup", "space", "windowfocus", "--sync", window, "key", "semicolon")
            run_until(app, lambda: app.input.just_released("map"))
            assert (app.game.releases, app.input.value("move"), app.input.pressed("jump")) == (2, (0, 0), False)
    """)


def test_on_azerty_keys_bind_by_position_and_text_follows_the_layout(script):
    script("""
        W, SEMICOLON, TWO, BACKSPACE, MUTE = 25, 47, 11, 22, 121  # X keycodes
        xdotool("key", "shift")  # the server makes xdotool's keyboard, with its own layout, on first use
        subprocess.run(["setxkbmap", "fr"], check=True)
        try:
            with open_app() as app:
                focus(app, "Devices")
                xdotool("keydown", W, "keydown", SEMICOLON, "keydown", MUTE)
                run_until(app, lambda: app.input.pressed("map") and app.input.pressed("odd"))
                assert app.input.value("move") == (0, 1)
                assert app.input.label(app.input.bindings("move")[0]) == "Z / Q / S / D"
                xdotool("keyup", W, "keyup", SEMICOLON, "keyup", MUTE)
                run_until(app, lambda: not app.input.pressed("odd"))
                app.input.start_text()
                xdotool("key", W, SEMICOLON, W, BACKSPACE, TWO, "keydown", W)
                run_until(app, lambda: app.input.text.startswith("zméz"))
                assert not app.input.pressed("move")
        finally:
            xdotool("keyup", W)
            subprocess.run(["setxkbmap", "us"], check=True)
    """)


def test_relative_mouse_moves_past_the_edge_of_the_screen(script):
    script("""
        class Turning(cinder.Game):
            turned = 0
            def update(self, app, dt):
                self.turned += app.input.value("look")[0]

        with open_app(game=Turning()) as app:
            xdotool("mousemove", "--window", focus(app, "Devices"), 100, 60)
            run_until(app, sdl2.SDL_GetMouseFocus)
            app.input.relative_mouse = True
            app.run(5)
            app.game.turned = 0
            for number in range(1, 6):
                xdotool("mousemove_relative", 300, 0)
                run_until(app, lambda: app.game.turned == 300 * number)
            app.input.relative_mouse = False
            assert not sdl2.SDL_GetRelativeMouseMode()
    """)
