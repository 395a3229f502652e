import gc
import sys
import threading
import tracemalloc
from pathlib import Path

import pytest

from cinder.gfx import wgsl
from cinder.text.font import Font
from tests.app.reloading.kinds import KINDS


def reads(number):
    return pytest.approx(number, abs=0.1)


@pytest.mark.parametrize("name", KINDS)
def test_edit_shows_and_a_fault_keeps_the_last_good_version_until_it_is_mended(
    name, start, write, notice, shown, capsys
):
    kind = KINDS[name]
    app = kind.start(start, write)
    assert kind.read(app) == reads(1)
    kind.write(2)
    assert kind.read(notice(app)) == reads(2)
    kind.write(3, by_rename=True)
    assert kind.read(notice(app)) == reads(3) and not shown(app)
    kind.write(kind.broken)
    ticks = notice(app).ticks
    assert kind.read(notice(app)) == reads(3) and app.ticks > ticks
    assert ": error[E" in shown(app) and capsys.readouterr().err.count(shown(app)) == 1
    assert kind.file in shown(app) or name == "settings"  # which breaks the pipeline that reads it
    kind.write(4, by_rename=True)
    assert kind.read(notice(app)) == reads(4) and not shown(app)


@pytest.mark.parametrize("name", ["shader", "scene", "system"])
def test_half_written_file_is_not_read(name, start, write, notice, capsys):
    kind = KINDS[name]
    app, text = kind.start(start, write), kind.text.replace("@", "2")
    for part in ("", text[: len(text) // 2], text):
        Path(kind.file).write_text(part)
        assert kind.read(notice(app, 2, 0.05)) == reads(1)
    assert kind.read(notice(app)) == reads(2) and "error" not in capsys.readouterr().err


@pytest.mark.parametrize("name", ["include", "prefab", "helper module", "input"])
def test_file_that_is_moved_away_and_made_again_is_reloaded(name, start, write, notice, shown):
    kind = KINDS[name]
    app = kind.start(start, write)
    Path(kind.file).unlink()
    assert kind.read(notice(app)) == reads(1)
    kind.write(2)
    assert kind.read(notice(app)) == reads(2) and not shown(app)


@pytest.mark.parametrize(
    "options",
    [
        {"record": "run.replay"},
        *({"overrides": {f"subsystems.assets.{key}": False}} for key in ("hot_reload", "enabled")),
    ],
)
def test_reloading_can_be_off(options, start, write, notice):
    kind = KINDS["system"]
    app = kind.start(lambda *scene, **own: start(*scene, **own, **options), write)
    kind.write(2)
    assert kind.read(notice(app)) == 1


def census(app):
    """What a reload might leave behind. wgpu counts its own objects."""
    import wgpu

    wgsl._lines.cache_clear()  # it is bounded, but would still be filling
    gc.collect()
    counts = {name: row["count"] for name, row in wgpu.diagnostics.object_counts.get_dict().items()}
    counts |= {"modules": len(sys.modules), "threads": threading.active_count()}
    return counts | {"assets": len(app.simulation.workspace.content.assets.entries), "entities": len(app.world)}


def traced_bytes():
    """Without Python's table of interned strings, which is megabytes, and is made anew at any moment."""
    traces = tracemalloc.take_snapshot().traces if tracemalloc.is_tracing() else ()
    return sum(trace.size for trace in traces if trace.size < 2**20)


def leak_cases():
    quick = [pytest.param(name, 8, id=name) for name in ("shader", "material shader", "game")]
    return quick + [pytest.param(name, 100, marks=pytest.mark.slow, id=f"{name} 100") for name in KINDS]


@pytest.mark.parametrize(("name", "reloads"), leak_cases())
def test_reloads_leak_nothing(name, reloads, start, write, notice, monkeypatch):
    monkeypatch.setattr("cinder.plugins.particles.pools._IDLE_STEPS", 1)  # an empty pool is otherwise kept for a minute
    kind = KINDS[name]
    app = kind.start(start, write)

    def reload(times, first):
        for turn in range(first, first + times):
            number = 1 + turn % (2 if name == "kernel" else 9)  # numba never frees a version that it has compiled
            edited = number if name in ("schedule", "kernel") else number + turn / 1e4
            kind.write(kind.broken if turn % 4 == 2 else edited)
            kind.read(notice(app, 3))
        assert kind.read(app) == reads(number)
        for font in [each for each in gc.get_objects() if type(each) is Font]:
            font.shaped.cache_clear()  # it keeps its latest 1,024 lines, and these reloads are too few to fill that

    reload(4, 0)
    before, objects = census(app), len(gc.get_objects())
    if reloads >= 100:
        tracemalloc.start()
    try:
        reload(reloads // 2, 4)
        census(app)
        halfway = traced_bytes()
        reload(reloads // 2, 4 + reloads // 2 + 2 * (reloads // 2 % 4 > 0))
        assert census(app) == before
        assert len(gc.get_objects()) - objects < 200 + 3 * reloads  # the log keeps a record of each
        assert traced_bytes() - halfway < 100_000
    finally:
        tracemalloc.stop()
