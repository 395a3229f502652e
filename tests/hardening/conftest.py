from unittest import mock

import pytest

from cinder.authoring import validation
from tests.hardening.sampler import copy_to


@pytest.fixture
def sampler(tmp_path, monkeypatch):
    """A copy of the project as the working directory. `validate` leaves its WGSL alone, which takes a GPU and time."""
    monkeypatch.chdir(root := copy_to(tmp_path / "jeu d'été"))
    with mock.patch.object(validation, "_check_pipelines", return_value=None):
        yield root
