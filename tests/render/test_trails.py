"""TAA leaves no trail on a noisy wall, whatever has gone from before it, and still settles on that wall."""

import numpy as np
import pytest

from cinder import Assets, Material, Mesh, Transform
from tests.support import run

PIXEL = 10 / 64  # metres, on the wall


@pytest.fixture
def walls(facing):
    """The same scene with TAA and without."""

    def walls(noise, color, z=0.01):
        for taa in (True, False):
            app = facing(overrides={"settings.render.taa": taa, "settings.render.quality": "low"})
            app.get(Assets).add_texture("noise", np.random.default_rng(1).integers(0, 256, noise, np.uint8))
            wall = Material(base_color=(1, 1, 1), texture="memory:noise", unlit=True)
            app.world.spawn(Transform(scale=20, rotation=(90, 0, 0)), Mesh(shape="plane"), wall)
            placed = Transform(position=(-3, 0, z), scale=(1.25, 1.25, 0.01))
            app.block = app.world.spawn(placed, Mesh(), Material(base_color=color, unlit=True))
            yield run(app, 10 if taa else 1)

    return walls


def worst_patch(apps, columns):
    """The largest difference in the mean of 4 by 4 pixels, which smoothing alone hardly changes."""
    first, second = (app.read_frame("hdr")[28:36, columns, :3] for app in apps)
    return np.abs((first - second).reshape(2, 4, -1, 4, 3).mean(axis=(1, 3))).max()


@pytest.mark.parametrize(
    ("noise", "color", "pixels"),
    [((128, 128), (1, 0, 0), 4), ((128, 128, 3), (0.6, 0.6, 0.6), 1), ((128, 128), (1, 0, 0, 0.9), 4)],
    ids=["red", "grey and slow", "blended"],
)
def test_moving_block_leaves_no_trail(walls, noise, color, pixels):
    for app in (apps := list(walls(noise, color))):
        for _ in range(24 // pixels):
            app.block[Transform].position += (pixels * PIXEL, 0, 0)
            app.run_frame()
    assert worst_patch(apps, slice(10, 30)) < 0.08
    if len(noise) == 2:
        red, green = apps[0].read_frame()[:, :31, :2].astype(int).transpose(2, 0, 1)
        assert (red - green).max() < 20


def test_what_a_moving_camera_uncovers_has_no_trail(walls):
    for app in (apps := list(walls((128, 128), (0.6, 0.6, 0.6), z=3))):
        app.block[Transform].position, app.block[Transform].scale = (0, 0, 3), (0.5, 0.5, 0.01)
        for _ in run(app, 4) and range(8):
            app.world.entity("camera")[Transform].position += (PIXEL, 0, 0)
            app.run_frame()
    assert worst_patch(apps, slice(18, 30)) < 0.08


def test_block_that_vanishes_is_gone_at_once(walls):
    for app in (apps := list(walls((128, 128), (0.7, 0.7, 0.7)))):
        app.world.despawn(app.block)
        run(app, 2)
    assert worst_patch(apps, slice(9, 17)) < 0.1


def test_still_noise_does_not_flicker(walls):
    app = next(walls((128, 128), (1, 0, 0)))
    frames = np.array([run(app).read_frame("hdr")[..., 1] for _ in range(16)])[8:]
    assert frames.std(axis=0).mean() < 0.012 and np.percentile(frames.std(axis=0), 99) < 0.04
