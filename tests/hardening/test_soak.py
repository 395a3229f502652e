import pytest

from tests.hardening.children import results_of


@pytest.mark.parametrize(("rounds", "ticks"), [(4, 80), pytest.param(25, 4000, marks=pytest.mark.slow)])
def test_spawning_level_changes_and_reloads_keep_memory_flat(tmp_path, rounds, ticks):
    """The first third fills caches. Python's blocks show a small leak that megabytes hide; the log's lines are some."""
    samples = results_of("soak", tmp_path, rounds, ticks)
    first, last = samples[rounds // 3], samples[-1]
    assert last["ticks"] >= rounds * ticks
    assert last["mb"] - first["mb"] < 10
    assert last["blocks"] - first["blocks"] < 2000 + 50 * rounds
