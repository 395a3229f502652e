"""Each panel, worked with injected events."""

import os

import numpy as np
import pytest
from hypothesis import given, strategies as st
from PIL import Image

from cinder.assets.image import Image as Texels
from cinder.assets.server import AssetServer
from cinder.assets.subsystem import Assets
from cinder.gfx.subsystem import Gpu
from cinder.plugins.audio.sounds import Sound
from cinder.plugins.overlay import widgets
from cinder.plugins.overlay.panels import PANELS
from cinder.plugins.overlay.textures_panel import Previewed
from cinder.plugins.overlay.trial import retune
from cinder.render.graph.tuning import Tuning
from cinder.render.rendering import Rendering
from tests.support import ROOT, TERRACE

FILES = {
    "cinder.toml": """
        kind = "project"
        input = "input.toml"
        pipeline = "pipeline.toml"
        schedule = "schedule.toml"
        settings = { side = 8, speed = 1.5, name = "a" }
        subsystems.assets.hot_reload = false
    """,
    "scene.toml": """
        kind = "scene"
        entities.camera = { Transform = {}, Camera = {} }
        entities.wall = { Transform = { position = [0, 0, -5.5], scale = [50, 50, 1] }, Mesh.shape = "cube" }
    """,
    "input.toml": 'kind = "input"\ncontexts.play = { walk = ["key.w"] }',
    "schedule.toml": """
        kind = "schedule"
        extends = "cinder:schedule"
        systems.dawdle = { run = "logic:dawdle", stage = "update" }
    """,
    "logic.py": "import time\ndef dawdle(ctx):\n    time.sleep(0.002 * (ctx.settings['name'] == 'slow'))",
    "pipeline.toml": """
        kind = "pipeline"
        settings.debug_view = "none"
        choices.debug_view = ["none", "dark"]
        [resources]
        ldr = { format = "rgba8unorm-srgb" }
        depth = { format = "depth32float" }
        ids = { format = "r32uint", size = "settings.side" }
        stack = { format = "r32float", size = 4, layers = 2, mips = 2 }
        counts = { type = "buffer", element = "u32", length = 3 }
        [passes]
        fill = { type = "fullscreen", shader = "fill.wgsl", writes = "ldr", params = { red = 1.0 } }
        invert = { type = "fullscreen", shader = "invert.wgsl", modifies = "ldr", when = "settings.debug_view == 'dark'" }
        shapes = { type = "geometry", writes = "depth" }
        number = { type = "fullscreen", shader = "ids.wgsl", writes = "ids" }
        pile = { type = "fullscreen", shader = "stack.wgsl", writes = "stack", levels = "each" }
        count = { type = "compute", shader = "count.wgsl", writes = "counts", threads = [3, 1] }
    """,  # noqa: E501
    "fill.wgsl": "fn fragment(uv: vec2f) -> vec4f { return vec4f(params.red, 0.0, 0.0, 1.0); }",
    "invert.wgsl": "fn fragment(uv: vec2f) -> vec4f { return 1.0 - textureSample(ldr, linear_clamp, uv); }",
    "ids.wgsl": "fn fragment(uv: vec2f) -> vec4u { return vec4u(4000000001u); }",
    "stack.wgsl": "fn fragment(uv: vec2f) -> vec4f { return vec4f(0.2 + 0.4 * f32(output.layer) + 0.2 * f32(output.level)); }",  # noqa: E501
    "count.wgsl": "fn compute(id: vec3u) { counts[id.x] = 70u + id.x; }",
}


@pytest.fixture
def opened(write, start, drive):
    for name, text in FILES.items():
        write(name, text)

    def opened(*panels, size=(720, 520)):
        return drive(start("scene.toml", width=size[0], height=size[1], audio=False, debug_ui=panels))

    return opened


def scene_color(ui):
    return ui.app.read_frame()[40, 20, :3].tolist()


def color_at(ui, label):
    x, y = ui.point(label)
    return ui.app.read_frame()[int(y), int(x), :3].tolist()


def test_log_is_filtered_by_level_and_by_text(opened):
    ui = opened("log")
    ui.app.log.debug("100%s ## \0 \ud800"), ui.app.log.info("Café\nsecond line")
    ui.click("Info")
    assert "100%s ## \\x00 \\ud800" in ui.texts("Log") and "Café" not in ui.texts("Log")
    ui.click("Info"), ui.click("Filter"), ui.type("CAFÉ")
    assert [text for text in ui.texts("Log/") if not text.strip().replace(".", "0").isdigit()] == [
        "Café",
        " " * 8,
        "second line",
    ]


def test_pass_switch_parameter_and_debug_view_change_the_picture(opened):
    ui = opened("render")
    assert scene_color(ui) == [255, 0, 0]
    ui.click("run invert")
    assert scene_color(ui) == [0, 255, 255]
    ui.click("fill", window="Render graph/nodes"), ui.enter("red", "0")
    assert scene_color(ui) == [255, 255, 255]
    ui.click("Reset")
    assert scene_color(ui) == [255, 0, 0]
    ui.click("debug_view"), ui.click("dark")
    assert scene_color(ui) == [0, 255, 255]


def test_link_of_a_pass_opens_its_resource(opened):
    ui = opened("render")
    ui.click("count"), ui.click("counts"), ui.frames(3)
    assert {"70", "71", "72"} <= set(ui.texts("Textures"))


def test_preview_shows_integers_depth_layers_and_levels(opened):
    ui = opened("textures")

    def value_of(resource):
        ui.click("resource"), ui.click(resource, window="##Combo"), ui.frames(2), ui.move("picture"), ui.frames()
        return float(ui.texts("##Tooltip")[-1])

    assert value_of("ids") == 4000000001
    assert value_of("depth") == pytest.approx(ui.app.read_frame("depth")[0, 0], rel=1e-3) != 0
    assert value_of("stack") == pytest.approx(0.2)
    for slider, grey in [("layer", 0.6), ("level", 0.8)]:
        ui.click(slider, across=0.9)
        assert color_at(ui, "picture") == [round(255 * grey)] * 3
    ui.press("f1")
    assert "stack" not in ui.app.get(Rendering).renderer.plan.plan.outputs


def test_setting_is_changed_unless_the_pipeline_could_not_run(opened):
    ui = opened("settings")
    ui.enter("speed", "2.1"), ui.enter("side", "16"), ui.enter("name", "é")
    assert [ui.app.settings[name] for name in ("speed", "side", "name")] == [2.1, 16, "é"]
    assert isinstance(ui.app.settings["side"], int)
    ui.enter("side", "99999")
    assert ui.app.settings["side"] == 16 and any("the limit is" in text for text in ui.texts("Settings"))


def test_system_is_timed_only_while_its_panel_is_in_view(opened):
    ui = opened("jobs")
    ui.app.settings["name"] = "slow"
    ui.click("The engine's systems"), ui.click("dawdle"), ui.frames(10)
    assert "update (every frame)" in ui.texts("Jobs/details")
    assert float(ui.texts("Jobs/systems")[1]) >= 1.9
    ui.press("f1")
    assert ui.app.simulation.subsystems.system_seconds is None


def test_restart_button_restarts_a_subsystem(opened):
    ui = opened("subsystems")
    assert ui.texts("Subsystems/")[:4] == ["gpu", "running", "", "shaders"]
    before = ui.app.get(Rendering).renderer
    ui.click("restart shaders"), ui.frames(3)
    assert ui.app.get(Rendering).renderer is not before and "gpu" in ui.texts("Subsystems/")


def test_actions_are_live_and_contexts_switch(opened):
    ui = opened("input")
    ui.send("key.w")
    assert ui.texts("Input/") == ["walk", "1.00", "play", "key.w"]
    ui.click("play")
    assert not ui.app.input.is_enabled("play")


def test_frame_graph_shows_the_loops_times(opened):
    ui = opened("frames")
    ui.frames(4)
    ui.app.simulation.loop._timings[:] = 0.125, 0.004
    ui.frames()
    assert {"125.0 ms", "4.0 ms"} <= set(ui.texts("Frame times"))


def test_asset_is_previewed_and_reloaded(opened, tmp_path):
    Image.new("RGB", (4, 4), (10, 200, 90)).save("a##b.png")
    ui = opened("assets")
    handle = ui.app.get(Assets).load("a##b.png")
    ui.frames(2)
    assert ui.texts("Assets/list")[-5:] == ["a##b.png", "texture", "ready", "1", f"{4 * (16 + 4 + 1)} B"]
    ui.click("a##b.png")
    assert color_at(ui, "picture") == [10, 200, 90]
    Image.new("RGB", (4, 4), (250, 20, 0)).save("a##b.png")
    ui.click("Reload")
    assert handle.version == 2 and color_at(ui, "picture") == [250, 20, 0]
    (tmp_path / "a##b.png").write_bytes(b"damaged")
    ui.click("Reload")
    assert "stale" in ui.texts("Assets/list")
    handle.release(), ui.app.get(Assets).unload_unused(), ui.frames(2)
    assert "Reload" not in ui.texts("Assets")


def test_volume_sound_and_manifest_have_previews(opened, tmp_path):
    ui = opened("assets")
    server, slices = ui.app.get(AssetServer), np.full((2, 1, 1, 4), 255, np.uint8)
    slices[1, ..., 0] = 0
    server.load("image", tmp_path / "fog.ktx2", lambda _: Texels("fog", "rgba8unorm", 1, 1, (slices,), depth=2))
    server.load("sound", tmp_path / "hum.wav", lambda path: Sound(path, 100, 1, 50, np.ones((1, 50), np.float32)))
    server.load("notes", tmp_path / "input.toml", lambda _: None)
    ui.frames(2), ui.click("fog.ktx2"), ui.click("layer", across=0.9)
    assert color_at(ui, "picture") == [0, 255, 255]
    x, y = map(int, ui.point("picture"))
    ui.click("hum.wav")
    assert "0.50 s" in ui.texts("Assets") and ui.app.read_frame()[y - 30, x, :3].tolist() == [0x7E, 0xD4, 0x91]
    ui.click("input.toml")
    assert ui.texts("Assets/preview") == [FILES["input.toml"]]


def test_model_preview_turns_and_is_freed(opened):
    ui = opened("assets")
    device, assets = ui.app.get(Gpu).device, ui.app.get(Assets)
    handle = assets.load(os.path.relpath(ROOT / "content/assets/models/arch.glb"))
    ui.frames(2)
    buffers = len(device.buffers)
    ui.click(ui.texts("Assets/list")[-5])
    left, top, right, bottom = map(int, ui.rect("model", window="Assets/preview"))
    first = ui.app.read_frame()[top:bottom, left:right]
    ui.drag("model", (60, 0), window="Assets/preview")
    assert handle.ready and np.abs(ui.app.read_frame()[top:bottom, left:right] - first.astype(int)).mean() > 1
    ui.press("f1")
    assert len(device.buffers) == buffers


def test_every_panel_draws_in_a_tiny_frame_and_after_a_resize(opened):
    names = [kind.name for kind in PANELS if kind.place in ("left", "right", "bottom")]
    ui = opened(*names, size=(9, 5))
    for size in [(130, 110), (0, 0), (1, 1)]:
        ui.app.resize(*size)
        for name in names:
            ui.overlay.tools.show(name), ui.frames(2)
    assert ui.app.read_frame().shape == (1, 1, 4)


@given(st.text(st.characters() | st.sampled_from("#%\0\n")))
def test_any_text_makes_a_label_that_hides_nothing(text):
    label = widgets.label(text)
    assert "##" not in label + "#" and b"\0" not in label.encode()


@pytest.mark.slow
def test_every_pass_of_the_forward_pipeline_can_be_switched_and_every_resource_seen(start, drive):
    ui = drive(start(TERRACE / "level1.toml", width=200, height=160, audio=False, debug_ui=["textures"]))
    tools, rendering = ui.overlay.tools, ui.app.get(Rendering)
    for msaa in (False, True):
        ui.app.settings["render.msaa"] = msaa
        for name in rendering.pipeline.resources:
            tools.shared(Previewed).name = name
            ui.frames(2)
            assert name in rendering.renderer.plan.plan.outputs
    ui.press("f1")
    running = rendering.renderer.plan.plan.passes
    for each in rendering.pipeline.passes:
        refusal = retune(tools, Tuning({each: each.name not in running}))
        ui.frames()
        assert refusal or each.name not in running or each.name not in rendering.renderer.plan.plan.passes, each.name
