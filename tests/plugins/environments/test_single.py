"""One environment: its spaces, its episodes and its errors."""

import math
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box, Dict, Discrete
from gymnasium.utils.env_checker import check_env, data_equivalence

import cinder
from tests.plugins.environments.tasks import (
    BALL,
    FLOOR,
    GOAL,
    PLACE,
    PUSH,
    REACH,
    episode,
    still,
    write_system,
    write_task,
)
from tests.support import ROOT

pytestmark = pytest.mark.filterwarnings("ignore:.*Box (action|observation) space")
FLOATING = "agent = { Transform = {}, RigidBody = { gravity_scale = 0, mass = 2 }, Collider = {} }\n"


def test_it_passes_gymnasiums_checker(write, make):
    write_task(write, FLOOR + BALL + GOAL + 'studio.prefab = "cinder:studio"', "width = 48\nheight = 32\n" + REACH)
    env = make(overrides={"pipeline": "cinder:flat"})
    check_env(env)
    assert env.action_space == Box(-2, 2, (3,)) and env.observation_space == Box(-np.inf, np.inf, (3,))
    assert env.render().shape == (32, 48, 3) and env.metadata["render_fps"] == 60


def test_a_step_moves_the_body_by_its_velocity_and_rewards_what_is_left(write, make):
    write_task(write, FLOATING + GOAL, "ticks_per_step = 3\n" + REACH)
    env = make()
    before, _ = env.reset(seed=4)
    after, reward, *_ = env.step([1.2, 0, -0.6])
    assert before - after == pytest.approx([1.2 / 20, 0, -0.6 / 20], abs=1e-5)
    assert reward == pytest.approx(-np.linalg.norm(after), abs=1e-5)


def test_an_episode_goes_as_the_scene_does_in_an_app(write, make):
    write_task(
        write,
        FLOOR + BALL.replace("Transform = {}", "Transform.position = [0, 1, 0]"),
        PLACE + PUSH.replace("velocity", "angular_velocity"),
    )
    env = make()
    env.reset()
    with cinder.App("main.toml", render=False) as app:
        for _ in range(60):
            app.world.entity("agent")[cinder.RigidBody].angular_velocity = (2, 0, 1)
            app.step(1)
            assert env.step([2, 0, 1])[0] == pytest.approx(
                app.world.entity("agent")[cinder.Transform].position, abs=1e-5
            )


def test_it_terminates_at_the_goal_and_is_truncated_at_its_limit(write, make):
    write_task(write, FLOATING + GOAL)
    env = make()
    offset, _ = env.reset(seed=1)
    for _ in range(math.ceil((np.linalg.norm(offset) - 0.5) * 30)):
        offset, _, terminated, truncated, _ = env.step(1.9999 * offset / np.linalg.norm(offset))
    assert terminated and not truncated
    env.reset(seed=1)
    assert [env.step(still(env))[2:4] for _ in range(200)] == [(False, False)] * 199 + [(False, True)]


def test_a_seed_gives_the_same_episodes_whatever_came_before(write, make):
    crates = 'crates = { repeat = 3, Transform.position = "vec3(0.8, i - 0.4, 0)", RigidBody = {}, Collider = {} }\n'
    write_task(write, FLOOR + BALL + GOAL + crates, REACH + 'observations.top = "crates[2].Transform.rotation"')
    env = make()
    first = episode(env, 5, 40), episode(env, None, 5)
    assert not data_equivalence(first[0][0], first[1][0]) and not data_equivalence(first[0][0], episode(env, 6, 55)[0])
    assert data_equivalence(first, (episode(env, 5, 40), episode(env, None, 5)), exact=True)


def test_spaces_follow_from_the_fields(write, make):
    actions = """[actions]
x = { sets = "agent.RigidBody.velocity.x", low = -1, high = 3 }
turn = { sets = "goal.Transform.rotation", low = [0, -90, 0], high = [0, 90, 0] }
solid = { sets = "agent.Collider.trigger" }
shape = { sets = "goal.Mesh.shape", choices = ["cube", "sphere"] }
bounce = { sets = "agent.Collider.restitution" }
[observations]
all = ["agent.RigidBody.velocity", "agent.Collider.trigger", "goal.Mesh.shape == 'sphere'", "tick"]
ahead = { value = "goal.Transform.rotation.y", low = -0.5, high = 0.5 }
"""
    write_task(write, FLOATING + GOAL, actions)
    env = make()
    turn = Box(np.float32([0, -90, 0]), np.float32([0, 90, 0]))
    assert env.action_space == Dict(x=Box(-1, 3), turn=turn, solid=Discrete(2), shape=Discrete(2), bounce=Box(0, 1))
    env.reset()
    seen = env.step({"x": 3, "turn": [0, 90, 0], "solid": True, "shape": np.int64(1), "bounce": [0.5]})[0]
    assert seen in env.observation_space
    assert seen["all"].tolist() == [3, 0, 0, 1, 1, 1] and seen["ahead"].tolist() == [0.5]


def test_a_force_and_a_torque_last_the_whole_step(write, make):
    actions = """actions.push = { force = "agent", choices = [[0, 0, 0], [6, 0, 0]] }
actions.spin = { torque = "agent", low = -1, high = 1 }
"""
    seen = 'observations.speed = ["agent.RigidBody.velocity.x", "radians(agent.RigidBody.angular_velocity.y)"]'
    write_task(write, FLOATING, f"ticks_per_step = 30\n{actions}{seen}")
    env = make()
    env.reset()
    assert env.step({"push": 1, "spin": [0, 1, 0]})[0] == pytest.approx([6 / 2 * 0.5, 1 / (2 / 6) * 0.5], rel=1e-3)


def test_a_score_is_rewarded_by_its_rise_and_info_is_reported(write, make):
    write_task(
        write,
        FLOATING,
        f'score = "60 * agent.Transform.position.x"\nreward = -1\ninfo.late = "time > 0.02"\n{PUSH}{PLACE}',
    )
    env = make()
    assert env.reset()[1] == {"late": False}
    steps = [env.step([speed, 0, 0]) for speed in (2, 0.5)]
    assert [each[1] for each in steps] == pytest.approx([1, -0.5], abs=1e-4) and steps[1][4] == {"late": True}


def test_rays_measure_metres_in_the_entitys_axes_and_pass_through_its_own_body(write, make):
    entities = """agent = { Transform.rotation = [0, 90, 0], RigidBody.gravity_scale = 0, Collider = {} }
nose = { parent = "agent", Transform.position = [0, 0, -1], Collider = {} }
eye = { parent = "agent", Transform = {} }
west = { Transform.position = [-4, 0, 0], Collider = {} }
north = { Transform.position = [0, 0, -3], Collider.layer = "glass" }
mist = { Transform.position = [2, 0, 0], Collider.trigger = true }
"""
    rays = """observations.round = { rays = "eye", count = 4, distance = 9 }
observations.some = { rays = "agent", directions = [[0, 0, -5], [1, 0, 0]], offset = [0, 0, -0.25], layers = "default" }
"""
    write("cinder.toml", 'kind = "project"\nsubsystems.physics.layers.glass = {}')
    write_task(write, entities, PUSH + rays)
    for backend in ["rapier", "bullet"][: 2 if sys.version_info < (3, 12) else 1]:
        seen = make(overrides={"subsystems.physics.backend": backend}).reset()[0]
        assert seen["round"] == pytest.approx([3.5, 2.5, 9, 9], abs=1e-3) and seen["some"] == pytest.approx(
            [3.25, 10], abs=1e-3
        )


def test_joints_give_their_positions_and_then_their_speeds(write, make):
    write(
        "wheel.toml",
        """kind = "scene"
        [entities]
        frame.Transform = {}
        hub = { parent = "frame", RigidBody = {}, Collider = {}, Joint = { type = "hinge", motor = "speed" } }""",
    )
    turn = 'actions.turn = { sets = "robot/hub.Joint.target", low = -90, high = 90 }\n'
    write_task(write, 'robot.prefab = "wheel.toml"', f'ticks_per_step = 60\n{turn}observations.pose.joints = "robot"')
    env = make()
    assert env.reset()[0].tolist() == [0, 0]
    assert env.step([45])[0] == pytest.approx([45, 45], abs=1)
    assert env.reset()[0].tolist() == [0, 0]


GAME = """import cinder
from cinder import fields

class Seen(cinder.Resource):
    presses = fields.Int()
    move = fields.Vec2()
    luck = fields.Double()

def work(ctx):
    seen = ctx.world.resource(Seen)
    seen.presses += ctx.input.just_pressed("jump")
    seen.move, seen.luck = ctx.input.value("move"), ctx.random.random()
    if seen.presses == 2:
        ctx.commands.despawn(ctx.world.entity("agent")) if ctx.world.names.find("agent") else ctx.quit()
"""


def test_input_actions_drive_the_games_own_systems(write, make):
    write_system(write, GAME, 'stage = "fixed_update", access = "mut Seen"')
    write("cinder.toml", 'kind = "project"\nschedule = "schedule.toml"\ncode = ["logic"]\ninput = "input.toml"')
    write(
        "input.toml", 'kind = "input"\ncontexts.play = { jump = "key.space", move = "pad.left_stick | deadzone(0.5)" }'
    )
    seen = 'observations.seen = ["Seen.presses", "Seen.move", "agent.Transform.scale.x", "Seen.luck"]'
    write_task(write, FLOATING, f'actions = {{ jump.input = "jump", move.input = "move" }}\n{seen}')
    env = make()
    assert env.action_space == Dict(jump=Discrete(2), move=Box(-1, 1, (2,)))
    for _ in range(2):
        env.reset(seed=3)
        steps = [
            env.step({"jump": jump, "move": move})
            for jump, move in [(1, (0.25, 0)), (1, (1, 1)), (0, (0, 0)), (1, (0, 0)), (1, (0, 0))]
        ]
        rows = np.array([step[0] for step in steps])
        assert rows[:, 0].tolist() == [1, 1, 1, 2, 2] and rows[:, 3].tolist() == [1, 1, 1, 0, 0]
        assert rows[:2, 1:3] == pytest.approx(np.array([[0.25, 0], [0.5**0.5, 0.5**0.5]]))
        assert [step[2] for step in steps] == [False] * 4 + [True]
        with cinder.App("main.toml", render=False, seed=3) as app:
            assert rows[:, 4] == pytest.approx(app.random.random(5))


def test_controls_stand_for_actions(write, make):
    write_system(write, GAME, 'stage = "fixed_update", access = "mut Seen"')
    write("cinder.toml", 'kind = "project"\nschedule = "schedule.toml"\ncode = ["logic"]\ninput = "input.toml"')
    write("input.toml", 'kind = "input"\ncontexts.play = { jump = "key.space", move = "pad.left_stick" }')
    actions = 'actions = { jump.input = "key.space", move.input = "pad.left_stick" }'
    write_task(write, FLOATING, f'{actions}\nobservations.seen = ["Seen.presses", "Seen.move"]')
    env = make()
    assert env.action_space == Dict(jump=Discrete(2), move=Box(-1, 1, (2,)))
    for _ in range(2):  # the key is still down when the first episode ends
        env.reset(seed=3)
        rows = [env.step({"jump": jump, "move": (jump, 0)})[0].tolist() for jump in (1, 1, 0, 1)]
        assert rows == [[1, 1, 0], [1, 1, 0], [1, 0, 0], [2, 1, 0]]


def test_a_startup_system_draws_from_each_episodes_seed(write, make):
    write_system(
        write,
        "def work(ctx, transform):\n    transform.position = ctx.random.random(3)",
        'stage = "startup", query = "mut Transform"',
    )
    write_task(write, FLOATING, PUSH + PLACE)
    env = make()
    places = [env.reset(seed=seed)[0].tolist() for seed in (1, 2, 1)]
    assert places[0] == places[2] != places[1]


@pytest.mark.parametrize("project", ["", "states.playing = {}"])
def test_what_a_reset_moves_pushes_nothing_on_its_way(write, make, project):
    write("cinder.toml", f'kind = "project"\n{project}')
    paddle = 'paddle = { Transform.position = [-2, 0, 0], RigidBody.type = "kinematic", Collider = {} }\n'
    keys = 'reset."paddle.Transform.position.x" = -1\nactions.ghost.sets = "goal.Collider.trigger"\n'
    write_task(write, FLOATING + paddle + "goal = { Transform.position = [9, 0, 0], Collider = {} }", keys + PLACE)
    env = make()
    env.reset()
    assert [env.step(0)[0] for _ in range(5)][-1] == pytest.approx([0, 0, 0], abs=0.01)


@pytest.mark.slow
def test_the_sample_game_is_an_environment(make):
    env = make(ROOT / "content" / "environment.toml")
    forward = {"move": [0, 1], "jump": 0, "kindle": 0}
    runs = [[env.reset(seed=0), *(env.step(forward) for _ in range(25))] for _ in range(2)]
    assert data_equivalence(*runs, exact=True) and runs[0][-1][0] in env.observation_space
    assert runs[0][-1][0]["place"][2] < -3 and sum(step[1] for step in runs[0][1:]) >= 1


WRONG_ACTIONS = [
    ([1, 2], r"`push` has the shape \(3,\), not \(2,\)"),
    ([0, 0, 3], "must be from -2 to 2, not .*ClipAction"),
    ([0, math.nan, 0], "must be from -2 to 2, not .*nan"),
    ("left", "takes numbers, not 'left'"),
    (None, "takes numbers"),
    ([[1], [2, 3]], "takes numbers"),
]


def test_a_wrong_action_is_refused_and_costs_no_step(write, make):
    write_task(write, FLOATING, f'{PUSH}observations.tick = "tick"')
    env = make()
    env.reset()
    for action, words in WRONG_ACTIONS:
        with pytest.raises(cinder.EnvError, match=words):
            env.step(action)
    assert env.step(still(env))[0].tolist() == [1]


def test_wrong_keys_and_choices_are_refused(write, make):
    write_task(write, FLOATING, f'{PUSH}{PLACE}actions.ghost.sets = "agent.Collider.trigger"')
    env = make()
    env.reset()
    with pytest.raises(ValueError, match="keys `push`, `ghost`, not one with `push`"):
        env.step({"push": [0, 0, 0]})
    for choice in (2, -1, 0.5):
        with pytest.raises(cinder.EnvError, match="whole number from 0 to 1"):
            env.step({"push": [0, 0, 0], "ghost": choice})


def test_a_step_outside_an_episode_is_refused(write, make):
    write_task(write, FLOATING, f"max_steps = 1\n{PUSH}{PLACE}")
    env = make()
    with pytest.raises(gymnasium.error.ResetNeeded, match="before the first"):
        env.step(still(env))
    env.reset()
    env.step(still(env))
    with pytest.raises(cinder.EnvError, match=r"has ended \(it was truncated\); call `reset`"):
        env.step(still(env))
    env.close()
    with pytest.raises(cinder.EnvError, match="closed"):
        env.reset()


@pytest.mark.parametrize("keys", ['reward = "1 / (tick - 1)"\n' + PLACE, 'observations.odd = "sqrt(-tick)"'])
def test_what_is_not_a_number_is_an_error(write, make, keys):
    write_task(write, FLOATING, PUSH + keys)
    env = make()
    env.reset()
    with pytest.raises(cinder.CinderError, match=r"reward is inf|env.toml:4.*not a number"):
        env.step(still(env))


@pytest.mark.slow
def test_without_gymnasium_it_validates_and_names_the_extra(write):
    write_task(write)
    program = """import sys
sys.modules["gymnasium"] = None
import cinder
from cinder.cli.main import main
assert main(["validate", "."]) == 0
cinder.make_env("env.toml")"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "EnvError: an environment needs the extra `gym`: pip install 'cinder-engine[gym]'" in result.stderr
