"""How long a second simulation of level 1 takes to start from a compiled scene, beside the first.

    ./run python bench/simulations.py

Each round is a new process with full caches on disk. The first simulation's time is that of `compile_scene` and `App`,
with the imports that they need. Neither draws.
"""

import statistics
import sys
from pathlib import Path

from rows import Row, isolated, milliseconds, report

import cinder

LEVEL = Path(__file__).parents[1] / "content" / "level1.toml"
ROUNDS = 3


def starts() -> tuple[float, float, float]:
    """The milliseconds of the first, of the second, and of a third that is compiled from the files again."""
    compiled, apps = [], []

    def start(scene: "Path | cinder.CompiledScene") -> None:
        apps.append(cinder.App(scene, headless=True, render=False))

    first = milliseconds(lambda: compiled.append(cinder.compile_scene(LEVEL))) + milliseconds(
        lambda: start(compiled[0])
    )
    second, again = milliseconds(lambda: start(compiled[0])), milliseconds(lambda: start(LEVEL))
    for app in apps:
        app.close()
    return first, second, again


if __name__ == "__main__":
    rounds = [isolated(starts) for _ in range(ROUNDS + 1)][1:]
    first, second, again = map(statistics.median, zip(*rounds, strict=True))
    print(f"From the files, with everything imported: {again:.4g} ms")
    sys.exit(report([Row("A second simulation", second, "the first", first, 1 / 10)]))
