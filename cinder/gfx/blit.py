"""Copies by drawing, for where sizes or formats differ: showing frames, making mips and clearing part of a texture."""

from typing import Any
from weakref import WeakKeyDictionary

from cinder.gfx.commands import Commands
from cinder.gfx.device import Device
from cinder.gfx.native import PassTarget
from cinder.gfx.resources import Texture
from cinder.gfx.specs import FORMATS

_WGSL = """
@group(0) @binding(0) var source: texture_2d<f32>;
@group(0) @binding(1) var linear_clamp: sampler;

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) uv: vec2f,
}

@vertex
fn cover(@builtin(vertex_index) index: u32) -> Corner {
    let uv = vec2f(f32(index & 1u), f32(index >> 1u)) * 2.0;
    return Corner(vec4f(uv.x * 2.0 - 1.0, 1.0 - uv.y * 2.0, 0.0, 1.0), uv);
}

@fragment
fn copy(corner: Corner) -> @location(0) vec4f {
    return textureSampleLevel(source, linear_clamp, corner.uv, 0.0);
}

@fragment
fn encode(corner: Corner) -> @location(0) vec4f {
    let color = saturate(textureSampleLevel(source, linear_clamp, corner.uv, 0.0));
    let curved = 1.055 * pow(max(color.rgb, vec3f(1e-6)), vec3f(1.0 / 2.4)) - 0.055;
    return vec4f(select(curved, 12.92 * color.rgb, color.rgb <= vec3f(0.0031308)), color.a);
}
"""
_OVER = """
@group(0) @binding(2) var mask: TYPE;

@fragment
fn over(corner: Corner) -> @location(0) vec4f {
    let color = textureSampleLevel(source, linear_clamp, corner.uv, 0.0);
    let texel = textureLoad(mask, vec2i(corner.uv * vec2f(textureDimensions(mask))), 0);
    return vec4f(color.rgb, 1.0) * saturate(COVERAGE);
}
"""
_COVERAGES = {"depth": "f32(texel > 0.0)", "red": "texel.r", "alpha": "texel.a"}

Rect = tuple[int, int, int, int]
"""Left, top, width and height in pixels."""


class Blitter:
    def __init__(self, device: Device) -> None:
        self._device = device
        self._module = device.raw.create_shader_module(code=_WGSL)
        self._sampler = device.raw.create_sampler(min_filter="linear", mag_filter="linear")
        self._layout = device.layout([{"visibility": "FRAGMENT", kind: {}} for kind in ("texture", "sampler")])
        self._pipelines: dict[tuple[str, bool], Any] = {}
        self._groups: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()

    def copy(self, commands: Commands, source: Texture, target: Texture, rect: Rect) -> None:
        if (source.spec.format, *source.spec.size_at(0)) == (target.spec.format, *rect[2:]):
            commands.copy_texture(source, target, (*rect[2:], 1), to=rect[:2])
        else:
            self.draw(commands, source.view(0, 0), target.view(0, 0), target.spec.format, rect)

    def draw(
        self,
        commands: Commands,
        source: Any,
        target: Any,
        format: str,
        rect: Rect | None = None,
        *,
        encodes: bool = False,
    ) -> None:
        """From one texture view to another, or to a part of it. `encodes` as sRGB, for a format that does not."""
        if source not in self._groups:
            self._groups[source] = self._device.bind_group(self._layout, [source, self._sampler])
        attachment = {"view": target, "load_op": "load" if rect else "clear", "store_op": "store"}
        commands.begin_render(PassTarget([attachment]))
        if rect:
            commands.set_viewport(*rect)
        commands.set_pipeline(self._pipeline(format, encodes))
        commands.set_bind_group(0, self._groups[source])
        commands.draw(3)
        commands.end()

    def lay_over(self, commands: Commands, source: Texture, mask: Texture, target: Texture, rect: Rect) -> None:
        """Only where the mask has anything: a depth, a value in its one channel, or an alpha."""
        raw, spec = self._device.raw, mask.spec
        kind = "depth" if spec.is_depth else "red" if FORMATS[spec.format].channels == 1 else "alpha"
        entries: list[dict[str, Any]] = [
            {"texture": {}},
            {"sampler": {}},
            {"texture": {"sample_type": "depth" if spec.is_depth else "unfilterable-float"}},
        ]
        layout = self._device.layout([{"visibility": "FRAGMENT", **entry} for entry in entries])
        if (key := (f"{target.spec.format} {kind}", False)) not in self._pipelines:
            code = _OVER.replace("TYPE", "texture_depth_2d" if spec.is_depth else "texture_2d<f32>")
            module = raw.create_shader_module(code=_WGSL + code.replace("COVERAGE", _COVERAGES[kind]))
            part = {"src_factor": "one", "dst_factor": "one-minus-src-alpha"}
            targets = [{"format": target.spec.format, "blend": {"color": part, "alpha": part}}]
            self._pipelines[key] = raw.create_render_pipeline(
                layout=raw.create_pipeline_layout(bind_group_layouts=[layout]),
                vertex={"module": module},
                fragment={"module": module, "entry_point": "over", "targets": targets},
            )
        commands.begin_render(PassTarget([{"view": target.view(0, 0), "load_op": "load", "store_op": "store"}]))
        commands.set_viewport(*rect)
        commands.set_pipeline(self._pipelines[key])
        commands.set_bind_group(0, self._device.bind_group(layout, [source.view(0, 0), self._sampler, mask.view(0, 0)]))
        commands.draw(3)
        commands.end()

    def make_mips(self, commands: Commands, texture: Texture) -> None:
        """An sRGB texture is decoded when read and encoded when written, so its levels are averaged in linear light."""
        for level in range(1, texture.spec.mips):
            self.draw(commands, texture.view(level - 1, 0), texture.view(level, 0), texture.spec.format)

    def clear_depth(self, commands: Commands) -> None:
        """Sets the viewport of a pass with only a depth attachment to the far plane."""
        commands.set_pipeline(self._pipeline("depth32float"))
        commands.draw(3)

    def _pipeline(self, format: str, encodes: bool = False) -> Any:
        if (format, encodes) not in self._pipelines:
            raw, depth = self._device.raw, format.startswith("depth")
            depth_state = {"format": format, "depth_write_enabled": True, "depth_compare": "always"}
            fragment = {"module": self._module, "entry_point": "encode" if encodes else "copy"}
            self._pipelines[format, encodes] = raw.create_render_pipeline(
                layout=raw.create_pipeline_layout(bind_group_layouts=[] if depth else [self._layout]),
                vertex={"module": self._module},
                depth_stencil=depth_state if depth else None,
                fragment=None if depth else fragment | {"targets": [{"format": format}]},
            )
        return self._pipelines[format, encodes]
