"""The App: it joins a project, a simulation and a display, and owns them."""

import os
import time
from collections.abc import Callable, Collection, Mapping
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, SupportsIndex, TypeVar, Unpack, cast

import numpy as np

from cinder.app.context import Context
from cinder.app.display import Display, checked_size
from cinder.app.engine import ENGINE
from cinder.app.game import Game, GamePlan, Gameplay
from cinder.app.opening import GivenScene
from cinder.app.output_files import as_png
from cinder.app.reloading.project import ProjectReload
from cinder.app.reloading.reloader import Reloader
from cinder.app.stats import profile_frame, run_stats
from cinder.app.user_files import UserFiles
from cinder.assets.subsystem import Assets
from cinder.core.arrays import Array
from cinder.core.clock import USUAL_TICK_RATE, Clock, RealClock
from cinder.core.collector import starting_an_app
from cinder.core.errors import CinderError
from cinder.core.init_graph import InitGraph
from cinder.core.kernel_crew import CREW
from cinder.core.log import Level, Log
from cinder.core.outputs import check_output
from cinder.core.profile import Profiler
from cinder.core.subsystems import SubsystemRegistry, game_code, start_order
from cinder.core.tracy import load_tracy
from cinder.ecs.events import Events
from cinder.ecs.fields import Field
from cinder.ecs.world import World
from cinder.input.subsystem import Input
from cinder.manifest.document import Document
from cinder.manifest.settings import Settings
from cinder.platform.screen import Screen
from cinder.platform.window import Window
from cinder.project.added_systems import AddedSystem
from cinder.project.first_scene import CompiledScene
from cinder.project.foresight import kernel_modules, load_kernels, load_likely_plugins
from cinder.project.origin import PathLike
from cinder.project.plans import WINDOW_SIZE
from cinder.project.scene_settings import SceneCheck
from cinder.render.rendering import KERNELS, Rendering
from cinder.render.view import View, view_of
from cinder.scene.debug_draw import DebugDraw
from cinder.scene.save_files import SAVE
from cinder.scene.scene_files import SceneFiles
from cinder.scene.scenes import Scenes
from cinder.scene.state_hash import state_hash
from cinder.scene.tables.table import Table
from cinder.simulation.run_inputs import RunInputs
from cinder.simulation.saves import Saves
from cinder.simulation.simulation import Simulation
from cinder.simulation.snapshots import Snapshot, restore_snapshot, take_snapshot
from cinder.simulation.tools import switched_off

if TYPE_CHECKING:
    import cinder

T = TypeVar("T")

HEADLESS_SIZE = (960, 540)


class App:
    """A running game. It compiles a scene and its project, and starts them. Use it in a `with` block, or call `close`.

    `scene` is a path, a dictionary, the result of `compile_scene`, or nothing for an empty world. Most other arguments
    are the flags of `cinder play`. `overrides` is `--set`, as in `{"settings.fog": False}`.

    `game` replaces the project's `Game`. `subsystems` starts only those ids and what they need. `clock` replaces the
    App's clock, and `bindings` the user's file of changed bindings. `verbose` prints progress as well as warnings.
    `debug_ui` is False for no overlay; True, or the names of panels, starts with the overlay shown. With
    `read_only_project`, as in a packed game, `scenes.save` writes to the user's folder.

    Faults in content raise `ManifestError`.
    """

    world: World
    """The entities and resources."""
    scenes: Scenes
    """Loads, adds and unloads scenes."""
    saves: Saves
    """Writes and loads saved games by name."""
    settings: Settings
    """The game's settings, by dotted name. They can be set."""
    events: Events
    """Sends and reads events."""
    draw: DebugDraw
    """Draws lines and shapes for debugging."""
    game: Game
    """The running `Game`."""

    def __init__(
        self,
        scene: PathLike | Mapping[str, Any] | CompiledScene | Document | None = None,
        *,
        headless: bool = False,
        width: int | None = None,
        height: int | None = None,
        title: str | None = None,
        render: bool = True,
        audio: bool = True,
        debug_ui: bool | Collection[str] | None = None,
        edit: bool = False,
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
        given = GivenScene(scene, project=project, pipeline=pipeline, overrides=overrides)
        self.log = Log(Level.INFO if verbose else Level.WARNING)
        """The log, as `ctx.log`."""
        self.profiler = Profiler(profile) if tracy is None else Profiler(True, tracy=load_tracy(tracy))
        """Times your own zones, and graphs your own counters."""
        self._subsystems = SubsystemRegistry(self.log, self.profiler)
        self._reloader: Reloader | None = None
        self._disabled = {"window"} if headless else set()
        self._disabled |= set() if render else {"window", "gpu"}
        self._tools = {"debug_ui": debug_ui, "edit": edit or None}
        self._only = subsystems
        self._clock = clock
        self._run_inputs = RunInputs(
            given.source,
            given.overrides,
            builtin=ENGINE.builtin,
            record=record,
            replay=replay,
            speed=replay_speed,
            verify=verify,
            seed=seed,
            bindings=bindings,
        )

        def read_project() -> None:
            self._first = given.open(self._run_inputs.overrides, without=() if audio else ["audio"])
            self._workspace = self._first.workspace
            self._disabled |= self._workspace.project.disabled | (set() if audio else {"audio"})

        def read_settings() -> None:
            windowed = "window" not in self._disabled and "window" in (self._only or ["window"])
            self._user = UserFiles(self._workspace, given=user_folder, windowed=windowed, record=record, replay=replay)
            self._user.read_settings(list(self._run_inputs.overrides), self.log)
            self._run_inputs.restore_settings(self._workspace.settings, self.log)
            self._workspace.settings.add_check("scenes", SceneCheck(self._workspace, self._first.source))

        def make_world() -> None:
            scene_files = self._user.scene_files(read_only_project=read_only_project)
            self._make_world(scene_files, width=width, height=height, title=title, game=game)

        graph = InitGraph()
        graph.add("ReadProject", read_project)
        graph.add("ReadSettings", read_settings, after=["ReadProject"])
        graph.add("CompileScene", self._compile_scene, after=["ReadSettings"])
        graph.add("MakeWorld", make_world, after=["CompileScene"])
        graph.add("FindSaves", self._find_saves, after=["MakeWorld"])
        graph.add("StartSubsystems", self._start_subsystems, after=["FindSaves"])
        graph.add("WatchFiles", self._watch_files, after=["StartSubsystems"])
        graph.add("RunStartup", lambda: self.simulation.run_startup(self._clock), after=["StartSubsystems"])
        graph.add("OpenTools", self._open_tools, after=["WatchFiles", "RunStartup"])
        try:
            with starting_an_app():
                graph.run(self._subsystems.profiler)
        except BaseException:
            self._run_inputs.close()
            self._subsystems.shutdown()
            raise

    def _compile_scene(self) -> None:
        self._table, self._scene_files = self._first.compile(self.log, may_draw="gpu" not in self._disabled)

    def _make_world(
        self, scene_files: SceneFiles, *, width: int | None, height: int | None, title: str | None, game: Game | None
    ) -> None:
        workspace, project = self._workspace, self._workspace.project
        self._disabled |= switched_off(self._tools, project.plugins.builtin)
        for id in self._only or ():
            project.plugins.owner_of_subsystem(id)
        needs = {name: kind.dependencies for name, kind in project.subsystems.items()}
        starting = start_order(needs, disabled=self._disabled, only=self._only)
        windowed = "window" in starting
        if windowed:
            load_likely_plugins(project, has_folder=self._first.origin.path is not None)
        self._clock = self._clock or (RealClock() if windowed else None)
        screen = Screen(checked_size(*project.size(width, height, WINDOW_SIZE if windowed else HEADLESS_SIZE)))
        controls = self._run_inputs.prepare(
            workspace, screen, folder=self._user.path, windowed=windowed, clock=self._clock
        )
        simulation = self.simulation = Simulation(
            workspace,
            self._subsystems,
            run_inputs=self._run_inputs,
            scene_files=scene_files,
            context_class=Context,
            has_models="models" in starting,
        )
        self.display = Display(simulation, screen, title=project.name if title is None else title)
        self._ctx, self.world, self.scenes = simulation.ctx, simulation.world, simulation.scenes
        self.settings, self.draw, self.events = workspace.settings, self._ctx.draw, self._ctx.events
        game_class = workspace.content.plan(GamePlan).kind
        with game_code(f"making `{game_class.__name__}`"):
            self.game = game or game_class()
        for service in (self, screen, self._user.folder):
            self._subsystems.provide(service)
        self._subsystems.config = self._run_inputs.configured(project.config)
        simulation.spawn(
            self._table,
            path=self._first.path,
            files=self._scene_files,
            made=[controls, *self.display.subsystems, Gameplay(self, self.game)],
            game_sets_up=type(self.game).start is not Game.start,
        )
        del self._table

    def _find_saves(self) -> None:
        self.saves = self._user.saves(self.scenes, self._first.path)
        self._subsystems.provide(self.saves)

    def _start_subsystems(self) -> None:
        modules = kernel_modules(self._workspace.project)
        CREW.expect([*modules[:1], *KERNELS * ("gpu" not in self._disabled), *modules[1:]])
        self.simulation.start(disabled=self._disabled, only=self._only)
        if self._subsystems.find(Window):
            load_kernels(self._workspace.project)

    def _watch_files(self) -> None:
        if (assets := self._subsystems.find(Assets)) and assets.watching:
            project = ProjectReload(
                self.simulation, self.display, origin=self._first.origin, preferences=self._user.preferences
            )
            self._reloader = Reloader(self.simulation, project, assets)

    def _open_tools(self) -> None:
        self.simulation.tools.begin(self._tools, disabled=self._disabled, user_folder=self._user.path)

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
        failures = self.simulation.close()
        self._user.close()
        self._run_inputs.close()
        return failures

    def get(self, kind: type[T]) -> T:
        """Returns a running subsystem, by its class."""
        return self._subsystems.get(kind)

    @property
    def input(self) -> Input:
        """Reads actions, and injects controls as a device would."""
        return self._ctx.input

    @property
    def audio(self) -> "cinder.Audio":
        """Plays sounds and music."""
        return cast(Context, self._ctx).audio

    @property
    def ui(self) -> "cinder.Ui":
        """The game's HUD and menus."""
        return cast(Context, self._ctx).ui

    @property
    def random(self) -> "np.random.Generator":
        """A seeded numpy `Generator`. Replays repeat its numbers, and saves continue them."""
        return self._ctx.random

    @property
    def replaying(self) -> bool:
        """Whether frames of a replay remain."""
        return self._run_inputs.replaying

    @property
    def state(self) -> str:
        """The game's state, such as "playing". Set it to change state."""
        return self._ctx.state

    @state.setter
    def state(self, state: str) -> None:
        self._ctx.state = state

    @property
    def time_scale(self) -> float:
        """How fast the game runs: 0.25 is slow motion. It can be set."""
        return self._ctx.time_scale

    @time_scale.setter
    def time_scale(self, scale: float) -> None:
        self._ctx.time_scale = scale

    def scale_time(self, scale: float, *, seconds: float) -> None:
        """Sets `time_scale` for so many real seconds, as `Context.scale_time` does."""
        self._ctx.scale_time(scale, seconds=seconds)

    def translate(self, text: str, plural: str | None = None, count: float | None = None, **values: object) -> str:
        """Returns a message in the player's language, as `Context.translate` does."""
        return self._ctx.translate(text, plural, count, **values)

    def cut_to(self, camera: str | SupportsIndex, *, blend: float = 0.0) -> None:
        """Makes another camera active, as `Context.cut_to` does."""
        cast(Context, self._ctx).cut_to(camera, blend=blend)

    def tween(self, entities: "cinder.Tweened", field: Field, **how: "Unpack[cinder.TweenOptions]") -> "cinder.Tween":
        """Moves a field to a value over time, as `Context.tween` does."""
        return cast(Context, self._ctx).tween(entities, field, **how)

    @property
    def paused(self) -> bool:
        """Whether the game is in a state in which no ticks run."""
        return self._ctx.paused

    @property
    def frames(self) -> int:
        """The number of frames that this App has run."""
        return self.simulation.loop.frames

    @property
    def ticks(self) -> int:
        """The number of ticks that the game has finished. Loading a save brings back the save's count."""
        return self._ctx.tick

    def run_frame(self) -> None:
        """Runs one frame: it reads input, runs the ticks that are due and the frame's systems, and draws."""
        self.simulation.check_open()
        if self._reloader:
            self._reloader.poll()
        try:
            self.simulation.run_frame()
        except CinderError as error:
            if not (self._reloader and self._reloader.halt(error)):
                self.simulation.apply_waiting_commands()
                raise
        if self.profiler.enabled:
            profile_frame(self._subsystems, len(self.world))
        if self._user.preferences:
            self._user.preferences.poll()

    def run(self, frames: int | None = None) -> None:
        """Runs so many frames, or until `quit` is called, the window is closed or the replay ends.

        If the run ends while an exception has the game paused, this raises that exception.
        """
        last = None if frames is None else self.frames + frames
        window, rendering = self._subsystems.find(Window), self._subsystems.find(Rendering)
        while not (self._ctx.quitting or self._run_inputs.ended) and (last is None or self.frames < last):
            self.run_frame()
            if self.display.after_frame:
                self.display.after_frame()
            if window and not self.replaying and (rendering is None or min(window.size) == 0):  # no display to wait for
                time.sleep(1 / USUAL_TICK_RATE)
        self._ctx.quitting = False
        if self._reloader and self._reloader.error:
            raise self._reloader.error

    def step(self, frames: int = 1) -> None:
        """Runs so many frames, and draws none of them."""
        was, self.display.rendering.skipping = self.display.rendering.skipping, True
        try:
            self.run(frames)
        finally:
            self.display.rendering.skipping = was

    def render(self) -> Array:
        """Draws the world as it is, with no time passing, and returns it as `read_frame` does."""
        return self.display.render()

    def _repr_png_(self) -> bytes | None:
        """A notebook shows the world as it is."""
        if self.simulation.closed or self._subsystems.find(Rendering) is None or 0 in self.display.rendering.size:
            return None
        return as_png(self.render()[..., :3])

    def snapshot(self) -> Snapshot:
        """Returns a copy of the whole game, in memory, for `restore`. Call it between frames."""
        return take_snapshot(self.simulation)

    def restore(self, snapshot: Snapshot) -> None:
        """Goes back to a snapshot of this App, or of another of the same project. Raises `SnapshotError`."""
        restore_snapshot(self.simulation, snapshot)

    def add_system(self, function: Callable[..., Any], *, name: str | None = None, **keys: Any) -> None:
        """Adds a function to the schedule. Call it between frames.

        The keywords are those of a schedule's entry, such as `stage` and `query`. A `startup` system runs at once. A
        fault raises `ManifestError`.
        """
        name = name or _unused_name(function, self.simulation.loop.system_names)
        self.simulation.add_system(AddedSystem(name, function, keys))

    def restart(self, subsystem: str) -> None:
        """Stops the subsystem with this id and those that depend on it, and starts them again.

        A call during a frame takes effect before the next. Raises `SubsystemError` if one cannot be restarted.
        """
        self.simulation.restart(subsystem)

    def quit(self) -> None:
        """Ends `run` after this frame."""
        self._ctx.quit()

    def resize(self, width: int, height: int) -> None:
        """Resizes the window, or the headless frame. Nothing is drawn while a headless frame has no area."""
        self.display.resize(width, height)

    def read_frame(self, resource: str | None = None, *, camera: str | SupportsIndex | None = None) -> Array:
        """Returns the last frame as (height, width, 4) uint8 sRGB, or a pipeline's resource as float32 or uint32.

        Give `camera`, an entity or its name, to read only what that camera has drawn.
        """
        return self.display.read_frame(resource, None if camera is None else self.world.entity(camera).id)

    def view(self, camera: str | SupportsIndex | None = None) -> View:
        """Returns a `View`, which converts between pixels and the world. The default is the main camera's."""
        return view_of(self.world, self.display.rendering.size, camera)

    def table(self, path: PathLike) -> Table[Any]:
        """Returns a table, as its file is now. The path is relative to the project."""
        return self._workspace.tables.get(os.fspath(path), self.log)

    def write_resource(self, resource: str, values: Any) -> None:
        """Puts an array into a `keep` resource of the pipeline, for the next frame. Raises `GpuError`."""
        self.display.rendering.write_resource(resource, values)

    def save(self, path: PathLike) -> None:
        """Writes the world as a scene, in TOML, YAML or binary by the name's ending."""
        check_output(Path(path), SAVE)
        self.simulation.settle()
        self.scenes.save_to(Path(path))

    def stats(self) -> dict[str, Any]:
        """Returns the run's counts and timings, as `--stats` writes them."""
        self.simulation.settle()
        counts = {"frames": self.frames, "ticks": self.ticks, "entities": len(self.world)}
        fingerprint = {"state_hash": state_hash(self.world, self._workspace.content)}
        return counts | fingerprint | run_stats(self.simulation.loop, self._subsystems.find(Rendering))


def _unused_name(function: object, taken: Collection[str]) -> str:
    stem = getattr(function, "__name__", type(function).__name__).strip("<>")
    return next(name for number in count(1) if (name := stem + f"_{number}" * (number > 1)) not in taken)
