"""What entities by id and by place, and navigation, cost. Name parts to run only those.

    ./run python bench/units.py [gather] [nearest] [agents] [mesh]

Each pair takes turns in one process.
"""

import os
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Iterator

import numpy as np
from own_data import APPS, crowd, frame_of, start
from rows import Row, in_turns, lines_of, report

import cinder
from cinder import Collider, Component, Mesh, NavAgent, Navigation, NavMesh, Transform, World

RANDOM = np.random.default_rng(0)


def gather() -> Iterator[Row]:
    world, tags = World(), [type(f"Tag{number}", (Component,), {}) for number in range(10)]
    ids = np.concatenate([world.spawn_many(10_000, Transform(), tag()) for tag in tags])
    order, column = RANDOM.permutation(len(ids)), np.ones((len(ids), 3), np.float32)
    ids = ids[order]
    ours, theirs = in_turns(41, lambda: world.gather(ids, Transform.position), lambda: column[order])
    yield Row("Gather 100,000 positions from 10 archetypes", ours, "numpy's indexing", theirs, 3)


def nearest() -> Iterator[Row]:
    from scipy.spatial import cKDTree

    for name, size in (("on the ground", (200, 0, 200)), ("in space", (200, 200, 200))):
        world, (places, points) = World(), RANDOM.random((2, 10_000, 3)) * size
        world.spawn_many(len(places), Transform(position=places))

        def ask(world: World = world, points: np.ndarray = points) -> None:
            for (transform,) in world.query("mut Transform"):
                transform.position[:, 0] += 0.01
            world.nearest(points)

        ours, theirs = in_turns(21, ask, lambda places=places, points=points: cKDTree(places).query(points))
        yield Row(f"Nearest of 10,000 moving for 10,000 points, {name}", ours, "cKDTree", theirs, 1)


def town(app: cinder.App, side: float) -> cinder.App:
    """A turned box for each 100 square metres."""
    count = int(side * side / 100)
    places, turns = RANDOM.uniform(-0.5, 0.5, (count, 3)) * (side, 0, side), RANDOM.random((count, 1)) * (0, 90, 0)
    app.world.spawn(Transform(position=(0, -0.5, 0), scale=(side, 1, side)), Collider(shape="box"), NavMesh())
    app.world.spawn_many(count, Transform(position=places, rotation=turns, scale=(4, 3, 1)), Collider(shape="box"))
    return app


def agents() -> Iterator[Row]:
    """The agents are drawn as cubes. The mean is of ten seconds, from the tick in which they get their targets."""
    cubes = frame_of(crowd(start(), 5000, Mesh()))

    def walkers(count: int, is_shared: bool) -> cinder.App:
        app = town(start(), 200)
        places = app.get(Navigation).nearest(RANDOM.uniform(-99, 99, (3 * count, 3)) * (1, 0, 1))
        places = places[places[:, 1] < 0.1]
        targets = places[-1] if is_shared else places[count : 2 * count]
        app.world.spawn_many(count, Transform(position=places[:count]), Mesh(), NavAgent(target=targets, stopped=True))
        return app

    for name, is_shared in (("one goal", True), ("a goal each", False)):
        frame, times = frame_of(app := walkers(5000, is_shared)), []
        app.world.scatter(app.world.query("NavAgent").entities, NavAgent.stopped, False)
        for _ in range(600):
            for each in (frame, cubes):
                before = time.thread_time()
                each()
                times.append(1000 * (time.thread_time() - before))
        ours, theirs = np.reshape(times, (-1, 2)).T
        yield Row(f"5,000 agents walking to {name}, CPU", ours.mean(), "as many moving cubes", theirs.mean(), 3)
        print(f"  median {np.median(ours):.1f} ms, longest {ours.max():.1f} ms")
    few = frame_of(app := walkers(500, False))
    app.world.scatter(app.world.query("NavAgent").entities, NavAgent.stopped, False)
    for _ in range(600):
        few()
    yield Row("Their Python", lines_of(frame, 20), "that of 500", lines_of(few, 20), 1.02, "lines")


def mesh() -> Iterator[Row]:
    def build(side: float, is_traced: bool = False) -> float:
        with town(cinder.App({"kind": "scene"}, headless=True, render=False), side) as app:
            app.get(cinder.Physics).raycast((0, 9, 0), (0, -1, 0))
            tracemalloc.start() if is_traced else None
            before = time.perf_counter()
            assert app.get(Navigation).mesh
            spent, peak = 1000 * (time.perf_counter() - before), tracemalloc.get_traced_memory()[1] / 1e6
            tracemalloc.stop()
            return peak if is_traced else spent

    build(20)
    large, small = np.median([(build(316.2), build(100)) for _ in range(3)], axis=0)
    yield Row("Building a mesh of 100,000 square metres", large, "a tenth of it", small, 12)
    yield Row("Its peak memory", build(316.2, True), "a tenth of it", build(100, True), 12, "MB")


if __name__ == "__main__":
    status = 0
    with tempfile.TemporaryDirectory() as os.environ["CINDER_CACHE_DIR"]:
        for part in sys.argv[1:] or ("gather", "nearest", "agents", "mesh"):
            with APPS:
                status |= report(globals()[part]())
    sys.exit(status)
