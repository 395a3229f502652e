// Halves the picture. Very bright taps count for less, so that one sparkling pixel does not make the glow flicker.

#include "common.wgsl"

const SPARKLE = 16.0;  // the exposed brightness at which a tap counts for half

fn fragment(uv: vec2f) -> vec4f {
    var sum = vec4f(0.0);
    for (var tap = 0; tap < 4; tap++) {
        let offset = (vec2f(f32(tap & 1), f32(tap >> 1u)) - 0.5) * 0.75 / output.size;
        let color = max(finite(textureSampleLevel(hdr, linear_clamp, uv + offset, 0.0).rgb), vec3f(0.0));
        sum += vec4f(color, 1.0) / (1.0 + luminance(color) * frame_constants.exposure / SPARKLE);
    }
    return sum / sum.a;
}
