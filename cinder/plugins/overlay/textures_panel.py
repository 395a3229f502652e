"""A look into any resource of the pipeline, as the frame leaves it."""

from dataclasses import replace

import numpy as np
from imgui_bundle import imgui

from cinder.extend import FRAME, Buffer, BufferSpec, Rendering, Texture
from cinder.plugins.overlay import theme, widgets
from cinder.plugins.overlay.panel import OverlayPanel, Tools
from cinder.plugins.overlay.texture_view import TextureView
from cinder.plugins.overlay.trial import retune

_MOST_ELEMENTS = 4096


class Previewed:
    """The resource that is chosen, here or from a pass's details."""

    def __init__(self, tools: Tools) -> None:
        self.name = FRAME


class TexturesPanel(OverlayPanel):
    name, title, place = "textures", "Textures", "right"

    def __init__(self, tools: Tools) -> None:
        super().__init__(tools)
        self._view = TextureView(tools)
        self._large = False
        self._refused: tuple[object, str] = (None, "")

    def draw(self) -> None:
        rendering, chosen = self.tools.get(Rendering), self.tools.shared(Previewed)
        renderer, camera = rendering.renderer, rendering.renderer.main_camera
        resources = ((camera and camera.pipeline) or rendering.pipeline).resources
        name = widgets.choice("resource", chosen.name if chosen.name in resources else FRAME, resources, -64)
        chosen.name, asked = name, (name, rendering.pipeline)
        imgui.same_line()
        self._large = imgui.checkbox("Large", self._large)[1]
        widgets.tip("Shows it in place of the scene")
        if renderer.tuning.previewed != {name} and self._refused[0] != asked:
            fault = retune(self.tools, renderer.tuning._replace(previewed=frozenset([name])))
            self._refused = (asked, fault) if fault else (None, "")
        if name not in renderer.plan.plan.outputs:
            widgets.note(self._refused[1] or "The next frame keeps it.")
            return
        resource, spec = renderer.plan.outputs[name], renderer.plan.plan.slots[renderer.plan.plan.outputs[name]].spec
        if isinstance(resource, Texture):
            spec = resource.spec  # a file's has that file's size
        elif isinstance(spec, BufferSpec) and spec.is_counted:
            spec = replace(spec, length=renderer.gpu_scene.givens.count_of(resource))
        widgets.note(f"{spec}, {widgets.size(spec.bytes)}")
        if isinstance(resource, Texture):
            self._texture(name, resource)
        elif isinstance(spec, BufferSpec) and spec.length:
            self._elements(resource, spec)

    def _texture(self, name: str, texture: Texture) -> None:
        self._view.controls(name, texture, fit="float" in texture.spec.format)
        if self._large:
            self._view.backdrop(texture, self.tools.view)
        else:
            self._view.picture(texture)

    def _elements(self, buffer: Buffer, spec: BufferSpec) -> None:
        count = min(spec.length, _MOST_ELEMENTS)
        data = self.tools.painter.device.queue.read_buffer(buffer.raw, 0, count * spec.dtype.itemsize)
        values = np.frombuffer(data, spec.dtype)
        with widgets.table("elements", {"Index": 44, "Value": -1}) as visible:
            for index in widgets.in_view(count * visible):
                imgui.table_next_row()
                imgui.table_next_column()
                widgets.number(str(index), theme.DIM)
                imgui.table_next_column()
                widgets.text(" ".join(map(str, np.ravel(values[index]))))

    def rest(self) -> None:
        renderer = self.tools.get(Rendering).renderer
        renderer.tuning = renderer.tuning._replace(previewed=frozenset())
        self._view.rest()
