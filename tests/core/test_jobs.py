import threading

import numpy as np
import pytest

from cinder.core.jobs import JobSystem


@pytest.fixture(params=[0, 1, 3])
def jobs(request):
    system = JobSystem()
    system.start(request.param)
    yield system
    assert system.stop() == []


def test_parallel_for_covers_each_index_once(jobs):
    counts = np.zeros(1003, int)
    jobs.parallel_for(1003, lambda start, stop: np.add.at(counts, np.arange(start, stop), 1), grain=17)
    assert (counts == 1).all()


def test_jobs_can_wait_on_jobs(jobs):
    seen = []
    jobs.run_all([lambda: jobs.run_all([lambda: seen.append(1)] * 5)] * 5)
    assert len(seen) == 25


def test_error_reaches_the_waiter(jobs):
    with pytest.raises(ZeroDivisionError):
        jobs.run_all([lambda: None, lambda: 1 / 0])


def test_idle_workers_steal_from_the_waiting_thread():
    system, barrier, names = JobSystem(), threading.Barrier(3, timeout=10), set()
    system.start(2)
    system.run_all([lambda: (barrier.wait(), names.add(threading.current_thread().name))] * 3)
    system.stop()
    assert names == {"MainThread", "cinder-worker-1", "cinder-worker-2"}
