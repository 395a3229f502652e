"""The floor: the cube field by bare wgpu and one numba kernel, which writes each cube's matrix. Nothing is culled."""

import itertools
import math

import cube_field as common
import numpy as np
from cube_field import CubeField

WGSL = """
struct Views { camera: mat4x4f, sun: mat4x4f, towards_sun: vec4f }
struct Corner {
    @builtin(position) clip: vec4f,
    @location(0) shadow: vec4f,
    @location(1) @interpolate(flat) color: vec3f,
    @location(2) @interpolate(flat) facing: f32,
}
@group(0) @binding(0) var<uniform> views: Views;
@group(0) @binding(1) var<storage> matrices: array<mat3x4f>;
@group(1) @binding(0) var shadows: texture_depth_2d;
@group(1) @binding(1) var compare: sampler_comparison;

@vertex
fn from_sun(@builtin(instance_index) cube: u32, @location(0) position: vec3f) -> @builtin(position) vec4f {
    return views.sun * vec4f(vec4f(position, 1.0) * matrices[cube], 1.0);
}

@vertex
fn from_camera(@builtin(instance_index) cube: u32, @location(0) position: vec3f, @location(1) normal: vec3f) -> Corner {
    let world = vec4f(vec4f(position, 1.0) * matrices[cube], 1.0);
    let bits = vec3f(vec3u(cube, cube >> 1u, cube >> 2u) & vec3u(1u));
    let color = select(0.1 + 0.7 * bits, vec3f(0.5), cube + 1u == arrayLength(&matrices));
    return Corner(views.camera * world, views.sun * world, color, saturate(dot(normal, views.towards_sun.xyz)));
}

@fragment
fn shade(in: Corner) -> @location(0) vec4f {
    let lit = textureSampleCompareLevel(shadows, compare, in.shadow.xy * vec2f(0.5, -0.5) + 0.5, in.shadow.z - 0.002);
    return vec4f(in.color * (0.2 + lit * in.facing * views.towards_sun.w), 1.0);
}
"""


def _view(eye):
    back = eye / np.linalg.norm(eye)
    right = np.cross([0, 1, 0], back) / math.hypot(back[0], back[2])
    view = np.eye(4)
    view[:3, :3], view[2, 3] = [right, np.cross(back, right), back], -np.linalg.norm(eye)
    return view


def _cube():
    vertices, indices = [], []
    for face, (axis, sign) in enumerate(itertools.product(range(3), (1, -1))):
        out, across, up = np.roll(np.eye(3), axis, axis=1) * [[sign], [sign], [1]]
        vertices += [[*(out + x * across + y * up) / 2, *out] for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))]
        indices += [4 * face + corner for corner in (0, 1, 2, 0, 2, 3)]
    return np.array(vertices, np.float32), np.array(indices, np.uint32)


def start(field: CubeField):
    import numba
    import wgpu

    @numba.njit
    def move(matrices, now):
        for index in range(len(matrices) - 1):
            matrices[index, 1, 3] = 1.5 + math.sin(2 * now + index * 0.37)

    matrices = np.tile(np.eye(3, 4, dtype=np.float32), (field.count + 1, 1, 1))
    matrices[:-1, :, 3], matrices[-1] = field.places, [[field.width, 0, 0, 0], [0, 1, 0, -0.5], [0, 0, field.width, 0]]
    (width, height), zoom = common.SIZE, 1 / math.tan(math.radians(common.FIELD_OF_VIEW) / 2)
    lens = np.array([[zoom * height / width, 0, 0, 0], [0, zoom, 0, 0], [0, 0, -1, -1], [0, 0, -1, 0]])
    box = np.diag([1 / (0.75 * field.width), 1 / (0.75 * field.width), -0.5 / field.width, 1])
    views = [*(lens @ _view(np.array(field.eye))).T, *(box @ _view(common.TOWARDS_SUN * field.width)).T]
    views = np.array([*views, [*common.TOWARDS_SUN, common.SUN / math.pi]], np.float32)

    device = wgpu.gpu.request_adapter_sync(power_preference="high-performance").request_device_sync()
    usages = ("VERTEX", "INDEX", "UNIFORM", "STORAGE|COPY_DST")
    vertices, indices, uniforms, instances = (
        device.create_buffer_with_data(data=data, usage=usage)
        for data, usage in zip((*_cube(), views, matrices), usages, strict=True)
    )
    usage = "RENDER_ATTACHMENT|TEXTURE_BINDING|COPY_SRC"
    picture = device.create_texture(size=(width, height, 1), format="rgba8unorm-srgb", usage=usage)
    color = {"view": picture.create_view(), "load_op": "clear", "store_op": "store"}
    color["clear_value"] = (*common.BACKGROUND, 1)
    depths = [
        device.create_texture(size=(*size, 1), format="depth32float", usage=usage).create_view()
        for size in ((common.SHADOW_SIZE,) * 2, common.SIZE)
    ]
    module = device.create_shader_module(code=WGSL)
    attributes = [{"format": "float32x3", "offset": 12 * number, "shader_location": number} for number in range(2)]
    sampler = device.create_sampler(compare="less", min_filter="linear", mag_filter="linear")
    bound = [[{"buffer": uniforms}, {"buffer": instances}], [depths[0], sampler]]
    passes = []
    for entry, colors, depth in (("from_sun", [], depths[0]), ("from_camera", [color], depths[1])):
        pipeline = device.create_render_pipeline(
            layout="auto",
            vertex={
                "module": module,
                "entry_point": entry,
                "buffers": [{"array_stride": 24, "attributes": attributes}],
            },
            primitive={"cull_mode": "back"},
            depth_stencil={"format": "depth32float", "depth_write_enabled": True, "depth_compare": "less"},
            fragment={"module": module, "targets": [{"format": picture.format}]} if colors else None,
        )
        groups = [
            device.create_bind_group(
                layout=pipeline.get_bind_group_layout(number),
                entries=[{"binding": binding, "resource": resource} for binding, resource in enumerate(resources)],
            )
            for number, resources in enumerate(bound[: 1 + len(colors)])
        ]
        cleared = {"view": depth, "depth_clear_value": 1, "depth_load_op": "clear", "depth_store_op": "store"}
        passes.append((pipeline, groups, colors, cleared))
    ticks = itertools.count()

    def frame():
        move(matrices, next(ticks) / 60)
        device.queue.write_buffer(instances, 0, matrices)
        encoder = device.create_command_encoder()
        for pipeline, groups, colors, cleared in passes:
            render_pass = encoder.begin_render_pass(color_attachments=colors, depth_stencil_attachment=cleared)
            render_pass.set_pipeline(pipeline)
            for number, group in enumerate(groups):
                render_pass.set_bind_group(number, group)
            render_pass.set_vertex_buffer(0, vertices)
            render_pass.set_index_buffer(indices, "uint32")
            render_pass.draw_indexed(36, len(matrices))
            render_pass.end()
        device.queue.submit([encoder.finish()])
        pixels = device.queue.read_texture({"texture": picture}, {"bytes_per_row": 4 * width}, (width, height, 1))
        return np.frombuffer(pixels, np.uint8).reshape(height, width, 4)

    return frame
