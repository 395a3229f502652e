"""A simulation: a world, its schedule and its plug-ins' state. It needs no GPU, window or file watcher."""

from collections.abc import Collection, Sequence
from pathlib import Path

from cinder.assets.watching import Stamps
from cinder.core.clock import Clock
from cinder.core.errors import CinderError, SubsystemError
from cinder.core.subsystems import Subsystem, SubsystemRegistry
from cinder.ecs.schedule import JobGraph
from cinder.ecs.world import World
from cinder.manifest.diagnostics import Report
from cinder.project.added_systems import AddedSystem, schedule_with
from cinder.project.plans import Project
from cinder.project.workspace import Workspace
from cinder.scene.models import Models
from cinder.scene.scene_files import SceneFiles
from cinder.scene.scenes import Scenes
from cinder.scene.table import SpawnTable
from cinder.simulation.context import SimulationContext
from cinder.simulation.continuation import Continuation
from cinder.simulation.game_reset import GameReset
from cinder.simulation.live_values import GameValues
from cinder.simulation.loop import Loop
from cinder.simulation.plugins_in_use import PluginsInUse
from cinder.simulation.randomness import Randomness
from cinder.simulation.restarts import Restarts
from cinder.simulation.run_inputs import RunInputs
from cinder.simulation.start import Start
from cinder.simulation.states import States
from cinder.simulation.tools import ToolBox


class Simulation:
    """It is made, given its first scene with `spawn`, started with `start` and `run_startup`, and then stepped."""

    def __init__(
        self,
        workspace: Workspace,
        subsystems: SubsystemRegistry,
        *,
        run_inputs: RunInputs,
        scene_files: SceneFiles,
        context_class: type[SimulationContext] = SimulationContext,
        has_models: bool = True,
    ) -> None:
        project, variables, log = workspace.project, workspace.variables, subsystems.log
        self.workspace, self.subsystems, self.run_inputs = workspace, subsystems, run_inputs
        self.schedule: JobGraph = project.schedule
        """The project's, with the systems that a program has added."""
        self.added_systems: list[AddedSystem] = []
        self.closed = False
        self.is_busy = True
        """Whether it is starting, or in a frame."""
        self.plugins = PluginsInUse(workspace, subsystems)
        self.tools = ToolBox(workspace, subsystems, self.plugins)
        subsystems.provide(self.tools)
        self.world = World(project.registry, interpolate=run_inputs.interpolate)
        self.world.finite.report, self.world.warn, self.world.on_use = log.error, log.warning, self.plugins.use_class
        subsystems.provide(run_inputs.rate)
        self.states = States(self.world, subsystems, variables, project.states, project.schedule)
        self.ctx = context_class(
            self.world,
            subsystems,
            settings=workspace.settings,
            randomness=Randomness(self.world, run_inputs.seed),
            states=self.states,
            subsystem_called=self.plugins.subsystem,
        )
        self.ctx.events.waiting_ticks = run_inputs.rate.waiting_ticks
        self.loop = Loop(project.schedule, self.ctx, variables=variables, run_inputs=run_inputs)
        self.restarts = Restarts(subsystems, self.states, settle=self.settle)
        self.models = Models(self.world, workspace.content, log)
        self.continuation = Continuation(
            ctx=self.ctx, loop=self.loop, plugins=self.plugins, content=workspace.content, settle=self.settle
        )
        self.scenes = Scenes(
            library=workspace.library,
            ctx=self.ctx,
            run=self.continuation,
            models=self.models if has_models else None,
            log=log,
            files=scene_files,
        )
        self._start: Start | None = None
        content, own = workspace.content, (self, self.world, self.ctx, self.ctx.draw, self.scenes, run_inputs)
        for service in (*own, workspace.settings, workspace.tables, variables, content, content.assets):
            subsystems.provide(service)
        subsystems.provide(GameValues(self.ctx))

    @property
    def project(self) -> Project:
        return self.workspace.project

    # Starting and stopping

    def spawn(
        self, table: SpawnTable, *, path: Path | None, files: Stamps, made: Sequence[Subsystem], game_sets_up: bool
    ) -> None:
        """`made` has the subsystems that take arguments."""
        self.subsystems.provide(GameReset(self.loop, self.ctx, run_inputs=self.run_inputs, first_scene=path))
        self.plugins.begin({each.id: each for each in [*made, self.models]})
        self._start = Start(
            scenes=self.scenes,
            continuation=self.continuation,
            loop=self.loop,
            library=self.workspace.library,
            game_sets_up=game_sets_up,
        )
        self._start.spawn(table, path, files)

    def start(self, *, disabled: Collection[str], only: Collection[str] | None) -> None:
        self.plugins.use_loaded()
        self.subsystems.start(self.subsystems.config, disabled=disabled, only=only)

    def run_startup(self, clock: Clock | None) -> None:
        assert self._start is not None
        self._start.run_startup()
        self.loop.start(clock)
        self._start, self.is_busy = None, False

    def close(self) -> list[Exception]:
        """Returns the errors that stopping subsystems gave."""
        self.closed = True
        self.project.code.activate()
        self.apply_waiting_commands()
        return self.subsystems.shutdown()

    # Running

    def check_open(self) -> None:
        if self.closed:
            raise SubsystemError("the App has been closed")
        self.project.code.activate()

    def run_frame(self) -> None:
        self.restarts.run_requested()
        self.is_busy = True
        try:
            self.loop.run_frame()
        finally:
            self.is_busy = False

    def apply_waiting_commands(self) -> None:
        """A system that raised takes no other's commands or saves with it, though its stage may never end."""
        try:
            self.ctx.commands.apply()
        except CinderError as error:
            self.subsystems.log.error(str(error))

    def settle(self) -> None:
        """Does what the end of a frame would have done for changes made since the last."""
        self.world.flush()
        self.ctx.randomness.store()
        self.states.store()
        self.subsystems.call("settle_world")
        self.world.transforms.update_shown()

    def restart(self, subsystem: str) -> None:
        """During a frame, it happens before the next."""
        self.check_open()
        self.plugins.subsystem(subsystem)
        if refusal := self.subsystems.refusal(subsystem):
            raise SubsystemError(refusal)
        (self.restarts.request if self.is_busy else self.restarts.restart)(subsystem)

    # Changing its plans

    def add_system(self, system: AddedSystem) -> None:
        """A `startup` system runs now. A fault raises `ManifestError`."""
        if self.closed or self.loop.in_frame:
            raise SubsystemError("a system can be added only between the frames of an open App")
        added = [*self.added_systems, system]
        schedule = schedule_with(self.project, added, self.world.registry, Report())
        self.added_systems = added
        self.use_schedule(schedule)
        self.loop.run_if_starting(system.name)

    def use_schedule(self, schedule: JobGraph) -> None:
        self.schedule = schedule
        self.plugins.use_loaded()
        self.loop.use(schedule)
        self.states.use(self.project.states, schedule)
