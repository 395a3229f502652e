import pytest

from cinder import Collider, Physics, RigidBody, Transform, WorldTransform
from tests.support import run


@pytest.fixture
def app(start):
    return start(render=False)


def floor(app, **collider):
    return app.world.spawn(Transform(position=(0, -0.5, 0), scale=(40, 1, 40)), Collider(**collider))


def body(app, position, shape="box", scale=1, parent=None, **rigid):
    placed = Transform(position=position, scale=scale)
    return app.world.spawn(placed, Collider(shape=shape), RigidBody(**rigid), parent=parent)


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
    assert ball[Transform].position == pytest.approx((5, 100 - 9.81 * 61 / 3600, 0), abs=1e-3)


def test_despawning_the_floor_lets_a_body_fall(app):
    ground, box = floor(app), body(app, (0, 0.5, 0))
    run(app, 30).world.despawn(ground)
    app.run(60)
    assert box[Transform].position[1] == pytest.approx(0.5 - 9.81 / 2, abs=0.1)


def test_body_under_a_turned_parent_falls_down_in_the_world(app):
    parent = app.world.spawn(Transform(position=(3, 0, 0), rotation=(0, 0, 90), scale=2))
    box = body(app, (1, 0, 0), parent=parent)
    app.run(60)
    assert box[WorldTransform].position == pytest.approx((3, 2 - 9.81 * 61 / 120, 0), abs=0.01)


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
