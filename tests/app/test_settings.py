"""Values that a game cannot take, and the user's file of settings."""

import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

from cinder import Camera, SettingError
from tests.support import run

PROJECT = """
    kind = "project"
    pipeline = "pipeline.toml"
    persistent = ["render", "volume", "scale", "taps", "fov", "names", "place", "low", "high", "glow"]

    [settings]
    volume = { music = 0.8, effects = 1.0 }
    fov = 60
    glow = 1
    names = ["a"]
    place = [0, 0]
"""
PIPELINE = """
    kind = "pipeline"
    extends = "cinder:fast"
    settings = { scale = 1, taps = 2, low = 0, high = 10 }
    resources.large = { size = "size * settings.scale" }
    resources.span = { size = "settings.high - settings.low" }

    [passes.tint]
    type = "fullscreen"
    shader = "tint.wgsl"
    modifies = "ldr"
    defines.TAPS = "settings.taps"
    when = "state == 'later'"
"""
SHADER = "fn fragment(uv: vec2f) -> vec4f { var taps: array<f32, TAPS>; return vec4f(taps[0]); }"
UNFIT = [
    ("render.shadow_size", 16384),
    ("render.shadow_atlas_size", -1),
    ("scale", 200),  # of a frame of 64 pixels
    ("fov", 500),
    ("glow", -1),  # in a level that is not loaded yet
]


@pytest.fixture
def game(write, start):
    for name, text in {"cinder.toml": PROJECT, "pipeline.toml": PIPELINE, "tint.wgsl": SHADER}.items():
        write(name, text)
    write("scene.toml", 'kind = "scene"\nentities.eye.prefab = "eye.toml"')
    write("eye.toml", 'kind = "scene"\nentities.eye = { Transform = {}, Camera.fov = "settings.fov" }')
    write("levels/cave.yaml", "kind: scene\nentities: {lamp: {Transform: {}, PointLight: {intensity: settings.glow}}}")
    return lambda **options: start("scene.toml", **{"render": False, "user_folder": "user"} | options)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *UNFIT,
        ("place", [0, float("nan")]),
        ("volume.music", np.float32("inf")),
        ("volume.music", 10**400),
        ("names", None),
        ("names", ["\udc80"]),
    ],
)
def test_value_that_the_game_cannot_take_is_refused_and_changes_nothing(game, name, value):
    with game() as app:
        before = dict(app.settings)
        with pytest.raises(SettingError, match=name):
            app.settings[name] = value
        with pytest.raises(SettingError, match=name):
            app.settings.update({"volume.effects": 0, name: value})
        assert dict(run(app).settings) == before
    assert not Path("user/settings.toml").exists()


@pytest.mark.parametrize(("name", "value"), UNFIT)
def test_saved_value_that_the_game_cannot_take_is_passed_over(game, write, capsys, name, value):
    default = game().settings[name]
    path = write("user/settings.toml", text := f"[settings]\n{name} = {value}\nvolume.music = 0.1\n")
    with game() as app:
        assert (run(app).settings[name], app.settings["volume.music"]) == (default, 0.1)
        assert [camera.fov.tolist() for (camera,) in app.world.query("Camera")] == [[60]]
    assert capsys.readouterr().err.count(f"ignoring saved settings: setting `{name}`") == 1
    assert path.read_text() == text


def test_value_that_a_shader_cannot_take_is_passed_over_and_refused(game, write):
    write("user/settings.toml", "settings = { taps = 0, render.shadow_size = 16384 }")
    app = game(render=True)
    with pytest.raises(SettingError, match="`taps` cannot be `-1`"):
        app.settings["taps"] = -1
    app.settings["taps"], app.state = 3, "later"
    assert run(app).read_frame()[..., :3].max() == 0


def test_saved_values_that_fit_only_together_load_and_reach_the_scene(game, write):
    write("user/settings.toml", "settings = { low = 20, high = 30, scale = 200, fov = 90 }")
    app = game()
    assert [app.settings[name] for name in ("low", "high", "scale")] == [20, 30, 1]
    assert app.world.single(Camera)[Camera].fov == 90


def test_two_runs_each_keep_their_setting(game):
    first, second = game(), game()
    first.settings["volume.music"], second.settings["volume.effects"] = 0.1, 0.2
    first.close(), second.close()
    assert [game().settings[f"volume.{bus}"] for bus in ("music", "effects")] == [0.1, 0.2]


def test_processes_that_write_at_once_lose_nothing(tmp_path):
    script = """if True:
        import sys, pathlib
        from cinder.core.log import Log
        from cinder.manifest.user_file import UserFile
        file = UserFile(pathlib.Path("shared.toml"), "settings", Log(), is_usable=lambda: True)
        print(flush=True), input()
        for number in range(20):
            file.edit(lambda data, key=f"{sys.argv[1]}{number}": data.update({key: 1}))
        file.flush()
    """
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "cwd": tmp_path}
    runs = [subprocess.Popen([sys.executable, "-c", script, name], **pipes) for name in "ab"]
    for each in runs:
        each.stdout.readline()
    for each in runs:
        each.stdin.write(b"\n"), each.stdin.flush()
    for each in runs:
        each.communicate()
    assert len(tomllib.loads((tmp_path / "shared.toml").read_text())) == 40


@pytest.mark.parametrize("then", [lambda app: app.run(1), lambda app: app.close()], ids=["later", "at exit"])
def test_write_that_fails_stops_nothing_and_is_tried_again(game, write, monkeypatch, capsys, then):
    monkeypatch.setattr("cinder.simulation.preferences._QUIET_SECONDS", -1)
    monkeypatch.setattr("cinder.manifest.user_file.RETRY_SECONDS", 0)
    app, obstacle = game(), write("user", "A file where the folder should be")
    app.settings["volume.music"] = 0.1
    app.run(5)
    assert capsys.readouterr().err.count("the settings are not kept yet") == 1
    obstacle.unlink()
    then(app)
    assert game().settings["volume.music"] == 0.1


LAYOUTS = [
    '# Mine\nformat = 1\n\n[settings]\n"volume.music" = 0.5 # quiet\ngone = [1, 2]\n\n[other]\nx = 1 # kept\n',
    "settings.volume.music = 0.5 # quiet\nformat = 1 # last\n",
    "[settings.volume] # loud\nmusic = 0.5\n[other]\nx = 1\n[settings.render] # looks\nmsaa = true\n",
    "settings = { volume = { music = 0.5 } } # one line\n",
    "# Nothing yet",
]
CHANGES = {
    "volume.music": st.floats(0, 1),
    "volume.effects": st.integers(2, 9),
    "names": st.lists(st.text(max_size=4), max_size=2),
    "place": st.tuples(st.integers(1, 9), st.floats(0, 1)).map(list),
}


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=30)
@given(st.sampled_from(LAYOUTS), st.sampled_from(["\n", "\r\n"]), st.fixed_dictionaries({}, optional=CHANGES))
def test_changes_come_back_and_the_rest_of_the_file_stays(game, write, text, newline, changes):
    path = write("user/settings.toml", text.replace("\n", newline).encode())
    with game() as app:
        app.settings.update(changes)
        expected = dict(app.settings)
    assert dict(game().settings) == expected
    saved = path.read_text(encoding="utf-8")
    kept = [
        line[max(line.find("#"), 0) :] for line in text.splitlines() if "#" in line or line.startswith(("gone", "x"))
    ]
    assert sorted(kept, key=saved.index) == kept and not Path("user/settings.toml.bak").exists()


def test_format_in_quotes_is_said_to_be_text(game, write, capsys):
    write("user/settings.toml", 'format = "1"')
    game()
    assert '`format` must be the number 1, not the string "1"' in capsys.readouterr().err


@pytest.mark.parametrize("names", [["#c"], ["c", "d", "e"]])
def test_bom_and_comments_in_a_changed_list_stay(game, write, names):
    path = write("user/settings.toml", '[settings]\nnames = [\n "a", # one\n "#b", # two\n]\n'.encode("utf-8-sig"))
    with game() as app:
        app.settings["names"] = names
    saved = path.read_bytes().decode()
    assert saved.startswith("\ufeff") and "# one" in saved and "# two" in saved and 'b"' not in saved
    assert list(game().settings["names"]) == names
