// Each pixel's streak, its distance, and the metres that it has moved across the view by itself.

#include "streaks.wgsl"
#include "surfaces.wgsl"

const JUMP_METRES = 2.0;  // a move that is this long, and twice the one before, is a teleport

fn has_jumped(source: vec2f, stride: f32) -> bool {
    let before = textureSampleLevel(previous_streaks, nearest_clamp, source, 0.0).w;
    return stride >= JUMP_METRES && stride > 2.0 * before;
}

fn fragment(uv: vec2f) -> vec4f {
    let texel = leading_texel(vec2i(uv * output.size));
    let metres = metres_at(texel);
    let blended = textureLoad(blended_surfaces, texel, 0);
    let of_camera = camera_motion(uv, metres);
    var moved = select(of_camera, textureLoad(motion, texel, 0).xy, textureLoad(depth, texel, 0) > 0.0);
    moved = select(moved, blended.xy, blended.a > 0.0);
    let stride = length((moved - of_camera) * output.size) * pixel_width(metres);
    // What is carried along with a quick camera has a long stride too, and less motion than its surroundings.
    moved = select(moved, of_camera, has_jumped(uv - moved, stride) && length(of_camera) < length(moved));
    let streak = 0.5 * params.open_frames * moved * output.size;
    return vec4f(streak * min(LONGEST_STREAK * output.size.y / max(length(streak), 1e-9), 1.0), metres, stride);
}
