import numpy as np
import pytest
from hypothesis import given, strategies as st

from cinder import (
    Appearance,
    AssetError,
    Assets,
    Camera,
    DirectionalLight,
    Flipbook,
    Material,
    Mesh,
    Sprite,
    Tilemap,
    Transform,
)
from cinder.core.math3d import srgb_to_linear
from cinder.plugins.sprites.tiles import parse_tiles
from tests.drawing import png
from tests.support import NO_RELOADING, lines_run, only_fault, run

SHEET = np.random.default_rng(1).integers(0, 256, (8, 12, 3), np.uint8)  # three frames by two, each 4 pixels a side


def frame_of(number, sheet=SHEET):
    return srgb_to_linear(sheet[number // 3 * 4 :, number % 3 * 4 :][:4, :4] / 255)


def enlarged(pixels, times):
    return pixels.repeat(times, axis=0).repeat(times, axis=1)


def sheet_of(app, kind=Sprite, **more):
    return kind(texture=app.assets.add_texture("sheet", SHEET), columns=3, rows=2, filter="nearest", **more)


@pytest.mark.parametrize("pipeline", ["cinder:flat", "cinder:forward"])
def test_frames_count_from_the_top_left_and_are_drawn_texel_for_texel(flat, hdr, write, pipeline):
    write("a sheet.png", png(SHEET))
    app = flat(pipeline=pipeline)
    sprite = app.world.spawn(Transform(), Sprite(texture="a sheet.png", columns=3, rows=2, size=4, filter="nearest"))
    for frame in (0, 2, 4, 7):
        sprite[Sprite].frame = frame
        assert hdr(app) == pytest.approx(
            np.pad(enlarged(frame_of(frame % 6), 8), [(16, 16), (16, 16), (0, 0)]), abs=5e-3
        )


def test_pixel_art_reaches_the_frame_unchanged(flat):
    app = flat()
    app.world.spawn(Transform(), sheet_of(app, size=8))
    assert run(app).read_frame()[..., :3] == pytest.approx(enlarged(SHEET[:4, :4], 16).astype(int), abs=1)


def test_pivot_and_flips_mirror_it_about_the_entity(flat, hdr):
    app = flat()
    sprite = app.world.spawn(Transform(), sheet_of(app, size=4, pivot=(0, 0)))
    assert hdr(app)[:32, 32:] == pytest.approx(enlarged(frame_of(0), 8), abs=5e-3)
    sprite[Sprite].flip_x = sprite[Sprite].flip_y = True
    assert hdr(app)[32:, :32] == pytest.approx(enlarged(frame_of(0), 8)[::-1, ::-1], abs=5e-3)


@pytest.mark.parametrize("filter", ["linear", "nearest"])
@pytest.mark.parametrize(("cell", "margin", "spacing"), [(16, 0, 0), (13, 0, 0), (16, 1, 2)])
def test_no_neighbour_bleeds_in_at_any_size_or_angle(flat, hdr, filter, cell, margin, spacing):
    pixels = np.full((side := 3 * cell + 2 * margin + 2 * spacing, side, 3), (255, 0, 0), np.uint8)
    pixels[(at := margin + cell + spacing) : at + cell, at : at + cell] = (0, 255, 0)
    app, grid = flat(), {"columns": 3, "rows": 3, "margin": margin, "spacing": spacing}
    for number, size in enumerate([0.15, 0.3, 0.55, 0.9, 1.7, 5.3]):
        sprite = Sprite(texture=app.assets.add_texture("t", pixels), frame=4, size=size, filter=filter, **grid)
        app.world.spawn(
            Transform(position=(number * 1.13 - 3.5, 3.3 - number, 0), rotation=(0, 0, 17 * number)), sprite
        )
    picture = hdr(app)
    assert picture[..., 0].max() < 2e-3 and (picture[..., 1] > 0.99).sum() > 1200


def test_order_comes_before_depth_and_depth_before_age(flat, hdr):
    app = flat()
    red = app.world.spawn(Transform(), Sprite(color=(1, 0, 0, 0.5)))
    blue = app.world.spawn(
        Transform(), Sprite(color=(0, 0, 1, 0.5), texture=app.assets.add_texture("w", np.ones((1, 1))))
    )
    assert hdr(app)[32, 32] == pytest.approx((0.25, 0, 0.5), abs=2e-3)
    red[Transform].position = (0, 0, 1)
    assert hdr(app)[32, 32] == pytest.approx((0.5, 0, 0.25), abs=2e-3)
    blue[Sprite].order = 1
    assert hdr(app)[32, 32] == pytest.approx((0.25, 0, 0.5), abs=2e-3)
    assert app.world.entity_at(app.read_frame("entity_id")[32, 32]) == blue


def test_solid_things_hide_it_and_a_parent_tints_and_hides_it(flat, hdr):
    app = flat()
    parent = app.world.spawn(Transform(), Appearance(tint=(1, 0.5, 0.25)))
    app.world.spawn(Transform(), Sprite(size=4, order=9), parent=parent)
    app.world.spawn(Transform(position=(1, 1, 1)), Mesh(), Material(base_color=(0, 0, 1), unlit=True))
    assert hdr(app)[[24, 40], [40, 24]] == pytest.approx(np.array([(0, 0, 1), (1, 0.5, 0.25)]), abs=2e-3)
    parent[Appearance].visible = False
    assert not hdr(app)[40, 24].any()


@pytest.mark.parametrize(("upright", "height"), [(False, 32), (True, 16)])
def test_billboard_faces_the_camera(flat, hdr, upright, height):
    app = flat()
    camera = app.world.entity("camera")[Transform]
    camera.position, camera.rotation = (5, 10 * np.sin(np.pi / 3), 0), (-60, 90, 0)
    app.world.spawn(Transform(rotation=(0, 10, 0), scale=2), Sprite(size=(1, 2), billboard=True, upright=upright))
    covered = hdr(app)[..., 0] > 0.5
    assert (covered.any(axis=0).sum(), covered.any(axis=1).sum()) == (16, height)


def test_cut_out_sprite_has_depth_and_casts_its_shape(overhead, hdr):
    app, pixels = overhead(), np.array([[(1, 1, 1, 1), (1, 1, 1, 0)]], float)
    app.world.spawn(Transform(rotation=(-45, 0, 0)), DirectionalLight(intensity=3, shadows=True))
    sprite = Sprite(texture=app.get(Assets).add_texture("t", pixels), size=2, alpha_cutoff=0.5, filter="nearest")
    app.world.spawn(Transform(position=(0, 2, 0), rotation=(-90, 0, 0)), sprite)
    picture = hdr(app)[..., 0]
    assert picture[16, 28] < 0.01 and picture[16, 36] == pytest.approx(picture[60, 60], rel=0.05)
    assert app.read_frame("linear_depth")[32, [28, 36]] == pytest.approx([18, 20], abs=1e-3)


@pytest.mark.parametrize(
    ("book", "frames"),
    [
        ({}, [0, 1, 2, 3, 4, 5, 0, 1]),
        ({"first": 1, "last": 3, "mode": "once"}, [1, 2, 3, 3, 3, 3, 3, 3]),
        ({"first": 1, "last": 3, "mode": "ping_pong"}, [1, 2, 3, 2, 1, 2, 3, 2]),
        ({"first": 4, "last": 2}, [4, 3, 2, 4, 3, 2, 4, 3]),
    ],
)
def test_flipbook_shows_each_frame_for_its_ticks(start, book, frames):
    app = start(render=False)
    entity = app.world.spawn(Sprite(columns=3, rows=2), Flipbook(fps=12, **book))
    assert [run(app).world.entity(entity.id)[Sprite].frame for _ in range(39)] == np.repeat(frames, 5)[1:].tolist()
    assert entity[Flipbook].playing == (book.get("mode") != "once")


def test_snapshot_brings_back_the_same_picture(flat, hdr):
    app = flat()
    entity = app.world.spawn(Transform(), sheet_of(app, size=8), Flipbook(fps=20))
    snapshot = run(app, 7).snapshot()
    after = hdr(run(app, 4))
    app.world.despawn(entity)
    assert not hdr(app).any()
    app.restore(snapshot)
    assert (hdr(run(app, 4)) == after).all() and after == pytest.approx(enlarged(frame_of(4), 16), abs=5e-3)


def test_any_number_of_animated_sprites_take_one_draw_and_the_same_python(flat):
    found = []
    for count in (400, 1500):
        app = flat(overrides=NO_RELOADING)
        app.world.spawn_many(count, Transform(), sheet_of(app, size=0.1), Flipbook(fps=60))
        found.append((lines_run(run(app, 3)), app.stats()["draws"]))
    assert found[1][0] <= found[0][0] and found[1][1] == found[0][1]


@pytest.mark.parametrize(
    "given",
    [
        {"tiles": "\n0, 1, -1\n5 3\n"},
        {"tiles": "ab.\r\né#", "legend": "ab-#+e\u0301"},
        {"source": "map.csv"},
        {"source": "memory:map"},
    ],
    ids=["numbers", "legend", "file", "array"],
)
def test_tilemap_hangs_from_its_top_left_corner(flat, hdr, write, given):
    write("map.csv", b'\xef\xbb\xbf0;1.0;\r\n"5";3;-1\r\n')
    app = flat()
    app.assets.add_texture("map", np.array([[0, 1, -1], [5, 3, -1]], float))
    app.world.spawn(Transform(position=(-4, 4, 0)), sheet_of(app, Tilemap, tile_size=2, **given))
    expected = np.zeros((16, 16, 3))
    expected[:8, :8] = np.vstack([np.hstack([frame_of(0), frame_of(1)]), np.hstack([frame_of(5), frame_of(3)])])
    assert hdr(app) == pytest.approx(enlarged(expected, 4), abs=5e-3)


def test_tiles_take_the_flips_that_tiled_exports(flat, hdr):
    app, tile = flat(), frame_of(1)
    tiles = f"{1 - 2**31},{1 + 2**30}\n{1 + 2**29},{1 + 2**31 + 2**29}"
    app.world.spawn(Transform(position=(-4, 4, 0)), sheet_of(app, Tilemap, tile_size=4, tiles=tiles))
    expected = np.vstack([np.hstack([tile[:, ::-1], tile[::-1]]), np.hstack([tile.swapaxes(0, 1), np.rot90(tile, -1)])])
    assert hdr(app) == pytest.approx(enlarged(expected, 8), abs=5e-3)


@pytest.mark.parametrize("filter", ["nearest", "linear"])
def test_tilemap_has_no_seams_wherever_the_camera_is(flat, hdr, filter):
    app, pixels = flat(), np.zeros((8, 24, 3))
    pixels[:, 8:16] = 1
    texture, tiles = app.assets.add_texture("t", pixels), "\n".join([" ".join("1" * 200)] * 200)
    app.world.spawn(Transform(position=(-100, 100, 0)), Tilemap(texture=texture, columns=3, tiles=tiles, filter=filter))
    camera, random = app.world.entity("camera"), np.random.default_rng(0)
    for height in (0.9, 7.3, 8, 31, 130):
        camera[Transform].position, camera[Transform].rotation = (*random.random(2), 5), (0, 0, random.choice([0, 33]))
        camera[Camera].height = height
        assert hdr(app).min() > 0.995


@given(
    st.lists(st.lists(st.integers(-1, 999), min_size=3, max_size=3), min_size=1), st.sampled_from([",", ";", " ", "\t"])
)
def test_written_tiles_read_back(rows, separator):
    assert parse_tiles("\n".join(separator.join(map(str, row)) for row in rows)).tolist() == rows


def test_huge_tiles_are_refused():
    with pytest.raises(AssetError, match="4,097 columns; the limit is 4,096"):
        parse_tiles("0 " * 4097)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("Sprite = { columns = 2, frame = 2 }", "has frame 2, and the last of the sheet is 1"),
        ("Sprite.columns = 0", "`Sprite.columns`"),
        ('Sprite = { texture = "small.png", columns = 2, margin = 2, spacing = 3 }', "no pixels for the columns"),
        ("Flipbook = {}", "needs a Sprite"),
        ('Tilemap.tiles = "0 0\\n0 x"', "`x` in row 2, column 2"),
        ('Tilemap = { tiles = "ab", legend = "a" }', "not in its `legend`"),
        ('Tilemap.tiles = "0 7"', "has frame 7"),
        ('Tilemap.source = "bad.csv"', "bad.csv has `1.5` in row 1, column 2"),
    ],
)
def test_fault_is_located(write, line, message):
    write("bad.csv", "0,1.5")
    write("small.png", png(np.zeros((8, 8, 3), np.uint8)))
    write("scene.toml", f'kind = "scene"\n[entities.a]\n{line}\n')
    assert message in only_fault().message and only_fault().location.line == 3
