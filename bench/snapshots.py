"""What a snapshot and a restore of the sample game's first level cost, against its ticks.

./run python bench/snapshots.py
"""

import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import cinder

LEVEL = Path(__file__).parents[1] / "content" / "level1.toml"
MOST_TICKS = 2.0
ROUNDS, TICKS_A_ROUND = 100, 5


def milliseconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - started)


def main() -> int:
    ticks, taken, restored = [], [], []
    with cinder.App(LEVEL, headless=True, render=False) as app:
        app.input.inject("key.w")
        app.step(60)
        snapshots: list[cinder.Snapshot] = []
        for _ in range(ROUNDS):
            taken.append(milliseconds(lambda: snapshots.append(app.snapshot())))
            ticks += [milliseconds(app.step) for _ in range(TICKS_A_ROUND)]
            restored.append(milliseconds(lambda: app.restore(snapshots.pop())))
    tick, take, restore = map(statistics.median, (ticks, taken, restored))
    ratio = (take + restore) / tick
    print(f"a snapshot and a restore against a tick: ({take:.2f} + {restore:.2f}) ms / {tick:.2f} ms", end=" ")
    print(f"= {ratio:.2f} (at most {MOST_TICKS})")
    print(f"the first tick after a restore: {statistics.median(ticks[TICKS_A_ROUND::TICKS_A_ROUND]):.2f} ms")
    return int(ratio > MOST_TICKS)


if __name__ == "__main__":
    sys.exit(main())
