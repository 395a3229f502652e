import pytest

import cinder
from cinder.extend import Gpu


@pytest.fixture
def make():
    """Makes environments, and checks afterwards that each freed what it had on the GPU."""
    made = []

    def make(path="env.toml", **options):
        made.append(cinder.make_env(path, **options))
        return made[-1]

    yield make
    for env in made:
        stages = env._episodes.stages
        apps = [stage.app for stage in stages] + [vars(s)["_viewer"].app for s in stages if "_viewer" in vars(s)]
        gpus = [app.simulation.subsystems.find(Gpu) for app in apps]
        env.close()
        assert [gpu.leaked for gpu in gpus if gpu and gpu.leaked] == []
