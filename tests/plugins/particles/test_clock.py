"""Particles far into a game, and across a save."""

import numpy as np
import pytest

from cinder import ParticleEmitter, Particles
from tests.support import run

MONTH = 30 * 86_400 * 60  # ticks


@pytest.mark.parametrize("ticks", [2**22 - 5, MONTH])  # the first is just before the GPU's clock wraps
def test_stream_is_as_steady_far_on(play, alive, ticks):
    app = play("rate = 120\nlifetime = 0.105\nburst = 9", fields={"age": ticks})
    app.get(Particles)._ticks = ticks
    for _ in range(10):
        assert np.sort(alive(run(app))["age"]) == pytest.approx(np.arange(13) / 120, abs=1e-4)
    assert app.emitter[ParticleEmitter].age == ticks + 10


@pytest.mark.parametrize("tick", [1, 4, 12])
def test_new_run_has_the_saved_particles_and_no_second_burst(play, start, alive, tick):
    app = run(play("rate = 60\nlifetime = 0.11\nburst = 100"), tick)
    app.save("save.cscene")
    loaded = start("save.cscene", pipeline="cinder:fast")
    for _ in range(4):
        ages = [np.sort(alive(run(each))["age"]) for each in (app, loaded)]
        assert ages[1] == pytest.approx(ages[0], abs=1e-4)
    assert loaded.stats()["state_hash"] == app.stats()["state_hash"]
