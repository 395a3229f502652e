"""Overlay passes. They are last in a plan, but draw once a frame, over the picture that all the cameras have made."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cinder.gfx.device import Device, GrowingBuffer, Texture
from cinder.gfx.native import PassTarget, RenderPass
from cinder.gfx.specs import TextureSpec
from cinder.plugins.ui.quads import Overlay
from cinder.render.execute.gpu_scene import GpuScene
from cinder.render.execute.memory import Resource
from cinder.render.execute.programs import OVERLAY_BINDINGS
from cinder.render.execute.shot import Shot
from cinder.render.execute.steps import ReadyStep
from cinder.render.graph.plan import Step


class OverlayStep(ReadyStep):
    def __init__(self, step: Step, resources: Sequence[Resource], gpu_scene: GpuScene) -> None:
        self.pipeline = gpu_scene.programs.pipeline(step)
        super().__init__(step, resources, gpu_scene)

    def _encode(self, encoder: Any, shot: Shot) -> None:
        """Not now: a camera sees only its own part of the frame."""


class OverlayDrawer:
    """Holds an overlay on the GPU, and uploads only what has changed."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._quads = GrowingBuffer(device, "the UI's quads", "STORAGE")
        self._quads.reserve(1 << 15)
        self._size = device.buffer("the UI's size", 16, "UNIFORM|COPY_DST")
        self._sampler = device.raw.create_sampler(min_filter="linear", mag_filter="linear")
        self._atlas: Texture | None = None
        self._stamp = 0
        self._sent: tuple[Overlay | None, Texture | None] = (None, None)
        self._group: tuple[Any, Any] = (None, None)

    def draw(
        self, encoder: Any, overlay: Overlay, steps: Sequence[OverlayStep], picture: Texture, gpu_scene: GpuScene
    ) -> None:
        if self._sent[1] is not picture:
            self._target = PassTarget([{"view": picture.view(), "load_op": "load", "store_op": "store"}])
            self._device.write(self._size, np.array([*picture.spec.size_at(0), 0, 0], np.float32))
        if self._sent[0] is not overlay:
            self._upload(overlay)
        self._sent = (overlay, picture)
        for step in steps:
            render_pass = RenderPass(encoder, self._target, gpu_scene.timers.writes(step.step.name))
            render_pass.set_pipeline(step.pipeline)
            render_pass.set_bind_group(0, self._group[1])
            render_pass.draw(4, len(overlay.quads))
            render_pass.end()

    def _upload(self, overlay: Overlay) -> None:
        device, side = self._device, len(overlay.atlas)
        if self._atlas is None or self._atlas.spec.width != side:
            if self._atlas:
                self._atlas.free()
            spec = TextureSpec("rgba8unorm-srgb", side, side)
            self._atlas, self._stamp = device.texture("the UI's atlas", spec, "TEXTURE_BINDING|COPY_DST"), 0
        if len(rows := np.flatnonzero(overlay.stamps > self._stamp)):
            for run in np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1):
                device.write_texture(self._atlas, overlay.atlas[run[0] : run[-1] + 1], 0, 0, int(run[0]), 1)
            self._stamp = int(overlay.stamps.max())
        self._quads.fill(overlay.quads)
        if self._group[0] != (bound := (self._quads.buffer, self._atlas)):
            resources = [self._quads.buffer.binding(), self._size.binding(), self._atlas.view(), self._sampler]
            self._group = (bound, device.bind_group(device.layout(OVERLAY_BINDINGS), resources))

    def close(self) -> None:
        self._quads.free()
        self._size.free()
        if self._atlas:
            self._atlas.free()
