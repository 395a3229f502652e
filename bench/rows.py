"""What the benchmarks share: a measured comparison, and ways to take one."""

import statistics
import sys
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from multiprocessing import get_context
from typing import Any, TypeVar
from unittest.mock import patch

T = TypeVar("T")


@dataclass(frozen=True)
class Row:
    """Cinder's cost beside another's for the same work. Less is better, so "4 times faster" is `most=1 / 4`."""

    work: str
    ours: float
    against: str
    theirs: float
    most: float
    """The target for `ratio`."""
    unit: str = "ms"
    driver: float = 0
    """How much of `ours` is spent inside wgpu and the graphics driver, where that is measured."""

    @property
    def key(self) -> str:
        return f"{self.work} / {self.against}"

    @property
    def ratio(self) -> float:
        return self.ours / self.theirs

    @property
    def met(self) -> bool:
        return self.ratio <= self.most


def shown(ratio: float) -> str:
    return f"1/{1 / ratio:.3g}" if 0 < ratio < 0.45 else f"{ratio:.3g}"


def report(rows: Iterable[Row]) -> int:
    """Prints the rows, and returns an exit status: 1 if any misses its target."""
    status = 0
    for row in rows:
        apart = f" ({row.driver:.3g} in the driver)" if row.driver else ""
        figures = f"{row.ours:.4g} {row.unit}{apart} against {row.theirs:.4g} for {row.against}"
        print(f"{row.work}: {figures}: {shown(row.ratio)}, at most {shown(row.most)}{'' if row.met else '  MISSED'}")
        status |= not row.met
    return status


def isolated(function: Callable[..., T], *arguments: Any) -> T:
    """Calls a module's function in a new process."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def milliseconds(call: Callable[[], object], clock: Callable[[], float] = time.perf_counter) -> float:
    started = clock()
    call()
    return 1000 * (clock() - started)


def in_turns(times: int, *calls: Callable[[], object], clock: Callable[[], float] = time.perf_counter) -> list[float]:
    """The median milliseconds of each, after one call to warm up. They take turns, so that all meet the same noise."""
    samples = [[milliseconds(call, clock) for call in calls] for _ in range(times + 1)]
    return [statistics.median(own) for own in zip(*samples[1:], strict=True)]


def timed(work: Callable[[], object], times: int, warm_up: int = 2) -> dict[str, float]:
    """The medians of the wall time, `frame_ms`, and of this thread's CPU time, `cpu_ms`."""
    samples = []
    for _ in range(warm_up + times):
        wall, cpu = time.perf_counter(), time.thread_time()
        work()
        samples.append((time.perf_counter() - wall, time.thread_time() - cpu))
    walls, cpus = zip(*samples[warm_up:], strict=True)
    return {"frame_ms": 1000 * statistics.median(walls), "cpu_ms": 1000 * statistics.median(cpus)}


def lines_of(work: Callable[[], object], times: int) -> float:
    """How many lines of Python one call runs on this thread, on average. Those of libraries count too."""
    count = 0

    def trace(frame: Any, event: str, argument: Any) -> Any:
        nonlocal count
        count += event == "line"
        return trace

    sys.settrace(trace)
    try:
        for _ in range(times):
            work()
    finally:
        sys.settrace(None)
    return count / times


def driver_ms(frame: Callable[[], object], times: int) -> float:
    """The median of this thread's CPU time in the calls by which a frame of Cinder's reaches wgpu."""
    from cinder.gfx import device, native

    samples = []

    def clocked(call: Callable[..., T]) -> Callable[..., T]:
        def wrapper(*arguments: Any, **options: Any) -> T:
            samples[-1] -= time.thread_time()
            result = call(*arguments, **options)
            samples[-1] += time.thread_time()
            return result

        return wrapper

    calls = [(device.Device, "submit"), (device.Device, "wait"), (native, "write_buffer"), (native, "map_for_reading")]
    with ExitStack() as patches:
        for owner, name in calls:
            patches.enter_context(patch.object(owner, name, clocked(getattr(owner, name))))
        for _ in range(times):
            samples.append(0.0)
            frame()
    return 1000 * statistics.median(samples)
