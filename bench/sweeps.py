"""A sweep of the sample game with two workers, against one. The whole command is timed, with its start.

./run python bench/sweeps.py            --jobs 2 against --jobs 1
./run python bench/sweeps.py --cluster  two Dask workers on 127.0.0.1 against one
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).parents[1]
SEEDS, TICKS, LEAST_SPEED_UP = 16, 600, 1.7
PLAYTEST = """
kind = "playtest"
scene = "{scene}"
steps = [{{ random = true, avoid = "pause", ticks = {ticks} }}]
"""


def sweep(folder: Path, seeds: int, *flags: str) -> float:
    command = [sys.executable, "-m", "cinder", "playtest", "hunt.toml", "--seeds", str(seeds), *flags]
    started = time.perf_counter()
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return time.perf_counter() - started


def on_dask(folder: Path) -> list[float]:
    sys.path.insert(0, str(ROOT))
    from tests.batch.clusters import Cluster

    seconds = []
    with Cluster(folder) as cluster:
        for _ in range(2):
            cluster.add_worker()
            sweep(folder, 2, "--cluster", cluster.address)
            seconds.append(sweep(folder, SEEDS, "--cluster", cluster.address))
    return seconds


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        scene = Path(os.path.relpath(ROOT / "content/level1.toml", folder)).as_posix()
        (folder / "hunt.toml").write_text(PLAYTEST.format(scene=scene, ticks=TICKS))
        sweep(folder, 1)  # compiles the kernels, and cooks the assets
        one, two = (
            on_dask(folder) if "--cluster" in sys.argv else (sweep(folder, SEEDS, "--jobs", jobs) for jobs in "12")
        )
    print(f"{SEEDS} seeds of {TICKS} ticks: one worker {one:.1f} s, two {two:.1f} s; {one / two:.2f} times as fast")
    return int(one / two < LEAST_SPEED_UP)


if __name__ == "__main__":
    sys.exit(main())
