"""Hands the UI's quads to the renderer, and uploads only what has changed."""

from types import MappingProxyType
from typing import TYPE_CHECKING

import numpy as np

from cinder import Extraction, Extractor, PassType, SubsystemContext, World
from cinder.extend import Content, TextureSpec
from cinder.plugins.ui.library import chosen_ui
from cinder.plugins.ui.quads import Overlay
from cinder.plugins.ui.subsystem import Ui

if TYPE_CHECKING:
    from cinder.extend import Device, Texture

QUADS = PassType(
    name="overlay",
    runs="overlay",
    shader="ui_quad.wgsl",
    bindings={
        "quads": "storage array<Quad>",
        "frame_size": "uniform vec4f",
        "atlas": "texture_2d<f32>",
        "linear_clamp": "sampler",
    },
    varyings="Corner",
    topology="triangle-strip",
)
_CORNERS = 4


class UiExtractor(Extractor):
    variables = MappingProxyType({"ui": False})

    def init(self, context: SubsystemContext, device: "Device") -> None:
        self._ui, self._device = context.get(Ui), device
        self._quads = device.growing_buffer("the UI's quads", "STORAGE")
        self._quads.reserve(1 << 15)
        self._atlas: Texture | None = None
        self._size, self._sent_size = device.buffer("the UI's size", 16, "UNIFORM|COPY_DST"), (0, 0)
        self._stamp = 0
        self._sent: Overlay | None = None

    def extract(self, world: World, frame: Extraction) -> None:
        if not frame.is_game_view or (overlay := self._ui._compose(frame.size)) is None:
            return
        frame.set("ui", True)
        if count := len(overlay.quads):
            if self._sent is not overlay:
                self._upload(overlay)
            if frame.size != self._sent_size:
                self._device.write(self._size, np.array(frame.size, np.float32))
                self._sent_size = frame.size
            frame.draw(QUADS.name, _CORNERS, count, quads=self._quads.buffer, frame_size=self._size, atlas=self._atlas)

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
        self._sent = overlay

    def shutdown(self) -> None:
        self._quads.free()
        self._size.free()
        if self._atlas:
            self._atlas.free()

    def preview(self, world: World, content: Content, frame: Extraction) -> None:
        frame.set("ui", content.config.get(Ui.id, {}).get("enabled", True) and chosen_ui(content) is not None)
