"""Runs the passes whose type a plug-in has added: one draw, or one dispatch, for each that its extractors asked for."""

from collections.abc import Sequence
from typing import Any

from cinder.core.errors import GpuError
from cinder.gfx.device import Buffer
from cinder.gfx.native import PassTarget, RenderPass
from cinder.render.execute.codegen import WORKGROUP
from cinder.render.execute.gpu_scene import GpuScene
from cinder.render.execute.memory import Resource
from cinder.render.execute.shot import Shot
from cinder.render.execute.steps import ComputeStep, ReadyStep
from cinder.render.graph.plan import Step

_MOST_THREADS = 65535 * WORKGROUP[1][0]


def _calls(step: Step, gpu_scene: GpuScene) -> list[tuple[Any, tuple[int, ...]]]:
    assert step.declared.supplier is not None
    return gpu_scene.supplies.calls(step.declared.supplier)


class DispatchStep(ComputeStep):
    def _encode(self, encoder: Any, shot: Shot) -> None:
        for binding in self.step.bindings:  # a count starts from 0, even though it is kept for the other cameras
            if binding.name in self.step.declared.writes and isinstance(found := self._resources[binding.slot], Buffer):
                encoder.clear_buffer(found.raw)
        super()._encode(encoder, shot)

    def _dispatch(self, compute_pass: Any) -> None:
        for group, (threads,) in _calls(self.step, self._gpu_scene):
            if threads > _MOST_THREADS:
                raise GpuError(f"pass `{self.step.name}` is given {threads:,} threads; the limit is {_MOST_THREADS:,}")
            compute_pass.set_bind_group(2, group)
            compute_pass.dispatch_workgroups(-(-threads // WORKGROUP[1][0]))


class DrawStep(ReadyStep):
    def __init__(self, step: Step, resources: Sequence[Resource], gpu_scene: GpuScene) -> None:
        self._pipeline = gpu_scene.programs.pipeline(step)
        super().__init__(step, resources, gpu_scene)

    def _encode(self, encoder: Any, shot: Shot) -> None:
        calls = _calls(self.step, self._gpu_scene)
        render_pass = self._begin(encoder, shot, 0, 0)
        render_pass.set_pipeline(self._pipeline)
        render_pass.set_bind_group(0, shot.shared_group, shot.outputs.add(shot.matrix, self.step.extent, 0, 0))
        render_pass.set_bind_group(1, self._group())
        for group, counts in calls:
            render_pass.set_bind_group(2, group)
            render_pass.draw(*counts)
        render_pass.end()
        shot.draws[self.step.name] += len(calls)


class OverlayStep(DrawStep):
    """It is last in a plan, but draws once a frame, over the picture that all the cameras have made."""

    def _encode(self, encoder: Any, shot: Shot) -> None:
        """Not now: a camera sees only its own part of the frame."""

    def draw_over(self, encoder: Any, picture: PassTarget) -> int:
        """Returns the number of draws."""
        if calls := _calls(self.step, self._gpu_scene):
            render_pass = RenderPass(encoder, picture, self._gpu_scene.timers.writes(self.step.name))
            render_pass.set_pipeline(self._pipeline)
            for group, counts in calls:
                render_pass.set_bind_group(0, group)
                render_pass.draw(*counts)
            render_pass.end()
        return len(calls)


SUPPLIED_STEPS = {"draw": DrawStep, "overlay": OverlayStep, "compute": DispatchStep}
"""By what a pass type `runs`."""
