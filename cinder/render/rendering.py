"""The render subsystem: it hands the world to the renderer, and the picture to the window."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from cinder.assets.subsystem import Assets, Stager
from cinder.core.arrays import Array
from cinder.core.subsystems import Service, SubsystemContext
from cinder.ecs.context import SystemContext
from cinder.ecs.directory import INDEX
from cinder.ecs.terms import QuerySpec
from cinder.ecs.world import World
from cinder.gfx.subsystem import Gpu
from cinder.manifest.settings import PREFIX, Settings
from cinder.platform.screen import Screen
from cinder.platform.window import Window
from cinder.plugins.particles.emitters import Emitters
from cinder.plugins.particles.releases import ParticleFrame
from cinder.plugins.particles.subsystem import Particles
from cinder.plugins.ui.subsystem import Ui
from cinder.render.execute.inputs import FrameInput, Poses
from cinder.render.execute.views import CameraView
from cinder.render.extract.cameras import Cameras
from cinder.render.extract.drawables import Drawables
from cinder.render.extract.lights import Lights
from cinder.render.extract.staging import Staging
from cinder.render.graph.choices import size_variables
from cinder.render.graph.pipeline import SCENE_VARIABLES, Pipeline
from cinder.render.graph.trials import PlanTrials
from cinder.render.subsystem import Shaders
from cinder.scene.content import Content
from cinder.scene.debug_draw import DebugDraw
from cinder.scene.models import Models

if TYPE_CHECKING:
    from cinder.gfx.device import Texture
    from cinder.render.execute.programs import Programs
    from cinder.render.execute.renderer import Renderer


class Rendering(Service):
    id = "render"
    dependencies = ("shaders",)
    restarts_with = ("particles",)
    start_rank = 1
    renderer: "Renderer"
    viewpoint: Callable[[tuple[int, int]], CameraView] | None = None
    """The editor's camera for a frame of this size. It takes the place of the scene's own, and of the game's UI."""
    cover: "Callable[[Texture, float], Texture] | None" = None
    """Given the finished picture and `dt`, it returns a copy with the debug overlay, or the picture itself."""
    covered: "Texture | None" = None
    """What `cover` last returned."""
    skipping = False
    """Whether frames go undrawn."""

    def __init__(self, content: Content, pipeline: Pipeline, variables: Mapping[str, Any], screen: Screen):
        self._screen = screen
        self._content = content
        self.pipeline = pipeline
        self._variables = variables
        self._window: Window | None = None
        self._programs: Programs | None = None
        self._trials = PlanTrials()
        self._selections: dict[QuerySpec, tuple[tuple[int, int], Array]] = {}

    def init(self, context: SubsystemContext) -> None:
        from cinder.gfx.swapchain import Swapchain
        from cinder.render.execute.renderer import Renderer

        world, content, log = context.get(World), self._content, context.log
        self._world, self._device, self._lines = world, context.get(Gpu).device, context.get(DebugDraw)
        self._window, self._ui = context.find(Window), context.get(Ui)
        self._swapchain = self._window and Swapchain(self._device, self._window)
        programs = context.get(Shaders).programs
        self.renderer = Renderer(self._device, programs, self.pipeline, self._variables, context.profiler)
        self._drawables = Drawables(world, self.renderer.gpu_scene.instances, context.find(Models), content, log)
        self._lights, self._cameras = Lights(world, content, log), Cameras(world, log)
        particles = context.find(Particles)
        self._emitters = particles and Emitters(world, particles, content.assets, log)
        self._staging, self._streamer, self._departures = (
            Staging(self.renderer, content.assets),
            context.find(Assets),
            0,
        )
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
        variables = {PREFIX + name: value for name, value in changes.items()}
        if variables.keys().isdisjoint(self.pipeline.variables):
            return ""
        now = {**self._variables, **SCENE_VARIABLES, **size_variables(*(max(side, 1) for side in self.size))}
        return self._trials.new_fault(self.pipeline, now, now | variables, self._programs)

    def draw(self, time: float, dt: float) -> None:
        """Does nothing while the frame has no area."""
        world, renderer, size = self._world, self.renderer, self.size
        if min(size) == 0:
            return
        self._drawables.sync(renderer.index + 1)
        shown, end = world.transforms.shown, world.directory.end
        poses = Poses(shown.values[:end], shown.stamps[:end], shown.last_changed)
        cameras, lighting = self._cameras.current(size), self._lights.current()
        particles, lines = self._emitters.current() if self._emitters else ParticleFrame(), self._lines.vertices()
        overlay = None if self.viewpoint else self._ui._compose(size)
        if self.viewpoint:
            cameras = (*(camera for camera in cameras if camera.to_texture), self.viewpoint(size))
        renderer.draw(FrameInput(size, time, dt, poses, cameras, lighting, particles, lines, self._select, overlay))
        if self._departures != self._content.assets.departures:
            self._departures = self._content.assets.departures
            self._drawables.forget_unused()
            self._staging.sweep()
        if self.cover and renderer.picture:
            self._settings.changed_by_tool = True
            try:
                self.covered = self.cover(renderer.picture, dt)
            finally:
                self._settings.changed_by_tool = False
        with renderer.gpu_scene.profiler.zone("Render::Present"):
            if self._swapchain and renderer.picture:
                self._swapchain.present(self.covered or renderer.picture, renderer.gpu_scene.blitter)
            else:
                self._device.wait()  # or else frames would queue up without bound

    def _select(self, query: QuerySpec) -> Array:
        world = self._world
        revision, selected = self._selections.get(query, (None, np.zeros(0, bool)))
        if revision != (world.layout_revision, world.hierarchy.revision):
            fresh = np.zeros(len(world.directory.ids), bool)
            fresh[world.hierarchy.with_descendants(world.ids_with(query.required, query.excluded) & INDEX)] = True
            selected = selected if np.array_equal(selected, fresh) else fresh
            self._selections[query] = (world.layout_revision, world.hierarchy.revision), selected
        return selected

    def shutdown(self) -> None:
        self._programs = None
        if self._streamer:
            self._streamer.stager = Stager()
        try:
            self._device.wait()
        finally:
            self.renderer.close()
            if self._swapchain:
                self._swapchain.close()
            del self.renderer, self._drawables, self._swapchain, self._staging


def render(ctx: SystemContext) -> None:
    if not (rendering := ctx.get(Rendering)).skipping:
        rendering.draw(ctx.time, ctx.dt)
