"""The overlay in a real window, on Xvfb."""

from tests.platform.conftest import display, windowed  # noqa: F401
from tests.plugins.overlay.test_frame import INPUT, PIPELINE
from tests.support import ROOT

SCRIPT = """
    import subprocess, time
    import pytest, sdl2, cinder
    from cinder.platform.window import Window
    from tests.plugins.overlay.driver import Driver

    def xdotool(*arguments, until):
        subprocess.run(["xdotool", *map(str, arguments)], check=True)
        deadline = time.monotonic() + 60
        while not until():
            assert time.monotonic() < deadline, arguments
            app.run_frame()
        app.run(3)

    with cinder.App(project="cinder.toml", width=640, height=300, title="Overlaid", audio=False) as app:
        ui, window = Driver(app, pytest.MonkeyPatch()), app.get(Window)
        number = subprocess.check_output(["xdotool", "search", "--sync", "--name", "Overlaid"], text=True).split()[0]
        xdotool("windowfocus", "--sync", number, until=sdl2.SDL_GetKeyboardFocus)
        app.input.relative_mouse = True
        xdotool("key", "F1", until=lambda: ui.texts("Log") and not sdl2.SDL_GetRelativeMouseMode())
        point = map(int, ui.point("Filter", window="Log"))
        xdotool("mousemove", "--window", number, *point, "click", 1, until=sdl2.SDL_IsTextInputActive)
        xdotool("keydown", "w", "keyup", "w", "key", "ctrl+a", "ctrl+x", until=lambda: window.clipboard == "w")
        assert "key.w" not in app.input._controls.values
        window.clipboard = "é"
        xdotool("key", "ctrl+v", until=lambda: ui.overlay.overlay_context.panels.made["log"]._filter == "é")

        ui.overlay.overlay_context.panels.made["log"]._draw_lines = lambda: 1 / 0
        app.run(2)
        assert "ZeroDivisionError" in ui.texts("Log")[-1]

        xdotool("key", "F1", "sleep", 0.1, until=sdl2.SDL_GetRelativeMouseMode)
        assert not sdl2.SDL_IsTextInputActive()
        xdotool("keydown", "w", until=lambda: app.input.pressed("walk"))
        xdotool("keyup", "w", until=lambda: not app.input.pressed("walk"))
    print("done")
"""


def test_real_keys_mouse_and_clipboard_reach_the_overlay_and_then_the_game_again(write, windowed):  # noqa: F811
    write("cinder.toml", 'kind = "project"\ninput = "input.toml"\npipeline = "pipeline.toml"')
    write("input.toml", INPUT), write("pipeline.toml", PIPELINE)
    write("fill.wgsl", "fn fragment(uv: vec2f) -> vec4f { return vec4f(uv, 0.2, 1.0); }")
    script = write("script.py", f"    import sys; sys.path.append({str(ROOT)!r})" + SCRIPT)
    out, err = windowed(script).communicate(timeout=200)
    assert out == "done\n", err
