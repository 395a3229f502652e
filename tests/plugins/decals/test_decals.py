import numpy as np
import pytest

from cinder import Appearance, Assets, Decal, DirectionalLight, Material, Mesh, Transform

QUARTERS = (
    np.array([[(1, 0, 0, 1), (0, 1, 0, 1)], [(0, 0, 1, 0.5), (1, 1, 1, 0)]]).repeat(16, axis=0).repeat(16, axis=1)
)


@pytest.fixture
def floor(overhead):
    def floor(**options):
        app = overhead(material=Material(base_color=(0.2, 0.2, 0.2), unlit=True), **options)
        app.quarters = app.get(Assets).add_texture("quarters", QUARTERS)
        return app

    return floor


@pytest.mark.parametrize(
    "options",
    [{}, {"pipeline": "cinder:fast"}, {"overrides": {"settings.render.msaa": True}}],
    ids=["forward", "fast", "msaa"],
)
def test_image_lies_in_the_cube_with_its_top_at_minus_z(floor, hdr, options):
    app = floor(**options)
    app.world.spawn(Transform(position=(1, 0.3, 0), scale=(4, 1, 2)), Decal(texture=app.quarters))
    picture, (x, _, z) = hdr(app), app.ground.transpose(2, 0, 1)
    expected = [[(1, 0, 0), (0, 1, 0)], [(0.1, 0.1, 0.6), (0.2, 0.2, 0.2)]]
    assert picture[np.ix_([28, 36], [32, 48])] == pytest.approx(np.array(expected), abs=0.01)
    assert picture[(abs(x - 1) > 2) | (abs(z) > 1)] == pytest.approx(0.2, abs=1e-3)


@pytest.mark.parametrize(("height", "is_painted"), [(0.49, True), (0.5, True), (0.52, False), (-0.52, False)])
def test_only_what_is_inside_is_painted(floor, hdr, height, is_painted):
    app = floor()
    app.world.spawn(Transform(position=(0, height, 0)), Decal(color=(1, 0, 0)))
    assert hdr(app)[32, 32, 0] == pytest.approx(1 if is_painted else 0.2, abs=0.01)


@pytest.mark.parametrize("scale", [(4, 4, 4), (-4, 4, 4)])
def test_camera_inside_the_cube_sees_it_on_a_wall(facing, hdr, scale):
    app = facing()
    app.world.spawn(
        Transform(position=(0, 0, 2), scale=(50, 50, 1)), Mesh(), Material(base_color=(0, 0, 1), unlit=True)
    )
    app.world.spawn(Transform(position=(0, 0, 4), rotation=(90, 0, 0), scale=scale), Decal(color=(1, 0, 0)))
    assert (hdr(app)[..., 0] > 0.5).sum() == 52 * 52  # 2 m at 2.5 m is 25.6 pixels to each side


def test_paint_is_lit_like_a_surface_of_its_colour(overhead, hdr):
    painted, plain = overhead(), overhead(material=Material(base_color=(0.8, 0.3, 0.1), roughness=1))
    painted.world.spawn(Transform(scale=(20, 1, 20)), Decal(color=(0.8, 0.3, 0.1)))
    for app in (painted, plain):
        app.world.spawn(Transform(rotation=(-50, 0, 0)), DirectionalLight(intensity=2))
    assert hdr(painted) == pytest.approx(hdr(plain), abs=0.01)


def test_order_hiding_and_max_angle(floor, hdr):
    app = floor()
    red = app.world.spawn(Transform(), Decal(color=(1, 0, 0), order=1), Appearance())
    blue = app.world.spawn(Transform(rotation=(60, 0, 0)), Decal(color=(0, 0, 1)))
    assert hdr(app)[32, 32] == pytest.approx((1, 0, 0), abs=0.01)
    red[Appearance].visible, blue[Decal].max_angle = False, 75
    assert hdr(app)[32, 32] == pytest.approx((0, 0, 1), abs=0.01)
    blue[Decal].max_angle = 55
    assert hdr(app)[32, 32] == pytest.approx(0.2, abs=0.01)
