"""One frame of the compiled schedule, the same with a window and without."""

import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cinder.app.context import Context
from cinder.app.rerun import Rerun, is_engines
from cinder.app.tape import Tape
from cinder.core.arrays import Array
from cinder.core.clock import MAX_TICKS_PER_FRAME, TICK, Clock
from cinder.core.hold import GameClock, Hold
from cinder.core.subsystems import SubsystemRegistry
from cinder.ecs.runner import Runner
from cinder.ecs.schedule import JobGraph, StagePlan
from cinder.input.language import MOVEMENTS
from cinder.platform.events import CloseRequested, ControlChanged, Event, TextTyped
from cinder.platform.machine import process_age

_TIMED_FRAMES = 100_000


class Loop:
    def __init__(self, graph: JobGraph, ctx: Context, subsystems: SubsystemRegistry, tape: Tape) -> None:
        self.frames = 0
        self.first_frame_s: float | None = None
        self._timings = np.zeros((_TIMED_FRAMES, 2))
        self._ctx = ctx
        self._subsystems = subsystems
        self._tape = tape
        self._time = 0.0
        self._clock: GameClock | None = None
        self._in_tick = False
        self._withheld: dict[object, Event] = {}
        self.hold = Hold()
        self._control = Rerun(self, ctx, tape)
        for service in (self, self.hold, self._control):
            subsystems.provide(service)
        self.use(graph)

    def use(self, graph: JobGraph) -> None:
        """Runs this graph from the next frame on. Its `startup` stage is not run again."""
        self._runner = Runner(graph, self._ctx, self._subsystems, self._ctx.settings._variables)
        repeating = [stage for stage in graph.stages if stage.runs in ("tick", "frame")]
        self._once = [stage for stage in graph.stages if stage.runs == "once"]
        self._tick = [stage for stage in repeating if stage.runs == "tick"]
        first = repeating.index(self._tick[0]) if self._tick else 0
        self._before, self._after = repeating[:first], repeating[first + len(self._tick) :]
        self._while_held = [_engine_part(stage) for stage in repeating if stage.runs == "frame"]

    @property
    def timings(self) -> Array:
        """The wall and CPU seconds of the latest frames, oldest first."""
        return self._timings[np.arange(max(0, self.frames - _TIMED_FRAMES), self.frames) % _TIMED_FRAMES]

    def start(self, clock: Clock | None) -> None:
        self.run_startup()
        self._clock = GameClock(clock) if clock else None
        self._tape.start(self._ctx.world, self._subsystems, self._clock)

    def run_startup(self) -> None:
        self._ctx._states._follow()
        self._runner.run(self._once)
        self._run(())
        self._ctx._randomness.store()
        self._ctx._states.store()

    def rewind(self) -> None:
        """Sets the game's time back to 0."""
        self._time, self._ctx.tick = 0.0, 0
        self._enter("ticks", 0.0, 0.0)

    def for_game(self, events: list[Event]) -> list[Event] | None:
        """The input that the game is to have now, or None in a held frame.

        Afterwards it gets the last value of each control, so that no key stays down and no tap is acted on late.
        """
        if self._control.keeps_open and CloseRequested() in events and self._control.keeps_open():
            self._ctx._quitting = False
        if not self.hold.active:
            withheld, self._withheld = self._withheld, {}
            return [*withheld.values(), *events]
        for event in events:
            if isinstance(event, TextTyped | CloseRequested) or getattr(event, "control", "") in MOVEMENTS:
                continue
            control = event.control if isinstance(event, ControlChanged) else type(event)
            key = control, getattr(event, "device", None)
            self._withheld.pop(key, None)
            self._withheld[key] = event
        return None

    def run_frame(self) -> None:
        if self._control.before_frame:
            self._control.before_frame()
        stepping, held = self.hold.begin_frame(), self.hold.active
        elapsed = self._clock.follow(held=held, stepping=stepping) if self._clock else TICK
        timing = None if held else self._tape.begin_frame()
        started, cpu = time.perf_counter(), self._cpu_seconds()
        with self._subsystems.profiler.zone("Frame"):
            if timing is None:
                self._run_held(min(max(elapsed, 0.0), MAX_TICKS_PER_FRAME * TICK))
            else:
                self._run_game(*timing)
        self._timings[self.frames % _TIMED_FRAMES] = time.perf_counter() - started, self._cpu_seconds() - cpu
        self.frames += 1
        if self.first_frame_s is None:
            self.first_frame_s = process_age()

    def _run_game(self, dt: float, ticks: int, alpha: float) -> None:
        ctx = self._ctx
        self._time += dt
        self._enter("frames", self._time, dt)
        ctx.events._begin_frame()
        self._subsystems.on_frame(dt)
        self._run(self._before)
        for _ in range(ticks):
            if ctx.paused:
                break
            self._enter("ticks", ctx.tick * TICK, TICK)
            state, self._in_tick = ctx.state, True
            with self._subsystems.profiler.zone("Tick"):
                self._run(self._tick)
            self._in_tick = False
            ctx._states.end_tick(state)
            self._checkpoint("the fixed stages")
            ctx.tick += 1
        self._enter("frames", self._time, dt)
        ctx.alpha = 1.0 if ctx.paused else alpha
        self._run(self._after)
        ctx.draw._end_frame()
        ctx._randomness.stream = "ticks"
        self._checkpoint("the update stages")

    def _run_held(self, dt: float) -> None:
        """Game time stands still, and a recording gets no frame."""
        ctx = self._ctx
        if self._in_tick:  # a system raised
            self._in_tick = False
            ctx.world._transforms.end_tick()
            ctx.draw._end_tick()
        ctx.time, ctx.dt, ctx.alpha = self._time, dt, 1.0
        for subsystem in list(self._subsystems.running.values()):
            if is_engines(subsystem):
                subsystem.on_frame(dt)
        self._runner.run(self._while_held)
        ctx.draw._end_frame()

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


def _engine_part(stage: StagePlan) -> StagePlan:
    waves = (tuple(each for each in wave if each.builtin and each.subsystem != "gameplay") for wave in stage.waves)
    return replace(stage, waves=tuple(wave for wave in waves if wave))
