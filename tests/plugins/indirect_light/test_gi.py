"""Bounced light against closed formulas."""

import numpy as np
import pytest

from cinder import Camera, DirectionalLight, Environment, Material, Mesh, PointLight, Transform
from tests.render.references import error_of, open_reference
from tests.support import run

GI = {"settings.render.gi": True}
MATT = {"roughness": 1, "base_color": (0.5, 0.5, 0.5)}


def shut_in(app, *, thickness=0.02, **material):
    """A room of 4 m a side round the origin, with a camera in it."""
    app.world.spawn(Transform(position=(1, 0.5, 1.5), look_at=(-1, -1, -2)), Camera(fov=80), name="camera")
    for axis, side in np.ndindex(3, 2):
        along = np.eye(3)[axis]
        placed = Transform(position=along * (4 * side - 2), scale=4.5 + along * (thickness - 4.5))
        app.world.spawn(placed, Mesh(), Material(**MATT | material), name=f"wall{axis}{side}")
    return app


def radiance(app, frames):
    return run(app, frames).read_frame("hdr")[..., :3].astype(float)


@pytest.mark.parametrize("albedo", [0.3, 0.7])
def test_glowing_room_has_the_sum_of_all_bounces(start, albedo):
    app = shut_in(start(overrides=GI), base_color=(albedo,) * 3, emissive=(1, 1, 1))
    returned = albedo * 0.96 + 0.025  # with the faint specular reflection of a rough surface
    ratios = radiance(app, 24) * (1 - returned)
    assert ratios.mean() == pytest.approx(1, abs=0.02) and ratios.std() < 0.04


def test_nothing_in_a_sealed_room_is_lit_by_what_is_outside(start):
    app = shut_in(start(overrides=GI))
    app.world.spawn(Environment(ambient=(5, 5, 5)))
    app.world.spawn(
        Transform(position=(0, -2, 0), scale=(30, 0.021, 30)), Mesh(), Material(**MATT)
    )  # through the walls
    app.world.spawn(Transform(position=(-1, -1.5, -1)), Mesh(shape="sphere"), Material(metallic=1, roughness=0.1))
    app.world.spawn(Transform(position=(0.3, -1, -1)), Mesh(), Material(base_color=(1, 1, 1, 0.5)))
    assert radiance(app, 1).max() < 1e-3
    app.settings["render.reflections"] = True
    assert radiance(app, 4).max() < 1e-3
    app.world.despawn(app.world.entity("wall11"))
    assert radiance(app, 8).mean() > 0.3


def test_open_ground_keeps_the_sky_and_a_wall_takes_its_share(overhead):
    """From x metres before a black wall of height h, the share of the sky is (1 + x / sqrt(x^2 + h^2)) / 2."""
    app = overhead(size=96)
    app.world.spawn(Environment(ambient=(1, 1, 1)))
    open_ground = radiance(app, 1)
    app.settings["render.gi"] = True
    assert radiance(app, 1) == pytest.approx(open_ground, rel=2e-3)
    app.world.spawn(
        Transform(position=(-3.5, 1, 0), scale=(1, 2, 400)), Mesh(), Material(base_color="black", unlit=True)
    )
    x = app.ground[0, 16:, 0] + 3
    assert (radiance(app, 48) / open_ground)[:, 16:].mean(axis=(0, 2)) == pytest.approx(
        (1 + x / np.hypot(x, 2)) / 2, abs=0.04
    )


def test_sunlit_ground_lights_what_is_over_it_wherever_that_goes(start):
    """The underside of a small card over a wide floor sees the floor's radiance on every side."""
    app = start(overrides=GI)
    app.world.spawn(Transform(position=(0, 1, 0), rotation=(90, 0, 0)), Camera(fov=20))
    app.world.spawn(Transform(rotation=(-90, 0, 0)), DirectionalLight(intensity=np.pi))
    app.world.spawn(Transform(scale=1000), Mesh(shape="plane"), Material(base_color=(0.8, 0.2, 0.2), roughness=1))
    card = app.world.spawn(Transform(position=(0, 3, 0), scale=(1, 0.01, 1)), Mesh(), Material(**MATT))
    for _ in range(6):
        card[Transform].position += (0.01, 0.02, 0)
        seen = radiance(app, 1)[24:40, 24:40].mean(axis=(0, 1))
    assert seen == pytest.approx(0.505 * (np.array([0.8, 0.2, 0.2]) * 0.96 + 0.025), rel=0.05)


def test_room_goes_dark_with_its_lamp_and_a_frame_read_twice_is_the_same(start):
    app = shut_in(start(overrides=GI))
    lamp = app.world.spawn(Transform(position=(0, 1, 0)), PointLight(intensity=4, range=100))
    lit = radiance(app, 32)
    app.read_frame("entity_id")  # which draws the frame again
    assert np.array_equal(app.read_frame("hdr")[..., :3], lit)
    lamp[PointLight].intensity = 1e-6
    assert radiance(app, 8).mean() < 0.02 * lit.mean()


def test_each_camera_has_its_own_light(start):
    app = shut_in(start(overrides=GI))
    app.world.spawn(Environment(ambient=(1, 1, 1)))
    app.world.entity("camera")[Camera].viewport = (0, 0, 0.5, 1)
    app.world.spawn(Transform(position=(0, 0, 4)), Camera(viewport=(0.5, 0, 0.5, 1)))
    picture = run(app, 3).read_frame()[..., :3]
    assert picture[:, :32].max() == 0 and picture[:, 32:].min() > 150


@pytest.mark.parametrize(
    ("name", "region", "target"), [("cornell", "all", 0.15), ("room", "indoors", 0.25), ("sealed", "all", 0.005)]
)
def test_references(shared, name, region, target):
    with open_reference(name, gi=True) as app:
        assert error_of(run(app, 8), name, region) < target
