"""A mirror shows what a camera behind it would see."""

import numpy as np
import pytest

from cinder import Camera, DirectionalLight, Environment, Material, Mesh, Transform
from tests.render.references import error_between, error_of, open_reference
from tests.support import run

REFLECTIONS = {"settings.render.reflections": True}
MIRROR = {"base_color": "white", "metallic": 1, "roughness": 0}


def furnished(app):
    """Everything is behind a camera at z = 2 that looks along -Z."""
    world = app.world
    world.spawn(Environment(ambient=(0.2, 0.3, 0.4), background=(0.2, 0.3, 0.4)))
    world.spawn(Transform(rotation=(-50, 160, 0)), DirectionalLight(intensity=3, shadows=True))
    world.spawn(Transform(position=(0, -1.5, 8), scale=(20, 1, 10)), Mesh(), Material(base_color="grey", roughness=1))
    world.spawn(Transform(position=(-2, 0, 6), scale=2), Mesh(), Material(base_color="red", roughness=1), name="box")
    world.spawn(Transform(position=(2, 0.5, 5), scale=2), Mesh(shape="sphere"), Material(base_color="lime", unlit=True))
    return app


@pytest.mark.parametrize("gi", [False, True])
def test_mirror_shows_what_is_behind_the_camera(start, gi):
    app = furnished(
        start(
            overrides=REFLECTIONS | {"settings.render.gi": gi, "settings.render.quality": "medium"}, width=96, height=96
        )
    )
    camera = app.world.spawn(Transform(position=(0, 0, -2), rotation=(0, 180, 0)), Camera())
    direct = run(app, 12).read_frame("hdr")[:, ::-1, :3].astype(float)
    camera[Transform].position, camera[Transform].rotation = (0, 0, 2), (0, 0, 0)
    app.world.spawn(
        Transform(rotation=(90, 0, 0), scale=3), Mesh(shape="plane"), Material(casts_shadows=False, **MIRROR)
    )
    assert error_between(run(app, 12).read_frame("hdr")[..., :3].astype(float), direct) < 0.1


def test_what_moves_leaves_no_trail(start):
    app = furnished(start(overrides=REFLECTIONS, width=96, height=96))
    app.world.spawn(Transform(position=(0, 0, 2)), Camera())
    app.world.spawn(
        Transform(rotation=(90, 0, 0), scale=3), Mesh(shape="plane"), Material(**MIRROR | {"roughness": 0.12})
    )

    def redness():
        red, green = np.moveaxis(app.read_frame("hdr")[40:50, 22:32, :2], 2, 0)
        return (red - green).max()

    app.run(20)
    assert redness() > 0.15
    for _ in range(4):
        app.world.entity("box")[Transform].position += (0, 1, 0)
        app.run_frame()
    assert redness() < 0.01


def test_pane_of_glass_reflects_by_fresnels_share(start, write):
    app = start(overrides=REFLECTIONS)
    app.world.spawn(Transform(position=(0, 0, 2)), Camera(fov=10))
    app.world.spawn(Transform(position=(0, 0, 5), scale=4), Mesh(), Material(base_color=(10, 10, 10), unlit=True))
    write("pane.toml", 'kind = "material"\ntransmission = 1')
    pane = Material(base_color="white", roughness=0, source="pane.toml")
    app.world.spawn(Transform(rotation=(90, 0, 0), scale=3), Mesh(shape="plane"), pane)
    assert run(app, 2).read_frame("hdr")[..., :3] == pytest.approx(10 * 0.04, rel=0.05)


def test_ambient_occlusion_spares_a_polished_floor(overhead, hdr):
    app = overhead(material=Material(base_color="white", metallic=1, roughness=0.1))
    app.world.spawn(Environment(ambient=(1, 1, 1)))
    app.world.spawn(Transform(position=(0, 1, 0), scale=2), Mesh())
    app.world.entity("camera")[Transform].look_at((0, 0, -0.01))
    floor = np.abs(app.ground).max(axis=-1) > 1.2
    assert hdr(app)[floor] == pytest.approx(1, rel=0.02)


def test_reference(shared):
    with open_reference("metal_floor", reflections=True) as app:
        assert error_of(run(app, 8), "metal_floor", "reflection") < 0.15
