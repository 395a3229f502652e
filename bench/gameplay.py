"""What tweens and a UI from data cost. Name parts to run only those.

    ./run python bench/gameplay.py [tweens] [bars] [rows]

Each pair takes turns in one process.
"""

import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import numpy as np
from rows import Row, in_turns, milliseconds, report

import cinder
from cinder import Component, Transform, fields
from cinder.plugins.tweens.subsystem import Tweens

APPS = ExitStack()
BARS = """grid = { type = "panel", layout = "grid", columns = 40, gap = 1 }
bar = { type = "bar", parent = "grid", each = "Gauge", value = "it.Gauge.level", max = 1000, width = 40, height = 8 }"""
ROWS = """list = { type = "list", width = 400, height = 600 }
row = { type = "text", parent = "list", each = "Gauge", text = "Row {index}: {it.Gauge.level}" }"""


class Gauge(Component):
    level = fields.Int(500)


def tweens() -> Iterator[Row]:
    """The tweens' own system, against numpy that advances, eases and mixes as many positions."""
    count, random = 100_000, np.random.default_rng(0)
    (first, last), seconds = random.random((2, count, 3), np.float32), random.uniform(100, 200, count).astype("f4")
    app = APPS.enter_context(cinder.App(render=False))
    ids = app.world.spawn_many(count, Transform(position=first))
    app.tween(ids, Transform.position, to=last, seconds=seconds, ease="smooth")
    elapsed, places = np.zeros(count, np.float32), first.copy()

    def by_hand() -> None:
        elapsed[:] += 1 / 60
        share = np.minimum(elapsed / seconds, 1)
        places[:] = first + (last - first) * (share * share * (3 - 2 * share))[:, None]

    own, advance = [], Tweens.advance
    with patch.object(Tweens, "advance", lambda *given: own.append(milliseconds(lambda: advance(*given)))):
        tick, theirs = in_turns(61, app.step, by_hand)
    assert np.allclose(app.world.gather(ids, Transform.position), places, atol=1e-4)
    yield Row("100,000 tweens", float(np.median(own)), "numpy", theirs, 3)
    print(f"  the whole tick, which also works out their world transforms: {tick:.1f} ms")


def changing_one(elements: str, count: int) -> Callable[[], None]:
    folder = Path(APPS.enter_context(tempfile.TemporaryDirectory()))
    (folder / "cinder.toml").write_text('kind = "project"\npipeline = "cinder:fast"\nui = "ui.toml"')
    (folder / "ui.toml").write_text(f'kind = "ui"\n[elements]\n{elements}')
    (folder / "scene.toml").write_text('kind = "scene"\nentities.camera = { Transform = {}, Camera = {} }')
    app = APPS.enter_context(cinder.App(folder / "scene.toml", headless=True, width=1280, height=720))
    ids = app.world.spawn_many(count, Gauge())
    app.run(5)

    def frame() -> None:
        app.world.scatter(ids[3:4], Gauge.level, 100 + app.ticks % 900)
        app.run_frame()

    return frame


def compared(work: str, elements: str, count: int) -> Row:
    ours, theirs = in_turns(101, changing_one(elements, count), changing_one(elements, 100), clock=time.thread_time)
    return Row(f"A frame that changes one of {count:,} {work}, CPU", ours, "one of 100", theirs, 2)


def bars() -> Iterator[Row]:
    yield compared("bars", BARS, 1000)


def rows() -> Iterator[Row]:
    yield compared("rows", ROWS, 2000)


if __name__ == "__main__":
    status = 0
    for part in sys.argv[1:] or ("tweens", "bars", "rows"):
        with APPS:
            status |= report(globals()[part]())
    sys.exit(status)
