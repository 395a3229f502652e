"""Runs the pipeline for one camera: its plans, its memory, its uniforms and what it remembers of the last frame."""

import operator
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cinder.core.arrays import grown
from cinder.gfx.device import Texture
from cinder.render.execute.drawlists import DrawList
from cinder.render.execute.frame_uniforms import FrameUniforms
from cinder.render.execute.geometry import GeometryStep
from cinder.render.execute.gpu_scene import GpuScene
from cinder.render.execute.inputs import FrameInput
from cinder.render.execute.memory import Memory, Resource
from cinder.render.execute.shot import OutputTable, Shot
from cinder.render.execute.steps import ClearStep, ComputeStep, FullscreenStep, ReadyStep
from cinder.render.execute.supplied_steps import SUPPLIED_STEPS, OverlayStep
from cinder.render.execute.uniforms import MAX_CASCADES, OUTPUT
from cinder.render.execute.views import CameraView, View, cascade_views
from cinder.render.graph.choices import choose
from cinder.render.graph.pipeline import FRAME, Pipeline
from cinder.render.graph.plan import Choices, FramePlan
from cinder.render.graph.planner import make_plan
from cinder.render.graph.tuning import TUNING

_STEPS = {"clear": ClearStep, "fullscreen": FullscreenStep, "compute": ComputeStep, "geometry": GeometryStep}
_MOST_PLANS = 16
# Offsets from a pixel's centre: Vulkan's standard places for eight samples, one in each eighth of either axis.
_JITTERS = np.array([[1, -3], [-1, 3], [5, 1], [-3, -5], [-5, 5], [-7, -1], [3, 7], [7, -7]]) / 16


class ReadyPlan:
    def __init__(self, plan: FramePlan, memory: Memory, gpu_scene: GpuScene, background: Sequence[float]) -> None:
        self.plan = plan
        self.resources: list[Resource] = []
        self.steps: list[ReadyStep] = []
        self.seen_from = {step.declared.view: step for step in plan.steps[::-1] if step.declared.type == "geometry"}
        """The first geometry step with each view."""
        alike: Counter[Any] = Counter()
        for slot in plan.slots:
            alike[slot.spec, slot.usage] += 1
            owner = gpu_scene.kept if slot.lifetime == "keep" else memory
            self.resources.append(owner.take(slot, alike[slot.spec, slot.usage], background))
        self.outputs = {name: self.resources[slot] for name, slot in plan.outputs.items()}
        try:
            for step in plan.steps:
                supplier = step.declared.supplier
                kind = SUPPLIED_STEPS[supplier.pass_type.runs] if supplier else _STEPS[step.declared.type]
                self.steps.append(kind(step, self.resources, gpu_scene))
        except BaseException:
            self.free()
            raise
        self.overlays = [step for step in self.steps if isinstance(step, OverlayStep)]

    def free(self) -> None:
        for step in self.steps:
            step.free()


class CameraRenderer:
    def __init__(self, gpu_scene: GpuScene, pipeline: Pipeline) -> None:
        self._gpu_scene = gpu_scene
        self._pipeline = pipeline
        self._memory = Memory(gpu_scene.device)
        self._uniforms = FrameUniforms(gpu_scene.device)
        self._outputs = OutputTable(gpu_scene.device)
        self._groups: dict[tuple[Any, ...], Any] = {}
        self._lists: dict[tuple[Any, ...], DrawList] = {}
        self._lods = np.zeros(0, np.int64)
        self._inputs: Any = None
        self._size = (0, 0)
        self._index = -1
        self._sun_views: tuple[tuple[Any, ...], list[View]] = ((None,) * 4, [])
        self._left: dict[str, Resource] = {}  # the last frame's outputs
        self.plans: dict[tuple[Choices, frozenset[str]], ReadyPlan] = {}
        self.current: ReadyPlan

    def choose_plan(self, variables: Mapping[str, Any], wanted: frozenset[str], background: Sequence[float]) -> bool:
        """Sets `current`. Returns whether older plans were dropped."""
        inputs = (wanted, variables[TUNING].switches, repr([variables[name] for name in self._pipeline.variables]))
        if inputs == self._inputs:
            return False
        key = (choose(self._pipeline, variables), wanted)
        crowded = key not in self.plans and (variables["size"] != self._size or len(self.plans) == _MOST_PLANS)
        if key not in self.plans:
            self.plans[key] = ReadyPlan(
                make_plan(self._pipeline, key[0], sorted(wanted)), self._memory, self._gpu_scene, background
            )
        self.current, self._inputs, self._size = self.plans[key], inputs, variables["size"]
        if crowded:
            for old in self.plans.keys() - {key}:
                self.plans.pop(old).free()
            self._left = {name: each for name, each in self._left.items() if each in self.current.resources}
            self._memory.free_all_but(self.current.resources)
        return crowded

    def draw(
        self,
        encoder: Any,
        frame: FrameInput,
        camera: CameraView,
        variables: Mapping[str, Any],
        index: int,
        target: Texture,
    ) -> Counter[str]:
        """Returns each pass's draws. Drawing the same `index` again gives the same picture."""
        gpu_scene, ready, is_new = self._gpu_scene, self.current, index != self._index
        jitter = _JITTERS[index % len(_JITTERS)] / camera.size if self._pipeline.jitter(variables) else None
        cascades = self._cascades(frame, camera)
        matrix = self._uniforms.write(frame, camera, cascades, jitter, index)
        if (bound := gpu_scene.bound) not in self._groups:
            output = self._outputs.buffer.binding(OUTPUT.dtype.itemsize)
            self._groups = gpu_scene.shared_groups(self._uniforms.buffer, output)
        self._lods = grown(self._lods, len(gpu_scene.instances.links))
        shot = Shot(
            *(frame, variables, frame.lighting.uniforms["background"], camera.view, matrix, cascades),
            *(
                float(self._pipeline.lod_error(variables)),
                self._lods,
                self._lists,
                self._groups[bound],
                self._outputs,
                Counter(),
            ),
        )
        if is_new:
            self._keep_history(encoder)
        for step in ready.steps:
            with gpu_scene.profiler.zone(step.zone):
                step.run(encoder, shot)
        picture = ready.outputs[FRAME]
        assert isinstance(picture, Texture)
        gpu_scene.blitter.copy(encoder, picture, target, camera.rect)
        gpu_scene.blitter.make_mips(encoder, target)
        self._outputs.upload()
        self._index, self._left = index, ready.outputs
        return shot.draws

    def _keep_history(self, encoder: Any) -> None:
        """Last frame's outputs are still where it left them, since nothing has been drawn since."""
        for name, slot in self.current.plan.histories.items():
            source, target = self._left.get(name), self.current.resources[slot]
            if isinstance(source, Texture) and isinstance(target, Texture):
                if source.spec == target.spec:
                    for level in range(source.spec.mips):
                        size = (*source.spec.size_at(level), source.spec.layers)
                        encoder.copy_texture(source.raw, target.raw, size, level)
                elif source.spec.format == "rgba16float":  # as a compute pass leaves it
                    self._gpu_scene.blitter.copy(encoder, source, target, (0, 0, *target.spec.size_at(0)))

    def _cascades(self, frame: FrameInput, camera: CameraView) -> list[View]:
        step, lighting = self.current.seen_from.get("sun"), frame.lighting
        if step is None or lighting.shine is None:
            return []
        extent = self._gpu_scene.instances.extent
        inputs = (camera, lighting.uniforms, step, extent.tobytes())
        if inputs[3] != self._sun_views[0][3] or not all(map(operator.is_, inputs[:3], self._sun_views[0])):
            count = min(step.extent.layers, MAX_CASCADES)
            views = cascade_views(camera, lighting.shine, lighting.shadow_distance, step.extent, count, extent)
            self._sun_views = inputs, views
        return self._sun_views[1]

    def close(self) -> None:
        for plan in self.plans.values():
            plan.free()
        for listed in self._lists.values():
            listed.entries.free()
        self._uniforms.buffer.free()
        self._outputs.buffer.free()
        self._memory.close()
