"""Fixtures for tests that compute the pixels which they expect."""

import io

import numpy as np
import pytest
from PIL import Image

from cinder import Assets, Camera, Material, Mesh, Transform
from tests.support import run


def png(pixels):
    Image.fromarray(np.asarray(pixels)).save(file := io.BytesIO(), "png")
    return file.getvalue()


@pytest.fixture
def overhead(start):
    """Looks straight down at a grey floor. `app.ground` is the floor's point at each pixel's centre."""

    def overhead(span=8.0, size=64, material=None, **options):
        app = start(width=size, height=size, **options)
        camera = Camera(projection="orthographic", height=span, far=40)
        app.world.spawn(Transform(position=(0, 20, 0), rotation=(-90, 0, 0)), camera, name="camera")
        material = material or Material(base_color=(0.5, 0.5, 0.5), roughness=1)
        app.world.spawn(Transform(scale=100), Mesh(shape="plane"), material, name="floor")
        z, x = ((np.mgrid[:size, :size] + 0.5) / size - 0.5) * span
        app.ground = np.stack([x, 0 * x, z], axis=-1)
        return app

    return overhead


@pytest.fixture
def facing(start):
    """Looks along -Z at the origin from 5 m, with a right angle of view: one metre there is 6.4 pixels."""

    def facing(**options):
        app = start(**options)
        app.world.spawn(Transform(position=(0, 0, 5)), Camera(fov=90), name="camera")
        return app

    return facing


@pytest.fixture
def hdr():
    return lambda app: run(app).read_frame("hdr")[..., :3]


@pytest.fixture
def flat(start):
    """Looks along -Z with no perspective. `app.x` and `app.y` are the world's at each pixel's centre."""

    def flat(span=8.0, size=64, **options):
        app = start(width=size, height=size, **{"pipeline": "cinder:flat"} | options)
        app.world.spawn(Transform(position=(0, 0, 10)), Camera(projection="orthographic", height=span), name="camera")
        down, app.x = ((np.mgrid[:size, :size] + 0.5) / size - 0.5) * span
        app.y, app.assets = -down, app.get(Assets)
        return app

    return flat
