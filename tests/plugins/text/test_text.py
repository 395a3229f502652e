import numpy as np
import pytest

from cinder import Text, Transform
from cinder.text.library import font_of
from cinder.text.raster import line_mask
from tests.support import NO_RELOADING, lines_run, only_fault, run
from tests.text.fonts import font

EM = 1 / 1.3  # of `size`


def overlap(centres, low, high, pixel=1 / 8):
    return (np.minimum(centres + pixel / 2, high) - np.maximum(centres - pixel / 2, low)).clip(0) / pixel


@pytest.mark.parametrize("size", [0.3, 2.1, 9, 400])
def test_each_pixel_has_the_area_that_the_glyph_covers(flat, hdr, write, size):
    write("box.ttf", font())
    app, em = flat(), size * EM
    x = 0.37 + (size > 100) * 0.4 * em
    app.world.spawn(Transform(position=(x, 0.21, 0)), Text(text="H", size=size, font="box.ttf", color=(1, 0.5, 0)))
    expected = overlap(app.x, x - 0.4 * em, x + 0.4 * em) * overlap(app.y, 0.21 - 0.35 * em, 0.21 + 0.35 * em)
    assert hdr(app) == pytest.approx(expected[..., None] * (1, 0.5, 0), abs=0.01)


@pytest.mark.parametrize("outlines", ["glyf", "CFF"])
@pytest.mark.parametrize(("size", "angle"), [(0.2, 0), (1, 30), (8, 0), (7, 110)])
def test_curved_glyph_has_its_area(flat, hdr, write, outlines, size, angle):
    write("arch.otf", font(outlines=outlines))
    app = flat()
    app.world.spawn(Transform(rotation=(0, 0, angle)), Text(text="A", size=size, font="arch.otf"))
    assert hdr(app)[..., 0].sum() == pytest.approx(2 / 3 * 0.8 * 0.7 * (8 * size * EM) ** 2, rel=0.015)


def test_built_in_font_covers_each_pixel_as_harfbuzz_draws_it(flat, hdr):
    app, font, line = flat(span=8, size=128), font_of(None, []), "éЖß€Ω&"
    corner = (-3.5, font.capital_height * 0.75 - 0.975, 0)  # which puts the start of the baseline on a pixel's corner
    app.world.spawn(Transform(position=corner), Text(text=line, size=1.95, pivot=(0, 0)))
    (mask, (left, top)), expected = line_mask(font, line, 24, False, 0), np.zeros((128, 128))
    expected[64 + top :, 8 + left :][: len(mask), : mask.shape[1]] = mask / 255
    assert hdr(app)[..., 0] == pytest.approx(expected, abs=0.2) and hdr(app)[..., 0].sum() == pytest.approx(
        expected.sum(), rel=0.02
    )


def test_lines_are_size_apart_and_wrap_and_align(flat, hdr, write):
    write("box.ttf", font())
    app = flat()
    text = app.world.spawn(Transform(), Text(text="HHH H", size=1.3, font="box.ttf", width=4))
    for align, pivot, middles in [
        ("center", 0.5, [(-1, 0.65), (0, 0.65), (1, 0.65), (0, -0.65)]),
        ("right", (0, 1), [(0.5, -0.65), (1.5, -0.65), (2.5, -0.65), (2.5, -1.95)]),
    ]:
        text[Text].align, text[Text].pivot = align, pivot
        expected = sum(overlap(app.x, x - 0.4, x + 0.4) * overlap(app.y, y - 0.35, y + 0.35) for x, y in middles)
        assert hdr(app)[..., 0] == pytest.approx(expected, abs=0.01)
    text[Text].text = ""
    assert not hdr(app).any()


@pytest.mark.parametrize("color", ["layers", "bitmaps"])
def test_emoji_from_a_fallback_font_keeps_its_colours_in_the_world_and_the_ui(flat, hdr, write, color):
    write("fonts/émoji.ttf", font(color=color))
    write("cinder.toml", 'kind = "project"\nfonts = "fonts/émoji.ttf"\nui = "ui.toml"')
    write("ui.toml", 'kind = "ui"\nsize = [64, 64]\n[elements.a]\ntype = "text"\ntext = "😀"\ncolor = "#00ff00"')
    app = flat(project="cinder.toml")
    app.world.spawn(Transform(position=(2, -2, 0)), Text(text="😀", size=3.9, color=(0, 1, 0, 0.5)))
    assert hdr(app)[[44, 52], 48] == pytest.approx(np.array([(0.5, 0, 0), (0, 0, 0.5)]), abs=0.02)
    frame = app.read_frame()[..., :3]
    red, blue = (np.argwhere((frame == each).all(axis=-1)) for each in [(255, 0, 0), (0, 0, 255)])
    assert min(len(red), len(blue)) > 30 and red[:, 0].max() < blue[:, 0].min()


def test_billboard_reads_the_same_from_behind(flat, hdr):
    app = flat()
    label = app.world.spawn(Transform(), Text(text="Fox", size=4, billboard=True))
    front, label[Transform].rotation = hdr(app), (20, 170, 40)
    assert hdr(app) == pytest.approx(front, abs=0.01) and front.sum() > 300


def test_moving_labels_run_no_more_python_for_being_many(flat):
    found = []
    for count in (20, 2000):
        app = flat(overrides=NO_RELOADING)
        app.world.spawn_many(count, Transform(), Text(text=[f"unit {each}" for each in range(count)], size=0.1))
        app.add_system(lambda ctx, transform: transform.position.__iadd__(0.01), query="mut Transform, with Text")
        found.append((lines_run(run(app, 3)), app.stats()["draws"]))
    assert found[1][0] <= found[0][0] and found[1][1] == found[0][1]


@pytest.mark.parametrize(
    ("project", "entity", "fault"),
    [
        ("", 'Text.text = "a猫"', "scene.toml:3 W601 the built-in font has no `猫`"),
        ("", 'Text.font = "scene.toml"', "scene.toml:3 E205 scene.toml is not a scalable"),
        ('fonts = ["scene.toml"]', "", "cinder.toml:2 E205 scene.toml is not a scalable"),
    ],
)
def test_fault_is_located(write, project, entity, fault):
    write("cinder.toml", f'kind = "project"\n{project}')
    write("scene.toml", f'kind = "scene"\n[entities.a]\n{entity}\n')
    found = only_fault()
    assert f"{found.location.path.name}:{found.location.line} {found.code} {found.message}".startswith(fault)


def test_moving_text_is_the_same_with_and_without_temporal_antialiasing(flat, hdr):
    pictures = []
    for is_on in (False, True):
        app = flat(pipeline="cinder:forward", overrides={"settings.render.taa": is_on})
        label = app.world.spawn(Transform(), Text(size=2))
        for frame in range(6):
            label[Transform].position, label[Text].text = (0.3 * frame - 1, 0.1 * frame, 0), f"{1234 * frame} hp"
            picture = hdr(app)
        pictures.append(picture)
    assert pictures[0].sum() > 100 and pictures[1] == pytest.approx(pictures[0], abs=0.05)


def test_billboard_under_a_mirrored_parent_reads_forwards(flat, hdr):
    app = flat()
    unit = app.world.spawn(Transform())
    app.world.spawn(Transform(), Text(text="Fj", size=4, billboard=True), parent=unit)
    plain, unit[Transform].scale = hdr(app), (-1, 1, 1)
    assert plain.any() and hdr(app) == pytest.approx(plain, abs=0.01)
