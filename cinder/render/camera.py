"""Runs the pipeline for one camera: its plans, its memory, its uniforms and what it remembers of the last frame."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cinder.core.arrays import grown
from cinder.gfx.device import Texture
from cinder.render.choices import choose
from cinder.render.drawlists import DrawList
from cinder.render.geometry import GeometryStep
from cinder.render.inputs import FrameInput
from cinder.render.memory import Memory, Resource
from cinder.render.overlay import OverlayStep
from cinder.render.particle_steps import SimulationStep, SpriteStep
from cinder.render.pipeline import FRAME, Pipeline
from cinder.render.plan import Choices, FramePlan, Step
from cinder.render.planner import make_plan
from cinder.render.shot import OutputTable, Shot
from cinder.render.stage import Stage
from cinder.render.steps import ClearStep, ComputeStep, FullscreenStep, ReadyStep
from cinder.render.tuning import TUNING
from cinder.render.uniforms import FRAME as FRAME_STRUCT
from cinder.render.uniforms import MAX_CASCADES, OUTPUT
from cinder.render.views import CameraView, View, cascade_views

_STEPS = {"clear": ClearStep, "fullscreen": FullscreenStep, "compute": ComputeStep, "geometry": GeometryStep}
_PARTICLE_STEPS = {"compute": SimulationStep, "particles": SpriteStep}
_STEPS["overlay"] = OverlayStep
_MOST_PLANS = 16
# Offsets from a pixel's centre: Vulkan's standard places for eight samples, one in each eighth of either axis.
_JITTERS = np.array([[1, -3], [-1, 3], [5, 1], [-3, -5], [-5, 5], [-7, -1], [3, 7], [7, -7]]) / 16


class ReadyPlan:
    def __init__(self, plan: FramePlan, memory: Memory, stage: Stage, background: Sequence[float]) -> None:
        self.plan = plan
        self.resources: list[Resource] = []
        self.steps: list[ReadyStep] = []
        alike: Counter[Any] = Counter()
        for slot in plan.slots:
            alike[slot.spec, slot.usage] += 1
            owner = stage.kept if slot.lifetime == "keep" else memory
            self.resources.append(owner.take(slot, alike[slot.spec, slot.usage], background))
        try:
            for step in plan.steps:
                kinds = _PARTICLE_STEPS if step.declared.per_particle else _STEPS
                self.steps.append(kinds[step.declared.type](step, self.resources, stage))
        except BaseException:
            self.free()
            raise

    def output(self, name: str) -> Resource:
        return self.resources[self.plan.outputs[name]]

    def step_from(self, view: str) -> Step | None:
        return next((s for s in self.plan.steps if s.declared.type == "geometry" and s.declared.view == view), None)

    def free(self) -> None:
        for step in self.steps:
            step.free()


class CameraRenderer:
    def __init__(self, stage: Stage, pipeline: Pipeline) -> None:
        self._stage = stage
        self._pipeline = pipeline
        self._memory = Memory(stage.device)
        self._record = np.zeros(1, FRAME_STRUCT.dtype)
        self._uniforms = stage.device.buffer("frame uniforms", self._record.nbytes, "STORAGE|UNIFORM|COPY_DST")
        self._outputs = OutputTable(stage.device)
        self._group: tuple[Any, Any] = (None, None)
        self._lists: dict[tuple[Any, ...], DrawList] = {}
        self._lods = np.zeros(0, np.int64)
        self._inputs: Any = None
        self._size = (0, 0)
        self._index = -1
        self._matrices: list[Any] = []  # the last frame's view, then this one's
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
                make_plan(self._pipeline, key[0], sorted(wanted)), self._memory, self._stage, background
            )
        self.current, self._inputs, self._size = self.plans[key], inputs, variables["size"]
        if crowded:
            for old in self.plans.keys() - {key}:
                self.plans.pop(old).free()
            self._left = {name: each for name, each in self._left.items() if each in self.current.resources}
            self._memory.free_all_but(self.current.resources)
        return crowded

    def draw(
        self, frame: FrameInput, camera: CameraView, variables: Mapping[str, Any], index: int, target: Texture
    ) -> Counter[str]:
        """Returns each pass's draws. Drawing the same `index` again gives the same picture."""
        stage, ready, is_new = self._stage, self.current, index != self._index
        if is_new:
            self._matrices = [
                self._matrices[1] if self._index == index - 1 >= 0 else camera.view.matrix,
                camera.view.matrix,
            ]
        jitter = _JITTERS[index % len(_JITTERS)] / camera.size if self._pipeline.jitter(variables) else np.zeros(2)
        shift = np.eye(4)
        shift[:2, 3] = jitter * (2, -2)
        cascades, matrix = self._cascades(frame, camera), shift @ camera.view.matrix
        self._write_uniforms(frame, camera, cascades, {"view_projection": matrix.T, "jitter": jitter, "index": index})
        if self._group[0] != stage.bound:
            output = self._outputs.buffer.binding(OUTPUT.dtype.itemsize)
            self._group = (stage.bound, stage.shared_group(self._uniforms, output))
        self._lods = grown(self._lods, len(stage.instances.links))
        shot = Shot(
            *(frame, variables, camera.view, matrix, cascades, float(self._pipeline.lod_error(variables))),
            *(self._lods, self._lists, self._group[1], self._outputs, Counter()),
        )
        with stage.device.commands("drawing the frame") as encoder:
            if is_new:
                self._keep_history(encoder)
            for step in ready.steps:
                with stage.profiler.zone(step.zone):
                    step.run(encoder, shot)
            picture = ready.output(FRAME)
            assert isinstance(picture, Texture)
            stage.blitter.copy(encoder, picture, target, camera.rect)
            stage.blitter.make_mips(encoder, target)
            self._outputs.upload()
        self._index, self._left = index, {name: ready.output(name) for name in ready.plan.outputs}
        return shot.draws

    def _keep_history(self, encoder: Any) -> None:
        """Last frame's outputs are still where it left them, since nothing has been drawn since."""
        for name, slot in self.current.plan.histories.items():
            source, target = self._left.get(name), self.current.resources[slot]
            if isinstance(source, Texture) and isinstance(target, Texture):
                if source.spec == target.spec:
                    for level in range(source.spec.mips):
                        ends = ({"texture": texture.raw, "mip_level": level} for texture in (source, target))
                        encoder.copy_texture_to_texture(*ends, (*source.spec.size_at(level), source.spec.layers))
                elif source.spec.format == "rgba16float":  # as a compute pass leaves it
                    self._stage.blitter.copy(encoder, source, target, (0, 0, *target.spec.size_at(0)))

    def _cascades(self, frame: FrameInput, camera: CameraView) -> list[View]:
        step, lighting = self.current.step_from("sun"), frame.lighting
        if step is None or lighting.shine is None:
            return []
        count = min(step.extent.layers, MAX_CASCADES)
        return cascade_views(
            camera, lighting.shine, lighting.shadow_distance, step.extent, count, self._stage.instances.extent
        )

    def _write_uniforms(
        self, frame: FrameInput, camera: CameraView, cascades: list[View], more: dict[str, Any]
    ) -> None:
        lights, record = frame.lighting.lights, self._record[0]
        placed = np.eye(4)
        placed[:3, :3], placed[:3, 3] = camera.rotation, camera.position
        values = {
            "view": camera.view_matrix.T,
            "inverse_view": placed.T,
            "projection": camera.projection.T,
            "steady_view_projection": camera.view.matrix.T,
            "previous_view_projection": self._matrices[0].T,
            "camera_position": camera.position,
            "exposure": camera.exposure,
            "size": camera.size,
            "view_scale": camera.half_extent,
            "time": frame.time,
            "dt": frame.dt,
            "orthographic": camera.orthographic,
            "near": camera.near,
            "far": camera.far,
            "cascade_count": len(cascades),
            "light_count": len(lights),
            "light_reach": ((camera.position - lights["position"]) @ camera.rotation[:, 2] + lights["range"]).max(
                initial=1
            ),
        }
        for name, value in (values | more | dict(frame.lighting.uniforms)).items():
            record[name] = value
        for number, cascade in enumerate(cascades):
            record["cascades"][number] = cascade.matrix.T
        self._stage.device.write(self._uniforms, self._record)

    def close(self) -> None:
        for plan in self.plans.values():
            plan.free()
        for listed in self._lists.values():
            listed.entries.free()
        self._uniforms.free()
        self._outputs.buffer.free()
        self._memory.close()
