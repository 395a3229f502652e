"""One frame of the compiled schedule, the same with a window and without.

A frame can stop between any two systems and go on from there: after an exception, and in a save that a system wrote.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from operator import attrgetter
from time import perf_counter, thread_time
from typing import NamedTuple

import numpy as np

from cinder.core.arrays import Array
from cinder.core.clock import Clock
from cinder.core.hold import GameClock, Hold
from cinder.ecs.backlog import Seen
from cinder.ecs.commands import CommandError
from cinder.ecs.events import MOST_IN_PAUSE
from cinder.ecs.query import Query
from cinder.ecs.runner import Place, ReadyStage, Runner
from cinder.ecs.schedule import JobGraph, SystemPlan
from cinder.input.language import MOVEMENTS
from cinder.input.subsystem import Input
from cinder.manifest.expression import INPUTS_READ
from cinder.manifest.settings import Variables
from cinder.platform.events import CloseRequested, ControlChanged, DeviceEvent, TextTyped
from cinder.platform.machine import CPU_CLOCK_IS_COARSE, process_age
from cinder.project.state_rules import TIME_SCALE, TIME_SCALE_AFTER, TIME_SCALE_LEFT, TIME_VARIABLES
from cinder.simulation.context import SimulationContext
from cinder.simulation.run_inputs import RunInputs

_TIMED_FRAMES = 100_000
_HAS_WORK = attrgetter("has_work")


class Moment(NamedTuple):
    """Where a game has got to, as a save holds it."""

    tick: int
    time: float
    """What the next frame's `dt` is added to."""
    place: Place | None = None
    """None between frames."""
    dt: float = 0.0
    tick_began_in: str = ""
    owed: float = 0.0
    """The fraction of a tick that frames have had and ticks have not."""


class LoopSnapshot(NamedTuple):
    tick: int
    time: float
    shown: tuple[float, float, float]
    """The `time`, `dt` and `alpha` of `ctx`."""
    owed: float
    unfinished: Moment | None
    interrupted: Place | None
    seen: dict[str, Seen]
    """By system, how far its query had got."""


class _Part(IntEnum):
    SUBSYSTEMS, BEFORE_TICKS, TICKS, AFTER_TICKS = range(4)


@dataclass
class _Frame:
    """The frame under way."""

    began: float
    dt: float
    ticks: int
    """Those that have yet to begin."""
    alpha: float
    part: _Part = _Part.SUBSYSTEMS
    stage: str = ""
    """The last of this part, or of this tick, to have begun."""
    in_stage: bool = False
    tick_began_in: str | None = None
    """The state in which the tick under way began."""
    has_jumped: bool = False
    """A save has been loaded, so the rest of the frame only shows it."""


class Loop:
    def __init__(self, graph: JobGraph, ctx: SimulationContext, *, variables: Variables, run_inputs: RunInputs) -> None:
        self.before_frame: Callable[[], None] | None = None
        self.keeps_open: Callable[[], bool] | None = None
        """A tool that sets it is asked when the user closes the window."""
        self.frames = 0
        self.first_frame_s: float | None = None
        self._timings = np.zeros((_TIMED_FRAMES, 2))
        self._ctx = ctx
        self._subsystems = ctx.subsystems
        self._variables = variables
        self._run_inputs = run_inputs
        self._rate, self._dt = run_inputs.rate, run_inputs.rate.seconds
        self._time = 0.0
        self._clock: GameClock | None = None
        self._frame: _Frame | None = None
        self._unfinished: Moment | None = None  # of a save that was written in the middle of a frame
        self._has_started = False
        self._starting = ""  # the stage of start-up that is running
        self._withheld: dict[object, DeviceEvent] = {}
        self.hold = Hold()
        for service in (self, self.hold):
            ctx.subsystems.provide(service)
        self._runner = self._runner_of(JobGraph(()))
        self._runner.also_required = ctx.states.outgoing
        self.use(graph)

    def use(self, graph: JobGraph) -> None:
        """Runs this graph from the next system on. Its `startup` stage is not run again."""
        before, self._runner = self._runner, self._runner_of(graph)
        self._runner.take_over(before)
        self.system_names = [system.name for stage in graph.stages for wave in stage.waves for system in wave]
        self._runner.is_timed = before.is_timed
        stages = self._runner.stages.values()
        repeating = [stage for stage in stages if stage.plan.runs in ("tick", "frame")]
        self._once = [stage.plan for stage in stages if stage.plan.runs == "once"]
        self._tick = [stage for stage in repeating if stage.plan.runs == "tick"]
        first = repeating.index(self._tick[0]) if self._tick else 0
        self._before, self._after = repeating[:first], repeating[first + len(self._tick) :]
        self._while_held = [stage.plan.only(_runs_while_held) for stage in repeating if stage.plan.runs == "frame"]

    def _runner_of(self, graph: JobGraph) -> Runner:
        return Runner(graph, self._ctx, self._subsystems, self._variables)

    @property
    def queries(self) -> Iterable[Query]:
        return self._runner.queries.values()

    @property
    def in_frame(self) -> bool:
        return self._frame is not None

    @property
    def has_startup(self) -> bool:
        return any(stage.waves for stage in self._once)

    def timings(self, count: int = _TIMED_FRAMES) -> Array:
        """The wall and CPU seconds of the latest frames, oldest first."""
        timings = self._timings[np.arange(max(0, self.frames - min(count, _TIMED_FRAMES)), self.frames) % _TIMED_FRAMES]
        if CPU_CLOCK_IS_COARSE and len(steady := self._timings[1 : self.frames]):
            timings[:, 1] = timings[:, 0] * steady[:, 1].sum() / steady[:, 0].sum()
        return timings

    def start(self, clock: Clock | None) -> None:
        """After the `startup` stage."""
        self._clock = GameClock(clock, self._rate) if clock else None
        self._run_inputs.start(self._ctx.world, self._subsystems, self._clock)

    def run_startup(self, *, undo: Callable[[], None] | None = None) -> None:
        """`undo` puts back a save, which already holds what these systems did to the world."""
        ctx, self._has_started = self._ctx, True
        self._follow_profiler()
        ctx.states._follow()
        for stage in self._once:
            try:
                self._starting = stage.name
                self._runner.run_once(stage)
            except CommandError:
                if undo is None:
                    raise
                self._runner.abandon()
            finally:
                self._starting = ""
        if undo:
            undo()
        ctx.states.settle(self._runner.run_once, only_loaded=self._unfinished is not None)
        ctx.randomness.store()
        ctx.states.store()

    def run_if_starting(self, name: str) -> None:
        """Runs a system that has been added to a stage of start-up, if that is over."""
        if self._has_started:
            for stage in self._once:
                self._runner.run_once(stage.only(lambda system: system.name == name))

    def rewind(self) -> None:
        """Sets the game's time back to 0."""
        self._frame = None
        self._variables.update(TIME_VARIABLES)
        self.jump(Moment(tick=0, time=0.0))

    def moment(self) -> Moment:
        return self._moment()._replace(owed=self._run_inputs.owed)

    def _moment(self) -> Moment:
        if self._unfinished:
            return self._unfinished
        frame, tick = self._frame, self._ctx.tick
        if self._starting:
            return Moment(tick, self._time, Place(self._starting))
        if frame is None or frame.has_jumped:
            return Moment(tick, self._time)
        time = self._time if frame.part is _Part.AFTER_TICKS else frame.began
        if frame.part < _Part.TICKS or (frame.part is _Part.TICKS and frame.tick_began_in is None):
            return Moment(tick, time)
        place = self._runner.place() if frame.in_stage else Place(frame.stage)
        return Moment(tick, time, place, frame.dt, frame.tick_began_in or "")

    def jump(self, moment: Moment) -> None:
        """Goes on from a save. The game's systems run no more in a tick or an update that has loaded one."""
        frame, self._time, self._ctx.tick = self._frame, moment.time, moment.tick
        self._unfinished, self._run_inputs.owed = moment if moment.place else None, moment.owed
        if frame and frame.part < _Part.TICKS:
            frame.began, self._time = self._time, self._time + frame.dt
        elif frame or self._ctx.world.running_system is None:
            self._runner.abandon()
        if frame and frame.part >= _Part.TICKS:
            frame.has_jumped = True
        if frame is None:
            self._enter("ticks", self._time, 0.0)
        else:
            self._enter(self._ctx.randomness.stream, self._time, self._ctx.dt)

    def take_snapshot(self) -> LoopSnapshot:
        ctx = self._ctx
        return LoopSnapshot(
            tick=ctx.tick,
            time=self._time,
            shown=(ctx.time, ctx.dt, ctx.alpha),
            owed=self._run_inputs.owed,
            unfinished=self._unfinished,
            interrupted=self._runner.interrupted,
            seen={name: query.seen for name, query in self._runner.queries.items() if query.filters},
        )

    def restore_snapshot(self, saved: LoopSnapshot) -> None:
        """After the world. A frame that an exception has left unfinished is dropped."""
        ctx = self._ctx
        self._runner.abandon()
        self._frame, self._unfinished, self._runner.interrupted = None, saved.unfinished, saved.interrupted
        ctx.tick, self._time = saved.tick, saved.time
        ctx.time, ctx.dt, ctx.alpha = saved.shown
        self._run_inputs.resume(saved.owed, ctx.alpha)
        for name, query in self._runner.queries.items():
            if query.filters:
                query.rewind(saved.seen.get(name, Seen()))

    def open_tick(self) -> None:
        self._ctx.world.transforms.begin_tick()
        self._ctx.draw.begin_tick()
        if controls := self._subsystems.find(Input):
            controls.begin_tick()
            controls.show_in(self._variables) if INPUTS_READ else None

    def close_tick(self) -> None:
        self._ctx.world.transforms.end_tick()
        self._ctx.draw.end_tick()
        if controls := self._subsystems.find(Input):
            controls.end_tick()
            controls.show_in(self._variables) if INPUTS_READ else None

    def for_game(self, events: list[DeviceEvent]) -> list[DeviceEvent] | None:
        """The input that the game is to have now, or None in a held frame.

        Afterwards it gets the last value of each control, so that no key stays down and no tap is acted on late.
        """
        if self.keeps_open and CloseRequested() in events and self.keeps_open():
            self._ctx.quitting = False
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
        if self.before_frame:
            self.before_frame()
        if self._follow_profiler():
            with self._subsystems.profiler.zone("Frame"):
                self._run_frame()
        else:
            self._run_frame()

    def _follow_profiler(self) -> bool:
        subsystems = self._subsystems
        if (is_timed := subsystems.profiler.enabled or subsystems.system_seconds is not None) != self._runner.is_timed:
            self._runner.is_timed = is_timed
            self._runner.invalidate()
        return is_timed

    def _run_frame(self) -> None:
        stepping, held, jobs = self.hold.begin_frame(), self.hold.active, self._subsystems.jobs
        elapsed = self._clock.follow(held=held, stepping=stepping) if self._clock else self._dt
        timing = None if held or self._frame else self._run_inputs.begin_frame(self._variables)
        started, cpu = perf_counter(), thread_time() + jobs.cpu_seconds
        if timing:
            self._run_game(*timing)
        elif held:
            self._run_held(min(max(elapsed, 0.0), self._rate.most_in_frame * self._dt))
        else:
            self._finish_frame()
        self._timings[self.frames % _TIMED_FRAMES] = perf_counter() - started, thread_time() + jobs.cpu_seconds - cpu
        self.frames, self.first_frame_s = self.frames + 1, self.first_frame_s or process_age()

    def _scaled(self, dt: float) -> float:
        """A frame's real seconds as the game's. A pause has real time."""
        variables, scale = self._variables, self._variables[TIME_SCALE]
        self._ctx.world.transforms.start_interpolating()
        if self._ctx.paused:
            return dt
        if left := variables[TIME_SCALE_LEFT]:
            ended = {TIME_SCALE: variables[TIME_SCALE_AFTER], TIME_SCALE_LEFT: 0.0}
            variables.update({TIME_SCALE_LEFT: left - dt} if left - dt > 1e-9 else ended)
        return float(dt * scale)

    def _run_game(self, dt: float, ticks: int, alpha: float) -> None:
        is_plain = self._variables[TIME_SCALE] == 1 and not self._variables[TIME_SCALE_LEFT]
        self._ctx.real_dt, dt = dt, dt if is_plain else self._scaled(dt)
        if (saved := self._unfinished) and saved.place and not _has(self._tick, saved.place.stage):
            self._finish_saved_update(saved)
        self._frame = _Frame(began=self._time, dt=dt, ticks=ticks, alpha=alpha)
        self._time += dt
        for name in self._ctx.events.trim() if self._ctx.paused else ():
            self._ctx.log.once(f"more than {MOST_IN_PAUSE:,} `{name}` events wait in a pause; the oldest are dropped")
        self._finish_frame()

    def _finish_frame(self) -> None:
        ctx, frame = self._ctx, self._frame
        assert frame is not None
        if frame.part < _Part.TICKS:
            self._enter("frames", self._time, frame.dt)
            if frame.part is _Part.SUBSYSTEMS:
                self._subsystems.on_frame(ctx.real_dt)
                frame.part = _Part.BEFORE_TICKS
            self._run(frame, self._before)
            frame.part = _Part.TICKS
            if self._unfinished:
                self._open_saved_tick(frame, self._unfinished)
        if frame.part is _Part.TICKS:
            while frame.tick_began_in is not None or (frame.ticks > 0 and not (frame.has_jumped or ctx.paused)):
                self._run_tick(frame)
            frame.part = _Part.AFTER_TICKS
        self._enter("frames", self._time, frame.dt)
        ctx.alpha = 1.0 if ctx.paused else frame.alpha
        if rest := self._after if frame.has_jumped else self._run(frame, self._after):
            self._runner.run_aside([stage.plan.only(_runs_while_held) for stage in rest])
        self._frame = None
        ctx.draw.end_frame()
        ctx.randomness.stream = "ticks"
        self._checkpoint(ctx.tick, "the update stages")

    def _run_tick(self, frame: _Frame) -> None:
        ctx, tick = self._ctx, self._ctx.tick
        self._enter("ticks", tick * self._dt, self._dt)
        if frame.tick_began_in is None:
            frame.ticks, frame.tick_began_in = frame.ticks - 1, ctx.state
            ctx.events.begin_tick()
        if self._runner.is_timed:
            with self._subsystems.profiler.zone("Tick"):
                self._run(frame, self._tick)
        else:
            self._run(frame, self._tick)
        if frame.has_jumped:
            self.close_tick()
        else:
            ctx.states.end_tick(frame.tick_began_in)
            ctx.tick += 1
        frame.tick_began_in = None
        ctx.events.end_tick()
        self._checkpoint(tick, "the fixed stages")

    def _open_saved_tick(self, frame: _Frame, saved: Moment) -> None:
        """The rest of the tick that a save was written in is this frame's first."""
        self._unfinished = None
        if saved.place and _has(self._tick, saved.place.stage):
            frame.ticks, frame.tick_began_in = frame.ticks - 1, saved.tick_began_in
            frame.stage, frame.in_stage, self._runner.interrupted = saved.place.stage, True, saved.place
            self._ctx.events.continue_tick()
            self.open_tick()

    def _finish_saved_update(self, saved: Moment) -> None:
        """Runs the rest of the frame that a save was written in, with no new input and no picture."""
        assert saved.place is not None
        self._unfinished = None
        if saved.place.stage and not _has(self._after, saved.place.stage):  # it was start-up, which ends in a state
            self._enter("ticks", self._time, 0.0)
            self._ctx.states.settle(self._runner.run_once)
            return
        frame = self._frame = _Frame(began=self._time, dt=saved.dt, ticks=0, alpha=1.0, part=_Part.AFTER_TICKS)
        if saved.place.stage:
            frame.stage, frame.in_stage, self._runner.interrupted = saved.place.stage, True, saved.place
        if controls := self._subsystems.find(Input):
            controls.begin_frame([])
        self._enter("frames", self._time, saved.dt)
        undrawn = [stage.plan.only(lambda system: system.subsystem != "render") for stage in self._after]
        with self._runner.passing(undrawn) as stages:
            self._run(frame, stages)

    def _run_held(self, dt: float) -> None:
        """Game time stands still, and a recording gets no frame."""
        ctx = self._ctx
        if self._frame and self._frame.tick_began_in is not None:  # a system raised
            ctx.world.transforms.end_tick()
            ctx.draw.end_tick()
        ctx.time, ctx.dt, ctx.real_dt, ctx.alpha = self._time, dt, dt, 1.0
        self._subsystems.on_frame(dt, held=True)
        self._runner.run_aside(self._while_held)
        ctx.draw.end_frame()

    def _run(self, frame: _Frame, stages: Sequence[ReadyStage]) -> Sequence[ReadyStage]:
        """Runs them, from wherever the frame had got to. Returns those that were left because a save was loaded."""
        states = self._ctx.states
        due: Iterable[ReadyStage] = filter(_HAS_WORK, stages)
        if frame.stage:
            names = [stage.name for stage in stages]
            due = stages[names.index(frame.stage) + (not frame.in_stage) :] if frame.stage in names else ()
        if not frame.in_stage and states.is_unsettled():
            self._settle()
        for stage in due:
            if frame.has_jumped:
                frame.stage, frame.in_stage = "", False
                return stages[stages.index(stage) :]
            frame.stage, frame.in_stage = stage.name, True
            self._runner.run(stage)
            if states.is_unsettled():
                frame.in_stage = False
                self._settle()
        frame.stage, frame.in_stage = "", False
        return ()

    def _settle(self) -> None:
        self._ctx.states.settle(self._runner.run_once, only_loaded=self._unfinished is not None)

    def _checkpoint(self, tick: int, stages: str) -> None:
        self._ctx.states.store()
        self._ctx.randomness.store()
        self._run_inputs.check(tick, stages, self.frames)

    def _enter(self, stream: str, now: float, dt: float) -> None:
        self._ctx.time, self._ctx.dt, self._ctx.randomness.stream = now, dt, stream
        self._variables.update(time=now, tick=self._ctx.tick)


def _has(stages: Sequence[ReadyStage], name: str) -> bool:
    return any(stage.name == name for stage in stages)


def _runs_while_held(system: SystemPlan) -> bool:
    return system.while_held
