// The environment as a cube map: from its file, or from the sky under the first sun.

#include "atmosphere.wgsl"
#include "cube.wgsl"

const SUNLESS_DIRECTION = vec3f(0.36, 0.8, 0.48);
const SUNLESS_LUX = 3.0;

fn fragment(uv: vec2f) -> vec4f {
    if frame.map_is_sky != 0u {
        let sun = select(SUNLESS_DIRECTION, frame_constants.sun_directions[0].xyz, frame.sun_count > 0u);
        let lux = select(SUNLESS_LUX, largest(frame_constants.sun_colors[0].rgb), frame.sun_count > 0u);
        return vec4f(sky_radiance(normalize(cube_direction(output.layer, uv)), sun) * lux, 1.0);
    }
    // Four taps, at the level whose texels they cover, keep a small bright sun's energy.
    let level = max(log2(f32(textureDimensions(environment_map).x) / (output.size.x * 2.0 * PI)), 0.0);
    var sum = vec3f(0.0);
    for (var tap = 0; tap < 4; tap++) {
        let offset = (vec2f(f32(tap & 1), f32(tap >> 1u)) - 0.5) * 0.5 / output.size;
        sum += panorama(normalize(cube_direction(output.layer, uv + offset)), level);
    }
    return vec4f(sum / 4.0, 1.0);
}
