"""The App: the single owner of a running game."""

import operator
import time
from collections.abc import Callable, Collection, Mapping
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np

from cinder.app.game import Game
from cinder.app.reloading.reloader import Reloader
from cinder.app.reloading.restarts import Restarts
from cinder.app.stats import profile_frame, run_stats
from cinder.app.subsystems import AppParts, Gameplay
from cinder.app.warming import load_kernels
from cinder.assets.subsystem import Assets
from cinder.assets.watching import stamped
from cinder.core.arrays import Array
from cinder.core.clock import TICK, Clock, RealClock
from cinder.core.errors import CinderError, GpuError, PlatformError, SubsystemError
from cinder.core.files import absolute
from cinder.core.init_graph import InitGraph
from cinder.core.log import Level, Log
from cinder.core.outputs import check_output
from cinder.core.profile import Profiler
from cinder.core.subsystems import Subsystem, SubsystemRegistry, game_code, start_order
from cinder.core.tracy import load_tracy
from cinder.ecs.world import World
from cinder.gfx.specs import MAX_TEXTURE_SIDE
from cinder.input.subsystem import Input
from cinder.manifest.diagnostics import Report
from cinder.manifest.dictionary import DictionaryDocument
from cinder.manifest.document import Document
from cinder.platform.window import Window
from cinder.plugins.animation.subsystem import Animation
from cinder.plugins.audio.subsystem import Audio
from cinder.plugins.overlay.subsystem import DebugUi
from cinder.plugins.ui.subsystem import Ui
from cinder.project.added_systems import AddedSystem, with_systems
from cinder.project.compiler import WINDOW_SIZE
from cinder.project.origin import PathLike, check_shaders, find_origin
from cinder.project.scene_settings import SceneCheck
from cinder.render.rendering import Rendering
from cinder.render.subsystem import Shaders
from cinder.scene.models import Models
from cinder.scene.save_files import SAVE
from cinder.scene.scene_files import SceneFiles
from cinder.scene.scenes import Scenes
from cinder.scene.state_hash import state_hash
from cinder.scene.table import SpawnTable
from cinder.simulation.context import Context
from cinder.simulation.continuation import Continuation
from cinder.simulation.loop import Loop
from cinder.simulation.preferences import Preferences
from cinder.simulation.run_inputs import RunInputs
from cinder.simulation.saves import Saves, saves_beside
from cinder.simulation.start import Start
from cinder.simulation.states import States
from cinder.simulation.user_folder import SCENES, UserFolder, unnamed_folder_of, user_folder_of

T = TypeVar("T")

HEADLESS_SIZE = (960, 540)


class App:
    """Compiles a scene and its project, and starts it. Use it in a `with` block, or call `close`.

    The arguments are those of `cinder play`; `overrides` is `--set`, as in `{"settings.fog": False}`. Besides those,
    `game` replaces the project's, `subsystems` starts only these and what they need, `clock` replaces the real or
    the virtual one, `bindings` replaces the user's file of changed bindings, and `verbose` prints progress as
    well as warnings. `debug_ui` is False for no overlay, and True or the names of panels to start with it shown.
    With `read_only_project`, as in a packed game, `scenes.save` writes to the user's folder.
    Faults in content raise `ManifestError`.
    """

    def __init__(
        self,
        scene: PathLike | Mapping[str, Any] | Document | None = None,
        *,
        headless: bool = False,
        width: int | None = None,
        height: int | None = None,
        title: str | None = None,
        render: bool = True,
        audio: bool = True,
        debug_ui: bool | Collection[str] | None = None,
        project: PathLike | None = None,
        pipeline: PathLike | None = None,
        overrides: Mapping[str, Any] | None = None,
        game: Game | None = None,
        subsystems: Collection[str] | None = None,
        clock: Clock | None = None,
        record: PathLike | None = None,
        replay: PathLike | None = None,
        replay_speed: float = 1.0,
        verify: bool = True,
        seed: int | None = None,
        bindings: PathLike | None = None,
        user_folder: PathLike | None = None,
        read_only_project: bool = False,
        profile: bool = False,
        tracy: PathLike | None = None,
        verbose: bool = False,
    ) -> None:
        if isinstance(scene, Mapping):
            scene = DictionaryDocument("scene", {"kind": "scene", **scene})
        self._added_systems: list[AddedSystem] = []
        self.log = Log(Level.INFO if verbose else Level.WARNING)
        self.profiler = Profiler(profile) if tracy is None else Profiler(True, tracy=load_tracy(tracy))
        self._subsystems = SubsystemRegistry(self.log, self.profiler)
        self._closed = False
        self._in_frame = True  # or starting, which a restart must not interrupt either
        self._restarts = Restarts(self)
        self._reloader: Reloader | None = None
        self._disabled = {"window"} if headless else set()
        self._disabled |= set() if render else {"window", "gpu"}
        self._disabled |= {DebugUi.id} if debug_ui is False else set()
        self._debug_ui = debug_ui or False
        self._only = subsystems
        self._clock = clock
        self._preferences: Preferences | None = None
        self._run_inputs = RunInputs(
            scene,
            overrides or {},
            record=record,
            replay=replay,
            speed=replay_speed,
            verify=verify,
            seed=seed,
            bindings=bindings,
        )

        def read_project() -> None:
            silence = {} if audio else {"subsystems.audio.enabled": False}  # of this run, and not of its recording
            changes, report = {**self._run_inputs.overrides, **silence}, Report()
            self._origin, self._scene = find_origin(scene, project, pipeline, changes, report)
            self._project = self._origin.open(report)

        graph = InitGraph()
        graph.add("ReadProject", read_project)
        graph.add("ReadSettings", lambda: self._read_settings(user_folder, replay is not None), after=["ReadProject"])
        graph.add("PlaceScenes", lambda: self._place_scenes(read_only_project, record, replay), after=["ReadSettings"])
        graph.add("CompileScene", self._compile_scene, after=["ReadSettings"])
        graph.add(
            "MakeWorld", lambda: self._make_world(width, height, title, game), after=["CompileScene", "PlaceScenes"]
        )
        graph.add("FindSaves", lambda: self._find_saves(record, replay), after=["MakeWorld"])
        graph.add("StartSubsystems", self._start_subsystems, after=["FindSaves"])
        graph.add("WatchFiles", self._watch_files, after=["StartSubsystems"])
        graph.add("RunStartup", self._run_startup, after=["StartSubsystems"])
        try:
            graph.run(self._subsystems.profiler)
        except BaseException:
            self._run_inputs.close()
            self._subsystems.shutdown()
            raise
        self._in_frame = False

    def _read_settings(self, given: PathLike | None, replaying: bool) -> None:
        """Only a run in a window touches the user's own folder, and a replay touches none."""
        project, overrides = self._project, self._run_inputs.overrides
        windowed = "window" not in self._disabled | project.disabled and "window" in (self._only or ["window"])
        self._folder = None if given is None or replaying else absolute(given)
        if given is None and windowed and not replaying:
            named = "name" in project.manifest.data
            self._folder = user_folder_of(project.name) if named else unnamed_folder_of(project.content.root)
        self._user_folder = UserFolder(self._folder, project.content.reach)
        if self._folder and project.persistent:
            self._preferences = Preferences(
                self._folder / "settings.toml", project.settings, project.persistent, self.log
            )
            self._preferences.load([name for name in project.persistent if f"settings.{name}" in overrides])
        self._run_inputs.restore_settings(project.settings, self.log)
        project.settings.add_check("scenes", SceneCheck(project, self._scene))

    def _place_scenes(self, read_only_project: bool, record: PathLike | None, replay: PathLike | None) -> None:
        self._scene_places = SceneFiles(
            self._project.content.root,
            instead=partial(self._user_folder.subfolder, SCENES) if read_only_project or replay is not None else None,
            everything=replay is not None,
            recorded=None if record is None else saves_beside(Path(record)) / SCENES,
        )

    def _find_saves(self, record: PathLike | None, replay: PathLike | None) -> None:
        self.saves = Saves(self.scenes, self._user_folder)
        self._subsystems.provide(self.saves)
        if replay is not None:
            self.saves.bring_from(Path(replay))
        if record is not None:
            self.saves.leave_with(Path(record), self._scene if isinstance(self._scene, Path) else None)

    def _compile_scene(self) -> None:
        project, report = self._project, self._project.loader.report
        if isinstance(self._scene, DictionaryDocument):  # today's code made it, so no migration is due
            self._scene.data.setdefault("version", project.library.scope.migrations.version)
        began, others = time.time_ns(), set(project.loader.used)
        self._table = project.compile_scene(self._scene) if self._scene else SpawnTable()
        self._scene_files = stamped(project.loader.used - others, began)
        self._disabled |= project.disabled
        if report.count("error") and "gpu" not in self._disabled:
            check_shaders([project], report)
        report.raise_errors()
        for warning in report:
            self.log.write(Level.WARNING, str(warning), labelled=False)
        project.loader.documents.clear()

    def _make_world(self, width: int | None, height: int | None, title: str | None, game: Game | None) -> None:
        project, content = self._project, self._project.content
        needs = {name: kind.dependencies for name, kind in project.subsystems.items()}
        starting = start_order(needs, disabled=self._disabled, only=self._only)
        self._clock = self._clock or (RealClock() if "window" in starting else None)
        size = _checked_size(*project.size(width, height, WINDOW_SIZE if "window" in starting else HEADLESS_SIZE))
        controls = self._run_inputs.prepare(project, self._folder, windowed="window" in starting, clock=self._clock)
        self.world = World(project.registry, interpolate=self._run_inputs.interpolate)
        self.settings = project.settings
        variables = self.settings.variables
        states = States(self.world, self._subsystems, variables, project.states, project.schedule)
        self._ctx = Context(self.world, self._subsystems, self.settings, self._run_inputs.seed, states)
        self.draw, self.events = self._ctx.draw, self._ctx.events
        self._loop = Loop(project.schedule, self._ctx, self._subsystems, self._run_inputs)
        with game_code(f"making `{project.game.__name__}`"):
            self.game = game or project.game()
        assert project.pipeline is not None
        models = Models(self.world, content, self.log)
        self.audio = Audio(self.world, content.assets)
        self._subsystems.provide(self.audio)  # a game can call it even where it does not start
        self._shaders = Shaders(content.shaders, project.trial_steps, lambda: content.looks)
        rendering = self._rendering = Rendering(content, project.pipeline, self.settings.variables, size)
        self._run_inputs.attach(rendering)
        self.settings.add_check(rendering.id, rendering.check_settings)
        self.ui = Ui(self._ctx, content.assets, lambda: rendering.size)
        self._subsystems.provide(self.ui)
        made: list[Subsystem] = [
            self.audio,
            self.ui,
            self._shaders,
            Window(project.name if title is None else title, size, lambda: bool(project.fullscreen(variables))),
            controls,
            models,
            rendering,
            DebugUi(AppParts(self), self._debug_ui),
            Gameplay(self, self.game),
        ]
        for name, kind in project.subsystems.items():
            with game_code(f"making subsystem `{name}`"):
                subsystem = next((each for each in made if each.id == name), None) or kind()
            subsystem.id = name
            self._subsystems.add(subsystem)
        nodes = models if "models" in starting else None
        self._continuation = Continuation(
            ctx=self._ctx, loop=self._loop, subsystems=self._subsystems, content=content, settle=self._settle
        )
        self.scenes = Scenes(
            library=project.library,
            ctx=self._ctx,
            run=self._continuation,
            models=nodes,
            log=self.log,
            files=self._scene_places,
        )
        self._start = Start(
            scenes=self.scenes,
            continuation=self._continuation,
            loop=self._loop,
            library=project.library,
            game_sets_up=type(self.game).start is not Game.start,
        )
        self._start.spawn(self._table, self._scene if isinstance(self._scene, Path) else None, self._scene_files)
        del self._table

    def _run_startup(self) -> None:
        self._start.run_startup()
        self._loop.start(self._clock)
        del self._start

    def _start_subsystems(self) -> None:
        assets = self._project.content.assets
        for service in (self, self._run_inputs, self.world, self.draw, self.settings, self.scenes, assets):
            self._subsystems.provide(service)
        self._subsystems.start(
            self._run_inputs.configured(self._project.config), disabled=self._disabled, only=self._only
        )
        if self._subsystems.find(Window):  # on the virtual clock, a wait in mid-game is not felt
            load_kernels(self._subsystems.running)

    def _watch_files(self) -> None:
        if (assets := self._subsystems.find(Assets)) and assets.watching:
            self._reloader = Reloader(self, self._origin, assets)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        failures = self._stop()
        if failures and error is None:
            raise failures[0]

    def close(self) -> None:
        """Stops every subsystem, then raises the first error that stopping one gave. The world can still be read."""
        self.__exit__(None, None, None)

    def _stop(self) -> list[Exception]:
        self._closed = True
        self._project.code.activate()
        self._apply_waiting_commands()
        failures = self._subsystems.shutdown()
        if self._preferences:
            self._preferences.flush()
        self._user_folder.close()
        self._run_inputs.close()
        return failures

    def get(self, kind: type[T]) -> T:
        """A running subsystem, by its class."""
        return self._subsystems.get(kind)

    @property
    def input(self) -> Input:
        return self._ctx.input

    @property
    def random(self) -> "np.random.Generator":
        return self._ctx.random

    @property
    def replaying(self) -> bool:
        """Whether frames of a replay remain."""
        return self._run_inputs.replaying

    @property
    def state(self) -> str:
        """What `state` is in `when` expressions."""
        return self._ctx.state

    @state.setter
    def state(self, state: str) -> None:
        self._ctx.state = state

    @property
    def paused(self) -> bool:
        """Whether this is a state in which no ticks run."""
        return self._ctx.paused

    @property
    def frames(self) -> int:
        return self._loop.frames

    @property
    def ticks(self) -> int:
        return self._ctx.tick

    def run_frame(self) -> None:
        if self._closed:
            raise SubsystemError("the App has been closed")
        self._project.code.activate()
        if self._reloader:
            self._reloader.poll()
        self._restarts.run_requested()
        try:
            self._in_frame = True
            self._loop.run_frame()
        except CinderError as error:
            if not (self._reloader and self._reloader.halt(error)):
                self._apply_waiting_commands()
                raise
        finally:
            self._in_frame = False
        if self.profiler.enabled:
            profile_frame(self._subsystems, len(self.world))
        if self._preferences:
            self._preferences.poll()

    def _apply_waiting_commands(self) -> None:
        """A system that raised takes no other's commands or saves with it, though its stage may never end."""
        try:
            self._ctx.commands.apply()
        except CinderError as error:
            self.log.error(str(error))

    def run(self, frames: int | None = None) -> None:
        """Runs so many frames, or until `quit` is called, the window is closed or the replay ends.

        If the game then still stands paused for an exception, that is raised.
        """
        last = None if frames is None else self.frames + frames
        window, rendering = self._subsystems.find(Window), self._subsystems.find(Rendering)
        while not (self._ctx.quitting or self._run_inputs.ended) and (last is None or self.frames < last):
            self.run_frame()
            if window and not self.replaying and (rendering is None or min(window.size) == 0):  # no display to wait for
                time.sleep(TICK)
        self._ctx.quitting = False
        if self._reloader and self._reloader.error:
            raise self._reloader.error

    def step(self, frames: int = 1) -> None:
        """As `run`, but draws nothing."""
        was, self._rendering.skipping = self._rendering.skipping, True
        try:
            self.run(frames)
        finally:
            self._rendering.skipping = was

    def render(self) -> Array:
        """Draws the world as it is, with no time passing, and returns it as `read_frame` does."""
        rendering = self.get(Rendering)
        self._settle()
        rendering.draw(self._ctx.time, 0.0)
        return self.read_frame()

    def add_system(self, function: Callable[..., Any], *, name: str | None = None, **keys: Any) -> None:
        """Takes the keys of a schedule's entry. A `startup` system runs now. A fault raises `ManifestError`."""
        if self._closed or self._loop.in_frame:
            raise SubsystemError("a system can be added only between the frames of an open App")
        system = AddedSystem(name or _unused_name(function, self._loop.system_names), function, keys)
        added, report = [*self._added_systems, system], Report()
        self._project = with_systems(self._project, added, self.world.registry, report)
        self._added_systems = added
        self._loop.use(self._project.schedule)
        self._ctx.states.use(self._project.states, self._project.schedule)
        self._loop.run_if_starting(system.name)

    def restart(self, subsystem: str) -> None:
        """Stops the subsystem with this id and those that depend on it, and starts them again.

        During a frame, it happens before the next. Raises `SubsystemError` for one that cannot be restarted.
        """
        if self._closed:
            raise SubsystemError("the App has been closed")
        if refusal := self._restart_refusal(subsystem):
            raise SubsystemError(refusal)
        (self._restarts.request if self._in_frame else self._restarts.restart)(subsystem)

    def _restart_refusal(self, subsystem: str) -> str | None:
        return self._subsystems.refusal(subsystem)

    def quit(self) -> None:
        """Ends `run` after this frame."""
        self._ctx.quit()

    def resize(self, width: int, height: int) -> None:
        """Resizes the window, or the headless frame. Nothing is drawn while a headless frame has no area."""
        if window := self._subsystems.find(Window):
            window.resize(*_checked_size(width, height))
        else:
            self._rendering.headless_size = _checked_size(width, height, least=0)

    def read_frame(self, resource: str | None = None) -> Array:
        """The last frame as (height, width, 4) uint8 sRGB, or a resource of the pipeline as float32 or uint32."""
        rendering = self.get(Rendering)
        if rendering.renderer.picture is None:
            self._settle()
            rendering.draw(self._ctx.time, self._ctx.dt)
        if rendering.renderer.picture is None:
            raise GpuError("nothing has been drawn, since the frame has had no area")
        renderer = rendering.renderer
        return renderer.read_picture(rendering.covered) if resource is None else renderer.read(resource)

    def save(self, path: PathLike) -> None:
        """Writes the world as a scene, in TOML, YAML or binary by the name's ending."""
        check_output(Path(path), SAVE)
        self._settle()
        self.scenes.save_to(Path(path))

    def stats(self) -> dict[str, Any]:
        """What `--stats` writes."""
        self._settle()
        counts = {"frames": self.frames, "ticks": self.ticks, "entities": len(self.world)}
        fingerprint = {"state_hash": state_hash(self.world, self._project.content)}
        return counts | fingerprint | run_stats(self._loop, self._subsystems.find(Rendering))

    def _settle(self) -> None:
        """Does what the end of a frame would have done for changes made since the last."""
        self.world.flush()
        self._ctx.randomness.store()
        self._ctx.states.store()
        self.audio.settle_sources()
        if models := self._subsystems.find(Models):
            models.sync()
        if animation := self._subsystems.find(Animation):
            animation.start_new()
        self.world.transforms.update_shown()


def _unused_name(function: object, taken: Collection[str]) -> str:
    stem = getattr(function, "__name__", type(function).__name__).strip("<>")
    return next(name for number in count(1) if (name := stem + f"_{number}" * (number > 1)) not in taken)


def _checked_size(width: int, height: int, least: int = 1) -> tuple[int, int]:
    if not (least <= min(width, height) and max(width, height) <= MAX_TEXTURE_SIDE):
        raise PlatformError(f"the frame cannot be {width} by {height}; each side is {least} to {MAX_TEXTURE_SIDE}")
    return operator.index(width), operator.index(height)
