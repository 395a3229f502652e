import textwrap
import time
from pathlib import Path

import pytest

from cinder.assets import subsystem
from tests.app.reloading.kinds import quick_pipeline


@pytest.fixture
def notice(monkeypatch):
    """Runs frames while the watch's clock, which otherwise stands still, moves on far enough for an edit to count."""
    now = [time.monotonic()]
    monkeypatch.setattr(subsystem, "monotonic", lambda: now[0])

    def notice(app, frames=4, step=0.3):
        for _ in range(frames):
            now[0] += step
            app.run_frame()
        return app

    return notice


@pytest.fixture
def edit(notice):
    """Replaces some text in a file, and lets the App see it."""

    def edit(app, name, old, new):
        text = Path(name).read_text()
        assert old in text
        Path(name).write_text(text.replace(old, new))
        return notice(app)

    return edit


@pytest.fixture
def game(write, start, notice):
    """Starts a project with no GPU. `systems` are tables of the schedule, and `logic` is its module of code."""

    def game(scene="", logic="", systems="", project="", render=False, **options):
        write("logic.py", "from cinder import *\n" + textwrap.dedent(logic))
        write("schedule.toml", 'kind = "schedule"\nextends = "cinder:schedule"\n[systems]\n' + textwrap.dedent(systems))
        write("scene.toml", 'kind = "scene"\n[entities]\n' + textwrap.dedent(scene))
        head = 'kind = "project"\ncode = ["logic"]\nschedule = "schedule.toml"\n'
        write("cinder.toml", head + textwrap.dedent(project))
        return start("scene.toml", render=render, pipeline=quick_pipeline(write, render), **options)

    return game


@pytest.fixture
def shown():
    """The text of the faults that are on screen."""
    return lambda app: "\n".join(fault.text for fault in app.simulation.subsystems.faults)
