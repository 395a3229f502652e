import pytest

from tests.hardening.children import results_of
from tests.hardening.limits import PAST, WITHIN


def test_content_past_a_limit_gets_a_diagnostic_that_names_it_within_the_caps(tmp_path):
    results = dict(zip([*PAST, *WITHIN], results_of("limits", tmp_path, *PAST, *WITHIN), strict=True))
    assert {name: results[name] for name, (words, _) in PAST.items() if words not in results[name]["error"]} == {}


@pytest.mark.slow
def test_content_eight_times_as_large_stays_within_the_caps(tmp_path):
    results = results_of("limits", tmp_path, *(f"{name}*8" for name in WITHIN))
    assert [each["error"] for each in results if "E004" in each["error"]] == []
