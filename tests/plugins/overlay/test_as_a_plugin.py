"""The overlay and the editor as plug-ins: what wakes them, and what other plug-ins add to them."""

import subprocess
import sys
from dataclasses import replace

import pytest

import cinder
from cinder.app.engine import ENGINE
from cinder.core.errors import SubsystemError
from cinder.plugins.editor.subsystem import SceneEditor
from cinder.plugins.overlay.subsystem import DebugUi
from cinder.project.plugins import builtin_name
from tests.plugins.overlay.test_frame import PIPELINE

GLOW = """
    import cinder

    class Glow(cinder.Component):
        strength = cinder.fields.Float(1.0)

    class Lines(list):
        pass

    LINES = cinder.AssetType("lines", lambda source: Lines(source.read_bytes().split()))

    class Glowing(cinder.Panel):
        name, title = "glow", "Glowing"

        def draw(self):
            from imgui_bundle import imgui

            imgui.begin_child("inner")
            imgui.text(f"{10 / self.world.entity('lamp')[Glow].strength:g} left")
            imgui.end_child()

    plugin = cinder.Plugin(
        components=[Glow],
        panels=[Glowing],
        icons={Glow: cinder.Icon("G", "#00ff00")},
        previews={Lines: lambda lines: cinder.Preview(facts={"Lines": f"{len(lines)} of them"})},
    )
"""
SCENE = """
    kind = "scene"
    entities.camera = { Transform.position = [0, 0, 8], Camera = {} }
    entities.lamp = { Transform = {}, Glow.strength = 2 }
"""
OPTIONS = {"width": 760, "height": 480, "audio": False}


@pytest.fixture
def game(write, start):
    write("cinder.toml", 'kind = "project"\nplugins = ["glow"]\npipeline = "pipeline.toml"')
    write("glow.py", GLOW), write("scene.toml", SCENE), write("pipeline.toml", PIPELINE)
    write("fill.wgsl", "fn fragment(uv: vec2f) -> vec4f { return vec4f(0.1); }")
    return lambda **options: start("scene.toml", **OPTIONS | options)


@pytest.fixture
def without(monkeypatch):
    def without(name):
        kept = [entry for entry in ENGINE.builtin if builtin_name(entry) != f"cinder:{name}"]
        assert len(kept) < len(ENGINE.builtin)
        monkeypatch.setattr("cinder.app.opening.ENGINE", replace(ENGINE, builtin=kept))

    return without


def test_each_tool_is_imported_only_once_it_is_called_for(game):
    program = """if True:
        import sys, cinder
        with cinder.App("scene.toml", headless=True, width=64, height=64, user_folder="user") as app:
            fault = lambda: app.simulation.subsystems.faults.report("a", "wrong")
            for action in (lambda: app.input.inject("key.w"), fault, lambda: app.input.inject("key.f1")):
                action(), app.run(2)
                names = ("cinder.plugins.overlay", "imgui_bundle", "cinder.plugins.editor")
                print("".join(str(int(name in sys.modules)) for name in names))
    """
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["000", "110", "111"]


def test_edit_starts_in_the_editor_with_the_game_stopped(game):
    app = game(edit=True)
    app.run(2)
    assert app.get(SceneEditor).editor.is_editing and app.get(DebugUi).visible and app.ticks == 0


def test_edits_that_an_earlier_run_left_wake_the_editor(game, capsys):
    first = game(edit=True, user_folder="user")
    first.get(SceneEditor).editor.set(first.world.entity("lamp").id, cinder.Transform, "position", [7, 2, 3])
    first.close()
    game(user_folder="user")
    assert "unsaved edits of scene.toml are kept" in capsys.readouterr().err


def test_outside_panel_is_opened_by_its_name(game, drive):
    assert drive(game(debug_ui=["glow"])).texts("Glowing") == ["5 left"]


def test_panel_that_raises_shows_why_and_the_game_goes_on(game, drive):
    ui = drive(app := game(debug_ui=["glow"]))
    glow = app.world.entity("lamp")[app.world.registry.get("Glow")]
    glow.strength, ui.may_fail = 0, {"glow"}
    ui.frames(3)
    assert "ZeroDivisionError" in ui.texts("Glowing")[-1] and app.ticks == 4
    glow.strength = 10
    ui.click("Try again")
    assert ui.texts("Glowing") == ["1 left"]


def test_outside_component_has_its_icon_and_is_edited(game, drive, tmp_path):
    ui = drive(game(edit=True))
    ui.click("lamp", window="Entities")
    ui.enter("Glow.strength", "4"), ui.press("left_ctrl", "s")
    assert "G" in ui.texts("Entities") and "Glow.strength = 4" in (tmp_path / "scene.toml").read_text()


def test_component_of_a_dormant_plugin_is_offered(game, drive):
    ui = drive(app := game(edit=True))
    ui.click("lamp", window="Entities"), ui.click("Add component"), ui.type("rigid"), ui.press("enter")
    assert cinder.RigidBody in app.world.entity("lamp")


def test_shadowed_component_is_written_with_its_scope(game, write, drive, tmp_path):
    write("glow.py", GLOW.replace("[Glow],", "[Glow, type('Mesh', (cinder.Component,), {})],"))
    write("scene.toml", SCENE.replace("Glow.strength", '"glow:Glow".strength'))
    ui = drive(app := game(edit=True))
    ui.click("lamp", window="Entities"), ui.enter("Glow.strength", "4")
    ui.click("Add component"), ui.type("mesh"), ui.click("cinder:Mesh")
    ui.click("Add entity"), ui.click("Cube"), ui.press("left_ctrl", "d"), ui.press("left_ctrl", "s")
    assert all(cinder.Mesh in app.world.entity(name) for name in ("lamp", "cube", "cube_2"))
    assert '"glow:Glow".strength = 4' in (tmp_path / "scene.toml").read_text()


def test_outside_asset_has_its_preview(game, write, drive):
    write("a.txt", "one two three")
    ui = drive(app := game(debug_ui=["assets"]))
    handle = app.get(cinder.Assets).load("a.txt", sys.modules["glow"].LINES)
    ui.frames(2), ui.click("a.txt")
    assert handle.ready and "3 of them" in ui.texts("Assets")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"glow", "Glowing"', '"", ""', "the panel `Glowing` needs a `name`"),
        ("def draw(self)", "def draw(self, ui)", "must take `draw(self)`"),
        ('"#00ff00"', '"green"', "`icons` must map"),
        ("{Lines: lambda", "{'Lines': lambda", "`previews` must map"),
    ],
)
def test_faulty_declaration_is_located(game, write, cli, old, new, message):
    write("glow.py", GLOW.replace(old, new))
    result = cli("validate", "cinder.toml")
    assert result.status == 1 and "cinder.toml:2:12" in result.out + result.err and message in result.out + result.err


@pytest.mark.parametrize("name", ["animation", "physics", "audio", "particles", "ui"])
def test_tools_work_without_any_other_plugin(game, drive, without, name):
    without(name)
    ui = drive(game(edit=True, audio=True))
    ui.click("lamp", window="Entities"), ui.click("Add component"), ui.press("escape")
    for panel in ui.overlay.overlay_context.panels.windows:
        ui.show(panel)
    assert ui.texts("Glowing") == ["5 left"]


def test_overlay_works_without_the_editor(game, drive, without):
    without("editor")
    ui = drive(game(debug_ui=True))
    assert ui.texts("Log") and not ui.texts("Entities")
    with pytest.raises(SubsystemError, match="--edit"):
        game(edit=True)


def test_game_plays_without_the_overlay(game, without):
    without("overlay")
    app = game(user_folder="user")
    app.input.inject("key.f1"), app.simulation.subsystems.faults.report("a", "wrong")
    app.run(2)
    assert len({*map(tuple, app.read_frame().reshape(-1, 4).tolist())}) == 1
    for asked in ("debug_ui", "edit"):
        with pytest.raises(SubsystemError, match=f"`{asked}=`"):
            game(**{asked: True})
