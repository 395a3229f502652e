// A probe gathers the light that reaches one point of a surface. Its textures hold:
//
//   points  its position and its packed normal, or zeros where there is none
//   light   the mean radiance from the scene, and the weight of the rays that got to the sky
//   lean    the mean of each ray's direction times its brightness, and the weight of the rays that did not
//   notes   its age in frames; how near its surroundings are; the share of them that moves; and how much brighter
//           this frame's rays were than it expected

#library
#include "seen_surfaces.wgsl"

const TILE = 8;  // probes a side, for each texel of `light_changes`
const TILE_PROBES = 64.0;
const MOST_MIRRORS = 2;  // that a reflection follows, and so do the probes that stand where it ends
const MIRROR_ROUGHNESS = 0.3;

struct Probe {
    exists: bool,
    position: vec3f,
    normal: vec3f,
}

fn probe_of(words: vec4u) -> Probe {
    return Probe(words.w != 0u, bitcast<vec3f>(words.xyz), unflattened(unpack2x16snorm(words.w)));
}

fn words_of_probe(position: vec3f, normal: vec3f) -> vec4u {
    return vec4u(bitcast<vec3u>(position), pack2x16snorm(flattened(normal)) | 1u);
}

#if has.probe_points
fn probe_grid() -> vec2f {
    return vec2f(textureDimensions(probe_points));
}

fn in_grid(texel: vec2i) -> vec2i {
    return clamp(texel, vec2i(0), vec2i(probe_grid()) - 1);
}

fn probe_at(texel: vec2i, layer: u32) -> Probe {
    return probe_of(textureLoad(probe_points, texel, layer, 0));
}

// About how many metres lie between probes there.
fn probe_spacing(position: vec3f) -> f32 {
    return pixel_width(distance(position, frame_constants.camera_position)) * frame_constants.size.y / probe_grid().y;
}
#endif

// How far a probe can stand for a point: 1 in its own plane, and less with distance from that and with another normal.
fn fit_of(probe: Probe, position: vec3f, normal: vec3f, tolerance: f32) -> f32 {
    let alike = saturate(dot(probe.normal, normal));
    let squared = alike * alike;
    let off_plane = dot(probe.position - position, safe_normalize(probe.normal + normal));
    return f32(probe.exists) * (squared * squared + 1e-4) * closeness(off_plane / tolerance);
}

fn sky_share(light: vec4f, lean: vec4f) -> f32 {
    return light.a / max(light.a + lean.a, 1e-6);
}
