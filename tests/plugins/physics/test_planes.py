from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, strategies as st

from cinder.core.math3d import normalized
from cinder.plugins.physics.characters.planes import nearest


@given(st.integers(0, 2**32), st.integers(0, 7))
def test_nearest_point_agrees_with_trying_every_face_edge_and_corner(seed, count):
    random = np.random.default_rng(seed)
    normals, leasts = normalized(random.normal(size=(count, 3))), random.uniform(-1, 0.5, count)
    target = random.normal(size=3)
    held = (list(rows) for size in range(4) for rows in combinations(range(count), size))
    points = (target + np.linalg.pinv(normals[rows]) @ (leasts[rows] - normals[rows] @ target) for rows in held)
    allowed = [point for point in points if (normals @ point >= leasts - 1e-9).all()]
    exists, found = nearest(tuple(target), list(zip(normals, leasts, strict=True)))
    assert exists == bool(allowed)
    if allowed:
        assert found == pytest.approx(
            min(allowed, key=lambda point: np.linalg.norm(point - target)), rel=1e-4, abs=1e-4
        )
