"""Workers on a Dask scheduler that the user has started. No disk is shared, and the command listens on no port."""

import asyncio
import os
import shutil
import sys
import tempfile
import threading
import uuid
from collections.abc import Callable, Collection
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from distributed import Client, KilledWorker, SchedulerPlugin, WorkerPlugin, get_worker

from cinder.batch.bundle import name_of, unzip, zipped
from cinder.batch.tasks import BatchError, Result, Task
from cinder.batch.workers import Runners, Workers
from cinder.core.files import real_path
from cinder.core.version import VERSION

_CONNECTING_SECONDS = 15
_SECONDS_BETWEEN_LOOKS = 3
_SUBMISSIONS = 5  # of a task. Dask gives up on one when a few workers have died that held it, even unstarted


class ProjectCopy(WorkerPlugin):  # type: ignore[misc]
    """The scheduler gives it to every worker, also to one that joins later."""

    def __init__(self, archive: bytes, *, working_folder: str) -> None:
        self._archive, self._working_folder, self._version = archive, working_folder, VERSION

    def setup(self, worker: Any) -> None:
        """On the worker's event loop, which must stay free to say that the worker lives."""
        self._root = real_path(tempfile.mkdtemp(prefix="cinder-", dir=worker.local_directory))
        self._runners = Runners(self._root / self._working_folder, temporaries=self._root)
        self._unpacking = threading.Lock()

    def run(self, task: Task) -> Result:
        if self._version != VERSION:
            raise BatchError(f"a worker has Cinder {VERSION}, and this machine has {self._version}; install the same")
        with self._unpacking:
            if self._archive:
                unzip(self._archive, self._root)
                (self._root / self._working_folder).mkdir(parents=True, exist_ok=True)
                self._archive = b""
        result = self._runners.run(task)
        if task.folder is None:
            return result
        folder = self._root / self._working_folder / task.folder
        written = {
            path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
        }
        shutil.rmtree(folder, ignore_errors=True)
        return replace(result, files=written)

    def teardown(self, worker: Any) -> None:
        self._runners.close()
        shutil.rmtree(self._root, ignore_errors=True)


class Withdrawal(SchedulerPlugin):  # type: ignore[misc]
    """Takes the copies off the workers when the command has gone, even if it was killed."""

    def __init__(self, name: str, client: str) -> None:
        self.name, self._client = name, client

    def remove_client(self, scheduler: Any, client: str) -> None:
        if client == self._client:
            scheduler.remove_plugin(self.name)
            if self.name in scheduler.worker_plugins:
                self._withdrawing = asyncio.create_task(scheduler.unregister_worker_plugin(None, self.name))


def _run_on_worker(copy: str, task: Task) -> Result | BatchError:
    """An error is returned, since Dask would log one that is raised as its own."""
    try:
        return get_worker().plugins[copy].run(task)  # type: ignore[no-any-return]
    except BatchError as error:
        return error


class ClusterWorkers(Workers):
    def __init__(self, address: str, files: Collection[Path]) -> None:
        self._address, self._name, self._has_workers = address, f"cinder-{uuid.uuid4().hex}", True
        copy = ProjectCopy(zipped(files), working_folder=name_of(Path.cwd()))
        try:
            self._client = Client(address, timeout=_CONNECTING_SECONDS, set_as_default=False, direct_to_workers=False)
        except (OSError, ValueError) as error:
            raise BatchError(f"there is no Dask scheduler at `{address}`: {error}") from error
        try:
            self._client.register_plugin(Withdrawal(self._name, self._client.id))
            with suppress(OSError):  # a worker has died meanwhile, and the others have it
                self._client.register_plugin(copy, name=self._name)
        except ImportError as error:
            self.close()
            raise BatchError(f"the scheduler and each worker need `cinder-engine[cluster]` too: {error}") from error

    @property
    def count(self) -> int:
        try:
            return int(sum(self._client.nthreads().values()))
        except Exception as error:  # a closed client raises a bare one
            raise self._lost() from error

    def spell(self, path: Path) -> str:
        if path.is_absolute() and path.anchor != Path.cwd().anchor:
            raise BatchError(f"`{path}` is on another drive than the working directory, which a cluster cannot follow")
        return Path(os.path.relpath(path)).as_posix()

    def submit(self, task: Task) -> Callable[[], Result]:
        return partial(self._wait, task, self._submit(task))

    def _submit(self, task: Task) -> Any:
        return self._client.submit(_run_on_worker, self._name, task, key=f"cinder-{uuid.uuid4().hex}")

    def _wait(self, task: Task, future: Any) -> Result:
        submissions = 1
        while True:
            try:
                answer: Result | BatchError = future.result(timeout=_SECONDS_BETWEEN_LOOKS)
            except TimeoutError:
                self._look_for_workers()
            except KilledWorker as error:
                if submissions == _SUBMISSIONS:
                    raise BatchError("the cluster's workers keep dying; their logs may say why") from error
                future, submissions = self._submit(task), submissions + 1
            except (CancelledError, asyncio.CancelledError, OSError) as error:
                raise self._lost() from error
            else:
                if isinstance(answer, BatchError):
                    raise answer
                return answer

    def _look_for_workers(self) -> None:
        had, self._has_workers = self._has_workers, self.count > 0
        if had and not self._has_workers:
            print(f"cinder: waiting for a worker; start one with `dask worker {self._address}`", file=sys.stderr)

    def _lost(self) -> BatchError:
        return BatchError(f"the Dask scheduler at `{self._address}` has gone, or has dropped the work")

    def close(self) -> None:
        self._client.close()
