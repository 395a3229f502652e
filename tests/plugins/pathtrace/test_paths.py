"""`cinder:pathtrace` against formulas, the rasteriser's direct light, and another path tracer."""

import numpy as np
import pytest

from cinder import Camera, DirectionalLight, Environment, Material, Mesh, PointLight, Transform
from tests.render.references import error_of, open_reference
from tests.support import run

PATHTRACE = {"pipeline": "cinder:pathtrace", "width": 32, "height": 32}
FINISHES = {
    "matt": ({"roughness": 1}, ""),
    "metal": ({"roughness": 0.6, "metallic": 1}, ""),
    "brushed": ({"roughness": 0.3, "metallic": 1}, "anisotropy = 0.7"),
    "coated": ({"roughness": 0.8}, "clearcoat = 1\nclearcoat_roughness = 0.3"),
    "cloth": ({"roughness": 1}, "sheen_color = [1, 1, 1]\nsheen_roughness = 0.6"),
    "film": ({"roughness": 0.4}, "iridescence = 1\nior = 1.8"),
    "crystal": ({"roughness": 0}, "transmission = 1\nthickness = 1"),
    "bubble": ({"roughness": 0}, "transmission = 1"),
}


def radiance(app, frames=1):
    return run(app, frames).read_frame("hdr")[..., :3].astype(float)


def count(app):
    return run(app).read_frame("path_count").flat[0]


def test_white_things_vanish_in_even_light(start, write):
    app = start(**PATHTRACE)
    app.world.spawn(Transform(position=(0, 0, 2)), Camera(fov=25))
    app.world.spawn(Environment(ambient=(1, 1, 1), background=(1, 1, 1)))
    for name, (factors, keys) in FINISHES.items():
        write(f"{name}.toml", f'kind = "material"\n{keys}')
        ball = app.world.spawn(
            Transform(), Mesh(shape="sphere"), Material(base_color="white", source=f"{name}.toml", **factors)
        )
        assert radiance(app, 8).mean() == pytest.approx(1, abs=0.06 if name != "film" else 0.12), name
        app.world.despawn(ball)


def test_direct_light_on_every_finish_is_the_rasterisers(overhead, write):
    apps = [overhead(size=32, pipeline=pipeline) for pipeline in ("cinder:fast", "cinder:pathtrace")]
    for app in apps:
        app.world.spawn(Transform(rotation=(-60, 30, 0)), DirectionalLight(intensity=2))
        app.world.spawn(Transform(position=(1, 4, 0)), PointLight(intensity=20, color="orange"))
    for name in ("matt", "brushed", "coated", "cloth", "film"):
        factors, keys = FINISHES[name]
        write(f"{name}.toml", f'kind = "material"\n{keys}')
        for app in apps:
            app.world.add(app.world.entity("floor"), Material(base_color="teal", source=f"{name}.toml", **factors))
        assert radiance(apps[1], 8) == pytest.approx(radiance(apps[0]), rel=0.03, abs=2e-3), name


def test_a_small_bright_part_of_the_map_is_found_and_casts_a_shadow(overhead, write):
    """A cap of the sky that reaches an angle a from the zenith gives sin(a)^2 of its radiance."""
    rows = np.zeros((64, 128, 4), np.uint8)
    rows[:2] = 200, 200, 200, 136
    write("cap.hdr", b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 64 +X 128\n" + rows.tobytes())
    app = overhead(size=32, pipeline="cinder:pathtrace", material=Material(base_color="white", roughness=1))
    app.world.spawn(Environment(map="cap.hdr"))
    app.world.spawn(Transform(position=(-52, 21, 0), scale=(100, 0.1, 100)), Mesh(), Material(base_color="black"))
    app.world.entity("camera")[Camera].height = 30
    lit = radiance(app, 16)
    assert lit[:, 20:].mean() == pytest.approx(200 * np.sin(np.pi / 32) ** 2, rel=0.12) and lit[:, :6].mean() < 0.01


def test_a_sun_of_one_texel_gives_little_noise(overhead, write):
    rows = np.full((256, 512, 4), (128, 128, 128, 126), np.uint8)
    rows[70, 200] = 200, 200, 200, 143
    write("sun.hdr", b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 256 +X 512\n" + rows.tobytes())
    app = overhead(size=32, pipeline="cinder:pathtrace", material=Material(base_color="white", roughness=1))
    app.world.spawn(Environment(map="sun.hdr"))
    lit, tilt = radiance(app, 8), 70.5 * np.pi / 256
    lux = 200 * 2**7 * (np.pi / 256) ** 2 * np.sin(tilt) * np.cos(tilt)
    assert lit.mean() == pytest.approx(0.125 + lux / np.pi, rel=0.1) and lit.std() < 0.2 * lit.mean()


def test_any_change_starts_it_again_and_nothing_else_does(start):
    app = start(**PATHTRACE)
    camera = app.world.spawn(Transform(position=(0, 0, 4)), Camera())
    box, lamp = (
        app.world.spawn(Transform(), Mesh(), Material()),
        app.world.spawn(Transform(position=(2, 2, 2)), PointLight()),
    )
    unseen = app.world.spawn(Transform())
    changes = [
        lambda: setattr(camera[Camera], "fov", 50),
        lambda: setattr(box[Transform], "position", (0.1, 0, 0)),
        lambda: setattr(box[Material], "roughness", 0.2),
        lambda: setattr(lamp[PointLight], "intensity", 2),
        lambda: app.resize(40, 24),
        lambda: app.world.despawn(box),
    ]
    count(app)
    for change in changes:
        change()
        assert count(app) == 1
        unseen[Transform].position += (1, 0, 0)
        camera[Camera].exposure *= 2
        assert (count(app), count(app)) == (2, 3)


def test_what_is_seen_first_has_its_materials_shader(start, write):
    write(
        "green.wgsl",
        "fn surface(in: Fragment, s: Surface) -> Surface { var r = s; r.base_color = vec4f(0, 1, 0, 1); return r; }",
    )
    write("green.toml", 'kind = "material"\nshader = "green.wgsl"\nspecular = 0')
    app = start(**PATHTRACE)
    app.world.spawn(Transform(position=(0, 0, 1)), Camera())
    app.world.spawn(Transform(), DirectionalLight(intensity=np.pi))
    app.world.spawn(Transform(), Mesh(), Material(source="green.toml"))
    assert radiance(app).mean(axis=(0, 1)) == pytest.approx([0, 1, 0], abs=0.01)


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("name", "region", "frames", "target"),
    [
        ("glass", "centre", 12, 0.1),
        ("metal_floor", "reflection", 16, 0.1),
        ("sealed", "all", 2, 0.001),
        slow("cornell", "all", 256, 0.1),
        slow("room", "indoors", 256, 0.1),
    ],
)
def test_references(shared, name, region, frames, target):
    with open_reference(name, times=1, pipeline="cinder:pathtrace") as app:
        assert error_of(run(app, frames), name, region) < target
