import numpy as np
import pytest
from hypothesis import given, strategies as st

from cinder.extend import math3d
from cinder.plugins.physics.vectors import steady_axes, undone


@given(st.integers(0, 2**32))
def test_undoing_a_turned_and_stretched_frame_gives_back_the_point(seed):
    random = np.random.default_rng(seed)
    turns = math3d.quat_to_matrix(math3d.normalized(random.normal(size=(5, 4))))
    matrices = turns * (10 ** random.uniform(-3, 3, (5, 1, 3)) * random.choice([-1, 1], (5, 1, 3)))
    points = random.normal(size=(5, 3))
    assert undone(matrices, (matrices @ points[..., None])[..., 0]) == pytest.approx(points, abs=1e-7)
    matrices[2, :, 1] = 0
    assert undone(matrices, points) is None


def test_axes_are_the_same_whatever_their_signs_and_last_digits():
    axes = np.array([[0.6, -0.8, 0], [0.8, 0.6, 0], [0, 0, 1]])
    assert steady_axes(-axes + 3e-16).tobytes() == steady_axes(axes).tobytes()
