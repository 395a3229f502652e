// Reads the half-size result of GTAO, which holds visibility and distance.

#library
#include "common.wgsl"

const OCCLUSION_DEPTH_TOLERANCE = 0.06;  // a share of the distance

fn likeness(metres: f32, other: f32) -> f32 {
    let tolerance = select(OCCLUSION_DEPTH_TOLERANCE * metres, 16.0 * pixel_width(metres), frame_constants.orthographic != 0u);
    return saturate(1.0 - abs(other - metres) / tolerance);
}

// Bilinear, but leaving out texels at another depth, so that occlusion does not leak over edges.
fn occlusion_at(pixel: vec2f, metres: f32) -> f32 {
#if has.screen_occlusion and not has.bounced_light
    let size = vec2f(textureDimensions(screen_occlusion));
    let at = pixel / frame_constants.size * size - 0.5;
    let uv = (floor(at) + 1.0) / size;
    let visible = textureGather(0, screen_occlusion, nearest_clamp, uv);
    let distances = textureGather(1, screen_occlusion, nearest_clamp, uv);
    let far = fract(at);
    let near = 1.0 - far;
    var weights = vec4f(near.x * far.y, far.x * far.y, far.x * near.y, near.x * near.y);
    weights *= vec4f(
        likeness(metres, distances.x),
        likeness(metres, distances.y),
        likeness(metres, distances.z),
        likeness(metres, distances.w),
    );
    return (dot(visible, weights) + 1e-4) / (dot(vec4f(1.0), weights) + 1e-4);
#else
    return 1.0;
#endif
}
