import numpy as np
import pytest
from hypothesis import given, strategies as st

import cinder
from cinder import Transform, World, WorldTransform

angles = st.tuples(st.floats(-90, 90), st.floats(-179, 179), st.floats(-179, 179))
points = st.tuples(*[st.floats(-9, 9, width=32)] * 3)


def matrix(pitch, yaw, roll):
    (a, b, c), (d, e, f) = np.cos(radians := np.radians([pitch, yaw, roll])), np.sin(radians)
    return (
        np.array([[b, 0, e], [0, 1, 0], [-e, 0, b]])
        @ [[1, 0, 0], [0, a, -d], [0, d, a]]
        @ [[c, -f, 0], [f, c, 0], [0, 0, 1]]
    )


@given(angles, points)
def test_directions_angles_and_points_agree_with_the_matrices(euler, point):
    transform, axes = Transform(position=(1, 2, 3), rotation=euler, scale=(2, 1, -3)), matrix(*euler)
    assert np.column_stack([transform.right, transform.up, -transform.forward]) == pytest.approx(axes, abs=1e-5)
    assert matrix(*transform.euler) == pytest.approx(axes, abs=1e-4)
    assert transform.to_world(point) == pytest.approx(axes @ np.multiply(point, (2, 1, -3)) + (1, 2, 3), abs=1e-4)
    assert transform.to_local(transform.to_world(point)) == pytest.approx(point, abs=1e-4)


def test_columns_and_world_transforms_answer_as_entities_do():
    world, places = World(), np.random.default_rng(0).normal(size=(5, 3))
    parent = world.spawn(Transform(position=(0, 5, 0), rotation=(0, 90, 0), scale=2))
    ids = world.spawn_many(5, Transform(position=places), cinder.Mesh(), parent=parent)
    for (transform,) in world.query("mut Transform, with Mesh"):
        transform.look_at((0, 0, 0))
        ahead = -places / np.linalg.norm(places, axis=1, keepdims=True)
        assert transform.forward == pytest.approx(ahead, abs=1e-5) and transform.right[:, 1] == pytest.approx(
            0, abs=1e-5
        )
        transform.look_at(transform.position)
        assert transform.forward == pytest.approx(ahead, abs=1e-5)
    own = world.entity(ids[2])[WorldTransform]
    assert own.forward == pytest.approx(matrix(0, 90, 0) @ ahead[2], abs=1e-5)
    assert own.to_world((0, 0, -np.linalg.norm(places[2]))) == pytest.approx([0, 5, 0], abs=1e-5)
    with pytest.raises(ValueError, match="read-only"):
        parent[Transform].euler[1] = 3


@given(st.floats(-170, 170), st.floats(0, 1))
def test_slerp_turns_evenly_the_short_way(turn, share):
    rotation = cinder.slerp((20, 150, 0), (20, 150 + turn, 0), share)
    assert Transform(rotation=rotation).forward == pytest.approx(-matrix(20, 150 + turn * share, 0)[:, 2], abs=1e-4)
