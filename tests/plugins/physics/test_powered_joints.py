import math

import numpy as np
import pytest

from cinder import CinderError, Joint, Physics, RigidBody, Transform
from tests.plugins.physics.props import G, at, block, body, floor, joined, trace
from tests.support import diagnostics, run

rapier_only = pytest.mark.rapier_only
Z = (0, 0, 1)


def arm(app, mass=2, **joint):
    """A ball one metre along +X from a hinge at the origin. Its moment of inertia is 1.004 times its mass."""
    return joined(app, body(app, (1, 0, 0), "sphere", 0.2, mass=mass), type="hinge", anchor=(-5, 0, 0), axis=Z, **joint)


def degrees(entity):
    return math.degrees(math.atan2(at(entity)[1], at(entity)[0]))


@pytest.mark.parametrize("type", ["hinge", "slider"])
def test_position_and_speed_are_reported_and_count_whole_turns(app, type):
    moving = {"angular_velocity": (0, 500, 0)} if type == "hinge" else {"velocity": (0, 500, 0)}
    joint = joined(app, body(app, (3, 0, 0), gravity_scale=0, **moving), type=type)[Joint]
    assert run(app, 120) and (joint.position, joint.speed) == pytest.approx((1000, 500), rel=2e-3)


@rapier_only
@pytest.mark.parametrize(("limits", "gravity", "rest"), [((-30, 10), -G, -30), ((-30, 10), G, 10), ((20, 60), -G, 20)])
def test_hinge_stops_at_its_limits(app, limits, gravity, rest):
    app.get(Physics).gravity = (0, gravity, 0)
    ball = arm(app, limits=limits)
    assert run(app, 240) and (degrees(ball), ball[Joint].position) == pytest.approx((rest, rest), abs=0.2)
    assert ball[RigidBody].sleeping


@rapier_only
@pytest.mark.parametrize("limits", [(-10, 250), (-360, 360), (-100, 900)])
def test_limits_may_span_more_than_half_a_turn(app, limits):
    joint = joined(app, body(app, (0, 0, 0)), type="hinge", limits=limits, motor="speed", strength=20)[Joint]
    for joint.target, end in zip((-400, 400), limits, strict=True):
        assert run(app, 200) and joint.position == pytest.approx(end, abs=0.3)


@rapier_only
def test_slider_stops_at_its_limit(app):
    lift = joined(app, body(app, (0, 0, 0), mass=50), type="slider", limits=(-0.7, 2))
    assert run(app, 90) and (at(lift)[1], lift[Joint].position) == pytest.approx((-0.7, -0.7), abs=2e-3)


@rapier_only
@pytest.mark.parametrize("way", [(1, 0), (0.6, 0.8), (0, -1)])
def test_ball_joint_keeps_within_its_cone_and_twist(app, way):
    app.get(Physics).gravity = (G * way[0], 0, G * way[1])
    bob = body(app, (0, -1, 0), angular_damping=1, angular_velocity=(0, 300, 0))
    joined(app, bob, type="ball", anchor=(0, 1, 0), swing=40, limits=(-15, 15))
    assert trace(app, 200, lambda: abs(bob[Joint].position)).max() < 17
    assert math.degrees(math.acos(-at(bob)[1])) == pytest.approx(40, abs=1)


@rapier_only
@pytest.mark.parametrize("strength", [0.5, 1000])
def test_speed_motor_turns_anticlockwise_as_hard_as_its_strength(app, strength):
    wheel = joined(app, body(app, (0, 0, 0), mass=6), type="hinge", motor="speed", target=90, strength=strength)
    assert run(app, 60) and wheel[RigidBody].angular_velocity == pytest.approx(
        (0, min(math.degrees(strength), 90), 0), abs=0.05
    )


@rapier_only
def test_slow_motor_does_not_fall_asleep_and_a_new_target_wakes_a_sleeper(app):
    joint = joined(app, body(app, (0, 0, 0)), type="hinge", motor="speed", target=1)[Joint]
    assert run(app, 600) and joint.position == pytest.approx(10, abs=0.05)
    joint.motor, joint.target = "position", -20
    assert run(app, 240) and app.world.entity(app.world.ids_with((Joint,))[0])[RigidBody].sleeping
    joint.target = 400
    assert run(app, 90) and joint.position == pytest.approx(400, abs=0.1)


@rapier_only
@pytest.mark.parametrize("strength", [45, 1000])
def test_servo_lifts_a_load_without_overshooting(app, strength):
    ball = arm(app, motor="position", target=45, strength=strength)
    assert trace(app, 120, lambda: degrees(ball)).max() < 45.5 and degrees(ball) == pytest.approx(45, abs=0.1)


@rapier_only
def test_weak_servo_sinks_to_where_its_torque_balances_the_load(app):
    ball = arm(app, motor="position", strength=G)
    ball[RigidBody].damping = 3
    assert run(app, 400) and degrees(ball) == pytest.approx(-60, abs=1)


@rapier_only
@pytest.mark.parametrize(("strength", "rise"), [(10 * G + 20, 2), (10 * G - 20, -2)])
def test_slider_motor_obeys_newton(app, strength, rise):
    lift = joined(app, body(app, (0, 0, 0), mass=10), type="slider", motor="speed", target=9, strength=strength)
    assert run(app, 60) and lift[Joint].speed == pytest.approx(rise, rel=0.005)


@rapier_only
def test_servo_keeps_to_its_top_speed_and_turns_the_other_body_back(app):
    base, top = body(app, (0, 0, 0), mass=3, gravity_scale=0), body(app, (0, 1, 0), gravity_scale=0)
    joined(app, top, type="hinge", other=base, motor="position", target=180, max_speed=40)
    assert run(app, 60) and [each[RigidBody].angular_velocity[1] for each in (base, top)] == pytest.approx(
        [-10, 30], abs=0.1
    )


@rapier_only
@pytest.mark.parametrize("type", ["slider", "spring"])
@pytest.mark.parametrize("rate", [30, 60, 240])
def test_spring_has_the_period_and_the_stretch_of_the_formulas(start, type, rate):
    app = start(render=False, overrides={"tick_rate": rate})
    bob = joined(app, body(app, (0, 0, 0), mass=2), type=type, anchor=(0, 3, 0), stiffness=50)
    heights, stretch = trace(app, 6 * rate, lambda: at(bob)[1]), 2 * G / 50
    x = heights + stretch
    falls = np.flatnonzero((x[:-1] > 0) & (x[1:] <= 0))
    assert np.diff(falls + x[falls] / (x[falls] - x[falls + 1])).mean() / rate == pytest.approx(math.tau / 5, rel=0.01)
    assert x[-2 * rate :].max() == pytest.approx(stretch, rel=0.1)
    bob[Joint].damping = 20
    assert run(app, 4 * rate) and (at(bob)[1], abs(bob[Joint].position)) == pytest.approx((-stretch, stretch), rel=0.01)


@rapier_only
def test_damped_spring_dies_away_by_the_formula(app):
    bob = joined(
        app, body(app, (0, 0, 0), mass=2, velocity=(0, 1, 0), gravity_scale=0), type="slider", stiffness=50, damping=2
    )
    times, pace = np.arange(1, 121) / 60, math.sqrt(25 - 0.25)
    assert trace(app, 120, lambda: at(bob)[1]) == pytest.approx(
        np.exp(-times / 2) * np.sin(pace * times) / pace, abs=0.008
    )


@rapier_only
@pytest.mark.parametrize(("type", "torque"), [("hinge", 2), ("hinge", 30), ("ball", 1)])
def test_torsion_spring_twists_by_torque_over_stiffness(app, type, torque):
    disc = joined(app, body(app, (0, 0, 0), mass=6), type=type, stiffness=4, damping=4)
    for _ in range(360):
        app.get(Physics).add_torque(disc, (0, torque, 0))
        app.run_frame()
    assert math.radians(disc[Joint].position) == pytest.approx(torque / 4, rel=0.02)


@rapier_only
def test_very_stiff_spring_is_stable_and_a_winch_shortens_one(app):
    hook = block(app, (0, 5, 0), 0.1)
    bob = joined(app, body(app, (0, 2, 0), velocity=(0, -1, 0)), type="spring", other=hook, stiffness=1e8)
    assert run(app, 60) and (bob[Joint].length, at(bob)[1], bob[RigidBody].velocity[1]) == pytest.approx(
        (3, 2, 0), abs=5e-3
    )
    bob[Joint].length = 2.5
    assert run(app, 60) and at(bob)[1] == pytest.approx(2.5, abs=5e-3)


@rapier_only
@pytest.mark.parametrize("type", ["fixed", "ball"])
def test_joint_breaks_past_its_force_and_not_before(app, type):
    weak, strong = (joined(app, body(app, (x, 0, 0), mass=10), type=type, break_force=10 * G * x) for x in (0.95, 1.05))
    strong[Transform].position[2] = 5
    assert run(app, 60) and (weak[Joint].enabled, strong[Joint].enabled) == (False, True)
    assert at(weak)[1] < -4 and at(strong)[1] == pytest.approx(0, abs=1e-3)


@rapier_only
@pytest.mark.parametrize(("limit", "holds"), [(2000, False), (4500, True)])
@pytest.mark.parametrize("blow", ["impulse", "ball"])
def test_sudden_blow_counts_as_its_force_over_a_tick(app, blow, limit, holds):
    sign = joined(app, body(app, (0, 0, 0), gravity_scale=0), break_force=limit)
    if run(app, 2) and blow == "ball":
        body(app, (-2.02, 0, 0), "sphere", mass=10, velocity=(5, 0, 0), gravity_scale=0)
    else:
        app.get(Physics).add_impulse(sign, (50, 0, 0))
    assert run(app, 30) and sign[Joint].enabled == holds


@rapier_only
def test_jointed_pair_that_slides_and_lands_gently_does_not_break(app):
    floor(app)
    first, second = (body(app, (x, 0.5, 0), velocity=(0, 0, 5)) for x in (0, 1.1))
    assert run(joined(app, second, other=first, break_force=5) and app, 90) and second[Joint].enabled


@rapier_only
def test_sleeping_joint_follows_its_hook_and_is_saved_asleep(app, start):
    hook = body(app, (0, 2, 0), type="kinematic")
    lamp = joined(app, body(app, (0, 0, 0)), other=hook)
    assert run(app, 150) and lamp[RigidBody].sleeping
    app.save("save.toml")
    loaded = run(start("save.toml", render=False), 3)
    assert loaded.stats()["state_hash"] == run(app, 3).stats()["state_hash"]
    hook[RigidBody].velocity = (0.01, 0, 0)
    assert run(app, 300) and at(lamp) == pytest.approx((0.05, 0, 0), abs=1e-3)


@rapier_only
def test_powered_joint_carries_on_from_a_save(app, start):
    ball = arm(app, motor="speed", target=200, limits=(-10, 500))
    run(app, 100).save("save.toml")
    loaded = run(start("save.toml", render=False), 100)
    assert loaded.world.entity(ball.id)[Joint].position == pytest.approx(500, abs=0.3)


@pytest.mark.parametrize(
    ("joint", "code", "message"),
    [
        ('type = "hinge", limits = [30, -30]', "E104", "wrong way round"),
        ("limits = [-1, 1]", "E106", "means nothing for a fixed joint"),
        ('type = "ball", motor = "speed"', "E106", "set `type` to `hinge` or `slider`"),
        ('type = "hinge", swing = 20', "E106", "set `type` to `ball`"),
        ('type = "spring"', "E102", "needs a `stiffness`"),
        ('type = "hinge", motor = "speed", stiffness = 3', "E106", "no place for a spring"),
        ("break_force = -1", "E104", "at least 0"),
    ],
)
def test_impossible_joint_is_located(write, joint, code, message):
    write("scene.toml", f'kind = "scene"\n[entities.thing]\nRigidBody = {{}}\nJoint = {{ {joint} }}')
    (fault,) = diagnostics()
    assert (fault.location.line, str(fault.code)) == (4, code) and message in str(fault)


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ('Joint = { type = "hinge", limits = [0, 9] }', "Joint.limits"),
        ('Joint = { type = "slider", motor = "speed" }', "Joint.motor"),
        ("Joint.break_force = 9", "Joint.break_force"),
        ('Joint = { type = "spring", stiffness = 9 }', 'Joint.type = "spring"'),
        ("Vehicle = {}", "Vehicle"),
        ("Ragdoll = {}", "Ragdoll"),
    ],
)
def test_what_bullet_lacks_is_refused_by_name(write, line, name):
    write("cinder.toml", 'kind = "project"\nsubsystems.physics.backend = "bullet"')
    write("scene.toml", f'kind = "scene"\n[entities.thing]\nRigidBody = {{}}\n{line}')
    (fault,) = diagnostics()
    assert fault.location.line == 4 and f"the `bullet` backend has no `{name}`" in str(fault)


def test_motor_that_code_adds_works_or_is_refused_until_it_goes(app, backend):
    joint = joined(app, body(app, (0, 0, 0)), type="hinge", motor="speed", target=60)[Joint]
    for _ in range(2 * (backend == "bullet")):
        with pytest.raises(CinderError, match=r"has no `Joint\.motor`"):
            app.run(1)
    if backend == "bullet":
        joint.motor = "off"
    assert run(app, 60) and joint.position == pytest.approx(60 * (backend == "rapier"), abs=0.2)


@rapier_only
@pytest.mark.parametrize("strength", [5, 20, 100])
def test_weak_servo_settles_and_sleeps(app, strength):
    door = body(app, (0, 0, 0), scale=(2, 2, 0.1), mass=40)
    joined(app, door, type="hinge", anchor=(-0.5, 0, 0), motor="position", target=90, strength=strength)
    assert run(app, 1200) and door[Joint].position == pytest.approx(90, abs=0.1) and door[RigidBody].sleeping
