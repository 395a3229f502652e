"""Shows a simulation, in a window or in memory. It never changes the world."""

import operator
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from cinder.core.arrays import Array
from cinder.core.errors import GpuError, PlatformError
from cinder.core.subsystems import Subsystem
from cinder.gfx.specs import MAX_TEXTURE_SIDE
from cinder.manifest.diagnostics import Report
from cinder.manifest.settings import SETTINGS_PREFIX
from cinder.platform.screen import Screen
from cinder.platform.window import Window
from cinder.project.icon import icon_of
from cinder.project.pipelines import drawing_of
from cinder.project.plans import Project
from cinder.project.workspace import Workspace
from cinder.render.extract.extractor import PluginDrawing
from cinder.render.rendering import Rendering
from cinder.render.subsystem import Shaders
from cinder.simulation.simulation import Simulation


class Display:
    def __init__(self, simulation: Simulation, screen: Screen, *, title: str) -> None:
        workspace = simulation.workspace
        project, content, variables = workspace.project, workspace.content, workspace.variables
        assert project.pipeline is not None
        self._simulation, self._screen = simulation, screen
        self.after_frame: Callable[[], None] | None = None
        """`App.run` calls it, for whatever films the frames."""
        self._in_use: tuple[object, int, list[PluginDrawing]] = (None, 0, [])
        self._shaders = Shaders(content.shaders, lambda: workspace.trial_steps, lambda: content.looks)
        self.rendering = Rendering(
            content, project.pipeline, variables, screen, drawings=self._drawings, wake=simulation.plugins.use_named
        )
        workspace.settings.add_check(self.rendering.id, self.rendering.check_settings)
        window = Window(
            title,
            screen,
            lambda: bool(project.fullscreen(variables)),
            icon=lambda: np.asarray(icon_of(project.manifest)),
        )
        self.subsystems: list[Subsystem] = [self._shaders, window, self.rendering]

    def _drawings(self) -> list[PluginDrawing]:
        """Of the plug-ins that are in use. It is the same list until one joins or the project is reloaded."""
        plugins, names = self._simulation.project.plugins, self._simulation.subsystems.plugins_in_use
        if self._in_use[0] is not plugins or self._in_use[1] != len(names):
            drawings = [drawing_of(each) for each in plugins if each.name in names and each.plugin.extractors]
            self._in_use = (plugins, len(names), drawings)
        return self._in_use[2]

    def render(self) -> Array:
        """Draws the world as it is, with no time passing."""
        rendering = self._simulation.subsystems.get(Rendering)
        self._simulation.settle()
        rendering.draw(self._simulation.ctx.time, 0.0)
        return self.read_frame(None)

    def read_frame(self, resource: str | None, camera: int | None = None) -> Array:
        rendering, ctx = self._simulation.subsystems.get(Rendering), self._simulation.ctx
        renderer = rendering.renderer
        if renderer.picture is None:
            self._simulation.settle()
            rendering.draw(ctx.time, ctx.dt)
        if renderer.picture is None:
            raise GpuError("nothing has been drawn, since the frame has had no area")
        renderer.complete()
        if resource is not None:
            return renderer.read(resource, camera)
        return renderer.read_picture(rendering.covered) if camera is None else renderer.read_picture_of(camera)

    def resize(self, width: int, height: int) -> None:
        if window := self._simulation.subsystems.find(Window):
            window.resize(*checked_size(width, height))
        else:
            self._screen.headless_size = checked_size(width, height, least=0)

    def use_pipeline(self, new: Workspace, settings: Mapping[str, Any], report: Report) -> None:
        """That of a project which has been compiled anew. Raises `ManifestError`, and has then changed nothing."""
        old, subsystems, project = self._simulation.workspace, self._simulation.subsystems, new.project
        files = old.content.shaders
        if _pipeline_data(project) == _pipeline_data(old.project) and files.agrees_with(new.content.shaders):
            return
        assert project.pipeline is not None
        if rendering := subsystems.find(Rendering):
            rendering.renderer.preparation.finish(gives_up=True)
        files.exchange(new.content.shaders)
        try:
            if shaders := subsystems.find(Shaders):
                shaders.programs.check(project.trial_steps, old.content.looks, report)
                report.raise_errors()
            if rendering:
                rendering.renderer.use(
                    project.pipeline, {SETTINGS_PREFIX + name: value for name, value in settings.items()}
                )
        except BaseException:
            files.exchange(new.content.shaders)
            raise
        self.rendering.pipeline = project.pipeline
        if rendering:
            rendering.given.forget()


def checked_size(width: int, height: int, least: int = 1) -> tuple[int, int]:
    if not (least <= min(width, height) and max(width, height) <= MAX_TEXTURE_SIDE):
        raise PlatformError(f"the frame cannot be {width} by {height}; each side is {least} to {MAX_TEXTURE_SIDE}")
    return operator.index(width), operator.index(height)


def _pipeline_data(project: Project) -> tuple[Any, ...]:
    """With what the plug-ins' Python adds."""
    manifest, pipeline = project.manifests["pipeline"], project.pipeline
    assert manifest and pipeline
    structs = [(each.members, each.given) for each in pipeline.resources.values()]
    return manifest.data, structs, pipeline.scene, pipeline.added_types, pipeline.supplied_resources
