// Each pixel's streak and its distance.

#include "streaks.wgsl"
#include "surfaces.wgsl"

fn fragment(uv: vec2f) -> vec4f {
    let texel = leading_texel(vec2i(uv * output.size));
    let metres = metres_at(texel);
    let blended = textureLoad(blended_surfaces, texel, 0);
    var moved = select(camera_motion(uv, metres), textureLoad(motion, texel, 0).xy, textureLoad(depth, texel, 0) > 0.0);
    moved = select(moved, blended.xy, blended.a > 0.0);
    let streak = 0.5 * params.open_frames * moved * output.size;
    return vec4f(streak * min(LONGEST_STREAK * output.size.y / max(length(streak), 1e-9), 1.0), metres, 0.0);
}
