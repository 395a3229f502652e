"""Many copies: each goes as it would alone, by Gymnasium's rules, with Python that does not grow."""

import numpy as np
import pytest
from gymnasium.vector import AutoresetMode, VectorEnv

import cinder
from cinder.plugins.environments.row_wise import is_row_wise
from tests.plugins.environments.tasks import (
    BALL,
    FLOOR,
    GOAL,
    PLACE,
    PUSH,
    REACH,
    SCATTER,
    assert_same_to_the_bit,
    episode,
    runs_side_by_side,
    still,
    write_system,
    write_task,
)
from tests.support import lines_of

WALLS = """walls.repeat = 4
walls.Collider = {}
walls.Transform.position = "1.3 * vec3(cos(i * pi / 2), 0, sin(i * pi / 2))"
walls.Transform.rotation = "vec3(0, i * 90, 0)"
walls.Transform.scale = [1, 3, 4]
"""
TILES = """tiles.repeat = 9
tiles.Collider = {}
tiles.Transform = { position = "vec3(i % 3 * 2 - 2, -1, i // 3 * 2 - 2)", scale = [2, 1, 2] }
"""
CRATES = 'crates = { repeat = 3, Transform.position = "vec3(1.1, i, 0)", RigidBody = {}, Collider.events = true }\n'
ZONE = "goal = { Transform = {}, Collider.trigger = true }\n"
FAST = 'actions.push = { sets = "agent.RigidBody.velocity", low = -40, high = 40 }\n'
STATE = 'observations.state = ["agent.Transform.position", "agent.Transform.rotation", "agent.RigidBody.velocity"]\n'
RAYS = 'observations.rays = { rays = "agent", count = 5, distance = 1000 }\n'
UNEVEN = 'max_steps = 25\nticks_per_step = 2\nterminated = "random() < 0.06"\n'
ARM = """agent.Transform.position = [0.5, 1, 0]
agent.RigidBody = {}
agent.Collider.size = [1, 0.1, 0.1]
agent.Joint = { type = "hinge", anchor = [-0.5, 0, 0], axis = [0, 0, 1], motor = "position" }
hand.Transform.position = [1.5, 1, 0]
hand.RigidBody.mass = 20
hand.Collider.size = [1, 0.1, 0.1]
hand.Joint = { type = "hinge", other = "agent", anchor = [-0.5, 0, 0], axis = [0, 0, 1], break_force = 900 }
"""
CAR = """agent = { Transform = {}, RigidBody.mass = 1200, Collider.size = [1.6, 0.4, 4], Vehicle = {} }
[entities.wheels]
repeat = 4
parent = "agent"
Transform.position = "vec3(i % 2 * 1.6 - 0.8, -0.2, i // 2 * 2.6 - 1.3)"
Wheel.steers = "i < 2"
"""
TASKS = {
    "a box among walls": (
        TILES + WALLS + ZONE + BALL.replace('Collider.shape = "sphere"', "Collider.events = true"),
        f'{PUSH}{STATE}{RAYS}{SCATTER.replace("4", "1")}reward = "goal.Collider.touching + agent.Collider.touching"',
    ),
    "a fast ball among crates": (
        TILES + BALL + CRATES + ZONE,
        f"""{FAST}{STATE}{RAYS}reward = "crates[0].Collider.touching + crates[2].Transform.position.x"
        reset."crates.RigidBody.mass" = "random(0.1, 30)"
        reset."agent.Transform.scale" = "random(0.5, 1)" """,
    ),
    "an arm that breaks": (
        FLOOR + ARM,
        f"""{STATE}actions.turn = {{ sets = "agent.Joint.target", low = -90, high = 90 }}
        observations.pose.joints = ["agent", "hand"]
        reward = "hand.Joint.enabled" """,
    ),
    "a paddle that the action moves": (
        FLOOR + BALL + "paddle = { Transform.position = [0, -0.3, 0.9], Collider = {} }\n",
        f'{STATE}actions.slide = {{ sets = "paddle.Transform.position.z", low = 0.5, high = 1 }}',
    ),
    "a character": (
        FLOOR + CRATES + "agent = { Transform.position = [0, -0.5, 0], CharacterController = {} }\n",
        f"""{PLACE}{RAYS}reward = "crates[0].Transform.position.x"
        actions.walk = {{ sets = "agent.CharacterController.move", low = [0, 0, -3], high = [6, 0, 3] }}""",
    ),
    "a car": (
        FLOOR + CAR,
        f'{STATE}actions = {{ go.sets = "agent.Vehicle.throttle", turn.sets = "agent.Vehicle.steer" }}',
    ),
}


@pytest.mark.parametrize("task", TASKS)
def test_a_copy_goes_as_it_would_alone_and_a_seed_starts_it_afresh(write, make, task):
    write_task(write, TASKS[task][0], UNEVEN + TASKS[task][1])
    together, alone = make(copies=4), make(copies=1)
    first, _, again = episode(together, 1, 45), episode(together, 50, 7), episode(together, 1, 45)
    assert_same_to_the_bit(zip(first, again, strict=True))
    assert together.why_apart == "" and sum(step[2].sum() for step in first[1:]) > 2
    together.action_space.seed(1)
    alone.reset(seed=3)
    for step in first[1:]:
        own = alone.step(third_of(together.action_space.sample()))
        assert_same_to_the_bit(zip(map(third_of, step), own, strict=True))
    assert len({str(step[0]) for step in first}) > 40


def third_of(rows):
    return {name: each[2:3] for name, each in rows.items()} if isinstance(rows, dict) else rows[2:3]


@pytest.mark.slow
@pytest.mark.parametrize("task", TASKS)
def test_each_of_many_copies_goes_as_a_single_environment_does_for_long(write, make, task):
    write_task(write, TASKS[task][0], 'max_steps = 260\nterminated = "random() < 0.004"\n' + TASKS[task][1])
    assert_same_to_the_bit(runs_side_by_side(make, copies=18, steps=400)[1])


def test_a_body_sleeps_whatever_the_other_copies_do(write, make):
    lift = "lift = { Transform.position = [0, -1, 0], RigidBody.type = 'kinematic', Collider = {} }\n"
    keys = 'actions.rise = { sets = "lift.RigidBody.velocity.y", choices = [0, 0.5] }\nticks_per_step = 50\n'
    write_task(write, lift + BALL, keys + 'observations.rest = "agent.RigidBody.sleeping"')
    env = make(copies=2)
    env.reset()
    assert [env.step([0, 1])[0] for _ in range(3)][-1].tolist() == [[1], [0]]
    assert not env.reset()[0].any()


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_autoreset_follows_gymnasiums_rules(write, make, mode):
    keys = f'max_steps = 6\nterminated = "random() < 0.2"\nscore = "time"\ninfo.tick = "tick"\n{PUSH}{PLACE}{SCATTER}'
    write_task(write, environment=keys + 'observations.goal = "goal.Transform.position"')
    together, pairs = runs_side_by_side(make, copies=2, steps=30, autoreset_mode=mode)
    assert isinstance(together, VectorEnv) and together.metadata["autoreset_mode"] is mode
    assert all(ours[0] in together.observation_space for ours, _ in pairs)
    assert_same_to_the_bit(pairs)


def test_without_autoreset_a_mask_resets_some_and_an_ended_copy_cannot_step(write, make):
    write_task(write, environment=REACH.replace("200", "2"))
    env, single = make(copies=3, autoreset_mode="Disabled"), make()
    env.reset(seed=0)
    stepped = env.step(env.action_space.sample())[0]
    seen = env.reset(seed=[None, 40, None], options={"reset_mask": np.array([False, True, False])})[0]
    assert (seen[::2] == stepped[::2]).all() and (seen[1] == single.reset(seed=40)[0]).all()
    assert env.step(still(env))[3].tolist() == [True, False, True]
    with pytest.raises(cinder.EnvError, match="episode of copy 0 has ended"):
        env.step(still(env))


WRONG_USES = [
    (lambda env: env.step(np.zeros((3, 3))), r"shape \(2, 3\), not \(3, 3\)"),
    (lambda env: env.step([[0, 0, 0], [0, 9, 0]]), "`push` of copy 1 must be"),
    (lambda env: env.reset(seed=[1]), "a list of 2"),
    (lambda env: env.reset(seed=-1), "a seed is a whole number from 0"),
    (lambda env: env.reset(options={"reset_mask": [True]}), "`reset_mask` is an array of 2"),
    (lambda env: env.reset(options={"level": 2}), "no option 'level'"),
    (lambda env: cinder.make_env("env.toml", copies=0), "`copies` is a whole number from 1"),
    (lambda env: cinder.make_env("env.toml", copies=2, autoreset_mode="never"), "'NextStep'"),
    (lambda env: cinder.make_env("env.toml", render_mode="human"), "HumanRendering"),
]


def test_wrong_use_is_refused(write, make):
    write_task(write)
    env = make(copies=2)
    env.reset()
    for use, words in WRONG_USES:
        with pytest.raises(cinder.EnvError, match=words):
            use(env)


@pytest.mark.parametrize("task", ["reach", "an arm that breaks"])
def test_python_for_a_step_does_not_grow_with_the_copies(write, make, task):
    entities, keys = TASKS.get(task, (FLOOR + BALL + GOAL, f"{PUSH}{STATE}{RAYS}{SCATTER}"))
    write_task(write, entities.replace("900", "0").replace("mass = 20", "mass = 0.1"), keys)
    lines = []
    for copies in (4, 64):
        env = make(copies=copies)
        env.single_action_space.seed(0)
        action = env.single_action_space.sample()
        action = [action] * copies
        env.reset(seed=0)
        for _ in range(3):
            env.step(action)
        lines.append(lines_of(lambda env=env, action=action: env.step(action)))
    assert lines[1] <= lines[0] + 10


SHARED_STATE = """def work(ctx, transform):
    transform.position[:, 0] += 0.01 * (transform.position[:, 2].mean() + ctx.random.random() + ctx.time)
"""


def test_a_game_whose_systems_see_many_entities_gets_an_app_for_each_copy(write, make, capsys):
    write_system(write, SHARED_STATE, 'stage = "fixed_update", query = "mut Transform, without Collider"')
    write_task(write, environment=REACH.replace("200", "4"))
    together, pairs = runs_side_by_side(make, copies=2, steps=8)
    assert "the system `work` may see more than one entity" in together.why_apart in capsys.readouterr().err
    assert_same_to_the_bit(pairs)


def test_each_copy_and_each_episode_has_a_game_object_of_its_own(write, make):
    write("cinder.toml", 'kind = "project"\ngame = "logic:Counter"')
    write(
        "logic.py",
        """
        import cinder

        class Counter(cinder.Game):
            ticks = 0

            def fixed_update(self, app, dt):
                self.ticks += 1
                app.world.entity("agent")[cinder.Transform].position = (self.ticks, 0, 0)
        """,
    )
    write_task(write, BALL, f"max_steps = 2\n{PUSH}{PLACE}")
    env = make(copies=2)
    env.reset()
    assert [env.step(still(env))[0][:, 0].tolist() for _ in range(4)] == [[1, 1], [2, 2], [0, 0], [1, 1]]


ROW_WISE = [
    "transform.position += (0.5 * ctx.dt, 0, SPEED)",
    "transform.position[:, 1] = np.sin(transform.position[:, 0]) * 2",
    "size = np.linalg.norm(transform.position, axis=1, keepdims=True)\n"
    "    transform.position -= transform.position / (size + 1)",
    "far = transform.position[:, 0] > 1; transform.position[far, 0] = -transform.position[far, 2]",
    "transform.rotate((0, 1, 0), 90 * ctx.dt); transform.position += transform.forward * transform.scale[:, :1]",
    "for row in range(len(transform.position)):\n        x = transform.position[row, 0]\n"
    "        if x > 0:\n            transform.position[row, 2] += max(x, 1) * ctx.dt",
]
MIXING = [
    "transform.position -= np.mean(transform.position, axis=0)",
    "transform.position[0] = 1",
    "transform.position[:, 0] = ctx.time",
    "transform.position[:, 0] = transform.position[::-1, 0]",
    "transform.position += transform.position[:, 0]",
    "transform.position[:, 0] = len(transform.position)",
    "transform.position[:, 0] = np.cumsum(transform.position[:, 0])",
    "wind = WIND; wind += 1; transform.position += wind",
    "WIND[0] += 1",
    "rows = transform.position[:, 0] * 0; transform.position[rows] = 0",
    "total = 0\n    for row in range(len(transform.position)):\n        total += 1\n"
    "        transform.position[row, 0] = total",
    "for row in range(len(transform.position)):\n        transform.position[row, 0] = row",
    "for row in range(len(transform.position)):\n        transform.position[:, 0] += 1",
]


def write_systems(write, bodies):
    source = "import numpy as np\nSPEED, WIND = 0.1, np.ones(3)\n"
    write_system(
        write, source + "".join(f"def work{n}(ctx, transform):\n    {body}\n" for n, body in enumerate(bodies))
    )
    keys = 'stage = "fixed_update", query = "mut Transform, without Collider"'
    afters = ["", *(f', after = "work{n}"' for n in range(len(bodies)))]
    systems = "".join(f'systems.work{n} = {{ run = "logic:work{n}", {keys}{afters[n]} }}\n' for n in range(len(bodies)))
    write("schedule.toml", f'kind = "schedule"\nextends = "cinder:schedule"\n{systems}')
    write_task(write, BALL + GOAL, REACH.replace("200", "3"))


def test_systems_that_treat_each_entity_by_itself_are_shared(write, make):
    write_systems(write, ROW_WISE)
    together, pairs = runs_side_by_side(make, copies=2, steps=5)
    assert together.why_apart == ""
    assert_same_to_the_bit(pairs)


def test_no_system_that_may_mix_entities_is_shared(write):
    write_systems(write, MIXING)
    stages = cinder.compile_scene("main.toml").project.schedule.stages
    systems = [each for stage in stages for wave in stage.waves for each in wave if each.name.startswith("work")]
    assert len(systems) == len(MIXING) and [each.name for each in systems if is_row_wise(each)] == []
