// Evens out the noise of rough reflections, over a part of the width that the roughness blurs them by anyway.

#include "reflectors.wgsl"

const TAPS = 20;
const GOLDEN_ANGLE = 2.39996323;
const WIDEST = 12.0;  // texels

// The harmonic mean, so that one ray to the sky does not blur the foot of a wall.
fn mean_reach(centre: vec2i, layer: u32) -> f32 {
    var sum = vec2f(1e-9);
    for (var tap = 0; tap < 9; tap++) {
        let texel = clamp(centre + 2 * (vec2i(tap % 3, tap / 3) - 1), vec2i(0), vec2i(output.size) - 1);
        let reach = textureLoad(reflection_reach, texel, layer, 0).r;
        sum += select(vec2f(0.0), vec2f(1.0, 1.0 / reach), reach > 0.0);
    }
    return sum.x / sum.y;
}

fn fragment(uv: vec2f) -> vec4f {
    let centre = vec2i(uv * output.size);
    let layer = own_layer();
    let own = textureLoad(reflectors, centre, layer, 0);
    var sum = textureLoad(steady_reflections, centre, layer, 0);
    if own.w == 0.0 {
        return sum;
    }
    let normal = unflattened(own.xy);
    let reach = mean_reach(centre, layer);
    let texel_width = pixel_width(own.w + reach) * frame_constants.size.y / output.size.y;
    let age = textureLoad(reflection_ages, centre, layer, 0).r;
    let radius = min(own.z * own.z * reach / texel_width * (0.5 + 2.0 / sqrt(age)), WIDEST);
    let turn = f32((centre.x * 3 + centre.y * 5) & 7);
    var total = 1.0;
    for (var tap = 0; tap < TAPS && radius > 0.5; tap++) {
        let share = (f32(tap) + 0.5) / f32(TAPS);
        let angle = f32(tap) * GOLDEN_ANGLE + turn;
        let texel = clamp(centre + vec2i(round(vec2f(cos(angle), sin(angle)) * sqrt(share) * radius)), vec2i(0), vec2i(output.size) - 1);
        let weight = kinship(own, normal, textureLoad(reflectors, texel, layer, 0), 0.15) * exp2(-2.0 * share);
        sum += weight * textureLoad(steady_reflections, texel, layer, 0);
        total += weight;
    }
    return sum / total;
}
