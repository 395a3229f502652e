"""Runs a job graph's stages on a world."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from functools import partial
from operator import is_
from time import perf_counter
from typing import Any, NamedTuple

from cinder.core.errors import AccessError, CinderError, EcsError, GameError, InputError, StaleHandleError
from cinder.core.subsystems import SubsystemRegistry
from cinder.ecs.backlog import Reader
from cinder.ecs.context import NO_ENTITIES, SystemContext
from cinder.ecs.kernel import Entries, Kernel, KernelContext, kernel_view
from cinder.ecs.query import Batch, Query
from cinder.ecs.schedule import JobGraph, StagePlan, SystemPlan
from cinder.ecs.terms import Term
from cinder.ecs.view import Columns

_FEW_ROWS = 256  # waking a worker takes longer than a kernel over so few
_JOBS_A_THREAD = 2  # for one system. Handing a job over takes as long as a simple kernel over 50,000 rows

Wave = tuple[SystemPlan, ...]
_Share = list[tuple[Callable[..., None], int, tuple[Any, ...]]]
"""For each archetype of a job, the code to call, its number of rows and its views."""


class _Calls(NamedTuple):
    """A kernel's arguments, which hold for as long as its query gives the same batches."""

    batches: list[Batch]
    shares: list[_Share]
    lent: dict[Columns, None]
    rows: int


def _for_kernel(view: Any) -> Any:
    return None if view is None else kernel_view(type(view), view._source.get)


def _call_each(ctx: KernelContext, share: _Share) -> None:
    for entry, count, views in share:
        entry(ctx, count, views)


class Place(NamedTuple):
    """A moment in a stage."""

    stage: str
    waiting: tuple[str, ...] = ()
    """The systems that have yet to run in it."""


class Runner:
    """`variables` holds the current values that `when` expressions read.

    A system that raises loses what it had queued. The next `run` of its stage goes on from that system.
    """

    def __init__(
        self, graph: JobGraph, ctx: SystemContext, subsystems: SubsystemRegistry, variables: Mapping[str, Any]
    ) -> None:
        self.interrupted: Place | None = None
        """Where the next run of that stage starts."""
        self.also_required: Mapping[str, Any] = {}
        """Other values of some variables, with which a `when` must hold too."""
        self._ctx = ctx
        self._world = ctx.world
        self._subsystems = subsystems
        self._profiler = subsystems.profiler
        self._variables = variables
        systems = [system for stage in graph.stages for wave in stage.waves for system in wave]
        self.queries = {each.name: Query(ctx.world, each.query, Reader(each.name)) for each in systems if each.query}
        self._identities = {system.name: (system.name, system.access) for system in systems}
        self._constant = {system.name: bool(system.when({})) for system in systems if not system.when.names}
        self._always = {
            system.name
            for system in systems
            if self._constant.get(system.name) and not (system.subsystem or system.plugin)
        }
        self._kernels: dict[str, Entries] = {
            system.name: _prepared(system.function, system.query.data)
            for system in systems
            if isinstance(system.function, Kernel) and system.query
        }
        self._verdicts: dict[str, tuple[list[Any], bool]] = {}  # what each `when` last read, and its result
        self._calls: dict[str, _Calls] = {}
        self._stage = ""
        self._waves: Iterator[Wave] = iter(())  # those of the running stage that have not begun

    def take_over(self, other: "Runner") -> None:
        """After a reload: `changed` and `added` go on from where each system had got to, and so does a stage."""
        self.interrupted, self.also_required, self._stage = other.interrupted, other.also_required, other._stage
        for name in self.queries.keys() & other.queries.keys():
            self.queries[name].seen = other.queries[name].seen

    def run(self, stage: StagePlan) -> None:
        waves = stage.waves
        if self.interrupted and self.interrupted.stage == stage.name:
            waiting, self.interrupted = self.interrupted.waiting, None
            waves = tuple(filter(None, (tuple(each for each in wave if each.name in waiting) for wave in waves)))
        self._stage, self._waves = stage.name, iter(waves)
        if self._world._lent:
            self._world.flush()
        self._run_waves(self._waves)
        if self._ctx.commands.queue:
            self.interrupted = Place(stage.name)
            self._ctx.commands.apply()
            self.interrupted = None

    def run_aside(self, stages: Sequence[StagePlan]) -> None:
        """Runs systems while the game stands still, perhaps in the middle of a stage."""
        interrupted = self.interrupted
        self._world.flush()
        try:
            for stage in stages:
                self._run_waves(stage.waves)
                if self._ctx.commands.queue and not interrupted:
                    self._ctx.commands.apply()
        finally:
            self.interrupted = interrupted

    def place(self) -> Place:
        """The running system counts as having run."""
        if self.interrupted and self.interrupted.stage == self._stage:
            return self.interrupted
        return Place(self._stage, tuple(each.name for wave in copy(self._waves) for each in wave))

    def abandon(self) -> None:
        """No more systems run in this stage."""
        self.interrupted = None
        for _ in self._waves:
            pass

    def _run_waves(self, waves: Iterable[Wave]) -> None:
        for wave in waves:
            if (system := wave[0]).name in self._kernels:
                if due := list(filter(self._is_due, wave)):
                    self._run_kernels(due)
            elif system.name in self._always or self._is_due(system):
                self._guarded(system, self._run_python, system)

    def _interrupt(self, failed: Sequence[SystemPlan]) -> None:
        waiting = [each.name for wave in copy(self._waves) for each in wave]
        self.interrupted = Place(self._stage, (*(each.name for each in failed), *waiting))

    def _is_due(self, system: SystemPlan) -> bool:
        if system.plugin and system.plugin not in self._subsystems.plugins_in_use:
            return False
        if system.subsystem is not None and system.subsystem not in self._subsystems.running:
            return False
        if system.name in self._constant:
            return self._constant[system.name]
        values, last = [self._variables[name] for name in system.when.names], self._verdicts.get(system.name)
        if last is None or not all(map(is_, values, last[0])):
            last = values, bool(system.when(self._variables))
            if all(isinstance(value, str | int | float) for value in values):  # a list could change in place
                self._verdicts[system.name] = last
        return last[1] and not (self.also_required and not system.when({**self._variables, **self.also_required}))

    def _run_python(self, system: SystemPlan) -> None:
        if system.resolve:
            system = system.resolve()
            self._identities[system.name] = system.name, system.access
        ctx, world, events, query = self._ctx, self._world, self._ctx.events, self.queries.get(system.name)
        world.running_system = self._identities[system.name]
        try:
            if query is None:
                system.function(ctx)
            elif batches := query.run():
                for ctx.entities, views in batches:
                    events.given = set()
                    system.function(ctx, *views)
            else:
                events.idle(system.name)
            if world._lent:
                world.flush()
        except BaseException:
            self._undo(system)
            raise
        finally:
            world.running_system, ctx.entities, events.given = None, NO_ENTITIES, None
        if events.touched or world._asked:
            events.touched.clear()
            world._asked.clear()
        if query is not None:
            query.ignore_changes_so_far()

    def _undo(self, system: SystemPlan) -> None:
        self._interrupt([system])
        self._ctx.commands.drop(system.name)
        self._ctx.events.undo(system.name)
        for query, seen in self._world._asked.items():
            query.seen = seen
        self._world._asked.clear()

    def _run_kernels(self, systems: Sequence[SystemPlan]) -> None:
        """A job is some of one system's archetypes. They write disjoint columns, so their order cannot matter."""
        ctx = KernelContext(self._ctx.dt, self._ctx.time, self._ctx.tick)
        jobs, rows, seen = [], 0, {}
        failures: dict[str, CinderError] = {}
        for system in systems:
            seen[system.name] = self.queries[system.name].seen
            calls = self._calls_of(system)
            jobs += [partial(self._run_share, system, ctx, share, failures) for share in calls.shares]
            self._world._lent.update(calls.lent)
            rows += calls.rows
        if len(systems) == 1 and rows < _FEW_ROWS:
            for job in jobs:
                job()
        else:
            self._subsystems.jobs.run_all(jobs)
        self._world.flush()
        for system in systems:
            if system.name in failures:
                self.queries[system.name].seen = seen[system.name]
            else:
                self.queries[system.name].ignore_changes_so_far()
        if failures:
            self._interrupt(failed := [system for system in systems if system.name in failures])
            raise failures[failed[0].name]

    def _run_share(
        self, system: SystemPlan, ctx: KernelContext, share: _Share, failures: dict[str, CinderError]
    ) -> None:
        """A failure stops no other job, so that the wave's other systems have run whatever the number of workers."""
        try:
            self._guarded(system, _call_each, ctx, share)
        except CinderError as error:
            failures[system.name] = error

    def _calls_of(self, system: SystemPlan) -> _Calls:
        batches, calls = self.queries[system.name].run(), self._calls.get(system.name)
        if calls is None or calls.batches is not batches:
            rows, before = sum(len(batch.entities) for batch in batches), 0
            count = 1 if rows < _FEW_ROWS else _JOBS_A_THREAD * (self._subsystems.jobs.workers + 1)
            shares: dict[int, _Share] = {}
            for ids, views in batches:
                given = tuple(map(_for_kernel, views))
                entry = self._kernels[system.name][tuple(map(type, given))]
                shares.setdefault(before * count // rows, []).append((entry, len(ids), given))
                before += len(ids)
            sources = [view._source for batch in batches for view in batch.views if view is not None]
            lent = {source: None for source in sources if source.mutable}
            calls = self._calls[system.name] = _Calls(batches, list(shares.values()), lent, rows)
        return calls

    def _guarded(self, system: SystemPlan, function: Callable[..., Any], *arguments: Any) -> None:
        """Calls something on a system's behalf, so that any failure names the system."""
        timed = self._subsystems.system_seconds
        try:
            if timed is None and not self._profiler.enabled:
                function(*arguments)
                return
            began = perf_counter()
            with self._profiler.zone(system.name):
                function(*arguments)
            if timed is not None:
                timed.append((system.name, perf_counter() - began))
        except Exception as error:
            misuse = isinstance(error, EcsError | StaleHandleError | InputError) and not isinstance(error, AccessError)
            if isinstance(error, CinderError) and not misuse:
                raise
            if isinstance(error, ValueError) and "read-only" in str(error) and system.query:
                names = [term.kind.__name__ for term in system.query.data if not term.mutable]
                hint = f"put `mut` before {' or '.join(names)} in its query" if names else "the array is read-only"
                raise AccessError(f"system `{system.name}` wrote a column without `mut`; {hint}") from error
            raise GameError(f"system `{system.name}` raised {type(error).__name__}: {error}") from error


def _prepared(kernel: Kernel, terms: Sequence[Term]) -> Entries:
    from cinder.ecs.kernel_versions import prepare  # imports numba

    return prepare(kernel, terms)
