import pytest

from tests.hardening.children import results_of
from tests.hardening.sampler import FILES

SHORT = {"expression": 500, "query": 200, "binding": 300, "text": 10, "job_graph": 6, "frame_graph": 20}
SHORT |= dict.fromkeys(FILES, 3)
LONG = {"expression": 30_000, "query": 10_000, "binding": 20_000, "text": 200, "job_graph": 200, "frame_graph": 500}
LONG |= dict.fromkeys(FILES, 150)


@pytest.mark.parametrize(("seed", "counts"), [(1, SHORT), pytest.param(2, LONG, marks=pytest.mark.slow)])
def test_any_content_is_refused_with_a_diagnostic_or_runs(tmp_path, seed, counts):
    (result,) = results_of("fuzz", tmp_path, seed, *(f"{target}={count}" for target, count in counts.items()))
    print(result["counts"])
    assert not result["failures"], "\n".join(result["failures"])
    assert all(f"{target} accepted" in result["counts"] for target in ("expression", "job_graph", "frame_graph"))


@pytest.mark.slow
def test_content_that_validates_is_drawn(tmp_path):
    kinds = ("scene", "material", "particles", "ui", "pipeline")
    (result,) = results_of("fuzz", tmp_path, 3, *(f"{kind}=30" for kind in kinds), "--draw")
    assert not result["failures"], "\n".join(result["failures"])
    assert all(f"{kind} accepted" in result["counts"] for kind in kinds)
