"""Reading and writing many entities by id, and walking the hierarchy."""

import numpy as np
import pytest
from hypothesis import given, strategies as st

from cinder import Component, EcsError, StaleHandleError, Transform, World, WorldTransform, fields


class Tag(Component):
    level = fields.Int()


def mixed(count=6):
    """Entity n is at x = n, and every other one is in a second archetype."""
    world = World()
    return world, np.array([world.spawn(Transform(position=(n, 0, 0)), *[Tag()] * (n % 2)).id for n in range(count)])


@given(st.permutations(range(6)), st.integers(0, 6))
def test_values_are_in_the_order_of_the_ids(order, count):
    (world, ids), order = mixed(), np.array(order[:count], int)
    assert world.gather(ids[order], Transform.position).tolist() == [[n, 0, 0] for n in order]
    world.scatter(ids[order], Transform.position, np.outer(order, (0, 2, 0)))
    expected = [[0, 2 * n, 0] if n in order else [n, 0, 0] for n in range(6)]
    assert [world.entity(id)[Transform].position.tolist() for id in ids] == expected
    assert world.gather(ids, WorldTransform.position).tolist() == expected


def test_one_value_goes_to_all_and_counts_as_a_change():
    world, ids = mixed()
    world.query("changed Tag")
    world.scatter(ids[[1, 5]], Tag.level, 3)
    assert world.query("changed Tag").entities.tolist() == ids[[1, 5]].tolist()
    assert world.gather(ids[1::2], Tag.level).tolist() == [3, 0, 3]


def test_a_refused_write_changes_nothing():
    world, ids = mixed()
    with pytest.raises(EcsError, match="Tag"):
        world.scatter(ids[1:3], Tag.level, 3)
    with pytest.raises(EcsError, match="2 values for 3 entities"):
        world.scatter(ids[1::2], Tag.level, [1, 2])
    world.despawn(ids[5])
    with pytest.raises(StaleHandleError):
        world.scatter(ids[1::2], Tag.level, 3)
    assert world.gather(ids[[1, 3]], Tag.level).tolist() == [0, 0]


def test_the_hierarchy_is_walked_up_and_down():
    world, ids = mixed()
    for child, parent in {1: 0, 2: 1, 3: 1, 5: 4}.items():
        world.set_parent(ids[child], ids[parent])
    assert world.parents(ids).tolist() == [0, ids[0], ids[1], ids[1], 0, ids[4]]
    assert sorted(world.with_descendants(ids[[1, 2, 5]])) == sorted(ids[[1, 2, 3, 5]])
