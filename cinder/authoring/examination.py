"""Runs each probe in a process of its own, since drivers crash and hang. This is both of its ends."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import IO

from cinder.authoring.probes import PROBES
from cinder.core.findings import SELF_TEST, Finding
from cinder.platform.processes import python_command

_AT_ONCE = 4
_COMPILING_SECONDS = 600  # on top, since a first start on a slow machine is no hang


def examine(topics: Sequence[str], patience: float) -> Iterator[Finding]:
    """In the order of `topics`. `patience` is each probe's seconds."""
    with ThreadPoolExecutor(_AT_ONCE, "cinder-doctor") as threads:
        yield from chain.from_iterable(threads.map(partial(_probe, patience=patience), topics))


def _probe(topic: str, patience: float) -> list[Finding]:
    # Files and not pipes, which something that the probe started could hold open.
    with tempfile.TemporaryFile() as replies, tempfile.TemporaryFile() as noise:
        command = [*python_command("cinder.authoring.examination"), topic]
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=replies, stderr=noise) as process:
            try:
                patience *= 10 if topic == SELF_TEST else 1
                if not _ends(process, patience) and b"compiling the kernels" in _all_of(noise):
                    _ends(process, _COMPILING_SECONDS)
                status = process.poll()
            finally:
                process.kill()
        noisy = _all_of(noise).decode(errors="replace")
        failure = f"gave no answer in {patience:g} s" if status is None else _failure(status, noisy)
        replies.seek(0)
        findings = [Finding(*json.loads(line)) for line in replies if line.startswith(b'["') and line.endswith(b"]\n")]
    return [*findings, Finding(topic, "error", f"the check {failure}", PROBES[topic][1])] if failure else findings


def _ends(process: "subprocess.Popen[bytes]", seconds: float) -> bool:
    with suppress(subprocess.TimeoutExpired):
        process.wait(seconds)
    return process.returncode is not None


def _all_of(file: IO[bytes]) -> bytes:
    file.seek(0)
    return file.read()


def _failure(status: int, noise: str) -> str:
    if status < 0:
        return f"crashed: {signal.strsignal(-status)}"
    last = (noise.strip().splitlines() or [f"exit status {status}"])[-1]
    return f"failed: {last[:300]}" if status else ""


def _serve(topic: str) -> None:
    replies = os.dup(sys.stdout.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # libraries print
    for finding in PROBES[topic][0]():
        os.write(replies, json.dumps(finding).encode() + b"\n")


if __name__ == "__main__":
    _serve(sys.argv[1])
