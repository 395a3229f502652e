"""Glass against Snell's, Fresnel's and Beer's laws."""

import numpy as np
import pytest

from cinder import Assets, Camera, DirectionalLight, Environment, Material, Mesh, Transform
from tests.render.references import FOLDER, error_of, open_reference
from tests.support import run

WHITE = (1, 1, 1)
WALL = 2.0  # metres behind the origin


@pytest.fixture
def glass(write):
    def glass(app, shape="cube", keys="", *, color=WHITE, roughness=0, **placed):
        source = write(
            f"glass{len(app.world.query('Mesh').entities)}.toml", f'kind = "material"\ntransmission = 1\n{keys}'
        )
        material = Material(source=str(source), base_color=color, roughness=roughness)
        return app.world.spawn(Transform(**placed), Mesh(shape=shape), material)

    return glass


def card(app, color, **placed):
    return app.world.spawn(Transform(**placed), Mesh(shape="cube"), Material(base_color=color, unlit=True))


def ramp(app):
    """A wall whose red is 0.5 + x / 8, and whose green is 1."""
    corners = np.array([[-4, -4, -WALL], [4, -4, -WALL], [4, 4, -WALL], [-4, 4, -WALL]], np.float32)
    colors = np.column_stack([0.5 + corners[:, 0] / 8, np.ones((4, 3))])
    app.get(Assets).add_mesh("ramp", corners, [0, 1, 2, 0, 2, 3], colors=colors)
    app.world.spawn(Transform(), Mesh(source="memory:ramp"), Material(base_color=WHITE, unlit=True))


def seen_x(pixels):
    return (pixels[..., 0] / pixels[..., 1] - 0.5) * 8


@pytest.mark.parametrize(("ior", "degrees"), [(1.5, 40), (2.2, -25)])
def test_slab_shifts_and_absorbs_by_the_path_within_it(flat, glass, hdr, ior, degrees):
    ramp(app := flat())
    keys = f"ior = {ior}\nthickness = 0.01\nattenuation_color = [1, 1, 0.5]\nattenuation_distance = 0.8"
    glass(app, "cube", keys, scale=(4, 4, 1), rotation=(0, degrees, 0))
    outer = np.radians(degrees)
    inner = np.arcsin(np.sin(outer) / ior)
    path, pixel = 1 / np.cos(inner), hdr(app)[32, 32]
    assert seen_x(pixel) == pytest.approx(app.x[32, 32] - path * np.sin(outer - inner), abs=0.02)
    assert pixel[2] / pixel[1] == pytest.approx(0.5 ** (path / 0.8), rel=0.02)
    reflectance = (
        (np.sin(outer - inner) / np.sin(outer + inner)) ** 2 + (np.tan(outer - inner) / np.tan(outer + inner)) ** 2
    ) / 2
    assert pixel[1] == pytest.approx((1 - reflectance) ** 2, abs=0.025)


def test_ball_is_a_lens(facing, glass, hdr):
    ramp(app := facing(width=96, height=96))
    app.world.entity("camera")[Camera].fov = 40
    glass(app, "sphere", "thickness = 1\nior = 1.4", scale=2)
    heading = np.arctan(((np.arange(30, 66) + 0.5) / 48 - 1) * np.tan(np.radians(20)))
    outer = np.arcsin(5 * np.sin(heading))
    inner = np.arcsin(np.sin(outer) / 1.4)
    leaving, round_the_ball = heading - 2 * (outer - inner), outer - heading + np.pi - 2 * inner
    expected = np.sin(round_the_ball) + np.tan(leaving) * (WALL + np.cos(round_the_ball))
    assert seen_x(hdr(app)[48, 30:66]) == pytest.approx(expected, abs=0.04)


@pytest.mark.parametrize("options", [{}, {"overrides": {"settings.render.msaa": True}}, {"pipeline": "cinder:forward"}])
def test_panes_tint_all_that_is_behind_them_and_nothing_before(flat, glass, hdr, options):
    card(app := flat(**options), WHITE, position=(0, 0, -5), scale=(9, 9, 1))
    card(app, (0, 0, 0, 0.5), position=(-2, 2, -3))
    card(app, (0, 1, 0, 0.5), position=(2, 2, 3))
    glass(app, color=(0.5, 1, 1), position=(0, -2, -2), scale=(1, 1, 0.1))
    pane = glass(app, color=(1, 0.5, 1), scale=(7, 7, 0.1))
    pixels, tinted = hdr(app), 0.96 * np.array([1, 0.5, 1])
    assert pixels[32, 32] == pytest.approx(tinted, abs=0.005)
    assert pixels[16, 16] == pytest.approx(tinted / 2, abs=0.005)
    assert pixels[16, 48] == pytest.approx(tinted / 2 + (0, 0.5, 0), abs=0.005)
    assert pixels[48, 32] == pytest.approx(tinted * 0.96 * (0.5, 1, 1), abs=0.005)
    assert app.world.entity_at(app.read_frame("entity_id")[32, 32]) == pane
    assert app.read_frame("linear_depth")[32, 32] == pytest.approx(9.95)


def test_rough_glass_blurs_more_what_is_further_behind_it(flat, glass, hdr):
    edge = card(app := flat(), WHITE, position=(5, 0, -1), scale=(10, 10, 0.1))
    card(app, (0, 0, 0), position=(0, 0, -1.01), scale=(10, 10, 0.1))
    pane = glass(app, roughness=0.3, scale=(9, 9, 0.1))
    widths = []
    for metres in (1, 4):
        pane[Transform].position = (0, 0, metres + edge[Transform].position[2])
        row = hdr(app)[32, :, 0]
        widths.append(np.ptp(np.interp([0.25, 0.75], row / row[-1], app.x[32])))
    quartile = 0.577 * 2 * 0.3**2  # of GGX's slopes along one axis, which the mirrored lobe doubles
    assert widths[1] == pytest.approx(2 * quartile * 4, rel=0.3) and widths[0] < widths[1] / 2.5


@pytest.mark.parametrize("shape", ["cube", "plane"])
def test_water_absorbs_down_to_what_lies_in_it(overhead, glass, hdr, shape):
    app = overhead(material=Material(base_color=WHITE, unlit=True))
    keys = "thickness = 9\nior = 1.33\nattenuation_color = [0.5, 1, 1]\nattenuation_distance = 1"
    glass(app, shape, keys, position=(0, 2 * (shape == "plane"), 0), scale=(6, 4, 6))
    card(app, WHITE, position=(2, 0.5, 0))
    pixels = hdr(app)
    assert (pixels[32, [32, 48], 0] / pixels[32, [32, 48], 1]).tolist() == pytest.approx([0.25, 0.5], abs=0.01)


def test_clear_glass_vanishes_in_even_light_and_fog(facing, glass, hdr):
    (app := facing()).world.spawn(Environment(ambient=WHITE, background=WHITE, fog_color=WHITE, fog_density=0.2))
    glass(app, "cube", "thickness = 1", scale=3, rotation=(20, 35, 0))
    assert hdr(app) == pytest.approx(1, abs=0.03)


def test_glass_of_a_camera_that_draws_over_another_shows_that_one(flat, glass):
    card(app := flat(), (0, 1, 0), position=(0, 0, -5), scale=(9, 9, 1))
    over = Camera(projection="orthographic", clear="depth", order=1)
    app.world.spawn(Transform(position=(100, 0, 10)), over)
    glass(app, position=(100, 0, 0), scale=3)
    assert run(app).read_frame()[32, 32, :3].tolist() == pytest.approx([0, 250, 0], abs=3)


def test_scene_runs_the_glass_passes_only_while_it_has_glass(flat, glass):
    pane = glass(app := flat())
    assert "refract" in run(app).stats()["passes"]
    app.world.despawn(pane)
    assert not [name for name in run(app).stats()["passes"] if "glass" in name or name == "refract"]


def test_shadow_of_glass_has_the_color_that_it_lets_through(overhead, glass, hdr):
    app = overhead()
    app.world.spawn(Transform(rotation=(-45, 0, 0)), DirectionalLight(shadows=True))
    lit = hdr(app)
    dim = "thickness = 1\nattenuation_color = [0.9, 0.5, 0.1]\nattenuation_distance = 0.1"
    for x, keys in ((-2, ""), (2, dim)):
        glass(app, "cube", keys, position=(x, 4, 2), scale=(2, 0.1, 2))
    assert (hdr(app) / lit)[16, [16, 48]] == pytest.approx(0.96 * np.array([WHITE, (0.855, 0.475, 0.095)]), abs=0.02)


@pytest.mark.skipif(not FOLDER.exists(), reason="../shared is absent")
def test_ball_matches_the_path_traced_reference():
    with open_reference("glass") as app:
        assert error_of(run(app), "glass", "centre") < 0.05
