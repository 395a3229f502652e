"""A whole tick with 1,000 boxes resting on a floor, awake and asleep, against pybullet's own step.

    ./run python bench/physics.py

The bare step is that of the very same world, with the same solver settings. Ticks and steps take turns, so that
both meet the same noise. Times are the main thread's CPU time.
"""

import sys
import time

import numpy as np
from rows import Row, in_turns, report

import cinder
from cinder import Collider, RigidBody, Transform

COUNT, SIDE, SAMPLES = 1000, 32, 200


def measure() -> list[Row]:
    with cinder.App(render=False) as app:
        number = np.arange(COUNT)
        positions = np.column_stack([number % SIDE * 1.5, np.full(COUNT, 0.5), number // SIDE * 1.5])
        app.world.spawn(Transform(position=(0, -0.5, 0), scale=(200, 1, 200)), Collider())
        boxes = app.world.spawn_many(COUNT, Transform(position=positions), Collider(), RigidBody(can_sleep=False))
        app.run(30)
        step = app.get(cinder.Physics)._stepper.table.backend.step
        awake, bare = in_turns(SAMPLES, app.run_frame, step, clock=time.thread_time)
        app.world.add(boxes, RigidBody())
        app.run(180)
        assert all(app.world.entity(box)[RigidBody].sleeping for box in boxes)
        (asleep,) = in_turns(SAMPLES, app.run_frame, clock=time.thread_time)
    return [
        Row("A tick with 1,000 boxes awake", awake, "bare pybullet", bare, 2.2),
        Row("A tick with 1,000 boxes asleep", asleep, "the same awake", awake, 1 / 3),
    ]


if __name__ == "__main__":
    sys.exit(report(measure()))
