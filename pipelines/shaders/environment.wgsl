// The environment as a cube map: from its file, or from the sky under the first sun.

#include "atmosphere.wgsl"
#include "cube.wgsl"

const SUNLESS_DIRECTION = vec3f(0.36, 0.8, 0.48);
const SUNLESS_LUX = 3.0;
const MOST_TAPS = 48.0;  // along a side

fn fragment(uv: vec2f) -> vec4f {
    if frame.map_is_sky != 0u {
        let sun = select(SUNLESS_DIRECTION, frame_constants.sun_directions[0].xyz, frame.sun_count > 0u);
        let lux = select(SUNLESS_LUX, largest(frame_constants.sun_colors[0].rgb), frame.sun_count > 0u);
        return vec4f(sky_radiance(normalize(cube_direction(output.layer, uv)), sun) * lux, 1.0);
    }
    // Taps as far apart as the texels of their level keep a small bright sun's energy. Texels narrow towards the poles.
    let level = max(log2(f32(textureDimensions(environment_map).x) / (output.size.x * 2.0 * PI)), 0.0);
    let direction = cube_direction(output.layer, uv);
    let texel_angle = 2.0 * PI * exp2(level) / f32(textureDimensions(environment_map).x) * length(normalize(direction).xz);
    let side = i32(clamp(round(2.4 / (output.size.x * length(direction) * max(texel_angle, 1e-6))), 2.0, MOST_TAPS));
    var sum = vec3f(0.0);
    for (var tap = 0; tap < side * side; tap++) {
        let offset = ((vec2f(vec2i(tap % side, tap / side)) + 0.5) / f32(side) - 0.5) / output.size;
        sum += panorama(normalize(cube_direction(output.layer, uv + offset)), level);
    }
    return vec4f(sum / f32(side * side), 1.0);
}
