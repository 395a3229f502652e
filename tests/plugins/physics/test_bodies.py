import math

import numpy as np
import pytest

from cinder import Collider, ManualClock, Physics, PhysicsError, RigidBody, Transform, WorldTransform
from tests.plugins.physics.props import LAG, G, at, block, body, fallen, floor, ramp, trace
from tests.support import run


def test_free_fall_is_undamped(app):
    ball = body(app, (0, 0, 0), "sphere", velocity=(2, 0, 0))
    app.run(300)
    assert ball[RigidBody].velocity == pytest.approx((2, -9.81 * 5, 0), rel=1e-3)
    assert ball[Transform].position == pytest.approx((10, -9.81 * 25 / 2, 0), rel=0.005)


def test_gravity_comes_from_the_project_and_can_change(start):
    app = start(render=False, overrides={"subsystems.physics.gravity": [1, 0, 0]})
    ball = body(app, (0, 0, 0))
    run(app, 60).get(Physics).gravity = (0, 0, 2)
    assert run(app, 60) and ball[RigidBody].velocity == pytest.approx((1, 0, 2), rel=1e-3)


@pytest.mark.parametrize(("shape", "height"), [("box", 0.4), ("sphere", 0.4), ("cylinder", 0.4), ("capsule", 0.8)])
def test_body_rests_on_a_static_collider_at_its_scaled_size(app, shape, height):
    floor(app)
    thing = body(app, (0, 1.2, 0), shape, 0.8)
    app.run(70)
    assert thing[Transform].position[1] == pytest.approx(height, abs=0.01)


def test_changing_the_transform_teleports_and_keeps_the_velocity(app):
    ball = body(app, (0, 0, 0))
    app.run(60)
    ball[Transform].position = (5, 100, 0)
    app.run(1)
    assert ball[Transform].position == pytest.approx((5, 100 - fallen(61) + fallen(60), 0), abs=G / 7000)


def test_despawning_the_floor_lets_a_body_fall(app):
    ground, box = floor(app), body(app, (0, 0.5, 0))
    run(app, 30).world.despawn(ground)
    app.run(60)
    assert box[Transform].position[1] == pytest.approx(0.5 - 9.81 / 2, abs=0.1)


def test_body_under_a_turned_parent_falls_down_in_the_world(app):
    parent = app.world.spawn(Transform(position=(3, 0, 0), rotation=(0, 0, 90), scale=2))
    box = body(app, (1, 0, 0), parent=parent)
    app.run(60)
    assert box[WorldTransform].position == pytest.approx((3, 2 - fallen(60), 0), abs=LAG)


def test_kinematic_body_follows_its_transform_and_lifts_a_rider(app):
    lift, box = body(app, (0, 0, 0), type="kinematic"), body(app, (0, 1, 0))
    for tick in range(61):
        lift[Transform].position = (0, tick / 60, 0)
        app.run_frame()
    assert (lift[Transform].position[1], box[Transform].position[1]) == pytest.approx((1, 2), abs=0.05)


def test_switching_physics_off_leaves_bodies_where_they_are(start):
    app = start(render=False, overrides={"subsystems.physics.enabled": False})
    box = body(app, (0, 1, 0))
    assert run(app, 10) and box[Transform].position[1] == 1


@pytest.mark.parametrize(("height", "restitution"), [(2, 0.8), (5, 0.6), (1, 1)])
def test_bounce_height_is_restitution_squared_of_the_drop(app, height, restitution):
    floor(app, restitution=1)
    ball = body(app, (0, height + 0.5, 0), "sphere", collider={"restitution": restitution})
    heights = trace(app, 120, lambda: at(ball)[1] - 0.5)[round(60 * math.sqrt(2 * height / G)) + 3 :]
    assert heights.max() == pytest.approx(restitution**2 * height, rel=0.05)


@pytest.mark.parametrize(("degrees", "friction"), [(30, 0.2), (30, 0.5), (20, 0.4), (40, 0.9)])
def test_box_on_a_slope_speeds_up_by_coulombs_law(app, degrees, friction):
    turn = math.radians(degrees)
    ramp(app, degrees, friction=1)
    above = (-math.sin(turn) / 4, math.cos(turn) / 4, 0)
    box = body(app, above, scale=(1, 0.5, 1), rotation=(0, 0, degrees), collider={"friction": friction})
    expected = max(G * (math.sin(turn) - friction * math.cos(turn)), 0)
    speeds = trace(app, 90, lambda: np.linalg.norm(box[RigidBody].velocity))
    assert speeds[-1] - speeds[-61] == pytest.approx(expected, abs=G / 200 if expected else 1e-3)


def test_ball_rolls_down_a_slope_at_five_sevenths_of_sliding(app):
    ramp(app, 20)
    ball = body(app, (-0.5 * math.sin(math.radians(20)), 0.5 * math.cos(math.radians(20)), 0), "sphere")
    speed = np.linalg.norm(run(app, 60) and ball[RigidBody].velocity)
    assert speed == pytest.approx(5 / 7 * G * math.sin(math.radians(20)), rel=0.02)


def test_damping_is_exponential_and_gravity_can_be_scaled(app):
    slowed = body(app, (0, 0, 0), velocity=(4, 0, 0), damping=0.5, gravity_scale=0)
    spinning = body(app, (0, 0, 5), angular_velocity=(0, 90, 0), angular_damping=2, gravity_scale=-0.5)
    app.run(60)
    assert slowed[RigidBody].velocity == pytest.approx((4 * math.exp(-0.5), 0, 0), abs=1e-4)
    assert spinning[RigidBody].angular_velocity == pytest.approx((0, 90 * math.exp(-2), 0), abs=1e-2)
    assert spinning[RigidBody].velocity == pytest.approx((0, G / 2, 0), abs=1e-3)


def test_locked_position_holds_against_gravity_and_blows(app):
    held = body(app, (0, 0, 0), lock_position="yz")
    body(app, (-2, 0.2, -2), "sphere", velocity=(6, 0, 6), gravity_scale=0)
    body(app, (-2, 0, 0), "sphere", velocity=(3, 0, 0), gravity_scale=0)
    app.run(60)
    assert at(held)[0] > 0.3 and at(held)[1:].tolist() == [0, 0]


def test_locked_rotation_keeps_a_tall_body_upright_and_leaves_its_other_axis_free(app):
    floor(app)
    spin = {"velocity": (6, 0, 0), "angular_velocity": (0, 200, 0)}
    upright, free = (
        body(app, (0, 1, z), scale=(0.3, 2, 0.3), lock_rotation=axes, **spin) for z, axes in [(0, "xz"), (5, "none")]
    )
    app.run(120)
    x, y, z, _ = upright[Transform].rotation
    assert (x, z, at(upright)[1]) == pytest.approx((0, 0, 1), abs=1e-3) and abs(y) > 0.02
    assert at(free)[1] < 0.5


def test_spin_written_to_a_locked_axis_is_dropped(app):
    box = body(app, (0, 0, 0), lock_rotation="xz", angular_velocity=(50, 20, 50))
    assert run(app, 5) and box[RigidBody].angular_velocity == pytest.approx((0, 20, 0), abs=1e-3)


def test_impulse_force_and_torque_follow_newtons_laws(app):
    physics = app.get(Physics)
    hit, pushed, twisted = (body(app, (0, 0, 3 * z), mass=2, gravity_scale=0) for z in range(3))
    physics.add_impulse(hit, (4, 0, 0), point=(0, 0.25, 0))
    for _ in range(60):
        physics.add_force([pushed, pushed], (3, 0, 0))
        physics.add_torque(twisted, (0, 1, 0))
        app.run_frame()
    inertia = 2 / 6
    assert hit[RigidBody].velocity == pytest.approx((2, 0, 0), abs=1e-4)
    assert hit[RigidBody].angular_velocity == pytest.approx((0, 0, -math.degrees(1 / inertia)), abs=0.1)
    assert pushed[RigidBody].velocity == pytest.approx((3, 0, 0), abs=1e-4)
    assert twisted[RigidBody].angular_velocity == pytest.approx((0, math.degrees(1 / inertia), 0), abs=0.1)


def test_force_on_what_is_not_dynamic_names_the_entity(app):
    wall = app.world.spawn(Transform(), Collider(), name="wall")
    with pytest.raises(PhysicsError, match="`wall` has no dynamic RigidBody"):
        app.get(Physics).add_force(wall, (1, 0, 0))


@pytest.mark.parametrize("shape", ["sphere", "box", "capsule"])
@pytest.mark.parametrize("speed", [7, 31, 300, 2000])
def test_fast_body_does_not_pass_through_a_thin_wall(app, shape, speed):
    block(app, (5, 0, 0), (0.02, 40, 40), restitution=1)
    shot = body(app, (0, 0, 0), shape, 0.1, velocity=(speed, 0, 0), gravity_scale=0, collider={"restitution": 0.5})
    assert trace(app, 50, lambda: at(shot)[0]).max() < 5
    assert shape != "sphere" or shot[RigidBody].velocity[0] == pytest.approx(-speed / 2, rel=0.02)


def test_fast_body_hands_its_momentum_to_a_dynamic_one(app):
    target = body(app, (20, 0, 0), scale=(0.1, 2, 2), mass=9, gravity_scale=0)
    body(app, (0, 0, 0), "sphere", 0.1, velocity=(250, 0, 0), gravity_scale=0)
    assert run(app, 7) and target[RigidBody].velocity[0] == pytest.approx(25, rel=0.02)


def test_kinematic_body_moves_by_its_velocity_and_carries_a_rider(app):
    belt = body(app, (0, 0, 0), scale=(6, 1, 6), type="kinematic", velocity=(1, 0, 0))
    box = body(app, (0, 1, 0), velocity=(1, 0, 0))
    app.run(120)
    assert [*at(belt), *at(box)] == pytest.approx([2, 0, 0, 2, 1, 0], abs=0.02)


def test_turning_kinematic_body_carries_a_rider_round(app):
    body(app, (0, 0, 0), "cylinder", (8, 1, 8), type="kinematic", angular_velocity=(0, 30, 0))
    box = body(app, (2, 0.75, 0), scale=0.5)
    assert run(app, 180) and at(box) == pytest.approx((0, 0.75, -2), abs=0.15)


def test_kinematic_body_that_jumps_far_throws_nothing(app):
    lift, box = body(app, (0, 0, 0), type="kinematic"), body(app, (0, 1, 0))
    run(app, 5)
    lift[Transform].position = (0, 50, 0)
    assert run(app, 5) and box[RigidBody].velocity == pytest.approx((0, -G * 5 / 60, 0), abs=0.01)


def test_changing_components_changes_the_body(app):
    ground, box = floor(app), block(app, (0, 3, 0))
    assert run(app, 10) and at(box)[1] == 3
    app.world.add(box, RigidBody())
    run(app, 20)
    box[RigidBody].type, height = "kinematic", at(box)[1]
    assert run(app, 10) and at(box)[1] == height < 2.5
    box[RigidBody].type, box[Collider].size = "dynamic", 2
    assert run(app, 60) and at(box)[1] == pytest.approx(1, abs=0.01)
    box[Transform].scale = 0.25
    assert run(app, 60) and at(box)[1] == pytest.approx(0.25, abs=0.01)
    app.world.remove(ground, Collider)
    assert run(app, 30) and at(box)[1] < -0.5
    app.world.remove(box, RigidBody)
    height = at(box)[1]
    assert run(app, 10) and at(box)[1] == height


def test_layers_that_ignore_each_other_pass_through(layered):
    floor(layered)
    block(layered, (0, -3.5, 0), (9, 1, 9), layer="net")
    ghost, solid = body(layered, (0, 1, 0), collider={"layer": "ghost"}), body(layered, (2, 1, 0))
    assert run(layered, 90) and (at(ghost)[1], at(solid)[1]) == pytest.approx((-2.5, 0.5), abs=0.01)


def test_body_under_a_falling_body_keeps_its_own_place(app):
    floor(app)
    parent = body(app, (30, 0, 0), angular_velocity=(10, 20, 30))
    child = body(app, (-30, 0.5, 0), parent=parent, sleeping=True)
    assert run(app, 60) and child[WorldTransform].position == pytest.approx((0, 0.5, 0), abs=0.01)


def test_body_is_shown_between_two_ticks(start):
    app = start(render=False, clock=(clock := ManualClock()))
    ball = body(app, (0, 0, 0), velocity=(6, 0, 0), gravity_scale=0)
    for seconds in (0, 2.5 / 60):
        clock.advance(seconds)
        app.run_frame()
    assert (at(ball)[0], ball[WorldTransform].shown_position[0]) == pytest.approx((0.2, 0.15), abs=1e-4)


def test_numbers_that_are_not_finite_are_survived(app, capsys):
    floor(app)
    lost, sound = body(app, (0, 1, 0)), body(app, (3, 1, 0))
    for _, (transform, rigid) in run(app).world.query("mut Transform, mut RigidBody").batches:
        transform.position[0], rigid.velocity[1] = np.nan, np.inf
    assert run(app, 40) and at(sound) == pytest.approx((3, 0.5, 0), abs=0.01)
    assert "not finite" in capsys.readouterr().err
    lost[Transform].position = (0, 1, 0)
    assert run(app, 40) and at(lost)[1] == pytest.approx(0.5, abs=0.01)
