"""Every light shines and is blocked, however many there are and whatever blocks them."""

import numpy as np
import pytest

import cinder
from cinder import Appearance, Camera, DirectionalLight, Material, Mesh, PointLight, SpotLight, Transform
from tests.render.references import FOLDER, error_of, open_reference
from tests.render.test_lighting import from_lamp, reflected, slab
from tests.support import run

SMALL = {"settings.render.shadow_size": 512, "settings.render.shadow_atlas_size": 2048}


def roof(app, height=21.0, shape="plane", **material):
    """Over the whole floor. At its usual height it is above the camera too."""
    placed = Transform(position=(0, height, 0), scale=(300, 0.1, 300))
    return app.world.spawn(placed, Mesh(shape=shape), Material(**material))


def test_every_sun_shines(overhead, hdr):
    app, pitches = overhead(), np.linspace(20, 90, 64)
    turns = np.column_stack([-pitches, 7 * pitches, 0 * pitches])
    for turn in turns:
        app.world.spawn(Transform(rotation=turn), DirectionalLight())
    towards = np.column_stack([np.cos(np.radians(pitches)), np.sin(np.radians(pitches)), 0 * pitches])
    assert hdr(app) == pytest.approx(reflected(towards).sum(), rel=0.005)
    app.world.spawn(DirectionalLight(), Transform())
    with pytest.raises(cinder.CinderError, match="65 directional lights shine; the limit is 64"):
        run(app)


@pytest.mark.parametrize("count", [3, 16])
def test_each_sun_casts_its_own_shadow(overhead, hdr, count):
    app, yaws = (
        overhead(size=96, span=12, overrides={"settings.render.shadow_size": 1024}),
        np.arange(count) * 360 / count,
    )
    for yaw in yaws:
        app.world.spawn(Transform(rotation=(-45, yaw, 0)), DirectionalLight(shadows=True))
    app.world.spawn(Transform(rotation=(-45, 0, 0)), DirectionalLight(intensity=2))
    slab(app, 4.5)
    lit = hdr(app)[..., 0] / reflected(np.array([0.5**0.5, 0.5**0.5, 0]))
    columns, rows = (((6 - 4.5 * each(np.radians(yaws))) * 8).astype(int) for each in (np.sin, np.cos))
    assert lit[rows, columns] == pytest.approx(count + 1, abs=0.1)
    assert lit[2, 2] == pytest.approx(count + 2, abs=0.1)


def test_a_roof_blocks_every_lamp_as_their_number_grows_and_falls(overhead, hdr):
    app, random = overhead(overrides=SMALL), np.random.default_rng(0)
    app.world.entity("camera")[Transform].position = (0, 0.9, 0)
    cover, places, lamps = roof(app, 1), np.zeros((0, 3)), []
    for count in (14, 1, 60):
        new = random.uniform((-4, 1.02, -4), (4, 3, 4), (count, 3))
        lamps.append(app.world.spawn_many(count, Transform(position=new), PointLight(shadows=True, range=6)))
        places = np.concatenate([places, new])
        assert hdr(app).max() < 1e-4
    cover[Material].casts_shadows = False
    assert hdr(app)[..., 0] == pytest.approx(sum(from_lamp(app.ground, at, 1, 6) for at in places), rel=0.01)
    cover[Material].casts_shadows = True
    app.world.despawn(lamps[2])
    assert hdr(app).max() < 1e-4
    assert app.stats()["counters"]["lights_without_shadows"] == 0


@pytest.mark.parametrize(
    ("light", "count", "message"),
    [("PointLight", 267, "1,602 tiles"), ("SpotLight", 1601, "1,601 tiles"), ("DirectionalLight", 17, "limit is 16")],
)
def test_a_scene_with_too_many_shadows_is_refused(light, count, message):
    lamps = {f"lamp{number}": {light: {"shadows": True}} for number in range(count)}
    with pytest.raises(cinder.ManifestError, match=message):
        cinder.App({"entities": lamps}, render=False).close()
    lamps["lamp0"]["Appearance"] = {"visible": False}
    cinder.App({"entities": lamps}, render=False).close()


def test_a_wide_spot_is_blocked_out_to_its_rim(overhead, hdr):
    app = overhead(span=40, overrides=SMALL)
    app.world.entity("camera")[Transform].position = (0, 0.4, 0)
    placed = Transform(position=(0, 1, 0), rotation=(-90, 0, 0))
    app.world.spawn(placed, SpotLight(shadows=True, intensity=1e4, range=100, inner_angle=89, outer_angle=90))
    assert hdr(app).min() > 0.01
    roof(app, 0.7)
    assert hdr(app).max() < 1e-4


@pytest.mark.parametrize("light", [DirectionalLight(shadows=True), PointLight(shadows=True, range=100, intensity=900)])
def test_a_blended_surface_blocks_what_its_alpha_covers(overhead, hdr, light):
    app = overhead(overrides=SMALL)
    app.world.spawn(Transform(position=(1, 30, 0), rotation=(-70, 20, 0)), light)
    bare, cover = hdr(app), roof(app, shape="cube", base_color=(0, 0, 0, 0.99))
    for alpha in (0.99, 0.8, 0.5, 0.3, 0.0):
        cover[Material].base_color = (0, 0, 0, alpha)
        passing = hdr(app) / bare
        assert passing == pytest.approx(1 - alpha, abs=0.035)
        assert np.ptp(passing) < 0.01  # no pattern shows
    cover[Material].base_color = (0, 0, 0, 0.5)
    app.world.add(roof(app, 23).id, Appearance(tint=(1, 1, 1, 0.5)))
    assert hdr(app) / bare == pytest.approx(0.25, abs=0.01)


@pytest.mark.parametrize(("height", "slope"), [(12, 0), (300, 0), (12, 15)])
def test_an_orthographic_picture_is_the_same_from_any_distance(start, hdr, height, slope):
    app, size = start(width=96, height=64, overrides=SMALL), height / 12
    camera = app.world.spawn(Transform(), Camera(projection="orthographic", height=height, far=5000))
    sun = app.world.spawn(Transform(rotation=(-40, 100, 0)), DirectionalLight())
    app.world.spawn(Transform(rotation=(slope, 45, 0), scale=1000 * size), Mesh(shape="plane"))
    places = np.array([(-6, 1, -6), (0, 1, 0), (6, 1, 6)]) * np.float64(size)
    places[:, 1] -= places[:, 0] * 2**0.5 * np.tan(np.radians(slope))
    places *= 1 - slope / 50
    app.world.spawn_many(3, Transform(position=places, scale=2 * size), Mesh())

    def seen_from(metres):
        camera[Transform].position = [metres] * 3
        camera[Transform].look_at((0, 0, 0))
        return hdr(app)[..., 0]

    unshadowed, sun[DirectionalLight].shadows = seen_from(10 * size), True
    near = seen_from(10 * size)
    assert all((part > 0.05).sum() > 20 for part in np.array_split(unshadowed - near, 3))
    for metres in (50 * size, 2000):
        assert np.mean(np.abs(seen_from(metres) - near) > 0.01) < 0.002


def past_edge(share):
    """The part of a disc beyond a line, which is this share of the radius from its middle."""
    share = np.clip(share, -1, 1)
    return (np.arccos(share) - share * np.sqrt(1 - share**2)) / np.pi


def awning(app, height):
    """Over the floor's negative X."""
    return app.world.spawn(Transform(position=(-50, height, 0), scale=100), Mesh(shape="plane"))


def test_a_suns_penumbra_widens_with_the_distance_from_its_caster(overhead, hdr):
    app = overhead(span=4, overrides=SMALL)
    app.world.entity("camera")[Transform].position = (0, 0.5, 0)
    sun = app.world.spawn(Transform(rotation=(-90, 0, 0)), DirectionalLight(shadows=True))
    bare, cover = hdr(app), awning(app, 1)
    for height, angle in [(1, 20), (4, 3), (4, 20), (60, 0.53), (30, 2)]:
        cover[Transform].position[1], sun[DirectionalLight].angle = height, angle
        expected = past_edge(-app.ground[..., 0] / (height * np.tan(np.radians(angle / 2))))
        assert (hdr(app) / bare)[..., 0] == pytest.approx(expected, abs=0.06)


@pytest.mark.skipif(not FOLDER.exists(), reason="the references are absent")
def test_a_soft_shadow_is_like_a_path_tracers():
    with open_reference("soft_shadow") as app:
        app.world.entity("sun")[DirectionalLight].angle = 3
        assert error_of(run(app), "soft_shadow", "far") < 0.15


@pytest.mark.parametrize("kind", [PointLight, SpotLight])
def test_a_lamps_penumbra_is_its_disc_as_seen_past_the_edge(overhead, hdr, kind):
    app = overhead(span=3, overrides=SMALL)
    app.world.entity("camera")[Transform].position = (0, 0.5, 0)
    lamp = app.world.spawn(Transform(position=(0, 6, 0), rotation=(-90, 0, 0)), kind(shadows=True, intensity=30))
    bare, cover = hdr(app), awning(app, 1)
    for height, radius in [(3, 0.3), (1.5, 0.6), (4.5, 0.2)]:
        cover[Transform].position[1], lamp[kind].radius = height, radius
        expected = past_edge(-app.ground[..., 0] / (radius * height / (6 - height)))
        assert (hdr(app) / bare)[..., 0] == pytest.approx(expected, abs=0.06)


def test_wide_lights_leave_open_ground_and_the_middle_of_a_blended_shadow_even(facing, hdr):
    app = facing(overrides=SMALL)
    app.world.spawn(Transform(position=(0, -1, 0), rotation=(10, 0, 15), scale=60), Mesh(shape="plane"))
    sun = app.world.spawn(Transform(rotation=(-40, 50, 0)), DirectionalLight())
    lamp = app.world.spawn(Transform(position=(2, 3, 0)), PointLight(intensity=5))
    bare = hdr(app)
    sun[DirectionalLight].shadows, sun[DirectionalLight].angle = True, 8
    lamp[PointLight].shadows, lamp[PointLight].radius = True, 0.5
    assert hdr(app) == pytest.approx(bare, rel=0.01, abs=1e-3)
    roof(app, 12, base_color=(0, 0, 0, 0.75))
    lamp[PointLight].intensity, sun[DirectionalLight].shadows = 0, False
    bare, sun[DirectionalLight].shadows = hdr(app), True
    assert hdr(app)[44:] == pytest.approx(bare[44:] / 4, rel=0.02)


def test_contact_shadows_show_what_is_too_small_for_the_map(start, hdr):
    app = start(width=96, height=96, overrides={"settings.render.shadow_size": 64})
    app.world.spawn(Transform(position=(0, 1, 0), rotation=(-90, 0, 0)), Camera(projection="orthographic", height=0.96))
    app.world.spawn(Transform(scale=100), Mesh(shape="plane"))
    app.world.spawn(Transform(position=(0, 0.05, 0), scale=0.1), Mesh(), Material(casts_shadows=False))
    app.world.spawn(Transform(rotation=(-45, -90, 0)), DirectionalLight(shadows=True))
    bare = hdr(app)[..., 0]
    assert "contact_shadows" not in app.stats()["passes"]
    app.settings["render.contact_shadows"] = True
    rows, columns = np.nonzero(hdr(app)[..., 0] < bare / 2)
    assert (rows.min(), rows.max(), columns.min()) == (43, 52, 53)
    assert columns.max() == pytest.approx(62, abs=2)
