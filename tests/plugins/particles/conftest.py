import textwrap

import numpy as np
import pytest

from cinder import Camera, Environment, ParticleEmitter, Transform
from cinder.gfx.subsystem import Gpu
from cinder.plugins.particles.gpu_data import PARTICLE
from tests.plugins.particles.pools import live_pools


@pytest.fixture
def effect(write):
    return lambda keys, name="effect.toml": write(name, f'kind = "particles"\n[emitters.a]\n{textwrap.dedent(keys)}')


@pytest.fixture
def play(start, effect):
    """Plays one emitter at the origin. The camera looks along -Z from 5 m at 8 m of black, with 8 pixels to a metre."""

    def play(keys, *, transform=None, fields=None, environment=None, **options):
        effect(keys)
        app = start(**{"pipeline": "cinder:fast"} | options)
        app.world.spawn(Transform(position=(0, 0, 5)), Camera(projection="orthographic", height=8), name="camera")
        app.world.spawn(Environment(**{"background": (0, 0, 0)} | (environment or {})))
        app.emitter = app.world.spawn(transform or Transform(), ParticleEmitter(effect="effect.toml", **fields or {}))
        return app

    return play


@pytest.fixture
def alive():
    """The living particles as the GPU holds them, oldest first."""

    def alive(app):
        device, found = app.get(Gpu).device, [np.zeros(0, PARTICLE.dtype)]
        for pool in live_pools(app):
            ring = device.read_buffer(pool.particles).view(PARTICLE.dtype)
            found.append(ring[np.arange(pool._oldest, pool._next) % len(ring)])
        particles = np.concatenate(found)
        return particles[particles["age"] < particles["lifetime"]]

    return alive
