// Shadows that are too small for the suns' maps. A short ray goes towards each of the first four suns, and is blocked
// where it passes just behind what the camera sees. A channel is 1 where its sun's ray is free.

#include "common.wgsl"

const STEPS = 24;
const BORDER = 0.05;  // the share of the picture over which a caster that is leaving it fades
const LEAST_PIXELS = 2.0;  // a ray that is shorter in the picture can tell nothing

fn metres_at(texel: vec2i) -> f32 {
    return distance_of_depth(textureLoad(depth, texel, 0));
}

// Everything is in view space. `normal` is that of the surface at `start`.
fn blocked(start: vec3f, normal: vec3f, towards: vec3f) -> f32 {
    let pixel = pixel_width(-start.z);
    var found = 0.0;
    for (var step = 1; step <= STEPS; step++) {
        let share = f32(step) / f32(STEPS);
        let point = start + towards * params.length * share * (0.25 + 0.75 * share);
        let uv = uv_of_clip(frame_constants.projection * vec4f(point, 1.0)) + frame_constants.jitter;
        let texel = vec2i(floor(saturate(uv) * (frame_constants.size - 0.01)));
        let seen = view_position((vec2f(texel) + 0.5) / frame_constants.size, metres_at(texel));
        let behind = seen.z - point.z;
        let stands_out = dot(seen - start, normal) > pixel / 2.0;  // so it is not this same surface
        let counts = stands_out && behind > pixel && behind < params.thickness + pixel;
        let inside = saturate(min(uv, 1.0 - uv) / BORDER);
        found = max(found, select(0.0, saturate(3.0 - 3.0 * share + 3.0 / f32(STEPS)) * inside.x * inside.y, counts));
    }
    return found * saturate(params.length / pixel / LEAST_PIXELS - 1.0);
}

fn fragment(uv: vec2f) -> vec4f {
    let texel = vec2i(uv * output.size);
    var free = vec4f(1.0);
    if textureLoad(depth, texel, 0) > 0.0 {
        let start = view_position(uv, metres_at(texel));
        let normal = safe_normalize((frame_constants.view * vec4f(textureLoad(normals, texel, 0).xyz, 0.0)).xyz);
        for (var sun = 0; sun < SHADOWED_SUNS; sun++) {
            let towards = (frame_constants.view * vec4f(frame_constants.sun_directions[sun].xyz, 0.0)).xyz;
            free[sun] -= blocked(start, normal, towards) * saturate(8.0 * dot(normal, towards));
        }
    }
    return free;
}
