"""Many copies of an environment, against bare pybullet and against single steps.

    ./run python bench/environments.py [steps] [pictures]

In the task a ball is steered to a goal, and random actions drive it. pybullet's loop does what a step must: it sets the
velocity, steps, and works out the observation, the reward and the ending. Each sample is a run of steps, so that it
includes the resets.
"""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pybullet
from rows import Row, in_turns, lines_of, report

import cinder

BALL = """kind = "scene"
[entities]
agent = { Transform = {}, Mesh.shape = "sphere", Material.base_color = "red", Collider.shape = "sphere" }
goal = { Transform = {}, Mesh = {}, Material.base_color = "green" }
"""
FLOATING = BALL.replace("Collider.shape", "RigidBody.gravity_scale = 0, Collider.shape")
ON_A_FLOOR = BALL.replace("Collider.shape", "RigidBody = {}, Collider.shape")
ON_A_FLOOR += "floor = { Transform = { position = [0, -1, 0], scale = [12, 1, 12] }, Mesh = {}, Collider = {} }\n"
LIT = ON_A_FLOOR + 'studio.prefab = "cinder:studio"\n'
TASK = """kind = "environment"
scene = "main.toml"
max_steps = 200
reward = "-length(goal.Transform.position - agent.Transform.position)"
terminated = "length(goal.Transform.position - agent.Transform.position) < 0.5"
actions.push = { sets = "agent.RigidBody.velocity", low = -2, high = 2 }
reset."goal.Transform.position" = "vec3(random(-4, 4), 0, random(-4, 4))"
"""
OFFSET = 'observations.offset = "goal.Transform.position - agent.Transform.position"'
EYE = 'observations.eye = { camera = "studio/camera", size = [84, 84] }'
RANDOM = np.random.default_rng(0)


def stepper(scene: str, observation: str, *, copies: int | None, steps: int) -> Callable[[], None]:
    folder = Path(tempfile.mkdtemp(dir=SCRATCH.name))
    (folder / "main.toml").write_text(scene)
    (folder / "task.toml").write_text(TASK + observation)
    env = cinder.make_env(folder / "task.toml", copies=copies)
    env.reset(seed=0)

    def run() -> None:
        for action in RANDOM.uniform(-2, 2, (steps, *env.action_space.shape)).astype(np.float32):
            _, _, terminated, truncated, _ = env.step(action)
            if copies is None and (terminated or truncated):
                env.reset()

    return run


def bare_pybullet(*, has_floor: bool, steps: int) -> Callable[[], None]:
    pybullet.resetSimulation()
    pybullet.setTimeStep(1 / 60)
    if has_floor:
        pybullet.setGravity(0, -9.81, 0)
        floor = pybullet.createCollisionShape(pybullet.GEOM_BOX, halfExtents=(6, 0.5, 6))
        pybullet.createMultiBody(0, floor, basePosition=(0, -1, 0))
    ball = pybullet.createMultiBody(1, pybullet.createCollisionShape(pybullet.GEOM_SPHERE, radius=0.5))

    def run() -> None:
        age, goal = 200, np.zeros(3)
        for action in RANDOM.uniform(-2, 2, (steps, 3)):
            if age == 200:
                age, goal = 0, RANDOM.uniform(-4, 4, 3) * (1, 0, 1)
                pybullet.resetBasePositionAndOrientation(ball, (0, 0, 0), (0, 0, 0, 1))
            pybullet.resetBaseVelocity(ball, action)
            pybullet.stepSimulation()
            offset = goal - pybullet.getBasePositionAndOrientation(ball)[0]
            age = 200 if np.linalg.norm(offset) < 0.5 else age + 1

    return run


def steps() -> list[Row]:
    pybullet.connect(pybullet.DIRECT)
    rows = []
    for name, scene in {"floating": FLOATING, "on a floor": ON_A_FLOOR}.items():
        ours = stepper(scene, OFFSET, copies=256, steps=40)
        times = in_turns(25, ours, bare_pybullet(has_floor=scene is ON_A_FLOOR, steps=40 * 256))
        each = [1000 * time / (40 * 256) for time in times]
        rows.append(Row(f"A step of one of 256 balls, {name}", each[0], "pybullet's loop", each[1], most=1, unit="us"))
    lines = [lines_of(stepper(ON_A_FLOOR, OFFSET, copies=copies, steps=10), 1) / 10 for copies in (1024, 256)]
    return [*rows, Row("Python for a step of 1,024", lines[0], "256", lines[1], most=1.1, unit="lines")]


def pictures() -> list[Row]:
    rows, plain = [], LIT + '"studio/sun".DirectionalLight.shadows = false\n'
    for name, scene in {"with shadows": LIT, "with no shadows": plain}.items():
        ours, single = stepper(scene, EYE, copies=64, steps=1), stepper(scene, EYE, copies=None, steps=64)
        times = in_turns(15, ours, single)
        rows.append(Row(f"64 pictures of 84x84, {name}", times[0], "64 single steps", times[1], most=1 / 4))
    return rows


if __name__ == "__main__":
    with (SCRATCH := tempfile.TemporaryDirectory()):
        sys.exit(
            report(
                row
                for part in (steps, pictures)
                if part.__name__ in (sys.argv[1:] or [part.__name__])
                for row in part()
            )
        )
