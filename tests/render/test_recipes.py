"""The drawing recipes do what the manual says. `test_docs.py` runs their commands."""

import numpy as np
import pytest

from cinder import Transform
from cinder.core.math3d import linear_to_srgb
from cinder.extend import Gpu
from tests.render.gallery import write_recipe
from tests.support import changed_share, run


@pytest.fixture
def recipe(start, tmp_path):
    return lambda name, **options: start(write_recipe(name, tmp_path), **{"width": 160, "height": 90} | options)


def test_crate_lands_on_the_voxel_under_it(recipe):
    top = np.ceil(3.5 + 2 * np.sin(10 / 3) * np.cos(11 / 4))
    assert run(recipe("voxels", render=False), 120).world.entity("crate")[Transform].position[1] == pytest.approx(
        top + 0.5, abs=0.02
    )


def test_grass_bends_near_the_ball_alone_and_everywhere_to_the_wind(recipe):
    app = recipe("grass", overrides={"settings.wind": 0})
    ball = app.world.entity("ball")
    ball[Transform].scale = 0
    bent = run(app).read_frame("linear_depth")
    ball[Transform].position = (50, 0, 0)
    moved = abs((straight := run(app).read_frame("linear_depth")) - bent) > 1e-3
    assert moved[35:55, 65:95].mean() > 0.5 and not moved[:, :10].any()
    app.settings["wind"] = 0.3
    assert (abs(run(app).read_frame("linear_depth") - straight)[50:, :10] > 1e-3).mean() > 0.5


def test_grading_interpolates_its_table(recipe, tmp_path):
    graded, plain = (
        run(recipe("grading", overrides={"settings.render.msaa": True}, pipeline=each))
        for each in (None, "cinder:forward")
    )
    table = np.loadtxt(tmp_path / "film.cube", skiprows=1).reshape(2, 2, 2, 3)
    r, g, b = (
        np.dstack([1 - each, each]) for each in linear_to_srgb(plain.read_frame("ldr")[..., :3]).transpose(2, 0, 1)
    )
    assert graded.read_frame()[..., :3] / 255 == pytest.approx(
        np.einsum("yxb,yxg,yxr,bgrc->yxc", b, g, r, table), abs=0.02
    )


def test_fog_remembers_where_the_scouts_have_been(recipe):
    explored = run(recipe("fog", width=32, height=32), 60).read_frame("explored")
    assert explored[128 + 4 * 4, 128 + 4 * np.array([0, -8, 9])].tolist() == [[1, 1], [0, 1], [0, 0]]


def test_only_the_minimap_shows_the_marker(recipe):
    app = run(recipe("minimap"))
    eye, chart = ({*app.world.entity_at(app.read_frame("entity_id", camera=each)).flat} for each in ("eye", "map"))
    marker, player = (app.world.entity(each).id for each in ("marker", "player"))
    assert marker in chart - eye and player in eye - chart


def test_weapon_shows_in_front_of_a_nearer_wall(recipe):
    app = run(recipe("weapon"))
    barrel = app.world.entity_at(app.read_frame("entity_id", camera="hands")) == app.world.entity("barrel").id
    world, weapon = (app.read_frame("linear_depth", camera=each)[barrel] for each in ("eye", "hands"))
    assert barrel.sum() > 5 and (world < weapon).all()
    assert changed_share(app.read_frame()[barrel], app.read_frame(camera="eye")[barrel], levels=30) > 0.8


def test_boids_fly_at_their_speed_with_nothing_uploaded(recipe):
    app = run(recipe("boids", width=32, height=32), 2)
    before, uploaded = app.read_frame("boids"), app.get(Gpu).device.uploaded_bytes
    after = run(app).read_frame("boids")
    assert np.linalg.norm(after["position"] - before["position"], axis=1) == pytest.approx(
        np.full(100_000, 14 / 60), abs=1e-4
    )
    assert app.get(Gpu).device.uploaded_bytes - uploaded < 100_000
