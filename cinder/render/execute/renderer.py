"""Draws a frame: every camera through the pipeline, into one picture that can be shown or read back."""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from cinder.assets.material import Look
from cinder.core.arrays import Array
from cinder.core.errors import GpuError, suggest
from cinder.core.math3d import srgb_to_linear
from cinder.core.profile import Profiler
from cinder.gfx.device import Buffer, Device, Texture, gpu_errors
from cinder.gfx.native import PassTarget
from cinder.gfx.specs import MAX_TEXTURE_SIDE, BufferSpec, TextureSpec
from cinder.render.execute.camera import CameraRenderer, ReadyPlan
from cinder.render.execute.geometry import GeometryStep
from cinder.render.execute.gpu_scene import GpuScene
from cinder.render.execute.inputs import FrameInput
from cinder.render.execute.memory import clear_texture
from cinder.render.execute.programs import Programs
from cinder.render.execute.variant import Variant
from cinder.render.execute.views import CameraView
from cinder.render.extract.extractor import supplied_variables
from cinder.render.graph.choices import size_variables
from cinder.render.graph.pipeline import FRAME, Pipeline
from cinder.render.graph.tuning import TUNING, UNTUNED

_MAP_INPUTS = ("map_is_sky", "map_rotation")
_SKY_INPUTS = (*_MAP_INPUTS, "sun_count", "sun_directions", "sun_colors")


class Renderer:
    """`variables` is the live table of what expressions read. Statistics and readbacks are those of the main camera:
    the one with the largest viewport and, of those, the last to draw."""

    def __init__(
        self, device: Device, programs: Programs, pipeline: Pipeline, variables: Mapping[str, Any], profiler: Profiler
    ) -> None:
        self.gpu_scene = GpuScene(device, programs, profiler)
        self.picture: Texture | None = None
        self.index = -1
        self.tuning = UNTUNED
        self.draws: Counter[str] = Counter()
        self._device = device
        self._pipeline = pipeline
        self._variables = variables
        self._cameras: dict[int, CameraRenderer] = {}
        self._main = 0
        self._over_picture: PassTarget | None = None
        self._wanted: frozenset[str] = frozenset()
        self._frame: FrameInput | None = None
        self._frame_variables: dict[str, Any] = {}
        self._map: tuple[Any, int] = (None, 0)
        self._uniforms: Mapping[str, Any] = {}

    @property
    def plan(self) -> ReadyPlan:
        return self._cameras[self._main].current

    @property
    def main_camera(self) -> CameraView | None:
        """That of the frame which was drawn last."""
        return next((each for each in self._frame.cameras if each.id == self._main), None) if self._frame else None

    @property
    def frame_variables(self) -> dict[str, Any]:
        """What the last frame's expressions read, but for each camera's size."""
        return self._frame_variables

    def want(self, name: str) -> None:
        """From now on, frames keep this resource for `read`."""
        if name not in self._pipeline.resources:
            raise GpuError(f"the pipeline has no resource `{name}`; {suggest(name, self._pipeline.resources)}")
        self._wanted |= {name} - {FRAME}

    def draw(self, frame: FrameInput) -> None:
        if max(frame.size) > MAX_TEXTURE_SIDE:
            raise GpuError(f"the frame is {frame.size[0]} by {frame.size[1]}; the limit is {MAX_TEXTURE_SIDE} a side")
        self._frame, self.index = frame, self.index + 1
        self.gpu_scene.supplies.begin_frame(frame.extracted, self._pipeline.supplied_resources)
        self._frame_variables = {**self._variables, **self._pipeline.scene, **self._scene_variables(frame)}
        self._frame_variables[TUNING] = self.tuning
        with gpu_errors("drawing the frame"):
            with self.gpu_scene.profiler.zone("Render::Upload"):
                self.gpu_scene.sync(frame, self._choose_plans(frame))
            self._draw_cameras(frame)

    def prepare(self, variants: Collection[Variant]) -> None:
        """Compiles what the current plans need to draw these. Any thread may call it. Raises `ManifestError`."""
        plans = [plan for camera in list(self._cameras.values()) for plan in list(camera.plans.values())[-1:]]
        for step in (step for plan in plans for step in plan.steps if isinstance(step, GeometryStep)):
            for variant in variants:
                step.prepare(variant)

    def use(self, pipeline: Pipeline, variables: Mapping[str, Any]) -> None:
        """Changes to another pipeline or, if that could not draw the last frame with these variables, raises."""
        before = self._pipeline, self._cameras, self._wanted, self._frame_variables
        self._pipeline, self._cameras, self._wanted = pipeline, {}, self._wanted & frozenset(pipeline.resources)
        scene = self._scene_variables(self._frame) if self._frame else {}
        self._frame_variables, unused = {**self._frame_variables, **pipeline.scene, **scene, **variables}, before[1]
        try:
            with gpu_errors("changing the pipeline"):
                if self._frame:
                    self._choose_plans(self._frame)
                self.prepare({batch.variant for batch in self.gpu_scene.batches.items.values()})
            self.gpu_scene.drawn.clear()
        except BaseException:
            unused = self._cameras
            self._pipeline, self._cameras, self._wanted, self._frame_variables = before
            raise
        finally:
            while unused:
                unused.popitem()[1].close()
            self.gpu_scene.kept.free_all_but({resource for plan in self._plans() for resource in plan.resources})
            self.gpu_scene.programs.sweep()

    def forget_materials(self, kept: Collection[Look]) -> None:
        """Frees the shaders of the materials that are neither these nor drawn."""
        looks = [*kept, *(batch.look for batch in self.gpu_scene.batches.items.values())]
        steps = [step for plan in self._plans() for step in plan.steps if isinstance(step, GeometryStep)]
        if sum(step.forget_materials({look.shader_files for look in looks}) for step in steps):
            self.gpu_scene.programs.sweep()

    def _plans(self) -> list[ReadyPlan]:
        return [plan for camera in self._cameras.values() for plan in camera.plans.values()]

    def read_picture(self, instead: Texture | None = None) -> Array:
        assert self.picture is not None, "nothing has been drawn"
        pixels: Array = self._device.read_texture(instead or self.picture, _opaque_copy)[0]
        return pixels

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
            with gpu_errors("drawing the frame"):
                self.gpu_scene.allot_shadows(self._frame, self._choose_plans(self._frame))
                self._draw_cameras(self._frame)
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

    def _scene_variables(self, frame: FrameInput) -> dict[str, Any]:
        lighting, uniforms = frame.lighting, frame.lighting.uniforms
        if uniforms is not self._uniforms:
            names = _SKY_INPUTS if uniforms["map_is_sky"] else _MAP_INPUTS
            inputs = (lighting.panorama, [np.asarray(uniforms[name]).tobytes() for name in names])
            self._map, self._uniforms = (inputs, self._map[1] + (inputs != self._map[0])), uniforms
        own = {"scene.environment_revision": self._map[1], "scene.debug_lines": len(frame.lines) > 0}
        return lighting.variables | own | supplied_variables(self._pipeline, frame.extracted)

    def _choose_plans(self, frame: FrameInput) -> int:
        """Returns the side of the shadow atlas, or 0 if no plan draws one."""
        self._main = max(reversed(frame.cameras), key=lambda c: (not c.to_texture, c.size[0] * c.size[1])).id
        gone = self._cameras.keys() - {camera.id for camera in frame.cameras}
        dropped, side = bool(gone), 0
        kept = self._wanted | (self.tuning.previewed & self._pipeline.resources.keys() - {FRAME})
        for id in gone:
            self._cameras.pop(id).close()
        for camera in frame.cameras:
            if camera.id not in self._cameras:
                self._cameras[camera.id] = CameraRenderer(self.gpu_scene, self._pipeline)
            own, wanted = self._cameras[camera.id], kept if camera.id == self._main else frozenset()
            variables = self._frame_variables | size_variables(*camera.size)
            dropped |= own.choose_plan(variables, wanted, frame.lighting.uniforms["background"])
            if step := own.current.seen_from.get("lights"):
                side = step.extent.width
        if dropped:
            self.gpu_scene.kept.free_all_but({resource for plan in self._plans() for resource in plan.resources})
        return side

    def _draw_cameras(self, frame: FrameInput) -> None:
        if self.picture is None or self.picture.spec.size_at(0) != frame.size:
            if self.picture is not None:
                self.picture.free()
            usage = "RENDER_ATTACHMENT|TEXTURE_BINDING|COPY_SRC|COPY_DST"
            self.picture = self._device.texture("the frame", TextureSpec("rgba8unorm-srgb", *frame.size), usage)
            self._over_picture = PassTarget([{"view": self.picture.view(), "load_op": "load", "store_op": "store"}])
        if self._pipeline.supplied_resources:
            self.gpu_scene.supplies.upload_fills(self.gpu_scene.kept.named)
        with self._device.commands("drawing the frame") as encoder:
            self._encode(encoder, frame, self.picture)

    def _encode(self, encoder: Any, frame: FrameInput, picture: Texture) -> None:
        if not any(camera.size == frame.size and not camera.to_texture for camera in frame.cameras):
            clear_texture(encoder, picture, (0, 0, 0, 1), ())
        self.gpu_scene.timers.begin_frame()
        self.draws = Counter()
        for camera in frame.cameras:
            target = self.gpu_scene.textures.cameras[camera.id] if camera.to_texture else picture
            variables = self._frame_variables | size_variables(*camera.size)
            self.draws.update(self._cameras[camera.id].draw(encoder, frame, camera, variables, self.index, target))
        for step in self.plan.overlays:
            assert self._over_picture is not None
            with self.gpu_scene.profiler.zone("Render::Overlay"):
                self.draws[step.step.name] += step.draw_over(encoder, self._over_picture)

    def close(self) -> None:
        for camera in self._cameras.values():
            camera.close()
        if self.picture is not None:
            self.picture.free()
        self.gpu_scene.close()


def _opaque_copy(texels: Array) -> Array:
    return np.asarray(texels.view("<u4") | 0xFF000000).view(np.uint8)
