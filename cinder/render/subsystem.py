"""The shader manager, as a subsystem. It starts before the window, so a faulty shader opens nothing."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from cinder.assets.material import Look
from cinder.core.subsystems import Service, SubsystemContext
from cinder.gfx.subsystem import Gpu
from cinder.gfx.wgsl import ShaderFiles
from cinder.manifest.diagnostics import Report
from cinder.render.graph.plan import Step

if TYPE_CHECKING:
    from cinder.render.execute.programs import Programs


class Shaders(Service):
    id = "shaders"
    dependencies = ("gpu",)
    programs: "Programs"

    def __init__(
        self, files: ShaderFiles, steps: Callable[[], Sequence[Step]], looks: Callable[[], Sequence[Look]]
    ) -> None:
        self._steps = steps
        self._files = files
        self._looks = looks

    def init(self, context: SubsystemContext) -> None:
        from cinder.render.execute.programs import Programs

        self.programs = Programs(context.get(Gpu).device, self._files)
        self.programs.check(self._steps(), self._looks(), report := Report())
        report.raise_errors()

    def shutdown(self) -> None:
        del self.programs
