import numpy as np
import pytest

from cinder import CharacterController, Transform
from tests.plugins.animation.puppet import about, matrix, trace
from tests.plugins.animation.reference import rotation_matrix
from tests.support import run

ROOT = '\nroot_motion.joint = "hips"'
FLOOR = "[entities.floor]\nTransform = { position = [0, -0.5, 0], scale = [40, 1, 40] }\nCollider = {}"


def position(app, name="puppet"):
    return matrix(app, name)[:3, 3]


@pytest.mark.parametrize("speed", [1, -1, 77.7])
def test_entity_travels_across_loops_while_the_joint_only_bobs(play, speed):
    app = play(f'states.a = {{ clip = "walk", speed = {speed} }}' + ROOT)
    found, times = trace(app, 150, lambda app: [position(app), position(app, "puppet/hips")]), np.arange(1, 151) / 60
    assert found[:, 0] == pytest.approx(np.outer(times * speed, [0, 0, 1.5]), abs=1e-5 * abs(speed) * 4)
    bob = 1.1 - 0.2 * np.abs(times * speed % 1 - 0.5)
    assert found[:, 1] - found[:, 0] == pytest.approx(np.outer(bob, [0, 1, 0]), abs=1e-4)


@pytest.mark.parametrize(("speed", "ticks"), [(1, 100), (1, 240), (-1, 100), (100, 3)])
def test_quarter_circles_join_into_a_circle(play, speed, ticks):
    app = run(play(f'states.a = {{ clip = "arc", speed = {speed} }}' + ROOT), ticks)
    angle = speed * ticks / 60 * np.pi / 2
    assert position(app) == pytest.approx([2 - 2 * np.cos(angle), 0, 2 * np.sin(angle)], abs=1e-3)
    assert matrix(app, "puppet")[:3, :3] == pytest.approx(rotation_matrix(about("y", np.degrees(angle))), abs=1e-4)


@pytest.mark.parametrize("yaw", ["true", "false"])
@pytest.mark.parametrize("scale", [2, (-1, 1, 1)])
def test_joints_go_where_they_would_without_root_motion(play, yaw, scale):
    fixed = {"subsystems.assets.hot_reload": False}  # the second graph is written over the first
    apps = [play('states.a.clip = "arc"' + more, overrides=fixed) for more in (f"{ROOT}\nroot_motion.yaw = {yaw}", "")]
    for app in apps:
        app.world.add(app.puppet, Transform(position=(1, 2, 3), rotation=(0, 70, 0), scale=scale))
    moved, plain = (trace(app, 55, lambda app: matrix(app, "puppet/hand")) for app in apps)
    assert moved == pytest.approx(plain, abs=5e-4)
    assert (apps[0].puppet[Transform].rotation == apps[1].puppet[Transform].rotation).all() == (yaw == "false")


def test_blend_covers_its_weighted_stride_in_its_weighted_time(play):
    app = play('states.a = { blend = "0.5", points = [{ at = 0, clip = "walk" }, { at = 1, clip = "run" }] }' + ROOT)
    assert position(run(app, 120))[2] == pytest.approx(2 * 1.75 / 0.75, abs=1e-4)


def test_crossfade_ramps_the_velocity(play):
    app = play('states = { a = { clip = "walk", to.b = { when = true, fade = 1 } }, b.clip = "run" }' + ROOT)
    velocities = np.diff(trace(app, 80, position)[:, 2], prepend=0) * 60
    assert velocities == pytest.approx(np.interp(np.arange(1, 81), [0, 60], [1.5, 4]), abs=1e-3)


def test_ping_pong_comes_back(play):
    app = play('states.a = { clip = "arc", mode = "ping_pong", speed = 1.6 }' + ROOT)
    assert position(run(app, 30))[0] > 1
    assert matrix(run(app, 45), "puppet") == pytest.approx(np.eye(4), abs=1e-4)


def test_root_motion_walks_a_controller_until_a_wall_stops_it(play):
    wall = "\n[entities.wall]\nTransform = { position = [0, 1, 2.5], scale = [9, 2, 1] }\nCollider = {}"
    app = play('states.a.clip = "walk"' + ROOT, more=f"CharacterController.radius = 0.25\n{FLOOR}{wall}")
    assert position(run(app, 60)) == pytest.approx([0, 0, 1.5], abs=0.03)
    assert position(run(app, 60)) == pytest.approx([0, 0, 1.75], abs=0.03)


def test_root_motion_steers_and_turns_the_controller_of_the_parent(play):
    body = f'parent = "body"\n[entities.body]\nTransform = {{}}\nCharacterController = {{}}\n{FLOOR}'
    app = play('states.a.clip = "arc"' + ROOT, more=body)
    app.puppet[Transform].rotation = (0, 180, 0)
    assert position(run(app, 60), "body") == pytest.approx([-2, 0, -2], abs=0.03)
    assert app.world.entity("body")[Transform].rotation == pytest.approx(about("y", 90), abs=1e-4)
    assert app.puppet[Transform].position.tolist() == [0, 0, 0]


def test_state_without_root_motion_leaves_the_controller_to_the_game(play):
    app = play('states.a = { clip = "walk", root_motion = false }' + ROOT, more="CharacterController.move = [3, 0, 0]")
    assert run(app, 30).puppet[CharacterController].move.tolist() == [3, 0, 0]
    assert position(app, "puppet/hips")[2] == pytest.approx(0.75, abs=1e-5)
