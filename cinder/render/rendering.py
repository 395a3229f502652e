"""The render subsystem: it hands the world to the renderer, and the picture to the window."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, Any

from cinder.assets.subsystem import Assets, Stager
from cinder.core.arrays import Array
from cinder.core.errors import GpuError
from cinder.core.subsystems import Service, SubsystemContext
from cinder.ecs.context import SystemContext
from cinder.ecs.terms import Access
from cinder.ecs.world import World
from cinder.gfx.subsystem import Gpu
from cinder.manifest.settings import SETTINGS_PREFIX, Settings
from cinder.platform.screen import Screen
from cinder.platform.window import Window
from cinder.render.execute.inputs import FrameInput, Poses
from cinder.render.execute.views import CameraView
from cinder.render.extract.appearances import Appearances
from cinder.render.extract.cameras import Cameras, Watch
from cinder.render.extract.drawables import Drawables
from cinder.render.extract.extractor import PluginDrawing, Viewing
from cinder.render.extract.forms import FormedMeshes
from cinder.render.extract.given import GivenValues
from cinder.render.extract.lights import Lights
from cinder.render.extract.running import Extractors
from cinder.render.extract.selections import Selections
from cinder.render.extract.staging import Staging
from cinder.render.filling import fitted, writable_resource
from cinder.render.graph.choices import size_variables, spec_of
from cinder.render.graph.pipeline import FromPlugin, Pipeline
from cinder.render.graph.trials import PlanTrials
from cinder.render.subsystem import Shaders
from cinder.scene.content import Content
from cinder.scene.debug_draw import DebugDraw
from cinder.scene.models import Models

if TYPE_CHECKING:
    from cinder.gfx.resources import Texture
    from cinder.render.execute.programs import Programs
    from cinder.render.execute.renderer import Renderer

KERNELS = ("cinder.render.execute.order_kernels", "cinder.gfx.encoding")


class Rendering(Service):
    id = "render"
    dependencies = ("shaders",)
    start_rank = 1
    renderer: "Renderer"
    viewpoint: Callable[[tuple[int, int]], CameraView] | None = None
    """The editor's camera for a frame of this size. It takes the place of the scene's own."""
    cover: "Callable[[Texture, float], Texture] | None" = None
    """Given the finished picture and `dt`, it returns a copy with the debug overlay, or the picture itself."""
    covered: "Texture | None" = None
    """What `cover` last returned."""
    skipping = False
    """Whether frames go undrawn."""

    def __init__(
        self,
        content: Content,
        pipeline: Pipeline,
        variables: Mapping[str, Any],
        screen: Screen,
        *,
        drawings: Callable[[], Sequence[PluginDrawing]],
        wake: Callable[[str], object],
    ):
        self._screen = screen
        self._drawings, self._wake = drawings, wake
        self._content = content
        self.pipeline = pipeline
        self._variables = variables
        self._window: Window | None = None
        self._programs: Programs | None = None
        self._trials = PlanTrials()
        self._placers = count(1)

    def init(self, context: SubsystemContext) -> None:
        from cinder.gfx.swapchain import Swapchain
        from cinder.render.execute.renderer import Renderer

        world, content, log = context.get(World), self._content, context.log
        self._world, self._device, self._lines = world, context.get(Gpu).device, context.get(DebugDraw)
        self._window = context.find(Window)
        self._swapchain = self._window and Swapchain(self._device, self._window)
        programs = context.get(Shaders).programs
        self.renderer = Renderer(self._device, programs, self.pipeline, self._variables, context.profiler)
        if not self._window:
            self.renderer.gpu_scene.timers.start()
        self._appearances = Appearances(world)
        self._selections = Selections(world, self._appearances)
        instances, models = self.renderer.gpu_scene.instances, context.find(Models)
        self._drawables = Drawables(
            world, instances, models=models, appearances=self._appearances, content=content, log=log
        )
        self.given = GivenValues(world, content.assets, self._drawables.meshes, log)
        self._lights, self._cameras = Lights(world, content, log), Cameras(world, content, log)
        self.extractors = Extractors(self._drawings, context, self._device, wake=self._wake)
        self._staging, self._streamer = Staging(self.renderer, content.assets), context.find(Assets)
        self._departures, self._scene = 0, -1
        if self._streamer:
            self._streamer.stager = self._staging
        self._programs = programs
        self._settings = context.get(Settings)
        self._settings.add_check(self.id, self.check_settings)  # now with the device, and the window's size

    @property
    def size(self) -> tuple[int, int]:
        return self._screen.size

    def check_settings(self, changes: Mapping[str, Any]) -> str:
        """Why the pipeline cannot take these settings, or "". Without rendering, only its shaders go unchecked."""
        variables = {SETTINGS_PREFIX + name: value for name, value in changes.items()}
        if variables.keys().isdisjoint(self.pipeline.variables):
            return ""
        now = {**self._variables, **self.pipeline.scene, **size_variables(*(max(side, 1) for side in self.size))}
        return self._trials.new_fault(self.pipeline, now, now | variables, self._programs)

    def formed_meshes(self) -> FormedMeshes:
        """For an extractor's `init`. It removes what it has added when it shuts down."""
        return FormedMeshes(self._drawables, next(self._placers))

    def write_resource(self, name: str, values: Any) -> None:
        """Without rendering, the values are only checked. Raises `GpuError`."""
        renderer: Renderer | None = vars(self).get("renderer")
        pipeline, resource = writable_resource(renderer.pipelines if renderer else [self.pipeline], name)
        size = camera.size if renderer and (camera := renderer.main_camera) else (max(side, 1) for side in self.size)
        spec = spec_of(
            resource, {**self._variables, **pipeline.scene, **pipeline.own_settings, **size_variables(*size)}
        )
        stored = fitted(name, values, spec, refuses_nan=True)
        if renderer:
            renderer.gpu_scene.fills.write(name, stored, spec)

    def draw(
        self, time: float, dt: float, *, is_live: bool = False, is_exact: bool = False, watches: tuple[Watch, ...] = ()
    ) -> None:
        """Does nothing while the frame has no area. A frame that `is_live` is one of many that a player watches, and
        any other steps nothing."""
        world, renderer, size = self._world, self.renderer, self.size
        if watches:
            size = max(each.size[0] for each in watches), max(each.size[1] for each in watches)
        if min(size) == 0:
            return
        self._drawables.sync(renderer.index + 1)
        shown, end = world.transforms.shown, world.directory.end
        poses = Poses(
            shown.values[:end], shown.stamps[:end], shown.blocks, shown.last_changed, world.transforms.has_mirrors
        )
        cameras = self._cameras.watched(watches) if watches else self._cameras.current(size)
        lighting = self._lights.current(self._appearances.hidden)
        if self.viewpoint:
            cameras = (*(camera for camera in cameras if camera.to_texture), self.viewpoint(size))
        viewing = Viewing(cameras, self._lod_error, partial(self._unseen_by, cameras), self.viewpoint is None)
        extracted = self.extractors.extract(size=size, time=time, viewing=viewing)
        frame = FrameInput(
            size=size,
            time=time,
            dt=dt,
            poses=poses,
            cameras=cameras,
            lighting=lighting,
            lines=self._lines.vertices(),
            select=self._selections.select,
            bit_of=self._selections.bit_of,
            given=self._value_of,
            extracted=extracted,
            can_lag=is_live and self._window is not None and self._scene == world.replacements,
            advances=is_live,
            is_exact=is_exact,
        )
        self._scene = world.replacements
        renderer.draw(frame)
        if self._departures != self._content.assets.departures or self._drawables.has_leftovers:
            self._departures = self._content.assets.departures
            self._drawables.forget_unused({*self.given.references.values()})
            self._staging.sweep()
        if self.cover and renderer.picture:
            system = world.running_system  # drawing only reads, but a tool over the picture edits the world
            self._settings.changed_by_tool, world.running_system = True, system and (system[0], Access(exclusive=True))
            try:
                self.covered = self.cover(renderer.picture, dt)
            finally:
                self._settings.changed_by_tool, world.running_system = False, system
        if self._swapchain and renderer.picture:
            with renderer.gpu_scene.profiler.zone("Render::Present"):
                self._swapchain.present(self.covered or renderer.picture, renderer.gpu_scene.blitter)

    def _value_of(self, source: Any) -> Any:
        return self.extractors.supply(source) if isinstance(source, FromPlugin) else self.given.value_of(source)

    def _lod_error(self) -> float:
        return float(self.pipeline.lod_error({**self._variables, **self.pipeline.scene, **size_variables(*self.size)}))

    def _unseen_by(self, cameras: Sequence[CameraView], indices: Array) -> Array | None:
        return self._selections.unseen_by([camera.query for camera in cameras if camera.query], indices)

    def shutdown(self) -> None:
        self._programs = None
        if self._streamer:
            self._streamer.stager = Stager()
        with ExitStack() as closing:  # each is closed, whichever raises
            if self._swapchain:
                closing.callback(self._swapchain.close)
            closing.callback(self.renderer.close)
            closing.callback(self.extractors.close)
            del self.renderer, self.extractors, self._drawables, self._swapchain, self._staging, self.given
            with suppress(GpuError):  # it has been reported
                self._device.wait()


def render(ctx: SystemContext) -> None:
    if not (rendering := ctx.get(Rendering)).skipping:
        rendering.draw(ctx.time, ctx.dt, is_live=True)
