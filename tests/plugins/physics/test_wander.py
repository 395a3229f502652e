import numpy as np
import pytest

from tests.plugins.physics.wander import DEEPEST, RADIUS, Yard, wander


@pytest.mark.parametrize("seed", [1, 2])
def test_random_walk_is_never_inside_or_under_anything(app, tmp_path, seed):
    positions, grounded, depths = wander(app, tmp_path, 1000, seed)
    assert depths.max() < DEEPEST
    assert np.linalg.norm(np.diff(positions, axis=0), axis=1).sum() > 40 and grounded.mean() > 0.3


def test_the_walks_check_sees_walls_and_hills(app, tmp_path):
    yard = Yard(app, tmp_path, np.random.default_rng(0))
    assert yard.depth(np.array([6.8, 9, 0])) == pytest.approx(RADIUS - 0.175)
    assert all(yard.depth(np.array([x, 0, -3.5])) > 0.1 for x in (-3.5, 3.5))
