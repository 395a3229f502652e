import pytest

from cinder import Collider, Physics, RigidBody, Transform
from tests.plugins.physics.props import at, body, character, floor, joined
from tests.support import run


@pytest.fixture
def stack(app):
    ground, boxes = floor(app), [body(app, (0, 0.5 + level, 0), sleeping=True) for level in range(3)]
    assert run(app, 3) and all(box[RigidBody].sleeping for box in boxes)
    return ground, *boxes


def test_tall_stack_stands_and_falls_asleep_unless_told_not_to(app):
    count = 10
    floor(app)
    boxes = [body(app, (0.02 * (level % 3), 0.5 + level, 0)) for level in range(count)]
    restless = body(app, (5, 0.5, 0), can_sleep=False)
    app.run(200)
    assert [box[RigidBody].sleeping for box in (*boxes, restless)] == [True] * count + [False]
    assert at(boxes[-1]) == pytest.approx((0, count - 0.5, 0), abs=0.02)


@pytest.mark.parametrize(
    "fields", [{"damping": 1, "gravity_scale": 0.5}, {"lock_position": "x"}, {"lock_rotation": "y"}]
)
def test_damped_or_locked_body_sleeps_too(app, fields):
    floor(app)
    box = body(app, (0, 0.5, 0), **fields)
    body(app, (5, 0.5, 0), can_sleep=False)
    assert run(app, 160) and box[RigidBody].sleeping and not box[RigidBody].velocity.any()


def test_body_at_the_top_of_its_flight_does_not_sleep(app):
    app.get(Physics).gravity = (0, -60, 0)
    ball = body(app, (0, 0, 0), velocity=(0, 8, 0))
    assert run(app, 30) and at(ball)[1] < -3


def test_body_that_starts_asleep_hangs_until_woken(app):
    box = body(app, (0, 5, 0), sleeping=True)
    body(app, (9, 0, 0))
    assert run(app, 30) and at(box)[1] == 5
    box[RigidBody].sleeping = False
    assert run(app, 30) and at(box)[1] < 4


@pytest.mark.parametrize(
    "disturb",
    [
        lambda app, ground, bottom: app.world.despawn(bottom),
        lambda app, ground, bottom: app.world.despawn(ground),
        lambda app, ground, bottom: setattr(ground[Transform], "position", (0, -9, 0)),
        lambda app, ground, bottom: setattr(ground[Collider], "trigger", True),
        lambda app, ground, bottom: setattr(bottom[Transform], "position", (9, 0.5, 0)),
        lambda app, ground, bottom: setattr(bottom[Collider], "size", 0.1),
        lambda app, ground, bottom: setattr(bottom[RigidBody], "velocity", (30, 0, 0)),
        lambda app, ground, bottom: app.get(Physics).add_impulse(bottom, (30, 0, 0)),
        lambda app, ground, bottom: setattr(app.get(Physics), "gravity", (0, 9, 0)),
        lambda app, ground, bottom: body(app, (-3, 0.45, 0), "sphere", 0.8, mass=50, velocity=(20, 0, 0)),
        lambda app, ground, bottom: body(app, (-1.5, 0.5, 0), type="kinematic", velocity=(4, 0, 0)),
        lambda app, ground, bottom: character(app, (-1, 0, 0), move=(4, 0, 0)),
    ],
)
def test_whole_stack_wakes_when_its_base_is_disturbed(app, stack, disturb):
    ground, bottom, _, top = stack
    disturb(app, ground, bottom)
    assert run(app, 45) and abs(at(top) - (0, 2.5, 0)).max() > 0.3


def test_long_arm_wakes_what_its_far_end_is_turned_against(app):
    arm = body(app, (0, 0, 0), scale=(40, 1, 1), type="kinematic")
    box = body(app, (0, 1, 19), sleeping=True)
    assert run(app, 2) and box[RigidBody].sleeping
    arm[Transform].rotation = (0, 90, 0)
    assert run(app, 1) and not box[RigidBody].sleeping


def test_distant_activity_wakes_nothing(app, stack):
    body(app, (10, 2, 0))
    character(app, (-10, 0, 0), move=(0, 0, 1))
    assert run(app, 60) and stack[-1][RigidBody].sleeping and at(stack[-1]).tolist() == [0, 2.5, 0]


@pytest.mark.parametrize("level", [1, 2, 3])
@pytest.mark.parametrize(("name", "value"), [("mass", 5), ("lock_rotation", "y"), ("damping", 1)])
def test_stack_stands_when_one_of_its_sleepers_is_edited(app, stack, level, name, value):
    setattr(stack[level][RigidBody], name, value)
    assert run(app, 60) and [at(box)[1] for box in stack[1:]] == pytest.approx([0.5, 1.5, 2.5], abs=0.01)


@pytest.mark.parametrize("level", [0, 1])
def test_pair_holds_when_only_one_is_told_to_sleep(app, level):
    floor(app)
    stacked = [body(app, (0, 0.5 + n, 0), sleeping=n == level) for n in range(2)]
    first = joined(app, body(app, (5, 5, 0), sleeping=level == 0))
    second = joined(app, body(app, (5, 3, 0), sleeping=level == 1), other=first)
    assert run(app, 60) and [at(each)[1] for each in (*stacked, first, second)] == pytest.approx(
        [0.5, 1.5, 5, 3], abs=0.01
    )
