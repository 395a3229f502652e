"""Physics against the bare libraries, and against itself at ten times the count.

    ./run python bench/physics.py

A bare step is that of a world of the same boxes, with the library's own settings, on one thread. Whatever is compared
takes turns, so that all meet the same noise. Times are wall-clock, since Rapier steps on a thread of its own.
"""

import sys
from collections.abc import Callable
from functools import partial

import numpy as np
import pybullet
import rapier3d as rapier
from rows import Row, in_turns, report

import cinder
from cinder import CharacterController, Collider, RigidBody, Transform

FLOOR, SAMPLES, RAYS = 400, 100, 10_000


def grid(count: int, height: float) -> np.ndarray:
    side, number = int(np.ceil(count**0.5)), np.arange(count)
    return np.column_stack([number % side * 1.5, np.full(count, height), number // side * 1.5])


def world_of(count: int, height: float, *components: cinder.Component, ticks: int = 30) -> cinder.App:
    app = cinder.App(render=False)
    app.world.spawn(Transform(position=(0, -0.5, 0), scale=(FLOOR, 1, FLOOR)), Collider())
    app.world.spawn_many(count, Transform(position=grid(count, height)), *components)
    app.run(ticks)
    return app


def bare_rapier(count: int) -> Callable[[], None]:
    world = rapier.PhysicsWorld((0, -9.81, 0))
    world.set_num_threads(1)
    world.add_collider(rapier.Collider.cuboid(FLOOR / 2, 0.5, FLOOR / 2).translation((0, -0.5, 0)))
    for position in grid(count, 0.5).tolist():
        body = rapier.RigidBody.dynamic().translation(tuple(position)).can_sleep(False)
        world.add_body(body, [rapier.Collider.cuboid(0.5, 0.5, 0.5)])
    for _ in range(30):
        world.step()
    return world.step


def bare_bullet(count: int) -> int:
    client = pybullet.connect(pybullet.DIRECT)
    pybullet.setGravity(0, -9.81, 0, client)
    for mass, half, positions in [(0, (FLOOR / 2, 0.5, FLOOR / 2), [(0, -0.5, 0)]), (1, (0.5,) * 3, grid(count, 0.5))]:
        shape = pybullet.createCollisionShape(pybullet.GEOM_BOX, halfExtents=half, physicsClientId=client)
        for position in positions:
            pybullet.createMultiBody(mass, shape, -1, position, useMaximalCoordinates=True, physicsClientId=client)
    for _ in range(30):
        pybullet.stepSimulation(client)
    return int(client)


def lines_in(call: Callable[[], object]) -> int:
    events: list[str] = []
    sys.settrace(trace := lambda _, event, __: events.append(event) or trace)
    call()
    sys.settrace(None)
    return events.count("line")


def boxes_and_rays() -> list[Row]:
    few, many = (world_of(count, 0.5, Collider(), RigidBody(can_sleep=False)) for count in (1000, 10_000))
    client = bare_bullet(1000)
    tick, bullet, bare = in_turns(SAMPLES, few.run_frame, partial(pybullet.stepSimulation, client), bare_rapier(1000))
    small, large = in_turns(SAMPLES // 4, few.run_frame, many.run_frame)
    random = np.random.default_rng(0)
    starts = random.uniform((0, 5, 0), (48, 5, 48), (RAYS, 3))
    ways = random.normal((0, -1, 0), 0.3, (RAYS, 3))
    ways /= np.linalg.norm(ways, axis=1, keepdims=True)
    batch = partial(pybullet.rayTestBatch, starts.tolist(), (starts + 20 * ways).tolist(), physicsClientId=client)
    rays, batched = in_turns(9, partial(few.get(cinder.Physics).raycast_many, starts, ways, 20), batch)
    few.close(), many.close(), pybullet.disconnect(client)
    return [
        Row("A tick with 1,000 boxes awake", tick, "pybullet's bare step", bullet, 1),
        Row("A tick with 1,000 boxes awake", tick, "Rapier's bare step", bare, 2.3),
        Row("A tick with 10,000 boxes awake", large, "1,000", small, 12),
        Row("10,000 rays", rays, "pybullet's rayTestBatch", batched, 1),
    ]


def sleepers() -> list[Row]:
    few, many = (world_of(count, 0.5, Collider(), RigidBody(), ticks=140) for count in (100, 10_000))
    assert all(
        app.world.read_columns(RigidBody, app.world.ids_with((RigidBody,)))["sleeping"].all() for app in (few, many)
    )
    small, large = in_turns(SAMPLES, few.run_frame, many.run_frame)
    few.close(), many.close()
    return [Row("A tick with 10,000 boxes asleep", large, "100", small, 1.1)]


def characters() -> list[Row]:
    few, many = (world_of(count, 0, CharacterController(move=(1, 0, 0.5))) for count in (100, 1000))
    small, large = in_turns(SAMPLES, few.run_frame, many.run_frame)
    lines = lines_in(many.run_frame) - lines_in(few.run_frame)
    few.close(), many.close()
    return [
        Row("A tick with 1,000 walking characters", large, "100", small, 12),
        Row("Python for 900 more walking characters", lines, "their number", 900, 10, "lines"),
    ]


def measure() -> list[Row]:
    return [*boxes_and_rays(), *sleepers(), *characters()]


if __name__ == "__main__":
    sys.exit(report(measure()))
