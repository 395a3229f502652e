import pytest


@pytest.fixture
def drive(monkeypatch):
    """`drive(app)` is a `Driver`."""
    from tests.plugins.overlay.driver import Driver

    return lambda app: Driver(app, monkeypatch)
