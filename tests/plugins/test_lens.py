"""Depth of field against the thin lens, and motion blur against the shutter."""

import numpy as np
import pytest

from cinder import Camera, DepthOfField, Environment, ManualClock, Material, Mesh, MotionBlur, Transform
from tests.support import run

SIZE, FOV, SENSOR = 128, 20, 0.024
FOCAL_LENGTH = SENSOR / 2 / np.tan(np.radians(FOV / 2))
RED, GREEN = (1, 0, 0), (0, 1, 0)


def circle(metres, focus, f_stop):
    """The radius in pixels."""
    return FOCAL_LENGTH**2 / (f_stop * (focus - FOCAL_LENGTH)) * abs(metres - focus) / metres / 2 / SENSOR * SIZE


def pixel_at(metres):
    return metres * SENSOR / FOCAL_LENGTH / SIZE


def edge_of_disc(x, radius):
    """The share of a disc that lies left of a line which is `x` to the left of its centre."""
    t = np.clip(x / radius, -1, 1)
    return (np.arccos(t) - t * np.sqrt(1 - t * t)) / np.pi


@pytest.fixture
def shoot(start):
    def shoot(*parts, **options):
        app = start(
            clock=(clock := ManualClock()), **{"width": SIZE, "height": SIZE, "pipeline": "cinder:flat"} | options
        )
        app.clock = clock
        app.camera = app.world.spawn(Transform(), Camera(fov=FOV), *parts)
        return app

    return shoot


def card(app, color, metres, left, right, height=4 * SIZE):
    """From one column to another, counted from the picture's middle."""
    pixel = pixel_at(metres)
    placed = Transform(
        position=((left + right) / 2 * pixel, 0, -metres), scale=((right - left) * pixel, height * pixel, 1e-4)
    )
    return app.world.spawn(placed, Mesh(), Material(base_color=color, unlit=True))


X = np.arange(SIZE) + 0.5 - SIZE / 2


@pytest.mark.parametrize(("metres", "f_stop"), [(20, 1), (1.2, 0.8), (3, 1)])
def test_point_becomes_an_even_disc_of_the_lenss_size_and_keeps_its_light(shoot, hdr, metres, f_stop):
    app = shoot(DepthOfField(focus_distance=2, f_stop=f_stop))
    card(app, (100, 0, 0), metres, 0, 2, height=2)
    card(app, (0, 0, 0), metres * 1.01, -99, 99)
    red = hdr(app)[..., 0]
    spread = (red * (X[:, None] ** 2 + (X - 1) ** 2)).sum() / red.sum()
    assert red.sum() == pytest.approx(400, rel=0.03)
    assert np.sqrt(2 * (spread - 0.5)) == pytest.approx(circle(metres, 2, f_stop), rel=0.1)


@pytest.mark.parametrize("alpha", [1, 0.999])
def test_what_is_in_focus_has_no_halo_on_a_blurred_background(shoot, hdr, alpha):
    app = shoot(DepthOfField(focus_distance=2, f_stop=0.7))
    card(app, (*RED, alpha), 2, -21, 1)
    card(app, GREEN, 50, -99, 99)
    inside = (X > -21) & (X < 1)
    assert hdr(app)[64, :, :2] == pytest.approx(np.column_stack([inside, ~inside]).astype(float), abs=0.005)


@pytest.mark.parametrize("height", [SIZE, 3 * SIZE + 1])
def test_blurred_foreground_spreads_over_what_is_in_focus(shoot, hdr, height):
    app = shoot(DepthOfField(focus_distance=2, f_stop=1.2), height=height, width=SIZE)
    card(app, RED, 1, -99, 0)
    card(app, GREEN, 2, -99, 99)
    covered = edge_of_disc(X, circle(1, 2, 1.2) * height / SIZE)
    assert hdr(app)[64, :, :2] == pytest.approx(np.column_stack([covered, 1 - covered]), abs=0.04)


def test_each_camera_has_its_own_lens_and_follows_its_target(shoot):
    app = shoot(DepthOfField(focus_distance=20, f_stop=1), width=2 * SIZE)
    app.camera[Camera].viewport = (0, 0, 0.5, 1)
    plain = app.world.spawn(Transform(), Camera(fov=FOV, viewport=(0.5, 0, 0.5, 1)))
    it = card(app, RED, 2, -20, 0)

    def is_sharp(camera):
        return set(run(app).read_frame("hdr", camera=camera)[64, :, 0].round(2).tolist()) == {0, 1}

    assert is_sharp(plain) and not is_sharp(app.camera)
    app.camera[DepthOfField].target = it
    assert is_sharp(app.camera)
    app.world.despawn(it)
    app.world.remove(app.camera, DepthOfField)
    assert not [name for name in run(app).stats()["passes"] if "circle" in name or "blended_surf" in name]


def test_orthographic_camera_blurs_as_the_lens_that_sees_the_same_at_the_focus(shoot, hdr):
    app = shoot(DepthOfField(focus_distance=2, f_stop=1))
    app.camera[Camera].projection, app.camera[Camera].height = "orthographic", pixel_at(2) * SIZE
    card(app, RED, 4, -99, 0)
    card(app, GREEN, 4.01, -99, 99)
    assert hdr(app)[64, :, 0] == pytest.approx(edge_of_disc(X, circle(1, 2, 1)), abs=0.03)


def test_blur_of_a_camera_that_draws_over_another_has_no_dark_rim(shoot):
    app = shoot()
    app.world.spawn(Environment(background=(1, 1, 1)))
    over = Camera(fov=FOV, clear="depth", order=1)
    app.world.spawn(Transform(position=(100, 0, 0)), over, DepthOfField(focus_distance=2, f_stop=1))
    card(app, RED, 1, -99, 0)[Transform].position += (100, 0, 0)
    row = run(app).read_frame("ldr")[64]
    assert row[:, 1] == pytest.approx(1 - edge_of_disc(X, circle(1, 2, 1)), abs=0.05) and row[:, 0].min() > 0.95


def move(app, entity, velocity, fps):
    """So that it ends where it began, after two frames."""
    for frames in (-2, 1, 1):
        entity[Transform].position += np.array(velocity) * frames / fps
        app.clock.advance(1 / fps)
        app.run_frame()


@pytest.mark.parametrize("fps", [30, 144])
@pytest.mark.parametrize("alpha", [1, 0.999])
def test_streak_is_the_speed_times_the_shutter_at_any_frame_rate(shoot, fps, alpha):
    app = shoot(MotionBlur(shutter=0.02))
    card(app, GREEN, 3, -99, 99)
    move(app, card(app, (*RED, alpha), 2, -30, 0), (600 * pixel_at(2), 0, 0), fps)
    covered = np.clip(0.5 + np.minimum(X + 30, -X) / 12, 0, 1)
    assert app.read_frame("hdr")[64, :, :2] == pytest.approx(np.column_stack([covered, 1 - covered]), abs=0.02)


def test_what_the_camera_follows_stays_sharp_before_a_streaked_background(shoot):
    app = shoot(MotionBlur(shutter=0.02))
    card(app, GREEN, 4, -99, 30)
    app.world.set_parent(card(app, RED, 2, -30, 0), app.camera)
    move(app, app.camera, (500 * pixel_at(4), 0, 0), 60)
    inside = (X > -30) & (X < 0)
    expected = np.column_stack([inside, ~inside * np.clip(0.5 + (30 - X) / 10, 0, 1)])
    assert app.read_frame("hdr")[64, :, :2] == pytest.approx(expected, abs=0.02)


def test_slow_motion_shortens_the_streak(shoot):
    app = shoot(MotionBlur(shutter=0.02))
    app.time_scale = 0.25
    move(app, card(app, RED, 2, -30, 0), (400 * pixel_at(2), 0, 0), 60)  # the speed that the player sees
    assert app.read_frame("hdr")[64, 50:, 0] == pytest.approx(np.clip(0.5 - X[50:] / 8, 0, 1), abs=0.02)


def test_cut_and_stillness_blur_nothing(shoot):
    app = shoot(MotionBlur(shutter=0.02))
    card(app, RED, 50, -30, 0)
    move(app, app.camera, (0, 0, 0), 60)
    assert set(app.read_frame("hdr")[64, :, 0].tolist()) == {0, 1}
    app.camera[Transform].position = (40 * pixel_at(50), 0, 0)
    app.clock.advance(1 / 60)
    assert set(run(app).read_frame("hdr")[64, :, 0].tolist()) == {0, 1}


def test_slope_through_the_focus_has_no_seams(shoot, hdr):
    app = shoot(DepthOfField(focus_distance=1, f_stop=1), height=3 * SIZE)
    app.world.spawn(Environment(background=GREEN))
    floor = Transform(position=(0, 0, -1), rotation=(15, 0, 8), scale=9)
    app.world.spawn(floor, Mesh(shape="plane"), Material(base_color=RED, unlit=True))
    assert hdr(app)[..., 0] == pytest.approx(1, abs=0.003)


def test_teleport_leaves_no_streak_and_a_second_as_long_does(shoot):
    app = shoot(MotionBlur(shutter=0.02))
    move(app, it := card(app, RED, 50, -30, 0), (0, 0, 0), 60)
    it[Transform].position += (40 * pixel_at(50), 0, 0)
    app.clock.advance(1 / 60)
    assert set(run(app).read_frame("hdr")[64, :, 0].tolist()) == {0, 1}
    it[Transform].position += (40 * pixel_at(50), 0, 0)
    app.clock.advance(1 / 60)
    assert len(set(run(app).read_frame("hdr")[64, :, 0].tolist())) > 10


def test_editors_view_has_no_lens(write, cli):
    scene = write("a.toml", 'kind = "scene"\nentities.camera = { DepthOfField = {}, MotionBlur = {} }')
    assert cli("play", scene, "--edit", "--headless", "--frames", "2", "--width", "200", "--height", "150").status == 0
