"""For a hardware GPU: 100,000 moving cubes under a shadowing sun and 4,096 lights, on `cinder:forward` at 1920x1080.

    ./run python bench/stress.py [FRAMES]

A frame's time includes waiting for the GPU to finish it. The last frame is written to bench/out/stress.png.
"""

import sys
import tempfile
from pathlib import Path

from cube_field import CubeField
from peers.with_cinder import PROJECT, scene_of, sun_of
from PIL import Image
from rows import Row, report, timed

import cinder

FIELD = CubeField(100_000, lamps=4096)


def main(frames: int = 300) -> int:
    with tempfile.TemporaryDirectory() as folder:
        (scene := Path(folder, "stress.toml")).write_text(scene_of(FIELD) + sun_of(FIELD))
        with cinder.App(
            scene, project=PROJECT, pipeline="cinder:forward", headless=True, width=1920, height=1080
        ) as app:
            times = timed(app.run_frame, frames)
            (out := Path(__file__).parent / "out").mkdir(exist_ok=True)
            Image.fromarray(app.read_frame()).save(out / "stress.png")
    print(f"CPU: {times['cpu_ms']:.1f} ms a frame")
    return report([Row("100,000 cubes under 4,096 lights, frame", times["frame_ms"], "a 60 Hz frame", 1000 / 60, 1)])


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
