"""Runs the pipeline for one camera: its plans, its memory, its uniforms and what it remembers of the last frame."""

from collections.abc import Callable, Mapping, Sequence
from operator import itemgetter
from typing import Any

import numpy as np

from cinder.gfx.commands import NOTHING, Commands
from cinder.gfx.resources import Texture
from cinder.render.execute.frame_uniforms import FrameUniforms
from cinder.render.execute.gpu_scene import GpuScene
from cinder.render.execute.inputs import FrameInput
from cinder.render.execute.memory import Memory, Resource
from cinder.render.execute.ready_plan import ReadyPlan
from cinder.render.execute.shot import Shot
from cinder.render.execute.uniforms import OUTPUT
from cinder.render.execute.views import CameraView, cascade_views
from cinder.render.graph.choices import choose
from cinder.render.graph.pipeline import FRAME, Pipeline
from cinder.render.graph.plan import Choices, FramePlan
from cinder.render.graph.planner import make_plan
from cinder.render.graph.tuning import TUNING

_MOST_PLANS = 16
# Offsets from a pixel's centre: Vulkan's standard places for eight samples, one in each eighth of either axis.
_JITTERS = np.array([[1, -3], [-1, 3], [5, 1], [-3, -5], [-5, 5], [-7, -1], [3, 7], [7, -7]]) / 16

Prepare = Callable[[FramePlan, bool], bool]
"""Starts to make a plan's pipelines, waits for them if told to, and says whether they are ready."""


class CameraRenderer:
    def __init__(self, gpu_scene: GpuScene, pipeline: Pipeline) -> None:
        self._gpu_scene = gpu_scene
        self._pipeline = pipeline
        self._memory = Memory(gpu_scene.device)
        self._uniforms = FrameUniforms(gpu_scene.device)
        self._shaping = itemgetter(*pipeline.variables)
        self._inputs: Any = None
        self._chosen: tuple[Any, tuple[Choices, frozenset[str]], FramePlan] | None = None  # and not ready yet
        self._size = (0, 0)
        self._index = -1
        self._began: object = None  # what the plan's steps were recorded with
        self._sun_inputs: object = None
        self._left: dict[str, Resource] = {}  # the last frame's outputs
        self._history: tuple[object, Commands] = (None, NOTHING)
        self._ending = NOTHING
        self.shot = Shot(gpu_scene.device)
        self.plans: dict[tuple[Choices, frozenset[str]], ReadyPlan] = {}
        self.current: ReadyPlan

    @property
    def is_behind(self) -> bool:
        """Whether it goes on with an older plan while a new one's pipelines are made."""
        return self._chosen is not None

    def choose_plan(
        self, variables: Mapping[str, Any], wanted: frozenset[str], frame: FrameInput, prepare: Prepare
    ) -> bool:
        """Sets `current`. Returns whether the set of plans, or which is current, has changed."""
        self.shot.variables = variables
        inputs = (wanted, variables[TUNING].switches, repr(self._shaping(variables)))
        if inputs == self._inputs:
            self._chosen = None
            return False
        if self._chosen is None or self._chosen[0] != inputs:
            key = (choose(self._pipeline, variables), wanted)
            plan = self.plans[key].plan if key in self.plans else make_plan(self._pipeline, key[0], sorted(wanted))
            self._chosen = inputs, key, plan
        _, key, plan = self._chosen
        can_lag = frame.can_lag and variables["size"] == self._size and wanted == self._inputs[0]
        if not prepare(plan, not can_lag):
            return False
        crowded = key not in self.plans and (variables["size"] != self._size or len(self.plans) == _MOST_PLANS)
        if key not in self.plans:
            self.plans[key] = ReadyPlan(plan, self._memory, self._gpu_scene, frame.lighting.uniforms["background"])
        self.current, self._inputs, self._size, self._chosen = self.plans[key], inputs, variables["size"], None
        if crowded:
            for old in self.plans.keys() - {key}:
                self.plans.pop(old).free()
            self._left = {name: each for name, each in self._left.items() if each in self.current.resources}
            self._memory.free_all_but(self.current.resources)
            self.shot.forget()
        return True

    def commands(self, frame: FrameInput, camera: CameraView, index: int, target: Texture) -> Sequence[Commands]:
        """Drawing the same `index` again gives the same picture."""
        gpu_scene, ready, shot = self._gpu_scene, self.current, self.shot
        jitter = _JITTERS[index % len(_JITTERS)] / camera.size if self._pipeline.jitter(shot.variables) else None
        self._follow_sun(frame, camera)
        shot.frame, shot.view, shot.lod_error = frame, camera.view, float(self._pipeline.lod_error(shot.variables))
        shot.matrix = self._uniforms.write(frame, camera, shot.cascades, jitter, index)
        if remembers := gpu_scene.batches.has_lods or ready.has_occluders:
            shot.memory.words.reserve(4 * len(gpu_scene.instances.entities))
        background, tuned = frame.lighting.uniforms["background"], shot.variables[TUNING].params
        began = (ready, gpu_scene.bound, shot.memory.words.buffer, remembers, background, tuned, target, camera.rect)
        if began != self._began:
            self._began = None
            shot.background, shot.remembers = background, remembers
            self._begin(target, camera)
            self._began = began
        history = self._keep_history() if ready.plan.histories and index != self._index else NOTHING
        parts = ready.commands(shot)
        self._index, self._left = index, ready.outputs
        return [history, *parts, self._ending]

    def _begin(self, target: Texture, camera: CameraView) -> None:
        gpu_scene, ready, shot = self._gpu_scene, self.current, self.shot
        shot.outputs = ready.output_table
        if ready.shared[0] != gpu_scene.bound:
            output = shot.outputs.buffer.binding(OUTPUT.dtype.itemsize)
            ready.shared = gpu_scene.bound, gpu_scene.shared_groups(self._uniforms.buffer, output)
        shot.shared_groups = ready.shared[1]
        for overlay in ready.overlays:
            overlay.picture = target
        ready.begin(shot)
        picture, self._ending = ready.outputs[FRAME], Commands()
        assert isinstance(picture, Texture)
        gpu_scene.blitter.copy(self._ending, picture, target, camera.rect)
        gpu_scene.blitter.make_mips(self._ending, target)

    def _keep_history(self) -> Commands:
        """Last frame's outputs are still where it left them, since nothing has been drawn since."""
        if self._history[0] == (self.current, self._left):
            return self._history[1]
        self._history = (self.current, self._left), (commands := Commands())
        for name, slot in self.current.plan.histories.items():
            source, target = self._left.get(name), self.current.resources[slot]
            if isinstance(source, Texture) and isinstance(target, Texture):
                if source.spec == target.spec:
                    for level in range(source.spec.mips):
                        commands.copy_texture(
                            source, target, (*source.spec.size_at(level), source.spec.layers), level=level
                        )
                elif source.spec.format == "rgba16float":  # as a compute pass leaves it
                    self._gpu_scene.blitter.copy(commands, source, target, (0, 0, *target.spec.size_at(0)))
        return commands

    def _follow_sun(self, frame: FrameInput, camera: CameraView) -> None:
        step, lighting, shot = self.current.seen_from.get("sun"), frame.lighting, self.shot
        if (inputs := (camera, step, id(lighting.uniforms))) != self._sun_inputs:
            self._sun_inputs, self._surroundings = inputs, lighting.uniforms  # which keeps its id from being reused
            if step is None or lighting.shine is None:
                shot.cascades = []
            else:
                shot.cascades = cascade_views(
                    camera, lighting.shine, lighting.shadow_distance, step.extent, shot.cascades
                )

    def close(self) -> None:
        for plan in self.plans.values():
            plan.free()
        self._uniforms.buffer.free()
        self.shot.forget()
        self.shot.memory.words.free()
        self._memory.close()
