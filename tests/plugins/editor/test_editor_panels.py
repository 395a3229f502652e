"""The editor as a user works it, by injected mouse and key events."""

from types import SimpleNamespace

import numpy as np
import pytest

from cinder import Transform, WorldTransform
from cinder.core import math3d
from cinder.platform.events import CloseRequested
from cinder.plugins.editor import projection
from cinder.plugins.editor.subsystem import SceneEditor
from cinder.render.rendering import Rendering
from tests.plugins.editor.editing import YARD, changed_lines, described, write_game

PIPELINE = """
    kind = "pipeline"
    resources.ldr.format = "rgba8unorm-srgb"
    passes.fill = { type = "fullscreen", shader = "fill.wgsl", writes = ["ldr"] }
"""
STAGE = """
    kind = "scene"
    [entities]
    camera = { Transform.position = [0, 0, 8], Camera = {} }
    turned.Transform = { position = [1, 0, 0], rotation = [0, 90, 0], scale = [2, -2, 2] }
    box = { parent = "turned", Transform = { position = [0, 0, -0.5], scale = 0.5 }, Mesh = {} }
    lamp = { prefab = "parts/lamp.toml", Transform = { position = [-2, -1, 0], scale = 1 } }
"""


@pytest.fixture
def work(write, start, drive):
    def work(scene=None, *, editing=True, **options):
        path = write_game(write, project='pipeline = "pipeline.toml"')
        path = write("stage.toml", scene) if scene else path
        write("pipeline.toml", PIPELINE), write("fill.wgsl", "fn fragment(uv: vec2f) -> vec4f { return vec4f(0.1); }")
        app = start(path, width=760, height=480, audio=False, debug_ui=["entities", "inspector"], **options)
        ui = drive(app)
        editor = app.get(SceneEditor).editor
        if editing:
            ui.press("f5")

        def pixel(*point):
            camera = app.get(Rendering).renderer.main_camera
            return tuple(projection.pixels(camera, projection.in_camera(camera, np.array(point, float))).tolist())

        found = {"pixel": pixel, "selected": lambda: app.world.names.of(editor.selected)}
        return SimpleNamespace(app=app, world=app.world, ui=ui, editor=editor, path=path, **found)

    return work


def test_select_edit_undo_redo_and_save_change_one_line(work):
    at = work(editing=False)
    guard = at.world.entity("watchman")[at.world.registry.get("Guard")]
    at.ui.click("watchman", window="Entities")
    at.ui.enter("Guard.patience", "7.25")
    assert guard.patience == 7.25
    at.ui.press("left_ctrl", "z")
    assert guard.patience == 2.5
    at.ui.press("left_ctrl", "y")
    assert (guard.patience, at.path.read_text()) == (7.25, YARD["toml"])
    at.ui.press("left_ctrl", "s")
    assert at.world.entity("watchman")[Transform].position[1] < 0  # it has been falling all along
    assert changed_lines(YARD["toml"], at.path.read_text()) == [
        "- Guard.patience = 2.5  # seconds",
        "+ Guard.patience = 7.25  # seconds",
    ]


def test_each_type_of_field_has_a_widget_that_keeps_to_its_range(work):
    at = work('kind = "scene"\nentities.a.Guard.target = "b"\nentities.b = {}')
    ui = at.ui
    ui.click("a", window="Entities")
    for label, text in [("patience", "-4"), ("lives", "-4"), ("motto", "50% ##é"), ("notes", "yard.toml")]:
        ui.enter(f"Guard.{label}", text)
    for label, text in [("post.y", "3"), ("facing.pitch", "120"), ("tint.r", "2")]:
        ui.enter(f"Guard.{label}", text)
    for label in ("Guard.awake", "Guard.gait", "run", "Guard.moods"):
        ui.click(label, across=0.2)
    ui.enter("Guard.moods.1", "0.5")
    assert at.editor.scene.data["entities"]["a"]["Guard"] == {
        **{"target": "b", "patience": 0.01, "lives": 0, "motto": "50% ##é", "notes": "yard.toml", "post": [0, 3]},
        **{"facing": [120, 0, 0], "tint": [2, 1, 1], "awake": True, "gait": "run", "moods": [0, 0.5]},
    }
    assert len(at.editor.history.done) == 10
    ui.click("Guard.target")
    assert at.selected() == "b"


def test_entities_and_components_are_added_duplicated_and_deleted(work):
    at = work('kind = "scene"\n')
    for label in ("Add entity", "Cube", "Add component"):
        at.ui.click(label)
    at.ui.type("fall")
    at.ui.press("enter")
    at.ui.press("left_ctrl", "d")
    assert at.selected() == "cube_2"
    at.ui.click("Mesh", window="Inspector", across=0.96)
    at.ui.click("cube", window="Entities")
    at.ui.press("delete")
    assert {name: [*entry] for name, entry in at.editor.scene.data["entities"].items()} == {
        "cube_2": ["Transform", "Falling"]
    }


@pytest.mark.parametrize("options", [{}, {"pipeline": "cinder:fast"}])
def test_click_in_the_view_selects_and_marks(work, options):
    at = work(STAGE, **options)
    plain = at.app.read_frame().astype(int)
    at.ui.click(at.pixel(-2, -1, 0.5))
    assert at.selected() == "lamp"
    x, y = map(round, at.pixel(-2, -1.51, 0.51))  # the middle of the near, lower edge of its box
    red, _, blue, _ = (at.app.read_frame() - plain)[y - 2 : y + 3, x].T
    assert (red - blue).max() > 60
    at.ui.click(at.pixel(0, 0, 0.5))
    assert at.selected() == "box"
    at.ui.click(at.pixel(1, -3, 0))
    assert at.selected() is None


def test_gizmo_works_in_the_world_under_a_turned_scaled_and_mirrored_parent(work):
    at = work(STAGE)
    at.editor.selected = (box := at.world.entity("box")).id
    centre, before = np.array(at.pixel(0, 0, 0)), box[WorldTransform].matrix[:3, :3].copy()
    metre = at.pixel(1, 0, 0)[0] - centre[0]
    at.ui.drag(centre + np.array([60, 0]), (metre, 0))
    assert box[WorldTransform].position == pytest.approx([1, 0, 0], abs=0.03)
    assert (box[Transform].position[:2].tolist(), len(at.editor.history.done)) == ([0, 0], 1)
    at.ui.press("left_ctrl", "z")
    at.ui.press("e")
    at.ui.drag(centre + np.array([72, -72]), (-144, 0))  # on the ring round Z, from 45 to 135 degrees
    turn = math3d.quat_to_matrix(math3d.quat_from_euler([0, 0, 90]))
    assert box[WorldTransform].matrix[:3, :3] == pytest.approx(turn @ before, abs=0.03)
    at.ui.press("left_ctrl", "z")
    at.ui.press("r")
    at.ui.drag(centre + np.array([60, 0]), (40, 0))  # its own Z lies along the world's X
    assert box[Transform].scale[:2].tolist() == [0.5, 0.5]
    assert box[Transform].scale[2] > 0.6


def test_fly_camera_moves_the_view_and_nothing_in_the_scene(work):
    at = work(STAGE)
    before, middle = described(at.world), at.pixel(0, 0, 0)
    at.ui.move(middle)
    at.ui.send("mouse.right"), at.ui.send("key.d"), at.ui.frames(4), at.ui.send("key.d", 0)
    at.ui.send("mouse.right", 0)
    assert at.pixel(0, 0, 0)[0] < middle[0] - 20
    assert (described(at.world), at.editor.is_dirty) == (before, False)
    at.ui.click("Play")
    assert at.app.get(Rendering).renderer.main_camera.id == at.world.entity("camera").id


def test_buttons_pause_and_step(work):
    at = work(STAGE, editing=False)
    at.ui.click("Pause")
    ticks = at.app.ticks
    at.ui.click("Step")
    assert at.app.ticks == ticks + 1


def test_closing_with_unsaved_edits_asks_first(work):
    at = work(STAGE)
    at.editor.delete(at.world.entity("lamp").id)
    at.app.input._injected.append(CloseRequested())
    at.ui.frames(3)
    at.ui.click("Save", window="Unsaved edits")
    assert ("lamp" in at.path.read_text(), at.app.simulation.ctx.quitting) == (False, True)


def test_edit_flag_starts_with_the_game_stopped(cli, write):
    write_game(write, project='pipeline = "cinder:fast"')
    size = ("--width", "64", "--height", "64", "--no-audio")
    assert cli("play", "yard.toml", "--edit", "--headless", "--frames", "2", "--save", "out.toml", *size).status == 0
    assert "visitor" not in write("unused", "").with_name("out.toml").read_text()
