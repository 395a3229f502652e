"""What only a run in a window does: full screen, and the user's own folder."""

import tomllib

GAME = """
import cinder

with cinder.App("scene.toml", width=200, height=120, audio=False, subsystems=["window"]) as app:
    from cinder.platform.sdl import sdl2
    from cinder.platform.window import Window

    def is_full():
        return bool(sdl2.SDL_GetWindowFlags(app.get(Window)._native._window) & sdl2.SDL_WINDOW_FULLSCREEN)

    before = is_full()
    app.settings["fullscreen"] = not app.settings["fullscreen"]
    app.run(2)
    print(before, is_full())
"""


def test_full_screen_follows_its_setting_and_is_kept(write, windowed, config_folder):
    write("scene.toml", 'kind = "scene"')
    write(
        "cinder.toml",
        """
        kind = "project"
        name = "My Game"
        persistent = "fullscreen"
        settings.fullscreen = false
        subsystems.window.fullscreen = "settings.fullscreen"
        """,
    )
    game = GAME.replace("import cinder", f"import os, cinder; os.environ['XDG_CONFIG_HOME'] = {str(config_folder)!r}")
    for expected, kept in [("False True", True), ("True False", False)]:
        out, err = windowed("-c", game).communicate(timeout=90)
        assert out.strip() == expected, err
        written = tomllib.loads((config_folder / "cinder/my-game/settings.toml").read_text())
        assert written == {"format": 1, "settings": {"fullscreen": kept}}
