"""Hands tasks to workers, and gives each result once, in the order of the tasks."""

import threading
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from typing import TypeVar

from cinder.batch.runner import Runner
from cinder.batch.tasks import Result, Task

T = TypeVar("T")

_AHEAD = 8
"""Tasks handed out for each worker, so that one long task leaves none idle and results cannot fill the memory."""


class Workers(ABC):
    @property
    @abstractmethod
    def count(self) -> int:
        """How many tasks can run at once, just now."""

    @abstractmethod
    def spell(self, path: Path) -> str:
        """How a task names a file or a folder."""

    @abstractmethod
    def submit(self, task: Task) -> Callable[[], Result]:
        """Returns what waits for its result."""

    @abstractmethod
    def close(self) -> None: ...

    def run(self, items: Iterable[T], task_of: Callable[[T], Task]) -> Iterator[tuple[T, Result]]:
        remaining = iter(items)
        waiting: deque[tuple[T, Callable[[], Result]]] = deque()
        while True:
            room = max(_AHEAD * max(self.count, 1) - len(waiting), 0)
            waiting.extend((item, self.submit(task_of(item))) for item in islice(remaining, room))
            if not waiting:
                return
            item, result = waiting.popleft()
            yield item, result()


class Runners:
    """A process for each thread that asks, all in one working directory."""

    def __init__(self, folder: Path, *, temporaries: Path | None = None) -> None:
        self._folder, self._temporaries = folder, temporaries
        self._by_thread: dict[int, Runner] = {}

    def run(self, task: Task) -> Result:
        if (thread := threading.get_ident()) not in self._by_thread:
            self._by_thread[thread] = Runner(self._folder, temporaries=self._temporaries)
        return self._by_thread[thread].run(task)

    def close(self) -> None:
        for runner in [*self._by_thread.values()]:
            runner.close()


class LocalWorkers(Workers):
    """They read and write the user's own files, and talk through pipes, so nothing listens."""

    def __init__(self, jobs: int) -> None:
        self._jobs, self._threads, self._runners = jobs, ThreadPoolExecutor(jobs), Runners(Path.cwd())

    @property
    def count(self) -> int:
        return self._jobs

    def spell(self, path: Path) -> str:
        return str(path)

    def submit(self, task: Task) -> Callable[[], Result]:
        return self._threads.submit(self._runners.run, task).result

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._runners.close()
