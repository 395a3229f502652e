"""Small tasks, each a scene and an environment."""

from functools import partial

import numpy as np
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import SyncVectorEnv

FLOOR = "floor = { Transform = { position = [0, -1, 0], scale = [12, 1, 12] }, Mesh = {}, Collider = {} }\n"
BALL = 'agent = { Transform = {}, Mesh.shape = "sphere", RigidBody = {}, Collider.shape = "sphere" }\n'
GOAL = "goal = { Transform = {}, Mesh = {} }\n"
PUSH = 'actions.push = { sets = "agent.RigidBody.velocity", low = -2, high = 2 }\n'
PLACE = 'observations.place = "agent.Transform.position"\n'
SCATTER = 'reset."goal.Transform.position" = "vec3(random(-4, 4), 0, random(-4, 4))"\n'
REACH = f"""max_steps = 200
reward = "-length(goal.Transform.position - agent.Transform.position)"
terminated = "length(goal.Transform.position - agent.Transform.position) < 0.5"
observations.offset = "goal.Transform.position - agent.Transform.position"
{PUSH}{SCATTER}"""


def write_task(write, entities=FLOOR + BALL + GOAL, environment=REACH):
    write("main.toml", f'kind = "scene"\n[entities]\n{entities}')
    return write("env.toml", f'kind = "environment"\nscene = "main.toml"\n{environment}')


def write_system(write, source, keys='stage = "fixed_update", query = "mut Transform"'):
    """`source` has a function `work`."""
    write("cinder.toml", 'kind = "project"\nschedule = "schedule.toml"\ncode = ["logic"]')
    write(
        "schedule.toml",
        f'kind = "schedule"\nextends = "cinder:schedule"\nsystems.work = {{ run = "logic:work", {keys} }}',
    )
    write("logic.py", source)


def runs_side_by_side(make, *, copies, steps, seed=7, **options):
    """What the copies give, and what Gymnasium's own vector of single environments does, step by step."""
    together, singles = make(copies=copies, **options), SyncVectorEnv([partial(make)] * copies, **options)
    together.action_space.seed(seed)
    pairs = [(together.reset(seed=seed), singles.reset(seed=seed))]
    for _ in range(steps):
        action = together.action_space.sample()
        pairs.append((together.step(action), singles.step(action)))
    return together, pairs


def assert_same_to_the_bit(pairs):
    for number, (ours, theirs) in enumerate(pairs):
        assert data_equivalence(ours, theirs, exact=True), (number, ours, theirs)


def episode(env, seed, steps):
    env.action_space.seed(1)
    return [env.reset(seed=seed), *(env.step(env.action_space.sample()) for _ in range(steps))]


def still(env):
    return np.zeros(env.action_space.shape, env.action_space.dtype)
