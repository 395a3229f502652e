"""Compiles a schedule manifest into a job graph."""

import inspect
import linecache
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from itertools import combinations
from typing import Any

from cinder.core.errors import CycleError
from cinder.core.files import absolute
from cinder.core.ordering import topological_order
from cinder.ecs.component import Record, Registry, precedence
from cinder.ecs.kernel import Kernel, KernelFault
from cinder.ecs.terms import Access, QuerySpec, parse_access, parse_query
from cinder.manifest.diagnostics import Code, Diagnostic, Location
from cinder.manifest.expression import Expression, expression_at
from cinder.manifest.functions import Kind
from cinder.manifest.grammar import TextError
from cinder.manifest.manifest import Manifest, as_list
from cinder.manifest.python_code import ProjectCode

MAX_SYSTEMS = 1024
DEFAULT_STAGE = "update"
ENTER_STAGE, EXIT_STAGE = "enter_state", "exit_state"


@dataclass(frozen=True)
class SystemPlan:
    name: str
    function: Callable[..., Any]
    query: QuerySpec | None
    other_access: Access
    """What it touches besides its query's rows."""
    when: Expression
    subsystem: str | None
    scope: str
    """That of the manifest which declared it: "" for the project's own."""
    plugin: str = ""
    """It runs only once this plug-in is in use."""
    resolve: "Callable[[], SystemPlan] | None" = None
    """Where the plug-in has not been imported, this does so, and gives the system with its function and access."""
    needs: tuple[str, ...] = ()
    """The systems of its stage that must finish first, by declared order or by conflict."""
    states: tuple[str, ...] = ()
    """Those that its `enter` or `exit` names."""
    on_load: bool = False
    while_held: bool = False

    @property
    def is_kernel(self) -> bool:
        return isinstance(self.function, Kernel)

    @cached_property
    def access(self) -> Access:
        return self.other_access | Access.of(self.query.terms if self.query else ())


@dataclass(frozen=True)
class StagePlan:
    name: str
    runs: str
    """`once`, or every `tick`, `frame` or `transition` between states."""
    waves: tuple[tuple[SystemPlan, ...], ...]
    """Run one after another. A wave is one Python system, or kernels that run at once."""

    def only(self, wanted: Callable[[SystemPlan], bool]) -> "StagePlan":
        waves = (tuple(filter(wanted, wave)) for wave in self.waves)
        return StagePlan(self.name, self.runs, tuple(filter(None, waves)))


@dataclass(frozen=True)
class JobGraph:
    stages: tuple[StagePlan, ...]


def compile_schedule(
    manifest: Manifest,
    *,
    registry: Registry,
    code: ProjectCode,
    variables: Mapping[str, Kind],
    subsystems: Collection[str],
    functions: Mapping[str, Any] | None = None,
    with_functions: Registry | None = None,
    dormant: Collection[str] = (),
) -> JobGraph:
    """`functions` has, by system, those that are given in place of a `run`. Their classes are in `with_functions`.

    The systems of `dormant` plug-ins get their places, and are resolved when they first run. They have no queries.
    """
    if not (manifest.within_limit("stages", MAX_SYSTEMS) and manifest.within_limit("systems", MAX_SYSTEMS)):
        return JobGraph(())
    stage_names = manifest.placed("stages", "stage")
    runs = {name: manifest.data["stages"][name].get("runs", "frame") for name in stage_names}
    _check_ticks_are_adjacent(manifest, runs)
    for name in runs:
        if (runs[name] == "transition") != (name in (ENTER_STAGE, EXIT_STAGE)):
            message = f'`runs = "transition"` is for the stages `{ENTER_STAGE}` and `{EXIT_STAGE}`, and only those'
            manifest.fault(Code.CONFLICT, ("stages", name, "runs"), message)
    tables = manifest.data.get("systems", {})
    stage_of = {name: _stage_of(manifest, name, table) for name, table in tables.items()}
    systems = {}
    for name, table in tables.items():
        if stage_of[name] not in runs and runs:
            manifest.unknown(("systems", name, "stage"), "stage", stage_of[name], runs)
        if table.get("while_held") and runs.get(stage_of[name], "frame") != "frame":
            message = f"`while_held` needs a stage that runs every frame, and `{stage_of[name]}` does not"
            manifest.fault(Code.CONFLICT, ("systems", name, "while_held"), message, at_key=True)
        if "subsystem" in table and table["subsystem"] not in subsystems:
            manifest.unknown(("systems", name, "subsystem"), "subsystem", table["subsystem"], subsystems)
        known = with_functions if with_functions and name in (functions or ()) else registry
        compile = partial(_compile_system, manifest, name, known, code, variables, functions or {})
        if manifest.introducer(("systems", name)).plugin in dormant:
            systems[name] = _placeholder(manifest, name, variables, compile)
        elif system := compile():
            systems[name] = system
    if not runs and not manifest.has_fault(("stages",)) and not manifest.has_fault(("extends",)):
        manifest.fault(Code.MISSING_KEY, ("kind",), "the schedule has no stages", 'add `extends = "cinder:schedule"`')
    declared = _declared_order(manifest, stage_of, stage_names)
    stages = []
    for stage in stage_names:
        own = {name: needs for name, needs in declared.items() if stage_of[name] == stage}
        stages.append(StagePlan(stage, runs[stage], _waves(_order_stage(manifest, own, systems, registry))))
    return JobGraph(tuple(stages))


def _stage_of(manifest: Manifest, name: str, table: Mapping[str, Any]) -> str:
    given = [key for key in ("enter", "exit", "stage") if key in table]
    if given[1:]:
        message = f"system `{name}` has both `{given[0]}` and `{given[1]}`"
        hint = "each says when it runs; declare it twice to run it at both"
        manifest.fault(Code.CONFLICT, ("systems", name, given[1]), message, hint, at_key=True)
    stage = ENTER_STAGE if "enter" in table else EXIT_STAGE if "exit" in table else table.get("stage", DEFAULT_STAGE)
    if "on_load" in table and stage not in (ENTER_STAGE, EXIT_STAGE):
        manifest.fault(Code.CONFLICT, ("systems", name, "on_load"), "`on_load` needs `enter` or `exit`", at_key=True)
    return str(stage)


def _check_ticks_are_adjacent(manifest: Manifest, runs: Mapping[str, str]) -> None:
    repeating = [name for name in runs if runs[name] in ("tick", "frame")]
    ticks = [index for index, name in enumerate(repeating) if runs[name] == "tick"]
    between = [name for name in repeating[ticks[0] : ticks[-1]] if runs[name] != "tick"] if ticks else []
    if between:
        suspects = [*between, *(repeating[index] for index in ticks)]
        culprit = max(suspects, key=lambda name: manifest.layers.index(manifest.origin(("stages", name))))
        message = f"the stages that run every tick must be adjacent, but `{between[0]}` runs every frame among them"
        hint = 'give the stage `runs = "tick"` and place it with `after = "fixed_update"`, or move it out of the tick'
        manifest.fault(Code.CONFLICT, ("stages", culprit), message, hint, at_key=True)


def _compile_system(
    manifest: Manifest,
    name: str,
    registry: Registry,
    code: ProjectCode,
    variables: Mapping[str, Kind],
    functions: Mapping[str, Any],
) -> SystemPlan | None:
    keys = ("systems", name)
    table = manifest.data["systems"][name]

    def parsed(key: str, parse: Callable[[str, Registry, str], Any]) -> Any:
        try:
            return parse(table[key], registry, manifest.origin((*keys, key)).scope) if key in table else None
        except TextError as error:
            if code.complete or error.code is not Code.UNKNOWN_COMPONENT:
                manifest.fault(error.code or Code.QUERY, (*keys, key), str(error), error.hint, inside=error.offset)
            return None

    query, access = parsed("query", parse_query), parsed("access", parse_access) or Access()
    when = expression_at(manifest, (*keys, "when"), table.get("when", True), variables, [Kind.BOOL])
    if not manifest.require(keys, "run", 'name a function, as in `run = "logic:move"`'):
        return None
    function = functions[name] if name in functions else code.attribute(manifest, (*keys, "run"), table["run"])
    if (function is None and name not in functions) or (
        query is None and ("query" in table or manifest.has_fault(keys))
    ):
        return None
    if problem := _misfit(function, query, registry):
        subject = f"system `{name}`" + ("" if name in functions else f": `{table['run']}`")
        manifest.fault(Code.SIGNATURE, (*keys, "run"), f"{subject} {problem[0]}", problem[1])
        return None
    if isinstance(function, Kernel):
        from cinder.ecs.kernel_versions import prepare  # imports numba

        try:
            prepare(function, query.data if query else (), access.reads)
        except KernelFault as fault:
            path = absolute(fault.file)
            linecache.checkcache(str(path))
            text = linecache.getline(str(path), fault.line).rstrip()
            where = Location(path, fault.line, len(text) - len(text.lstrip()) + 1, text)
            message = f"system `{name}` does not compile: {fault}"
            manifest.report.add(Diagnostic(Code.KERNEL, message, where, fault.hint))
    if when is None:
        return None
    return _plan(manifest, name, function=function, query=query, access=access, when=when)


def _placeholder(
    manifest: Manifest, name: str, variables: Mapping[str, Kind], compile: Callable[[], SystemPlan | None]
) -> SystemPlan:
    @cache
    def resolve() -> SystemPlan:
        system = compile()
        manifest.report.raise_errors()
        assert system is not None
        return system

    text = manifest.data["systems"][name].get("when", True)
    when = expression_at(manifest, ("systems", name, "when"), text, variables, [Kind.BOOL])
    assert when is not None
    unknown = Access(exclusive=True)
    return replace(_plan(manifest, name, function=resolve, query=None, access=unknown, when=when), resolve=resolve)


def _plan(
    manifest: Manifest,
    name: str,
    *,
    function: Callable[..., Any],
    query: QuerySpec | None,
    access: Access,
    when: Expression,
) -> SystemPlan:
    table, declarer = manifest.data["systems"][name], manifest.introducer(("systems", name))
    return SystemPlan(
        name=name,
        function=function,
        query=query,
        other_access=access,
        when=when,
        subsystem=table.get("subsystem"),
        scope=declarer.scope,
        plugin=declarer.plugin,
        states=tuple(as_list(table.get("enter", table.get("exit", [])))),
        on_load=table.get("on_load", False),
        while_held=table.get("while_held", False),
    )


def _misfit(function: Any, query: QuerySpec | None, registry: Registry) -> tuple[str, str] | None:
    """Why a function cannot be called with a query's views, and a hint."""
    terms = query.data if query else ()
    parameters = ", ".join(["ctx", *(f"{term.kind.__name__.lower()}: {term.kind.__name__}" for term in terms)])
    hint = f"it should take ({parameters})"
    if not callable(function) or inspect.isclass(function):
        return "is not a function", hint
    if inspect.isgeneratorfunction(function) or inspect.iscoroutinefunction(function):
        return "is a generator or a coroutine, whose body would never run", hint
    if isinstance(function, Kernel) and query is None:
        return "is a kernel, which needs a `query`", ""
    signature = inspect.signature(function)
    try:
        bound = signature.bind(None, *terms)
    except TypeError:
        given = f"its query gives it {1 + len(terms)}" if query else "a system with no `query` gets only ctx"
        return f"takes {len(signature.parameters)} parameter(s), but {given}", hint
    for parameter, term in list(bound.arguments.items())[1:]:
        annotation = signature.parameters[parameter].annotation
        if isinstance(annotation, str):
            name = annotation.removesuffix(" | None").rpartition(".")[2]
            is_same = not isinstance(term, tuple) and term.kind.__name__ == name  # in whichever scope
            annotation = None if is_same else registry.get(name)
        kind = next(iter(getattr(annotation, "__args__", ())), annotation)
        is_record = inspect.isclass(kind) and issubclass(kind, Record)
        if is_record and not isinstance(term, tuple) and not issubclass(term.kind, kind):
            expected, given = registry.name_of(kind), registry.name_of(term.kind)
            hint = (
                f"write `{expected}` in the query" if kind.__name__ == term.kind.__name__ and ":" in expected else hint
            )
            return f"expects {expected} as `{parameter}`, but the query gives {given} there", hint
    return None


def _declared_order(manifest: Manifest, stage_of: Mapping[str, str], stages: list[str]) -> dict[str, list[str]]:
    """For each system, those of its own stage that `after` and `before` put ahead of it."""
    needs: dict[str, list[str]] = {name: [] for name in stage_of}
    for name, table in manifest.data.get("systems", {}).items():
        for side in ("after", "before"):
            for index, other in enumerate(as_list(table.get(side, []))):
                keys = ("systems", name, side, *([index] if isinstance(table[side], list) else []))
                first, second = (other, name) if side == "after" else (name, other)
                if other not in needs:
                    manifest.unknown(keys, "system", other, needs)
                elif stage_of[other] == stage_of[name]:
                    needs[second].append(first)
                elif {stage_of[first], stage_of[second]} <= {*stages} and (
                    stages.index(stage_of[first]) > stages.index(stage_of[second])
                ):
                    message = f"`{name}` cannot run {side} `{other}`, which is in stage `{stage_of[other]}`"
                    manifest.fault(Code.CONFLICT, keys, message, "stages run in a fixed order; move one of the two")
    lasts = [name for name in needs if manifest.data["systems"][name].get("last")]
    ranks = {name: precedence(manifest.origin(("systems", name, "last")).scope) for name in lasts}
    for name in sorted(lasts, key=ranks.__getitem__):  # the engine's are the very last, and a plug-in's before those
        later = {each for each in lasts if ranks[each] == ranks[name]} | _followers(name, needs)
        later = later.union(*(_followers(each, needs) for each in lasts if ranks[each] > ranks[name]))
        needs[name] += [other for other in needs if stage_of[other] == stage_of[name] and other not in later]
    return needs


def _followers(name: str, needs: Mapping[str, list[str]]) -> set[str]:
    """The system, and those that must come after it."""
    found = {name}
    while more := {other for other in needs if other not in found and not found.isdisjoint(needs[other])}:
        found |= more
    return found


def conflict(first: SystemPlan, second: SystemPlan, registry: Registry) -> list[str]:
    """The names of the data that one of the two writes and the other touches."""
    if first.states and second.states and {*first.states}.isdisjoint(second.states):
        return []
    if first.access.exclusive or second.access.exclusive:
        return ["World"]
    if first.query and second.query and first.query.is_disjoint_from(second.query):
        clashes = first.other_access.clashes(second.access) | second.other_access.clashes(first.access)
    else:
        clashes = first.access.clashes(second.access)
    return sorted(map(registry.name_of, clashes))


def _order_stage(
    manifest: Manifest, declared: dict[str, list[str]], systems: Mapping[str, SystemPlan], registry: Registry
) -> list[SystemPlan]:
    try:
        order = topological_order(declared)
    except CycleError as cycle:
        name = cycle.path[0]
        side = "after" if "after" in manifest.data["systems"][name] else "before"
        manifest.fault(Code.CYCLE, ("systems", name, side), f"systems wait for each other in a cycle: {cycle}")
        return []
    ancestors: dict[str, set[str]] = {}
    for name in order:
        ancestors[name] = set(declared[name]).union(*(ancestors[need] for need in declared[name]))
    usable = [systems[name] for name in order if name in systems]
    needs = {system.name: [name for name in ancestors[system.name] if name in systems] for system in usable}
    unordered: dict[str, tuple[str, list[str]]] = {}  # only the nearest for each, or they would be quadratic
    for first, second in combinations(usable, 2):
        if first.name in ancestors[second.name] or not (shared := conflict(first, second, registry)):
            continue
        needs[second.name].append(first.name)
        # Between two plug-ins, or one and the project, the order of merging is a set order.
        one_author = (first.scope, first.plugin) == (second.scope, second.plugin)
        if one_author and "false" not in (first.when.text, second.when.text):
            unordered[second.name] = first.name, shared
    for name, (rival, shared) in unordered.items():
        message = f"systems `{rival}` and `{name}` conflict over {', '.join(shared)}, in no set order"
        hint = f'they run in manifest order; add `after = ["{rival}"]` to `{name}` to say so'
        manifest.fault(Code.UNORDERED, ("systems", name), message, hint, at_key=True)
    places = {name: place for place, name in enumerate(order)}
    return [replace(system, needs=tuple(sorted(needs[system.name], key=places.__getitem__))) for system in usable]


def _waves(systems: list[SystemPlan]) -> tuple[tuple[SystemPlan, ...], ...]:
    """Python systems keep their order. A kernel joins the first wave of kernels after everything that it needs."""
    waves: list[list[SystemPlan]] = []
    wave_of: dict[str, int] = {}
    for system in systems:
        earliest = max((wave_of[need] + 1 for need in system.needs), default=0)
        open_waves = [index for index in range(earliest, len(waves)) if system.is_kernel and waves[index][0].is_kernel]
        if not open_waves:
            waves.append([])
        wave_of[system.name] = open_waves[0] if open_waves else len(waves) - 1
        waves[wave_of[system.name]].append(system)
    return tuple(map(tuple, waves))
