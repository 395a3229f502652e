"""What several test modules share."""

import re
import sys
from pathlib import Path

import numpy as np

from cinder.authoring.validation import validate

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
TERRACE = ROOT / "tests" / "terrace"
NO_RELOADING = {"subsystems.assets.hot_reload": False}
"""For counting lines, since files are looked at by the clock."""


def diagnostics(*paths):
    return list(validate(paths or ["."]).report)


def faults(*paths):
    """Each as `FILE:LINE CODE`."""
    return [f"{d.location.path.name}:{d.location.line} {d.code}" for d in diagnostics(*paths)]


def only_fault(*paths):
    found = diagnostics(*paths)
    assert len(found) == 1, "\n".join(map(str, found))
    return found[0]


def run(app, frames=1):
    app.run(frames)
    return app


def changed_share(first, second, levels=6):
    """The share of pixels in which some channel differs by more than so many 8-bit levels."""
    return float((np.abs(first[..., :3].astype(int) - second[..., :3]).max(axis=-1) > levels).mean())


def lines_of(work):
    """How many lines of Python it runs on this thread."""
    events = []
    sys.settrace(count := lambda _, event, __: events.append(event) or count)
    try:
        work()
    finally:
        sys.settrace(None)
    return events.count("line")


def lines_run(app, ticks=5):
    return lines_of(lambda: app.run(ticks)) / ticks


def fences(page):
    return re.findall(r"^```(\w*) ?([^\n]*)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
