// Halves the level above, with four bilinear taps that weigh its texels 1, 3, 3, 1 along each axis.

fn fragment(uv: vec2f) -> vec4f {
    var sum = vec3f(0.0);
    for (var tap = 0; tap < 4; tap++) {
        let offset = (vec2f(f32(tap & 1), f32(tap >> 1u)) - 0.5) * 0.75 / output.size;
        sum += textureSampleLevel(bloom_chain, linear_clamp, uv + offset, 0.0).rgb;
    }
    return vec4f(sum / 4.0, 1.0);
}
