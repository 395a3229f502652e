"""For a hardware GPU: the render tests, then two scenes at 1920x1080 on `cinder:forward`, with the time of each pass.

    ./run python bench/gpu.py [--frames N] [--no-tests]

One scene has a million cubes, of which 100,000 move, under a shadowing sun and 4,096 lights. The other is level 1 in
play. The last frame of each is written to bench/out.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from cube_field import SPACING, CubeField
from level import player_of
from peers.with_cinder import PROJECT, scene_of, sun_of
from PIL import Image
from rows import Row, report, timed

import cinder

ROOT = Path(__file__).parents[1]
OPTIONS = {"headless": True, "width": 1920, "height": 1080, "pipeline": "cinder:forward"}
STILL = CubeField(900_000, moving=False, lamps=4096)
MIDDLE = STILL.side / 2
MOVING = f"""[entities.movers]
repeat = 100000
Transform.position = "vec3(9 * i % {STILL.side} - {MIDDLE}, 1, 9 * i // {STILL.side} - {MIDDLE}) * {SPACING}"
Mesh.shape = "cube"
Wave.phase = "i * 0.37"
"""
SAMPLES = 15


def measure(name: str, app: cinder.App, frame: Callable[[], object], frames: int) -> dict[str, float]:
    times, samples = timed(frame, frames), []
    for _ in range(min(SAMPLES, frames)):  # apart from the timed frames, since reading the times waits for the GPU
        frame()
        samples.append(app.stats()["gpu_ms"])
    if not any(samples):
        sys.exit("This GPU has no timestamps, so its passes cannot be timed.")
    print(f"{name}: {times['cpu_ms']:.2f} ms of CPU in a frame of {times['frame_ms']:.2f} ms")
    for each in dict.fromkeys(each for sample in samples for each in sample):
        print(f"{statistics.median(sample.get(each, 0) for sample in samples):10.3f} ms  {each}")
    (out := ROOT / "bench" / "out").mkdir(exist_ok=True)
    Image.fromarray(app.read_frame()).save(out / f"gpu_{name}.png")
    return times | {"gpu_ms": statistics.median(sum(sample.values()) for sample in samples)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--frames", type=int, default=300)
    parser.add_argument("--no-tests", action="store_true")
    options = parser.parse_args()
    failed = not options.no_tests and subprocess.call([sys.executable, "-m", "pytest", "-q", "tests/render"], cwd=ROOT)
    with tempfile.TemporaryDirectory() as folder:
        (scene := Path(folder, "million.toml")).write_text(scene_of(STILL) + sun_of(STILL) + MOVING)
        with cinder.App(scene, project=PROJECT, **OPTIONS) as app:
            million = measure("million", app, app.run_frame, options.frames)
    with cinder.App(ROOT / "content" / "level1.toml", headless=True, width=1920, height=1080) as app:
        level = measure("level1", app, player_of(app), options.frames)
    rows = [
        Row("A million cubes under 4,096 lights, frame", million["frame_ms"], "a 60 Hz frame", 1000 / 60, 1),
        Row("Level 1, GPU", level["gpu_ms"], "its budget", 2, 1),
    ]
    return report(rows) or int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
