"""Edits to plug-ins, in the project and installed outside it."""

import json
import sys
from pathlib import Path

import pytest

import cinder
from cinder.manifest import python_code

GLOW = """
    import cinder
    import numpy as np
    from glow.steps import STEP

    LINES = cinder.ManifestKind("lines", schema="lines.json", compile=lambda manifest: manifest.data["text"] * 1)

    class Glow(cinder.Component):
        level = cinder.fields.Float()

    class Lamps(cinder.Subsystem):
        id = "lamps"

    def brighten(ctx, glow):
        glow.level[:] = STEP

    def read_grey(source):
        return np.uint8([[int(source.read_bytes()) + STEP]])

    plugin = cinder.Plugin(
        components=[Glow],
        subsystems=[Lamps],
        schedule="schedule.toml",
        pipeline="pipeline.toml",
        kinds=[LINES],
        importers=[cinder.Importer(".grey", read_grey, makes="texture")],
    )
"""
SCHEDULE = 'kind = "schedule"\nsystems.brighten = { run = "glow:brighten", stage = "update", query = "mut Glow" }'
PIPELINE = 'kind = "pipeline"\npasses.tint = { type = "fullscreen", shader = "tint.wgsl", writes = "ldr" }'


@pytest.fixture(params=["game", "site"])
def home(request, write, tmp_path, monkeypatch):
    """The plug-in's folder. `site` stands for where pip installs."""
    home = tmp_path / request.param / "glow"
    write(home / "__init__.py", GLOW), write(home / "steps.py", "STEP = 1")
    write(home / "schedule.toml", SCHEDULE), write(home / "pipeline.toml", PIPELINE)
    write(home / "tint.wgsl", "fn fragment(uv: vec2f) -> vec4f { return vec4f(1, 0, 0, 1); }")
    write(home / "lines.json", json.dumps({"properties": {"text": {"maxLength": 9}}}))
    write(home / "hello.toml", 'kind = "lines"\ntext = "Hello"'), write(home / "a.grey", "10")
    write("game/cinder.toml", 'kind = "project"\nplugins = ["glow"]\npipeline = "cinder:fast"\n')
    write("game/scene.toml", 'kind = "scene"\n[entities]\nlamp = { Transform = {}, Glow = {}, Camera = {} }\n')
    monkeypatch.syspath_prepend(tmp_path / "site")
    monkeypatch.setattr(python_code, "_LIBRARY_PREFIXES", (*python_code._LIBRARY_PREFIXES, str(tmp_path / "site")))
    yield home
    for name in ("glow", "glow.steps"):
        sys.modules.pop(name, None)


@pytest.fixture
def app(home, start, notice):
    return notice(start("game/scene.toml", render=False))


def level(app):
    return app.world.entity("lamp")[sys.modules["glow"].Glow].level


def test_its_python_is_followed_into_its_importer(app, home, edit):
    grey = app.get(cinder.Assets).load("glow:a.grey")
    edit(app, home / "steps.py", "1", "2")
    assert (level(app), grey.value.pixels[0, 0, 0]) == (2, 12)
    edit(app, home / "a.grey", "10", "20")
    assert grey.value.pixels[0, 0, 0] == 22


def test_its_schedule_is_followed(app, home, edit):
    edit(app, home / "schedule.toml", "stage =", "enabled = false, stage =")
    edit(app, home / "steps.py", "1", "2")
    assert level(app) == 1


def test_its_shader_is_followed(home, start, edit):
    app = edit(start("game/scene.toml"), home / "tint.wgsl", "1, 0, 0", "0, 1, 0")
    assert app.read_frame()[32, 32].tolist() == [0, 255, 0, 255]


@pytest.mark.parametrize("typed", [False, True])
def test_its_manifests_follow_their_files_their_schema_and_its_code(app, home, edit, shown, typed):
    hello = app.get(cinder.Assets).load("glow:hello.toml", *[sys.modules["glow"].LINES] * typed)
    edit(app, home / "hello.toml", "Hello", "Good evening")
    assert hello.value == "Hello" and "hello.toml:2" in shown(app)
    edit(app, home / "lines.json", "9", "99")
    assert (hello.value, shown(app)) == ("Good evening", "")
    edit(app, home / "__init__.py", "* 1", "* 2")
    assert hello.value == "Good evening" * 2


@pytest.mark.parametrize(
    ("file", "good", "bad"),
    [
        ("steps.py", "1", "(1"),
        ("__init__.py", "components=[Glow]", "components=Glow"),
        ("__init__.py", "lines.json", "none.json"),
        ("lines.json", "9", "[]"),
        ("schedule.toml", "mut Glow", "mut Glo"),
    ],
)
def test_a_faulty_edit_leaves_the_game_running(app, home, edit, shown, file, good, bad):
    edit(app, home / file, good, bad)
    assert "error[" in shown(app) and level(app) == 1
    edit(app, home / file, bad, good), edit(app, home / "steps.py", "1", "3")
    assert (shown(app), level(app)) == ("", 3)


def test_a_change_to_the_list_says_that_it_needs_a_restart(app, write, edit, shown):
    write("game/other.py", "import cinder\nplugin = cinder.Plugin()")
    edit(app, "game/cinder.toml", '["glow"]', '["glow", "other"]')
    assert "cinder.toml:2" in shown(app) and "started again" in shown(app)
    assert shown(edit(app, "game/cinder.toml", ', "other"', "")) == ""


def test_a_change_to_its_subsystems_says_that_it_needs_a_restart(app, home, edit, shown):
    assert "started again" in shown(edit(app, home / "__init__.py", "subsystems=[Lamps]", "subsystems=[]"))


def test_a_dormant_plugin_joins_when_a_scene_starts_to_use_it(game, edit):
    app = edit(
        game("ball.Transform = {}"), "scene.toml", "{}", '{}\nball.RigidBody = {}\nball.Collider.shape = "sphere"'
    )
    assert app.world.entity("ball")[cinder.Transform].position[1] < 0


def test_a_dormant_plugin_joins_with_the_keys_that_the_project_gains(game, write, edit, shown):
    app = game()
    write("hud.toml", 'kind = "ui"\nvalues.score = 7')
    edit(app, Path("cinder.toml"), "code =", 'ui = "hud.toml"\nsubsystems.physics.gravity = [0, -1, 0]\ncode =')
    assert {"ui", "physics"} <= app.simulation.subsystems.running.keys() and shown(app) == ""
    assert app.ui.values["score"] == 7 and app.simulation.subsystems.config["physics"]["gravity"] == [0, -1, 0]
