// The top of the mip chain that rough glass reads, weighted so that what stands before the glass does not blur into it.

#include "glass_faces.wgsl"

const BEFORE_GLASS = 0.004;

fn fragment(uv: vec2f) -> vec4f {
    let pixel = uv * output.size;
    let is_before = distance_of_depth(textureLoad(depth, vec2i(pixel), 0)) < front_at(pixel).metres;
    return vec4f(finite(textureLoad(behind_glass, vec2i(pixel), 0).rgb), 1.0) * select(1.0, BEFORE_GLASS, is_before);
}
