"""Steps made ready to run: their pipelines, bind groups and parameters. Geometry passes are in `geometry`."""

from collections.abc import Sequence
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from cinder.gfx.device import Buffer, Texture
from cinder.gfx.native import ComputePass, PassTarget, RenderPass
from cinder.gfx.specs import TextureSpec
from cinder.render.execute import codegen
from cinder.render.execute.gpu_scene import GpuScene
from cinder.render.execute.memory import Resource, attachment, clear_texture
from cinder.render.execute.shot import Shot
from cinder.render.graph.plan import Attachment, Binding, Step
from cinder.render.graph.tuning import TUNING


class ReadyStep:
    """`resources` has one for each slot of the plan."""

    def __init__(self, step: Step, resources: Sequence[Resource], gpu_scene: GpuScene) -> None:
        self.step = step
        self.zone = f"Pass::{step.name}"
        self._resources = resources
        self._gpu_scene = gpu_scene
        self._groups: dict[int | None, Any] = {}
        self._params = np.zeros(1, codegen.params_struct(step.declared).dtype) if step.declared.params else None
        self._buffer = (
            None if self._params is None else gpu_scene.device.buffer("params", self._params.nbytes, "UNIFORM|COPY_DST")
        )
        self._reads = sorted({name for expression in step.declared.params.values() for name in expression.names})
        self._inputs: str | None = None
        self._targets: dict[tuple[int, int], PassTarget] = {}
        self._background: Sequence[float] = ()

    def run(self, encoder: Any, shot: Shot) -> None:
        declared = self.step.declared
        if self._params is not None and self._buffer:
            tuned = shot.variables[TUNING].params.get(declared, ())
            inputs = repr([tuned, *(shot.variables[name] for name in self._reads)]) if tuned or self._reads else ""
            if inputs != self._inputs:
                for name, expression in declared.params.items():
                    self._params[name] = tuned[name] if name in tuned else expression(shot.variables)
                self._gpu_scene.device.write(self._buffer, self._params)
                self._inputs = inputs
        if declared.cache is None or self._is_stale(shot):
            self._encode(encoder, shot)

    @cached_property
    def _kept(self) -> list[Resource]:
        slots = [each.slot for each in self.step.bindings] + [each.slot for each in self.step.attachments]
        return [self._resources[slot] for slot in slots if self._gpu_scene.kept.holds(self._resources[slot])]

    def _is_stale(self, shot: Shot) -> bool:
        step, gpu_scene = self.step, self._gpu_scene
        assert step.declared.cache is not None
        runs = [gpu_scene.runs.get(name) for name in step.needs]
        runs += [gpu_scene.supplies.fill_counts.get(each.name) for each in step.bindings]
        sources = (str(step.declared.cache(shot.variables)), self._inputs, step.choice, self._kept, runs)
        if gpu_scene.drawn.get(step.name) == sources:
            return False
        gpu_scene.drawn[step.name], gpu_scene.runs[step.name] = sources, gpu_scene.runs.get(step.name, 0) + 1
        return True

    def _encode(self, encoder: Any, shot: Shot) -> None:
        raise NotImplementedError

    def _texture(self, slot: int) -> Texture:
        texture = self._resources[slot]
        assert isinstance(texture, Texture)
        return texture

    def _group(self, source_level: int | None = None) -> Any:
        """Bind group 1. A step that sweeps a mip chain sees only `source_level` of the texture that it draws into."""
        if source_level not in self._groups:
            resources = [self._buffer.binding()] if self._buffer else []
            resources += [self._bound(binding, source_level) for binding in self.step.bindings]
            self._groups[source_level] = self._gpu_scene.device.bind_group(
                self._gpu_scene.programs.pass_layout(self.step), resources
            )
        return self._groups[source_level]

    def _bound(self, binding: Binding, source_level: int | None) -> Any:
        resource = self._resources[binding.slot]
        if isinstance(resource, Buffer):
            return resource.binding()
        if binding.writable:
            return resource.view(0, dimension=codegen.storage_dimension(resource.spec))
        swept = source_level is not None and binding.slot == self.step.attachments[0].slot
        return resource.view(source_level if swept else None)

    def _begin(self, encoder: Any, shot: Shot, level: int, layer: int) -> RenderPass:
        if shot.background != self._background:
            self._background, self._targets = shot.background, {}
        if (level, layer) not in self._targets:
            self._targets[level, layer] = self._target(level, layer)
        return RenderPass(encoder, self._targets[level, layer], self._gpu_scene.timers.writes(self.step.name))

    def _target(self, level: int, layer: int) -> PassTarget:
        def described(planned: Attachment) -> dict[str, Any]:
            return attachment(self._texture(planned.slot).view(level, layer), planned, self._background)

        depth = self.step.depth and described(self.step.depth)
        if depth and not self.step.writes_depth:
            depth = {"view": depth["view"], "depth_read_only": True}
        return PassTarget([described(color) for color in self.step.colors], depth)

    def free(self) -> None:
        if self._buffer:
            self._buffer.free()


class ClearStep(ReadyStep):
    def _encode(self, encoder: Any, shot: Shot) -> None:
        for binding in self.step.bindings:
            encoder.clear_buffer(self._resources[binding.slot].raw)
        for planned in self.step.attachments:
            assert planned.clear is not None
            clear_texture(encoder, self._texture(planned.slot), planned.clear, shot.background)


class FullscreenStep(ReadyStep):
    def __init__(self, step: Step, resources: Sequence[Resource], gpu_scene: GpuScene) -> None:
        self._pipeline = gpu_scene.programs.pipeline(step)
        super().__init__(step, resources, gpu_scene)
        mips = step.extent.mips
        levels: dict[str, list[tuple[int, int | None]]] = {  # each with the level that it is made from
            "first": [(0, None)],
            "each": [(level, None) for level in range(mips)],
            "down": [(level, level - 1) for level in range(1, mips)],
            "up": [(level - 1, level) for level in range(mips - 1, 0, -1)],
        }
        self._parts = list(product(levels[step.declared.levels], range(step.extent.layers)))

    def _encode(self, encoder: Any, shot: Shot) -> None:
        for (level, source_level), layer in self._parts:
            render_pass = self._begin(encoder, shot, level, layer)
            render_pass.set_pipeline(self._pipeline)
            render_pass.set_bind_group(
                0, shot.shared_group, shot.outputs.add(shot.matrix, self.step.extent, level, layer)
            )
            render_pass.set_bind_group(1, self._group(source_level))
            render_pass.draw(3)
            render_pass.end()
        shot.draws[self.step.name] += len(self._parts)


class ComputeStep(ReadyStep):
    def __init__(self, step: Step, resources: Sequence[Resource], gpu_scene: GpuScene) -> None:
        self._pipeline = gpu_scene.programs.pipeline(step)
        super().__init__(step, resources, gpu_scene)
        threads = codegen.thread_counts(step)
        self._workgroups = [
            -(-count // size) for count, size in zip(threads, codegen.WORKGROUP[len(threads)], strict=False)
        ]
        written = (each.spec for each in step.bindings if each.writable and isinstance(each.spec, TextureSpec))
        self._extent = next(written, TextureSpec("r32float", *(*threads, 1)[:2]))  # type: ignore[arg-type]

    def _encode(self, encoder: Any, shot: Shot) -> None:
        compute_pass = ComputePass(encoder, self._gpu_scene.timers.writes(self.step.name))
        compute_pass.set_pipeline(self._pipeline)
        compute_pass.set_bind_group(0, shot.shared_group, shot.outputs.add(shot.matrix, self._extent, 0, 0))
        compute_pass.set_bind_group(1, self._group())
        self._dispatch(compute_pass)
        compute_pass.end()

    def _dispatch(self, compute_pass: Any) -> None:
        compute_pass.dispatch_workgroups(*self._workgroups)
