"""What the profiler's zones cost in the sample game's first level, as shares of a frame's CPU time.

    ./run python bench/profiler.py

On: frames with and without the profiler take turns, and their medians are compared. Off: a frame's zones cost too
little to show that way, so they are counted, and one is timed in a loop.
"""

import statistics
import sys
import time
from pathlib import Path

from rows import Row, report

import cinder

LEVEL = Path(__file__).parents[1] / "content" / "level1.toml"
MOST_OFF, MOST_ON = 0.01, 0.10
WARM_UP, REPEATS = 10, 100_000


def zone_seconds(profiler: cinder.Profiler) -> float:
    started = time.thread_time()
    for _ in range(REPEATS):
        with profiler.zone("bench"):
            pass
    return (time.thread_time() - started) / REPEATS


def measure(frames: int = 300) -> list[Row]:
    seconds: dict[bool, list[float]] = {False: [], True: []}
    with cinder.App(LEVEL, headless=True, width=160, height=90) as app:
        app.run(WARM_UP)
        jobs = app.simulation.subsystems.jobs
        for frame in range(2 * frames):
            app.profiler.enabled = frame % 4 in (1, 2)  # so that what happens every other frame falls on both
            started = time.thread_time() + jobs.cpu_seconds
            app.run_frame()
            seconds[app.profiler.enabled].append(time.thread_time() + jobs.cpu_seconds - started)
        zones = len(app.profiler.zones) / frames
    off, on = (statistics.median(seconds[enabled]) for enabled in (False, True))
    each_off, each_on = (zone_seconds(cinder.Profiler(enabled)) for enabled in (False, True))
    return [
        Row("a frame's zones, off", 1000 * zones * each_off, "the frame", 1000 * off, MOST_OFF),
        Row("a frame's zones, on", 1000 * max(on - off, zones * each_on), "the frame", 1000 * off, MOST_ON),
    ]


if __name__ == "__main__":
    sys.exit(report(measure()))
