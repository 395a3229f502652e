// Each level of the environment is the mean of four texels of the one above.

#include "cube.wgsl"

fn fragment(uv: vec2f) -> vec4f {
    return textureSampleLevel(environment_cube, linear_clamp, cube_direction(output.layer, uv), 0.0);
}
