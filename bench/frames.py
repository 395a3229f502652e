"""What a frame and a start cost, beside the first release, which is taken from git. Every run has its own process."""

import compileall
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path

import numpy as np
from rows import Row, in_turns, isolated, lines_of, report

ROOT = Path(__file__).parents[1]
RELEASE = "ccf7610"


def unpack(commit: str, folder: Path) -> Path:
    archive = subprocess.run(["git", "archive", "--format=zip", commit], cwd=ROOT, check=True, capture_output=True)
    zipfile.ZipFile(BytesIO(archive.stdout)).extractall(folder)
    for name in ("pipelines", "schemas"):  # as in its wheel
        (folder / name).rename(folder / "cinder" / name)
    compileall.compile_dir(folder / "cinder", quiet=1)
    return folder


def play(checkout: Path, cache: Path, work: str) -> dict[str, float]:
    """What `level.py` prints, and the seconds from the start of its process until then."""
    environment = os.environ | {
        "PYTHONPATH": str(checkout),
        "XDG_CACHE_HOME": str(cache),
        "NUMBA_CACHE_DIR": str(cache),
    }
    command, started = [sys.executable, str(ROOT / "bench" / "level.py"), work], time.perf_counter()
    with subprocess.Popen(
        command, cwd=checkout, env=environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as run:
        figures = json.loads(run.stdout.readline()) | {"seconds": time.perf_counter() - started}
    assert run.returncode == 0, command
    return figures


def level() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        both = [(ROOT, Path(name, "cache")), (unpack(RELEASE, Path(name, "release")), Path(name, "its cache"))]
        starts = [[play(*each, "first")["seconds"] for each in both] for _ in range(6)]
        ours, theirs = play(*both[0], "detail"), play(*both[1], "play")
    cold, warm = starts[0], [statistics.median(each) for each in zip(*starts[1:], strict=True)]
    yield Row("Level 1 in play, CPU", ours["median"], "release 0.1", theirs["median"], 1 / 3, driver=ours["driver"])
    yield Row("Level 1 in play, CPU", ours["median"], "a 60 Hz frame", 1000 / 60, 1 / 4, driver=ours["driver"])
    yield Row("Level 1 in play, 99th percentile", ours["p99"], "its median", ours["median"], 2)
    yield Row("Level 1 in play, Python", ours["lines"], "its budget", 4000, 1, "lines")
    yield Row("Level 1's first frame, cold caches", cold[0], "release 0.1", cold[1], 1 / 2, "s")
    yield Row("Level 1's first frame, warm caches", warm[0], "release 0.1", warm[1], 2 / 3, "s")


def _lines_of_nothing() -> float:
    import cinder

    with cinder.App({"kind": "scene"}, render=False) as app:
        app.run(5)
        return lines_of(app.run_frame, 30)


def empty() -> Iterator[Row]:
    yield Row("An empty world, not drawn, Python", isolated(_lines_of_nothing), "its budget", 150, 1, "lines")


def _behind_a_wall(counts: tuple[int, ...]) -> list[float]:
    """The camera sways, so that every frame is culled anew."""
    from cinder import App, Camera, DirectionalLight, Mesh, Transform

    def start(count: int):
        app = App({"kind": "scene"}, headless=True, width=640, height=360)
        camera = app.world.spawn(Transform(position=(0, 0, 10)), Camera())[Transform]
        app.world.spawn(Transform(rotation=(-40, 20, 0)), DirectionalLight())
        app.world.spawn(Transform(scale=(60, 40, 1)), Mesh())
        places = np.random.default_rng(0).uniform((-20, -12, -60), (20, 12, -5), (count, 3))
        app.world.spawn_many(count, Transform(position=places), Mesh(shape="sphere"))

        def frame() -> None:
            camera.position = (np.sin(app.frames / 10), 0, 10)
            app.run_frame()
            app.read_frame()

        return frame

    return in_turns(30, *map(start, counts))


def wall() -> Iterator[Row]:
    hidden, alone = isolated(_behind_a_wall, (20_000, 0))
    yield Row("20,000 spheres behind a wall, frame", hidden, "the wall alone", alone, 2)


PARTS = {part.__name__: part for part in (level, empty, wall)}


def measure() -> list[Row]:
    return [row for part in PARTS.values() for row in part()]


if __name__ == "__main__":
    sys.exit(report(row for name in sys.argv[1:] or PARTS for row in PARTS[name]()))
