// The copy that the planner inserts: past a disabled pass, before a pass that samples what it draws into, and between
// one sample a pixel and four.

#include "common.wgsl"
#include "cube.wgsl"

#if multisampled and depth
// The farthest sample, so that nothing which shows in any sample is hidden.
fn fragment(uv: vec2f) -> vec4f {
    var farthest = 1.0;
    for (var index = 0; index < 4; index++) {
        farthest = min(farthest, textureLoad(source, vec2i(uv * output.size), index));
    }
    return vec4f(farthest);
}
#elif multisampled
// Samples count by their tone-mapped brightness, or else one very bright sample would fill its pixel.
fn fragment(uv: vec2f) -> vec4f {
    var sum = vec4f(0.0);
    var total = 0.0;
    for (var index = 0; index < 4; index++) {
        let color = textureLoad(source, vec2i(uv * output.size), index);
        let weight = 1.0 / (1.0 + max(largest(color.rgb), 0.0) * frame_constants.exposure);
        sum += color * weight;
        total += weight;
    }
    return sum / total;
}
#else
#if integer
alias Texel = vec4u;
#else
alias Texel = vec4f;
#endif

fn fragment(uv: vec2f) -> Texel {
    let pixel = vec2i(uv * vec2f(textureDimensions(source, output.level)));
#if dimension == "cube" and depth
    return Texel(textureSampleLevel(source, nearest_clamp, cube_direction(output.layer, uv), i32(output.level)));
#elif dimension == "cube"
    return textureSampleLevel(source, nearest_clamp, cube_direction(output.layer, uv), f32(output.level));
#elif dimension == "2d-array"
    return Texel(textureLoad(source, pixel, i32(output.layer), i32(output.level)));
#else
    return Texel(textureLoad(source, pixel, i32(output.level)));
#endif
}
#endif
