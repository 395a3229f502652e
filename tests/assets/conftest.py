import time

import pytest

from cinder.assets import subsystem


@pytest.fixture
def cache(tmp_path_factory, monkeypatch):
    """The folder of an empty cache."""
    monkeypatch.setenv("CINDER_CACHE_DIR", str(folder := tmp_path_factory.mktemp("cache")))
    return folder / "cooked"


@pytest.fixture
def pass_time(monkeypatch):
    """Runs frames while the watcher's clock, which otherwise stands still, moves on."""
    now = [time.monotonic()]
    monkeypatch.setattr(subsystem, "monotonic", lambda: now[0])

    def pass_time(app, seconds=1.0):
        for _ in range(round(seconds / 0.1)):
            app.run_frame()
            now[0] += 0.1
        return app

    return pass_time
