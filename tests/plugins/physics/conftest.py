"""Every test here runs on each backend that is installed, unless it is marked `rapier_only`."""

import pytest

from cinder.plugins.physics.libraries import installed


def pytest_generate_tests(metafunc):
    if "backend" in metafunc.fixturenames:
        names = ["rapier"] if metafunc.definition.get_closest_marker("rapier_only") else list(installed())
        metafunc.parametrize("backend", names)


@pytest.fixture
def start(start, backend, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # for saves

    def on_backend(*scene, overrides=None, **options):
        return start(*scene, overrides={"subsystems.physics.backend": backend} | (overrides or {}), **options)

    on_backend.plainly = start
    return on_backend


@pytest.fixture
def app(start):
    return start(render=False)


@pytest.fixture
def layered(start):
    layers = {"ghost": {"ignores": ["default", "ghost"]}, "net": {}}
    return start(render=False, overrides={"subsystems.physics.layers": layers})
