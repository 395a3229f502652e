"""Runs the pipeline for one camera: its plans, its memory, its uniforms and what it remembers of the last frame."""

from collections.abc import Callable, Mapping, Sequence
from operator import itemgetter
from typing import Any

import numpy as np

from cinder.core.arrays import Array
from cinder.ecs.terms import QuerySpec
from cinder.gfx.commands import NOTHING, Commands
from cinder.gfx.resources import Texture
from cinder.render.execute.frame_uniforms import FrameUniforms
from cinder.render.execute.gpu_scene import GpuScene
from cinder.render.execute.inputs import FrameInput
from cinder.render.execute.memory import Memory, Resource, clear_texture
from cinder.render.execute.ready_plan import ReadyPlan
from cinder.render.execute.shot import Shot
from cinder.render.execute.uniforms import MAX_CASCADES, OUTPUT
from cinder.render.execute.views import CameraView, cascade_spheres, cascade_views
from cinder.render.graph.choices import choose
from cinder.render.graph.pipeline import COVERAGE, FRAME, MATERIAL_READS, Pipeline
from cinder.render.graph.plan import Choices, FramePlan
from cinder.render.graph.planner import make_plan
from cinder.render.graph.tuning import TUNING

_MOST_PLANS = 16
_NOTHING_BEHIND = (0.0, 0.0, 0.0, 0.0)
# Offsets from a pixel's centre: Vulkan's standard places for eight samples, one in each eighth of either axis.
_JITTERS = np.array([[1, -3], [-1, 3], [5, 1], [-3, -5], [-5, 5], [-7, -1], [3, 7], [7, -7]]) / 16

Prepare = Callable[[FramePlan, bool], bool]
"""Starts to make a plan's pipelines, waits for them if told to, and says whether they are ready."""


class CameraRenderer:
    def __init__(self, gpu_scene: GpuScene, pipeline: Pipeline, query: QuerySpec | None) -> None:
        self._gpu_scene = gpu_scene
        self.pipeline = pipeline
        self._memory = Memory(gpu_scene.device)
        self._uniforms = FrameUniforms(gpu_scene.device)
        self._shaping = itemgetter(*pipeline.variables)
        self._mask = next(name for name in (COVERAGE, "depth", FRAME) if name in pipeline.resources)
        self._inputs: Any = None
        self._chosen: tuple[Any, tuple[Choices, frozenset[str]], FramePlan] | None = None  # and not ready yet
        self._size = (0, 0)
        self._index = -1
        self._began: object = None  # what the plan's steps were recorded with
        self._sun_inputs: object = None
        self._cascades_per_sun = 0
        self._left: dict[str, Resource] = {}  # the last frame's outputs
        self._history: tuple[object, Commands] = (None, NOTHING)
        self._ending = NOTHING
        self.shot = Shot(gpu_scene.device, query)
        self.plans: dict[tuple[Choices, frozenset[str]], ReadyPlan] = {}
        self.current: ReadyPlan

    @property
    def uniforms(self) -> Array:
        """The one `FRAME` record of its last frame."""
        return self._uniforms._record

    @property
    def is_behind(self) -> bool:
        """Whether it goes on with an older plan while a new one's pipelines are made."""
        return self._chosen is not None

    def choose_plan(
        self, variables: Mapping[str, Any], wanted: frozenset[str], frame: FrameInput, prepare: Prepare
    ) -> bool:
        """Sets `current`. Returns whether the set of plans, or which is current, has changed."""
        self.shot.variables = variables
        if not variables["camera.clears"]:
            wanted |= {self._mask} - {FRAME}
        inputs = (wanted, variables[MATERIAL_READS], variables[TUNING].switches, repr(self._shaping(variables)))
        if inputs == self._inputs:
            self._chosen = None
            return False
        if self._chosen is None or self._chosen[0] != inputs:
            key = (choose(self.pipeline, variables), wanted)
            plan = self.plans[key].plan if key in self.plans else make_plan(self.pipeline, key[0], sorted(wanted))
            self._chosen = inputs, key, plan
        _, key, plan = self._chosen
        can_lag = frame.can_lag and variables["size"] == self._size and inputs[:2] == self._inputs[:2]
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
        jitters = self.pipeline.jitter(shot.variables) and not frame.is_exact
        jitter = _JITTERS[index % len(_JITTERS)] / camera.size if jitters else None
        self._follow_suns(frame, camera)
        shot.frame, shot.view, shot.lod_error = frame, camera.view, float(self.pipeline.lod_error(shot.variables))
        shot.matrix = self._uniforms.write(frame, camera, shot.cascades, self._cascades_per_sun, jitter, index)
        if remembers := (gpu_scene.batches.has_lods and camera.keeps_levels) or ready.has_occluders:
            shot.memory.words.reserve(4 * len(gpu_scene.instances.entities))
        if ready.given and ready.follow_given():
            self._began = None
        background = frame.lighting.uniforms["background"] if camera.clears else _NOTHING_BEHIND
        shot.index, tuned = index, shot.variables[TUNING].params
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
            groups = {
                each: gpu_scene.shared_groups(self._uniforms.buffer, output, for_geometry=each)
                for each in (False, True)
            }
            ready.shared = gpu_scene.bound, groups
        shot.shared_groups = ready.shared[1]
        for overlay in ready.overlays:
            overlay.picture = target
        ready.begin(shot)
        picture, self._ending = ready.outputs[FRAME], Commands()
        assert isinstance(picture, Texture)
        if camera.clears:
            gpu_scene.blitter.copy(self._ending, picture, target, camera.rect)
        elif isinstance(mask := ready.outputs[self._mask], Texture):
            if camera.to_texture:  # no camera comes before it there
                clear_texture(self._ending, target, _NOTHING_BEHIND, ())
            gpu_scene.blitter.lay_over(self._ending, picture, mask, target, camera.rect)
        gpu_scene.blitter.make_mips(self._ending, target)

    def _keep_history(self) -> Commands:
        """Last frame's outputs are still where it left them, since nothing has been drawn since."""
        if self._history[0] == (key := (self.current, self._left, self.shot.background)):
            return self._history[1]
        self._history = key, (commands := Commands())
        for name, slot in self.current.plan.histories.items():
            source, target = self._left.get(name), self.current.resources[slot]
            assert isinstance(target, Texture)
            if isinstance(source, Texture) and source.spec == target.spec:
                for level in range(source.spec.mips):
                    commands.copy_texture(
                        source, target, (*source.spec.size_at(level), source.spec.layers), level=level
                    )
            elif isinstance(source, Texture) and source.spec.format == "rgba16float":  # as a compute pass leaves it
                self._gpu_scene.blitter.copy(commands, source, target, (0, 0, *target.spec.size_at(0)))
            else:  # the last frame did not draw it, so what is there is older
                clear_texture(commands, target, self.current.plan.slots[slot].clear, self.shot.background)
        return commands

    def _follow_suns(self, frame: FrameInput, camera: CameraView) -> None:
        step, suns, shot = self.current.seen_from.get("sun"), frame.lighting.shadowed_suns, self.shot
        instances = self._gpu_scene.instances
        if (inputs := (camera, step, suns, camera.orthographic and instances.revision)) == self._sun_inputs:
            return
        self._sun_inputs, last, shot.cascades = inputs, shot.cascades, []
        if step is None or not suns:
            return
        count = self._cascades_per_sun = min(step.extent.layers // step.choice.suns, MAX_CASCADES)
        filled = instances.depths_in(camera.view.matrix) if camera.orthographic else None
        for sun in suns[: step.choice.suns]:
            spheres = cascade_spheres(camera, sun.distance, count, filled)
            shot.cascades += cascade_views(camera, sun.shine, spheres, step.extent, last[len(shot.cascades) :])

    def close(self) -> None:
        for plan in self.plans.values():
            plan.free()
        self._uniforms.buffer.free()
        self.shot.forget()
        self.shot.memory.words.free()
        self._memory.close()
