"""A camera flies over the whole of the sample game's first level, while the game runs.

    ./run python bench/flythrough.py [--frames 300] [--width 960] [--height 540] [--quality medium] [--out FILE.json]

It writes the run's statistics as JSON, by default to bench/out/flythrough.json. Each frame is read back, so that
`frame_ms` includes the GPU's work.
"""

import argparse
import json
import time
from pathlib import Path

import numpy as np

import cinder

ROOT = Path(__file__).parents[1]
STOPS = ["start", "court_brazier", "garden_brazier", "terrace_shrine", "watch_shrine", "yard_brazier", "court_shrine"]
WARM_UP = 3


def fly(frames: int, width: int, height: int, quality: str) -> dict[str, object]:
    level, settings = ROOT / "content" / "level1.toml", {"settings.quality": quality}
    with cinder.App(level, headless=True, width=width, height=height, overrides=settings) as app:
        stops = np.array([app.world.entity(name)[cinder.Transform].position for name in STOPS])
        along = np.linspace(0, len(stops) - 1, frames)
        path = np.column_stack([np.interp(along, range(len(stops)), axis) for axis in stops.T])
        guide = app.world.spawn(cinder.Transform(position=path[0]))
        orbit = app.world.entity("camera")[cinder.OrbitCamera]
        orbit.target, orbit.offset, orbit.distance, orbit.pitch = guide, (0, 5, 0), 10, -25
        app.run(WARM_UP)
        milliseconds = []
        for number, place in enumerate(path):
            guide[cinder.Transform].position, orbit.yaw = place, -360 * number / frames
            started = time.perf_counter()
            app.run_frame()
            app.read_frame()
            milliseconds.append(1000 * (time.perf_counter() - started))
        times = {"median": np.median(milliseconds), "p99": np.percentile(milliseconds, 99)}
        times = {name: round(float(value), 2) for name, value in times.items()}
        return app.stats() | {"frames": frames, "frame_ms": times, "size": [width, height], "quality": quality}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for flag, default in {"--frames": 300, "--width": 960, "--height": 540}.items():
        parser.add_argument(flag, type=int, default=default)
    parser.add_argument("--quality", choices=["low", "medium", "high"], default="medium")
    parser.add_argument("--out", type=Path, default=ROOT / "bench" / "out" / "flythrough.json")
    options = parser.parse_args()
    result = fly(options.frames, options.width, options.height, options.quality)
    options.out.parent.mkdir(parents=True, exist_ok=True)
    options.out.write_text(json.dumps(result, indent=2) + "\n")
    print(f"frame {result['frame_ms']} ms, CPU {result['cpu_ms']} ms; written to {options.out}")


if __name__ == "__main__":
    main()
