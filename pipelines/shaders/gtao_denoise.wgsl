// Averages the four by four texels over which GTAO's pattern repeats, leaving out those at another depth.

#include "occlusion.wgsl"

fn fragment(uv: vec2f) -> vec4f {
    let centre = vec2i(uv * output.size);
    let own = textureLoad(screen_occlusion, centre, 0);
    var sum = vec2f(own.x, 1.0) * 1e-3;
    for (var index = 0; index < 16; index++) {
        let texel = clamp(centre + vec2i(index % 4, index / 4) - 1, vec2i(0), vec2i(output.size) - 1);
        let other = textureLoad(screen_occlusion, texel, 0);
        sum += vec2f(other.x, 1.0) * saturate(2.0 * likeness(own.y, other.y));
    }
    return vec4f(sum.x / sum.y, own.y, 0.0, 0.0);
}
