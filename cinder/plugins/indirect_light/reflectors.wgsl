// `reflectors` has the surface behind each texel of the reflections: its flattened normal, its roughness, and its
// distance, which is 0 where no ray is traced.

#library
#include "seen_surfaces.wgsl"

// How far what one texel reflects can stand for another's. `slack` is the share by which their distances may differ.
fn kinship(own: vec4f, normal: vec3f, other: vec4f, slack: f32) -> f32 {
    let apart = normal - unflattened(other.xy);
    let lobe = 0.15 + own.z * own.z;
    let misfit = dot(apart, apart) / (lobe * lobe) + 25.0 * (own.z - other.z) * (own.z - other.z);
    let scale = select(own.w, 300.0 * pixel_width(own.w) + 0.1 * own.w, frame_constants.orthographic != 0u);
    return f32(other.w > 0.0) * closeness((own.w - other.w) / (slack * scale + 1e-9)) / (1.0 + misfit * misfit);
}
