"""Draws a frame: every camera through the pipeline, into one picture that can be shown or read back."""

from collections import deque
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cinder.assets.material import Look
from cinder.core.arrays import Array
from cinder.core.errors import GpuError, suggest
from cinder.core.math3d import linear_to_srgb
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
from cinder.render.execute.reading import left_as_they_are, read_elements, read_texels
from cinder.render.execute.ready_plan import ReadyPlan
from cinder.render.execute.scene_variables import SceneVariables
from cinder.render.execute.steps import ReadyStep
from cinder.render.execute.variant import Variant
from cinder.render.execute.views import CameraView
from cinder.render.extract.extractor import supplied_variables
from cinder.render.graph.choices import size_variables
from cinder.render.graph.pipeline import FRAME, FromFile, FromPlugin, Pipeline
from cinder.render.graph.plan import FIRST, LAST, FramePlan
from cinder.render.graph.tuning import TUNING, UNTUNED

_NONE: frozenset[str] = frozenset()
_FRAMES_AHEAD = 2  # of the GPU


class Renderer:
    """`variables` is the live table of what expressions read. Statistics and readbacks are those of the main camera:
    the one with the largest viewport and, of those, the last to draw that clears what is there."""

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
        self._wanted: dict[int | None, frozenset[str]] = {}  # by camera, with None for whichever is the main one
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

    @property
    def frame(self) -> FrameInput:
        """The one that is being drawn, or was drawn last."""
        assert self._frame is not None, "nothing has been drawn"
        return self._frame

    @property
    def pipelines(self) -> list[Pipeline]:
        """The project's, and then the cameras' own."""
        return [self._pipeline, *(camera.pipeline for camera in self._cameras.values())]

    @property
    def has_history(self) -> bool:
        """Whether a frame builds on those before it, so that a still picture takes several to settle."""
        return any(camera.current.has_history for camera in self._cameras.values())

    @property
    def builds_on_the_past(self) -> bool:
        """Whether the next frame would depend on those before it."""
        has_lods = self.gpu_scene.batches.has_lods
        return any(plan.has_history or (plan.has_occluders and has_lods) for plan in self._plans())

    def camera(self, id: int) -> tuple[CameraRenderer, CameraView]:
        """One of the last frame."""
        assert self._frame is not None, "nothing has been drawn"
        return self._cameras[id], next(each for each in self._frame.cameras if each.id == id)

    def want(self, name: str, camera: int | None = None) -> None:
        """From now on, frames keep this resource for `read`."""
        own = self._cameras.get(self._main if camera is None else camera)
        resources = (own.pipeline if own else self._pipeline).resources
        if name not in resources:
            raise GpuError(f"the pipeline has no resource `{name}`; {suggest(str(name), resources)}")
        if isinstance(resources[name].given, FromFile | FromPlugin):
            raise GpuError(f"`{name}` is a file or a plug-in's own, which no pass changes, so it cannot be read back")
        self._wanted = self._wanted | {camera: self._wanted.get(camera, _NONE) | {name} - {FRAME}}

    def draw(self, frame: FrameInput) -> None:
        """Returns without waiting for the GPU, unless that is several frames behind."""
        if max(frame.size) > MAX_TEXTURE_SIDE:
            raise GpuError(f"the frame is {frame.size[0]} by {frame.size[1]}; the limit is {MAX_TEXTURE_SIDE} a side")
        self._device.check()
        gpu_scene, pipeline = self.gpu_scene, self._pipeline
        self._frame, self.index = frame, self.index + 1
        with gpu_errors("drawing the frame"):
            with gpu_scene.profiler.zone("Render::Upload"):
                gpu_scene.supplies.begin_frame(frame.extracted)
                if pipeline.supplied_resources:
                    gpu_scene.fills.take(frame.extracted, pipeline.supplied_resources)
                gpu_scene.sync(frame)
            self.frame_variables = {**self._variables, **self._scene.of(pipeline, frame), TUNING: self.tuning}
            if gpu_scene.batches.computed:
                gpu_scene.batches.follow(self._variables)
            if not frame.is_exact and set(scales := self._scales(frame)) != {1}:
                self._frame = frame = frame._replace(cameras=self._at_scale(frame.cameras, scales))
            self._draw_cameras(frame)
        if frame.can_lag and not self._has_foreseen:
            self._has_foreseen = True
            switches = [name for key, name in pipeline.supplied_variables.items() if key[0] in frame.extracted]
            switches = [name for name in switches if self.frame_variables[name] is False]
            self.preparation.foresee(pipeline, self._cameras[self._main].shot.variables, self._kinds(), switches)

    def _scales(self, frame: FrameInput) -> list[float]:
        variables = self.frame_variables | size_variables(*frame.size)
        pipelines = [camera.pipeline or self._pipeline for camera in frame.cameras]
        return [float(each.scale({**variables, **each.own_settings})) for each in pipelines]

    def _at_scale(self, cameras: Sequence[CameraView], scales: list[float]) -> tuple[CameraView, ...]:
        """The same objects while they stay the same, which is how a still camera is known."""
        if self._scaled[0] != (cameras, scales):
            pairs = zip(cameras, scales, strict=True)
            self._scaled = (
                (cameras, scales),
                tuple(one if one.to_texture else replace(one, scale=scale) for one, scale in pairs),
            )
        return self._scaled[1]

    def complete(self) -> None:
        """Draws the last frame again if it left out what had no pipeline yet."""
        if self._frame and (
            self.gpu_scene.batches.unprepared or any(each.is_behind for each in self._cameras.values())
        ):
            self._draw_again()

    def _draw_again(self) -> None:
        assert self._frame is not None
        steps = [step for camera in self._cameras.values() for step in camera.current.steps]
        must_run = [step for step in steps if step.step.declared.keeps and not step.step.declared.may_rest]
        stepped = {resource for step in must_run for resource in step.stepping[1:]}
        with gpu_errors("drawing the frame"), left_as_they_are(self._device, stepped):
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
        self._pipeline, self._cameras = pipeline, {}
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
        gpu_scene, used = self.gpu_scene, {resource for plan in self._plans() for resource in plan.resources}
        replaced = {name for name, _, resource in gpu_scene.kept.named if resource in used}
        declared = {name for each in self.pipelines for name, resource in each.resources.items() if resource.keep}
        used |= {resource for name, _, resource in gpu_scene.kept.named if name in declared - replaced}  # a game's data
        gpu_scene.kept.free_all_but(used)
        gpu_scene.givens.free_all_but({slot.given for plan in self._plans() for slot in plan.given.values()})
        gpu_scene.stepped = {key: index for key, index in gpu_scene.stepped.items() if key[1] in used}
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

    def read(self, name: str, camera: int | None = None) -> Array:
        """A resource's last version. If the last frame did not keep it, that frame is drawn again."""
        assert self._frame is not None, "nothing has been drawn"
        if camera is not None and camera not in self._cameras:
            raise GpuError("that entity had no active Camera in the last frame")
        self.want(name, camera)
        own = self._cameras[self._main if camera is None else camera]
        if name not in own.current.outputs:
            self._draw_again()
        self.gpu_scene.fills.upload(self.gpu_scene.kept.named)
        ready = own.current
        resource, spec = ready.outputs[name], ready.plan.slots[ready.plan.outputs[name]].spec
        whole = [each.size for each in self._frame.cameras if not each.to_texture] == [self._frame.size]
        if (
            name == FRAME and camera is None and self.picture and (ready.overlays or not whole)
        ):  # no one camera holds it
            resource = self.picture
        if isinstance(resource, Buffer):
            assert isinstance(spec, BufferSpec)
            count = self.gpu_scene.givens.count_of(resource) if spec.is_counted else spec.length
            return read_elements(self._device, resource, spec, count)
        return read_texels(self._device, resource, own.pipeline.resources[name].captured_channels)

    def read_picture_of(self, camera: int) -> Array:
        """As `read_picture`, of what one camera has drawn."""
        linear = np.atleast_3d(self.read(FRAME, camera))[..., :3].clip(0, 1)
        picture = np.zeros((*linear.shape[:2], 4), np.uint8)
        picture[..., : linear.shape[2]], picture[..., 3] = np.rint(linear_to_srgb(linear) * 255), 255
        return picture

    def counters(self) -> dict[str, int]:
        """For the last frame. This waits for the GPU."""
        stats = [name for name, resource in self._cameras[self._main].pipeline.resources.items() if resource.stat]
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
        cameras, side, has_changed = frame.cameras, 0, False
        if len(cameras) == 1:
            self._main = cameras[0].id
        else:
            self._main = max(reversed(cameras), key=_rank).id
        for camera in cameras:
            pipeline, own = camera.pipeline or self._pipeline, self._cameras.get(camera.id)
            if own is None or own.pipeline is not pipeline or own.shot.query is not camera.query:
                if own:
                    own.close()
                    self.gpu_scene.drawn.clear()
                own = self._cameras[camera.id] = CameraRenderer(self.gpu_scene, pipeline, camera.query)
            variables = {**self.frame_variables, **pipeline.own_settings, **size_variables(*camera.size)}
            variables["camera.clears"], variables["camera.auto_exposure"] = camera.clears, camera.auto_exposure
            if frame.extracted:
                variables |= supplied_variables(pipeline, frame.extracted, camera.id)
            wanted = self._wanted_of(camera.id, pipeline) if self._wanted or self.tuning.previewed else _NONE
            has_changed |= own.choose_plan(variables, wanted, frame, self._prepare_plan)
            if step := own.current.seen_from.get("lights"):
                side = step.extent.width
        if len(self._cameras) > len(cameras):
            for id in self._cameras.keys() - {camera.id for camera in cameras}:
                self._cameras.pop(id).close()
                self._wanted.pop(id, None)
            has_changed = True
        if has_changed:
            self._has_foreseen = False
            self._free_unused()
        if len(cameras) > 1 or has_changed:
            self._share_out(cameras)
        return side

    def _wanted_of(self, camera: int, pipeline: Pipeline) -> frozenset[str]:
        wanted = self._wanted.get(camera, _NONE)
        if camera == self._main:
            wanted |= self._wanted.get(None, _NONE) | self.tuning.previewed - {FRAME}
        return wanted.intersection(pipeline.resources)

    def _share_out(self, cameras: Sequence[CameraView]) -> None:
        """Gives each pass that runs once a frame to one of the cameras whose plans have it."""
        having: dict[Any, tuple[int, list[int]]] = {}
        for camera in cameras:
            self._cameras[camera.id].shot.left_to_others = set()
            for step in self._cameras[camera.id].current.once_a_frame:
                having.setdefault(step.stepping, (step.step.turn, []))[1].append(camera.id)
        for key, (turn, ids) in having.items():
            chosen = {FIRST: ids[0], LAST: ids[-1]}.get(turn, self._main if self._main in ids else ids[0])
            for id in set(ids) - {chosen}:
                self._cameras[id].shot.left_to_others.add(key)

    def _draw_cameras(self, frame: FrameInput) -> None:
        gpu_scene = self.gpu_scene
        if gpu_scene.batches.unprepared:  # before a new plan is taken up, which would wait for them
            self._prepare_batches(frame)
        gpu_scene.allot_shadows(frame, self._choose_plans(frame))
        picture = self._picture(frame.size)
        if gpu_scene.fills.waiting:
            gpu_scene.fills.upload(gpu_scene.kept.named)
        parts = [self._blank]
        for camera in frame.cameras:
            if camera.rect[2:] == frame.size and camera.clears and not camera.to_texture:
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


def _rank(camera: CameraView) -> tuple[bool, bool, int]:
    return not camera.to_texture, camera.clears, camera.rect[2] * camera.rect[3]


def _opaque_copy(texels: Array) -> Array:
    return np.asarray(texels.view("<u4") | 0xFF000000).view(np.uint8)
