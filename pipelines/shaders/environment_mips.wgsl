// Halves the level above, weighing its texels 1, 3, 3, 1 along each axis. Unlike a mean of four, that leaves the centre
// of a small sun where it was.

#include "cube.wgsl"

fn fragment(uv: vec2f) -> vec4f {
    var sum = vec4f(0.0);
    for (var tap = 0; tap < 4; tap++) {
        let offset = (vec2f(f32(tap & 1), f32(tap >> 1u)) - 0.5) * 0.75 / output.size;
        let direction = cube_direction(output.layer, clamp(uv + offset, 0.25 / output.size, 1.0 - 0.25 / output.size));
        let solid_angle = pow(length(direction), -3.0);
        sum += vec4f(textureSampleLevel(environment_cube, linear_clamp, direction, 0.0).rgb, 1.0) * solid_angle;
    }
    return sum / sum.a;
}
