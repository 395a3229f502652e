"""Kernels that several processes compile at once."""

import os
import subprocess
import sys

from cinder.core.kernel_crew import Crew

PROGRAM = """
import numpy as np
from cinder.core.kernel_crew import CREW
CREW.expect(["cinder.core.chains"])
CREW.compile("first", lambda: None)
for helper in CREW._helpers:
    assert helper.wait() == 0
import cinder.core.chains
print(len(CREW._helpers))
"""


def test_kernels_that_another_process_compiled_are_loaded_and_nothing_is_left_behind(tmp_path):
    (temporary := tmp_path / "temporary").mkdir()
    (tmp_path / "numba.py").write_text("raise SystemExit('a file of the game stood in for a module')")
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "kernels é"), "TMPDIR": str(temporary)}
    program = "import os; os.cpu_count = lambda: 2" + PROGRAM
    done = subprocess.run([sys.executable, "-P", "-c", program], env=environment, cwd=tmp_path, capture_output=True)
    assert (done.stdout.strip(), done.stderr, list(temporary.iterdir())) == (b"1", b"", [])


def test_claim_of_a_process_that_died_is_not_waited_for(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    crew, built = Crew(), []
    crew.expect(["cinder.no_such_module"])
    crew.compile("first", lambda: built.append(1))
    (crew._claims / "second").touch()
    crew._helpers[0].kill()
    crew.compile("second", lambda: built.append(2))
    crew.stop()
    assert built == [1, 2]
