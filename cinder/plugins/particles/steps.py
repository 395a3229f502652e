"""Runs the passes over particles: one dispatch, or one draw, for each pool that holds any."""

from collections.abc import Sequence
from typing import Any

from cinder.gfx.device import Buffer
from cinder.render.execute.codegen import WORKGROUP
from cinder.render.execute.gpu_scene import GpuScene
from cinder.render.execute.memory import Resource
from cinder.render.execute.shot import Shot
from cinder.render.execute.steps import ComputeStep, ReadyStep
from cinder.render.graph.plan import Step

_SPRITE_VERTICES = 6


class SimulationStep(ComputeStep):
    def _encode(self, encoder: Any, shot: Shot) -> None:
        for binding in self.step.bindings:  # a count starts from 0, even though it is kept for the other cameras
            if binding.name in self.step.declared.writes and isinstance(found := self._resources[binding.slot], Buffer):
                encoder.clear_buffer(found.raw)
        super()._encode(encoder, shot)

    def _dispatch(self, compute_pass: Any) -> None:
        for pool in self._gpu_scene.particles.live:
            compute_pass.set_bind_group(2, pool.group(True, self._gpu_scene.textures))
            compute_pass.dispatch_workgroups(-(-pool.count // WORKGROUP[1][0]))


class SpriteStep(ReadyStep):
    def __init__(self, step: Step, resources: Sequence[Resource], gpu_scene: GpuScene) -> None:
        self._pipeline = gpu_scene.programs.pipeline(step)
        super().__init__(step, resources, gpu_scene)

    def _encode(self, encoder: Any, shot: Shot) -> None:
        gpu_scene = self._gpu_scene
        render_pass = self._begin(encoder, shot, 0, 0)
        render_pass.set_pipeline(self._pipeline)
        render_pass.set_bind_group(0, shot.shared_group, shot.outputs.add(shot.matrix, self.step.extent, 0, 0))
        render_pass.set_bind_group(1, self._group())
        for pool in gpu_scene.particles.live:
            render_pass.set_bind_group(2, pool.group(False, gpu_scene.textures))
            render_pass.draw(_SPRITE_VERTICES * pool.count)
        render_pass.end()
        shot.draws[self.step.name] += len(gpu_scene.particles.live)
