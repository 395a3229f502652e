"""The light that fog scatters, against the integral of single scattering."""

import numpy as np
import pytest

from cinder import DirectionalLight, Environment, Material, Mesh, PointLight, SpotLight, Transform
from tests.support import run

BLACK = Material(base_color=(0, 0, 0), unlit=True)
SMALL = {"settings.render.shadow_size": 512, "settings.render.shadow_atlas_size": 1024}
_Y, _X = (np.mgrid[:64, :64] + 0.5 - 32) / 32 * np.array([-1, 1])[:, None, None]
SPANS = np.stack([_X, _Y, -1 + 0 * _X], axis=-1)
"""From the camera through each pixel, for a metre along its axis."""
LENGTHS = np.linalg.norm(SPANS, axis=-1)
RAYS, EYE = SPANS / LENGTHS[..., None], np.array([0, 0, 5])


def phase(cosine, g):
    return (1 - g**2) / (4 * np.pi * (1 + g**2 - 2 * g * cosine) ** 1.5)


def error(got, expected):
    return np.abs(got - expected).sum() / expected.sum()


@pytest.fixture
def misty(facing):
    """A black wall is 10 m from the camera."""

    def misty(settings=None, pipeline="cinder:forward", size=64, **fog):
        app = facing(overrides=SMALL | (settings or {}), pipeline=pipeline, width=size, height=size)
        app.world.spawn(Environment(fog_color=(0, 0, 0), **{"fog_density": 0.1, "fog_scattering": 1} | fog), name="air")
        placed = Transform(position=(0, 0, -5), rotation=(90, 0, 0), scale=40)
        app.world.spawn(placed, Mesh(shape="plane"), BLACK, name="wall")
        return app

    return misty


@pytest.mark.parametrize("options", [{}, {"settings": {"settings.render.msaa": True}}, {"pipeline": "cinder:fast"}])
def test_fog_scatters_a_sun_before_walls_glass_and_the_sky(misty, hdr, options):
    app = misty(fog_scattering=0.8, fog_anisotropy=0.3, **options)
    app.world.spawn(Transform(rotation=(-90, 0, 0)), DirectionalLight(intensity=5))
    full = 5 * 0.8 * phase(RAYS[..., 1], 0.3)
    assert error(hdr(app)[..., 0], full * (1 - np.exp(-0.1 * 10 * LENGTHS))) < 0.01
    placed = Transform(position=(0, 0, 2), rotation=(90, 0, 0), scale=40)
    pane = app.world.spawn(placed, Mesh(shape="plane"), Material(base_color=(0, 0, 0, 0.75), unlit=True))
    assert error(hdr(app)[..., 0], full * (1 - 0.75 * np.exp(-0.3 * LENGTHS) - 0.25 * np.exp(-LENGTHS))) < 0.01
    app.world.despawn([pane, app.world.entity("wall")])
    assert error(hdr(app)[..., 0], full) < 0.01


@pytest.mark.parametrize("falloff", [0, 0.3])
def test_a_roof_with_a_gap_makes_a_shaft(misty, hdr, falloff):
    app = misty(fog_anisotropy=0, fog_falloff=falloff)
    app.world.spawn(Transform(rotation=(-90, 0, 0)), DirectionalLight(intensity=4 * np.pi, shadows=True))
    app.world.spawn_many(2, Transform(position=[(0, 20, 21), (0, 20, -21)], scale=40), Mesh(shape="plane"))

    def clear(metres):
        rise = falloff * SPANS[..., 1] * metres
        return np.exp(-0.1 * metres * LENGTHS * (-np.expm1(-rise) / rise if falloff else 1))

    assert error(hdr(app)[..., 0], clear(4) - clear(6)) < 0.03


def glow(position, fraction, density, g):
    """Of a lamp of one candela. `fraction` says how much of that goes to each offset from it."""
    steps = (np.arange(800) + 0.5) / 800 * 10
    offsets = EYE + SPANS[..., None, :] * steps[:, None] - position
    metres = np.linalg.norm(offsets, axis=-1)
    turned = phase(-(offsets * RAYS[..., None, :]).sum(axis=-1) / metres, g)
    clear = np.exp(-density * (metres + steps * LENGTHS[..., None]))
    return (fraction(offsets, metres) * turned * clear / metres**2).mean(axis=-1) * density * 10 * LENGTHS


def test_a_lamp_in_thin_fog_has_the_closed_form(misty, hdr):
    app, position = misty(fog_density=0.001, fog_anisotropy=0), np.array([0, 7, 0])
    app.world.spawn(Transform(position=position), PointLight(intensity=1e4, range=1000))
    nearest = RAYS @ (position - EYE)
    miss = np.sqrt(((position - EYE) ** 2).sum() - nearest**2)
    angle = np.arctan((10 * LENGTHS - nearest) / miss) + np.arctan(nearest / miss)
    assert error(hdr(app)[..., 0], 1e4 * 0.001 * angle / (4 * np.pi * miss)) < 0.03


def test_a_lamps_glow_is_cut_by_its_cone_and_its_shadow(misty, hdr):
    app, position = misty(fog_anisotropy=0.5, size=192), np.array([0, 7, 0])
    light = SpotLight(intensity=100, range=1000, inner_angle=10, outer_angle=30, shadows=True)
    app.world.spawn(Transform(position=position, rotation=(-90, 0, 0)), light)
    inner, outer = np.cos(np.radians([10, 30]))

    def cone(offsets, metres):
        return np.clip((-offsets[..., 1] / metres - outer) / (inner - outer), 0, 1) ** 2

    assert error(hdr(app)[1::3, 1::3, 0], 100 * glow(position, cone, 0.1, 0.5)) < 0.03
    app.world.spawn(Transform(position=(0, 6.5, 1), scale=2), Mesh(shape="plane"), BLACK)
    half = glow(position, lambda offsets, metres: cone(offsets, metres) * (offsets[..., 2] < 0), 0.1, 0.5)
    assert error(hdr(app)[1::3, 1::3, 0], 100 * half) < 0.05


def test_shafts_do_not_flicker_and_cost_nothing_without_scattering(misty, hdr):
    app = misty(size=192)
    app.world.spawn(Transform(rotation=(-70, 40, 0)), DirectionalLight(intensity=10, shadows=True))
    app.world.spawn(Transform(position=(1, -1, 0)), PointLight(intensity=5))
    slats = np.column_stack([np.arange(-20, 20, 1.5), np.full(27, 12), np.zeros(27)])
    app.world.spawn_many(27, Transform(position=slats, scale=(1, 0.1, 60)), Mesh(), BLACK)
    frames = [hdr(app)]
    assert np.array_equal(hdr(app), frames[0])
    for _ in range(8):
        app.world.entity("camera")[Transform].position += (0.02, 0.01, -0.03)
        frames.append(hdr(app))
    assert np.abs(np.diff(frames, 2, axis=0)).mean() < 0.01 * np.mean(frames)
    app.world.entity("air")[Environment].fog_scattering = 0
    assert not [name for name in run(app).stats()["passes"] if "fog" in name]


def test_the_path_tracer_has_the_same_fog(misty, hdr):
    app = misty(pipeline="cinder:pathtrace", fog_anisotropy=0)
    app.world.spawn(Transform(rotation=(-90, 0, 0)), DirectionalLight(intensity=4 * np.pi))
    assert error(hdr(app)[..., 0], 1 - np.exp(-LENGTHS)) < 0.01
