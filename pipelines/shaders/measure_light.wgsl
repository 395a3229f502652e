// For each part of the picture: the sum of its samples' luminances, in stops, and their weight. Black counts for nothing.

#include "common.wgsl"

const SAMPLES = 4;  // along a side
const DARKEST = 1e-5;

fn fragment(uv: vec2f) -> vec4f {
    var sum = vec2f(0.0);
    for (var index = 0; index < SAMPLES * SAMPLES; index++) {
        let offset = (vec2f(vec2i(index % SAMPLES, index / SAMPLES)) + 0.5) / f32(SAMPLES) - 0.5;
        let texel = vec2i((uv + offset / output.size) * vec2f(textureDimensions(hdr)));
        let level = luminance(finite(textureLoad(hdr, texel, 0).rgb));
        sum += select(vec2f(0.0), vec2f(log2(max(level, DARKEST)), 1.0), level > DARKEST);
    }
    return vec4f(sum / f32(SAMPLES * SAMPLES), 0.0, 0.0);
}
