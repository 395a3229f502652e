"""Reading, checking and spawning a scene of written-out entities, as text and as binary, against `tomllib.loads`.

    ./run python bench/scenes.py

Each entity has its own transform and colour, and every second one a parent. Times are the least CPU time of several
runs, and memory is the most that a load allocates at once.
"""

import gc
import random
import sys
import tempfile
import time
import tomllib
import tracemalloc
from collections.abc import Callable
from pathlib import Path

import cinder

COUNT = 10_000
MOST_OF_TOMLLIB, LEAST_BINARY_GAIN, MOST_GROWTH = 2, 20, 12


def scene_text(count: int) -> str:
    draw = random.Random(1)

    def entry(number: int) -> str:
        x, z, yaw, scale, roughness = (round(draw.uniform(0.01, most), 3) for most in (100, 100, 360, 2, 1))
        return (
            f"[entities.prop{number}]\n"
            + f'parent = "prop{number - 1}"\n' * (number % 2)
            + f"Transform = {{ position = [{x}, 0, {z}], rotation = [0, {yaw}, 0], scale = {scale} }}\n"
            + f'Mesh.shape = "{draw.choice(["cube", "sphere", "cylinder"])}"\n'
            + f'Material = {{ base_color = "#{draw.getrandbits(24):06x}", roughness = {roughness} }}\n'
            + "Collider = {}\n" * (number % 5 == 0)
        )

    return "\n".join(['kind = "scene"\n', *map(entry, range(count))])


def seconds(action: Callable[[], object]) -> float:
    gc.collect()
    started = time.process_time()
    action()
    return time.process_time() - started


def load(path: Path, count: int, measure: Callable[[Callable[[], object]], float]) -> float:
    """Into an empty world, each time."""
    with cinder.App(render=False, overrides={"subsystems.jobs.workers": 0}) as app:
        figure = measure(lambda: app.scenes.load(path))
        assert len(app.world) == count
        if path.suffix == ".toml" and not path.with_suffix(".cscene").exists():
            app.save(path.with_suffix(".cscene"))
    return figure


def megabytes(action: Callable[[], object]) -> float:
    tracemalloc.start()
    action()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20


def main() -> int:
    times, memory = {}, {}
    with tempfile.TemporaryDirectory() as folder:
        for count in (COUNT, 10 * COUNT):
            Path(folder, f"{count}.toml").write_text(scene_text(count))
            for form in ("toml", "cscene"):
                path = Path(folder, f"{count}.{form}")
                times[form, count] = min(load(path, count, seconds) for _ in range(5 if count == COUNT else 3))
                memory[form, count] = load(path, count, megabytes)
                figures = f"{path.stat().st_size / 2**20:6.1f} MB file {1000 * times[form, count]:8.1f} ms"
                print(f"{count:7,} entities as .{form:6} {figures} {memory[form, count]:7.1f} MB peak")
    text = scene_text(COUNT)
    parsing = min(seconds(lambda: tomllib.loads(text)) for _ in range(5))
    print(f"tomllib.loads alone, {COUNT:,} entities: {1000 * parsing:.1f} ms\n")
    ratios = [
        ("text / tomllib.loads", times["toml", COUNT] / parsing, "at most", MOST_OF_TOMLLIB),
        ("text / binary", times["toml", COUNT] / times["cscene", COUNT], "at least", LEAST_BINARY_GAIN),
        *(
            (
                f"ten times the entities, .{form} {name}",
                each[form, 10 * COUNT] / each[form, COUNT],
                "at most",
                MOST_GROWTH,
            )
            for form in ("toml", "cscene")
            for name, each in [("time", times), ("memory", memory)]
        ),
    ]
    missed = False
    for name, ratio, bound, target in ratios:
        met = ratio <= target if bound == "at most" else ratio >= target
        missed |= not met
        print(f"{name:42}{ratio:7.2f}  {bound} {target}: {'met' if met else 'MISSED'}")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
