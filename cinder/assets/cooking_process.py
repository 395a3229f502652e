"""Cooking in another process, which keeps the importer's Python from holding up frames. This is both of its ends."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from cinder.assets.cache import Cache, job_from
from cinder.assets.recipes import Job, cook
from cinder.core.errors import CinderError
from cinder.core.files import display_path
from cinder.platform.processes import python_command


class Reply(NamedTuple):
    """With no `error`, the job is in the cache. Or else `sources` are the files that were tried."""

    error: str
    sources: list[str]


class CookingProcess:
    """One process, started when first needed, for one thread. It ends when this does."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._process: subprocess.Popen[bytes] | None = None
        self._closed = False

    def cook(self, job: Job) -> Reply:
        """Raises `OSError` if the cache cannot be written."""
        if self._process is None and not self._closed:
            command = [*python_command("cinder.assets.cooking_process"), str(self._cache.folder)]
            self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        process, line = self._process, b""
        if process is not None and process.stdin and process.stdout:
            with suppress(OSError, ValueError):
                process.stdin.write(json.dumps(job.stored, default=str).encode() + b"\n")
                process.stdin.flush()
                line = process.stdout.readline()
        if not line:
            self._end()
            return Reply(f"{display_path(job.path)}: the process that was cooking it stopped", [str(job.path)])
        if isinstance(answer := json.loads(line), str):
            raise OSError(answer)
        return Reply(*answer)

    def close(self) -> None:
        """Any thread may call this. A job that is being cooked fails."""
        self._closed = True
        self._end()

    def _end(self) -> None:
        process, self._process = self._process, None
        if process is not None:
            process.kill()
            with suppress(OSError), process:  # closes the pipes, and waits
                pass


def _serve(cache: Cache) -> None:
    import psutil

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides
    psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 19))
    replies = os.dup(sys.stdout.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # codecs may print
    for line in sys.stdin.buffer:
        with suppress(BrokenPipeError):
            os.write(replies, json.dumps(answer_to(cache, job_from(json.loads(line)))).encode() + b"\n")


def answer_to(cache: Cache, job: Job) -> Reply | str:
    """Cooks it into the cache. A string says why that cannot be written."""
    tried: list[str] = []
    try:
        cooked = cook(job, lambda path: tried.append(str(path)))
    except CinderError as error:
        return Reply(str(error), tried)
    try:
        cache.write(job, cooked)
    except CinderError as error:
        return str(error)
    return Reply("", [])


if __name__ == "__main__":
    _serve(Cache(Path(sys.argv[1])))
