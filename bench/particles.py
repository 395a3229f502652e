"""What particles cost the main thread, against the same frame with none.

    ./run python bench/particles.py

The camera looks away, so that a software GPU spends nothing on pixels. Each emitter keeps 100 particles alive.
"""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import cinder

FRAMES, MOST_GROWTH = 120, 3.0
EFFECT = """
kind = "particles"
emitters.dust = { rate = 100, prewarm = true, spread = 30, gravity = [0, -1, 0], drag = 1, turbulence = 1 }
"""


def frame_seconds(emitters: int, rate: float) -> tuple[float, int]:
    """The median CPU time of the main thread, and the number of particles."""
    with cinder.App(headless=True, width=32, height=32, pipeline="cinder:fast") as app:
        app.world.spawn(cinder.Transform(position=(0, 0, -200)), cinder.Camera())
        places = cinder.Transform(position=np.random.default_rng(0).uniform(-50, 50, (emitters, 3)))
        app.world.spawn_many(emitters, places, cinder.ParticleEmitter(effect="dust.toml", rate=rate))
        times = []
        for _ in range(FRAMES):
            started = time.thread_time()
            app.run_frame()
            times.append(time.thread_time() - started)
        return statistics.median(times), app.stats()["counters"]["live_particles"]


def main() -> int:
    runs = {"none": (0, 1), "1 emitter": (1, 1), "1 dense emitter": (1, 1000), "1,000 emitters": (1000, 1)}
    start = Path.cwd()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        Path("dust.toml").write_text(EFFECT)
        results = {name: frame_seconds(*arguments) for name, arguments in runs.items()}
        os.chdir(start)
    print(f"{'':18}{'particles':>10}{'ms a frame':>12}")
    for name, (seconds, particles) in results.items():
        print(f"{name:18}{particles:10,}{1000 * seconds:12.3f}")
    growth = max(seconds for seconds, _ in results.values()) / results["1 emitter"][0]
    met = growth <= MOST_GROWTH
    print(
        f"1,000 times the particles in at most {MOST_GROWTH} times the time: {growth:.2f}, "
        + ("met" if met else "MISSED")
    )
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
