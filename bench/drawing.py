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
from rows import Row, driver_ms, isolated, report, timed

ROOT = Path(__file__).parents[1]
PICTURES = ROOT / "bench" / "out"
FIELD = CubeField(10_000)


def _run(peer: str, arguments: tuple, frames: int, picture: str = "") -> dict[str, float]:
    from PIL import Image

    from cinder.platform.machine import peak_memory_mb

    frame = import_module(f"peers.with_{peer}").start(*arguments)
    figures = timed(frame, frames, warm_up=3) | {"memory_mb": peak_memory_mb()}
    if peer == "cinder":
        figures["driver"] = driver_ms(frame, min(frames, 10))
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
        ("10,000 moving cubes, CPU", "cpu_ms", "pygfx, an object each", objects, 1 / 700),
        ("10,000 moving cubes, CPU", "cpu_ms", "pygfx, instanced by hand", by_hand, 1 / 3),
        ("10,000 moving cubes, frame", "frame_ms", "pygfx, instanced by hand", by_hand, 1),
        ("10,000 moving cubes, frame", "frame_ms", "Panda3D, a node each", nodes, 1 / 4),
        ("10,000 moving cubes, peak memory", "memory_mb", "pygfx, an object each", objects, 0.6),
    ):
        unit, driver = "MB" if figure == "memory_mb" else "ms", ours["driver"] * (figure == "cpu_ms")
        yield Row(work, ours[figure], against, theirs[figure], most, unit, driver)


def many_cubes() -> Iterator[Row]:
    for count, frames in ((100_000, 15), (1_000_000, 5)):
        ours, floor = (run(peer, CubeField(count), frames=frames) for peer in ("cinder", "wgpu"))
        work = f"{count:,} moving cubes, CPU"
        yield Row(work, ours["cpu_ms"], "bare wgpu and numba", floor["cpu_ms"], 1.5, driver=ours["driver"])


def still_cubes() -> Iterator[Row]:
    few, many, most = (
        run("cinder", CubeField(count, moving=False, camera_moves=True), frames=frames)
        for count, frames in ((100, 40), (500_000, 9), (1_000_000, 1))
    )
    work = "500,000 still cubes under a moving camera, CPU"
    yield Row(work, many["cpu_ms"], "100 of them", few["cpu_ms"], 1.3, driver=many["driver"])
    each = (most["memory_mb"] - few["memory_mb"]) * 2**20 / 1_000_000
    yield Row("A million still cubes, peak memory for each", each, "its budget", 500, 1, "bytes")


def lamps() -> Iterator[Row]:
    ours = run("cinder", CubeField(1000, lamps=256), picture="lamps_cinder")["frame_ms"]
    theirs = run("panda3d", CubeField(1000, lamps=256), frames=10, picture="lamps_panda3d")["frame_ms"]
    more = run("cinder", CubeField(1000, lamps=1024))["frame_ms"]
    yield Row("1,000 cubes under 256 lights, frame", ours, "Panda3D", theirs, 1 / 3)
    yield Row("1,000 cubes under 1,024 lights, frame", more, "256 lights", ours, 2)


def empty() -> Iterator[Row]:
    ours, theirs = run("cinder", None, "cinder:forward", frames=100), run("pygfx", CubeField(1, False), frames=100)
    yield Row("An empty scene on cinder:forward, CPU", ours["cpu_ms"], "pygfx, one cube", theirs["cpu_ms"], 1)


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


PARTS = {part.__name__: part for part in (cubes, many_cubes, still_cubes, lamps, empty, starting)}


def measure() -> list[Row]:
    return [row for part in PARTS.values() for row in part()]


if __name__ == "__main__":
    sys.exit(report(row for name in sys.argv[1:] or PARTS for row in PARTS[name]()))
