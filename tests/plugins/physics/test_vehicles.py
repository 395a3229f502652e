import math

import numpy as np
import pytest

from cinder import Collider, Joint, RigidBody, Transform, Vehicle, Wheel, WorldTransform
from cinder.core import math3d
from cinder.extend import COLOR
from tests.plugins.physics.props import G, at, block, body, car, ramp, trace
from tests.support import diagnostics, lines_run, run

pytestmark = pytest.mark.rapier_only
ROLLING = 0.015


def road(app, **collider):
    return block(app, (0, -0.5, 0), (1000, 1, 1000), **collider)


@pytest.mark.parametrize("mass", [1, 300, 1200, 5000])
def test_rests_where_it_was_built_and_sleeps(app, mass):
    road(app)
    own = car(app, (0, 1, 0), mass=mass)
    assert run(app, 500) and at(own) == pytest.approx((0, 0.75, 0), abs=0.01) and own[RigidBody].sleeping
    assert [(wheel[Wheel].grounded, round(wheel[WorldTransform].position[1], 2)) for wheel in own.children] == [
        (True, pytest.approx(0.35))
    ] * 4
    own[Vehicle].steer = 0.1
    assert run(app).ticks and own.children[0][Wheel].steering > 2
    own[Vehicle].throttle = 1
    assert run(app, 60) and at(own)[2] < -0.5


@pytest.mark.parametrize("throttle", [1, -0.5])
def test_speeds_up_by_newton_and_its_wheels_roll_with_it(app, throttle):
    road(app)
    own = car(app, throttle=throttle, top_speed=1000)
    speed = math.copysign(abs(throttle) * 6000 / 1200 - ROLLING * G, throttle) * 2
    assert run(app, 120) and (own[Vehicle].speed, -at(own)[2]) == pytest.approx((speed, speed), rel=0.02)
    assert math.radians(own.children[0][Wheel].roll_speed) == pytest.approx(speed / 0.35, rel=0.02)


def test_top_speed_is_not_passed(app):
    road(app)
    own = car(app, throttle=1, top_speed=10)
    assert run(app, 600) and own[Vehicle].speed == pytest.approx(10 * math.sqrt(1 - ROLLING * G / 5), rel=0.005)


@pytest.mark.parametrize("rate", [30, 60, 120])
@pytest.mark.parametrize(
    ("friction", "brake", "slowing"), [(0.7, 1, 1.05 * G), (0.1, 1, 0.15 * G), (0.7, 0.15, 3 + ROLLING * G)]
)
def test_braking_distance_is_that_of_its_grip_or_its_brakes(start, rate, friction, brake, slowing):
    road(app := start(render=False, overrides={"tick_rate": rate}), friction=friction)
    own = car(app, brake=brake)
    own[RigidBody].velocity = (0, 0, -20)
    assert run(app, round(rate * (20 / slowing + 1))) and at(own)[::2] == pytest.approx(
        (0, -200 / slowing), rel=0.03, abs=0.1
    )


@pytest.mark.parametrize("steer", [1, -0.5])
def test_turns_in_the_circle_of_its_wheelbase_and_its_wheels_show_it(app, steer):
    road(app)
    own = car(app, throttle=1, top_speed=2, steer=steer)
    radius, (left, right, rear, _) = 2.8 / math.tan(math.radians(30 * steer)), own.children
    path = trace(app, 600, lambda: at(own)[::2])
    assert np.linalg.norm(path - (radius, 1.4), axis=1) == pytest.approx(math.hypot(radius, 1.4), rel=0.03)
    for wheel, x in [(left, -0.8), (right, 0.8), (rear, math.inf)]:
        axle, angle = math3d.quat_to_matrix(wheel[Transform].rotation)[:, 0], math.atan(2.8 / (radius - x))
        assert axle == pytest.approx((math.cos(angle), 0, math.sin(angle)), abs=0.01)


def test_wheel_model_keeps_its_own_turn_and_rolls_forward(app):
    road(app)
    own = car(app, throttle=1)
    wheel = own.children[2]
    wheel[Transform].rotation = (0, 0, 90)
    turn = math.radians(run(app, 20) and wheel[Wheel].roll)
    assert turn == pytest.approx(-at(own)[2] / 0.35, rel=0.1)
    x, y, _ = math3d.quat_to_matrix(wheel[Transform].rotation).T
    assert [*x, *y] == pytest.approx([0, math.cos(turn), -math.sin(turn), -1, 0, 0], abs=1e-3)


def test_suspension_gives_by_hookes_law(app):
    road(app)
    own = car(app)
    body(app, (0, 1.3, 0), scale=0.5, mass=500)
    assert run(app, 200) and own.children[0][Wheel].compression == pytest.approx(500 * G / (4 * 35000), rel=0.03)


@pytest.mark.parametrize("yaw", [0, 90])
def test_brakes_hold_it_on_a_slope(app, yaw):
    ramp(app, 20)
    turn = math3d.quat_from_matrix(
        math3d.quat_to_matrix(Transform(rotation=(0, 0, 20)).rotation)
        @ math3d.quat_to_matrix(Transform(rotation=(0, yaw, 0)).rotation)
    )
    own = car(app, (-0.75 * math.sin(math.radians(20)), 0.75 * math.cos(math.radians(20)), 0), turn, brake=1)
    own[RigidBody].can_sleep = False
    before = at(run(app, 120) and own)
    assert run(app, 600) and at(own) == pytest.approx(before, abs=0.01)


def test_sharp_turn_at_speed_skids_and_does_not_roll_it(app):
    road(app)
    own = car(app, steer=1)
    own[RigidBody].velocity = (0, 0, -30)
    rows = trace(app, 180, lambda: (math3d.quat_to_matrix(own[Transform].rotation)[1, 1], own.children[0][Wheel].slip))
    assert rows[:, 0].min() > 0.98 and rows[:, 1].max() > 3


def test_rides_a_ferry_and_falls_when_the_ground_goes_from_under_it(app):
    ferry, own = body(app, (0, -0.5, 0), scale=(20, 1, 20), type="kinematic"), car(app, brake=1)
    assert run(app, 200) and own[RigidBody].sleeping
    ferry[RigidBody].velocity = (1, 0, 1)
    assert run(app, 180) and at(own) - at(ferry) == pytest.approx((0, 1.25, 0), abs=0.12)
    ferry[RigidBody].velocity = (0, 0, 0)
    run(app, 300).world.despawn(ferry)
    assert run(app, 30) and at(own)[1] < 0 and not own.children[0][Wheel].grounded


def test_presses_on_a_dynamic_bridge(app):
    bridge = body(app, (0, -0.1, 0), scale=(6, 0.2, 6), mass=100, gravity_scale=0)
    app.world.add(bridge, Joint(type="slider", stiffness=1e5, damping=1e4))
    car(app, brake=1)
    assert run(app, 300) and bridge[Joint].position == pytest.approx(-1200 * G / 1e5, rel=0.03)


def test_carries_on_from_a_save_and_repeats_from_a_snapshot(app, start):
    road(app)
    own = car(app, throttle=1, steer=0.4)
    run(app, 50).save("save.toml")
    snapshot, expected = app.snapshot(), (run(app, 60).stats()["state_hash"], at(own))
    assert at(run(start("save.toml", render=False), 60).world.entity(own.id)) == pytest.approx(expected[1], abs=1e-3)
    for each in (app, start(render=False)):
        each.restore(snapshot)
        assert run(each, 60).stats()["state_hash"] == expected[0]


def test_python_is_under_ten_lines_for_each(start):
    counts = []
    for count in (5, 50):
        road(app := start(render=False))
        for number in range(count):
            car(app, (5 * number, 0.75, 0), throttle=1)
        counts.append(lines_run(run(app, 5)))
    assert (counts[1] - counts[0]) / 45 < 10


def test_debug_lines_show_wheels_joints_and_contacts(start):
    road(app := start(render=False, overrides={"subsystems.physics.debug_draw": True}))
    car(app)
    body(app, (9, 0.5, 0))
    app.world.add(body(app, (-9, 3, 0)), Joint(type="hinge", anchor=(0, 2, 0)))
    vertices = run(app, 3).draw.vertices()
    spans = {}
    for name, color in {"wheels": "#ffffff", "joints": "#30ffff", "contacts": "#ff3030"}.items():
        points = vertices[np.isclose(vertices[:, COLOR], math3d.color_from_text(color), atol=1e-3).all(axis=1), :3]
        spans[name] = [*points.min(axis=0), *points.max(axis=0)]
    assert spans["wheels"] == pytest.approx([-0.8, 0, -1.75, 0.8, 0.7, 1.75], abs=0.01)
    assert spans["joints"] == pytest.approx([-9.05, 3, -0.05, -8.95, 5.25, 0.05], abs=0.01)
    assert spans["contacts"] == pytest.approx([8.5, 0, -0.5, 9.5, 0.2, 0.5], abs=0.01)


@pytest.mark.parametrize(
    ("lines", "line", "message"),
    [
        ("Wheel = {}", 3, "no Vehicle above it"),
        ('RigidBody = {}\n[entities.wheel]\nparent = "thing"\nWheel.radius = 0.3', 6, "no Vehicle above it"),
        ("Vehicle = {}", 3, "needs a dynamic RigidBody"),
        ("Wheel = {}\nCollider = {}", 3, "cannot have a RigidBody or a solid Collider"),
        ("Vehicle.throttle = 2\nRigidBody = {}", 3, "at most 1"),
    ],
)
def test_impossible_vehicle_is_located(write, lines, line, message):
    write("scene.toml", f'kind = "scene"\n[entities.thing]\n{lines}')
    write("another.toml", 'kind = "scene"\nentities.thing.Colider = {}')
    (fault,) = [each for each in diagnostics() if each.location.path.name == "scene.toml"]
    assert fault.location.line == line and message in str(fault)


def test_wheel_that_code_leaves_without_a_vehicle_is_reported_once(app, capsys):
    app.world.spawn(Transform(), Wheel(), name="spare", parent=app.world.spawn(Transform(), Collider()))
    assert run(app, 3) and capsys.readouterr().err.count("`spare` has no Vehicle above it") == 1
