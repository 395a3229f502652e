import numpy as np
import pytest

from cinder import LookAt, Transform, TwoBoneIk, WorldTransform
from tests.support import lines_run, run


def limbs(app, count, *more, **values):
    """Turned every way, with bones of 2 and 1 m. Returns (3, count) ids."""
    random, joints = np.random.default_rng(0), []
    for length in (0, 1, 0.5):
        own = Transform(position=(0, length, 0), rotation=random.uniform(-180, 180, (count, 3)), scale=1 + (not joints))
        joints.append(app.world.spawn_many(count, own))
        for child, parent in zip(joints[-1], joints[-2] if length else (), strict=False):
            app.world.set_parent(child, parent)
    app.world.add(joints[2], TwoBoneIk(**values), *more)
    return joints


def places(app, ids):
    return np.array([app.world.entity(each)[WorldTransform].position for each in ids])


def test_hands_reach_what_they_can_and_point_at_the_rest_with_elbows_to_the_pole(start):
    app, points = start(render=False), np.random.default_rng(1).uniform(-2.5, 2.5, (40, 3))
    pole = app.world.spawn(Transform(position=(0, 0, 9)))
    _, elbows, hands = limbs(app, 40, point=points, pole=pole)
    far = np.linalg.norm(points, axis=1, keepdims=True)
    assert places(run(app, 2), hands) == pytest.approx(points / far * far.clip(1, 3), abs=2e-3)
    assert np.linalg.norm(places(app, elbows), axis=1) == pytest.approx(2, abs=1e-4)
    normals = np.cross(points, (0, 0, 1))
    assert np.cross(np.cross(points, places(app, elbows)), normals) == pytest.approx(0 * points, abs=0.01)
    assert ((np.cross(points, places(app, elbows)) * normals).sum(axis=1) > -0.01).all()


def test_hand_keeps_or_takes_a_rotation_and_lets_go_with_no_weight(start):
    app = start(render=False)
    handle = app.world.spawn(Transform(position=(1, 1, 1), rotation=(10, 20, 30)))
    hand = app.world.entity(limbs(app, 1, target=handle, weight=0)[2][0])
    rest = run(app).world.entity(hand.id)[WorldTransform]
    position, euler, hand[TwoBoneIk].weight = rest.position.copy(), rest.euler.copy(), 1
    assert run(app) and hand[WorldTransform].euler == pytest.approx(euler, abs=0.01)
    hand[TwoBoneIk].align = True
    assert run(app) and hand[WorldTransform].euler == pytest.approx([10, 20, 30], abs=0.01)
    hand[TwoBoneIk].weight = 0
    assert run(app) and hand[WorldTransform].position == pytest.approx(position, abs=1e-5)


@pytest.mark.parametrize(("values", "yaw"), [({}, 60), ({"weight": 0.5}, 30), ({"max_angle": 20}, 20)])
def test_head_turns_by_its_weight_up_to_its_limit_and_does_not_creep_also_from_a_save(start, write, values, yaw):
    app = start(write("a.toml", 'kind = "scene"'), render=False)
    app.world.spawn(Transform(), LookAt(point=(3**0.5, 0, 1), **values), name="head")
    run(app, 9).save("save.toml")
    for each in (app, start("save.toml", render=False)):
        assert run(each, 9).world.entity("head")[Transform].euler == pytest.approx([0, yaw, 0], abs=0.01)


def test_python_does_not_grow_with_the_limbs(start):
    def lines(count):
        limbs(app := start(render=False), count, LookAt(point=(1, 2, 3)), point=(1, 1, 0))
        return lines_run(run(app, 3))

    assert lines(600) <= 1.02 * lines(300)
