"""Cinder beside pygfx, Panda3D and bare wgpu, on the scene of `cube_field`. Every run has a process of its own.

Each frame is read back. CPU time is that of the engine's thread, without the graphics driver's.
"""

import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

import numpy as np
from cube_field import CubeField
from rows import Row, isolated, report, timed

ROOT = Path(__file__).parents[1]
PICTURES = ROOT / "bench" / "out"
FIELD, SMALL, HUGE = CubeField(10_000), CubeField(100), CubeField(100_000)


def _run(peer: str, arguments: tuple, frames: int, picture: str = "") -> dict[str, float]:
    from PIL import Image

    from cinder.platform.machine import peak_memory_mb

    frame = import_module(f"peers.with_{peer}").start(*arguments)
    figures = timed(frame, frames, warm_up=3) | {"memory_mb": peak_memory_mb()}
    if picture:
        PICTURES.mkdir(exist_ok=True)
        Image.fromarray(np.ascontiguousarray(frame()[..., :3])).save(PICTURES / f"{picture}.png")
    return figures


def run(peer: str, *arguments: object, frames: int = 40, picture: str = "") -> dict[str, float]:
    return isolated(_run, peer, arguments, frames, picture)


def cubes() -> Iterator[Row]:
    ours = run("cinder", FIELD, picture="cubes_cinder")
    objects = run("pygfx", FIELD, frames=5, picture="cubes_pygfx")
    by_hand = run("pygfx", FIELD, True, picture="cubes_pygfx_instanced")
    nodes = run("panda3d", FIELD, frames=10, picture="cubes_panda3d")
    for work, figure, against, theirs, most in (
        ("10,000 moving cubes, CPU", "cpu_ms", "pygfx, an object each", objects, 1 / 300),
        ("10,000 moving cubes, CPU", "cpu_ms", "pygfx, instanced by hand", by_hand, 1 / 2),
        ("10,000 moving cubes, frame", "frame_ms", "pygfx, instanced by hand", by_hand, 1),
        ("10,000 moving cubes, frame", "frame_ms", "Panda3D, a node each", nodes, 1 / 4),
        ("10,000 moving cubes, peak memory", "memory_mb", "pygfx, an object each", objects, 0.6),
    ):
        yield Row(work, ours[figure], against, theirs[figure], most, "MB" if figure == "memory_mb" else "ms")


def many_cubes() -> Iterator[Row]:
    ours, floor = run("cinder", HUGE, frames=15), run("wgpu", HUGE, frames=15, picture="many_cubes_wgpu")
    yield Row("100,000 moving cubes, CPU", ours["cpu_ms"], "bare wgpu and numba", floor["cpu_ms"], 3)
    many, few = (run("cinder", CubeField(count, moving=False), frames=20) for count in (HUGE.count, SMALL.count))
    yield Row("100,000 still cubes, CPU", many["cpu_ms"], "100 still cubes", few["cpu_ms"], 1.3)


def lamps() -> Iterator[Row]:
    ours = run("cinder", CubeField(1000, lamps=256), picture="lamps_cinder")["frame_ms"]
    theirs = run("panda3d", CubeField(1000, lamps=256), frames=10, picture="lamps_panda3d")["frame_ms"]
    more = run("cinder", CubeField(1000, lamps=1024))["frame_ms"]
    yield Row("1,000 cubes under 256 lights, frame", ours, "Panda3D", theirs, 1 / 3)
    yield Row("1,000 cubes under 1,024 lights, frame", more, "256 lights", ours, 2)


def empty() -> Iterator[Row]:
    ours, theirs = run("cinder", None, "cinder:forward", frames=100), run("pygfx", CubeField(1, False), frames=100)
    yield Row("An empty scene on cinder:forward, CPU", ours["cpu_ms"], "pygfx, one cube", theirs["cpu_ms"], 1)


def _play_level(frames: int) -> dict[str, float]:
    """The hero runs in a ring and jumps, and the camera turns with her."""
    import cinder

    with cinder.App(ROOT / "content" / "level1.toml", headless=True, width=640, height=360) as app:
        app.input.inject("key.w")
        for frame in range(frames):
            app.input.inject("mouse.delta", (20, 0))
            app.input.inject("key.space", int(frame % 90 == 45))
            app.run_frame()
        assert app.state == "playing"
        return app.stats()["cpu_ms"]


def level() -> Iterator[Row]:
    cpu = isolated(_play_level, 600)
    yield Row("Level 1 in play, median CPU", cpu["median"], "a 60 Hz frame", 1000 / 60, 1 / 4)
    yield Row("Level 1 in play, 99th percentile", cpu["p99"], "its median", cpu["median"], 2)


def _seconds(*command: str) -> float:
    """From the start of a process to its first line of output: the median, once the caches are warm."""
    samples = []
    for _ in range(6):
        started = time.perf_counter()
        with subprocess.Popen([sys.executable, *command], cwd=ROOT, stdout=subprocess.PIPE) as process:
            process.stdout.readline()
            samples.append(time.perf_counter() - started)
        assert process.returncode == 0, command
    return statistics.median(samples[1:])


def starting() -> Iterator[Row]:
    program = "import sys; sys.path.append('bench'); from peers.with_{} import *; start(CubeField(100))(); print()"
    ours, theirs = (_seconds("-u", "-c", program.format(peer)) for peer in ("cinder", "pygfx"))
    yield Row("First frame of 100 cubes", ours, "pygfx", theirs, 0.8, "s")
    checking = _seconds("-u", "-m", "cinder", "validate", "content")
    yield Row("cinder validate content", checking, "pygfx's first frame", theirs, 1, "s")


PARTS = {part.__name__: part for part in (cubes, many_cubes, lamps, empty, level, starting)}


def measure() -> list[Row]:
    return [row for part in PARTS.values() for row in part()]


if __name__ == "__main__":
    sys.exit(report(row for name in sys.argv[1:] or PARTS for row in PARTS[name]()))
