// The map's brightness, with mips that are exact means. Its own are smoothed, which would lead few paths to a sun.

#include "cinder:cube.wgsl"

fn brightness_at(uv: vec2f) -> f32 {
#if has.environment_cube
    return luminance(textureSampleLevel(environment_cube, linear_clamp, cube_direction(output.layer, uv), 0.0).rgb);
#else
    return textureSampleLevel(map_weights, nearest_clamp, cube_direction(output.layer, uv), 0.0).r;
#endif
}

// The mean over the texel: of the filtered map, or of the level above.
fn fragment(uv: vec2f) -> vec4f {
    var sum = 0.0;
    for (var quarter = 0; quarter < 4; quarter++) {
        sum += brightness_at(uv + (vec2f(vec2i(quarter & 1, quarter >> 1u)) - 0.5) * 0.5 / output.size);
    }
    return vec4f(sum / 4.0);
}
