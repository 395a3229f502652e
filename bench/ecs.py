"""The ECS against a C loop, bare numpy and esper, on the same work.

    ./run python bench/ecs.py [moving] [hierarchy] [spawning] [tagging] [two_cores]

A system is timed by the whole frame of an App that has no renderer; for `moving`, less the frame of one that has no
system. The contestants take turns, so that all meet the same noise, and their results are compared. Times are medians
of the wall time. It needs `cc`, and esper.
"""

import ctypes
import gc
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import esper
import numpy as np
from rows import Row, in_turns, milliseconds, report

import cinder
from cinder import Transform, WorldTransform

HERE, DT = Path(__file__).parent, 1 / 60
MOVERS, NODES, SPAWNED, TAGGED, CHURNED = 1_000_000, 100_000, 100_000, 10_000, 20_000


@cache
def floors() -> ctypes.CDLL:
    with tempfile.TemporaryDirectory() as folder:
        command = ["cc", "-O3", "-march=native", "-shared", "-fPIC", HERE / "ecs_floors.c", "-o", f"{folder}/floors.so"]
        subprocess.run(command, check=True)
        return ctypes.CDLL(f"{folder}/floors.so")


def c_loop(name: str, *arrays: np.ndarray) -> Callable[[], object]:
    arguments = [*(array.ctypes for array in arrays), ctypes.c_int64(len(arrays[0])), ctypes.c_float(DT)]
    function = getattr(floors(), name)
    return lambda: function(*arguments)


@contextmanager
def game(systems: dict[str, str], settings: str = "") -> Iterator[tuple[cinder.App, Any]]:
    """An App with these of ecs_game.py's systems, each given with its query, and that module."""
    with tempfile.TemporaryDirectory() as name:
        folder, schedule = Path(name), 'kind = "schedule"\nextends = "cinder:schedule"\n'
        for number, (query, function) in enumerate(systems.items()):
            schedule += f'systems.s{number} = {{ run = "ecs_game:{function}", query = "{query}" }}\n'
        (folder / "schedule.toml").write_text(schedule)
        (folder / "cinder.toml").write_text(
            f'kind = "project"\ncode = ["ecs_game"]\nschedule = "schedule.toml"\n{settings}'
        )
        shutil.copy(HERE / "ecs_game.py", folder)
        with cinder.App(project=folder / "cinder.toml", render=False, audio=False) as app:
            yield app, sys.modules["ecs_game"]


def moving() -> Iterator[Row]:
    for archetypes in (1, 26):
        where = f"{archetypes} archetype{'s' * (archetypes > 1)}"
        ours, theirs = _move(archetypes, "move_kernel", lambda *arrays: c_loop("move", *arrays))
        yield Row(f"Move 1M entities in {where}, kernel system", ours, "a C loop", theirs, 1.3)
        ours, theirs = _move(archetypes, "move_numpy", lambda at, speed: lambda: np.add(at, speed * DT, out=at))
        yield Row(f"Move 1M entities in {where}, numpy system", ours, "bare numpy", theirs, 1.2)


def _move(archetypes: int, system: str, floor: Callable[..., Callable[[], object]]) -> list[float]:
    speeds = np.array_split(np.random.default_rng(0).random((MOVERS, 3), np.float32), archetypes)
    places = [np.zeros_like(each) for each in speeds]
    loops = list(map(floor, places, speeds))

    def theirs() -> None:
        for loop in loops:
            loop()

    with game({}) as (idle, _), game({"mut Position, Velocity": system}) as (app, own):
        for number, each in enumerate(speeds):
            tag = type(f"Tag{number}", (cinder.Component,), {})
            app.world.spawn_many(len(each), own.Position(), own.Velocity(value=each), tag())
        # Each frame follows a floor's loop, so that both find the caches as cold.
        whole, bare, empty, _ = in_turns(100, app.run_frame, theirs, idle.run_frame, theirs)
        reached = [position.value for (position,) in app.world.query("Position")]
        np.testing.assert_allclose(2 * np.concatenate(reached), np.concatenate(places), rtol=1e-4)
    return [whole - empty, bare]


def hierarchy() -> Iterator[Row]:
    """100 trees, in which a node has four children. Every node moves in every frame."""
    random, number = np.random.default_rng(0), np.arange(NODES)
    parents = np.where(number < 100, -1, (number - 100) // 4)
    position, rotation = random.random((NODES, 3), np.float32), random.random((NODES, 4), np.float32)
    rotation /= np.linalg.norm(rotation, axis=1, keepdims=True)
    matrices = np.zeros((NODES, 3, 4), np.float32)
    with game({"mut Transform": "lift"}) as (app, _):
        ids = app.world.spawn_many(NODES, Transform(position=position, rotation=rotation))
        app.world.set_parent(ids[100:], ids[parents[100:]])
        loop = c_loop("propagate", position, rotation, np.ones_like(position), parents, matrices)
        ours, theirs = in_turns(100, app.run_frame, loop)
        np.testing.assert_allclose(app.world.entity(ids[-1])[WorldTransform].matrix[:3], matrices[-1], atol=1e-3)
    yield Row("Propagate a moving hierarchy of 100,000", ours, "a C loop", theirs, 4)


@dataclass(slots=True)
class PlainPosition:
    x: float
    y: float
    z: float


@dataclass(slots=True)
class PlainVelocity:
    x: float
    y: float
    z: float


class PlainFrozen:
    pass


def _spawn_plain(count: int) -> list[int]:
    return [esper.create_entity(PlainPosition(x, 0.0, 0.0), PlainVelocity(1.0, 0.0, 0.0)) for x in range(count)]


def _in_bulk(world: cinder.World, own: Any, count: int = SPAWNED) -> np.ndarray:
    places = np.zeros((count, 3), np.float32)
    places[:, 0] = np.arange(count)
    return world.spawn_many(count, own.Position(value=places), own.Velocity(value=(1.0, 0.0, 0.0)))


def _singly(world: cinder.World, own: Any) -> None:
    for x in range(SPAWNED):
        world.spawn(own.Position(value=(x, 0.0, 0.0)), own.Velocity(value=(1.0, 0.0, 0.0)))


def spawning() -> Iterator[Row]:
    """Each time into an empty world, with making the components counted."""

    def ours(spawn: Callable[[cinder.World, Any], object]) -> float:
        with game({}) as (app, own):
            gc.collect()
            taken = milliseconds(lambda: spawn(app.world, own))
            assert len(app.world) == SPAWNED
        return taken

    def theirs() -> float:
        esper.clear_database()
        gc.collect()
        return milliseconds(lambda: _spawn_plain(SPAWNED))

    samples = [(theirs(), ours(_in_bulk), ours(_singly)) for _ in range(5)]
    plain, bulk, singly = map(statistics.median, zip(*samples, strict=True))
    yield Row("Spawn 100,000 in bulk", bulk, "esper", plain, 1 / 100)
    yield Row("Spawn 100,000 one at a time", singly, "esper", plain, 3)


def tagging() -> Iterator[Row]:
    """Every other one of 20,000, so that rows really have to move."""
    esper.clear_database()
    plain = _spawn_plain(2 * TAGGED)[::2]

    def theirs() -> None:
        for entity in plain:
            esper.add_component(entity, PlainFrozen())
        for entity in plain:
            esper.remove_component(entity, PlainFrozen)

    with game({}) as (app, own):
        ids = _in_bulk(app.world, own, 2 * TAGGED)[::2]

        def ours() -> None:
            app.world.add(ids, own.Frozen())
            app.world.remove(ids, own.Frozen)

        times = in_turns(40, ours, theirs)
    yield Row("Add and remove a tag on 10,000, in bulk", times[0], "esper", times[1], 1 / 5)


def two_cores() -> Iterator[Row]:
    systems = {"mut Heat": "churn", "mut Charge": "churn"}
    with game(systems, "subsystems.jobs.workers = 1") as two, game(systems, "subsystems.jobs.workers = 0") as one:
        for app, own in (two, one):
            app.world.spawn_many(CHURNED, own.Heat(), own.Charge())
        ours, theirs = in_turns(30, two[0].run_frame, one[0].run_frame)
    yield Row("Two independent compute-bound kernels on two cores", ours, "one core", theirs, 1 / 1.6)


PARTS = {part.__name__: part for part in (moving, hierarchy, spawning, tagging, two_cores)}


def measure() -> list[Row]:
    return [row for part in PARTS.values() for row in part()]


if __name__ == "__main__":
    sys.exit(report(row for name in sys.argv[1:] or PARTS for row in PARTS[name]()))
