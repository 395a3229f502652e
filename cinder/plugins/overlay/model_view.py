"""A small picture of a model at rest, which turns when it is dragged."""

from itertools import islice
from typing import Any

import numpy as np
from imgui_bundle import ImVec2, imgui

from cinder.extend import COLOR, POSITION, TRIANGLES, UV0, Array, Buffer, Image, ModelData, Rendering, TextureSpec
from cinder.plugins.overlay import theme
from cinder.plugins.overlay.painter import FORMAT
from cinder.plugins.overlay.panel import Tools
from cinder.plugins.overlay.texture_view import Canvas

_WGSL = """
@group(0) @binding(0) var<uniform> turn: mat4x4f;
@group(0) @binding(1) var repeating: sampler;
@group(0) @binding(2) var base_color: texture_2d<f32>;

const LIGHT = vec3f(0.37, 0.56, 0.74);

struct Vertex {
    @builtin(position) position: vec4f,
    @location(0) seen: vec3f,
    @location(1) uv: vec2f,
    @location(2) color: vec3f,
}

@vertex
fn place(@location(0) point: vec3f, @location(1) uv: vec2f, @location(2) color: vec3f) -> Vertex {
    let seen = (turn * vec4f(point, 1.0)).xyz;
    return Vertex(vec4f(seen.xy, 0.5 - 0.49 * seen.z, 1.0), seen, uv, color);
}

@fragment
fn shade(vertex: Vertex) -> @location(0) vec4f {
    let normal = normalize(cross(dpdy(vertex.seen), dpdx(vertex.seen)));
    let light = 0.25 + 0.85 * max(dot(normal, LIGHT), 0.0);
    let color = vertex.color * textureSample(base_color, repeating, vertex.uv).rgb;
    return vec4f(pow(color * light, vec3f(1.0 / 2.2)), 1.0);
}
"""
_MOST_PARTS, _MOST_CORNERS = 2000, 1_500_000
_WHITE = Image.of("white", np.full((1, 1, 3), 255, np.uint8))


class ModelView:
    def __init__(self, tools: Tools) -> None:
        self._tools, self._device = tools, tools.painter.device
        self._canvas = Canvas(tools)
        self._model: ModelData | None = None
        self._vertices: Buffer | None = None
        self._parts: list[tuple[Image, int]] = []  # each with its count of corners
        self._angles = ImVec2(-0.6, 0.35)
        self._pipeline: Any = None

    def draw(self, model: ModelData) -> None:
        room = imgui.get_content_region_avail()
        corner, size = imgui.get_cursor_screen_pos(), ImVec2(*[max(min(room.x, room.y), 48)] * 2)
        imgui.invisible_button("model", size)
        if stale := model is not self._model:
            self._load(model)
        if imgui.is_item_active():
            self._angles, stale = self._angles + imgui.get_io().mouse_delta * 0.015, True
        if self._canvas.fit(size * 2) or stale:  # twice the size, for smooth edges
            self._render()
        imgui.get_window_draw_list().add_image(self._canvas.reference, corner, corner + size)

    def _load(self, model: ModelData) -> None:
        self.rest()
        pieces, budget = [], _MOST_CORNERS
        placed = zip(model.nodes, model.rest_matrices(), strict=True)
        for matrix, (mesh, look, factors) in islice(
            ((m, p) for node, m in placed for p in node.primitives), _MOST_PARTS
        ):
            indices = next((lod.indices for lod in mesh.lods if len(lod.indices) <= budget), ())
            if mesh.topology == TRIANGLES and len(indices):
                rows, texture = mesh.vertices[indices], dict(look.textures).get("base_color")
                points = rows[:, POSITION] @ matrix[:3, :3].T + matrix[:3, 3]
                pieces.append(np.hstack([points, rows[:, UV0], rows[:, COLOR][:, :3] * factors.base_color[:3]]))
                image = texture.image.flat if texture and isinstance(texture.image, Image) else _WHITE
                self._parts.append((image, len(indices)))
                budget -= len(indices)
        self._model = model
        if pieces:
            vertices = np.concatenate(pieces)
            vertices[:, :3] -= (vertices[:, :3].min(axis=0) + vertices[:, :3].max(axis=0)) / 2
            vertices[:, :3] /= np.linalg.norm(vertices[:, :3], axis=1).max() or 1
            self._vertices = self._device.buffer_with("a model's preview", vertices.astype(np.float32), "VERTEX")

    def _render(self) -> None:
        device, target = self._device, self._canvas.texture
        textures = self._tools.get(Rendering).renderer.gpu_scene.textures
        self._pipeline = self._pipeline or self._make_pipeline()
        turn = device.buffer_with("a preview's turn", _turn(*self._angles), "UNIFORM")
        depth = device.texture(
            "a preview's depth", TextureSpec("depth32float", *target.spec.size_at(0)), "RENDER_ATTACHMENT"
        )
        groups = {
            image: device.bind_group(self._layout, [turn.binding(), self._sampler, textures.of(image).view(None, 0)])
            for image in {image for image, _ in self._parts}
        }
        with device.commands("previewing a model") as encoder:
            color = {"view": target.view(), "clear_value": tuple(theme.DEEP), "load_op": "clear", "store_op": "store"}
            far = {"view": depth.view(), "depth_clear_value": 1, "depth_load_op": "clear", "depth_store_op": "discard"}
            render_pass, first = encoder.begin_render_pass(color_attachments=[color], depth_stencil_attachment=far), 0
            if self._vertices:
                render_pass.set_pipeline(self._pipeline)
                render_pass.set_vertex_buffer(0, self._vertices.raw)
            for image, count in self._parts:
                render_pass.set_bind_group(0, groups[image])
                render_pass.draw(count, 1, first)
                first += count
            render_pass.end()
        turn.free()
        depth.free()

    def _make_pipeline(self) -> Any:
        raw, kinds = self._device.raw, {"buffer": "VERTEX", "sampler": "FRAGMENT", "texture": "FRAGMENT"}
        self._layout = self._device.layout([{"visibility": stage, kind: {}} for kind, stage in kinds.items()])
        self._sampler = raw.create_sampler(address_mode_u="repeat", address_mode_v="repeat", min_filter="linear")
        module, parts = raw.create_shader_module(code=_WGSL), enumerate([(3, 0), (2, 12), (3, 20)])
        attributes = [{"format": f"float32x{width}", "offset": at, "shader_location": n} for n, (width, at) in parts]
        return raw.create_render_pipeline(
            layout=raw.create_pipeline_layout(bind_group_layouts=[self._layout]),
            vertex={"module": module, "buffers": [{"array_stride": 32, "attributes": attributes}]},
            depth_stencil={"format": "depth32float", "depth_write_enabled": True, "depth_compare": "less"},
            fragment={"module": module, "targets": [{"format": FORMAT}]},
        )

    def rest(self) -> None:
        if self._vertices:
            self._vertices.free()
        self._canvas.free()
        self._model, self._vertices, self._parts = None, None, []


def _turn(yaw: float, pitch: float) -> Array:
    """Rx(pitch) Ry(yaw), columns first."""
    (cos_y, cos_p), (sin_y, sin_p) = np.cos([yaw, pitch]), np.sin([yaw, pitch])
    about_y = np.array([[cos_y, 0, sin_y, 0], [0, 1, 0, 0], [-sin_y, 0, cos_y, 0], [0, 0, 0, 1]])
    about_x = np.array([[1, 0, 0, 0], [0, cos_p, -sin_p, 0], [0, sin_p, cos_p, 0], [0, 0, 0, 1]])
    return np.ascontiguousarray((about_x @ about_y).T, np.float32)
