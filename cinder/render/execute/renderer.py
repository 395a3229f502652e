"""Draws a frame: every camera through the pipeline, into one picture that can be shown or read back."""

from collections import deque
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cinder.assets.material import Look
from cinder.core.arrays import Array
from cinder.core.errors import GpuError, suggest
from cinder.core.math3d import srgb_to_linear
from cinder.core.profile import Profiler
from cinder.gfx.commands import NOTHING, Commands
from cinder.gfx.device import Device, TextureReader, gpu_errors
from cinder.gfx.resources import Buffer, Texture
from cinder.gfx.specs import MAX_TEXTURE_SIDE, BufferSpec, TextureSpec
from cinder.render.execute import kernels
from cinder.render.execute.camera import CameraRenderer
from cinder.render.execute.draw_counts import DrawCounts, count_draws
from cinder.render.execute.geometry import GeometryStep
from cinder.render.execute.gpu_scene import GpuScene
from cinder.render.execute.inputs import FrameInput
from cinder.render.execute.memory import clear_texture
from cinder.render.execute.preparation import Kinds, Preparation, needs_of
from cinder.render.execute.programs import Programs
from cinder.render.execute.ready_plan import ReadyPlan
from cinder.render.execute.scene_variables import SceneVariables
from cinder.render.execute.steps import ReadyStep
from cinder.render.execute.variant import Variant
from cinder.render.execute.views import CameraView
from cinder.render.graph.choices import size_variables
from cinder.render.graph.pipeline import FRAME, Pipeline
from cinder.render.graph.plan import FramePlan
from cinder.render.graph.tuning import TUNING, UNTUNED

_FRAMES_AHEAD = 2  # of the GPU


class Renderer:
    """`variables` is the live table of what expressions read. Statistics and readbacks are those of the main camera:
    the one with the largest viewport and, of those, the last to draw."""

    def __init__(
        self, device: Device, programs: Programs, pipeline: Pipeline, variables: Mapping[str, Any], profiler: Profiler
    ) -> None:
        self.gpu_scene = GpuScene(device, programs, profiler)
        self.preparation = Preparation(programs)
        self.picture: Texture | None = None
        self.index = -1
        self.tuning = UNTUNED
        self.frame_variables: dict[str, Any] = {}
        """What the last frame's expressions read, but for each camera's size."""
        self._device = device
        self._pipeline = pipeline
        self._variables = variables
        self._scene = SceneVariables(self.gpu_scene)
        self._cameras: dict[int, CameraRenderer] = {}
        self._main = 0
        self._wanted: frozenset[str] = frozenset()
        self._frame: FrameInput | None = None
        self._blank = NOTHING  # clears the picture
        self._sent: Sequence[Commands] = ()
        self._in_flight: deque[int] = deque(maxlen=_FRAMES_AHEAD)
        self._has_foreseen = self._was_timed = False
        self._scaled: tuple[object, tuple[CameraView, ...]] = (None, ())
        self._reader: TextureReader | None = None
        self._read_at = -1

    @property
    def plan(self) -> ReadyPlan:
        return self._cameras[self._main].current

    @property
    def main_camera(self) -> CameraView | None:
        """That of the frame which was drawn last."""
        return next((each for each in self._frame.cameras if each.id == self._main), None) if self._frame else None

    def want(self, name: str) -> None:
        """From now on, frames keep this resource for `read`."""
        if name not in self._pipeline.resources:
            raise GpuError(f"the pipeline has no resource `{name}`; {suggest(name, self._pipeline.resources)}")
        self._wanted |= {name} - {FRAME}

    def draw(self, frame: FrameInput) -> None:
        """Returns without waiting for the GPU, unless that is several frames behind."""
        if max(frame.size) > MAX_TEXTURE_SIDE:
            raise GpuError(f"the frame is {frame.size[0]} by {frame.size[1]}; the limit is {MAX_TEXTURE_SIDE} a side")
        self._device.check()
        gpu_scene, pipeline = self.gpu_scene, self._pipeline
        self._frame, self.index = frame, self.index + 1
        with gpu_errors("drawing the frame"):
            with gpu_scene.profiler.zone("Render::Upload"):
                gpu_scene.supplies.begin_frame(frame.extracted, pipeline.supplied_resources)
                gpu_scene.sync(frame)
            self.frame_variables = {**self._variables, **self._scene.of(pipeline, frame), TUNING: self.tuning}
            if (scale := float(pipeline.scale(self.frame_variables | size_variables(*frame.size)))) != 1:
                self._frame = frame = frame._replace(cameras=self._at_scale(frame.cameras, scale))
            self._draw_cameras(frame)
        if frame.can_lag and not self._has_foreseen:
            self._has_foreseen = True
            switches = [name for key, name in pipeline.supplied_variables.items() if key[0] in frame.extracted]
            switches = [name for name in switches if self.frame_variables[name] is False]
            self.preparation.foresee(pipeline, self._cameras[self._main].shot.variables, self._kinds(), switches)

    def _at_scale(self, cameras: Sequence[CameraView], scale: float) -> tuple[CameraView, ...]:
        """The same objects while they stay the same, which is how a still camera is known."""
        if self._scaled[0] != (cameras, scale):
            scaled = tuple(each if each.to_texture else replace(each, scale=scale) for each in cameras)
            self._scaled = (cameras, scale), scaled
        return self._scaled[1]

    def complete(self) -> None:
        """Draws the last frame again if it left out what had no pipeline yet."""
        if self._frame and (
            self.gpu_scene.batches.unprepared or any(each.is_behind for each in self._cameras.values())
        ):
            self._draw_again()

    def _draw_again(self) -> None:
        assert self._frame is not None
        with gpu_errors("drawing the frame"):
            self._draw_cameras(self._frame._replace(can_lag=False))

    def prepare(self, variants: Collection[Variant], *, waits: bool) -> bool:
        """Starts on what the current plans need to draw these, and says whether it is ready. Raises `ManifestError`."""
        return self._are_ready([(variant, False) for variant in variants], waits=waits)

    def _are_ready(self, kinds: Kinds, *, waits: bool) -> bool:
        plans = [camera.current.plan for camera in self._cameras.values() if camera.plans]
        return self.preparation.are_ready((need for plan in plans for need in needs_of(plan, kinds)), waits=waits)

    def _kinds(self, numbers: Collection[int] | None = None) -> Kinds:
        """Of these batches, or of all."""
        batches = self.gpu_scene.batches
        return {
            (batches.items[number].variant, mirrored): None
            for number in (batches.items if numbers is None else numbers)
            for mirrored in (False, True)[: 2 if batches.flags[number] & kernels.HAS_MIRRORED else 1]
        }

    def _prepare_plan(self, plan: FramePlan, waits: bool) -> bool:
        return self.preparation.are_ready(needs_of(plan, self._kinds()), waits=waits)

    def _prepare_batches(self, frame: FrameInput) -> None:
        """A new batch can wait for its pipelines, but one that has been drawn cannot go missing."""
        batches, numbers = self.gpu_scene.batches, list(set(self.gpu_scene.batches.unprepared))
        before = batches.flags[numbers] & kernels.WAITING
        for number in numbers:
            waits = not (frame.can_lag and batches.items[number].is_new)
            if self._are_ready(self._kinds([number]), waits=waits):
                batches.flags[number] &= ~kernels.WAITING
                batches.items[number].is_new = False
            else:
                batches.flags[number] |= kernels.WAITING
        batches.unprepared = [number for number in numbers if batches.flags[number] & kernels.WAITING]
        if (batches.flags[numbers] & kernels.WAITING != before).any():
            batches.note_flags()
            self.gpu_scene.atlas.disturb(np.ones(len(self.gpu_scene.atlas.spheres), bool))
        self._has_foreseen = False

    def use(self, pipeline: Pipeline, variables: Mapping[str, Any]) -> None:
        """Changes to another pipeline or, if that could not draw the last frame with these variables, raises."""
        before = self._pipeline, self._cameras, self._wanted, self.frame_variables
        self._pipeline, self._cameras, self._wanted = pipeline, {}, self._wanted & frozenset(pipeline.resources)
        scene = self._scene.of(pipeline, self._frame) if self._frame else pipeline.scene
        self.frame_variables, unused = {**self.frame_variables, **scene, **variables}, before[1]
        try:
            with gpu_errors("changing the pipeline"):
                if self._frame:
                    self._choose_plans(self._frame._replace(can_lag=False))
            self.gpu_scene.drawn.clear()
        except BaseException:
            unused = self._cameras
            self._pipeline, self._cameras, self._wanted, self.frame_variables = before
            raise
        finally:
            while unused:
                unused.popitem()[1].close()
            self._sent, self._has_foreseen = (), False
            self._free_unused()
            self.gpu_scene.programs.sweep(self._needs())

    def _needs(self) -> list[Any]:
        return [need for plan in self._plans() for need in needs_of(plan.plan, self._kinds())]

    def _free_unused(self) -> None:
        self.gpu_scene.kept.free_all_but({resource for plan in self._plans() for resource in plan.resources})
        self.gpu_scene.forget_candidates({key[1] for camera in self._cameras.values() for key in camera.shot.kept})

    def forget_materials(self, kept: Collection[Look]) -> None:
        """Frees the shaders of the materials that are neither these nor drawn."""
        files = {
            look.shader_files for look in (*kept, *(batch.look for batch in self.gpu_scene.batches.items.values()))
        }
        for step in (step for plan in self._plans() for step in plan.steps if isinstance(step, GeometryStep)):
            step.forget_materials(files)
        self.gpu_scene.programs.forget_materials(files)

    def _plans(self) -> list[ReadyPlan]:
        return [plan for camera in self._cameras.values() for plan in camera.plans.values()]

    def read_picture(self, instead: Texture | None = None) -> Array:
        assert self.picture is not None, "nothing has been drawn"
        texture, self._read_at = instead or self.picture, self.index
        if self._reader is None or self._reader.texture is not texture or texture is not self.picture:
            self._reader = TextureReader(self._device, texture) if texture is self.picture else None
        if self._reader is None:
            return np.asarray(self._device.read_texture(texture, _opaque_copy)[0])
        self._in_flight.clear()
        if self._reader.commands not in self._sent:
            self._device.submit([self._reader.commands], "reading the frame")
        return np.asarray(self._reader.take(_opaque_copy)[0])

    def read_once(self, name: str) -> Array:
        """As `read`, but later frames do not go on keeping the resource."""
        wanted = self._wanted
        try:
            return self.read(name)
        finally:
            self._wanted = wanted

    def read(self, name: str) -> Array:
        """A resource's last version. If the last frame did not keep it, that frame is drawn again."""
        assert self._frame is not None, "nothing has been drawn"
        self.want(name)
        if name not in self.plan.plan.outputs:
            self._draw_again()
        resource, spec = self.plan.outputs[name], self.plan.plan.slots[self.plan.plan.outputs[name]].spec
        whole = [camera.size for camera in self._frame.cameras if not camera.to_texture] == [self._frame.size]
        if name == FRAME and self.picture and (self.plan.overlays or not whole):  # no one camera holds the frame
            resource = self.picture
        if isinstance(resource, Buffer):
            assert isinstance(spec, BufferSpec)
            return self._device.read_buffer(resource).view(spec.dtype.base).reshape(-1, *spec.dtype.shape).copy()
        declared, texels = self._pipeline.resources[name], self._device.read_texture(resource)
        values = texels / np.float32(255) if texels.dtype == np.uint8 else texels
        if resource.spec.format.endswith("srgb"):
            values[..., :3] = srgb_to_linear(values[..., :3])
        values = values[..., : declared.captured_channels].astype(
            np.uint32 if texels.dtype == np.uint32 else np.float32
        )
        values = values[0] if resource.spec.dimension == "2d" else values
        return values[..., 0] if values.shape[-1] == 1 else values

    def counters(self) -> dict[str, int]:
        """For the last frame. This waits for the GPU."""
        stats = [name for name, resource in self._pipeline.resources.items() if resource.stat]
        found = {name: int(self.read(name).flat[0]) if name in self.plan.plan.outputs else 0 for name in stats}
        return found | {"lights_without_shadows": self.gpu_scene.atlas.unserved}

    def draw_counts(self, *, waits: bool = True) -> DrawCounts:
        """For the last frame. Unless it `waits` for the GPU, a command that draws many meshes counts as one draw."""
        steps: list[ReadyStep] = [step for camera in self._cameras.values() for step in camera.current.steps]
        return count_draws(self._device, steps, waits=waits)

    def milliseconds(self) -> dict[str, float]:
        """Each pass's time on the GPU in the last frame, which it waits for. In a window the first call has none."""
        self.gpu_scene.timers.start()
        names = [name for commands in self._sent for name in commands.timed]
        return self.gpu_scene.timers.milliseconds(names) if self._was_timed else {}

    def _choose_plans(self, frame: FrameInput) -> int:
        """Returns the side of the shadow atlas, or 0 if no plan draws one."""
        cameras, side = frame.cameras, 0
        if len(cameras) == 1:
            self._main = cameras[0].id
        else:
            self._main = max(reversed(cameras), key=lambda each: (not each.to_texture, each.rect[2] * each.rect[3])).id
        kept, has_changed = self._wanted, False
        if self.tuning.previewed:
            kept |= self.tuning.previewed & self._pipeline.resources.keys() - {FRAME}
        for camera in cameras:
            if (own := self._cameras.get(camera.id)) is None:
                own = self._cameras[camera.id] = CameraRenderer(self.gpu_scene, self._pipeline)
            variables = self.frame_variables | size_variables(*camera.size)
            has_changed |= own.choose_plan(
                variables, kept if camera.id == self._main else frozenset(), frame, self._prepare_plan
            )
            if step := own.current.seen_from.get("lights"):
                side = step.extent.width
        if len(self._cameras) > len(cameras):
            for id in self._cameras.keys() - {camera.id for camera in cameras}:
                self._cameras.pop(id).close()
            has_changed = True
        if has_changed:
            self._has_foreseen = False
            self._free_unused()
        return side

    def _draw_cameras(self, frame: FrameInput) -> None:
        gpu_scene = self.gpu_scene
        if gpu_scene.batches.unprepared:  # before a new plan is taken up, which would wait for them
            self._prepare_batches(frame)
        gpu_scene.allot_shadows(frame, self._choose_plans(frame))
        picture = self._picture(frame.size)
        if self._pipeline.supplied_resources:
            gpu_scene.supplies.upload_fills(gpu_scene.kept.named)
        parts = [self._blank]
        for camera in frame.cameras:
            if camera.rect[2:] == frame.size and not camera.to_texture:
                parts[0] = NOTHING
            target = gpu_scene.textures.cameras[camera.id] if camera.to_texture else picture
            parts += self._cameras[camera.id].commands(frame, camera, self.index, target)
        main = self._cameras[self._main]
        for step in main.current.overlays:
            with gpu_scene.profiler.zone(step.zone):
                step.update(main.shot)
            parts.append(step.recording.commands)
        if self._reader and self._reader.texture is picture and self._read_at == self.index - 1:
            parts.append(self._reader.commands)  # whoever read the last frame will read this one
        with gpu_scene.profiler.zone("Render::Wait"):
            if len(self._in_flight) == _FRAMES_AHEAD:
                self._device.wait(self._in_flight[0])
        with gpu_scene.profiler.zone("Render::Submit"):
            turn, timestamps = gpu_scene.instances.turn, gpu_scene.timers.timestamps
            self._in_flight.append(self._device.submit(parts, "drawing the frame", turn=turn, timestamps=timestamps))
        self._sent, self._was_timed = parts, timestamps is not None

    def _picture(self, size: tuple[int, int]) -> Texture:
        if self.picture is None or (self.picture.spec.width, self.picture.spec.height) != size:
            if self.picture is not None:
                self.picture.free()
            usage = "RENDER_ATTACHMENT|TEXTURE_BINDING|COPY_SRC|COPY_DST"
            self.picture, self._blank = (
                self._device.texture("the frame", TextureSpec("rgba8unorm-srgb", *size), usage),
                Commands(),
            )
            clear_texture(self._blank, self.picture, (0, 0, 0, 1), ())
        return self.picture

    def close(self) -> None:
        self.preparation.finish(gives_up=True)
        for camera in self._cameras.values():
            camera.close()
        if self.picture is not None:
            self.picture.free()
        self.gpu_scene.close()


def _opaque_copy(texels: Array) -> Array:
    return np.asarray(texels.view("<u4") | 0xFF000000).view(np.uint8)
