"""`hdr` against the formulas of the glTF specification and of KHR_lights_punctual."""

import numpy as np
import pytest

from cinder import Camera, DirectionalLight, Environment, Material, Mesh, PointLight, SpotLight, Transform
from tests.support import changed_share, run

UP = np.array([0, 1.0, 0])


def mirror_albedo(roughness):
    """The share of the light from straight above that white microfacets reflect in one bounce."""
    half = np.sqrt((1 - (share := (np.arange(4000) + 0.5) / 4000)) / (1 + (roughness**4 - 1) * share))
    n_l = np.maximum(2 * half**2 - 1, 0)
    return (2 * n_l / (n_l + np.sqrt(n_l**2 * (1 - roughness**4) + roughness**4))).mean()


def reflected(light, color=0.5, roughness=1.0, metallic=0.0):
    """Appendix B of glTF 2.0 times the cosine, for a floor seen from above and unit vectors towards the light.
    The specular lobes are scaled for later bounces, as in Fdez-Aguera, 2019."""
    half = (light + UP) / np.linalg.norm(light + UP, axis=-1, keepdims=True)
    n_l, n_h, a2 = np.maximum(light[..., 1], 0), half[..., 1], roughness**4
    distribution = a2 / (np.pi * (n_h**2 * (a2 - 1) + 1) ** 2)
    specular = distribution * 0.5 / (n_l + np.sqrt(n_l**2 * (1 - a2) + a2))
    edge = (1 - n_h) ** 5
    fresnel = 0.04 + 0.96 * edge
    gains = [1 / (1 - (f0 + (1 - f0) / 21) * (1 - mirror_albedo(roughness))) for f0 in (0.04, color)]
    dielectric = (1 - fresnel) * color / np.pi + fresnel * specular * gains[0]
    return (dielectric * (1 - metallic) + (color + (1 - color) * edge) * specular * gains[1] * metallic) * n_l


def from_lamp(ground, position, candela, reach):
    offset = np.asarray(position) - ground
    metres = np.linalg.norm(offset, axis=-1)
    return reflected(offset / metres[..., None]) * candela / metres**2 * np.clip(1 - (metres / reach) ** 4, 0, 1)


@pytest.mark.parametrize("pipeline", ["cinder:forward", "cinder:fast"])
def test_plane_under_a_directional_light(overhead, hdr, pipeline):
    app = overhead(pipeline=pipeline)
    sun, floor = app.world.spawn(Transform(), DirectionalLight(intensity=3, shadows=True)), app.world.entity("floor")
    for pitch, roughness, metallic in [(90, 1, 0), (60, 0.5, 0), (8, 0.8, 0), (70, 0.4, 1)]:
        sun[Transform].rotation, floor[Material].roughness, floor[Material].metallic = (
            (-pitch, 30, 0),
            roughness,
            metallic,
        )
        light = np.array([np.cos(np.radians(pitch)), np.sin(np.radians(pitch)), 0])
        assert hdr(app) == pytest.approx(3 * reflected(light, 0.5, roughness, metallic), rel=0.005)  # so no acne


def test_point_light_falls_off_with_the_inverse_square(overhead, hdr):
    app = overhead()
    app.world.spawn(Transform(position=(1, 2, -1)), PointLight(intensity=10, range=1000))
    assert hdr(app)[..., 0] == pytest.approx(from_lamp(app.ground, (1, 2, -1), 10, np.inf), rel=0.005)


def test_spot_light_fades_between_its_cones(overhead, hdr):
    app = overhead()
    placed = Transform(position=(0, 4, 0), rotation=(-90, 0, 0))
    app.world.spawn(placed, SpotLight(intensity=30, range=50, inner_angle=15, outer_angle=35))
    cosine, (inner, outer) = 4 / np.linalg.norm(app.ground - (0, 4, 0), axis=-1), np.cos(np.radians([15, 35]))
    cone = np.clip((cosine - outer) / (inner - outer), 0, 1) ** 2
    assert hdr(app)[..., 0] == pytest.approx(from_lamp(app.ground, (0, 4, 0), 30, 50) * cone, rel=0.01, abs=1e-4)


@pytest.mark.parametrize(("count", "reach", "overfull"), [(256, 1.5, False), (256, 30, True), (9000, 0.4, True)])
def test_clustered_lights_equal_the_sum_over_all(overhead, hdr, count, reach, overfull):
    app, random = overhead(), np.random.default_rng(1)
    app.world.entity("camera")[Transform].position = (0, 3, 0)
    positions, colors = random.uniform((-5, 0.2, -5), (5, 0.45, 5), (count, 3)), random.random((count, 3))
    app.world.spawn_many(count, Transform(position=positions), PointLight(color=colors, range=reach))
    expected = sum(
        from_lamp(app.ground, at, 1, reach)[..., None] * rgb for at, rgb in zip(positions, colors, strict=True)
    )
    assert hdr(app) == pytest.approx(expected, rel=0.01, abs=1e-3)
    assert (app.stats()["counters"]["overfull_clusters"] > 0) == overfull


def test_clusters_lose_no_light_in_a_perspective_view(start, hdr, write):
    """The reference lists nothing, and so leaves every pixel to go through every light."""
    write("none.wgsl", "fn compute(cell: vec3u) { light_clusters[0] = 0u; }")
    write("all.toml", 'kind = "pipeline"\nextends = "cinder:forward"\npasses.assign_lights.shader = "none.wgsl"')
    pictures = []
    for pipeline in ("cinder:forward", "all.toml"):
        app, random = start(width=96, height=54, pipeline=pipeline), np.random.default_rng(2)
        app.world.spawn(Transform(position=(3, 4, 14), look_at=(0, 0, 0)), Camera())
        app.world.spawn(Transform(scale=100), Mesh(shape="plane"))
        for light in (PointLight(range=3), SpotLight(range=6, intensity=5, outer_angle=random.uniform(5, 89, 128))):
            positions = random.uniform((-20, 0.2, -40), (20, 2, 16), (128, 3))
            app.world.spawn_many(128, Transform(position=positions, rotation=random.normal(size=(128, 4))), light)
        pictures.append(hdr(app))
    assert pictures[0].mean() > 0.005
    assert pictures[0] == pytest.approx(pictures[1], rel=0.005, abs=1e-4)


@pytest.mark.parametrize("source", ["ambient", "map"])
def test_white_furnace_neither_gains_nor_loses(start, hdr, write, source):
    write("white.hdr", b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 2 +X 4\n" + bytes([128, 128, 128, 129]) * 8)
    write("bare.toml", 'kind = "pipeline"\nextends = "cinder:forward"\npasses.gtao.when = false')
    app, number = start(width=160, height=96, pipeline="bare.toml"), np.arange(15)
    app.world.spawn(Transform(position=(2, 1, 5)), Camera(projection="orthographic", height=3))
    app.world.spawn(
        Environment(map="white.hdr") if source == "map" else Environment(ambient=(1, 1, 1), background="#ffffff")
    )
    finish = Material(base_color="#ffffff", roughness=number % 5 / 4, metallic=number // 5 / 2)
    places = np.column_stack([number % 5, number // 5, 0 * number])
    app.world.spawn_many(15, Transform(position=places, scale=0.9), Mesh(shape="sphere"), finish)
    assert hdr(app) == pytest.approx(1, abs=0.03)
    assert len(np.unique(app.read_frame("entity_id"))) == 16


def slab(app, height=2.0):
    """A metre square over the origin."""
    return app.world.spawn(Transform(position=(0, height, 0), scale=(1, 0.01, 1)), Mesh())


@pytest.mark.parametrize("pipeline", ["cinder:forward", "cinder:fast"])
def test_sun_shadow_falls_where_geometry_says(overhead, hdr, pipeline):
    app = overhead(pipeline=pipeline, size=128)
    app.world.spawn(Transform(rotation=(-45, -90, 0)), DirectionalLight(shadows=True, shadow_distance=30))
    slab(app)
    dark = hdr(app)[..., 0] < reflected(np.array([-(0.5**0.5), 0.5**0.5, 0])) / 2
    assert app.ground[dark].mean(axis=0) == pytest.approx([2, 0, 0], abs=0.06)
    assert dark.sum() / 16**2 == pytest.approx(1, rel=0.12)


@pytest.mark.parametrize(
    "light", [PointLight(shadows=True), SpotLight(shadows=True, outer_angle=70)], ids=["point", "spot"]
)
def test_lamp_shadow_is_the_projection_of_its_caster(overhead, hdr, light):
    app = overhead(size=128)
    app.world.spawn(Transform(position=(-2, 4, 0), rotation=(-90, 0, 0)), light)
    slab(app)
    dark = (hdr(app)[..., 0] < 1e-4) & (np.abs(app.ground - (1, 0, 0)).max(axis=-1) < 2.5)
    assert app.ground[dark].mean(axis=0) == pytest.approx([2, 0, 0], abs=0.08)
    assert dark.sum() / 16**2 == pytest.approx(4, rel=0.12)


def test_lamp_shadow_is_drawn_again_only_when_something_in_range_moves(overhead):
    app = overhead()
    app.world.spawn(Transform(position=(0, 4, 0)), PointLight(shadows=True, range=6))
    near, far = slab(app), slab(app, 30)

    def draws(moved=None):
        if moved:
            moved[Transform].position[0] += 0.1
        return run(app).stats()["draws"]["light_shadows"]

    assert [count > 0 for count in (draws(), draws(), draws(far), draws(near), draws())] == [
        True,
        False,
        False,
        True,
        False,
    ]


def test_sun_shadow_does_not_crawl_as_the_camera_slides(overhead, hdr):
    app = overhead(overrides={"settings.render.shadow_size": 128})
    app.world.spawn(Transform(rotation=(-50, 25, 0)), DirectionalLight(shadows=True, shadow_distance=30))
    slab(app)
    before = hdr(app)
    app.world.entity("camera")[Transform].position[0] += 8 / 64  # one pixel, and part of a texel
    assert hdr(app)[:, :-1] == pytest.approx(before[:, 1:], abs=2e-3)


def test_occlusion_darkens_ambient_light_only(overhead, hdr):
    app = overhead()
    app.world.spawn(Transform(position=(0, 0.25, 0), scale=(2, 0.5, 2)), Mesh())
    app.world.spawn(Transform(rotation=(-90, 0, 0)), DirectionalLight())
    direct = hdr(app)
    assert direct[32, 41, 0] == pytest.approx(direct[2, 2, 0], rel=0.002)
    app.world.spawn(Environment(ambient=(1, 1, 1)))
    ambient = hdr(app) - direct
    assert ambient[32, 41, 0] < 0.9 * ambient[2, 2, 0]


def test_fog_follows_beer_lambert_through_a_falling_density(overhead, hdr):
    app = overhead(material=Material(base_color=(1, 0, 0), unlit=True))
    app.world.spawn(Environment(fog_color=(0, 0, 1), fog_density=0.2, fog_falloff=0.25))
    clear = np.exp(-0.2 / 0.25 * (1 - np.exp(-0.25 * 20)))
    assert hdr(app)[32, 32] == pytest.approx([clear, 0, 1 - clear], abs=0.002)


def test_highlight_under_a_real_sun_stays_finite(overhead, hdr):
    app = overhead(material=Material(metallic=1, roughness=0))
    app.world.spawn(Transform(rotation=(-90, 0, 0)), DirectionalLight(intensity=100_000))
    assert np.isfinite(hdr(app)).all()
    assert app.read_frame().min() > 240


def test_exposure_multiplies_before_the_neutral_curve(overhead, hdr):
    app = overhead(material=Material(base_color=(0.2, 0.1, 0.05), unlit=True))
    app.world.entity("camera")[Camera].exposure = 2
    assert hdr(app)[32, 32] == pytest.approx([0.2, 0.1, 0.05], rel=0.002)
    assert app.read_frame("ldr")[32, 32, :3] == pytest.approx(np.array([0.4, 0.2, 0.1]) - 0.04, abs=0.004)


def test_sky_is_filtered_again_only_when_the_sun_moves(overhead):
    app = overhead()
    app.world.spawn(Environment(map="sky"))
    sun = app.world.spawn(Transform(rotation=(-60, 0, 0)), DirectionalLight(intensity=3))
    noon = run(app, 2).read_frame()
    assert app.stats()["draws"]["prefilter_reflections"] == 0
    sun[Transform].rotation = (-3, 0, 0)
    assert run(app).stats()["draws"]["prefilter_reflections"] > 0
    assert changed_share(noon, app.read_frame()) > 0.9
