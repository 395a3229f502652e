import math

import numpy as np
import pytest

from cinder import Joint, Physics, RigidBody, Transform
from tests.plugins.physics.props import LAG, G, at, block, body, fallen, floor, joined, trace
from tests.support import run


@pytest.mark.parametrize("type", ["ball", "hinge"])
def test_pendulum_has_the_period_of_the_formula(app, type):
    swing, length, radius = math.radians(10), 2, 0.25
    start = (length * math.sin(swing), -length * math.cos(swing), 0)
    bob = body(app, start, "sphere", 2 * radius, rotation=(0, 0, 10))
    joined(app, bob, type=type, anchor=(0, length / (2 * radius), 0), axis=(0, 0, 1))
    x = trace(app, 400, lambda: at(bob)[0])
    falls = np.flatnonzero((x[:-1] > 0) & (x[1:] <= 0))
    period = np.diff(falls + x[falls] / (x[falls] - x[falls + 1])).mean() / 60
    expected = math.tau * math.sqrt((length**2 + 0.4 * radius**2) / (G * length)) * (1 + swing**2 / 16)
    assert period == pytest.approx(expected, rel=0.005)
    assert x[-180:].max() > 0.9 * start[0]


def test_hinge_turns_only_about_its_axis(app):
    door = joined(app, body(app, (0.5, 1, 0), scale=(1, 2, 0.1), mass=20), type="hinge", anchor=(-0.5, 0, 0))
    app.get(Physics).add_impulse(door, (0, 0, -10), point=(1, 2, 0))
    angle = 10 / (20 * (1 / 3 + 0.01 / 12))
    assert run(app, 60) and at(door) == pytest.approx((math.cos(angle) / 2, 1, -math.sin(angle) / 2), abs=0.02)


def test_slider_runs_down_its_axis_without_turning(app):
    bead = body(app, (0, 0, 0), rotation=(0, 0, 30), velocity=(0, 0, 3), angular_velocity=(90, 0, 0))
    joined(app, bead, type="slider", axis=(2, 0, 0))
    distance, turn = fallen(60) / 2, math.radians(30)
    assert run(app, 60) and at(bead) == pytest.approx(-distance * np.array([math.cos(turn), 0.5, 0]), abs=LAG / 2)
    assert bead[Transform].rotation == pytest.approx((0, 0, math.sin(turn / 2), math.cos(turn / 2)), abs=1e-3)


def test_fixed_joint_keeps_a_heavy_body_as_it_stood_on_a_moving_one(app):
    crane = body(app, (0, 0, 0), rotation=(0, 45, 0), type="kinematic", angular_velocity=(0, 90, 0))
    load = joined(app, body(app, (2, 0, 0), rotation=(20, 0, 0), mass=9000), other=crane)
    assert run(app, 60) and at(load) == pytest.approx((0, 0, -2), abs=0.02)
    assert abs(load[Transform].rotation @ Transform(rotation=(20, 90, 0)).rotation) > 0.9999


def test_chain_hangs_from_a_plain_entity_and_parts_when_a_link_goes(app):
    links = [app.world.spawn(Transform(position=(0, 0.5, 0)))]
    for number in range(5):
        links.append(joined(app, body(app, (0, -number, 0)), type="ball", anchor=(0, 0.5, 0), other=links[-1]))
    assert run(app, 60) and at(links[-1])[1] == pytest.approx(-4, abs=0.02)
    app.world.despawn(links[3])
    assert run(app, 60) and at(links[2])[1] == pytest.approx(-1, abs=0.02) and at(links[5])[1] < -8
    assert [link[Joint].enabled for link in links[4:]] == [False, True]


def test_body_takes_several_joints_from_its_children(app):
    plank = body(app, (0, 0, 0), scale=(4, 0.2, 0.2))
    ropes = [app.world.spawn(Transform(position=(x, 0, 0)), Joint(type="ball"), parent=plank) for x in (-0.5, 0.5)]
    assert run(app, 30) and at(plank) == pytest.approx((0, 0, 0), abs=0.01)
    app.world.despawn(ropes[1])
    assert run(app, 40) and at(plank)[1] < -1 and np.linalg.norm(at(plank) - (-2, 0, 0)) == pytest.approx(2, abs=0.05)


def test_joined_bodies_collide_only_if_asked_and_again_once_parted(app):
    ground = floor(app)
    passing, resting = (joined(app, body(app, (x, 0.5, 0)), type="slider", other=ground, collide=x > 0) for x in (0, 3))
    assert run(app, 30) and at(passing)[1] < -0.5 and at(resting)[1] == pytest.approx(0.5, abs=0.01)
    app.world.despawn(passing)
    app.world.remove(resting, Joint)
    newcomers = [run(app) and body(app, (x, 0.5, 5)) for x in (0, 2, 4)]  # one takes the old body's number
    assert run(app, 30) and [at(each)[1] for each in (resting, *newcomers)] == pytest.approx([0.5] * 4, abs=0.01)


def test_joint_outlasts_a_change_to_its_body_and_is_bound_anew_when_edited(app):
    hook = block(app, (0, 5, 0))
    weight = joined(app, body(app, (0, 0, 0)), type="slider", other=hook)
    run(app, 30)
    weight[Joint].type, height = "fixed", at(weight)[1]
    run(app, 10)
    weight[RigidBody].mass = 5
    assert run(app, 30) and at(weight)[1] == pytest.approx(height, abs=0.01) and height < -1
    weight[Joint].enabled = False
    assert run(app, 30) and at(weight)[1] < height - 1
