import pytest

from cinder.plugins.physics.libraries import installed

collect_ignore = [] if "jolt" in installed() else ["test_jolt.py"]


@pytest.fixture
def app(start):
    return start(render=False)


@pytest.fixture
def layered(start):
    layers = {"ghost": {"ignores": ["default", "ghost"]}, "net": {}}
    return start(render=False, overrides={"subsystems.physics.layers": layers})
