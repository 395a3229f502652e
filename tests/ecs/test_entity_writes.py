"""Writing into the arrays that one entity hands out."""

import numpy as np
import pytest
from hypothesis import given, strategies as st

from cinder import Component, EcsError, Transform, WorldTransform, fields
from cinder.core import math3d


class Aimed(Component):
    aim = fields.Quat()


@pytest.fixture
def world(start):
    return start(render=False).world


def yaw(degrees):
    return [0, np.sin(np.radians(degrees) / 2), 0, np.cos(np.radians(degrees) / 2)]


@pytest.mark.parametrize(
    "statement",
    [
        "t.rotation[1] += 10",
        "t.rotation[1] = 100",
        "t.rotation[:3] += (0, 10, 0)",
        "t.rotation[:3] = (0, 100, 0)",
        "t.rotation[:] = (0, 100, 0)",
        "t.rotation[:] += 10",
        "t.rotation[:3][1] = 100",
        "t.rotation[[0, 1]] -= 5",
        "t.rotation += (0, 10, 0)",
        "t.rotation -= np.array([0, 10, 0, 0])",
        "t.rotation *= (0, 0.1, 0, 0.99)",
        "t.rotation = t.rotation + (0, 10, 0)",
        "t.rotation.flat[1] += 10",
        "kept = t.rotation; kept[1] += 10",
    ],
)
def test_treating_a_quaternion_as_angles_names_the_way_to_turn(world, statement):
    transform = world.spawn(Transform(rotation=(0, 90, 0)))[Transform]
    with pytest.raises(EcsError, match=r"Transform.rotation` is a quaternion.*rotate\(axis, degrees\)"):
        exec(statement, {"t": transform, "np": np})
    assert transform.rotation == pytest.approx(yaw(90))


def test_games_own_quaternion_is_guarded_too(world):
    with pytest.raises(EcsError, match=r"`Aimed.aim` is a quaternion.*aim = \(pitch, yaw, roll\)"):
        world.spawn(Aimed())[Aimed].aim[1] += 10


def test_whole_rotation_can_be_set_and_a_copy_is_free(world):
    transform = world.spawn(Transform())[Transform]
    transform.rotation = (0, 30, 0)
    mine = transform.rotation.copy()
    mine[:3] *= -1
    assert transform.rotation == pytest.approx(yaw(30))
    transform.rotation[:] = mine
    transform.rotation /= 2
    assert transform.rotation == pytest.approx(yaw(-30))


def test_rotate_turns_one_entity_or_columns(world):
    entity = world.spawn(Transform(rotation=(0, 90, 0)))
    entity[Transform].rotate((0, 1, 0), 10)
    assert entity[Transform].rotation == pytest.approx(yaw(100))
    world.spawn(Transform())
    for (transform,) in world.query("mut Transform"):
        transform.rotate((0, -2, 0), [40, 5])
        assert transform.rotation == pytest.approx(np.array([yaw(60), yaw(-5)]))
    with pytest.raises(EcsError, match="not zero"):
        entity[Transform].rotate((0, 0, 0), 10)


@given(st.tuples(*[st.floats(-180, 180)] * 3), st.tuples(*[st.integers(-3, 3)] * 3).filter(any), st.floats(-720, 720))
def test_rotate_follows_rodrigues_formula(angles, axis, degrees):
    transform = Transform(rotation=angles)
    before = math3d.quat_to_matrix(transform.rotation)
    transform.rotate(axis, degrees)
    cross, angle = np.cross(np.eye(3), axis / np.linalg.norm(axis)), np.radians(degrees)
    turn = np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross
    assert math3d.quat_to_matrix(transform.rotation) == pytest.approx(turn @ before, abs=1e-5)


@pytest.mark.parametrize(
    "statement",
    [
        "t.position[1] += 10",
        "t.position += (1, 1, 1)",
        "t.position[::2] *= 2",
        "t.position[1:][0] = 9",
        "ground = t.position[::-2]; ground[:] = (7, 8)",
        "t.position.fill(0)",
        "t.position.sort()",
        "t.position.put(2, 9)",
        "t.position.flat[1] = 9",
        "np.add(t.position, 1, out=t.position)",
        "np.clip(t.position, 0, 2, out=t.position)",
        "np.copyto(t.position, (4, 5, 6))",
        "np.putmask(t.position, t.position > 1, 0)",
    ],
)
def test_write_into_a_vector_reaches_the_entity_as_it_would_an_array(world, statement):
    transform, plain = world.spawn(Transform(position=(3, 1, 2)))[Transform], Transform(position=(3, 1, 2))
    for each in (transform, plain):
        exec(statement, {"t": each, "np": np})
    assert transform.position.tolist() == plain.position.tolist() != [3, 1, 2]


def test_sum_on_a_kept_vector_leaves_the_entity(world):
    transform = world.spawn(Transform())[Transform]
    target = transform.position
    target += 1
    assert (target.tolist(), transform.position.tolist()) == ([1, 1, 1], [0, 0, 0])


def test_write_into_a_derived_vector_is_refused(world):
    placed = world.spawn(Transform())[WorldTransform]
    with pytest.raises(EcsError, match="WorldTransform"):
        placed.matrix[0][3] = 5
