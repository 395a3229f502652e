"""Shows one level and layer of a texture of any format, and reads its values."""

from typing import Any

import numpy as np
from imgui_bundle import ImVec2, imgui

from cinder.extend import Array, Texture, TextureSpec
from cinder.plugins.overlay import theme, widgets
from cinder.plugins.overlay.panel import Tools

_WGSL = """
struct Params {
    window: vec4f,  // the part of the texture that fills the target: its corner and its size, in uv
    weights: vec4f,  // all zero for colour, or else the channel to show as grey
    black: f32,
    white: f32,
    encode: f32,
    slice: f32,
    checkered: vec4f,  // x is 1 where alpha counts
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var source: TEXTURE;

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) uv: vec2f,
}

@vertex
fn cover(@builtin(vertex_index) index: u32) -> Corner {
    let uv = vec2f(f32(index & 1u), f32(index >> 1u)) * 2.0;
    return Corner(vec4f(uv.x * 2.0 - 1.0, 1.0 - uv.y * 2.0, 0.0, 1.0), params.window.xy + uv * params.window.zw);
}

fn texel(uv: vec2f) -> vec4<SCALAR> {
    let size = textureDimensions(source).xy;
    let at = min(vec2u(max(uv, vec2f()) * vec2f(size)), size - 1u);
    return textureLoad(source, PLACE, 0);
}

fn id_color(id: u32) -> vec3f {
    let mixed = (id ^ (id >> 15u)) * 0x9e3779b1u;
    return select(unpack4x8unorm(mixed).yzw * 0.8 + 0.2, vec3f(), id == 0u);
}

fn color(uv: vec2f) -> vec4f {
    if IS_INTEGER {
        return vec4f(id_color(u32(texel(uv).x)), 1.0);
    }
    let value = clamp((vec4f(texel(uv)) - params.black) / (params.white - params.black), vec4f(), vec4f(1.0));
    let linear = select(value.rgb, vec3f(dot(value, params.weights)), any(params.weights != vec4f()));
    let srgb = select(1.055 * pow(linear, vec3f(1.0 / 2.4)) - 0.055, linear * 12.92, linear <= vec3f(0.0031308));
    return vec4f(mix(linear, srgb, params.encode), mix(1.0, saturate(f32(texel(uv).a)), params.checkered.x));
}

@fragment
fn show(corner: Corner) -> @location(0) vec4f {
    let quarter = vec2f(dpdx(corner.uv.x), dpdy(corner.uv.y)) / 4.0;
    let across = quarter * vec2f(1.0, -1.0);
    let falling = color(corner.uv - quarter) + color(corner.uv + quarter);
    let rising = color(corner.uv - across) + color(corner.uv + across);
    let mean = (falling + rising) / 4.0;
    let square = vec2u(corner.position.xy) / 8u;
    let checker = 0.16 + 0.06 * f32((square.x + square.y) % 2u);
    return vec4f(mix(vec3f(checker), mean.rgb, mean.a), 1.0);
}

@fragment
fn probe(corner: Corner) -> @location(0) vec4u {
    return bitcast<vec4u>(texel(corner.uv));
}
"""
_SINGLE = ("R", "G", "B", "A")
_CHANNELS = ("RGB", "RGBA", *_SINGLE)
_WHOLE = (0.0, 0.0, 1.0, 1.0)


class Canvas:
    """An image for ImGui that is made anew when its size changes."""

    def __init__(self, tools: Tools) -> None:
        self._tools = tools
        self._id, self._size = 0, (0, 0)

    def fit(self, size: ImVec2) -> bool:
        """`size` is in points. Returns whether `texture` is a new one."""
        scale = imgui.get_io().display_framebuffer_scale.x
        pixels = (max(round(size.x * scale), 1), max(round(size.y * scale), 1))
        if new := pixels != self._size:
            self.free()
            self._size, (self._id, self.texture) = pixels, self._tools.painter.new_image("a preview", *pixels)
        return new

    @property
    def reference(self) -> imgui.ImTextureRef:
        return imgui.ImTextureRef(self._id)

    def free(self) -> None:
        if self._id:
            self._tools.painter.free_image(self._id)
        self._id, self._size = 0, (0, 0)


class TextureView:
    def __init__(self, tools: Tools) -> None:
        self._device = tools.painter.device
        self._canvas = Canvas(tools)
        self._pipelines: dict[tuple[str, str, str], tuple[Any, Any]] = {}
        self._subject: object = None
        self._level = self._layer = 0
        self._channel = _CHANNELS[0]
        self._range = [0.0, 1.0]

    def controls(self, subject: object, texture: Texture, *, fit: bool, colors: str = "RGB") -> None:
        """A new `subject` starts from the top level, with its values' range if `fit`."""
        spec, new = texture.spec, subject != self._subject
        if new:
            self._subject, self._level, self._layer, self._range = subject, 0, 0, [0.0, 1.0]
            self._channel = "R" if spec.is_depth or spec.format.startswith(("r8", "r16", "r32", "bc4")) else colors
        self._level, self._layer = min(self._level, spec.mips - 1), min(self._layer, spec.layers - 1)
        if spec.scalar == "f32":
            self._channel = widgets.choice("channel", self._channel, _CHANNELS, 66)
            imgui.same_line()
            if imgui.button("Fit") or (new and fit):
                self._fit(texture)
            widgets.tip("Stretches the values over black to white")
            imgui.same_line()
            self._range = widgets.numbers("range", self._range) or self._range
            widgets.tip("The values shown as black and as white")
        width, height = spec.size_at(self._level)
        clamped = imgui.SliderFlags_.always_clamp
        if spec.mips > 1:
            imgui.set_next_item_width(-1)
            self._level = imgui.slider_int(
                "##level", self._level, 0, spec.mips - 1, f"level %d: {width} x {height}", clamped
            )[1]
        if spec.layers > 1:
            imgui.set_next_item_width(-1)
            part = {"3d": "slice", "cube": "face"}.get(spec.dimension, "layer")
            self._layer = imgui.slider_int("##layer", self._layer, 0, spec.layers - 1, f"{part} %d", clamped)[1]

    def picture(self, texture: Texture) -> None:
        """Fills what is left of the window. The texel under the pointer is in a tooltip."""
        corner, room = imgui.get_cursor_screen_pos(), imgui.get_content_region_avail()
        size = self._render(texture, ImVec2(room.x, max(room.y, 48)))
        imgui.invisible_button("picture", size)
        imgui.get_window_draw_list().add_image(self._canvas.reference, corner, corner + size)
        if imgui.is_item_hovered():
            pointer, (width, height) = imgui.get_mouse_pos() - corner, texture.spec.size_at(self._level)
            x, y = int(pointer.x / size.x * width), int(pointer.y / size.y * height)
            values = self._probe(texture, ((x + 0.5) / width, (y + 0.5) / height, 0, 0), 1)[0, 0]
            values = values[: 1 if texture.spec.is_depth or texture.spec.format[:2] in ("r1", "r3", "r8") else 4]
            imgui.begin_tooltip()
            widgets.text(f"{x}, {y}", theme.DIM)
            widgets.text("  ".join(f"{each}" if isinstance(each, int) else f"{each:.4g}" for each in values.tolist()))
            imgui.end_tooltip()

    def backdrop(self, texture: Texture, view: tuple[float, float, float, float]) -> None:
        """In place of `picture`: over the scene."""
        corner, far, canvas = ImVec2(*view[:2]), ImVec2(*view[2:]), imgui.get_background_draw_list()
        size = self._render(texture, far - corner)
        canvas.add_rect_filled(corner, far, imgui.get_color_u32(theme.DEEP))
        corner = ImVec2((corner.x + far.x - size.x) // 2, (corner.y + far.y - size.y) // 2)
        canvas.add_image(self._canvas.reference, corner, corner + size)

    def _render(self, texture: Texture, room: ImVec2) -> ImVec2:
        spec = texture.spec
        scale = min(room.x / spec.width, room.y / spec.height)
        size = ImVec2(max(int(spec.width * scale), 1), max(int(spec.height * scale), 1))
        self._canvas.fit(size)
        self._run("show", texture, _WHOLE, self._canvas.texture)
        return size

    def _fit(self, texture: Texture) -> None:
        values = self._probe(texture, _WHOLE, 64)
        values = values[..., _SINGLE.index(self._channel)] if self._channel in _SINGLE else values[..., :3]
        finite = values[np.isfinite(values)]
        if finite.size and finite.min() < finite.max():
            self._range = [float(finite.min()), float(finite.max())]

    def _probe(self, texture: Texture, window: tuple[float, ...], side: int) -> Array:
        """(side, side, 4) values from across a window."""
        spec = TextureSpec("rgba32uint", side, side)
        target = self._device.texture("a probe", spec, "RENDER_ATTACHMENT|COPY_SRC")
        self._run("probe", texture, window, target)
        data = self._device.queue.read_texture({"texture": target.raw}, {"bytes_per_row": 16 * side}, (side, side, 1))
        target.free()
        return np.frombuffer(data, np.uint32 if texture.spec.scalar == "u32" else np.float32).reshape(side, side, 4)

    def _run(self, entry: str, texture: Texture, window: tuple[float, ...], target: Texture) -> None:
        device, spec, (black, white) = self._device, texture.spec, self._range
        is_light = spec.format.endswith("srgb") or (
            "float" in spec.format and self._channel not in _SINGLE and black >= 0
        )
        weights = [self._channel == each for each in _SINGLE]
        numbers = [*window, *weights, black, white if white != black else black + 1]
        numbers += [is_light and self._channel != "A", self._layer >> self._level, self._channel == "RGBA", 0, 0, 0]
        params = device.buffer_with("a preview's parameters", np.array(numbers, np.float32), "UNIFORM")
        pipeline, layout = self._pipeline(entry, spec, target.spec.format)
        source = texture.view(self._level, None if spec.dimension == "3d" else self._layer)
        with device.commands("previewing a texture") as encoder:
            attachment = {"view": target.view(), "load_op": "clear", "store_op": "store"}
            render_pass = encoder.begin_render_pass(color_attachments=[attachment])
            render_pass.set_pipeline(pipeline)
            render_pass.set_bind_group(0, device.bind_group(layout, [params.binding(), source]))
            render_pass.draw(3)
            render_pass.end()
        params.free()

    def _pipeline(self, entry: str, spec: TextureSpec, format: str) -> tuple[Any, Any]:
        dimension, raw = "3d" if spec.dimension == "3d" else "2d", self._device.raw
        if (key := (entry, spec.scalar, dimension)) not in self._pipelines:
            code = _WGSL.replace("TEXTURE", f"texture_{dimension}<SCALAR>").replace("SCALAR", spec.scalar)
            code = code.replace("PLACE", "vec3u(at, u32(params.slice))" if dimension == "3d" else "at")
            module = raw.create_shader_module(code=code.replace("IS_INTEGER", str(spec.scalar == "u32").lower()))
            texture = {
                "sample_type": "uint" if spec.scalar == "u32" else "unfilterable-float",
                "view_dimension": dimension,
            }
            entries = [{"visibility": "VERTEX|FRAGMENT", "buffer": {}}, {"visibility": "FRAGMENT", "texture": texture}]
            layout = self._device.layout(entries)
            pipeline = raw.create_render_pipeline(
                layout=raw.create_pipeline_layout(bind_group_layouts=[layout]),
                vertex={"module": module},
                fragment={"module": module, "entry_point": entry, "targets": [{"format": format}]},
            )
            self._pipelines[key] = pipeline, layout
        return self._pipelines[key]

    def rest(self) -> None:
        self._canvas.free()
