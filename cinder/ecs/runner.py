"""Runs a job graph's stages on a world."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from operator import is_
from time import perf_counter
from typing import Any, NamedTuple

from cinder.core.errors import AccessError, CinderError, EcsError, GameError, InputError, StaleHandleError
from cinder.core.subsystems import SubsystemRegistry
from cinder.ecs.context import NO_ENTITIES, SystemContext
from cinder.ecs.kernel import Entries, Kernel, KernelContext, kernel_view
from cinder.ecs.query import Batch, Query
from cinder.ecs.schedule import JobGraph, StagePlan, SystemPlan
from cinder.ecs.view import Columns

_FEW_ROWS = 256  # waking a worker takes longer than a kernel over so few
_JOBS_A_THREAD = 2  # for one system. Handing a job over takes as long as a simple kernel over 50,000 rows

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


class Runner:
    """`variables` holds the current values that `when` expressions read."""

    def __init__(
        self, graph: JobGraph, ctx: SystemContext, subsystems: SubsystemRegistry, variables: Mapping[str, Any]
    ) -> None:
        self._ctx = ctx
        self._world = ctx.world
        self._subsystems = subsystems
        self._profiler = subsystems.profiler
        self._variables = variables
        systems = [system for stage in graph.stages for wave in stage.waves for system in wave]
        self._queries = {system.name: Query(ctx.world, system.query) for system in systems if system.query}
        self._identities = {system.name: (system.name, system.access) for system in systems}
        self._constant = {system.name: bool(system.when({})) for system in systems if not system.when.names}
        self._always = {system.name for system in systems if self._constant.get(system.name) and not system.subsystem}
        self._kernels: dict[str, Entries] = {
            system.name: system.function.prepare(system.query.data)
            for system in systems
            if isinstance(system.function, Kernel) and system.query
        }
        self._verdicts: dict[str, tuple[list[Any], bool]] = {}  # what each `when` last read, and its result
        self._calls: dict[str, _Calls] = {}

    def run(self, stages: Sequence[StagePlan]) -> None:
        self._world._flush()
        for stage in stages:
            for wave in stage.waves:
                if not wave:
                    continue
                if (system := wave[0]).name in self._kernels:
                    if due := list(filter(self._is_due, wave)):
                        self._run_kernels(due)
                elif system.name in self._always or self._is_due(system):
                    self._guarded(system, self._run_python, system)
            if self._ctx.commands._queue:
                self._ctx.commands._apply()

    def _is_due(self, system: SystemPlan) -> bool:
        if system.subsystem is not None and system.subsystem not in self._subsystems.running:
            return False
        if system.name in self._constant:
            return self._constant[system.name]
        values, last = [self._variables[name] for name in system.when.names], self._verdicts.get(system.name)
        if last is None or not all(map(is_, values, last[0])):
            last = values, bool(system.when(self._variables))
            if all(isinstance(value, str | int | float) for value in values):  # a list could change in place
                self._verdicts[system.name] = last
        return last[1]

    def _run_python(self, system: SystemPlan) -> None:
        ctx, world, query = self._ctx, self._world, self._queries.get(system.name)
        world._system = self._identities[system.name]
        try:
            if query is None:
                system.function(ctx)
            else:
                for ctx.entities, views in query.run():
                    system.function(ctx, *views)
            if world._lent:
                world._flush()
        finally:
            world._system, ctx.entities = None, NO_ENTITIES
        if query is not None:
            query.ignore_changes_so_far()

    def _run_kernels(self, systems: Sequence[SystemPlan]) -> None:
        """A job is some of one system's archetypes. They write disjoint columns, so their order cannot matter."""
        ctx = KernelContext(self._ctx.dt, self._ctx.time, self._ctx.tick)
        jobs, rows = [], 0
        for system in systems:
            calls = self._calls_of(system)
            jobs += [partial(self._guarded, system, _call_each, ctx, share) for share in calls.shares]
            self._world._lent.update(calls.lent)
            rows += calls.rows
        if len(systems) == 1 and rows < _FEW_ROWS:
            for job in jobs:
                job()
        else:
            self._subsystems.jobs.run_all(jobs)
        self._world._flush()
        for system in systems:
            self._queries[system.name].ignore_changes_so_far()

    def _calls_of(self, system: SystemPlan) -> _Calls:
        batches, calls = self._queries[system.name].run(), self._calls.get(system.name)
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
