// The cosine-weighted mean of the environment round each direction, summed over every texel of a small mip.

#include "cube.wgsl"

const SOURCE_SIDE = 16u;

fn fragment(uv: vec2f) -> vec4f {
    let normal = normalize(cube_direction(output.layer, uv));
    let level = log2(f32(textureDimensions(environment_cube).x) / f32(SOURCE_SIDE));
    var sum = vec4f(0.0);
    for (var index = 0u; index < 6u * SOURCE_SIDE * SOURCE_SIDE; index++) {
        let texel = vec2u(index, index / SOURCE_SIDE) % SOURCE_SIDE;
        let direction = cube_direction(index / (SOURCE_SIDE * SOURCE_SIDE), (vec2f(texel) + 0.5) / f32(SOURCE_SIDE));
        let squared = dot(direction, direction);
        let weight = max(dot(normal, direction), 0.0) / (squared * squared);  // the cosine times the solid angle
        sum += vec4f(textureSampleLevel(environment_cube, linear_clamp, direction, level).rgb, 1.0) * weight;
    }
    return sum / sum.a;
}
