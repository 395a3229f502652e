"""The benchmarks' checker and what they publish. Nothing here is timed."""

import json
import subprocess
import sys

import pytest

from tests.support import ROOT

BASELINE = ROOT / "bench" / "baseline.json"


def check(path):
    return subprocess.run(
        [sys.executable, ROOT / "bench" / "speed.py", "--check", path], capture_output=True, text=True
    )


@pytest.mark.parametrize(("ours", "theirs", "status"), [(1.4, 1, 0), (3, 3, 0), (1.6, 1, 1), (1, 0.6, 1)])
def test_checker_fails_on_a_ratio_that_is_half_as_bad_again(write, ours, theirs, status):
    results = json.loads(BASELINE.read_text())
    row = results["rows"][3]
    row["ours"], row["theirs"] = row["ours"] * ours, row["theirs"] * theirs
    checked = check(write("results.json", json.dumps(results)))
    assert (checked.returncode, row["work"] in checked.stdout) == (status, bool(status))


def test_checker_fails_on_a_row_with_no_baseline(write):
    row = {"work": "Juggling", "ours": 1, "against": "a seal", "theirs": 2, "most": 1}
    checked = check(write("results.json", json.dumps({"rows": [row]})))
    assert checked.returncode == 1 and "Juggling / a seal: 0.5, no baseline" in checked.stdout


def test_manual_shows_the_baseline(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "bench")
    import publishing
    import speed

    assert publishing.table(speed.read(BASELINE)) in (ROOT / "docs" / "performance.md").read_text()
