import pytest

from cinder.assets.cooker import Cooker
from cinder.pack.contents import collect


@pytest.fixture
def collected(write):
    def collected(scene="main.toml", **overrides):
        with Cooker(1) as cooker:
            return collect(scene, None, overrides, cooker)

    return collected
