"""Runs a module of this folder in a process of its own."""

import json
import subprocess
import sys

from tests.support import ROOT


def results_of(module, *arguments):
    """Each line of JSON that it prints. It names each case on standard error, so the last there is what ended it."""
    command = [sys.executable, "-m", f"tests.hardening.{module}", *map(str, arguments)]
    child = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert child.returncode == 0, child.stderr[-3000:]
    return [json.loads(line) for line in child.stdout.splitlines()]
