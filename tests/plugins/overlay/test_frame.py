"""The overlay as a whole: when it is loaded, where it draws, and who gets which event."""

import subprocess
import sys

import numpy as np
import pytest
from imgui_bundle import imgui

from cinder.core.errors import SettingError
from cinder.gfx.subsystem import Gpu
from cinder.plugins.overlay.subsystem import DebugUi

SCENE = """
    kind = "scene"
    [entities.camera]
    Camera = {}
"""
INPUT = """
    kind = "input"
    [contexts.play]
    walk = ["key.w"]
    fire = ["mouse.left"]
    look = ["mouse.delta"]
"""
PIPELINE = """
    kind = "pipeline"
    [resources.ldr]
    format = "rgba8unorm-srgb"
    [passes.fill]
    type = "fullscreen"
    shader = "fill.wgsl"
    writes = ["ldr"]
"""
IN_SCENE = (200, 60)


@pytest.fixture
def game(write, start):
    write("cinder.toml", 'kind = "project"\ninput = "input.toml"\npipeline = "pipeline.toml"')
    write("input.toml", INPUT), write("scene.toml", SCENE), write("pipeline.toml", PIPELINE)
    write("fill.wgsl", "fn fragment(uv: vec2f) -> vec4f { return vec4f(uv, 0.2, 1.0); }")
    return lambda **options: start("scene.toml", **{"width": 640, "height": 300, "audio": False} | options)


def test_imgui_is_imported_only_by_showing_the_overlay(game):
    program = """if True:
        import sys, cinder
        for debug_ui, keys in [(False, ["key.f1"]), (None, ["key.w"]), (None, ["key.f1"])]:
            with cinder.App("scene.toml", headless=True, width=8, height=8, audio=False, debug_ui=debug_ui) as app:
                app.input.inject(*keys)
                app.run(2)
            print("imgui_bundle" in sys.modules)
    """
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["False", "False", "True"]


def test_f1_draws_over_the_frame_and_leaves_its_resources(game, drive, tmp_path):
    ui = drive(app := game())
    bare, ldr = app.read_frame(), app.read_frame("ldr")
    ui.press("f1")
    shown = app.read_frame()
    assert shown[2, 400].tolist() == [0x11, 0x12, 0x16, 255]  # the menu bar, as the theme spells it
    assert np.array_equal(shown[40:80, 190:210], bare[40:80, 190:210])
    assert np.array_equal(app.read_frame("ldr"), ldr)
    ui.press("f1")
    assert np.array_equal(app.read_frame(), bare)
    assert not list(tmp_path.glob("*.ini"))


def test_two_apps_have_an_overlay_each(game, drive):
    first, second = drive(game(debug_ui=["log"])), drive(game(debug_ui=["log"]))
    first.app.log.info("from the first")
    first.frames(2), second.frames(2)
    assert "from the first" in first.texts("Log") and "from the first" not in second.texts("Log")
    first.app.close()
    second.click("Clear")
    assert not any("starting" in text for text in second.texts("Log"))


def test_unknown_panel_is_refused_with_a_hint(game):
    with pytest.raises(SettingError, match="no panel `logs`; did you mean `log`"):
        game(debug_ui=["logs"])


def test_click_goes_to_the_panel_under_it_or_else_to_the_game(game, drive):
    ui = drive(app := game(debug_ui=["log"]))
    for point, fired in [(ui.point("Copy"), False), (IN_SCENE, True)]:
        app.input.inject("mouse.position", point)  # in the frame of the press, before ImGui knows of the move
        ui.send("mouse.left")
        assert app.input.pressed("fire") == fired
        ui.move("Copy")
        ui.send("mouse.left", 0)
        assert not app.input.pressed("fire")


def test_dock_is_resized_by_its_edge_unseen_by_the_game(game, drive):
    ui = drive(app := game(debug_ui=["log"]))
    edge = ui.overlay.tools.view[3]
    ui.drag((100, edge - 1), (0, -40))
    assert ui.overlay.tools.view[3] == edge - 40 and "mouse.left" not in app.input._controls.values


def test_panels_menu_opens_and_closes_a_panel(game, drive):
    ui = drive(game(debug_ui=["log"]))
    for title in ("Input", "Log"):
        ui.click("Panels"), ui.click(title), ui.frames()
    assert "walk" in ui.texts("Input") and not ui.texts("Log")


def test_typing_takes_the_keys_and_leaves_none_stuck(game, drive):
    ui = drive(app := game(debug_ui=["log"]))
    ui.send("key.w")
    assert app.input.pressed("walk")
    ui.click("Filter")
    assert not app.input.pressed("walk")
    ui.send("key.w", 0), ui.send("key.w")
    assert not app.input.pressed("walk")
    ui.press("f1")
    ui.send("key.w", 0), ui.send("key.w")
    assert app.input.pressed("walk")
    ui.press("f1")
    with ui.overlay.overlay_context.current():
        assert not imgui.is_key_down(imgui.Key.w) and not imgui.is_any_item_active()


def test_recording_holds_only_what_the_game_saw(game, drive):
    ui = drive(game(debug_ui=["log"], record="run.rec"))
    ui.click("Filter"), ui.press("w"), ui.click(IN_SCENE)
    ui.app.close()
    replay, seen = game(replay="run.rec"), []
    while replay.replaying:
        replay.run_frame()
        seen += [action for action in ("walk", "fire") if replay.input.just_pressed(action)]
    assert seen == ["fire"]


def test_growing_font_atlas_leaves_one_texture(game, drive):
    ui = drive(app := game(debug_ui=["log"]))
    textures = len(list(app.get(Gpu).device.textures))
    with ui.overlay.overlay_context.current():
        width = imgui.get_io().fonts.tex_data.width * imgui.get_io().fonts.tex_data.height
        imgui.get_style().font_scale_main = 6
    ui.frames(5)
    with ui.overlay.overlay_context.current():
        assert imgui.get_io().fonts.tex_data.width * imgui.get_io().fonts.tex_data.height > width
    assert len(list(app.get(Gpu).device.textures)) == textures


def test_overlay_survives_a_restart_of_the_renderer(game, drive):
    ui = drive(app := game(debug_ui=["log"]))
    where = ui.rect("Clear")
    app.restart("render")
    ui.frames(2)
    assert ui.rect("Clear") == where and app.get(DebugUi).overlay_context.panels.open_names == ["log"]


def test_fault_is_shown_while_the_overlay_is_hidden_until_mended(game, drive):
    ui = drive(app := game())
    bare, faults = app.read_frame(), app.simulation.subsystems.faults
    faults.report("a", "a.toml:1:1: error: 100%s ## wrong")
    faults.report("b", "Traceback\n  boom", halts=True)
    ui.frames(2)
    assert {"a.toml:1:1: error: 100%s ## wrong", "Traceback\n  boom"} <= set(ui.texts("Faults"))
    assert not np.array_equal(app.read_frame(), bare)
    ui.press("f1")
    assert ui.texts("Log") and ui.overlay.tools.view[3] < 300
    ui.press("f1"), ui.click("Resume")
    assert "b" not in faults
    faults.clear("a")
    ui.frames()
    assert np.array_equal(app.read_frame(), bare)
