"""One frame of the compiled schedule, the same with a window and without."""

import time
from collections.abc import Sequence

import numpy as np

from cinder.app.context import Context
from cinder.app.tape import Tape
from cinder.core.arrays import Array
from cinder.core.clock import TICK, Clock
from cinder.core.subsystems import SubsystemRegistry
from cinder.ecs.runner import Runner
from cinder.ecs.schedule import JobGraph, StagePlan
from cinder.platform.machine import process_age

_TIMED_FRAMES = 100_000


class Loop:
    def __init__(self, graph: JobGraph, ctx: Context, subsystems: SubsystemRegistry, tape: Tape) -> None:
        self.frames = 0
        self.first_frame_s: float | None = None
        self._timings = np.zeros((_TIMED_FRAMES, 2))
        self._ctx = ctx
        self._subsystems = subsystems
        self._runner = Runner(graph, ctx, subsystems, ctx.settings._variables)
        self._tape = tape
        self._time = 0.0
        repeating = [stage for stage in graph.stages if stage.runs in ("tick", "frame")]
        self._once = [stage for stage in graph.stages if stage.runs == "once"]
        self._tick = [stage for stage in repeating if stage.runs == "tick"]
        first = repeating.index(self._tick[0]) if self._tick else 0
        self._before, self._after = repeating[:first], repeating[first + len(self._tick) :]

    @property
    def timings(self) -> Array:
        """The wall and CPU seconds of the latest frames, oldest first."""
        return self._timings[np.arange(max(0, self.frames - _TIMED_FRAMES), self.frames) % _TIMED_FRAMES]

    def start(self, clock: Clock | None) -> None:
        self._ctx._states._follow()
        self._runner.run(self._once)
        self._run(())
        self._ctx._randomness.store()
        self._ctx._states.store()
        self._tape.start(self._ctx.world, self._subsystems, clock)

    def run_frame(self) -> None:
        dt, ticks, alpha = self._tape.begin_frame()
        ctx, started, cpu = self._ctx, time.perf_counter(), self._cpu_seconds()
        with self._subsystems.profiler.zone("Frame"):
            self._time += dt
            self._enter("frames", self._time, dt)
            ctx.events._begin_frame()
            self._subsystems.on_frame(dt)
            self._run(self._before)
            for _ in range(ticks):
                if ctx.paused:
                    break
                self._enter("ticks", ctx.tick * TICK, TICK)
                state = ctx.state
                self._run(self._tick)
                ctx._states.end_tick(state)
                self._checkpoint("the fixed stages")
                ctx.tick += 1
            self._enter("frames", self._time, dt)
            ctx.alpha = 1.0 if ctx.paused else alpha
            self._run(self._after)
            ctx.draw._end_frame()
            ctx._randomness.stream = "ticks"
            self._checkpoint("the update stages")
        self._timings[self.frames % _TIMED_FRAMES] = time.perf_counter() - started, self._cpu_seconds() - cpu
        self.frames += 1
        if self.first_frame_s is None:
            self.first_frame_s = process_age()

    def _run(self, stages: Sequence[StagePlan]) -> None:
        run, settle = self._runner.run, self._ctx._states.settle
        settle(run)
        for stage in stages:
            run((stage,))
            settle(run)

    def _checkpoint(self, stages: str) -> None:
        self._ctx._states.store()
        self._ctx._randomness.store()
        self._tape.check(self._ctx.tick, f"{stages} of frame {self.frames}")

    def _enter(self, stream: str, now: float, dt: float) -> None:
        ctx = self._ctx
        ctx.time, ctx.dt, ctx._randomness.stream = now, dt, stream
        ctx.settings._variables.update(time=now, tick=ctx.tick)

    def _cpu_seconds(self) -> float:
        return time.thread_time() + self._subsystems.jobs.cpu_seconds
