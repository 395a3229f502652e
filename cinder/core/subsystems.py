"""Subsystems: the parts of an App that start in dependency order and stop in reverse."""

import threading
import time
from collections import deque
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, Protocol, TypeVar

import psutil

from cinder.core.channels import Channels
from cinder.core.errors import CinderError, CycleError, GameError, SubsystemError, suggest
from cinder.core.faults import Faults
from cinder.core.jobs import JOIN_TIMEOUT, JobSystem, join_all
from cinder.core.log import Log
from cinder.core.ordering import topological_order
from cinder.core.profile import Profiler

T = TypeVar("T")


class Subsystem:
    """The base class of a service that starts and stops with the App. Override what you need."""

    id: str = ""
    """Its name. A game's subsystem takes it from its table in the project manifest."""
    dependencies: Sequence[str] = ()
    """The ids of the subsystems that must start before it."""
    restartable: bool = True
    """Whether `App.restart` may call `shutdown`, and then `init` again."""
    restarts_with: Sequence[str] = ()
    """Subsystems that it does not need, but whose state it holds if they run."""
    follows_config: bool = True
    """Whether it restarts when its table in the project is edited. If not, the edit waits for the next run."""
    runs_while_held: bool = False
    """Whether `on_frame` is called while the editor or an exception holds the game."""
    stops_with_game: bool = True
    """Whether the editor's Stop shuts it down until Play. If not, Stop calls `reset_game`."""
    usable_when_off: bool = False
    """Whether a game can get it although it has not started."""
    start_rank: int = 2
    """Where dependencies leave a choice, the lower rank starts first."""

    def attach_to(self, context: "SubsystemContext") -> None:
        """Called once before `init`, and also for one that is switched off."""

    def init(self, context: "SubsystemContext") -> None:
        """Called after every dependency has started. If it raises, `shutdown` is not called."""

    def on_frame(self, dt: float) -> None:
        """Called at the start of every frame, in start order."""

    def shutdown(self) -> None:
        """Called before any dependency stops."""

    def filter_events(self, events: list[Any]) -> list[Any]:
        """Is given each frame's device events, and returns those that are left for the game."""
        return events

    def settle_world(self) -> None:
        """Before the world is saved, drawn or hashed between frames: does what the end of a frame would have done."""

    def saved_state(self) -> Mapping[str, Any]:
        """Returns what a save needs of it besides the world, as plain values."""
        return {}

    def load_saved_state(self, state: Mapping[str, Any], ids: Any) -> None:
        """Called after a save has replaced the world. `ids` has the new id for each saved entity's index."""

    def take_snapshot(self) -> Any:
        """Returns a copy of the state that it keeps outside the world. The default uses `saved_state`."""

    def check_snapshot(self, snapshot: Any) -> None:
        """Called before a restore has changed anything. It may refuse by raising `SnapshotError`."""

    def restore_snapshot(self, snapshot: Any) -> None:
        """Called after the world has been put back. `snapshot` is None if it had not started when that was taken.

        A snapshot may be restored again, and in another App, so copy out of it.
        """

    def reset_game(self) -> None:
        """Called when the game is about to start afresh."""

    def project_reloaded(self) -> None:
        """Called when the project has been compiled anew, and with it each plug-in's plan."""


class Service(Subsystem):
    """A subsystem that serves the game, and is no part of it. It starts first, and goes on while the game is held."""

    follows_config = False
    runs_while_held = True
    stops_with_game = False
    start_rank = 0


class SubsystemContext:
    """What a subsystem is given when it starts. It may keep it."""

    def __init__(self, registry: "SubsystemRegistry", name: str, config: Mapping[str, Any]) -> None:
        self.config = config
        """This subsystem's table from the project manifest."""
        self.jobs = registry.jobs
        """Runs work that releases the GIL, with `submit`, `wait` and `parallel_for`."""
        self.channels = registry.channels
        """`channels.open(name, Class)` gives a bounded queue that any thread may use."""
        self.log = registry.log
        """The App's log."""
        self.profiler = registry.profiler
        """The App's profiler."""
        self.faults = registry.faults
        self.stopping = threading.Event()
        """Set just before `shutdown`. Threads should end when they see it."""
        self._registry = registry
        self._name = name
        self._threads: list[threading.Thread] = []

    def get(self, kind: type[T]) -> T:
        """Returns a running subsystem, or the `World` or `App`, by its class."""
        return self._registry.get(kind, f"subsystem `{self._name}`")

    def find(self, kind: type[T]) -> T | None:
        """Like `get`, but None for a subsystem that is not running."""
        return self._registry.find(kind)

    def start_thread(self, target: Callable[[], object]) -> threading.Thread:
        """Starts a named thread that is joined, with a timeout, after `shutdown`."""
        thread = threading.Thread(target=target, name=f"cinder-{self._name}-{len(self._threads) + 1}", daemon=True)
        thread.start()
        self._threads.append(thread)
        return thread


def start_order(
    dependencies: Mapping[str, Sequence[str]], *, disabled: Collection[str] = (), only: Collection[str] | None = None
) -> list[str]:
    """The ids to start. What depends on a disabled subsystem is left out; `only` brings in what it depends on."""
    for name, needs in [*dependencies.items(), ("the subset to start", list(only or ()))]:
        for need in needs:
            if need not in dependencies:
                asker = f"subsystem `{name}` depends on" if name in dependencies else f"{name} names"
                raise SubsystemError(f"{asker} `{need}`, which does not exist; {suggest(need, dependencies)}")
    try:
        order = topological_order(dependencies)
    except CycleError as cycle:
        raise SubsystemError(f"subsystems depend on each other: {cycle}") from cycle
    wanted = set(order if only is None else only)
    for name in reversed(order):
        if name in wanted and name not in disabled:
            wanted.update(dependencies[name])
    started: list[str] = []
    for name in order:
        if name in wanted and name not in disabled and all(need in started for need in dependencies[name]):
            started.append(name)
    return started


class game_code:
    """Turns an exception from Python that may be the game's into a `GameError` that says what was running."""

    def __init__(self, what: str) -> None:
        self._what = what

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        if isinstance(error, Exception) and not isinstance(error, CinderError):
            raise GameError(f"{self._what} raised {type(error).__name__}: {error}") from error


class _Memo(dict[Any, Any]):
    """Reading what it already has runs no Python."""

    def __init__(self, work: Callable[[Any], Any]) -> None:
        self._work = work

    def __missing__(self, key: Any) -> Any:
        self[key] = value = self._work(key)
        return value


class _Find(Protocol):
    def __call__(self, kind: type[T], /) -> T | None: ...


class SubsystemRegistry:
    def __init__(self, log: Log, profiler: Profiler, *, join_timeout: float = JOIN_TIMEOUT) -> None:
        self.log = log
        self.profiler = profiler
        log._listeners.append(profiler._log)
        self.jobs = JobSystem(profiler)
        self.channels = Channels()
        self.faults = Faults()
        self.running: dict[str, Subsystem] = {}
        self.system_seconds: deque[tuple[str, float]] | None = None
        """While a tool has put a queue here, each call of a system adds its name and how long it took."""
        self.start_costs: dict[str, tuple[float, int]] = {}
        """The seconds that each took to start, and the bytes by which the process grew meanwhile."""
        self.order: list[str] = []  # those that were started, though a failed restart may have left some stopped
        self.config: Mapping[str, Mapping[str, Any]] = {}
        self.plugins_in_use: set[str] = set()
        self.look_further: Callable[[type], object | None] = lambda kind: None
        """Is asked for what `find` does not have. It may `add` a subsystem."""
        self._choice: tuple[Collection[str], Collection[str] | None] | None = None  # `disabled` and `only`, once begun
        self.on_change: Callable[[], None] = lambda: None
        """Is told when a subsystem or a plug-in has come or gone."""
        self._overriding = _Memo(self._with_own)
        self.overriding: Callable[[str], list[Subsystem]] = self._overriding.__getitem__
        """In start order, those that can be used and have their own version of a method."""
        self._join_timeout = join_timeout
        self.registered: dict[str, Subsystem] = {}
        self._contexts: dict[str, SubsystemContext] = {}
        self._services: list[object] = []
        self._found = _Memo(self._look_for)  # since something last started or stopped
        self.find: _Find = self._found.__getitem__
        """A running subsystem or a service, by its class, or None."""

    def add(self, subsystem: Subsystem) -> None:
        if subsystem.id in self.registered:
            raise SubsystemError(f"two subsystems have the id `{subsystem.id}`")
        kinds = [*self.registered.items(), (subsystem.id, subsystem)]
        self.registered = dict(sorted(kinds, key=lambda item: item[1].start_rank))
        with game_code(f"making subsystem `{subsystem.id}`"):
            subsystem.attach_to(SubsystemContext(self, subsystem.id, self.config.get(subsystem.id, {})))
        self.forget_found()

    def provide(self, service: object) -> None:
        """Makes something that is not a subsystem available through `get`."""
        self._services.append(service)
        self._found.clear()

    def _look_for(self, kind: type) -> object | None:
        known = self._search(kind)
        known = self.look_further(kind) if known is None else known
        return self._search(kind) if known is None else known

    def _search(self, kind: type) -> object | None:
        candidates = (*self._usable(), *self._services)
        return next((each for each in candidates if isinstance(each, kind)), None)

    def _usable(self) -> list[Subsystem]:
        return [each for name, each in self.registered.items() if name in self.running or each.usable_when_off]

    def _with_own(self, hook: str) -> list[Subsystem]:
        usable = {**self.running, **{each.id: each for each in self._usable()}}.values()
        return [each for each in usable if getattr(type(each), hook) is not getattr(Subsystem, hook)]

    def forget_found(self) -> None:
        """For when something that `find` could give has changed."""
        self._found.clear()
        self._overriding.clear()
        self.on_change()

    def get(self, kind: type[T], asker: str | None = None) -> T:
        found = self.find(kind)
        if found is None:
            asked = f", and {asker} asked for it" if asker else ""
            raise SubsystemError(
                f"{kind.__name__} is not running{asked}; running: {', '.join(self.running) or 'nothing'}"
            )
        return found

    def start(
        self,
        config: Mapping[str, Mapping[str, Any]],
        *,
        disabled: Collection[str] = (),
        only: Collection[str] | None = None,
    ) -> None:
        """Starts those that are not running. If one fails, those before it are shut down and the error is raised."""
        self.config, self._choice = config, (disabled, only)
        self.order = list(self.running)
        self.log.info("starting subsystems: " + ", ".join(name for name in self._planned() if name not in self.running))
        try:
            while name := next((name for name in self._planned() if name not in self.order), None):
                self._start(name)
        except BaseException:
            self.shutdown()
            raise

    def start_added(self, names: Collection[str]) -> None:
        """Those that were added after `start`. Each takes the place in the order that it would have had."""
        for name in self._planned() if self._choice else ():
            needs = self.registered[name].dependencies
            if name in names and name not in self.order and all(need in self.running for need in needs):
                try:
                    self._start(name)
                except BaseException:
                    self.stop([name])
                    raise

    def _planned(self) -> list[str]:
        disabled, only = self._choice or ((), None)
        dependencies = {name: subsystem.dependencies for name, subsystem in self.registered.items()}
        return start_order(dependencies, disabled=disabled, only=only)

    def _start(self, name: str) -> None:
        if name not in self.order:
            self.order = [
                each for each in dict.fromkeys([*self._planned(), *self.order]) if each in (*self.order, name)
            ]
        context = self._contexts[name] = SubsystemContext(self, name, self.config.get(name, {}))
        process = psutil.Process()
        began, resident = time.perf_counter(), process.memory_info().rss
        with self.profiler.zone(f"Subsystem::{name}"), game_code(f"starting subsystem `{name}`"):
            self.registered[name].init(context)
        self.running = {each: self.registered[each] for each in self.order if each in self.running or each == name}
        self.forget_found()
        self.start_costs[name] = time.perf_counter() - began, process.memory_info().rss - resident

    def set_aside(self, names: Sequence[str]) -> dict[str, Subsystem]:
        """Takes these out of what runs, without stopping them."""
        self.forget_found()
        return {name: self.running.pop(name) for name in names}

    def put_back(self, subsystems: Mapping[str, Subsystem]) -> None:
        self.forget_found()
        self.running.update(subsystems)

    def with_dependants(self, name: str) -> list[str]:
        """In start order."""
        found = [name]
        for other in self.order:
            subsystem = self.registered[other]
            found += [other] * any(need in found for need in (*subsystem.dependencies, *subsystem.restarts_with))
        return found

    def refusal(self, name: str) -> str | None:
        """Why a subsystem cannot be restarted, if it cannot."""
        if name not in self.order:
            return f"no subsystem `{name}` was started; {suggest(name, self.order)}"
        for each in self.with_dependants(name):
            if not self.registered[each].restartable:
                why = "" if each == name else f", since `{each}` depends on it and cannot be"
                return f"subsystem `{name}` cannot be restarted{why}"
        return None

    def restart(self, name: str) -> None:
        """If one fails to start, it and those after it stay stopped until the next restart."""
        if refusal := self.refusal(name):
            raise SubsystemError(refusal)
        names = self.with_dependants(name)
        for need in (need for each in names for need in self.registered[each].dependencies):
            if need not in self.running and need not in names:
                raise SubsystemError(f"restarting `{name}` needs `{need}`, which has stopped; restart that first")
        self.log.info("restarting subsystems: " + ", ".join(names))
        self.stop(names)
        self.start_again(names)

    def start_again(self, names: Sequence[str]) -> None:
        """`names` are in start order."""
        try:
            for each in names:
                self._start(each)
        except BaseException:
            self.stop([each])
            raise

    def on_frame(self, dt: float, *, held: bool = False) -> None:
        for subsystem in self.overriding("on_frame"):
            if subsystem.id in self.running and (subsystem.runs_while_held or not held):
                try:
                    self._on_frame(subsystem, dt) if self.profiler.enabled else subsystem.on_frame(dt)
                except Exception:
                    with game_code(f"subsystem `{subsystem.id}`"):
                        raise

    def _on_frame(self, subsystem: Subsystem, dt: float) -> None:
        with self.profiler.zone(f"Update::{subsystem.id}"):
            subsystem.on_frame(dt)

    def call(self, hook: str) -> None:
        """Calls a method that takes no arguments, on each subsystem that has its own."""
        for subsystem in self.overriding(hook):
            with game_code(f"`{hook}` of subsystem `{subsystem.id}`"):
                getattr(subsystem, hook)()

    def shutdown(self) -> list[Exception]:
        """Stops everything in exact reverse. Failures are logged and returned, and do not stop the rest."""
        failures = []
        while started := [name for name in self.order if name in self._contexts]:  # one that stops may start another
            failures += self.stop(started[-1:])
        self._choice = None
        return failures

    def stop(self, names: Sequence[str]) -> list[Exception]:
        """`names` are in start order."""
        failures: list[Exception] = []
        for name in reversed(names):
            if (context := self._contexts.pop(name, None)) is None:
                continue
            context.stopping.set()
            try:
                if name in self.running:
                    with game_code(f"stopping subsystem `{name}`"):
                        self.running[name].shutdown()
            except CinderError as error:
                self.log.error(str(error))
                failures.append(error)
            self.running.pop(name, None)
            self.forget_found()
            for thread in join_all(context._threads, self._join_timeout):
                self.log.warning(f"thread {thread} did not stop within {self._join_timeout:g} s")
        return failures
