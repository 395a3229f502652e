"""The pixels of a UI."""

import importlib.util
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from cinder.gfx.subsystem import Gpu
from tests.plugins.ui.using import press
from tests.support import only_fault, run

WHOLE = 'it = { type = "group", width = "100%", height = "100%", background = "#3060c0" }'


@pytest.fixture
def show(play):
    return partial(play, render=True)


def frame(app):
    return run(app).read_frame()[..., :3].astype(int)


def test_box_has_its_colour_its_pixels_and_round_corners(show):
    element = 'it = { type = "group", margin = 10, width = 60, height = 40, radius = 20, background = "#ffffff" }'
    pixels = frame(show(element, width=400, height=200))[..., 0]
    rows, columns = np.nonzero(pixels)
    assert (columns.min(), columns.max(), rows.min(), rows.max()) == (20, 139, 20, 99)
    assert (pixels > 127).sum() == pytest.approx(40 * 80 + np.pi * 40**2, rel=0.005)


def test_half_opaque_black_halves_what_is_under_it(show):
    veil = 'veil = { type = "group", width = "100%", height = "100%", background = "#000000", opacity = 0.5 }'
    assert frame(show(f"{WHOLE}\n{veil}"))[50, 100] == pytest.approx([0x18, 0x30, 0x60], abs=5)


def test_bar_follows_its_value(show):
    keys = 'margin = 0, border_width = 0, radius = 0, accent = "#ff0000"'
    app = show(f'it = {{ type = "bar", value = "hero.Health.current", max = 100, width = 200, {keys} }}')
    assert (frame(app)[8, :, 0] == 255).sum() == 50
    health = app.world.entity("hero")[app.world.registry.get("Health")]
    for value, width in ((80, 160), (500, 200), (-3, 0)):
        health.current = value
        assert (frame(app)[8, :, 0] == 255).sum() == width


def test_image_at_its_own_size_is_exact(show, tmp_path):
    picture = np.random.default_rng(0).integers(0, 256, (12, 20, 3), np.uint8)
    Image.fromarray(picture).save(tmp_path / "my picture.png")
    pixels = frame(show('it = { type = "image", source = "my picture.png", margin = 5 }'))
    assert np.abs(pixels[5:17, 5:25] - picture).max() <= 1 and pixels[17:].max() == 0


def test_unicode_text_is_drawn_in_the_chosen_font(show):
    if (package := importlib.util.find_spec("imgui_bundle")) is None:
        pytest.skip("no package with a font is installed")
    font = Path(package.origin).parent / "assets/fonts/Roboto/Roboto-Bold.ttf"
    keys = f"font = '{font}', font_size = 48, color = '#ffffff', margin = 10"
    drawn = frame(show(f'it = {{ type = "text", text = "Жé Ω", {keys} }}', width=400, height=200))[..., 0] > 127
    expected = Image.new("L", (400, 200))
    ImageDraw.Draw(expected).text((10, 10), "Жé Ω", 255, ImageFont.truetype(font, 96))
    drawn, expected = (
        mask.crop(mask.getbbox()) for mask in (Image.fromarray(drawn), expected.point(lambda v: 255 * (v > 127)))
    )
    assert drawn.size == pytest.approx(expected.size, abs=1)
    assert (np.asarray(drawn.resize(expected.size)) != (np.asarray(expected) > 0)).mean() < 0.03


def test_accent_marks_the_focused_button(show):
    app = show(
        """
        menu = { type = "menu", padding = 2, margin = 0 }
        first = { type = "button", parent = "menu" }
        second = { type = "button", parent = "menu" }
        """,
        'theme.accent = "#00ff00"',
    )

    def lit():
        pixels = frame(app)
        return [tuple(pixels[int(y), int(x)]) == (0, 255, 0) for x, y in map(app.ui.center, ("first", "second"))]

    assert lit() == [True, False]
    press(app, "key.down")
    assert lit() == [False, True]


def test_list_cuts_off_what_overflows(show):
    app = show("""
        list = { type = "list", margin = 10, width = 50, height = 30 }
        tall = { type = "group", parent = "list", height = 80, background = "#ffffff" }
    """)
    assert np.flatnonzero(frame(app)[:, 20, 0]).tolist() == list(range(10, 40))


def test_ui_covers_the_whole_frame_of_a_split_screen(project, write, start):
    project(WHOLE)
    write(
        "split.toml",
        """
        kind = "scene"
        entities.left = { Transform = {}, Camera.viewport = [0, 0, 0.4, 1] }
        entities.right = { Transform = {}, Camera.viewport = [0.6, 0, 0.4, 1] }
        """,
    )
    app = start("split.toml")
    assert (frame(app) == (0x30, 0x60, 0xC0)).all() and app.stats()["draws"]["ui"] == 1


def test_pass_comes_after_those_that_a_game_adds_and_can_be_switched_off(project, write, start):
    project(WHOLE)
    write("red.wgsl", "fn fragment(uv: vec2f) -> vec4f { return vec4f(1.0, 0.0, 0.0, 1.0); }")
    pipeline = """
        kind = "pipeline"
        extends = "cinder:fast"
        passes.red = { type = "fullscreen", shader = "red.wgsl", modifies = "ldr" }
        passes.ui.when = "not settings.subtitles"
    """
    app = start("scene.toml", pipeline=write("pipeline.toml", pipeline))
    assert (frame(app) == (0x30, 0x60, 0xC0)).all() and app.stats()["passes"][-2:] == ["red", "ui"]
    app.settings["subtitles"] = True
    assert (frame(app) == (255, 0, 0)).all()
    write("pipeline.toml", pipeline.replace("modifies", 'after = "ui", modifies'))
    assert "overlays come last" in str(only_fault())


def test_project_with_no_ui_has_no_pass(start):
    app = run(start(pipeline="cinder:fast"))
    assert "ui" not in app.stats()["passes"] and app.ui.menu is None


def test_text_that_keeps_changing_makes_nothing_on_the_gpu_and_stays_right(show):
    app = show(
        """
        still = { type = "text", text = "Still", margin = 0 }
        busy = { type = "text", text = "{ui.count}", margin = 0, anchor = "bottom", font_size = 50 }
        """,
        "values.count = 8888",
        width=600,
        height=300,
    )
    first, device = frame(app), app.get(Gpu).device
    created = device.created
    for count in range(1000, 1040):  # they fill the atlas more than once
        app.ui.values["count"] = count
        assert (frame(app)[:90] == first[:90]).all()
    app.ui.values["count"] = 8888
    assert (frame(app) == first).all() and device.created == created


def test_atlas_grows_for_an_image_that_fills_a_wide_frame(show, tmp_path):
    Image.new("RGB", (2, 2), "#20c040").save(tmp_path / "wall.png")
    app = show('it = { type = "image", source = "wall.png", width = "100%", height = "100%" }', width=2500, height=16)
    assert np.abs(frame(app) - (0x20, 0xC0, 0x40)).max() <= 1
