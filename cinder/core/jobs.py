"""A work-stealing job system. Jobs should release the GIL: kernels and decoders do."""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial

from cinder.core.profile import Profiler

JOIN_TIMEOUT = 5.0


class Job:
    def __init__(self, work: Callable[[], object]) -> None:
        self.work = work
        self.done = False
        self.error: BaseException | None = None


class JobSystem:
    """Each thread pushes and pops at the back of its own deque, and steals from the front of the others.

    A thread that waits runs jobs meanwhile, so everything also works with no workers, and jobs may wait on jobs.
    """

    def __init__(self, profiler: Profiler | None = None) -> None:
        self._profiler = profiler or Profiler()
        self._queues: list[deque[Job]] = [deque()]  # the first belongs to every thread that is not a worker
        self._threads: list[threading.Thread] = []
        self._cpu_seconds: list[float] = [0.0]
        self._local = threading.local()
        self._changed = threading.Condition()  # notified when a job is queued or done, and on stopping
        self._stopping = False

    @property
    def workers(self) -> int:
        return len(self._threads)

    @property
    def cpu_seconds(self) -> float:
        """CPU time used by the workers so far."""
        return sum(self._cpu_seconds)

    def start(self, workers: int) -> None:
        assert not self._threads, "the workers are already running"
        self._stopping = False
        self._queues = [deque() for _ in range(workers + 1)]
        self._cpu_seconds = [0.0] * (workers + 1)
        for number in range(1, workers + 1):
            thread = threading.Thread(target=self._work, args=(number,), name=f"cinder-worker-{number}", daemon=True)
            thread.start()
            self._threads.append(thread)

    def stop(self, timeout: float = JOIN_TIMEOUT) -> list[str]:
        """Stops the workers once the queues are empty. Returns the names of any that did not stop in time."""
        with self._changed:
            self._stopping = True
            self._changed.notify_all()
        threads, self._threads = self._threads, []
        return join_all(threads, timeout)

    def submit(self, work: Callable[[], object]) -> Job:
        job = Job(work)
        with self._changed:
            self._queues[getattr(self._local, "number", 0)].append(job)
            self._changed.notify_all()
        return job

    def wait(self, jobs: Sequence[Job]) -> None:
        """Helps until all of `jobs` are done, then raises the error of the first in the list that failed."""
        for job in jobs:
            self._help_until(lambda: job.done)  # noqa: B023 - called before the loop moves on
        for job in jobs:
            if job.error is not None:
                raise job.error

    def run_all(self, work: Sequence[Callable[[], object]]) -> None:
        """Runs the callables, at once where there are workers."""
        if len(work) > 1 and self._threads:
            self.wait([self.submit(item) for item in work])
        else:
            for item in work:
                self._run(item)

    def parallel_for(self, count: int, body: Callable[[int, int], object], *, grain: int) -> None:
        """Calls `body(start, stop)` over `range(count)`. The pieces depend on `grain`, never on the workers."""
        self.run_all([partial(body, start, min(start + grain, count)) for start in range(0, count, grain)])

    def _run(self, work: Callable[[], object]) -> None:
        if self._profiler.enabled:
            with self._profiler.zone(f"Job::{_name_of(work)}"):
                work()
        else:
            work()

    def _work(self, number: int) -> None:
        self._local.number = number
        self._help_until(lambda: self._stopping and not any(self._queues))

    def _help_until(self, finished: Callable[[], bool]) -> None:
        number = getattr(self._local, "number", 0)
        while True:
            with self._changed:
                self._changed.wait_for(lambda: finished() or any(self._queues))
                if finished():
                    return
                own = self._queues[number]
                job = own.pop() if own else max(self._queues, key=len).popleft()
            try:
                self._run(job.work)
            except BaseException as error:  # raised again by whoever waits for the job
                job.error = error
            if number:
                self._cpu_seconds[number] = time.thread_time()
            with self._changed:
                job.done = True
                self._changed.notify_all()


def _name_of(work: object) -> str:
    """A lambda takes the name of the function that made it."""
    while isinstance(work, partial):
        work = work.func
    return getattr(work, "__qualname__", type(work).__name__).replace(".<locals>", "").removesuffix(".<lambda>")


def join_all(threads: Sequence[threading.Thread], timeout: float) -> list[str]:
    """Joins the threads within one shared timeout. Returns the names of those still running."""
    deadline = time.monotonic() + timeout
    for thread in threads:
        thread.join(max(deadline - time.monotonic(), 0))
    return [thread.name for thread in threads if thread.is_alive()]
