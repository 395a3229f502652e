"""Draws ImGui's triangles over a copy of the frame, and keeps the textures that they use."""

import ctypes
from itertools import count
from typing import Any

import numpy as np
from imgui_bundle import imgui

from cinder.extend import Device, GrowingBuffer, Texture, TextureSpec

_WGSL = """
@group(0) @binding(0) var<uniform> size: vec4f;
@group(0) @binding(1) var linear_clamp: sampler;
@group(0) @binding(2) var image: texture_2d<f32>;

struct Vertex {
    @builtin(position) position: vec4f,
    @location(0) uv: vec2f,
    @location(1) color: vec4f,
}

@vertex
fn place(@location(0) point: vec2f, @location(1) uv: vec2f, @location(2) color: vec4f) -> Vertex {
    return Vertex(vec4f((point / size.xy * 2.0 - 1.0) * vec2f(1.0, -1.0), 0.0, 1.0), uv, color);
}

@fragment
fn shade(vertex: Vertex) -> @location(0) vec4f {
    return vertex.color * textureSampleLevel(image, linear_clamp, vertex.uv, 0.0);
}
"""
FORMAT = "rgba8unorm"
"""ImGui's colours and antialiasing are made for blending sRGB values as they are, so nothing is decoded."""


class Painter:
    def __init__(self, device: Device) -> None:
        self.device = device
        self._vertices = GrowingBuffer(device, "the overlay's vertices", "VERTEX")
        self._indices = GrowingBuffer(device, "the overlay's indices", "INDEX")
        self._size = device.buffer("the overlay's size", 16, "UNIFORM|COPY_DST")
        self._sampler = device.raw.create_sampler(min_filter="linear", mag_filter="linear")
        kinds = {"buffer": "VERTEX", "sampler": "FRAGMENT", "texture": "FRAGMENT"}
        self._layout = device.layout([{"visibility": stage, kind: {}} for kind, stage in kinds.items()])
        self._pipeline = self._make_pipeline()
        self._ids = count(1)
        self._images: dict[int, tuple[Texture, Any]] = {}
        self._targets: list[Texture] = []

    def _make_pipeline(self) -> Any:
        raw = self.device.raw
        module = raw.create_shader_module(code=_WGSL)
        parts = enumerate([("float32x2", 0), ("float32x2", 8), ("unorm8x4", 16)])
        attributes = [{"format": format, "offset": offset, "shader_location": n} for n, (format, offset) in parts]
        over = {"src_factor": "src-alpha", "dst_factor": "one-minus-src-alpha"}
        return raw.create_render_pipeline(
            layout=raw.create_pipeline_layout(bind_group_layouts=[self._layout]),
            vertex={"module": module, "buffers": [{"array_stride": imgui.VERTEX_SIZE, "attributes": attributes}]},
            fragment={"module": module, "targets": [{"format": FORMAT, "blend": {"color": over, "alpha": over}}]},
        )

    def new_image(self, label: str, width: int, height: int) -> tuple[int, Texture]:
        """A texture for sRGB values, and the id by which ImGui shows it."""
        usage = "TEXTURE_BINDING|COPY_DST|RENDER_ATTACHMENT"
        id, texture = next(self._ids), self.device.texture(label, TextureSpec(FORMAT, width, height), usage)
        group = self.device.bind_group(self._layout, [self._size.binding(), self._sampler, texture.view()])
        self._images[id] = (texture, group)
        return id, texture

    def free_image(self, id: int) -> None:
        self._images.pop(id)[0].free()

    def paint(self, data: imgui.ImDrawData, picture: Texture) -> Texture:
        """The picture is left as it is, for captures."""
        for atlas in data.textures:
            self._update(atlas)
        if not data.total_idx_count:
            return picture
        lists, size = list(data.cmd_lists), picture.spec.size_at(0)
        self._vertices.fill(_joined([each.vtx_buffer for each in lists], imgui.VERTEX_SIZE))
        self._indices.fill(_joined([each.idx_buffer for each in lists], imgui.INDEX_SIZE))
        self.device.write(self._size, np.array([*data.display_size, 0, 0], np.float32))
        if not self._targets or self._targets[1].spec != picture.spec:
            self.rest()
            usage = "RENDER_ATTACHMENT|TEXTURE_BINDING|COPY_SRC|COPY_DST"
            specs = (TextureSpec(FORMAT, *size), picture.spec)
            self._targets = [self.device.texture("the overlay's frame", spec, usage) for spec in specs]
        canvas, result = self._targets
        with self.device.commands("drawing the overlay") as encoder:
            encoder.copy_texture_to_texture({"texture": picture.raw}, {"texture": canvas.raw}, (*size, 1))
            attachment = {"view": canvas.view(), "load_op": "load", "store_op": "store"}
            render_pass = encoder.begin_render_pass(color_attachments=[attachment])
            self._encode(render_pass, lists, size, data.framebuffer_scale.x)
            render_pass.end()
            encoder.copy_texture_to_texture({"texture": canvas.raw}, {"texture": result.raw}, (*size, 1))
        return result

    def _encode(self, render_pass: Any, lists: list[imgui.ImDrawList], size: tuple[int, int], scale: float) -> None:
        render_pass.set_pipeline(self._pipeline)
        render_pass.set_vertex_buffer(0, self._vertices.buffer.raw)
        render_pass.set_index_buffer(self._indices.buffer.raw, f"uint{8 * imgui.INDEX_SIZE}")
        vertices = indices = bound = 0
        for each in lists:
            for command in each.cmd_buffer:
                clip, id = command.clip_rect, command.get_tex_id()
                left, top = max(int(clip.x * scale), 0), max(int(clip.y * scale), 0)
                right, bottom = min(int(clip.z * scale), size[0]), min(int(clip.w * scale), size[1])
                if right <= left or bottom <= top or id not in self._images:
                    continue
                if id != bound:
                    render_pass.set_bind_group(0, self._images[bound := id][1])
                render_pass.set_scissor_rect(left, top, right - left, bottom - top)
                first = indices + command.idx_offset
                render_pass.draw_indexed(command.elem_count, 1, first, vertices + command.vtx_offset)
            vertices, indices = vertices + each.vtx_buffer.size(), indices + each.idx_buffer.size()

    def _update(self, atlas: imgui.ImTextureData) -> None:
        status = imgui.ImTextureStatus
        if atlas.status in (status.want_create, status.want_updates):
            first, rows = atlas.update_rect.y, atlas.update_rect.h
            if atlas.status == status.want_create:
                atlas.set_tex_id(self.new_image("the overlay's fonts", atlas.width, atlas.height)[0])
                first, rows = 0, atlas.height
            pixels = atlas.get_pixels_array().reshape(atlas.height, atlas.width, 4)
            self.device.write_texture(self._images[atlas.tex_id][0], pixels[first : first + rows], 0, 0, first, 1)
            atlas.set_status(status.ok)
        elif atlas.status == status.want_destroy and atlas.unused_frames > 0:
            if atlas.tex_id:
                self.free_image(atlas.tex_id)
            atlas.set_tex_id(0)
            atlas.set_status(status.destroyed)

    def rest(self) -> None:
        while self._targets:
            self._targets.pop().free()

    def close(self) -> None:
        self.rest()
        for id in list(self._images):
            self.free_image(id)
        for buffer in (self._vertices, self._indices, self._size):
            buffer.free()


def _joined(vectors: list[Any], item_size: int) -> Any:
    data = b"".join(ctypes.string_at(each.data_address(), each.size() * item_size) for each in vectors if each.size())
    return np.frombuffer(data, np.uint8)
