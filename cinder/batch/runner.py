"""A process that does tasks one after another. This is both of its ends.

A game has Python's modules and the working directory to itself there, and a crash of its native code ends nothing else.
"""

import faulthandler
import gc
import os
import pickle
import signal
import subprocess
import tempfile
import threading
from contextlib import suppress
from importlib import import_module
from itertools import count
from pathlib import Path
from queue import SimpleQueue
from typing import Any, BinaryIO

from cinder.batch.tasks import Attempt, BatchError, Result, Task
from cinder.core.errors import CinderError
from cinder.manifest.python_code import ProjectCode, game_traceback
from cinder.platform.processes import python_command

_TRIES = 2  # a process that was killed from outside is not the task's fault
_MOST_PRINTED = 1 << 16
_NEW_OBJECTS_BETWEEN_COLLECTIONS = 100_000  # starting makes a million that all stay


class _Ended(Exception):
    """The process has ended, and this says how."""


class Runner:
    """The process starts with the first task, and again after it has ended. One thread runs tasks; any may close."""

    def __init__(self, folder: Path, *, temporaries: Path | None = None) -> None:
        self._folder = folder
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()
        self._is_closed = False
        self._own = tempfile.TemporaryDirectory(prefix="cinder-runner-", dir=temporaries, ignore_cleanup_errors=True)
        self._log = Path(self._own.name, "printed.txt")

    def run(self, task: Task) -> Result:
        """Raises `BatchError` if the task raises."""
        for tries in range(1, _TRIES + 1):
            with tempfile.TemporaryDirectory(dir=self._own.name, ignore_cleanup_errors=True) as scratch:
                self._log.write_bytes(b"")
                try:
                    return self._call(task, Attempt(scratch))
                except _Ended as ended:
                    if tries == _TRIES:
                        with suppress(_Ended):
                            return self._call(task, Attempt(scratch, crash=str(ended)))
        raise BatchError(f"a worker's process ends before it does anything:\n{self._printed().strip()}")

    def _call(self, task: Task, attempt: Attempt) -> Result:
        process = self._started()
        assert process.stdin and process.stdout
        try:
            pickle.dump((task, attempt), process.stdin)
            process.stdin.flush()
            value, problem = pickle.load(process.stdout)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            raise _Ended(_ending(self._stop(process))) from None
        if problem is not None:
            raise BatchError(problem)
        return Result(value, self._printed())

    def _started(self) -> "subprocess.Popen[bytes]":
        with self._lock:
            if self._is_closed:
                raise BatchError("the run has been stopped")
            if self._process is None:
                with self._log.open("ab") as log:
                    self._process = subprocess.Popen(
                        python_command(__spec__.name),
                        cwd=self._folder,
                        env=os.environ | {"PYTHONIOENCODING": "utf-8:backslashreplace", "PYTHONUNBUFFERED": "1"},
                        stdin=subprocess.PIPE,
                        stdout=subprocess.PIPE,
                        stderr=log,
                        start_new_session=True,  # Ctrl-C is for the command, and must not pass for a game's crash
                    )
            return self._process

    def _stop(self, process: "subprocess.Popen[bytes]") -> int:
        self._process = None
        with suppress(OSError), process:
            process.kill()
        return process.wait()

    def _printed(self) -> str:
        with self._log.open("rb") as log:
            log.seek(max(self._log.stat().st_size - _MOST_PRINTED, 0))
            return log.read().decode(errors="replace").replace("\r\n", "\n")

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            if self._process:
                self._stop(self._process)
        self._own.cleanup()


def _ending(code: int) -> str:
    names = {-each.value: each.name for each in signal.Signals}
    return f"the process was ended by {names[code]}" if code in names else f"the process exited with code {code}"


def _read_requests(requests: BinaryIO, queue: "SimpleQueue[tuple[Task, Attempt]]") -> None:
    """On a thread, so that the process ends with its parent even in the middle of a task."""
    try:
        while True:
            queue.put(pickle.load(requests))
    finally:
        os._exit(0)


def _answer(task: Task, attempt: Attempt) -> tuple[Any, str | None]:
    module, _, name = task.function.partition(":")
    try:
        return getattr(import_module(module), name)(attempt, **task.arguments), None
    except CinderError as error:
        return None, f"{error}\n{game_traceback(error)}".rstrip()
    finally:
        ProjectCode.forget_modules()  # or a game's global variables would make a result depend on the tasks before it


def _serve() -> None:
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # games and libraries may print
    faulthandler.enable()
    gc.set_threshold(_NEW_OBJECTS_BETWEEN_COLLECTIONS)
    queue: SimpleQueue[tuple[Task, Attempt]] = SimpleQueue()
    threading.Thread(target=_read_requests, args=[requests, queue], daemon=True).start()
    for done in count():
        pickle.dump(_answer(*queue.get()), answers)
        answers.flush()
        gc.collect()  # a closed App is a cycle that holds megabytes
        if not done:
            gc.freeze()  # the libraries, which every later collection would go through


if __name__ == "__main__":
    _serve()
