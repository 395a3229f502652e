"""Runs a job graph's stages on a world, each as a flat list of prepared steps.

The lists are made again when an archetype fills or empties, or a subsystem starts or stops. So a system that has no
entities, or whose plug-in is not in use, costs a frame nothing.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from time import perf_counter
from typing import TYPE_CHECKING, Any, NamedTuple

from cinder.core.arrays import Array
from cinder.core.errors import AccessError, CinderError, EcsError, GameError, InputError, StaleHandleError
from cinder.core.subsystems import SubsystemRegistry
from cinder.ecs.backlog import Reader
from cinder.ecs.context import NO_ENTITIES, SystemContext
from cinder.ecs.idling import Presence
from cinder.ecs.kernel import Entries, Kernel, KernelContext, kernel_view
from cinder.ecs.query import Batch, Query
from cinder.ecs.schedule import JobGraph, StagePlan, SystemPlan
from cinder.ecs.terms import Access, QuerySpec
from cinder.ecs.view import Columns
from cinder.manifest.expression import Condition

if TYPE_CHECKING:
    from cinder.ecs.kernel_context import ContextMaker

_FEW_ROWS = 256  # waking a worker takes longer than a kernel over so few
_JOBS_A_THREAD = 2  # for one system. Handing a job over takes as long as a simple kernel over 50,000 rows

_Step = tuple[int, tuple[str, Access] | None, Callable[[], None]]
"""The position of its wave, who it runs as, and what it does."""
_Share = list[tuple[int, Callable[..., None], int, tuple[Any, ...]]]
"""For each archetype of a job: its place among the query's, the code to call, its number of rows and its views."""


class _Calls(NamedTuple):
    """A kernel's arguments, which hold for as long as its query gives the same batches."""

    batches: list[Batch]
    shares: list[_Share]
    lent: dict[Columns, None]
    rows: int


def _for_kernel(view: Any) -> Any:
    return None if view is None else kernel_view(type(view), view._source.get)


def _call_each(contexts: Sequence[Any], share: _Share) -> None:
    for number, entry, count, views in share:
        entry(contexts[number], count, views)


class Place(NamedTuple):
    """A moment in a stage."""

    stage: str
    waiting: tuple[str, ...] = ()
    """The systems that have yet to run in it."""


class ReadyStage:
    """A stage as a flat list of the steps that have something to do."""

    def __init__(self, plan: StagePlan) -> None:
        self.plan, self.name = plan, plan.name
        self.steps: list[_Step] = []
        self.position = -1
        """Of the wave that is running."""
        self.is_stale = self.has_work = True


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
        self.stages = {stage.name: ReadyStage(stage) for stage in graph.stages}
        self.is_timed = False
        """Whether each system's time goes to the profiler and the tools. Call `invalidate` after changing it."""
        self._ctx, self._world, self._subsystems, self._variables = ctx, ctx.world, subsystems, variables
        self._unfinished = (ctx.world._lent, ctx.events.touched, ctx.world._asked)
        systems = [system for stage in graph.stages for wave in stage.waves for system in wave]
        self.queries = {each.name: Query(ctx.world, each.query, Reader(each.name)) for each in systems if each.query}
        self._conditions = {each.name: Condition(each.when) for each in systems}
        self._kernels = {each.name: _prepared(each) for each in systems if each.is_kernel and each.query}
        self._resolved: dict[str, SystemPlan] = {}
        self._presences: dict[str, Presence] = {}
        self._calls: dict[str, _Calls] = {}
        self._stage = ReadyStage(StagePlan("", "", ()))
        self._passing: list[ReadyStage] = []  # those that were made for one run, and are running
        self._world.on_occupancy = subsystems.on_change = self.invalidate

    def take_over(self, other: "Runner") -> None:
        """After a reload: `changed` and `added` go on from where each system had got to, and so does a stage."""
        self.interrupted, self.also_required = other.interrupted, other.also_required
        self._stage = ReadyStage(StagePlan(other._stage.name, "", ()))
        for name in self.queries.keys() & other.queries.keys():
            self.queries[name].seen = other.queries[name].seen

    def invalidate(self) -> None:
        """Has every stage's steps chosen again. Emptying them also ends the loop over one that is running."""
        for stage in (*self.stages.values(), *self._passing):
            stage.steps.clear()
            stage.is_stale = stage.has_work = True

    def run(self, stage: ReadyStage) -> None:
        if self.interrupted and self.interrupted.stage == stage.name:
            waiting, self.interrupted = self.interrupted.waiting, None
            self.run_once(stage.plan.only(lambda system: system.name in waiting))
            return
        self._stage = stage
        self._run_steps(stage)
        if self._ctx.commands.queue:
            self.interrupted = Place(stage.name)
            self._ctx.commands.apply()
            self.interrupted = None

    @contextmanager
    def passing(self, plans: Iterable[StagePlan]) -> Iterator[list[ReadyStage]]:
        """Stages that are not the graph's own, for one run."""
        self._passing += (stages := list(map(ReadyStage, plans)))
        try:
            yield stages
        finally:
            self._passing = [each for each in self._passing if each not in stages]

    def run_once(self, plan: StagePlan) -> None:
        with self.passing([plan]) as (stage,):
            self.run(stage)

    def run_aside(self, plans: Sequence[StagePlan]) -> None:
        """Runs systems while the game stands still, perhaps in the middle of a stage."""
        interrupted = self.interrupted
        try:
            with self.passing(plans) as stages:
                for stage in stages:
                    self._run_steps(stage)
                    if self._ctx.commands.queue and not interrupted:
                        self._ctx.commands.apply()
        finally:
            self.interrupted = interrupted

    def place(self) -> Place:
        """The running system counts as having run."""
        if self.interrupted and self.interrupted.stage == self._stage.name:
            return self.interrupted
        return Place(self._stage.name, self._waiting(self._stage))

    def abandon(self) -> None:
        """No more systems run in this stage."""
        self.interrupted, self._stage.position = None, len(self._stage.plan.waves)
        self.invalidate()

    def _waiting(self, stage: ReadyStage) -> tuple[str, ...]:
        return tuple(each.name for wave in stage.plan.waves[stage.position + 1 :] for each in wave)

    def _run_steps(self, stage: ReadyStage) -> None:
        world, stage.position = self._world, -1
        steps: Iterable[_Step] = stage.steps
        try:
            if world._lent:
                world.flush()
            while True:
                for stage.position, world.running_system, step in steps:
                    step()
                    if any(self._unfinished):
                        self._finish_system()
                if not stage.is_stale:
                    break
                world.running_system, steps = None, self._compile(stage)
        except BaseException as error:
            self._fail(stage, error)
            raise
        finally:
            world.running_system = None

    def _finish_system(self) -> None:
        self._world.flush()
        self._ctx.events.touched.clear()
        self._world._asked.clear()

    def _fail(self, stage: ReadyStage, error: BaseException) -> None:
        if (running := self._world.running_system) is None:  # kernels have seen to it themselves
            return
        self.interrupted = Place(stage.name, (running[0], *self._waiting(stage)))
        self._ctx.entities, self._ctx.events.given = NO_ENTITIES, None
        self._ctx.commands.drop(running[0])
        self._ctx.events.undo(running[0])
        for query, seen in self._world._asked.items():
            query.seen = seen
        self._world._asked.clear()
        if isinstance(error, Exception):
            _blame(running[0], self.queries[running[0]].spec if running[0] in self.queries else None, error)

    # Choosing the steps

    def _compile(self, stage: ReadyStage) -> Iterable[_Step]:
        """Returns the steps that have yet to run in this run of the stage."""
        steps: list[_Step] = []
        idle = []
        for position, wave in enumerate(stage.plan.waves):
            if not (systems := [self._resolve(system) for system in wave if self._can_run(system)]):
                continue
            if (system := systems[0]).name in self._kernels:
                if systems := [each for each in systems if self._has_rows(each)]:
                    steps.append((position, None, partial(self._run_kernels, stage, systems)))
            elif not (self._has_rows(system) or system.when.names):
                idle.append(system.name)
            elif step := self._step_of(system):
                steps.append((position, (system.name, system.access), step))
        if idle:
            steps.append((len(stage.plan.waves), None, partial(self._ctx.events.idle, *idle)))
        stage.is_stale, stage.has_work, stage.steps = False, bool(steps), steps
        return islice(steps, sum(step[0] <= stage.position for step in steps), None)

    def _can_run(self, system: SystemPlan) -> bool:
        if system.plugin and system.plugin not in self._subsystems.plugins_in_use:
            return False
        if system.subsystem is not None and system.subsystem not in self._subsystems.running:
            return False
        return bool(system.when.names) or self._conditions[system.name].holds({})

    def _resolve(self, system: SystemPlan) -> SystemPlan:
        if system.resolve and system.name not in self._resolved:
            self._resolved[system.name] = system.resolve()
        return self._resolved.get(system.name, system)

    def _has_rows(self, system: SystemPlan) -> bool:
        """A query with filters must also keep up with what has changed while it found nothing."""
        query = self.queries.get(system.name)
        return query is None or bool(query.filters or self._world.matching(query.spec.required, query.spec.excluded))

    def _step_of(self, system: SystemPlan) -> Callable[[], None] | None:
        function, query = system.function, self.queries.get(system.name)
        step = partial(self._run_query, system, query) if query else partial(function, self._ctx)
        if (is_needed := getattr(function, "runs_if", None)) and not is_needed(self._ctx):
            return None
        if kinds := getattr(function, "runs_with", None):
            presence = self._presences.setdefault(system.name, Presence(self._world, kinds))
            if not presence.has_any:
                if not presence.is_owed:
                    return None
                step = partial(self._run_last_time, step, presence)
        if self.is_timed:
            step = partial(self._timed, system.name, step)
        return partial(self._run_if_due, system, step) if system.when.names else step

    # The steps

    def _is_due(self, system: SystemPlan) -> bool:
        if not self._conditions[system.name].holds(self._variables):
            return False
        return not self.also_required or bool(system.when({**self._variables, **self.also_required}))

    def _run_if_due(self, system: SystemPlan, step: Callable[[], None]) -> None:
        if self._is_due(system):
            step()

    def _run_last_time(self, step: Callable[[], None], presence: Presence) -> None:
        step()
        presence.served()
        self.invalidate()

    def _timed(self, name: str, step: Callable[[], None]) -> None:
        began = perf_counter()
        with self._subsystems.profiler.zone(name):
            step()
        if (timed := self._subsystems.system_seconds) is not None:
            timed.append((name, perf_counter() - began))

    def _run_query(self, system: SystemPlan, query: Query) -> None:
        ctx, batches = self._ctx, query.run()
        for ctx.entities, views in batches:
            ctx.events.given = set()
            system.function(ctx, *views)
        ctx.entities, ctx.events.given = NO_ENTITIES, None
        if not batches:
            ctx.events.idle(system.name)
        if query.filters:
            self._world.flush()
            query.ignore_changes_so_far()

    def _run_kernels(self, stage: ReadyStage, systems: Sequence[SystemPlan]) -> None:
        """A job is some of one system's archetypes. They write disjoint columns, so their order cannot matter."""
        ctx = KernelContext(self._ctx.dt, self._ctx.time, self._ctx.tick)
        jobs, rows, seen = [], 0, {}
        failures: dict[str, CinderError] = {}
        doomed: dict[str, tuple[Access, Array | None]] = {}
        for system in systems:
            if not system.when.names or self._is_due(system):
                if (query := self.queries[system.name]).filters:
                    seen[system.name] = query.seen
                calls = self._calls_of(system)
                contexts: list[Any] = [ctx] * len(calls.batches)
                if maker := self._kernels[system.name][1]:
                    ids = [batch.entities for batch in calls.batches]
                    contexts, marks = maker.make(self._world, ctx, ids, self._draw_seed)
                    doomed[system.name] = system.access, marks
                jobs += [partial(self._run_share, system, contexts, share, failures) for share in calls.shares]
                self._world._lent.update(calls.lent)
                rows += calls.rows
        if len(systems) == 1 and rows < _FEW_ROWS:
            for job in jobs:
                job()
        else:
            self._subsystems.jobs.run_all(jobs)
        self._world.flush()
        for name, (access, marks) in doomed.items():
            if marks is not None and name not in failures and marks.any():
                self._world.running_system = name, access
                self._ctx.commands.despawn(self._world.directory.ids[: len(marks)][marks])
                self._world.running_system = None
        for name, before in seen.items():
            if name in failures:
                self.queries[name].seen = before
            else:
                self.queries[name].ignore_changes_so_far()
        if failures:
            failed = [system.name for system in systems if system.name in failures]
            self.interrupted = Place(stage.name, (*failed, *self._waiting(stage)))
            raise failures[failed[0]]

    def _draw_seed(self) -> int:
        return int(self._ctx.random.integers(2**63))

    def _run_share(
        self, system: SystemPlan, contexts: Sequence[Any], share: _Share, failures: dict[str, CinderError]
    ) -> None:
        """A failure stops no other job, so that the wave's other systems have run whatever the number of workers."""
        try:
            call = partial(_call_each, contexts, share)
            self._timed(system.name, call) if self.is_timed else call()
        except Exception as error:
            try:
                _blame(system.name, system.query, error)
                raise
            except CinderError as blamed:
                failures[system.name] = blamed

    def _calls_of(self, system: SystemPlan) -> _Calls:
        batches, calls = self.queries[system.name].run(), self._calls.get(system.name)
        if calls is None or calls.batches is not batches:
            rows, before = sum(len(batch.entities) for batch in batches), 0
            count = 1 if rows < _FEW_ROWS else _JOBS_A_THREAD * (self._subsystems.jobs.workers + 1)
            shares: dict[int, _Share] = {}
            for number, (ids, views) in enumerate(batches):
                given = tuple(map(_for_kernel, views))
                entry = self._kernels[system.name][0][tuple(map(type, given))]
                shares.setdefault(before * count // rows, []).append((number, entry, len(ids), given))
                before += len(ids)
            sources = [view._source for batch in batches for view in batch.views if view is not None]
            lent = {source: None for source in sources if source.mutable}
            calls = self._calls[system.name] = _Calls(batches, list(shares.values()), lent, rows)
        return calls


def _blame(name: str, query: QuerySpec | None, error: Exception) -> None:
    """Raises an error that names the system, unless this one already says enough."""
    misuse = isinstance(error, EcsError | StaleHandleError | InputError) and not isinstance(error, AccessError)
    if isinstance(error, CinderError) and not misuse:
        return
    if isinstance(error, ValueError) and "read-only" in str(error) and query:
        names = [term.kind.__name__ for term in query.data if not term.mutable]
        hint = f"put `mut` before {' or '.join(names)} in its query" if names else "the array is read-only"
        raise AccessError(f"system `{name}` wrote a column without `mut`; {hint}") from error
    raise GameError(f"system `{name}` raised {type(error).__name__}: {error}") from error


def _prepared(system: SystemPlan) -> "tuple[Entries, ContextMaker | None]":
    from cinder.ecs.kernel_versions import prepare  # imports numba

    assert isinstance(system.function, Kernel) and system.query
    return prepare(system.function, system.query.data, system.other_access.reads)
